//! Perfect crystals.

use serde::{Deserialize, Serialize};

use crate::{Cell, Matrix, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lattice {
    Fcc,
    Bcc,
    /// With the ideal axial ratio, in an orthogonal cell of four atoms with c along z.
    Hcp,
}

impl Lattice {
    /// Fractional positions in the conventional cell.
    pub fn basis(self) -> &'static [[f64; 3]] {
        match self {
            Lattice::Fcc => &[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]],
            Lattice::Bcc => &[[0.0; 3], [0.5; 3]],
            Lattice::Hcp => {
                &[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 5.0 / 6.0, 0.5], [0.0, 1.0 / 3.0, 0.5]]
            }
        }
    }

    /// A periodic block of conventional cells with lattice constant `constant`.
    pub fn block(self, constant: f64, repeats: [usize; 3]) -> (Cell, Vec<Vector>) {
        let edges = match self {
            Lattice::Hcp => Vector::new(1.0, 3.0, 8.0 / 3.0).map(f64::sqrt) * constant,
            _ => Vector::repeat(constant),
        };
        let mut positions = Vec::new();
        for z in 0..repeats[2] {
            for y in 0..repeats[1] {
                for x in 0..repeats[0] {
                    let corner = Vector::new(x as f64, y as f64, z as f64);
                    let place =
                        |site: &[f64; 3]| (corner + Vector::from(*site)).component_mul(&edges);
                    positions.extend(self.basis().iter().map(place));
                }
            }
        }
        let size = edges.component_mul(&Vector::from(repeats.map(|count| count as f64)));
        (Cell::periodic(Matrix::from_diagonal(&size)), positions)
    }
}
