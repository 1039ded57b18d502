//! A balanced k-d tree whose leaves are laid out for vector loads.

use rayon::prelude::*;

use crate::Vector;

/// Atoms per leaf.
pub const LEAF: usize = 24;
/// The coordinate of the unused slots in the last leaf.
pub const FAR: f64 = 1e100;

/// x, y, z and the atom's row, which an f64 holds exactly.
pub type Point = [f64; 4];

/// All x, all y, all z, then all rows.
#[derive(Clone, Copy)]
pub struct Leaf(pub [[f64; LEAF]; 4]);

impl Leaf {
    pub fn atoms(&self) -> impl Iterator<Item = (usize, Vector)> {
        let [x, y, z, row] = &self.0;
        let used = (0..LEAF).take_while(|&slot| x[slot] != FAR);
        used.map(|slot| (row[slot] as usize, Vector::new(x[slot], y[slot], z[slot])))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub low: Vector,
    pub high: Vector,
}

impl Bounds {
    #[inline(always)]
    pub fn of(points: impl Iterator<Item = Vector>) -> Bounds {
        let empty = Bounds { low: Vector::repeat(FAR), high: Vector::repeat(-FAR) };
        points.fold(empty, |bounds, point| bounds.union(&Bounds { low: point, high: point }))
    }

    #[inline(always)]
    pub fn moved(&self, shift: &Vector) -> Bounds {
        Bounds { low: self.low + shift, high: self.high + shift }
    }

    #[inline(always)]
    fn union(&self, other: &Bounds) -> Bounds {
        Bounds {
            low: self.low.zip_map(&other.low, |a, b| if a < b { a } else { b }),
            high: self.high.zip_map(&other.high, |a, b| if a > b { a } else { b }),
        }
    }

    /// Whether the boxes come closer than the root of `reach_squared`.
    #[inline(always)]
    fn is_near(&self, other: &Bounds, reach_squared: f64) -> bool {
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let gap = (self.low - other.high).zip_map(&(other.low - self.high), larger);
        gap.map(|gap| larger(gap, 0.0)).norm_squared() < reach_squared
    }
}

/// The boxes of a tree, in depth-first order: over `n` leaves, the left child follows its parent and
/// holds `n / 2` of them, and the right child comes `2 * (n / 2)` places after the parent.
pub struct Boxes(Vec<Bounds>);

pub struct Tree {
    leaves: Vec<Leaf>,
    pub boxes: Boxes,
}

impl Tree {
    pub fn new(positions: &[Vector], wrap: impl Fn(&Vector) -> Vector + Sync) -> Tree {
        // Until its leaf is finished, the same memory holds one whole point after another.
        let mut blocks: Vec<[Point; LEAF]> = (positions.par_chunks(LEAF).enumerate())
            .map(|(leaf, chunk)| {
                let mut block = [[FAR; 4]; LEAF];
                for (slot, position) in chunk.iter().enumerate() {
                    block[slot] = wrap(position).push((leaf * LEAF + slot) as f64).into();
                }
                block
            })
            .collect();
        let boxes = Boxes::sort(&mut blocks.as_flattened_mut()[..positions.len()], LEAF);
        let transpose =
            |block: [Point; LEAF]| Leaf([0, 1, 2, 3].map(|part| block.map(|point| point[part])));
        Tree { leaves: blocks.into_iter().map(transpose).collect(), boxes }
    }

    /// About the radius that holds the atoms of a leaf, going by one of them.
    pub fn leaf_radius(&self) -> f64 {
        let leaf = self.leaves.get(self.leaves.len() / 2);
        let bounds =
            leaf.map(|leaf| Bounds::of(leaf.atoms().map(|atom| atom.1))).unwrap_or_default();
        (0.4 * (bounds.high - bounds.low).norm()).clamp(1e-3, 10.0)
    }

    /// An atom of a full leaf that is narrower than `width`, if there is one.
    pub fn crowd(&self, width: f64) -> Option<usize> {
        let is_narrow = |leaf: &&Leaf| {
            leaf.0[..3].iter().all(|axis| axis.iter().all(|x| (x - axis[0]).abs() < width / 2.0))
        };
        Some(self.leaves.iter().find(is_narrow)?.0[3][0] as usize)
    }

    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }
}

impl Boxes {
    /// Orders `points` into leaves of this size, of which only the last may be short.
    pub fn sort(points: &mut [Point], leaf: usize) -> Boxes {
        let mut nodes =
            vec![Bounds::default(); (2 * points.len().div_ceil(leaf)).saturating_sub(1)];
        if !points.is_empty() {
            split(points, leaf, &mut nodes);
        }
        Boxes(nodes)
    }

    /// Appends the leaves from `least` on that come within `reach` of `region`, always in the same order.
    #[inline(always)]
    pub fn leaves_near(&self, region: &Bounds, reach: f64, least: usize, found: &mut Vec<usize>) {
        let mut stack = [(0u32, 0u32, 0u32); 32];
        let mut depth = 0;
        let (mut node, mut first, mut count) = (0, 0, self.0.len().div_ceil(2) as u32);
        loop {
            if (first + count) as usize > least
                && self.0[node as usize].is_near(region, reach * reach)
            {
                if count > 1 {
                    let left = count / 2;
                    stack[depth] = (node + 2 * left, first + left, count - left);
                    depth += 1;
                    (node, count) = (node + 1, left);
                    continue;
                }
                found.push(first as usize);
            }
            if depth == 0 {
                return;
            }
            depth -= 1;
            (node, first, count) = stack[depth];
        }
    }
}

/// Orders `points` into leaves and fills the boxes of their subtree.
fn split(points: &mut [Point], leaf: usize, nodes: &mut [Bounds]) {
    let position = |point: &Point| Vector::new(point[0], point[1], point[2]);
    if points.len() <= leaf {
        nodes[0] = Bounds::of(points.iter().map(position));
        return;
    }
    // A sample tells the longest axis well enough. Its stride is odd, to cut across lattices.
    let sample = Bounds::of(points.iter().step_by((points.len() / 24) | 1).map(position));
    let axis = (sample.high - sample.low).imax();
    let left_leaves = points.len().div_ceil(leaf) / 2;
    let by_axis =
        |a: &Point, b: &Point| a[axis].partial_cmp(&b[axis]).unwrap_or(std::cmp::Ordering::Equal);
    points.select_nth_unstable_by(left_leaves * leaf, by_axis);
    let (left, right) = points.split_at_mut(left_leaves * leaf);
    let (left_nodes, right_nodes) = nodes[1..].split_at_mut(2 * left_leaves - 1);
    if left.len() > 4096 {
        rayon::join(|| split(left, leaf, left_nodes), || split(right, leaf, right_nodes));
    } else {
        split(left, leaf, left_nodes);
        split(right, leaf, right_nodes);
    }
    nodes[0] = left_nodes[0].union(&right_nodes[0]);
}
