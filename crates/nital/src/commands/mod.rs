//! One module per command: each joins files to a library call.

mod compress;
mod convert;
mod describe;
mod detect;
mod energy;
mod glass;
mod info;
mod md;
mod nano;

use clap::Subcommand;
use nital_core::campaign::{Remote, Runner, Store};
use nital_core::{Progress, Result};

/// What all commands are told.
pub struct Context<'a> {
    pub seed: u64,
    pub force: bool,
    pub report: bool,
    pub command_line: String,
    pub start: std::time::SystemTime,
    pub progress: &'a dyn Progress,
    /// Workers elsewhere, for campaigns.
    pub remote: Option<&'a dyn Remote>,
}

impl Context<'_> {
    pub fn runner<'a>(&'a self, store: &'a dyn Store) -> Runner<'a> {
        Runner { progress: self.progress, store: Some(store), remote: self.remote }
    }
}

pub struct Outcome {
    /// For `--json`.
    pub summary: serde_json::Value,
    /// For a person.
    pub text: String,
    /// Whether the result is in files, so that `--quiet` may leave the text out.
    pub saved: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Defects in crystals
    #[command(subcommand)]
    Crystal(Crystal),
    /// Where a metallic glass first yields
    #[command(subcommand)]
    Glass(Box<glass::Glass>),
    /// Stable structures of nanoalloys
    #[command(subcommand)]
    Nano(Box<nano::Nano>),
    Info(info::Info),
    Convert(convert::Convert),
    Describe(describe::Describe),
    /// List the built-in potentials
    Potentials,
    Energy(energy::Energy),
    Relax(energy::Relax),
    Md(Box<md::Md>),
}

#[derive(Subcommand)]
pub enum Crystal {
    Detect(Box<detect::Detect>),
    Compress(Box<compress::Compress>),
}

impl Command {
    /// Whether Ctrl-C should let it put its results in order first. All others just end, which
    /// is safe too: files appear whole, and checkpoints stay.
    pub fn stops_gracefully(&self) -> bool {
        matches!(self, Command::Nano(nano) if matches!(**nano, nano::Nano::Search(_) | nano::Nano::Sweep(_) | nano::Nano::Study(_)))
    }

    pub fn run(&self, context: &Context) -> Result<Outcome> {
        match self {
            Command::Crystal(Crystal::Detect(command)) => command.run(context),
            Command::Crystal(Crystal::Compress(command)) => command.run(context),
            Command::Glass(command) => command.run(context),
            Command::Nano(command) => command.run(context),
            Command::Potentials => Ok(energy::list_potentials()),
            Command::Energy(command) => command.run(context),
            Command::Relax(command) => command.run(context),
            Command::Md(command) => command.run(context),
            Command::Info(command) => command.run(context),
            Command::Convert(command) => command.run(context),
            Command::Describe(command) => command.run(context),
        }
    }
}
