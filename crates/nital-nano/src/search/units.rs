//! The units of work that a round consists of.

use nital_core::campaign::Work;
use nital_core::{Progress, Result, random};

use super::explore::Explorer;
use super::large::Builder;
use super::paper;
use super::round::{Finds, Round};
use crate::walker::Walker;

/// A unit's share of a round: force calls by default, and steps in the paper's protocol.
const EVALUATIONS: u64 = 8_000;
pub const PAPER_STEPS: u64 = 50;
/// Up to the first number of atoms all units walk, and beyond the second all build on lattices. Between, they take turns.
pub const WALKED: usize = 200;
pub const BUILT: usize = 450;

impl Round {
    fn builds(&self, composition: usize, index: usize) -> bool {
        let takes_turn =
            (self.number as usize + composition + index).is_multiple_of(2) || self.number == 0;
        self.use_motifs && (self.atoms() > BUILT || self.atoms() > WALKED && takes_turn)
    }

    /// Each unit's composition, and its number within that.
    pub fn units(&self) -> Vec<(usize, usize)> {
        let each = |counts: &[usize]| match self.paper {
            true => paper::RUNS.len(),
            // One poor pure end would tilt the whole mixing curve.
            false => 8usize.div_ceil(self.compositions.len()).max(if counts.contains(&0) {
                3
            } else {
                1
            }),
        };
        let of = |(composition, counts): (usize, &Vec<usize>)| {
            (0..each(counts)).map(move |index| (composition, index))
        };
        self.compositions.iter().enumerate().flat_map(of).collect()
    }
}

impl Work for Round {
    const KIND: &'static str = "nano round";
    type Unit = (usize, usize);
    type Output = Finds;

    fn run(&self, &(composition, index): &Self::Unit, progress: &dyn Progress) -> Result<Finds> {
        let (systems, scales) = self.derived()?;
        let mut random =
            random::stream(self.seed, &[self.number, composition as u64, index as u64]);
        let stop = &|| progress.check().is_err();
        if self.paper {
            paper::run(
                self,
                &mut Walker::new(&systems[composition], scales),
                (composition, index),
                PAPER_STEPS,
                &mut random,
                stop,
            )
        } else if self.builds(composition, index) {
            // Each composition needs one structure, however late it is. A search of one can still give that after an interrupt.
            let is_needed = index == 0 && self.pools[composition].0.is_empty();
            let is_stopped = || {
                if is_needed { self.pools.len() > 1 && stop() } else { stop() || self.is_late() }
            };
            let mut walker = Walker::new(&systems[composition], scales);
            walker.stop = &is_stopped;
            Builder::new(self, composition, walker, random).run(index)
        } else {
            Explorer::new(self, systems, scales, random, stop).run(composition, EVALUATIONS)
        }
    }
}
