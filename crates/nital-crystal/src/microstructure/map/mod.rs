//! The lattice map: each atom's lattice, site and orientation, and which neighbour is at the end
//! of each ideal bond. Everything else in a microstructure is read from it.

mod closure;
mod denoise;
mod domains;
mod edges;
pub mod fit;
mod fivefold;
mod flood;
mod state;
mod walks;

use fearless_simd::{dispatch, prelude::*, u32x16};
use rayon::prelude::*;

use super::geometry::{Mat3, Moments, Vec3, bits};
use super::lattice::{Catalogue, Lattice, Site, SiteId};
use super::points::{Neighbors, Points, SLOTS, Shell};
pub use closure::DIFFERENT;
pub use domains::{Domain, FEWEST_ATOMS, GRAIN_ATOMS, common_axes};
use fit::Fitter;
use state::Comparison;
pub use state::State;
pub use walks::{commonest, relabel};

/// In a list with an entry for each atom: it has none.
pub const NONE: u32 = u32::MAX;
/// Atoms within this many spacings are bonded. It lies in the gap after the 12 neighbours of close
/// packing, the 14 of bcc and the 16 of diamond.
pub const BONDED: f32 = 1.27;

pub struct LatticeMap {
    pub points: Points,
    pub catalogue: Catalogue,
    /// Those of a mapped atom are in the order of its site's slots.
    pub neighbors: Vec<Neighbors>,
    pub states: Vec<State>,
    /// Each mapped atom's index in `domains`.
    pub domain_of: Vec<u32>,
    pub domains: Vec<Domain>,
    /// For each atom, a bit for each neighbour that is in a slot or near.
    bonded: Vec<u16>,
}

impl LatticeMap {
    /// Maps the atoms onto the named lattices, and onto any other that they turn out to have.
    pub fn grow(points: Points, neighbors: Vec<Neighbors>) -> LatticeMap {
        let mut map = LatticeMap {
            states: points.all().map(|_| State::unmapped()).collect(),
            points,
            catalogue: Catalogue::named(),
            neighbors,
            domain_of: Vec::new(),
            domains: Vec::new(),
            bonded: Vec::new(),
        };
        let seeds = map.seeds();
        map.flood_from_seeds(&seeds, 0..map.catalogue.sites.len() as SiteId);
        map.flood_from_seeds(
            &map.beside_fivefold_seeds(&seeds),
            0..map.catalogue.sites.len() as SiteId,
        );
        map.settle();
        while let Some(lattice) = super::lattice::learn::next_lattice(&mut map, &seeds) {
            map.flood_from_seeds(&seeds, map.catalogue.lattices[lattice].sites.clone());
            map.settle();
            if !map.has_bulk(lattice) {
                map.withdraw(lattice);
                break;
            }
        }
        map
    }

    /// Maps the atoms at the edges of the crystals, and decides which atoms to trust. Returns the
    /// thermal noise in bond lengths, and whether it was removed.
    pub fn finish(&mut self, may_denoise: bool) -> (f32, bool) {
        self.map_edges();
        let noise = self.noise();
        let is_denoised = may_denoise && noise > denoise::QUIET;
        if is_denoised {
            self.denoise();
        }
        self.check_closure();
        let bonded = |atom: u32| self.state(atom).filled | self.near(atom);
        let own = |atom: u32| {
            if self.state(atom).is_perfect() { self.state(atom).filled } else { bonded(atom) }
        };
        self.bonded = self.points.all().map(own).collect();
        (noise, is_denoised)
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn fitter(&self) -> Fitter<'_> {
        Fitter { catalogue: &self.catalogue, level: self.points.level }
    }

    #[inline]
    pub fn state(&self, atom: u32) -> &State {
        &self.states[atom as usize]
    }

    /// The site of a mapped atom.
    #[inline]
    pub fn site(&self, atom: u32) -> &Site {
        self.catalogue.site(self.state(atom).site)
    }

    /// The lattice of a mapped atom.
    #[inline]
    pub fn lattice(&self, atom: u32) -> &Lattice {
        self.catalogue.lattice_of(self.state(atom).site)
    }

    #[inline]
    pub fn shell(&self, atom: u32) -> Shell {
        self.points.shell(atom, &self.neighbors[atom as usize])
    }

    /// A bit for each neighbour within bonding distance.
    fn near(&self, atom: u32) -> u16 {
        self.shell(atom).within(BONDED * self.points.spacing)
    }

    /// Each filled slot, with the neighbour in it.
    #[inline]
    pub fn slots(&self, atom: u32) -> impl Iterator<Item = (usize, u32)> + Clone {
        let neighbors = &self.neighbors[atom as usize];
        bits(self.state(atom).filled).map(move |slot| (slot, neighbors[slot]))
    }

    /// The neighbours that are in a slot or within bonding distance, once the map is finished.
    #[inline]
    pub fn bonded(&self, atom: u32) -> impl Iterator<Item = u32> + Clone {
        let neighbors = &self.neighbors[atom as usize];
        bits(self.bonded[atom as usize]).map(move |slot| neighbors[slot])
    }

    /// The same, but only those for which a cheap test holds. It is made on all neighbours, with no branch.
    #[inline(always)]
    pub fn bonded_where(
        &self,
        atom: u32,
        is_wanted: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = u32> + Clone {
        let neighbors = &self.neighbors[atom as usize];
        let wanted: u16 =
            (0..SLOTS).map(|slot| u16::from(is_wanted(neighbors[slot])) << slot).sum();
        bits(wanted & self.bonded[atom as usize]).map(move |slot| neighbors[slot])
    }

    /// The slot of `atom` that holds `other`.
    #[inline]
    pub fn slot_of(&self, atom: u32, other: u32) -> Option<usize> {
        let neighbors = &self.neighbors[atom as usize];
        let matches = dispatch!(self.points.level, simd => u32x16::load_array_ref(simd, neighbors).simd_eq(other).to_bitmask() as u16);
        bits(matches & self.state(atom).filled).next()
    }

    /// Whether the neighbour in a slot is on the site, and has the orientation, that the atom expects.
    #[inline(always)]
    pub fn continues(&self, atom: u32, slot: usize, other: u32) -> bool {
        self.state(other).follows(self.site(atom).targets[slot], self.state(atom))
    }

    /// How the neighbours of a mapped atom stand to it.
    #[inline]
    fn compare(&self, atom: u32, flag: u8) -> Comparison {
        self.state(atom).compare(
            self.points.level,
            self.site(atom),
            &self.states,
            &self.neighbors[atom as usize],
            flag,
        )
    }

    /// A bit for each filled slot of a mapped atom whose neighbour continues its lattice.
    #[inline]
    pub fn continuing(&self, atom: u32) -> u16 {
        let state = self.state(atom);
        if state.is_inner() { state.filled } else { self.compare(atom, 0).following & state.filled }
    }

    /// The F that best takes a mapped atom's ideal bonds to its real ones, and what it leaves
    /// unexplained, both in Å.
    pub fn strain_and_rest(&self, atom: u32) -> Option<(Mat3, f32)> {
        let shell = self.shell(atom);
        let pair = |slot: usize| (shell.vector(slot), self.site(atom).bonds[slot]);
        let pairs: Vec<(Vec3, Vec3)> = bits(self.state(atom).filled).map(pair).collect();
        Moments::strain_and_rest(&pairs)
    }

    /// From an atom to the middle of its neighbours. Their weights fade with distance, so that it
    /// does not matter which of several equally far ones are listed.
    #[inline]
    pub fn imbalance(&self, atom: u32) -> Vec3 {
        let shell = self.shell(atom);
        dispatch!(self.points.level, simd => fit::weighted_mean(simd, &shell, self.points.spacing))
    }

    /// The atoms for which `wanted` holds, in order.
    pub fn select(&self, wanted: impl Fn(u32) -> bool + Sync) -> Vec<u32> {
        self.gather(|atom, found| {
            if wanted(atom) {
                found.push(atom);
            }
        })
    }

    /// What `add` puts in a list for each atom, in order.
    pub fn gather<T: Clone + Send>(&self, add: impl Fn(u32, &mut Vec<T>) + Sync) -> Vec<T> {
        const RUN: usize = 4096;
        let in_run = |first: usize| {
            let mut found = Vec::new();
            (first..self.len().min(first + RUN)).for_each(|atom| add(atom as u32, &mut found));
            found
        };
        (0..self.len()).into_par_iter().step_by(RUN).map(in_run).collect::<Vec<Vec<T>>>().concat()
    }
}
