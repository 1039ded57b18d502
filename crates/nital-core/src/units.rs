//! Constants in Å, eV, ps, K and atomic mass units (CODATA 2018).

/// In eV/K.
pub const BOLTZMANN: f64 = 8.617_333_262e-5;
/// In eV ps.
pub const HBAR: f64 = 6.582_119_569e-4;
/// GPa in one eV/Å³.
pub const GPA: f64 = 160.217_663_4;
/// Å/ps² in one eV/Å per atomic mass unit.
pub const ACCELERATION: f64 = 9_648.533_215_7;
/// ps in one second.
pub const SECOND: f64 = 1e12;
/// Å/ps in ASE's unit of velocity, which is √(eV/u).
pub const ASE_VELOCITY: f64 = 98.226_947_502_5;
