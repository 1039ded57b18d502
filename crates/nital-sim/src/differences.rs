//! The Hessian of any potential, by central differences of its forces.

use std::sync::{Mutex, OnceLock, PoisonError};

use nalgebra::DMatrix;
use nital_core::{Cell, Matrix, Progress, Result, Vector};

use crate::hessian::{AtomMechanics, Hessian, dense_zeros};
use crate::vibrations::{Softness, SoftnessRequest, solve_whole};
use crate::{Calculator, Precision, System, Wanted, max_norm};

/// The move in Å and the strain of the differences. A fitted model's forces may be single
/// precision, and a table's are rough on a finer scale.
const SHIFT: f64 = 2e-3;
const STRAIN: f64 = 1e-3;

/// A product takes two force calls, and the whole matrix six for each atom.
pub struct DifferenceHessian {
    calculator: Mutex<Box<dyn Calculator>>,
    positions: Vec<Vector>,
    cell: Option<Cell>,
    whole: OnceLock<DMatrix<f64>>,
}

impl DifferenceHessian {
    pub fn new(system: &System, positions: &[Vector], cell: Option<&Cell>) -> Self {
        DifferenceHessian {
            calculator: Mutex::new(system.unconstrained_calculator(Precision::Double)),
            positions: positions.to_vec(),
            cell: cell.copied(),
            whole: OnceLock::new(),
        }
    }

    fn deformed(&self, map: &Matrix) -> (Vec<Vector>, Option<Cell>) {
        let positions = self.positions.iter().map(|position| map * position).collect();
        (positions, self.cell.map(|cell| cell.deformed(map)))
    }

    /// The slope of the energy's gradient along a path, from its points at ±`step`.
    fn slope(
        &self,
        step: f64,
        point_at: impl Fn(f64) -> (Vec<Vector>, Option<Cell>),
    ) -> Result<Vec<Vector>> {
        let mut calculator = self.calculator.lock().unwrap_or_else(PoisonError::into_inner);
        let mut forces_at = |step: f64| {
            let (positions, cell) = point_at(step);
            let mut forces = positions.clone();
            calculator.compute(&positions, cell.as_ref(), &mut forces, Wanted::default())?;
            Result::Ok(forces)
        };
        let before: Vec<Vector> = forces_at(-step)?;
        let after = forces_at(step)?;
        Ok(before
            .iter()
            .zip(after)
            .map(|(before, after)| (before - after) / (2.0 * step))
            .collect())
    }

    fn whole(&self) -> Result<&DMatrix<f64>> {
        if let Some(matrix) = self.whole.get() {
            return Ok(matrix);
        }
        let mut matrix = dense_zeros(self.atoms())?;
        for (index, mut column) in matrix.column_iter_mut().enumerate() {
            let mut unit = vec![Vector::zeros(); self.atoms()];
            unit[index / 3][index % 3] = 1.0;
            column.copy_from_slice(bytemuck::cast_slice(&self.product(&unit)?));
        }
        for row in 0..matrix.nrows() {
            for column in 0..row {
                let mean = (matrix[(row, column)] + matrix[(column, row)]) / 2.0;
                matrix[(row, column)] = mean;
                matrix[(column, row)] = mean;
            }
        }
        Ok(self.whole.get_or_init(|| matrix))
    }

    /// Each atom's energy at a Green-Lagrange strain.
    fn energies_at(&self, strain: &Matrix) -> Result<Option<Vec<f64>>> {
        // The root of 1 + 2η, to the order that second differences see.
        let (positions, cell) =
            self.deformed(&(Matrix::identity() + strain - strain * strain / 2.0));
        let mut calculator = self.calculator.lock().unwrap_or_else(PoisonError::into_inner);
        calculator.atom_energies(&positions, cell.as_ref())
    }

    /// The first and second derivative of each atom's energy along a strain.
    fn strain_response(&self, strain: &Matrix, energies: &[f64]) -> Result<Vec<[f64; 2]>> {
        let less = self.energies_at(&(strain * -STRAIN))?.into_iter().flatten();
        let more = self.energies_at(&(strain * STRAIN))?.into_iter().flatten();
        let derivatives = |((less, more), now): ((f64, f64), &f64)| {
            [(more - less) / (2.0 * STRAIN), (more - 2.0 * now + less) / (STRAIN * STRAIN)]
        };
        Ok(less.zip(more).zip(energies).map(derivatives).collect())
    }
}

fn add_columns(matrix: &DMatrix<f64>, atom: usize, blocks: &mut [Matrix]) {
    for (other, block) in blocks.iter_mut().enumerate() {
        *block += matrix.fixed_view::<3, 3>(3 * other, 3 * atom);
    }
}

/// An orthonormal basis of the traceless strains.
fn shear_strains() -> [Matrix; 5] {
    let diagonal = |x, y, z| Matrix::from_diagonal(&Vector::new(x, y, z));
    let shear = |a: usize, b: usize| {
        let half = Vector::ith(a, 1.0) * Vector::ith(b, 1.0).transpose();
        half + half.transpose()
    };
    [diagonal(1.0, -1.0, 0.0), diagonal(1.0, 1.0, -2.0), shear(0, 1), shear(0, 2), shear(1, 2)]
        .map(|strain| strain.normalize())
}

impl Hessian for DifferenceHessian {
    fn atoms(&self) -> usize {
        self.positions.len()
    }

    fn product(&self, vector: &[Vector]) -> Result<Vec<Vector>> {
        let size = max_norm(vector);
        if size == 0.0 {
            return Ok(vector.to_vec());
        }
        self.slope(SHIFT / size, |step| {
            let moved = self.positions.iter().zip(vector).map(|(x, along)| x + along * step);
            (moved.collect(), self.cell)
        })
    }

    fn strain_coupling(&self, gradient: &Matrix) -> Result<Vec<Vector>> {
        let step = STRAIN / gradient.norm().max(1.0);
        self.slope(step, |step| self.deformed(&(Matrix::identity() + gradient * step)))
    }

    fn assemble(&self) -> Result<DMatrix<f64>> {
        self.whole().cloned()
    }

    fn solve(&self, forces: &[Vec<Vector>]) -> Result<Vec<Vec<Vector>>> {
        // Differences are not quite linear, which an iterative solver would not survive.
        let matrix = self.whole()?;
        solve_whole(&|atom, blocks| add_columns(matrix, atom, blocks), forces)
    }

    fn softness(&self, request: &SoftnessRequest, _: &dyn Progress) -> Result<Softness> {
        let matrix = self.whole()?;
        Softness::exact(
            &|atom, blocks| add_columns(matrix, atom, blocks),
            request.masses,
            request.modes,
        )
    }

    /// The stress too is that of an atom's own energy.
    fn atom_mechanics(&self) -> Result<Option<Vec<AtomMechanics>>> {
        let Some(energies) = self.energies_at(&Matrix::zeros())? else { return Ok(None) };
        let dilation = self.strain_response(&Matrix::identity(), &energies)?;
        let respond = |strain| self.strain_response(strain, &energies);
        let strains = shear_strains();
        let shears = strains.iter().map(respond).collect::<Result<Vec<_>>>()?;
        let mechanics = |atom: usize| {
            let own = shears.iter().map(|response| response[atom]);
            let squares: f64 = own.clone().map(|[slope, _]| slope * slope).sum();
            AtomMechanics {
                energy: energies[atom],
                pressure: -dilation[atom][0] / 3.0,
                von_mises: (1.5 * squares).sqrt(),
                bulk_modulus: dilation[atom][1] / 9.0,
                shear_modulus: own.map(|[_, curvature]| curvature).sum::<f64>() / 10.0,
            }
        };
        Ok(Some((0..self.atoms()).map(mechanics).collect()))
    }
}
