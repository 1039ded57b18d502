//! Forces that act on the atoms from outside.

use std::fmt::Debug;

use nital_core::Vector;

/// What an outside force amounts to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Push {
    /// The total force along the direction in which its source moves, in eV/Å.
    pub load: f64,
    pub energy: f64,
}

/// An indenter, a grip or any other field that depends on the time.
pub trait ExternalForce: Debug + Send + Sync {
    /// Adds to `forces` those at a time in ps.
    fn push(&self, time: f64, positions: &[Vector], forces: &mut [Vector]) -> Push;
}
