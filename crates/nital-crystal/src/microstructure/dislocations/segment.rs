//! The lines that have been traced.

use nital_core::Vector;

use crate::microstructure::geometry::Vec3;

/// A line between two junctions or ends.
pub struct Segment {
    pub points: Vec<Vector>,
    /// The junctions at its start and end, or `NONE`.
    pub ends: [u32; 2],
    /// The index of its grain, and its Burgers vector in that one's lattice.
    pub grain: u32,
    pub burgers: Vec3,
    /// In the sample's axes, in Å.
    pub spatial: Vector,
    pub family: String,
    /// Whether it lies within a general boundary.
    pub is_in_boundary: bool,
    /// The untrusted atoms around it.
    pub core: Vec<u32>,
}

/// Segments that junctions connect.
pub struct Network {
    pub segments: Vec<usize>,
    /// If it is closed, as a loop or a tetrahedron is: how many atoms it has too many.
    pub excess_atoms: Option<i64>,
}
