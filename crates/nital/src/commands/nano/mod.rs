//! The `nano` commands.

mod analysis;
mod search;
mod study;

use clap::Subcommand;
use nital_core::Result;

use super::{Context, Outcome};

#[derive(Subcommand)]
pub enum Nano {
    Search(search::SearchCommand),
    Sweep(search::Sweep),
    Fit(analysis::FitCommand),
    Families(analysis::FamiliesCommand),
    Thermo(analysis::ThermoCommand),
    Study(study::Study),
}

impl Nano {
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        match self {
            Nano::Search(command) => command.run(context),
            Nano::Sweep(command) => command.run(context),
            Nano::Fit(command) => command.run(context),
            Nano::Families(command) => command.run(context),
            Nano::Thermo(command) => command.run(context),
            Nano::Study(command) => command.run(context),
        }
    }
}
