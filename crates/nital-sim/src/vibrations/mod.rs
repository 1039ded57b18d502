//! Harmonic vibrations: all modes of a cluster, and the soft ones of a periodic solid.

mod block;
mod cluster;
mod dense;
mod stochastic;

use nital_core::{Error, invalid};

pub use block::BlockHessian;
pub use cluster::Minimum;

/// For each atom of a periodic solid.
pub struct Softness {
    /// The trace of its block of the Hessian's pseudo-inverse, in Å²/eV.
    pub compliance: Vec<f64>,
    /// Its squared amplitude, summed over the lowest mass-weighted modes, without translations.
    pub participation: Vec<f64>,
    /// The relative standard errors of the two, as root mean squares; zero from the whole matrix.
    pub errors: [f64; 2],
}

fn saddle() -> Error {
    invalid!(
        "the structure is a saddle and not a minimum, as one of its modes is unstable; displace its atoms slightly and relax it"
    )
}
