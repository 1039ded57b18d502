//! The command line, which only parses, calls and prints.

mod arguments;
mod crystal;
mod flag_lists;
mod flags;
mod glass;
mod nano;
mod printout;
mod program;
mod structures;
mod terminal;

pub use program::{Connect, run};
pub use terminal::Terminal;
