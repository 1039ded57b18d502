//! From a search's pools to true minima in f64.

use std::time::{Duration, SystemTime};

use nital_core::{Formula, Frame, Progress, Result, Silent, Vector, ensure};
use nital_sim::{Minimum, Potential, System};
use rayon::prelude::*;

use super::Search;
use super::pool::Entry;
use crate::Particle;
use crate::harmonic::Isomer;
use crate::walker::relax_in_f64;

/// Up to so many atoms in a particle, its normal modes show that it is no saddle. Their cost grows with the cube.
const CHECKED: usize = 200;
/// The force in eV/Å to which structures are relaxed: as a rule, and where that would take seconds. That is so beyond
/// some atoms in the best structures together, or in one whose potential reaches farther than so many Å.
const TOLERANCES: [f64; 2] = [1e-6, 5e-4];
const MANY_ATOMS: usize = 5000;
const MANY_FAR_ATOMS: usize = 500;
const FAR: f64 = 12.0;
/// The most atoms with such a potential.
const MOST_FAR_ATOMS: usize = 5000;
/// The seconds of one thread that it takes to relax each atom, and to write it and draw it.
const RELAXING: f64 = 8e-5;
const WRITING: f64 = 8e-6;

/// The best structure of a composition, in f64, and how settled it is.
pub struct Best {
    pub counts: Vec<usize>,
    pub frame: Frame,
    pub energy: f64,
    /// The round that found it, counted from 1, and the force calls for its composition until then.
    pub round: u64,
    pub evaluations: u64,
}

/// When the minima after the best are to be left out: at a deadline, or once the user has asked to stop.
#[derive(Clone, Copy)]
pub struct Haste<'a> {
    pub deadline: Option<SystemTime>,
    pub progress: &'a dyn Progress,
}

pub(crate) fn has_passed(deadline: Option<SystemTime>) -> bool {
    deadline.is_some_and(|deadline| SystemTime::now() >= deadline)
}

impl Haste<'_> {
    pub const NONE: Haste<'static> = Haste { deadline: None, progress: &Silent };

    pub fn is_due(&self) -> bool {
        self.progress.check().is_err() || has_passed(self.deadline)
    }
}

/// An entry as a true minimum, which has no frequencies unless they were needed.
type Settled<'a> = (&'a Entry, Minimum);

fn reaches_far(potential: &Potential) -> bool {
    potential.force_field().cutoff().is_some_and(|cutoff| cutoff > FAR)
}

pub(crate) fn check_reach(potential: &Potential, atoms: usize) -> Result<()> {
    ensure!(
        atoms <= MOST_FAR_ATOMS || !reaches_far(potential),
        "the potential {} joins nearly all pairs of atoms, and so takes at most {MOST_FAR_ATOMS}; choose a ‹potential› with a cutoff",
        potential.name
    );
    Ok(())
}

/// For the last relaxation of so many `structures`.
pub(crate) fn final_tolerance(system: &System, structures: usize) -> f64 {
    let is_dear = structures * system.len() > MANY_ATOMS
        || reaches_far(&system.potential) && system.len() > MANY_FAR_ATOMS;
    TOLERANCES[usize::from(is_dear)]
}

/// Roughly how long it takes to make one true minimum of so many atoms, and to write it.
pub(crate) fn time_to_relax(atoms: usize) -> Duration {
    Duration::from_secs_f64(0.2 + (RELAXING + WRITING) * atoms as f64)
}

impl Search {
    /// Roughly how long it takes to make so many true minima, and to write them.
    pub fn time_to_settle(&self, minima: usize) -> Duration {
        let atoms = self.round.atoms() as f64;
        let modes =
            if self.round.atoms() <= CHECKED { 0.004 * (atoms / 100.0).powi(3) } else { 0.0 };
        let each = (RELAXING * atoms + modes) / rayon::current_num_threads() as f64;
        Duration::from_secs_f64(minima as f64 * each) + self.time_to_write(minima)
    }

    pub fn time_to_write(&self, minima: usize) -> Duration {
        Duration::from_secs_f64(0.2 + WRITING * (minima * self.round.atoms()) as f64)
    }

    fn frame_of(&self, composition: usize, positions: Vec<Vector>, energy: f64) -> Result<Frame> {
        let mut frame = self.round.derived()?.0[composition].frame(None, positions);
        frame.set_info(
            "formula",
            Formula::of_counts(
                &self.round.potential.elements,
                &self.round.compositions[composition],
            ),
        );
        frame.set_info("energy", energy);
        frame.set_info("potential", &self.round.potential.name);
        Ok(frame)
    }

    /// What is kept of one composition within `window` eV of its best, lowest first. These are not relaxed again, and so
    /// have rounded positions, and energies in mixed precision.
    pub fn kept(&self, composition: usize, window: f64) -> Result<Vec<Particle>> {
        let pool = &self.round.pools[composition];
        let within = pool.0.iter().take_while(|entry| entry.energy <= pool.best_energy() + window);
        let frames =
            within.map(|entry| self.frame_of(composition, entry.positions(), entry.energy));
        Particle::all(frames.collect::<Result<_>>()?, Some(self.potential()))
    }

    /// `None` for a structure that has lost an atom, and so is no minimum of this composition.
    fn settle_entry(&self, composition: usize, entry: &Entry, has_modes: bool) -> Option<Minimum> {
        let system = &self.round.derived().ok()?.0[composition];
        if has_modes {
            return Minimum::nearest(system, &entry.positions()).ok();
        }
        let relaxed = relax_in_f64(
            system,
            &entry.positions(),
            final_tolerance(system, self.compositions()),
            &Silent,
        )
        .ok()?;
        Some(Minimum {
            positions: relaxed.positions,
            energy: relaxed.energy,
            frequencies: Vec::new(),
            was_saddle: false,
        })
    }

    /// The pool's entries within `window` eV of its best as distinct minima, lowest first. There is at least one.
    fn settle(
        &self,
        composition: usize,
        window: f64,
        has_modes: bool,
        haste: Haste,
    ) -> Result<Vec<Settled<'_>>> {
        let pool = &self.round.pools[composition];
        // The best of each niche come first, in case time runs out.
        let elites: Vec<&Entry> = pool.elites().collect();
        let others =
            pool.0.iter().filter(|entry| !elites.iter().any(|elite| std::ptr::eq(*elite, *entry)));
        let (within, beyond): (Vec<&Entry>, Vec<&Entry>) = elites
            .iter()
            .copied()
            .chain(others)
            .partition(|entry| entry.energy <= pool.best_energy() + window);
        let settle = |&entry| Some((entry, self.settle_entry(composition, entry, has_modes)?));
        let mut minima: Vec<Settled> = Vec::new();
        for group in within.chunks(rayon::current_num_threads()) {
            if minima.is_empty() || !haste.is_due() {
                minima.par_extend(group.par_iter().filter_map(settle));
            }
        }
        if minima.is_empty() {
            minima.extend(beyond.iter().find_map(settle));
        }
        minima.sort_by(|a, b| a.1.energy.total_cmp(&b.1.energy));
        minima.dedup_by(|later, earlier| {
            later.1.energy - earlier.1.energy < if has_modes { 1e-7 } else { 1e-5 }
        });
        ensure!(
            !minima.is_empty(),
            "the search has found no stable structure yet; give it more time"
        );
        Ok(minima)
    }

    /// The distinct minima of one composition within `window` eV of its best, lowest first, with their modes.
    pub fn minima(
        &self,
        composition: usize,
        window: f64,
        haste: Haste,
    ) -> Result<Vec<(Frame, Isomer)>> {
        let masses = &self.round.derived()?.0[composition].masses;
        let isomer = |(rank, (_, minimum)): (usize, Settled)| {
            Ok((
                self.frame_of(composition, minimum.positions.clone(), minimum.energy)?,
                Isomer::new(rank, minimum, masses),
            ))
        };
        self.settle(composition, window, true, haste)?.into_iter().enumerate().map(isomer).collect()
    }

    fn as_best(&self, composition: usize, (entry, minimum): &Settled) -> Result<Best> {
        Ok(Best {
            counts: self.round.compositions[composition].clone(),
            frame: self.frame_of(composition, minimum.positions.clone(), minimum.energy)?,
            energy: minimum.energy,
            round: entry.round + 1,
            evaluations: entry.evaluations,
        })
    }

    /// The same minima without their modes.
    pub fn structures(&self, composition: usize, window: f64, haste: Haste) -> Result<Vec<Best>> {
        let minima = self.settle(composition, window, self.round.atoms() <= CHECKED, haste)?;
        minima.iter().map(|settled| self.as_best(composition, settled)).collect()
    }

    /// Of each composition.
    pub fn best(&self) -> Result<Vec<Best>> {
        self.best_in(Haste::NONE)
    }

    /// Once time has run out, it does without the check for saddles.
    pub fn best_in(&self, haste: Haste) -> Result<Vec<Best>> {
        let best = |composition: usize| {
            let window = self.round.pools[composition].0[0].uncertainty();
            let has_modes =
                self.round.atoms() <= CHECKED && (self.compositions() == 1 || !haste.is_due());
            self.as_best(composition, &self.settle(composition, window, has_modes, haste)?[0])
        };
        (0..self.compositions()).into_par_iter().map(best).collect()
    }
}
