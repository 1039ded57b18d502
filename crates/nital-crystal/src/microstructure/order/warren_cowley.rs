//! Short-range order: α = 1 − P(neighbour is B | centre is A) / c_B (Cowley 1950).

use rayon::prelude::*;

use crate::microstructure::geometry::Vec3;
use crate::microstructure::lattice::{Catalogue, LatticeKind, Site};
use crate::microstructure::map::LatticeMap;
use crate::microstructure::role::{Role, Roles};

/// More types than this are labels, and no chemistry.
pub const MOST_TYPES: usize = 20;
/// Bonds whose lengths differ by less than this share are in one shell.
const SAME_SHELL: f32 = 0.05;
const SHELLS: usize = 2;

pub struct Parameter {
    pub lattice: LatticeKind,
    /// 1 or 2.
    pub shell: usize,
    pub center: u32,
    pub neighbor: u32,
    pub alpha: f64,
}

/// The way from a site to another in its first shells: a slot, and perhaps one of the atom there.
struct Way {
    /// From 0.
    shell: usize,
    slot: usize,
    onward: Option<usize>,
}

fn ways(catalogue: &Catalogue, site: &Site) -> Vec<Way> {
    let mut ends: Vec<(Vec3, usize, Option<usize>)> =
        (0..).zip(&site.bonds).map(|(slot, bond)| (*bond, slot, None)).collect();
    for (slot, (bond, &target)) in site.bonds.iter().zip(&site.targets).enumerate() {
        for (onward, next) in catalogue.site(target).bonds.iter().enumerate() {
            let end = bond + next;
            if end.norm() > SAME_SHELL
                && ends.iter().all(|known| (known.0 - end).norm() > SAME_SHELL)
            {
                ends.push((end, slot, Some(onward)));
            }
        }
    }
    ends.sort_by(|a, b| a.0.norm().total_cmp(&b.0.norm()));
    let shells = ends.chunk_by(|a, b| b.0.norm() < (1.0 + SAME_SHELL) * a.0.norm()).take(SHELLS);
    let ways = shells.enumerate().flat_map(|(shell, ends)| {
        ends.iter().map(move |&(_, slot, onward)| Way { shell, slot, onward })
    });
    ways.collect()
}

/// The atoms and the pairs of one lattice, by the indices of their types.
struct Counts {
    centers: [u64; MOST_TYPES],
    /// By shell, centre and neighbour.
    pairs: [[[u64; MOST_TYPES]; MOST_TYPES]; SHELLS],
}

impl Counts {
    fn new() -> Counts {
        Counts { centers: [0; MOST_TYPES], pairs: [[[0; MOST_TYPES]; MOST_TYPES]; SHELLS] }
    }

    fn merged(mut self: Box<Counts>, other: Box<Counts>) -> Box<Counts> {
        let pairs = self
            .pairs
            .as_flattened_mut()
            .as_flattened_mut()
            .iter_mut()
            .zip(other.pairs.as_flattened().as_flattened());
        self.centers
            .iter_mut()
            .zip(&other.centers)
            .chain(pairs)
            .for_each(|(own, more)| *own += more);
        self
    }

    fn parameters(&self, lattice: LatticeKind, types: &[u32]) -> Vec<Parameter> {
        let total: u64 = self.centers.iter().sum();
        let present: Vec<usize> =
            (0..types.len()).filter(|&index| self.centers[index] > 0).collect();
        let mut found = Vec::new();
        for (shell, pairs) in (1..).zip(&self.pairs).filter(|_| present.len() > 1) {
            for &center in &present {
                let around: u64 = pairs[center].iter().sum();
                for &neighbor in present.iter().filter(|_| around > 0) {
                    let share = pairs[center][neighbor] as f64 / around as f64;
                    let alpha = 1.0 - share * total as f64 / self.centers[neighbor] as f64;
                    found.push(Parameter {
                        lattice,
                        shell,
                        center: types[center],
                        neighbor: types[neighbor],
                        alpha,
                    });
                }
            }
        }
        found
    }
}

/// Counts around the host atoms of the named lattice with this index.
fn count(map: &LatticeMap, roles: &Roles, types: &[u32], lattice: usize) -> Box<Counts> {
    let sites = map.catalogue.lattices[lattice].sites.clone();
    let ways: Vec<Vec<Way>> =
        sites.clone().map(|site| ways(&map.catalogue, map.catalogue.site(site))).collect();
    let index_of = |atom: u32| types.partition_point(|&other| other < map.points.atom_type(atom));
    let is_center = |&atom: &u32| {
        matches!(roles[atom], Role::Host | Role::Antisite | Role::AntiphaseBoundary)
            && map.state(atom).is_perfect()
            && sites.contains(&map.state(atom).site)
    };
    let end_of = |atom: u32, way: &Way| {
        let middle = map.neighbors[atom as usize][way.slot];
        let Some(onward) = way.onward else { return Some(middle) };
        let leads_on =
            map.continues(atom, way.slot, middle) && map.state(middle).filled >> onward & 1 == 1;
        leads_on.then(|| map.neighbors[middle as usize][onward])
    };
    let add = |mut counts: Box<Counts>, atom: u32| {
        let center = index_of(atom);
        counts.centers[center] += 1;
        for way in &ways[usize::from(map.state(atom).site - sites.start)] {
            if let Some(other) = end_of(atom, way) {
                counts.pairs[way.shell][center][index_of(other)] += 1;
            }
        }
        counts
    };
    let empty = || Box::new(Counts::new());
    map.points.all().filter(is_center).fold(empty, add).reduce(empty, Counts::merged)
}

/// For the first two shells of each named lattice.
pub fn parameters(map: &LatticeMap, roles: &Roles, types: &[u32]) -> Vec<Parameter> {
    let is_present = |&(lattice, _): &(usize, LatticeKind)| {
        map.domains.iter().any(|domain| domain.lattice == lattice)
    };
    let lattices = LatticeKind::NAMED.into_iter().enumerate().filter(is_present);
    let of_lattice = |(lattice, kind)| count(map, roles, types, lattice).parameters(kind, types);
    match types.len() {
        2..=MOST_TYPES => lattices.flat_map(of_lattice).collect(),
        _ => Vec::new(),
    }
}
