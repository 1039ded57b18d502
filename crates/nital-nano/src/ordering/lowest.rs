//! The lowest ordering of one shape.

use nital_core::random::{self, Random};
use nital_core::{Result, Vector};
use rand::RngExt;
use rayon::prelude::*;

use super::{REMEMBERED, Shape, fit, polish, reorder};
use crate::bonds::Bonds;
use crate::chemistry::Substitutions;
use crate::surrogate::{Sample, Surrogate};
use crate::walker::{Arrangement, Walker, ceiling};

/// Up to so many atoms, relaxations are cheap enough for a walk of exchanges. Its steps times the atoms are the second number.
const FEW_ATOMS: usize = 300;
const WALK: usize = 12_000;
/// In bond energies: the highest kT at which such a walk begins.
const WALK_HEAT: f64 = 0.4;
/// The rounds in which only the model is tried.
const OPENING: u64 = 4;
/// The share of its bonds that a shape may lose and still be the same.
const INTACT: f64 = 0.003;

/// The user's shape.
pub struct Outline {
    pub sites: Vec<Vector>,
    pub bonds: Bonds,
    pub shape: Shape,
    /// The share of its bonds that may change.
    pub leeway: f64,
}

impl Outline {
    pub fn change(&self, arrangement: &Arrangement, walker: &Walker) -> f64 {
        self.bonds.change_to(&arrangement.bonds(walker.scales))
    }

    pub fn holds(&self, arrangement: &Arrangement, walker: &Walker) -> bool {
        self.change(arrangement, walker) <= self.leeway
    }

    /// Where the relaxation of an ordering like this one begins. One that has reconstructed must not hand that on.
    pub fn start<'a>(&'a self, like: &'a Arrangement, walker: &Walker) -> &'a [Vector] {
        if self.change(like, walker) <= INTACT { &like.positions } else { &self.sites }
    }
}

pub struct Lowest<'a> {
    pub outline: &'a Outline,
    pub best: Arrangement,
    pub samples: Vec<Sample>,
    /// The best energy after each round.
    pub history: Vec<f64>,
    pub seed: u64,
}

impl Lowest<'_> {
    /// Anneals exchanges with the true potential, and gives the lowest on the way.
    fn walk(
        &self,
        start: Arrangement,
        walker: &mut Walker,
        random: &mut Random,
    ) -> Result<Arrangement> {
        let steps = WALK / start.kinds.len().max(40);
        let heat = WALK_HEAT * walker.scales.bond_energy() * random.random::<f64>();
        let estimate = |walker: &Walker, now: &Arrangement| {
            Substitutions::of_kinds(walker, &now.positions, &now.kinds, &self.outline.bonds)
        };
        let mut estimates = estimate(walker, &start);
        let mut lowest = start.clone();
        let mut positions = self.outline.start(&start, walker).to_vec();
        let mut now = start;
        for step in 0..steps {
            let any = [(); 2].map(|()| random.random_range(0..now.kinds.len()));
            let is_blind = now.kinds[any[0]] != now.kinds[any[1]] && random.random();
            let pair = if is_blind {
                Some(any.into())
            } else {
                estimates.draw_exchange(walker, &now.kinds, random)
            };
            let Some((first, second)) = pair.filter(|_| !(walker.stop)()) else { break };
            let mut kinds = now.kinds.clone();
            kinds.swap(first, second);
            let highest = ceiling(now.energy, heat * (1.0 - step as f64 / steps as f64), random);
            let found = walker.relax(&positions, &kinds, highest)?;
            if let Some(found) =
                found.filter(|found| found.energy < highest && self.outline.holds(found, walker))
            {
                estimates = estimate(walker, &found);
                positions = self.outline.start(&found, walker).to_vec();
                if found.energy < lowest.energy {
                    lowest = found.clone();
                }
                now = found;
            }
        }
        Ok(lowest)
    }

    fn attempt(
        &self,
        model: &Surrogate,
        turn: usize,
        walker: &mut Walker,
    ) -> Result<(Arrangement, Option<Sample>)> {
        let round = self.history.len() as u64;
        let random = &mut random::stream(self.seed, &[0, round, turn as u64]);
        let is_small = self.best.kinds.len() <= FEW_ATOMS;
        walker.best_energy = if is_small { f64::INFINITY } else { self.best.energy };
        let (found, sample) = if turn == 0 && round >= OPENING && !is_small {
            (polish(&self.best, walker, false, random)?, None)
        } else {
            reorder(
                &self.outline.shape,
                &self.best,
                self.outline.start(&self.best, walker),
                walker,
                model,
                random,
            )?
            .unzip()
        };
        let found = found
            .filter(|found| self.outline.holds(found, walker))
            .unwrap_or_else(|| self.best.clone());
        match is_small {
            true => Ok((
                self.walk(if turn == 0 { self.best.clone() } else { found }, walker, random)?,
                sample,
            )),
            false => Ok((found, sample)),
        }
    }

    /// Each walker makes one attempt.
    pub fn round(&mut self, walkers: &mut [Walker]) -> Result<()> {
        let scales = walkers[0].scales;
        let model = fit(scales, self.samples.iter().rev().take(REMEMBERED));
        let attempts = walkers
            .par_iter_mut()
            .enumerate()
            .map(|(turn, walker)| self.attempt(&model, turn, walker));
        for (found, sample) in attempts.collect::<Result<Vec<_>>>()? {
            self.samples.extend(sample);
            if found.energy < self.best.energy && found.kinds != self.best.kinds {
                self.best = found;
            }
        }
        self.history.push(self.best.energy);
        Ok(())
    }
}
