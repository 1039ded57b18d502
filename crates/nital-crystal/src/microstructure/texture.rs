//! A grain's orientation: its axes, its poles, and its place in an inverse pole figure.

use nital_core::{Matrix, Vector};

use super::geometry::{cells_within, rotation_of, rounded};
use super::lattice::indices::System;
use super::{Grain, LatticeKind};

/// The directions of a lattice that no symmetry makes equal.
#[derive(Clone, Copy, PartialEq)]
pub struct StandardTriangle {
    pub names: [&'static str; 3],
    /// Unit vectors in the lattice's axes.
    pub corners: [Vector; 3],
}

impl Grain {
    /// Also sets the orientation and the cell's edges, which follow from it.
    pub(super) fn set_deformation(&mut self, deformation: Matrix) {
        self.deformation = deformation.map(|part| rounded(part, 6));
        let turn = rotation_of(&deformation.cast()).coords.cast::<f64>();
        let edges = self.edges();
        let row = &mut self.row;
        [row.qx, row.qy, row.qz, row.qw] =
            (turn * turn.w.signum()).map(|part| rounded(part, 6)).into();
        [row.a, row.b, row.c] = [0, 1, 2].map(|edge| rounded(edges.column(edge).norm(), 4));
    }

    /// Those of the lattice's conventional cell in the sample, as columns.
    pub(super) fn edges(&self) -> Matrix {
        self.deformation * self.axes.cell.cast()
    }

    fn rotation(&self) -> Matrix {
        rotation_of(&self.deformation.cast()).to_rotation_matrix().into_inner().cast()
    }

    pub fn standard_triangle(&self) -> StandardTriangle {
        let (names, corners) = match self.axes.system {
            System::Cubic => (["001", "101", "111"], [[0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0; 3]]),
            System::Hexagonal => (
                ["0001", "2-1-10", "10-10"],
                [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [3f64.sqrt(), 1.0, 0.0]],
            ),
            System::Other => (["z", "x", "y"], [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]),
        };
        StandardTriangle { names, corners: corners.map(|corner| Vector::from(corner).normalize()) }
    }

    /// How much of each corner of its [triangle](Self::standard_triangle) a direction of the sample has.
    pub fn inverse_pole(&self, direction: &Vector) -> Vector {
        let mut own = (self.rotation().transpose() * direction).abs();
        match self.axes.system {
            System::Cubic => {
                own.as_mut_slice().sort_by(f64::total_cmp);
                own.swap_rows(0, 1);
            }
            System::Hexagonal => {
                let within_sixth = own.y.atan2(own.x).to_degrees() % 60.0;
                let (sine, cosine) = within_sixth.min(60.0 - within_sixth).to_radians().sin_cos();
                own = Vector::new(cosine * own.xy().norm(), sine * own.xy().norm(), own.z);
            }
            System::Other => {}
        }
        let corners = Matrix::from_columns(&self.standard_triangle().corners);
        corners.try_inverse().expect("the corners are independent") * own
    }

    /// The name of its densest planes, and their normals in the sample. Each has its opposite too.
    pub fn poles(&self) -> (&'static str, Vec<Vector>) {
        let (name, square) = match (self.axes.system, self.kind) {
            (System::Cubic, LatticeKind::Fcc | LatticeKind::Diamond) => ("{111}", 3.0),
            (System::Cubic, LatticeKind::Bcc) => ("{110}", 2.0),
            (System::Cubic, _) => ("{100}", 1.0),
            (System::Hexagonal, _) => ("(0001)", 1.0),
            (System::Other, _) => ("(001)", 1.0),
        };
        let is_cubic = self.axes.system == System::Cubic;
        let normals = cells_within(1)
            .filter(|normal| normal.norm_squared() == square && (is_cubic || normal.z != 0.0));
        let rotation = self.rotation();
        (name, normals.map(|normal| rotation * normal.cast::<f64>().normalize()).collect())
    }
}

#[cfg(test)]
mod tests {
    use nital_core::Frame;
    use nital_core::lattice::Lattice;

    use super::*;
    use crate::microstructure::Analysis;

    #[test]
    fn directions_that_symmetry_makes_equal_fall_on_one_corner() {
        let sixth = 3f64.sqrt();
        for (lattice, poles, directions) in [
            (Lattice::Fcc, 8, [[0.0, -1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, -1.0]]),
            (Lattice::Hcp, 2, [[0.0, 0.0, -1.0], [-1.0, sixth, 0.0], [0.0, 1.0, 0.0]]),
        ] {
            let (cell, positions) = lattice.block(3.2, [5; 3]);
            let frame = Frame::from_elements(Some(cell), positions, &["Cu"], [0; 500]);
            let analysis = Analysis::of(&frame, &Default::default()).unwrap();
            let grain = &analysis.conclude(&frame, None).unwrap().1.grains[0];
            assert_eq!(grain.poles().1.len(), poles);
            for (corner, direction) in directions.into_iter().enumerate() {
                let shares = grain.inverse_pole(&Vector::from(direction).normalize());
                assert!((shares - Vector::ith(corner, 1.0)).norm() < 1e-3, "{shares}");
            }
        }
    }
}
