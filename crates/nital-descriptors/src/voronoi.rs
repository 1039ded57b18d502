//! Plain and radical Voronoi cells.
//!
//! Each face is clipped on its own, by every other plane. No topology is carried from one cut to
//! the next, so the many planes that meet in one corner of a perfect lattice need no special case.

use std::sync::atomic::{AtomicBool, Ordering};

use nital_core::neighbors::{Neighbor, NeighborSearch, Query};
use nital_core::{Cell, Frame, Result, Vector, ensure, invalid};
use serde::{Deserialize, Serialize};

/// Corners closer than this fraction of the distance to the neighbour are one.
const DEGENERATE: f64 = 1e-7;
/// Nearly always enough in a dense packing.
const FIRST_TRY: usize = 48;
/// The room in Å around a cluster that has no cell.
const MARGIN: f64 = 1.5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VoronoiSettings {
    /// The radii of atom types 1, 2, ... in Å, for a radical tessellation
    pub radii: Option<Vec<f64>>,
    /// Voronoi faces smaller than this, in Å², do not count
    pub face_threshold: f64,
    /// Voronoi edges shorter than this, in Å, do not count
    pub edge_threshold: f64,
}

impl nital_core::Settings for VoronoiSettings {
    fn check(&self) -> Result<()> {
        let is_size = |value: &f64| *value >= 0.0 && value.is_finite();
        ensure!(
            is_size(&self.face_threshold) && is_size(&self.edge_threshold),
            "‹face_threshold› and ‹edge_threshold› must be finite and not negative"
        );
        ensure!(
            self.radii.iter().flatten().all(is_size),
            "‹radii› must be finite and not negative"
        );
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct VoronoiCell {
    pub volume: f64,
    /// Faces shared with other atoms, and how many of those have 3, 4, 5 and 6 edges.
    pub faces: usize,
    pub index: [usize; 4],
    /// The distance from the atom to the centroid.
    pub anisotropy: f64,
    /// The distance to the farthest corner.
    reach: f64,
}

impl VoronoiCell {
    /// The share of faces with five edges.
    pub fn f5(&self) -> f64 {
        self.index[2] as f64 / self.faces.max(1) as f64
    }
}

/// The points x with normal · x ≤ offset, relative to the atom.
#[derive(Clone, Copy)]
struct Plane {
    normal: Vector,
    offset: f64,
    is_wall: bool,
}

/// The corners of the part of plane `own` that is inside all the others.
fn face(planes: &[Plane], own: usize, size: f64, tolerance: f64) -> Vec<Vector> {
    let Plane { normal, offset, .. } = planes[own];
    let across = normal.cross(&Vector::ith(normal.iamin(), 1.0)).normalize() * size;
    let mut corners: Vec<Vector> = [across, normal.cross(&across), -across, -normal.cross(&across)]
        .map(|corner| corner + normal * offset)
        .to_vec();
    let mut clipped = Vec::new();
    for (_, plane) in planes.iter().enumerate().filter(|(index, _)| *index != own) {
        let height = |corner: &Vector| plane.normal.dot(corner) - plane.offset;
        if corners.iter().all(|corner| height(corner) <= 1e-3 * tolerance) {
            continue;
        }
        for (corner, next) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let (here, there) = (height(corner), height(next));
            clipped.extend((here <= 0.0).then_some(*corner));
            clipped.extend(
                ((here <= 0.0) != (there <= 0.0))
                    .then(|| corner + (next - corner) * (here / (here - there))),
            );
        }
        std::mem::swap(&mut corners, &mut clipped);
        clipped.clear();
        if corners.is_empty() {
            break;
        }
    }
    corners
}

fn cell_of(planes: &[Plane], size: f64, settings: &VoronoiSettings) -> VoronoiCell {
    let (mut cell, mut moment) = (VoronoiCell::default(), Vector::zeros());
    for (index, plane) in planes.iter().enumerate() {
        let tolerance = DEGENERATE * (1.0 + 2.0 * plane.offset.abs());
        let (corners, mut area, mut edges) = (face(planes, index, size, tolerance), 0.0, 0);
        for (corner, next) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let triangle = (corner - corners[0]).cross(&(next - corners[0])).norm() / 2.0;
            area += triangle;
            moment += (corners[0] + corner + next) * (triangle * plane.offset / 12.0);
            edges += usize::from((next - corner).norm() > tolerance.max(settings.edge_threshold));
            cell.reach = cell.reach.max(corner.norm());
        }
        cell.volume += area * plane.offset / 3.0;
        if !plane.is_wall && edges >= 3 && area > settings.face_threshold {
            cell.faces += 1;
            cell.index.iter_mut().skip(edges - 3).take(1).for_each(|count| *count += 1);
        }
    }
    // A small atom between large ones can be left without a radical cell.
    VoronoiCell {
        anisotropy: if cell.volume > 0.0 { moment.norm() / cell.volume } else { 0.0 },
        ..cell
    }
}

/// The cell of each atom. Along open axes the box bounds the cells, widened if atoms lie outside it.
pub fn voronoi(
    frame: &Frame,
    search: &NeighborSearch,
    settings: &VoronoiSettings,
) -> Result<Vec<VoronoiCell>> {
    let radii = settings.radii.as_deref();
    let is_sound = |radii: &[f64]| {
        radii.iter().all(|radius| (0.0..100.0).contains(radius))
            && frame.types.iter().all(|&number| (1..=radii.len()).contains(&(number as usize)))
    };
    ensure!(radii.is_none_or(is_sound), "‹radii› needs a radius for each atom type, in order");
    let weight =
        |atom: usize| radii.map_or(0.0, |radii| radii[frame.types[atom] as usize - 1].powi(2));
    let heaviest =
        radii.map_or(0.0, |radii| radii.iter().fold(0.0, |most, radius| radius.max(most)).powi(2));
    let corners =
        frame.cell.iter().flat_map(|cell| [cell.origin, cell.origin + cell.vectors.column_sum()]);
    let points: Vec<Vector> = frame.positions.iter().copied().chain(corners).collect();
    let bounds = Cell::enclosing(
        frame.cell.as_ref(),
        &points,
        if frame.cell.is_some() { 0.0 } else { MARGIN },
    );
    let (inverse, thickness, size) =
        (bounds.inverse(), bounds.thickness(), 4.0 * bounds.vectors.abs().sum());

    let attempt = |atom: usize, near: &[Neighbor], searched: f64| {
        let between = |near: &Neighbor| {
            let distance = near.distance();
            Plane {
                normal: near.vector / distance,
                offset: (near.distance_squared + weight(atom) - weight(near.index))
                    / (2.0 * distance),
                is_wall: false,
            }
        };
        let mut planes: Vec<Plane> = near.iter().map(between).collect();
        for axis in (0..3).filter(|&axis| !bounds.periodic[axis]) {
            let normal = inverse.row(axis).transpose() * thickness[axis];
            let height = normal.dot(&(frame.positions[atom] - bounds.origin));
            planes.extend([
                Plane { normal, offset: thickness[axis] - height, is_wall: true },
                Plane { normal: -normal, offset: height, is_wall: true },
            ]);
        }
        let cell = cell_of(&planes, size, settings);
        // No atom beyond the search can cut the cell if even the largest would miss its corners.
        (searched.is_infinite()
            || searched * searched + weight(atom) - heaviest >= 2.0 * searched * cell.reach)
            .then_some(cell)
    };
    let solve = |atom: usize, near: &[Neighbor]| -> Result<VoronoiCell> {
        let mut searched = if near.len() < FIRST_TRY {
            f64::INFINITY
        } else {
            near[near.len() - 1].distance() * (1.0 - 1e-6)
        };
        let mut found = attempt(atom, near, searched);
        while found.is_none() {
            searched *= 1.4;
            let mut near = search.around(atom, &frame.positions[atom], Query::Within(searched))?;
            near.sort_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
            found = attempt(atom, &near, searched);
        }
        Ok(found.unwrap_or_default())
    };
    // The search for one such cell is long, so the others are not tried.
    let has_failed = AtomicBool::new(false);
    let cells = search.map(Query::Nearest(FIRST_TRY), |atom, near| {
        let cell: Option<Result<VoronoiCell>> =
            (!has_failed.load(Ordering::Relaxed)).then(|| solve(atom, near));
        cell?.inspect_err(|_| has_failed.store(true, Ordering::Relaxed)).ok()
    })?;
    cells.into_iter().collect::<Option<_>>().ok_or_else(|| {
    invalid!("a Voronoi cell reaches too far into the vacuum; remove stray atoms, or give a tighter cell")
})
}
