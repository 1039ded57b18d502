//! The `nano` commands.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use nital_core::Result;
use nital_io::{InputFile, Selection, Trajectory};
use nital_nano::families::ClusteringSettings;
use nital_nano::{SearchSettings, StudySettings, SweepSettings, ThermoSettings};

use super::arguments::{Directory, load_potential};
use super::flags::Flags;
use super::printout::Printout;
use crate::PotentialInput;
use crate::runs::nano::{self, MixingSource, SearchInputs};
use crate::runs::{Run, RunOptions};

/// What `search`, `sweep` and `study` share.
#[derive(Args)]
pub struct SearchArguments {
    #[command(flatten)]
    directory: Directory,
    /// A built-in potential or a file [default: a built-in one for the elements]
    #[arg(long)]
    potential: Option<String>,
    /// Structures to start from, as a multi-frame XYZ file
    #[arg(long, value_name = "FILE")]
    start: Option<PathBuf>,
}

impl SearchArguments {
    fn run(
        self,
        options: &RunOptions,
        job: impl FnOnce(SearchInputs, &RunOptions) -> Result<Run>,
    ) -> Result<Run> {
        let potential = load_potential(self.potential.as_ref())?;
        let start =
            self.start.map(|path| Trajectory::open(&[path], Selection::default())).transpose()?;
        let inputs = SearchInputs { potential: potential.as_ref(), start: start.as_ref() };
        job(inputs, &self.directory.with(options, None))
    }
}

/// Clusters from files, and where their results go.
#[derive(Args)]
pub struct ClusterArguments {
    /// Multi-frame XYZ, or any other format
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    directory: Directory,
    /// A built-in potential or a file [default: the one that the file names, or a built-in one for the elements]
    #[arg(long)]
    potential: Option<String>,
    #[command(flatten)]
    input: Flags<Selection>,
}

impl ClusterArguments {
    fn open<'a>(
        &self,
        options: &RunOptions<'a>,
    ) -> Result<(Trajectory, Option<PotentialInput>, RunOptions<'a>)> {
        let potential = load_potential(self.potential.as_ref())?;
        Ok((self.input.open(&self.files)?, potential, self.directory.with(options, None)))
    }
}

#[derive(Subcommand)]
pub enum NanoCommand {
    /// Find the lowest structures of one composition; the same command again searches further
    Search {
        /// The atoms, such as Ag64Cu36
        formula: String,
        #[command(flatten)]
        arguments: SearchArguments,
        #[command(flatten)]
        settings: Flags<SearchSettings>,
    },
    /// Find the lowest structure of every composition of two elements; the same command again searches further
    Sweep {
        /// The two elements, such as Ag,Cu
        #[arg(value_name = "A,B")]
        pair: String,
        #[command(flatten)]
        arguments: SearchArguments,
        #[command(flatten)]
        settings: Flags<SweepSettings>,
    },
    /// Fit the mixing energy against the composition, and predict it where it was not searched
    Fit {
        /// A CSV file with the columns m and mixing_energy, or m and energy with both pure ends
        file: PathBuf,
        #[command(flatten)]
        directory: Directory,
    },
    /// Sort structures into families by their bonds
    Families {
        #[command(flatten)]
        clusters: ClusterArguments,
        #[command(flatten)]
        settings: Flags<ClusteringSettings>,
    },
    /// Weigh the families of one composition's isomers against temperature
    Thermo {
        #[command(flatten)]
        clusters: ClusterArguments,
        #[command(flatten)]
        settings: Flags<ThermoSettings>,
    },
    /// The paper's whole study: sweep, regression, families and probabilities; the same command again searches further
    Study {
        /// The two elements, such as Ag,Cu
        #[arg(value_name = "A,B")]
        pair: String,
        #[command(flatten)]
        arguments: SearchArguments,
        #[command(flatten)]
        settings: Flags<StudySettings>,
    },
}

fn elements_of(pair: &str) -> Vec<String> {
    pair.split(',').map(|symbol| symbol.trim().to_owned()).collect()
}

impl NanoCommand {
    /// Whether Ctrl-C should let it put its results in order first.
    pub fn is_search(&self) -> bool {
        matches!(
            self,
            NanoCommand::Search { .. } | NanoCommand::Sweep { .. } | NanoCommand::Study { .. }
        )
    }

    pub fn run(self, options: &RunOptions) -> Result<Printout> {
        let run = match self {
            NanoCommand::Search { formula, arguments, settings: Flags(settings) } => arguments
                .run(options, |inputs, options| {
                    nano::search(&formula.parse()?, inputs, settings, options)
                }),
            NanoCommand::Sweep { pair, arguments, settings: Flags(settings) } => arguments
                .run(options, |inputs, options| {
                    nano::sweep(&elements_of(&pair), inputs, settings, options)
                }),
            NanoCommand::Study { pair, arguments, settings: Flags(settings) } => arguments
                .run(options, |inputs, options| {
                    nano::study(&elements_of(&pair), inputs, settings, options)
                }),
            NanoCommand::Fit { file, directory } => nano::fit(
                MixingSource::File(InputFile::new(&file)?),
                &directory.with(options, None),
            ),
            NanoCommand::Families { clusters, settings: Flags(settings) } => {
                let (input, potential, options) = clusters.open(options)?;
                nano::families(&input, potential.as_ref(), &settings, &options)
            }
            NanoCommand::Thermo { clusters, settings: Flags(settings) } => {
                let (input, potential, options) = clusters.open(options)?;
                nano::thermo(&input, potential.as_ref(), &settings, &options)
            }
        };
        Printout::of_run(&run?)
    }
}
