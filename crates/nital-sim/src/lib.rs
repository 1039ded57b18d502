//! The simulation engine: potentials, forces, Hessians, minimisers and dynamics.
//!
//! A [`Potential`] is a set of functions. A [`System`] binds one to the atoms of a frame, and
//! makes [`Calculator`]s, which turn positions into energy and forces.

pub mod calculator;
pub mod dynamics;
mod hessian;
pub mod minimize;
mod pairs;
pub mod potential;
mod scales;
mod system;
pub mod vibrations;

pub use calculator::{Calculator, Precision, Totals, Wanted};
pub use hessian::{Bond, Hessian};
pub use potential::Potential;
pub use scales::Scales;
pub use system::{System, max_norm, stress, voigt};
pub use vibrations::Minimum;
