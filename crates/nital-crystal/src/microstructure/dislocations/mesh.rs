//! The vertices, edges and triangles of a connected set of tetrahedra.

use rustc_hash::FxHashMap;

use super::delaunay::Tetrahedron;
use crate::microstructure::geometry::Vec3;
use crate::microstructure::map::NONE;
use crate::microstructure::points::Points;

pub struct Edge {
    /// The lower vertex first.
    pub ends: [u32; 2],
    /// In Å.
    pub vector: Vec3,
}

pub struct Triangle {
    /// For the vertices a < b < c: ab, bc and ac.
    pub edges: [u32; 3],
    /// The tetrahedra behind and in front of it, as a, b and c turn by the right hand. `NONE` is
    /// outside the mesh.
    pub sides: [u32; 2],
}

/// Lists of numbers, one for each of a range of keys.
#[derive(Default)]
pub struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    fn new(keys: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Lists {
        let mut starts = vec![0u32; keys + 1];
        pairs.clone().for_each(|(key, _)| starts[key as usize] += 1);
        (1..=keys).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![0; starts[keys] as usize];
        for (key, item) in pairs {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Lists { starts, items }
    }

    pub fn of(&self, key: u32) -> &[u32] {
        &self.items[self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize]
    }
}

#[derive(Default)]
pub struct Mesh {
    /// The atom at each vertex.
    pub atoms: Vec<u32>,
    pub edges: Vec<Edge>,
    pub triangles: Vec<Triangle>,
    pub tetrahedra: usize,
    pub edges_at_vertex: Lists,
    pub triangles_at_edge: Lists,
}

/// The place of an item in a list, to which `make` adds it if the index does not have its key.
fn place_of<K: std::hash::Hash + Eq, T>(
    index: &mut FxHashMap<K, u32>,
    list: &mut Vec<T>,
    key: K,
    make: impl FnOnce() -> T,
) -> u32 {
    *index.entry(key).or_insert_with(|| {
        list.push(make());
        list.len() as u32 - 1
    })
}

impl Mesh {
    pub fn new(points: &Points, tetrahedra: &[Tetrahedron]) -> Mesh {
        let mut mesh = Mesh { tetrahedra: tetrahedra.len(), ..Mesh::default() };
        let Mesh { atoms, edges, triangles, .. } = &mut mesh;
        let mut vertex_index = FxHashMap::default();
        let mut edge_index =
            FxHashMap::with_capacity_and_hasher(2 * tetrahedra.len(), Default::default());
        let mut triangle_index =
            FxHashMap::with_capacity_and_hasher(5 * tetrahedra.len() / 2, Default::default());
        for (number, corners) in (0..).zip(tetrahedra) {
            let [a, b, c, d] =
                corners.map(|atom| place_of(&mut vertex_index, atoms, atom, || atom));
            // These turn by the right hand about their outward normals.
            for face in [[b, c, d], [a, d, c], [a, b, d], [a, c, b]] {
                let swaps = usize::from(face[0] > face[1])
                    + usize::from(face[0] > face[2])
                    + usize::from(face[1] > face[2]);
                let mut sorted = face;
                sorted.sort_unstable();
                let [a, b, c] = sorted;
                let edge = |ends: [u32; 2]| {
                    let vector = || points.vector(atoms[ends[0] as usize], atoms[ends[1] as usize]);
                    place_of(&mut edge_index, edges, ends, || Edge { ends, vector: vector() })
                };
                let new =
                    || Triangle { edges: [[a, b], [b, c], [a, c]].map(edge), sides: [NONE; 2] };
                let triangle = place_of(&mut triangle_index, triangles, sorted, new);
                triangles[triangle as usize].sides[swaps % 2] = number;
            }
        }
        let ends = (0..)
            .zip(&mesh.edges)
            .flat_map(|(number, edge)| edge.ends.map(|vertex| (vertex, number)));
        let sides = (0..)
            .zip(&mesh.triangles)
            .flat_map(|(number, triangle)| triangle.edges.map(|edge| (edge, number)));
        mesh.edges_at_vertex = Lists::new(mesh.atoms.len(), ends);
        mesh.triangles_at_edge = Lists::new(mesh.edges.len(), sides);
        mesh
    }

    pub fn corners(&self, triangle: &Triangle) -> [u32; 3] {
        let [ab, bc, _] = triangle.edges.map(|edge| self.edges[edge as usize].ends);
        [ab[0], ab[1], bc[1]]
    }

    pub fn atoms_of(&self, edge: &Edge) -> [u32; 2] {
        edge.ends.map(|vertex| self.atoms[vertex as usize])
    }

    /// Reaches the vertices that are not `known` from those that are, nearest first, along edges
    /// that are `open`. Returns each with the edge by which it was reached, and that edge's other end.
    pub fn reach(
        &self,
        mut known: Vec<bool>,
        is_open: impl Fn(u32) -> bool,
    ) -> Vec<(u32, u32, u32)> {
        let mut queue = Queue::new();
        let reach_out = |vertex: u32, distance: f32, known: &[bool], queue: &mut Queue| {
            for &number in self.edges_at_vertex.of(vertex) {
                let edge = &self.edges[number as usize];
                let other = edge.ends[0] + edge.ends[1] - vertex;
                if !known[other as usize] && is_open(number) {
                    queue.push(std::cmp::Reverse((
                        (distance + edge.vector.norm()).to_bits(),
                        other,
                        number,
                    )));
                }
            }
        };
        (0..known.len() as u32)
            .filter(|&vertex| known[vertex as usize])
            .for_each(|vertex| reach_out(vertex, 0.0, &known, &mut queue));
        let mut reached = Vec::new();
        while let Some(std::cmp::Reverse((distance, vertex, number))) = queue.pop() {
            if !std::mem::replace(&mut known[vertex as usize], true) {
                let [first, second] = self.edges[number as usize].ends;
                reached.push((vertex, number, first + second - vertex));
                reach_out(vertex, f32::from_bits(distance), &known, &mut queue);
            }
        }
        reached
    }
}

/// Candidates with a cost, the cheapest first. The bits of a positive number order as it does.
pub type Queue = std::collections::BinaryHeap<std::cmp::Reverse<(u32, u32, u32)>>;
