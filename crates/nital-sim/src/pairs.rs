//! What Verlet lists share: when one has gone stale, and which image a neighbour is.

use nital_core::neighbors::Neighbor;
use nital_core::{Cell, Matrix, Result, Vector, ensure};
use rayon::prelude::*;

/// Atoms per parallel task. Sums are formed per task and then in order, so that they do not
/// depend on the number of threads.
pub const TASK: usize = 512;
/// The same for work that is cheap for each atom.
pub const CHUNK: usize = 8 * TASK;

/// The positions at which a list was built, with all pairs within the cutoff plus a skin.
pub struct Anchor {
    positions: Vec<Vector>,
    /// Without a cell, the identity stands in for one.
    origin: Vector,
    inverse: Matrix,
    cutoff: f64,
    skin: f64,
}

/// The vectors and origin of a cell, or of the coordinate axes.
pub fn frame_of(cell: Option<&Cell>) -> (Matrix, Vector) {
    cell.map_or((Matrix::identity(), Vector::zeros()), |cell| (cell.vectors, cell.origin))
}

impl Anchor {
    pub fn new(
        positions: &[Vector],
        cell: Option<&Cell>,
        cutoff: f64,
        skin: f64,
    ) -> Result<Anchor> {
        let sound =
            positions.iter().flatten().chain(&frame_of(cell).0).all(|value| value.is_finite());
        ensure!(sound, "a position or the cell is no longer finite");
        if let Some(cell) = cell {
            Cell::new(cell.vectors, cell.origin, cell.periodic)?;
        }
        let inverse = cell.map_or(Matrix::identity(), Cell::inverse);
        Ok(Anchor {
            positions: positions.to_vec(),
            origin: frame_of(cell).1,
            inverse,
            cutoff,
            skin,
        })
    }

    pub fn reach(&self) -> f64 {
        self.cutoff + self.skin
    }

    /// The map from the cell of the anchor to this one.
    pub fn deformation(&self, cell: Option<&Cell>) -> Matrix {
        frame_of(cell).0 * self.inverse
    }

    /// Whether no pair that was left out can have come within the cutoff: the cell's strain
    /// uses up part of the skin, and two atoms' own moves the rest.
    pub fn holds(&self, positions: &[Vector], cell: Option<&Cell>) -> bool {
        let deformation = self.deformation(cell);
        let strain = deformation - Matrix::identity();
        // This bounds the spectral norm, and equals it for a diagonal strain or a simple shear.
        let largest = (strain.abs().column_sum().max() * strain.abs().row_sum().max()).sqrt();
        let allowed = (self.skin - largest * self.reach()) / 2.0;
        let shift = frame_of(cell).1 - deformation * self.origin;
        let stayed = |(now, then): (&[Vector], &[Vector])| {
            now.iter().zip(then).all(|(now, then)| {
                (now - deformation * then - shift).norm_squared() < allowed * allowed
            })
        };
        allowed > 0.0
            && largest < 0.1
            && positions.par_chunks(CHUNK).zip(self.positions.par_chunks(CHUNK)).all(stayed)
    }
}

/// How many of each cell vector lie between the listed position of `near` and its image
/// next to `atom`. `inverse` is that of the cell.
#[inline]
pub fn image(positions: &[Vector], inverse: &Matrix, atom: usize, near: &Neighbor) -> Vector {
    (inverse * (positions[atom] + near.vector - positions[near.index])).map(f64::round)
}
