//! The second derivatives of the energy at one configuration.

use nalgebra::DMatrix;
use nital_core::{Matrix, Progress, Result, Vector, ensure};

use crate::vibrations::{Softness, SoftnessRequest};

/// The most atoms of an assembled Hessian, which then takes 1.8 GB.
pub const MAX_DENSE_ATOMS: usize = 5000;

/// An atom's energy in eV, and its stress and affine moduli times its volume, in eV too.
#[derive(Clone, Copy, Debug)]
pub struct AtomMechanics {
    pub energy: f64,
    pub pressure: f64,
    pub von_mises: f64,
    pub bulk_modulus: f64,
    pub shear_modulus: f64,
}

/// Fields of displacements u, each with the forces H u that hold it.
#[derive(Default)]
pub struct Response {
    pub moves: Vec<Vec<Vector>>,
    pub forces: Vec<Vec<Vector>>,
}

/// H = ∂²E/∂x∂x in eV/Å².
pub trait Hessian: Sync {
    fn atoms(&self) -> usize;

    /// H v.
    fn product(&self, vector: &[Vector]) -> Result<Vec<Vector>>;

    /// Ξ = ∂²E/∂x∂γ, for the affine deformation 1 + γ `gradient` of atoms and cell.
    fn strain_coupling(&self, gradient: &Matrix) -> Result<Vec<Vector>>;

    /// The whole matrix. Row 3i + a is axis a of atom i.
    fn assemble(&self) -> Result<DMatrix<f64>>;

    /// H⁺ f for each of `forces`, in a periodic solid.
    fn solve(&self, forces: &[Vec<Vector>]) -> Result<Vec<Vec<Vector>>>;

    /// The same roughly, in so many `products` from any `guesses`.
    fn approach(
        &self,
        forces: &[Vec<Vector>],
        _guesses: &[Vec<Vector>],
        _products: usize,
    ) -> Result<Response> {
        Ok(Response { moves: self.solve(forces)?, forces: forces.to_vec() })
    }

    /// How soft each atom of a periodic solid is.
    fn softness(&self, request: &SoftnessRequest, progress: &dyn Progress) -> Result<Softness>;

    /// `None` if the potential gives no energies of single atoms.
    fn atom_mechanics(&self) -> Result<Option<Vec<AtomMechanics>>>;
}

pub(crate) fn dense_zeros(atoms: usize) -> Result<DMatrix<f64>> {
    ensure!(
        atoms <= MAX_DENSE_ATOMS,
        "a whole Hessian is limited to {MAX_DENSE_ATOMS} atoms, and there are {atoms}"
    );
    Ok(DMatrix::zeros(3 * atoms, 3 * atoms))
}
