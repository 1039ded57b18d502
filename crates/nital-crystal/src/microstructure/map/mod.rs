//! The lattice map: each atom's lattice, site and orientation, and which neighbour is at the end
//! of each ideal bond. Everything else in a microstructure is read from it.

mod closure;
mod denoise;
mod domains;
mod edges;
pub mod fit;
mod fivefold;
mod flood;
mod walks;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::geometry::{Mat3, Moments, Rotation, Vec3, bits};
use super::lattice::{Catalogue, Lattice, NO_SITE, Site, SiteId};
use super::points::{Neighbors, Points, SLOTS, Shell};
pub use closure::DIFFERENT;
pub use domains::{Domain, FEWEST_ATOMS, GRAIN_ATOMS, common_axes};
use fit::{Fit, Fitter, Placement};
pub use walks::{commonest, relabel};

/// In a list with an entry for each atom: it has none.
pub const NONE: u32 = u32::MAX;
/// Atoms within this many spacings are bonded. It lies in the gap after the 12 neighbours of close
/// packing, the 14 of bcc and the 16 of diamond.
pub const BONDED: f32 = 1.27;
/// A bond is sound within this many bond lengths of its ideal.
const SOUND: f32 = 0.3;
/// Three bonds that are this near to their ideals cannot hide a lattice vector, so that a triangle
/// of them closes without a check.
const TIGHT: f32 = 0.17;

/// What the map says of one atom.
#[derive(Clone, Copy)]
pub struct State {
    /// A unit quaternion in steps of 2⁻¹⁵, which is a few thousandths of a degree.
    orientation: [i16; 4],
    scale: f32,
    pub misfit: f32,
    /// A bit for each slot that has a neighbour.
    pub filled: u16,
    pub site: SiteId,
    flags: u8,
}

impl State {
    const COMPLETE: u8 = 1;
    const SOUND: u8 = 2;
    const TRUSTED: u8 = 4;
    const TIGHT: u8 = 16;
    /// It has half of its bonds, and no neighbour in the wrong place.
    const HELD: u8 = 32;
    /// It gives way to any complete fit that a neighbour offers.
    const YIELDING: u8 = 8;

    fn unmapped() -> State {
        State {
            orientation: [0, 0, 0, i16::MAX],
            scale: 0.0,
            misfit: f32::INFINITY,
            filled: 0,
            site: NO_SITE,
            flags: 0,
        }
    }

    #[inline]
    fn of(Placement { orientation, scale, site }: Placement) -> State {
        let steps = orientation.coords.map(|part| (part * f32::from(i16::MAX)) as i16);
        State { orientation: steps.into(), scale, site, ..State::unmapped() }
    }

    /// Takes a fit, and sorts the atom's neighbours into its slots.
    fn adopt(&mut self, fit: &Fit, site: &Site, neighbors: &mut Neighbors) {
        let is_held = 2 * fit.filled.count_ones() >= site.slots.count_ones() && !fit.is_crowded;
        let flags = [
            (Self::COMPLETE, fit.is_complete),
            (Self::HELD, is_held),
            (Self::SOUND, is_held && fit.worst < SOUND),
            (Self::TIGHT, fit.worst < TIGHT),
        ];
        *self = State {
            misfit: fit.misfit,
            filled: fit.filled,
            flags: flags.map(|(flag, is_set)| flag * u8::from(is_set)).into_iter().sum(),
            ..State::of(fit.placement)
        };
        let before = *neighbors;
        let mut unused = u16::MAX;
        for slot in 0..SLOTS {
            let index = usize::from(fit.occupants[slot]) % SLOTS;
            neighbors[slot] = before[index];
            unused &= !((fit.filled >> slot & 1) << index);
        }
        for (slot, index) in bits(!fit.filled).zip(bits(unused)) {
            neighbors[slot] = before[index];
        }
    }

    #[inline]
    pub fn placement(&self) -> Placement {
        Placement { orientation: self.orientation(), scale: self.scale, site: self.site }
    }

    #[inline]
    pub fn orientation(&self) -> Rotation {
        let parts = self.orientation.map(|steps| f32::from(steps) / f32::from(i16::MAX));
        Rotation::new_unchecked(parts.into())
    }

    #[inline]
    pub fn is_mapped(&self) -> bool {
        self.site != NO_SITE
    }

    /// Every slot has a neighbour.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.flags & Self::COMPLETE != 0
    }

    /// The bonds that it has are sound, and its neighbours agree on them. A Burgers circuit may
    /// pass through it.
    #[inline]
    pub fn is_trusted(&self) -> bool {
        self.flags & Self::TRUSTED != 0
    }

    /// Complete, with every bond close to its ideal.
    #[inline]
    pub fn is_tight(&self) -> bool {
        self.is_complete() && self.flags & Self::TIGHT != 0
    }

    /// Complete and trusted.
    #[inline]
    pub fn is_perfect(&self) -> bool {
        self.is_complete() && self.is_trusted()
    }

    /// Whether this is on a site, and has the orientation of a neighbour.
    #[inline(always)]
    fn follows(&self, site: SiteId, neighbor: &State) -> bool {
        let products = (0..4)
            .map(|part| i32::from(self.orientation[part]) * i32::from(neighbor.orientation[part]));
        (self.site == site)
            & (products.sum::<i32>().abs() > (fit::FARTHEST_TURN * (1 << 30) as f32) as i32)
    }
}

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
        let matches: u16 = (0..SLOTS).map(|slot| u16::from(neighbors[slot] == other) << slot).sum();
        bits(matches & self.state(atom).filled).next()
    }

    /// Whether the neighbour in a slot is on the site, and has the orientation, that the atom expects.
    #[inline(always)]
    pub fn continues(&self, atom: u32, slot: usize, other: u32) -> bool {
        self.state(other).follows(self.site(atom).targets[slot], self.state(atom))
    }

    /// A bit for each filled slot whose neighbour continues the atom's lattice, and has all these flags.
    #[inline]
    fn continuing(&self, atom: u32, flags: u8) -> u16 {
        let own = self.state(atom);
        let Some(site) = self.catalogue.sites.get(usize::from(own.site)) else { return 0 };
        let mut found = 0;
        for (slot, (&other, &target)) in
            self.neighbors[atom as usize].iter().zip(&site.targets).enumerate()
        {
            let state = self.state(other);
            found |= u16::from(state.follows(target, own) & (state.flags & flags == flags)) << slot;
        }
        found & own.filled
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
