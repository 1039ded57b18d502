//! Each job as a run: its result with tables, a summary and a report.
//!
//! With an [`output`](RunOptions::output) a run writes a directory, from which the same call
//! resumes it. Without one it stays in memory, until it is [saved](Run::save).

mod atoms;
pub mod crystal;
pub mod dynamics;
pub mod glass;
mod microstructure_files;
pub mod nano;
mod trajectory_files;

pub use crate::storage::{Run, RunOptions};
