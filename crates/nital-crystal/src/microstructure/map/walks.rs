//! Ways through the bonds of the map.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::LatticeMap;
use crate::microstructure::geometry::Vec3;
use crate::microstructure::union_find::UnionFind;

impl LatticeMap {
    /// The atoms that a chain of neighbours reaches from one without leaving a region around it,
    /// nearest first, each with the vector to it. A periodic cell that is smaller than the region
    /// gives an atom several times.
    pub fn atoms_in(&self, center: u32, is_inside: impl Fn(&Vec3) -> bool) -> Vec<(u32, Vec3)> {
        let mut found = vec![(center, Vec3::zeros())];
        let mut seen = FxHashSet::from_iter([(center, [0; 3])]);
        let mut next = 0;
        while let Some(&(atom, offset)) = found.get(next) {
            next += 1;
            let shell = self.shell(atom);
            for (slot, &other) in self.neighbors[atom as usize].iter().enumerate() {
                let reached = offset + shell.vector(slot);
                if other == atom || !is_inside(&reached) {
                    continue;
                }
                let image = (reached - self.points.vector(center, other)) / self.points.spacing;
                if seen.insert((other, image.map(|part| part.round() as i32).into())) {
                    found.push((other, reached));
                }
            }
        }
        found.sort_by(|a, b| a.1.norm_squared().total_cmp(&b.1.norm_squared()));
        found
    }

    /// The sets of `members` that bonds connect. `is_linked` is asked about a member and any atom
    /// bonded to it, and must refuse those that are no members.
    pub fn components(
        &self,
        members: &[u32],
        is_linked: impl Fn(u32, u32) -> bool + Sync,
    ) -> Vec<Vec<u32>> {
        if members.is_empty() {
            return Vec::new();
        }
        let sets = UnionFind::new(self.len());
        members.par_iter().with_min_len(1024).for_each(|&atom| {
            sets.join_all(atom, self.bonded(atom).filter(|&other| is_linked(atom, other)));
        });
        sets.groups(members)
    }

    /// The atoms among `candidates` that are within so many bonds of one for which `is_source`
    /// holds, by way of candidates alone.
    pub fn within_bonds(
        &self,
        candidates: &[u32],
        steps: usize,
        is_source: impl Fn(u32) -> bool + Sync,
    ) -> Vec<u32> {
        let mut waiting = candidates.to_vec();
        let mut is_reached = vec![false; self.len()];
        for _ in 0..steps {
            let touches = |atom: u32, is_reached: &[bool]| {
                self.bonded(atom)
                    .any(|other| is_reached[other as usize] || is_source(other))
                    .then_some(true)
            };
            if !relabel(&mut waiting, &mut is_reached, touches) {
                break;
            }
        }
        candidates.iter().copied().filter(|&atom| is_reached[atom as usize]).collect()
    }
}

/// Gives each of `atoms` the label that `rule` has for it, all at once, and leaves the others in
/// the list. Returns whether any got one.
pub fn relabel<T: Copy + Send + Sync>(
    atoms: &mut Vec<u32>,
    labels: &mut [T],
    rule: impl Fn(u32, &[T]) -> Option<T> + Sync,
) -> bool {
    let found: Vec<Option<T>> =
        atoms.par_iter().with_min_len(1024).map(|&atom| rule(atom, labels)).collect();
    let before = atoms.len();
    let mut found = found.into_iter();
    atoms.retain(|&atom| {
        found.next().flatten().map(|label| labels[atom as usize] = label).is_none()
    });
    atoms.len() < before
}

/// The item that comes most often; of several such, the first.
pub fn commonest<T: PartialEq + Copy>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts: Vec<(T, usize)> = Vec::new();
    for item in items {
        match counts.iter_mut().find(|(known, _)| *known == item) {
            Some((_, count)) => *count += 1,
            None => counts.push((item, 1)),
        }
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}
