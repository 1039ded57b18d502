//! One site of an ideal lattice, with its bonds.

use crate::microstructure::geometry::{Rotation, Vec3};
use crate::microstructure::points::{SLOTS, Shell};

/// A site's place among the sites of all lattices.
pub type SiteId = u8;
pub const NO_SITE: SiteId = SiteId::MAX;

#[derive(Clone)]
pub struct Site {
    /// The index of its lattice.
    pub lattice: usize,
    pub position: Vec3,
    /// Shortest first. A bond's index is called its slot.
    pub bonds: Vec<Vec3>,
    /// The site at the other end of each bond.
    pub targets: Vec<SiteId>,
    /// The bonds and the targets again for vector loads, with zeros and −1 after them.
    pub lanes: Shell,
    pub target_lanes: [i32; SLOTS],
    /// A bit for each slot.
    pub slots: u16,
    /// An atom that is nearer than this, and in no slot, is an atom too many.
    pub clear_radius: f32,
    /// The pairs of short bonds from which to search for an orientation. Of the pairs and sites
    /// that symmetry makes equal, only one is listed.
    pub anchors: Vec<[Vec3; 2]>,
    pub restackings: Vec<Restacking>,
}

/// A site of the other close packing that has three quarters of its bonds in common with this one.
#[derive(Clone)]
pub struct Restacking {
    pub site: SiteId,
    /// From the other lattice's axes to this one's.
    pub rotation: Rotation,
    /// The slots of this site that the other has too.
    pub shared: u16,
}
