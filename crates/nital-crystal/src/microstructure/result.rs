//! What is said of one frame. Lengths are in Å. Grains, defects, segments and junctions count from 1.

use std::collections::BTreeMap;

use nital_core::{Matrix, Vector};
use serde::{Deserialize, Serialize};

use super::geometry::rounded;
use super::lattice::LatticeKind;
use super::lattice::indices::Axes;
use crate::detect::Shape;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Microstructure {
    pub measures: Measures,
    pub defects: Vec<Defect>,
    pub dislocations: Vec<Dislocation>,
    /// The lines within general grain and phase boundaries.
    pub boundary_dislocations: Vec<Dislocation>,
    pub grains: Vec<Grain>,
    pub boundaries: Vec<Boundary>,
    pub short_range_order: Vec<WarrenCowley>,
    /// That of the matter, in Å³. It is zero for an open sample without a lattice.
    pub volume: f64,
}

/// The totals of one frame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measures {
    /// Every empty site, those of voids too.
    pub vacancies: usize,
    /// Solutes between the sites included.
    pub interstitials: usize,
    pub fault_area: f64,
    pub twin_area: f64,
    pub grain_boundary_area: f64,
    pub line_length: f64,
    /// In 1/m².
    pub dislocation_density: f64,
    /// The thermal noise that was found, in bond lengths, and whether it was removed.
    pub noise: f64,
    pub denoised: bool,
    pub antisites: usize,
    pub grains: usize,
    pub solutes: usize,
    pub voids: usize,
    pub junctions: usize,
    /// Closed networks: loops and tetrahedra.
    pub loops: usize,
    pub boundary_line_length: f64,
    pub phase_boundary_area: f64,
    pub antiphase_boundary_area: f64,
    pub planar_defect_area: f64,
    pub surface_area: f64,
    pub disordered_atoms: usize,
    /// Clusters whose atoms are off their sites, with none too many or too few as far as can be told.
    pub other_point_defects: usize,
}

/// A connected defect.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Defect {
    pub kind: String,
    pub shape: Shape,
    pub atoms: usize,
    pub length: Option<f64>,
    pub area: Option<f64>,
    /// Its centre, inside the cell.
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub id: usize,
    /// How many more atoms it has than sites, where that can be counted. It is negative for vacancies.
    pub excess_atoms: Option<i64>,
    /// Of a void.
    pub volume: Option<f64>,
    /// Of a void or a cluster of point defects: the same through a trajectory.
    pub track: Option<usize>,
}

/// A line between two junctions or ends, as a row of a table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Segment {
    pub id: usize,
    /// The same through a trajectory. The pieces of a line that others cross share one.
    pub track: Option<usize>,
    pub grain: usize,
    pub family: String,
    /// In the grain's axes.
    pub burgers: String,
    /// In the sample's axes.
    pub bx: f64,
    pub by: f64,
    pub bz: f64,
    pub length: f64,
    /// The end minus the start.
    pub dx: f64,
    pub dy: f64,
    pub dz: f64,
    /// Its middle, inside the cell.
    pub x: f64,
    pub y: f64,
    pub z: f64,
    /// ∫ sin²θ dl and ∫ cos²θ dl, for the angle θ between line and Burgers vector.
    pub edge_length: f64,
    pub screw_length: f64,
    /// `edge`, `screw` or `mixed`.
    pub character: String,
    /// In the grain's axes. A screw has none, nor has a line that leaves the plane.
    pub slip_plane: Option<String>,
    pub start_junction: Option<usize>,
    pub end_junction: Option<usize>,
    /// Whether it closes on itself, or on its periodic image.
    pub closed: bool,
    /// The defect that it is part of.
    pub defect: Option<usize>,
    /// Its speed since the frame before, in Å per [unit of time](super::tracking::TimeUnit).
    pub velocity: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dislocation {
    pub segment: Segment,
    /// Not wrapped: one end is inside the cell, and each follows the one before.
    pub points: Vec<Vector>,
    /// The Burgers vector in the grain's Cartesian axes, in the [unit](LatticeKind::length_unit) of its lattice.
    pub lattice_vector: Vector,
    /// That of its slip plane, in the same axes.
    pub plane_normal: Option<Vector>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GrainRow {
    pub id: usize,
    pub lattice: String,
    pub atoms: usize,
    pub volume: f64,
    /// The rotation from the lattice's axes to the sample's.
    pub qw: f64,
    pub qx: f64,
    pub qy: f64,
    pub qz: f64,
    /// That of a sphere of its volume.
    pub diameter: f64,
    /// The mean edges of its lattice's conventional cell.
    pub a: f64,
    pub b: f64,
    pub c: f64,
    /// The same through a trajectory.
    pub track: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grain {
    pub row: GrainRow,
    pub kind: LatticeKind,
    /// From the lattice's Cartesian axes, in its [unit](LatticeKind::length_unit), to the sample.
    pub deformation: Matrix,
    /// In those axes and that unit.
    pub(super) axes: Axes,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Boundary {
    pub grain_a: usize,
    pub grain_b: usize,
    /// `low-angle`, `twin`, `sigma 5` and the like, `general` or `phase`.
    pub kind: String,
    /// The disorientation in degrees, and its axis in the Cartesian axes of the first grain's lattice.
    pub angle: Option<f64>,
    pub axis_x: Option<f64>,
    pub axis_y: Option<f64>,
    pub axis_z: Option<f64>,
    pub area: f64,
    pub sigma: Option<i32>,
    pub twin_plane: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WarrenCowley {
    pub lattice: String,
    pub shell: usize,
    pub center: String,
    pub neighbor: String,
    pub alpha: f64,
}

impl Microstructure {
    pub fn line_length_by_family(&self) -> BTreeMap<String, f64> {
        let mut lengths = BTreeMap::new();
        for Dislocation { segment, .. } in &self.dislocations {
            let length = lengths.entry(segment.family.clone()).or_default();
            *length = rounded(*length + segment.length, 3);
        }
        lengths
    }
}

/// The colour of a family of Burgers vectors. The hues are those that OVITO's users know.
pub fn family_color(family: &str) -> [u8; 3] {
    match family {
        "1/6<112>" | "1/2<111>" | "1/3<1-210>" => [0, 190, 60],
        "1/2<110>" | "<110>" | "<0001>" => [50, 60, 235],
        "1/6<110>" | "<100>" | "<1-100>" => [230, 40, 210],
        "1/3<100>" | "1/3<1-213>" => [240, 215, 0],
        "1/3<111>" => [0, 205, 205],
        "1/3<1-100>" => [255, 128, 0],
        _ => [215, 45, 45],
    }
}
