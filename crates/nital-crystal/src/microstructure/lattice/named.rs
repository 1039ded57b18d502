//! The lattices that have names. Their axes are those of OVITO: the cube's edges, or a along x and
//! c along z.

use serde::{Deserialize, Serialize};

use super::{Catalogue, Restacking};
use crate::microstructure::geometry::{Mat3, Rotation, Vec3, aligning, closeness};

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
    fn cell(self) -> (Mat3, Vec<Vec3>) {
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

pub(super) fn catalogue() -> Catalogue {
    let mut catalogue = Catalogue::default();
    for kind in LatticeKind::NAMED {
        let (basis, positions) = kind.cell();
        catalogue.add(kind, basis, &positions);
    }
    let siblings = [
        [LatticeKind::Fcc, LatticeKind::Hcp],
        [LatticeKind::Diamond, LatticeKind::HexagonalDiamond],
    ];
    for [cubic, hexagonal] in siblings.map(|pair| pair.map(|kind| kind as usize)) {
        let joints = joints(&catalogue, cubic, hexagonal);
        let back = joints.iter().map(Rotation::inverse).collect();
        relate(&mut catalogue, cubic, hexagonal, joints);
        relate(&mut catalogue, hexagonal, cubic, back);
    }
    catalogue
}

/// Every rotation that takes a and c of the hexagonal lattice to a <110> and a <111> of the cubic.
fn joints(catalogue: &Catalogue, cubic: usize, hexagonal: usize) -> Vec<Rotation> {
    let first = aligning([Vec3::x(), Vec3::z()], [Vec3::new(1.0, -1.0, 0.0), Vec3::repeat(1.0)]);
    let mut joints: Vec<Rotation> = Vec::new();
    for outer in &catalogue.lattices[cubic].symmetries {
        for inner in &catalogue.lattices[hexagonal].symmetries {
            let joint = outer.rotation * first * inner.rotation;
            if joints.iter().all(|known| closeness(known, &joint) < 0.999) {
                joints.push(joint);
            }
        }
    }
    joints
}

/// Gives lattice `own` its sibling, and each of its sites the restackings into that.
fn relate(catalogue: &mut Catalogue, own: usize, sibling: usize, joints: Vec<Rotation>) {
    for id in catalogue.lattices[own].sites.clone() {
        let site = catalogue.site(id);
        let mut found: Vec<Restacking> = Vec::new();
        for other in catalogue.lattices[sibling].sites.clone() {
            for rotation in &joints {
                let turned = catalogue.site(other).bonds.iter().map(|bond| rotation * bond);
                let shared: u16 =
                    turned.filter_map(|bond| Some(1 << site.slot_near(&bond, 0.01)?)).sum();
                let is_close = 4 * shared.count_ones() as usize >= 3 * site.bonds.len();
                if is_close && found.iter().all(|known| known.shared != shared) {
                    found.push(Restacking { site: other, rotation: *rotation, shared });
                }
            }
        }
        catalogue.sites[usize::from(id)].restackings = found;
    }
    catalogue.lattices[own].sibling = Some((sibling, joints));
}
