//! Spreads lattices from atom to atom.
//!
//! An atom with a complete fit offers its lattice and orientation to its neighbours, and each keeps
//! the offer that fits it best. Only a few seeds search all lattices and orientations. Blocks of
//! atoms are flooded side by side, and exchange offers between rounds.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::fit::{SiteFit, SiteFitter};
use super::{Comparison, LatticeMap, State};
use crate::microstructure::geometry::bits;
use crate::microstructure::lattice::{LatticeKind, SiteId};
use crate::microstructure::points::{Neighbors, Points, SLOTS};

/// Atoms per block. It is fixed, so that the result does not depend on the number of threads.
const BLOCK: usize = 6144;
/// Where atoms are this close to their ideal places, in bond lengths, no other lattice can fit better.
const BEYOND_DOUBT: f32 = 0.06;
/// Of this many seeds that have a lattice, one looks for a better. They stand for about 100 atoms.
const RIVALRY: usize = 6;
/// A fit replaces another only if its misfit is below this share of the other's.
const IMPROVEMENT: f32 = 0.98;

/// A yielding atom gives way to a fit with up to this many times its own misfit.
const NEARLY_AS_GOOD: f32 = 4.0;
/// Compression along a cube edge takes fcc into bcc with no border between them. This much misfit,
/// in square bond lengths, is added to bcc's, which puts the border at c/a = 0.8 as in CNA.
const BAIN_BIAS: f32 = 0.006;
const FCC: usize = LatticeKind::Fcc as usize;
const BCC: usize = LatticeKind::Bcc as usize;

/// An atom, and the state that a neighbour expects of it.
type Offer = (u32, State);

struct Block<'a> {
    first: u32,
    states: &'a mut [State],
    neighbors: &'a mut [Neighbors],
    points: &'a Points,
    fitter: SiteFitter<'a>,
    may_restack: bool,
    /// Atoms that have yet to make their offers.
    queue: VecDeque<u32>,
    /// Atoms with offers for other blocks.
    border: Vec<u32>,
    /// The last offer that each atom has refused. Its other neighbours are likely to make the same.
    refused: FxHashMap<u32, State>,
}

impl Block<'_> {
    /// Returns whether the atom takes a complete fit.
    fn consider(&mut self, atom: u32, fit: &SiteFit) -> bool {
        let index = (atom - self.first) as usize;
        let state = &mut self.states[index];
        let kind_of = |site: SiteId| {
            self.fitter.catalogue.sites.get(usize::from(site)).map(|site| site.lattice)
        };
        let handicap = match [fit.placement.site, state.site].map(kind_of) {
            [Some(BCC), Some(FCC)] => BAIN_BIAS,
            [Some(FCC), Some(BCC)] => -BAIN_BIAS,
            _ => 1e-6,
        };
        let is_better =
            fit.misfit + handicap * fit.placement.scale.powi(2) < IMPROVEMENT * state.misfit;
        let gives_way =
            state.flags & State::YIELDING != 0 && fit.misfit < NEARLY_AS_GOOD * state.misfit;
        let wins = !state.is_complete() || is_better || gives_way;
        if wins {
            state.adopt(
                fit,
                self.fitter.catalogue.site(fit.placement.site),
                &mut self.neighbors[index],
            );
            self.queue.push_back(atom);
        }
        wins
    }

    /// `guess` has the site that the atom should be on, and its neighbour's orientation.
    fn offer(&mut self, atom: u32, guess: &State) {
        if self.states[(atom - self.first) as usize].is_beyond_doubt()
            || self.refused.get(&atom).is_some_and(|last| last.follows(guess.site, guess))
        {
            return;
        }
        let shell = self.points.shell(atom, &self.neighbors[(atom - self.first) as usize]);
        let placement = guess.placement();
        let fit = match self.fitter.quick_fit(&shell, placement) {
            fit if fit.is_complete => Some(fit),
            failed if self.may_restack => self.fitter.restacked(&shell, placement, &failed),
            _ => None,
        };
        let is_taken =
            fit.is_some_and(|fit| self.consider(atom, &fit) && fit.placement.site == guess.site);
        if !is_taken {
            self.refused.insert(atom, *guess);
        }
    }

    fn spread(&mut self) {
        while let Some(atom) = self.queue.pop_front() {
            let index = (atom - self.first) as usize;
            let source = self.states[index];
            let neighbors = self.neighbors[index];
            let site = self.fitter.catalogue.site(source.site);
            let last = self.states.len() as u32 - 1;
            let indices = neighbors.map(|other| other.wrapping_sub(self.first));
            let outside: u16 = (0..SLOTS).map(|slot| u16::from(indices[slot] > last) << slot).sum();
            let within = indices.map(|index| index.min(last));
            let found =
                source.compare(self.fitter.level, site, self.states, &within, State::YIELDING);
            for slot in bits(found.open() & site.slots & !outside) {
                self.offer(neighbors[slot], &State { site: site.targets[slot], ..source });
            }
            if outside & site.slots != 0 {
                self.border.push(atom);
            }
        }
    }

    fn search(&mut self, atom: u32, sites: Range<SiteId>) {
        let shell = self.points.shell(atom, &self.neighbors[(atom - self.first) as usize]);
        if let Some(fit) = self.fitter.search(&shell, sites) {
            let fit = self.fitter.fit(&shell, self.fitter.least_turned(fit.placement));
            if fit.is_complete {
                self.consider(atom, &fit);
            }
            self.spread();
        }
    }

    /// Searches at each seed that no lattice has reached. Of those that one has, it takes the worst
    /// of every few: a phase that fits them better is larger than that.
    fn sow(&mut self, seeds: &[u32], sites: Range<SiteId>) {
        // The flood reads the block in no order. After one pass in order it is in the cache.
        if seeds.len() > BLOCK / 64 {
            let lists = (self.first..).zip(self.neighbors.iter());
            std::hint::black_box(
                lists.fold(0, |all, (atom, list)| all ^ list[0] ^ self.points.atom_type(atom)),
            );
        }
        for &seed in seeds {
            if !self.states[(seed - self.first) as usize].is_complete() {
                self.search(seed, sites.clone());
            }
        }
        for few in seeds.chunks(RIVALRY) {
            let doubt = |&seed: &u32| {
                let state = &self.states[(seed - self.first) as usize];
                (state.is_complete() && !state.is_beyond_doubt()).then_some((state.misfit, seed))
            };
            if let Some((_, seed)) = few.iter().filter_map(doubt).max_by(|a, b| a.0.total_cmp(&b.0))
            {
                self.search(seed, sites.clone());
            }
        }
    }
}

impl Comparison {
    /// The neighbours that would consider an offer, if the flag is that of yielding.
    #[inline]
    fn open(&self) -> u16 {
        self.flagged | !self.following
    }
}

impl State {
    #[inline]
    fn is_beyond_doubt(&self) -> bool {
        self.flags & (State::COMPLETE | State::YIELDING) == State::COMPLETE
            && self.misfit < (BEYOND_DOUBT * self.scale).powi(2)
    }

    #[inline(always)]
    fn is_open_to(&self, site: SiteId, source: &State) -> bool {
        (self.flags & State::YIELDING != 0) | !self.follows(site, source)
    }
}

/// The items of a sorted list whose atoms are in one block.
fn in_block<T>(items: &[T], block: usize, atom: impl Fn(&T) -> u32) -> &[T] {
    let [start, end] = [block, block + 1]
        .map(|block| items.partition_point(|item| (atom(item) as usize) < block * BLOCK));
    &items[start..end]
}

impl LatticeMap {
    /// The atoms that are better centred than all their neighbours. They are the likeliest to be
    /// in a crystal, and do not depend on the order of the atoms.
    pub(super) fn seeds(&self) -> Vec<u32> {
        let off_center = |atom: u32| self.imbalance(atom).norm_squared();
        let offsets: Vec<f32> = self.points.all().map(off_center).collect();
        self.select(|atom| {
            let others = self.neighbors[atom as usize].map(|other| offsets[other as usize]);
            others
                .into_iter()
                .fold(true, |is_least, other| is_least & (offsets[atom as usize] <= other))
        })
    }

    /// Runs `start` on each block, and returns the atoms with offers for other blocks.
    fn in_blocks(
        &mut self,
        may_restack: bool,
        start: impl Fn(usize, &mut Block) + Sync,
    ) -> Vec<u32> {
        let fitter = SiteFitter { catalogue: &self.catalogue, level: self.points.level };
        let blocks = self.states.par_chunks_mut(BLOCK).zip(self.neighbors.par_chunks_mut(BLOCK));
        let borders =
            blocks.enumerate().with_max_len(1).flat_map_iter(|(number, (states, neighbors))| {
                let mut block = Block {
                    first: (number * BLOCK) as u32,
                    states,
                    neighbors,
                    points: &self.points,
                    fitter,
                    may_restack,
                    queue: VecDeque::new(),
                    border: Vec::new(),
                    refused: FxHashMap::default(),
                };
                start(number, &mut block);
                block.border.sort_unstable();
                block.border.dedup();
                block.border
            });
        borders.collect()
    }

    pub(super) fn flood_from_seeds(&mut self, seeds: &[u32], sites: Range<SiteId>) {
        let border = self.in_blocks(true, |number, block| {
            block.sow(in_block(seeds, number, |&seed| seed), sites.clone())
        });
        self.exchange(border, true, true);
    }

    /// Adds what one atom can offer its neighbours that they do not have. One that `has_spread` has
    /// made its offers within its block.
    fn offers_of(&self, atom: u32, has_spread: bool, offers: &mut Vec<Offer>) {
        let source = self.state(atom);
        if !source.is_complete() || source.flags & State::YIELDING != 0 {
            return;
        }
        let site = self.site(atom);
        for slot in bits(self.compare(atom, State::YIELDING).open() & site.slots) {
            let other = self.neighbors[atom as usize][slot];
            if !(has_spread && other as usize / BLOCK == atom as usize / BLOCK) {
                offers.push((other, State { site: site.targets[slot], ..*source }));
            }
        }
    }

    /// Has these atoms make their offers, and goes on until none is taken.
    pub(super) fn flood_from(&mut self, sources: Vec<u32>, may_restack: bool) {
        self.exchange(sources, false, may_restack);
    }

    fn exchange(&mut self, mut sources: Vec<u32>, mut have_spread: bool, may_restack: bool) {
        while !sources.is_empty() {
            let in_run = |atoms: &[u32]| {
                let mut offers = Vec::new();
                atoms.iter().for_each(|&atom| self.offers_of(atom, have_spread, &mut offers));
                offers.sort_by_key(|offer| offer.0);
                offers.dedup_by(|next, kept| {
                    next.0 == kept.0 && kept.1.follows(next.1.site, &next.1)
                });
                offers
            };
            let mut offers: Vec<Offer> =
                sources.par_chunks(BLOCK / 4).map(in_run).collect::<Vec<_>>().concat();
            offers.par_sort_by_key(|offer| offer.0);
            sources = self.in_blocks(may_restack, |number, block| {
                for (atom, guess) in in_block(&offers, number, |offer| offer.0) {
                    if block.states[(atom - block.first) as usize].is_open_to(guess.site, guess) {
                        block.offer(*atom, guess);
                    }
                }
                block.spread();
            });
            have_spread = true;
        }
    }
}
