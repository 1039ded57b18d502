//! The `glass` commands.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use nital_core::Result;
use nital_glass::{
    IndicatorSettings, LearnSettings, PredictSettings, QuenchSettings, ShearSettings,
    StructureSettings, StudySettings,
};
use nital_io::{Format, Selection, Trajectory};

use super::arguments::{Directory, load_potential, parse_atoms_format};
use super::flags::Flags;
use super::printout::Printout;
use crate::runs::RunOptions;
use crate::runs::glass::{self, LearningSource};
use crate::{Document, PotentialInput};

/// One sample, and where its results go.
#[derive(Args)]
pub struct SampleArguments {
    /// A dump, data file, XYZ, POSCAR or CFG
    file: PathBuf,
    #[command(flatten)]
    directory: Directory,
    /// The format of the per-atom results: dump, xyz, csv or parquet [default: dump for LAMMPS input, else xyz]
    #[arg(long, value_parser = parse_atoms_format)]
    format: Option<Format>,
    #[command(flatten)]
    input: Flags<Selection>,
}

impl SampleArguments {
    fn open<'a>(&self, options: &RunOptions<'a>) -> Result<(Trajectory, RunOptions<'a>)> {
        Ok((self.input.open_one(&self.file)?, self.directory.with(options, self.format)))
    }
}

/// What `quench` and `study` share.
#[derive(Args)]
pub struct QuenchArguments {
    #[command(flatten)]
    directory: Directory,
    /// A built-in potential or a file [default: a built-in one for the elements]
    #[arg(long)]
    potential: Option<String>,
    /// Print the time estimate, and stop
    #[arg(long)]
    estimate: bool,
}

#[derive(Subcommand)]
pub enum GlassCommand {
    /// Make glasses by melting, cooling and minimising; the same command again resumes it
    Quench {
        #[command(flatten)]
        arguments: QuenchArguments,
        #[command(flatten)]
        settings: Flags<QuenchSettings>,
    },
    /// Shear or stretch a glass quasistatically, and list its plastic events
    Shear {
        #[command(flatten)]
        sample: SampleArguments,
        /// A built-in potential or a file
        #[arg(long)]
        potential: String,
        #[command(flatten)]
        settings: Flags<ShearSettings>,
    },
    /// Compute each atom's structural indicators of plasticity
    Indicators {
        #[command(flatten)]
        sample: SampleArguments,
        /// A built-in potential or a file; without one there are only the five geometric indicators
        #[arg(long)]
        potential: Option<String>,
        #[command(flatten)]
        settings: Flags<IndicatorSettings>,
    },
    /// Find where and at what strain a glass will first yield, from its undeformed configuration
    Predict {
        #[command(flatten)]
        sample: SampleArguments,
        /// A built-in potential or a file
        #[arg(long)]
        potential: String,
        /// A model.json from `glass learn` or `glass study` [default: the built-in one]
        #[arg(long, value_name = "FILE")]
        model: Option<PathBuf>,
        #[command(flatten)]
        settings: Flags<PredictSettings>,
    },
    /// Compute g(r), S(q), Voronoi indices, chemical short-range order and elastic constants
    Structure {
        #[command(flatten)]
        sample: SampleArguments,
        /// A built-in potential or a file, for the elastic constants
        #[arg(long)]
        potential: Option<String>,
        #[command(flatten)]
        settings: Flags<StructureSettings>,
    },
    /// Score the indicators against the events, and train a softness model
    Learn {
        /// Directories of `glass shear` or `glass study`; or CSV tables with a row per atom
        #[arg(required = true)]
        sources: Vec<PathBuf>,
        #[command(flatten)]
        directory: Directory,
        #[command(flatten)]
        settings: Flags<LearnSettings>,
    },
    /// The paper's whole study: quench, shear, indicators and learning; the same command again resumes it
    Study {
        #[command(flatten)]
        arguments: QuenchArguments,
        #[command(flatten)]
        settings: Flags<StudySettings>,
    },
}

impl GlassCommand {
    pub fn run(self, options: &RunOptions) -> Result<Printout> {
        let run = match self {
            GlassCommand::Quench { arguments, settings: Flags(settings) } => {
                let potential = load_potential(arguments.potential.as_ref())?;
                if arguments.estimate {
                    return glass::estimate_quench(potential.as_ref(), &settings)
                        .map(Printout::of_estimate);
                }
                glass::quench(
                    potential.as_ref(),
                    &settings,
                    &arguments.directory.with(options, None),
                )
            }
            GlassCommand::Shear { sample, potential, settings: Flags(settings) } => {
                let (input, options) = sample.open(options)?;
                glass::shear(&input, &PotentialInput::load(&potential)?, &settings, &options)
            }
            GlassCommand::Indicators { sample, potential, settings: Flags(settings) } => {
                let (input, options) = sample.open(options)?;
                glass::indicators(
                    &input,
                    load_potential(potential.as_ref())?.as_ref(),
                    &settings,
                    &options,
                )
            }
            GlassCommand::Predict { sample, potential, model, settings: Flags(settings) } => {
                let (input, options) = sample.open(options)?;
                let model = model.as_deref().map(Document::open).transpose()?;
                glass::predict(
                    &input,
                    &PotentialInput::load(&potential)?,
                    model.as_ref(),
                    settings,
                    &options,
                )
            }
            GlassCommand::Structure { sample, potential, settings: Flags(settings) } => {
                let (input, options) = sample.open(options)?;
                glass::structure(
                    &input,
                    load_potential(potential.as_ref())?.as_ref(),
                    &settings,
                    &options,
                )
            }
            GlassCommand::Learn { sources, directory, settings: Flags(settings) } => {
                let sources = sources.into_iter().map(LearningSource::Path).collect();
                glass::learn(sources, &settings, &directory.with(options, None))
            }
            GlassCommand::Study { arguments, settings: Flags(settings) } => {
                let potential = load_potential(arguments.potential.as_ref())?;
                if arguments.estimate {
                    return glass::estimate_study(potential.as_ref(), &settings)
                        .map(Printout::of_estimate);
                }
                glass::study(
                    potential.as_ref(),
                    &settings,
                    &arguments.directory.with(options, None),
                )
            }
        };
        Printout::of_run(&run?)
    }
}
