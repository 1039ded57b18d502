//! The `nital` command as a function.

mod cli;
mod commands;
mod input;
mod run_directory;
mod stored;
mod terminal;

pub use cli::run;
