//! The simulation engine: potentials, forces, Hessians, minimisers and dynamics.
//!
//! Its jobs are [`energy`], [`relax`] and [`run`]. Beneath them, a [`Potential`] holds any
//! [`ForceField`], such as one of the [embedded-atom form](embedded),
//!
//! E = Σᵢ F(ρᵢ) + ½ Σᵢ Σⱼ φ(rᵢⱼ), with ρᵢ = Σⱼ f(rᵢⱼ).
//!
//! A [`System`] binds a potential to the atoms of a frame, and makes [`Calculator`]s, which turn
//! positions into energy and forces.
//!
//! ```
//! use nital_core::Frame;
//! use nital_core::lattice::Lattice;
//! use nital_sim::Potential;
//!
//! let (cell, positions) = Lattice::Fcc.block(3.615, [1; 3]);
//! let copper = Frame::from_elements(Some(cell), positions, &["Cu"], [0; 4]);
//! let state = nital_sim::energy(&copper, &Potential::load("Cu-Zhou2004")?)?;
//! // Copper's cohesive energy is 3.54 eV.
//! assert!((state.energy / 4.0 + 3.54).abs() < 1e-3);
//! # Ok::<(), nital_core::Error>(())
//! ```

mod calculator;
mod differences;
pub mod dynamics;
pub mod embedded;
mod fixed;
mod hessian;
pub mod minimize;
mod pairs;
pub mod potential;
mod scales;
mod sites;
mod statics;
pub mod swaps;
mod system;
pub mod vibrations;

pub use calculator::{AtomValues, Calculator, Precision, Totals, Wanted};
pub use differences::DifferenceHessian;
pub use dynamics::run;
pub use fixed::{FixSettings, FixedAtoms, Region};
pub use hessian::{AtomMechanics, Hessian, Response};
pub use potential::{ForceField, Potential};
pub use scales::{Scales, Surroundings};
pub use statics::{
    Evaluator, RelaxSettings, Relaxed, StaticState, energy, relax, with_atom_values,
};
pub use system::{System, max_norm, stress, voigt};
pub use vibrations::Minimum;
