//! The `glass` commands.

mod learn;
mod quench;
mod sample;

use clap::Subcommand;
use nital_core::Result;

use super::{Context, Outcome};

#[derive(Subcommand)]
pub enum Glass {
    Quench(quench::QuenchCommand),
    Shear(sample::Shear),
    Indicators(sample::IndicatorsCommand),
    Predict(sample::Predict),
    Learn(learn::Learn),
    Study(learn::StudyCommand),
}

impl Glass {
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        match self {
            Glass::Quench(command) => command.run(context),
            Glass::Shear(command) => command.run(context),
            Glass::Indicators(command) => command.run(context),
            Glass::Predict(command) => command.run(context),
            Glass::Learn(command) => command.run(context),
            Glass::Study(command) => command.run(context),
        }
    }
}
