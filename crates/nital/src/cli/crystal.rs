//! The `crystal` commands.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use nital_core::Result;
use nital_crystal::compress::CompressSettings;
use nital_crystal::detect::{DetectSettings, Method};
use nital_io::{Format, Selection};

use super::arguments::{Directory, load_potential, parse_atoms_format};
use super::flag_lists::{METHODS, OF_AUTO, fitting};
use super::flags::Flags;
use super::printout::Printout;
use crate::Document;
use crate::runs::{RunOptions, crystal};

#[derive(Subcommand)]
pub enum CrystalCommand {
    Detect(Box<Detect>),
    Compress(Box<Compress>),
}

/// Find the structures in a crystal, and label every atom
#[derive(Args)]
pub struct Detect {
    /// Dumps, data files, XYZ, POSCAR, XDATCAR or CFG; several are one trajectory
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    directory: Directory,
    /// The format of the labelled atoms: dump, xyz, csv or parquet [default: dump for LAMMPS input, else xyz]
    #[arg(long, value_parser = parse_atoms_format)]
    format: Option<Format>,
    #[command(flatten)]
    input: Flags<Selection>,
    /// Apply a saved model.json, with its method and class ids
    #[arg(long, value_name = "FILE", conflicts_with_all = fitting().iter().map(clap::Arg::get_id))]
    model: Option<PathBuf>,
    /// Count vacancies and interstitials against the sites in this file's first frame (Wigner-Seitz)
    #[arg(long, value_name = "FILE", help_heading = OF_AUTO)]
    reference: Option<PathBuf>,
    #[command(flatten)]
    settings: Flags<DetectSettings>,
}

fn method_parser() -> impl TypedValueParser<Value = Method> {
    let words = METHODS.map(|(word, help)| PossibleValue::new(word).help(help));
    PossibleValuesParser::new(words).try_map(|word| serde_json::from_value(word.into()))
}

/// Compress, stretch, shear or indent a crystal until it yields, and find its defects; the same command again resumes it
#[derive(Args)]
pub struct Compress {
    #[command(flatten)]
    directory: Directory,
    /// Load this structure in place of a cube
    #[arg(long, value_name = "FILE", conflicts_with_all = ["element", "lattice", "edge", "direction"])]
    structure: Option<PathBuf>,
    /// A built-in potential or a file [default: a built-in one for the elements]
    #[arg(long)]
    potential: Option<String>,
    #[command(flatten)]
    settings: Flags<CompressSettings>,
    /// The method of detection on the frames; those of the papers are fitted 0.05% after the first event
    #[arg(long, default_value = METHODS[0].0, value_parser = method_parser())]
    method: Method,
    /// The format of the labelled atoms: dump, xyz, csv or parquet [default: dump]
    #[arg(long, value_parser = parse_atoms_format)]
    format: Option<Format>,
    /// Print the time estimate, and stop
    #[arg(long)]
    estimate: bool,
    #[command(flatten)]
    input: Flags<Selection>,
}

impl Detect {
    fn run(self, options: &RunOptions) -> Result<Printout> {
        let input = self.input.open(&self.files)?;
        let model = self.model.as_deref().map(Document::open).transpose()?;
        let reference = self.input.open_reference(self.reference.as_ref())?;
        let options = self.directory.with(options, self.format);
        Printout::of_run(&crystal::detect(
            &input,
            model.as_ref(),
            reference.as_ref(),
            self.settings.0,
            &options,
        )?)
    }
}

impl Compress {
    fn run(self, options: &RunOptions) -> Result<Printout> {
        let input = self.structure.map(|path| self.input.open_one(&path)).transpose()?;
        let potential = load_potential(self.potential.as_ref())?;
        let options = self.directory.with(options, self.format);
        let Flags(settings) = &self.settings;
        if self.estimate {
            let estimate = crystal::estimate_compression(
                input.as_ref(),
                potential.as_ref(),
                settings,
                &options,
            );
            return estimate.map(Printout::of_estimate);
        }
        Printout::of_run(&crystal::compress(
            input.as_ref(),
            potential.as_ref(),
            settings,
            self.method,
            &options,
        )?)
    }
}

impl CrystalCommand {
    pub fn run(self, options: &RunOptions) -> Result<Printout> {
        match self {
            CrystalCommand::Detect(command) => command.run(options),
            CrystalCommand::Compress(command) => command.run(options),
        }
    }
}
