//! The area of an interface, from the Voronoi faces between the atoms on its two sides.
//!
//! Those faces make a rough surface. As vectors, though, they add up to the area and normal of any
//! flat piece that they cover.

use nital_core::Vector;
use nital_descriptors::voronoi_face_sum;
use rayon::prelude::*;

use super::geometry::Vec3;
use super::map::{LatticeMap, NONE};
use super::points::SLOTS;

/// The rounds of averaging that give the normal of an atom's part of the interface.
const ROUNDS: usize = 4;
/// No face reaches farther than this many spacings from its bond, unless it runs out into empty space.
const WIDEST_FACE: f64 = 0.9;

/// The vector area of the faces between an atom and its neighbours `across` an interface.
pub fn crossing(map: &LatticeMap, atom: u32, across: impl Fn(u32) -> bool) -> Vec3 {
    let shell = map.shell(atom);
    let neighbors: [Vector; SLOTS] = std::array::from_fn(|slot| shell.vector(slot).cast());
    let wanted = (0..SLOTS).filter(|&slot| {
        let other = map.neighbors[atom as usize][slot];
        other != atom && across(other)
    });
    voronoi_face_sum(&neighbors, wanted, WIDEST_FACE * f64::from(map.points.spacing)).cast()
}

/// The part of each atom's vector area that lies along the mean normal around it, which leaves
/// out the roughness of single atoms. `sign` is given the places of two bonded atoms in the list:
/// it is 1 if they are on one side of an interface, −1 if on opposite sides, and otherwise 0.
pub fn smoothed_areas(
    map: &LatticeMap,
    atoms: &[u32],
    vectors: Vec<Vec3>,
    sign: impl Fn(usize, usize) -> f32 + Sync,
) -> Vec<f32> {
    if atoms.is_empty() {
        return Vec::new();
    }
    let mut places: Vec<u32> = map.points.all().map(|_| NONE).collect();
    atoms.iter().zip(0..).for_each(|(&atom, place)| places[atom as usize] = place);
    let mut normals = vectors.clone();
    for _ in 0..ROUNDS {
        let around = |(own, &atom): (usize, &u32)| {
            let others =
                map.bonded(atom).map(|other| places[other as usize]).filter(|&place| place != NONE);
            others.fold(normals[own], |sum, place| {
                sum + normals[place as usize] * sign(own, place as usize)
            })
        };
        normals = atoms.par_iter().enumerate().with_min_len(1024).map(around).collect();
    }
    let along = |(vector, normal): (&Vec3, &Vec3)| vector.dot(normal) / (normal.norm() + 1e-12);
    vectors.iter().zip(&normals).map(along).collect()
}
