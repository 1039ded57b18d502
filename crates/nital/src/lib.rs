//! nital finds the structure that matters in atomistic simulations of metals.
//!
//! Each job is one function of [`crystal`], [`glass`], [`nano`] or [`sim`], which takes settings and
//! gives a typed result. [`runs`] has the same jobs with their tables, summary and report, in a run
//! directory that can resume, or in memory. The command line and the Python package both call those.
//!
//! ```
//! use nital::core::Frame;
//! use nital::core::lattice::Lattice;
//! use nital::io::{Selection, Trajectory};
//! use nital::runs::{self, RunOptions};
//!
//! let (cell, mut positions) = Lattice::Bcc.block(2.87, [6; 3]);
//! positions.pop();
//! let iron = Frame::from_elements(Some(cell), positions, &["Fe"], [0; 431]);
//! let input = Trajectory::of_frames(vec![iron.into()], Selection::default())?;
//!
//! let folder = tempfile::tempdir()?;
//! let options = RunOptions { output: Some(folder.path().join("out")), ..Default::default() };
//! let run = runs::crystal::detect(&input, None, None, Default::default(), &options)?;
//! assert_eq!(run.summary["vacancies"], 1);
//! assert!(folder.path().join("out/report.html").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct ManualPage;

pub mod cli;
pub mod files;
mod inputs;
pub mod keywords;
pub mod runs;
mod storage;
mod worker;

pub use inputs::{Document, PotentialInput};
pub use worker::job;
pub use {
    nital_core as core, nital_crystal as crystal, nital_descriptors as descriptors,
    nital_glass as glass, nital_io as io, nital_nano as nano, nital_report as report,
    nital_sim as sim,
};
