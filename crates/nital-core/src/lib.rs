//! What every part of nital shares: frames, cells, elements, the neighbour search and errors.
//!
//! Units are Å, eV, ps, K and GPa throughout, and masses are in atomic mass units.

pub mod campaign;
mod cell;
mod column;
mod composition;
pub mod elements;
mod error;
mod frame;
pub mod lattice;
pub mod neighbors;
mod progress;
pub mod random;
pub mod simd;
pub mod units;

pub use cell::Cell;
pub use column::{Column, Values};
pub use composition::Formula;
pub use error::{Error, Result};
pub use frame::{Frame, MAX_ATOMS, Species};
pub use progress::{Progress, Silent};

pub type Vector = nalgebra::Vector3<f64>;
pub type Matrix = nalgebra::Matrix3<f64>;

/// A settings struct with the defaults that its flags declare, which are stated nowhere else.
///
/// # Panics
/// If one of the flags is required.
pub fn defaults<T: clap::Args + clap::FromArgMatches>() -> T {
    let matches =
        T::augment_args(clap::Command::new("defaults")).try_get_matches_from(["defaults"]);
    matches.and_then(|matches| T::from_arg_matches(&matches)).expect("every flag has a default")
}

/// A named set of defaults. Flags that are given still win.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// The protocol of the paper
    Paper,
}
