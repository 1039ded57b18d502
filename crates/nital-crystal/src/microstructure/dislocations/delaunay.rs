//! The Delaunay tetrahedra around chosen atoms.
//!
//! They are the corners of an atom's Voronoi cell, which is cut from a large box by one neighbour
//! after another. A corner is kept as the three planes that meet in it (Ray et al. 2018). Each atom
//! works alone, so no structure is shared between threads or has to know of periodic images.

use nital_core::neighbors::{Neighbor, NeighborSearch, Query};
use nital_core::{Result, Vector, random};
use rayon::prelude::*;

use crate::microstructure::map::LatticeMap;

/// A tetrahedron whose sphere is wider than this, in spacings, spans empty space.
const WIDEST: f64 = 1.3;
/// Moves of this size, in spacings, decide between the equal choices of a perfect lattice.
const JITTER: f64 = 1e-4;
/// Nearly always enough to close a cell.
const FIRST_TRY: usize = 30;
/// The planes of the box come first.
const WALLS: usize = 6;

/// Four atoms a, b, c and d, with (b − a) × (c − a) · (d − a) positive.
pub type Tetrahedron = [u32; 4];

#[derive(Clone, Copy)]
struct Corner {
    /// Their normals are right-handed.
    planes: [usize; 3],
    point: Vector,
}

/// The cell around the origin. The plane of a neighbour at p is p · x = p²/2.
struct VoronoiCell {
    neighbors: Vec<Vector>,
    corners: Vec<Corner>,
}

impl VoronoiCell {
    fn new(half_width: f64) -> VoronoiCell {
        let wall =
            |index: usize| Vector::ith(index % 3, if index < 3 { 2.0 } else { -2.0 } * half_width);
        let mut cell =
            VoronoiCell { neighbors: (0..WALLS).map(wall).collect(), corners: Vec::new() };
        for signs in 0..8usize {
            let [x, y, z] = [0, 1, 2].map(|axis| axis + 3 * (signs >> axis & 1));
            cell.corners.push(cell.corner(if signs.count_ones() % 2 == 0 {
                [x, y, z]
            } else {
                [y, x, z]
            }));
        }
        cell
    }

    fn corner(&self, planes: [usize; 3]) -> Corner {
        let [a, b, c] = planes.map(|plane| self.neighbors[plane]);
        let sum = b.cross(&c) * a.norm_squared()
            + c.cross(&a) * b.norm_squared()
            + a.cross(&b) * c.norm_squared();
        Corner { planes, point: sum / (2.0 * a.dot(&b.cross(&c))) }
    }

    fn cut(&mut self, neighbor: Vector, edges: &mut Vec<[usize; 2]>) {
        let plane = self.neighbors.len();
        self.neighbors.push(neighbor);
        edges.clear();
        self.corners.retain(|corner| {
            let is_kept = corner.point.dot(&neighbor) <= 0.5 * neighbor.norm_squared();
            if !is_kept {
                let [a, b, c] = corner.planes;
                edges.extend([[a, b], [b, c], [c, a]]);
            }
            is_kept
        });
        // An edge that only one lost corner had now ends on the new plane.
        for &[a, b] in edges.iter().filter(|&&[a, b]| !edges.contains(&[b, a])) {
            self.corners.push(self.corner([a, b, plane]));
        }
    }

    /// The cell that these neighbours, nearest first, leave, and whether farther ones could cut it.
    fn of(near: &[Neighbor], half_width: f64) -> (VoronoiCell, bool) {
        let mut cell = VoronoiCell::new(half_width);
        let mut edges = Vec::new();
        for neighbor in near {
            if cell
                .corners
                .iter()
                .all(|corner| 4.0 * corner.point.norm_squared() < neighbor.distance_squared)
            {
                return (cell, false);
            }
            cell.cut(neighbor.vector, &mut edges);
        }
        (cell, true)
    }
}

/// The atoms within three bonds of some, which is as far as a tetrahedron reaches.
fn surroundings(map: &LatticeMap, centers: &[u32]) -> Vec<u32> {
    let mut is_taken = vec![false; map.len()];
    centers.iter().for_each(|&atom| is_taken[atom as usize] = true);
    let mut atoms = centers.to_vec();
    let mut done = 0;
    for _ in 0..3 {
        for index in std::mem::replace(&mut done, atoms.len())..atoms.len() {
            let others = map.neighbors[atoms[index] as usize];
            atoms.extend(
                others
                    .into_iter()
                    .filter(|&other| !std::mem::replace(&mut is_taken[other as usize], true)),
            );
        }
    }
    atoms
}

/// Every tetrahedron that has a corner among `centers`, which are in rising order.
pub fn tetrahedra(map: &LatticeMap, centers: &[u32]) -> Result<Vec<Tetrahedron>> {
    let spacing = f64::from(map.points.spacing);
    let widest = WIDEST * spacing;
    let atoms = surroundings(map, centers);
    let jittered = |&atom: &u32| {
        let mut stream = random::stream(map.points.row(atom).into(), &[]);
        map.points.position(atom) + random::normal_vector(&mut stream) * JITTER * spacing
    };
    let positions: Vec<Vector> = atoms.par_iter().with_min_len(1024).map(jittered).collect();
    let search = NeighborSearch::new(&positions, Some(&map.points.period))?;
    let star = |center: usize| {
        let mut near = search.around(center, &positions[center], Query::Nearest(FIRST_TRY))?;
        let (mut cell, is_open) = VoronoiCell::of(&near, widest);
        if is_open {
            near = search.around(center, &positions[center], Query::Within(2.0 * widest))?;
            near.sort_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
            cell = VoronoiCell::of(&near, widest).0;
        }
        let own = |corner: &Corner| {
            let is_small =
                corner.point.norm() < widest && corner.planes.iter().all(|&plane| plane >= WALLS);
            let others = is_small.then(|| corner.planes.map(|plane| near[plane - WALLS].index))?;
            // It is listed by the first of its centres.
            others
                .iter()
                .all(|&other| other > center)
                .then(|| [center, others[0], others[1], others[2]].map(|index| atoms[index]))
        };
        Ok(cell.corners.iter().filter_map(own).collect())
    };
    let stars: Vec<Vec<Tetrahedron>> =
        (0..centers.len()).into_par_iter().with_min_len(16).map(star).collect::<Result<_>>()?;
    Ok(stars.concat())
}
