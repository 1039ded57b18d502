//! Global optimisation of one composition, or of many together.

mod chemistry;
mod explore;
mod moves;
mod paper;
mod pool;
mod round;
mod seeds;
mod sites;
mod units;
mod walker;

use std::time::{Duration, Instant, SystemTime};

use nital_core::campaign::Runner;
use nital_core::{Formula, Frame, Preset, Result, Settings, Vector, ensure, invalid};
use nital_sim::{Minimum, Potential, System, embedded::Cluster};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::harmonic::Isomer;
use pool::{Entry, Pool, Retention};
pub use round::Round;
use walker::{Effort, Walker};

/// Seconds between checkpoints, at the least.
const CHECKPOINT: f64 = 5.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchMethod {
    /// `Paper` is three basin-hopping runs of 200,000 steps per composition, which share nothing
    pub preset: Option<Preset>,
    /// Start from random structures alone, without cuts from fcc, decahedra and icosahedra
    pub no_motif_seeds: bool,
    /// How many of the lowest minima to keep for each composition. `None` is 100, or 16 in a sweep
    pub keep: Option<usize>,
    /// Also keep the lowest minimum in each interval of the 422 fraction of this width
    pub interval: f64,
}

impl Default for SearchMethod {
    fn default() -> Self {
        SearchMethod { preset: None, no_motif_seeds: false, keep: None, interval: 0.01 }
    }
}

impl Settings for SearchMethod {
    fn paper() -> Self {
        SearchMethod { preset: Some(Preset::Paper), interval: 0.002, ..Self::default() }
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.interval >= 1e-4 && self.keep != Some(0),
            "‹interval› must be at least 0.0001, and ‹keep› at least 1"
        );
        Ok(())
    }
}

/// When to stop: at the first of the limits that are set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub deadline: Option<SystemTime>,
    /// Totals, which include those of the runs that this one resumes.
    pub rounds: Option<u64>,
    pub steps: Option<u64>,
    /// Stops once every composition is this low. It has no other effect on the search.
    pub energy: Option<f64>,
}

/// The best structure of a composition, in f64, and how settled it is.
pub struct Best {
    pub counts: Vec<usize>,
    pub frame: Frame,
    pub energy: f64,
    /// The round that found it, counted from 1, and the force calls for its composition until then.
    pub round: u64,
    pub evaluations: u64,
}

pub struct Search {
    round: Round,
    /// The name of its checkpoint.
    name: String,
    /// For each round, the best energy of each composition.
    pub history: Vec<Vec<f64>>,
}

impl Search {
    /// `name` is that of its checkpoint. `potential` must be for just the elements that
    /// `compositions` count.
    pub fn new(
        name: &str,
        potential: Potential,
        compositions: Vec<Vec<usize>>,
        settings: &SearchMethod,
        seed: u64,
    ) -> Result<Search> {
        let (atoms, size) = (compositions[0].iter().sum::<usize>(), compositions.len());
        Search::check_size(atoms)?;
        settings.check()?;
        let round = Round {
            potential,
            compositions,
            seed,
            paper: settings.preset.is_some(),
            use_motifs: !settings.no_motif_seeds,
            retention: Retention {
                lowest: settings.keep.unwrap_or(if size > 1 { 16 } else { 100 }),
                interval: settings.interval,
            },
            number: 0,
            pools: vec![Pool::default(); size],
            efforts: vec![Effort::default(); size],
            walkers: vec![Default::default(); size],
            deadline: None,
            steps_each: u64::MAX,
            derived: Default::default(),
        };
        Ok(Search { round, name: name.to_owned(), history: Vec::new() })
    }

    pub(crate) fn check_size(atoms: usize) -> Result<()> {
        ensure!(
            (2..=Cluster::MAX_ATOMS).contains(&atoms),
            "a search takes 2 to {} atoms, not {atoms}",
            Cluster::MAX_ATOMS
        );
        Ok(())
    }

    /// Takes up the saved state, if there is one.
    pub fn resume(&mut self, runner: &Runner) -> Result<()> {
        if let Some(saved) = runner.load(&self.name)? {
            let round = &mut self.round;
            (self.history, round.pools, round.efforts, round.walkers) = saved;
            let sizes = [round.pools.len(), round.efforts.len(), round.walkers.len()];
            ensure!(
                sizes == [round.compositions.len(); 3],
                "the saved search is of other compositions"
            );
            round.number = self.history.len() as u64;
        }
        Ok(())
    }

    /// A search of one composition alone, which starts from what this one has found for it.
    pub fn focus(&self, composition: usize, settings: &SearchMethod) -> Result<Search> {
        let (round, counts) = (&self.round, self.round.compositions[composition].clone());
        let mut search = Search::new(
            &format!("isomers_{}", counts[0]),
            round.potential.clone(),
            vec![counts],
            settings,
            round.seed,
        )?;
        search.round.pools[0] = round.pools[composition].clone();
        Ok(search)
    }

    /// Takes over the best structure of a search that [`Search::focus`] began, and gives it its own.
    pub fn absorb(&mut self, composition: usize, focused: &mut Search) {
        let (ours, theirs) = (&mut self.round.pools[composition], &mut focused.round.pools[0]);
        let (given, mut taken) = (ours.0[0].clone(), theirs.0[0].clone());
        taken.round = self.round.number - 1;
        ours.insert(taken);
        theirs.insert(given);
    }

    pub fn compositions(&self) -> usize {
        self.round.compositions.len()
    }

    /// The composition with this many atoms of the first element.
    pub fn index_of(&self, first: usize) -> Option<usize> {
        self.round.compositions.iter().position(|counts| counts[0] == first)
    }

    /// The composition with the lowest mixing energy.
    pub fn lowest_mixing(&self) -> usize {
        let points = self
            .round
            .compositions
            .iter()
            .zip(&self.round.pools)
            .map(|(counts, pool)| (counts[0] as f64, pool.best_energy()));
        let mixing = mixing_energies(&points.collect::<Vec<_>>());
        (0..mixing.len()).min_by(|&a, &b| mixing[a].total_cmp(&mixing[b])).unwrap_or(0)
    }

    /// Roughly how long it takes to turn this many minima into true ones with their modes.
    pub fn time_to_settle(&self, minima: usize) -> Duration {
        let hundreds = self.round.compositions[0].iter().sum::<usize>() as f64 / 100.0;
        Duration::from_secs_f64(
            0.2 + minima as f64 * 0.008 * (hundreds + 0.5 * hundreds.powi(3))
                / rayon::current_num_threads() as f64,
        )
    }

    /// The compositions of a sweep over two elements: every `stride`-th, and both ends.
    pub fn binary_compositions(atoms: usize, stride: usize) -> Vec<Vec<usize>> {
        (0..atoms)
            .step_by(stride.max(1))
            .chain([atoms])
            .map(|first| vec![first, atoms - first])
            .collect()
    }

    /// Adds a structure to the pool of its composition, before the first round.
    pub fn offer(&mut self, frame: &Frame) -> Result<()> {
        let ((symbols, kinds), elements) = (frame.elements()?, &self.round.potential.elements);
        System::of_frame(&self.round.potential, frame)?;
        let of = |element: &String| {
            frame
                .positions
                .iter()
                .zip(&kinds)
                .filter(|pair| symbols[*pair.1] == *element)
                .map(|pair| *pair.0)
                .collect()
        };
        let parts: Vec<Vec<Vector>> = elements.iter().map(of).collect();
        let counts: Vec<usize> = parts.iter().map(Vec::len).collect();
        let composition = self.round.compositions.iter().position(|known| *known == counts);
        let composition = composition.ok_or_else(|| {
            invalid!(
                "this is {}, which is not being searched",
                Formula::of_counts(elements, &counts)
            )
        })?;
        let (systems, scales) = self.round.derived()?;
        let mut walker = Walker::new(&systems[composition], scales);
        let state = walker
            .minimize(parts.concat(), f64::INFINITY)?
            .ok_or_else(|| invalid!("this structure does not relax to a minimum"))?;
        let entry = Entry::new(
            &state.positions,
            state.energy,
            walker.bonds(&state.positions).signatures(),
            0,
            0,
        );
        drop(walker);
        self.round.pools[composition].insert(entry);
        Ok(())
    }

    /// The rounds of the paper's protocol, if this search follows it.
    pub fn protocol_rounds(&self) -> Option<u64> {
        self.round.paper.then_some(paper::STEPS / units::PAPER_STEPS)
    }

    pub fn potential(&self) -> &Potential {
        &self.round.potential
    }

    pub fn steps(&self) -> u64 {
        self.round.efforts.iter().map(|effort| effort.steps).sum()
    }

    pub fn evaluations(&self) -> u64 {
        self.round.efforts.iter().map(|effort| effort.evaluations).sum()
    }

    fn is_spent(&self, budget: &Budget) -> bool {
        let reached = |target: f64| {
            self.round.pools.iter().all(|pool| pool.best_energy() < target + 3e-6 * target.abs())
        };
        budget.rounds.is_some_and(|rounds| self.round.number >= rounds)
            || budget.steps.is_some_and(|steps| self.steps() >= steps)
            || budget.deadline.is_some_and(|deadline| SystemTime::now() >= deadline)
            || budget.energy.is_some_and(reached)
    }

    fn save(&self, runner: &Runner) -> Result<()> {
        runner.save(
            &self.name,
            &(&self.history, &self.round.pools, &self.round.efforts, &self.round.walkers),
        )
    }

    /// Runs whole rounds, at least until every composition has a structure. `checkpoint` is called
    /// whenever the search has been saved on the way. An interrupt ends the search early.
    pub fn run(
        &mut self,
        budget: &Budget,
        runner: &Runner,
        mut checkpoint: impl FnMut(&Search) -> Result<()>,
    ) -> Result<()> {
        let (units, mut next_checkpoint) =
            (self.round.units(), Instant::now() + Duration::from_secs_f64(CHECKPOINT));
        let rounds_left = budget
            .rounds
            .filter(|_| budget.deadline.is_none())
            .map_or(0, |rounds| rounds.saturating_sub(self.round.number));
        runner.progress.stage("Searching", rounds_left * units.len() as u64);
        while self.history.is_empty() || !self.is_spent(budget) {
            self.round.deadline = budget.deadline;
            self.round.steps_each = budget.steps.map_or(u64::MAX, |steps| {
                steps.saturating_sub(self.steps()).div_ceil(units.len() as u64)
            });
            let results = runner
                .map(&self.round, &units, |_| None)
                .or_else(|error| self.save(runner).and(Err(error)))?;
            // The finds of a round that was cut short are kept, but a resumed run repeats it.
            let interrupted = runner.progress.check().is_err();
            if interrupted {
                self.save(runner)?;
            }
            for (&unit, finds) in units.iter().zip(results) {
                self.round.merge(unit, finds.map_err(nital_core::Error::Invalid)?);
            }
            self.round.pools.iter_mut().for_each(|pool| pool.prune(self.round.retention));
            ensure!(
                self.round.pools.iter().all(|pool| !pool.0.is_empty()),
                "no start relaxes to a minimum with this potential"
            );
            self.history.push(self.round.pools.iter().map(Pool::best_energy).collect());
            self.round.number += 1;
            if interrupted {
                return Ok(());
            } else if Instant::now() >= next_checkpoint && !self.is_spent(budget) {
                let start = Instant::now();
                self.save(runner)?;
                checkpoint(self)?;
                next_checkpoint =
                    Instant::now() + Duration::from_secs_f64(CHECKPOINT).max(30 * start.elapsed());
            }
        }
        self.save(runner)
    }

    fn frame_of(&self, composition: usize, minimum: &Minimum) -> Result<Frame> {
        let mut frame = self.round.derived()?.0[composition].frame(None, minimum.positions.clone());
        frame.set_info(
            "formula",
            Formula::of_counts(
                &self.round.potential.elements,
                &self.round.compositions[composition],
            ),
        );
        frame.set_info("energy", minimum.energy);
        frame.set_info("potential", &self.round.potential.name);
        Ok(frame)
    }

    /// The pool's entries within `window` eV of its best as distinct true minima in f64, lowest first.
    fn settle(&self, composition: usize, window: f64) -> Result<Vec<(&Entry, Minimum)>> {
        let (system, pool) =
            (&self.round.derived()?.0[composition], &self.round.pools[composition]);
        let entries = pool.0.par_iter().filter(|entry| entry.energy <= pool.best_energy() + window);
        // A structure that has lost an atom is no minimum of this composition.
        let mut minima: Vec<_> = entries
            .filter_map(|entry| Some((entry, Minimum::nearest(system, &entry.positions()).ok()?)))
            .collect();
        minima.sort_by(|a, b| a.1.energy.total_cmp(&b.1.energy));
        minima.dedup_by(|later, earlier| later.1.energy - earlier.1.energy < 1e-7);
        ensure!(
            !minima.is_empty(),
            "the search has found no stable structure yet; give it more time"
        );
        Ok(minima)
    }

    /// The distinct minima of one composition within `window` eV of its best, lowest first.
    pub fn minima(&self, composition: usize, window: f64) -> Result<Vec<(Frame, Isomer)>> {
        let masses = &self.round.derived()?.0[composition].masses;
        let isomer = |(rank, (_, minimum))| {
            Ok((self.frame_of(composition, &minimum)?, Isomer::new(rank, minimum, masses)))
        };
        self.settle(composition, window)?.into_iter().enumerate().map(isomer).collect()
    }

    pub fn best(&self) -> Result<Vec<Best>> {
        let best = |composition: usize| {
            let window = 3e-6 * self.round.pools[composition].best_energy().abs();
            let (entry, minimum) = self
                .settle(composition, window)
                .or_else(|_| self.settle(composition, f64::INFINITY))?
                .swap_remove(0);
            let (counts, energy) = (self.round.compositions[composition].clone(), minimum.energy);
            Ok(Best {
                counts,
                frame: self.frame_of(composition, &minimum)?,
                energy,
                round: entry.round + 1,
                evaluations: entry.evaluations,
            })
        };
        (0..self.round.pools.len()).into_par_iter().map(best).collect()
    }
}

/// E(m, n) − (m/N) E(N, 0) − (n/N) E(0, N), given both pure ends.
pub fn mixing_energies(points: &[(f64, f64)]) -> Vec<f64> {
    let ((_, second), (total, first)) = (points[0], points[points.len() - 1]);
    points
        .iter()
        .map(|(m, energy)| energy - m / total * first - (1.0 - m / total) * second)
        .collect()
}
