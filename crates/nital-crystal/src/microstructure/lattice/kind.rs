//! The lattices that have names.

use serde::{Deserialize, Serialize};

use crate::microstructure::geometry::{Mat3, Vec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LatticeKind {
    Fcc,
    Hcp,
    Bcc,
    Diamond,
    HexagonalDiamond,
    SimpleCubic,
    Learnt,
}

impl LatticeKind {
    /// In the order of their indices in every catalogue.
    pub const NAMED: [LatticeKind; 6] =
        [Self::Fcc, Self::Hcp, Self::Bcc, Self::Diamond, Self::HexagonalDiamond, Self::SimpleCubic];

    pub fn name(self) -> &'static str {
        ["fcc", "hcp", "bcc", "diamond", "hexagonal diamond", "simple cubic", "unnamed"]
            [self as usize]
    }

    /// Whether its close-packed layers are stacked ABAB, at right angles to z.
    pub fn is_hexagonal(self) -> bool {
        matches!(self, Self::Hcp | Self::HexagonalDiamond)
    }

    /// The unit in which OVITO gives this lattice's vectors, over its shortest bond: the cube's edge,
    /// or in a hexagonal lattice that of the cubic one with the same layers.
    pub fn length_unit(self) -> f64 {
        match self {
            Self::Fcc | Self::Hcp => 2f64.sqrt(),
            Self::Bcc => 2.0 / 3f64.sqrt(),
            Self::Diamond | Self::HexagonalDiamond => 4.0 / 3f64.sqrt(),
            Self::SimpleCubic | Self::Learnt => 1.0,
        }
    }

    pub(super) fn bonds(self) -> Option<usize> {
        [12, 12, 14, 16, 16, 6].get(self as usize).copied()
    }

    /// The primitive translations, and the sites.
    pub(super) fn cell(self) -> (Mat3, Vec<Vec3>) {
        let face_centered = Mat3::new(0.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0);
        let body_centered = Mat3::new(-1.0, 1.0, 1.0, 1.0, -1.0, 1.0, 1.0, 1.0, -1.0);
        let axial_ratio = (8.0f32 / 3.0).sqrt();
        let hexagonal = Mat3::new(1.0, -0.5, 0.0, 0.0, 0.75f32.sqrt(), 0.0, 0.0, 0.0, axial_ratio);
        let next_layer = hexagonal * Vec3::new(1.0 / 3.0, 2.0 / 3.0, 0.5);
        let third = 3f32.sqrt().recip();
        let origin = Vec3::zeros();
        match self {
            Self::Fcc => (face_centered * 0.5f32.sqrt(), vec![origin]),
            Self::Hcp => (hexagonal, vec![origin, next_layer]),
            Self::Bcc => (body_centered * third, vec![origin]),
            Self::Diamond => (face_centered * 2.0 * third, vec![origin, Vec3::repeat(third)]),
            Self::HexagonalDiamond => {
                let next_layer = next_layer * axial_ratio;
                (
                    hexagonal * axial_ratio,
                    vec![origin, Vec3::z(), next_layer, next_layer + Vec3::z()],
                )
            }
            Self::SimpleCubic | Self::Learnt => (Mat3::identity(), vec![origin]),
        }
    }
}
