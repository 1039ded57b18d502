//! Whether an atom faces empty space.

use super::{BONDED, LatticeMap};
use crate::microstructure::geometry::{Mat3, Vec3, bits};
use crate::microstructure::points::SLOTS;

/// The radius of the ball that must fit beside an atom, in spacings. The hole that a vacancy
/// leaves, or three side by side, is smaller.
const PROBE: f32 = 1.2;
/// Any atom in the ball is listed by a neighbour within this many radii of its centre.
const LINING: f32 = 1.55;
/// An atom that is nearer than this to the middle of its neighbours, in spacings, is centred.
const CENTERED: f32 = 0.12;
/// An atom of a sheet has at most this many bonds.
const FLAT: u32 = 10;

/// Whether an empty ball touches the atom on the side where it lacks neighbours.
pub fn is_exposed(map: &LatticeMap, atom: u32) -> bool {
    let radius = PROBE * map.points.spacing;
    let shell = map.shell(atom);
    let is_empty = |outward: Vec3| {
        let center = outward * 1.1 * radius;
        let is_clear_beyond = |slot: usize| {
            let from_there = center - shell.vector(slot);
            from_there.norm() > LINING * radius
                || map.shell(map.neighbors[atom as usize][slot]).is_clear_of(&from_there, radius)
        };
        shell.is_clear_of(&center, radius) && (0..SLOTS).all(is_clear_beyond)
    };
    let inward = map.imbalance(atom);
    if inward.norm() > CENTERED * map.points.spacing && is_empty(-inward.normalize()) {
        return true;
    }
    // An atom of a sheet or a chain is centred, but has room across its bonds.
    let near = shell.within(BONDED * map.points.spacing);
    if near.count_ones() > FLAT {
        return false;
    }
    let moment: Mat3 =
        bits(near).map(|slot| shell.vector(slot)).map(|bond| bond * bond.transpose()).sum();
    let is_flat = moment.determinant() <= 0.5 * (moment.trace() / 3.0).powi(3);
    is_flat && {
        let axes = moment.symmetric_eigen();
        let across = axes.eigenvectors.column(axes.eigenvalues.imin()).into_owned();
        is_empty(across) || is_empty(-across)
    }
}
