//! From positions to energy and forces.

use nital_core::{Cell, Matrix, Result, Vector};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// Pairs in f32 on compact tables; positions and totals in f64
    Mixed,
    /// All in f64, on the potential's own tables
    Double,
}

/// What is needed besides the forces. A calculator may leave the rest at zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    pub energy: bool,
    pub virial: bool,
}

impl Wanted {
    pub const ENERGY: Wanted = Wanted { energy: true, virial: false };
    pub const ALL: Wanted = Wanted { energy: true, virial: true };
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub energy: f64,
    /// −∂E/∂ε in eV: positive under compression.
    pub virial: Matrix,
}

/// One atom's share of the totals.
#[derive(Clone, Copy, Debug, Default)]
pub struct AtomValues {
    pub energy: f64,
    pub force: Vector,
    /// Half of r ⊗ f of each of its pairs, in eV.
    pub virial: Matrix,
}

/// Gives the energy and forces of one set of atoms. It lives across calls, so that it can keep
/// its neighbour lists.
pub trait Calculator: Send {
    /// Overwrites `forces`. Positions need not be inside the cell.
    fn compute(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
        forces: &mut [Vector],
        wanted: Wanted,
    ) -> Result<Totals>;

    /// Each atom's energy, force and virial, if the potential shares those out.
    fn per_atom(&mut self, _: &[Vector], _: Option<&Cell>) -> Result<Option<Vec<AtomValues>>> {
        Ok(None)
    }

    /// Each atom's energy alone, which more potentials can give.
    fn atom_energies(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Option<Vec<f64>>> {
        let atoms = self.per_atom(positions, cell)?;
        Ok(atoms.map(|atoms| atoms.iter().map(|atom| atom.energy).collect()))
    }

    /// The relative rounding error of one atom's energy.
    fn rounding(&self) -> f64;

    /// Says that two atoms have traded places. A calculator that follows this keeps its lists.
    fn exchange(&mut self, _first: usize, _second: usize) {}

    /// Forgets earlier calls, so that the next result is the same to the last bit as a new
    /// calculator's. Runs do this wherever they might be resumed.
    fn reset(&mut self) {}
}
