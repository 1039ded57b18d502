//! The `nital` command as a function, for its `main` and for the Python package.

mod cli;
mod commands;
mod input;
mod run_directory;
mod stored;
mod terminal;
mod worker;

pub use cli::{Call, Connect, Host, run};
pub use commands::detect::{FilePart, ModelOptions, file_parts, label_frames};
pub use input::InputOptions;
pub use terminal::Terminal;
pub use worker::job;
