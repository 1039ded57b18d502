//! The `nano` commands.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use nital_core::{Result, ensure};
use nital_io::{InputFile, Selection, Trajectory};
use nital_nano::families::ClusteringSettings;
use nital_nano::{
    EffortSettings, MapSettings, MeltSettings, OrderSettings, SearchSettings, StudySettings,
    SweepSettings, ThermoSettings,
};

use super::arguments::{Directory, load_potential};
use super::flags::Flags;
use super::printout::Printout;
use crate::PotentialInput;
use crate::runs::nano::{self, MeltInput, MixingSource, SearchInputs};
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
    /// Afterwards relax the best isomers of each family with this potential too, such as a NEP, and compare
    #[arg(long, value_name = "POTENTIAL")]
    refine_with: Option<String>,
}

impl SearchArguments {
    fn refine(&self, effort: &mut EffortSettings) -> Result<()> {
        effort.refine_with =
            load_potential(self.refine_with.as_ref())?.map(|input| input.potential);
        Ok(())
    }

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

/// How to read particles, and where their results go.
#[derive(Args)]
pub struct ParticleArguments {
    #[command(flatten)]
    directory: Directory,
    /// A built-in potential or a file [default: the one that the file names, or a built-in one for the elements]
    #[arg(long)]
    potential: Option<String>,
    #[command(flatten)]
    input: Flags<Selection>,
}

#[derive(Args)]
pub struct ClusterArguments {
    /// Multi-frame XYZ, or any other format
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    arguments: ParticleArguments,
}

impl ClusterArguments {
    fn open<'a>(
        &self,
        options: &RunOptions<'a>,
    ) -> Result<(Trajectory, Option<PotentialInput>, RunOptions<'a>)> {
        let ParticleArguments { directory, potential, input } = &self.arguments;
        let potential = load_potential(potential.as_ref())?;
        Ok((input.open(&self.files)?, potential, directory.with(options, None)))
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
    /// Map the best motif against size and composition
    Map {
        /// One or two elements, such as Ag,Cu
        #[arg(value_name = "A,B")]
        elements: String,
        #[command(flatten)]
        directory: Directory,
        /// A built-in potential or a file [default: a built-in one for the elements]
        #[arg(long)]
        potential: Option<String>,
        #[command(flatten)]
        settings: Flags<MapSettings>,
    },
    /// Find the best chemical ordering of a particle's shape, or that of the equilibrium at a temperature
    Order {
        /// One free particle, in any format
        file: PathBuf,
        #[command(flatten)]
        arguments: ParticleArguments,
        #[command(flatten)]
        settings: Flags<OrderSettings>,
    },
    /// Find a particle's caloric curve and melting point by parallel tempering; the same command again samples further
    Melt {
        /// A formula such as Ag64Cu36, or a file with one structure or with isomers
        #[arg(value_name = "FORMULA|FILE")]
        particle: PathBuf,
        #[command(flatten)]
        arguments: ParticleArguments,
        #[command(flatten)]
        settings: Flags<MeltSettings>,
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
        !matches!(
            self,
            NanoCommand::Fit { .. } | NanoCommand::Families { .. } | NanoCommand::Thermo { .. }
        )
    }

    pub fn run(self, options: &RunOptions) -> Result<Printout> {
        let run = match self {
            NanoCommand::Search { formula, arguments, settings: Flags(mut settings) } => {
                arguments.refine(&mut settings.effort)?;
                arguments.run(options, |inputs, options| {
                    nano::search(&formula.parse()?, inputs, settings, options)
                })
            }
            NanoCommand::Sweep { pair, arguments, settings: Flags(mut settings) } => {
                arguments.refine(&mut settings.effort)?;
                arguments.run(options, |inputs, options| {
                    nano::sweep(&elements_of(&pair), inputs, settings, options)
                })
            }
            NanoCommand::Study { pair, arguments, settings: Flags(mut settings) } => {
                arguments.refine(&mut settings.sweep.effort)?;
                arguments.run(options, |inputs, options| {
                    nano::study(&elements_of(&pair), inputs, settings, options)
                })
            }
            NanoCommand::Map { elements, directory, potential, settings: Flags(settings) } => {
                let potential = load_potential(potential.as_ref())?;
                nano::map(
                    &elements_of(&elements),
                    potential.as_ref(),
                    &settings,
                    &directory.with(options, None),
                )
            }
            NanoCommand::Order { file, arguments, settings: Flags(settings) } => {
                let potential = load_potential(arguments.potential.as_ref())?;
                nano::order(
                    &arguments.input.open(&[file])?,
                    potential.as_ref(),
                    &settings,
                    &arguments.directory.with(options, None),
                )
            }
            NanoCommand::Melt { particle, arguments, settings: Flags(settings) } => {
                let potential = load_potential(arguments.potential.as_ref())?;
                let options = arguments.directory.with(options, None);
                let formula = particle
                    .to_str()
                    .filter(|_| !particle.is_file())
                    .and_then(|word| word.parse().ok());
                match formula {
                    Some(formula) => nano::melt(
                        MeltInput::Formula(formula),
                        potential.as_ref(),
                        &settings,
                        &options,
                    ),
                    None => {
                        ensure!(
                            particle.exists(),
                            "`{}` is neither a file nor a formula such as Ag64Cu36",
                            particle.display()
                        );
                        nano::melt(
                            MeltInput::Structures(&arguments.input.open(&[particle])?),
                            potential.as_ref(),
                            &settings,
                            &options,
                        )
                    }
                }
            }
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
