//! Parallel tempering of a free particle (Hukushima and Nemoto 1996), with Langevin dynamics and exchanges of elements.
//!
//! A ladder has one replica at each temperature. Several ladders run apart from each other and from different starts, so
//! that their spread is an honest error.

mod bath;
pub mod curves;
mod reweighting;
mod tally;

use std::time::SystemTime;

use nital_core::campaign::Work;
use nital_core::random::{self, Random};
use nital_core::units::BOLTZMANN;
use nital_core::{Progress, Result, Vector};
use nital_sim::dynamics::{Dynamics, State};
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Signatures;
use crate::search::has_passed;
use crate::walker::Walker;
pub(crate) use bath::{Bath, Melted};
pub(crate) use tally::{Record, Tally};

/// The steps between two tries at exchanging temperatures, and the cycles of those between two quenches of a replica.
const CYCLE: u64 = 100;
const QUENCH_CYCLES: usize = 20;
/// The steps times the atoms of one ladder between two checkpoints, which is about two seconds.
const LEG_WORK: usize = 25_000_000;
/// A quench is of the family of the nearest isomer, if its fractions of signatures are this near, or within so many bonds.
const NEAR: f64 = 0.025;
const NEAR_BONDS: f64 = 2.5;

/// A replica has passed a temperature if it was above it by this factor, and is now below by as much.
const WELL_BEYOND: f64 = 1.08;

/// What all ladders share.
#[derive(Serialize, Deserialize)]
pub struct Tempering {
    pub(crate) bath: Bath,
    /// In K, rising.
    pub(crate) temperatures: Vec<f64>,
    /// In eV: where the bins of the energy begin, and their width.
    pub(crate) base_energy: f64,
    pub(crate) bin_width: f64,
    /// The known isomers, each with its family.
    pub(crate) isomers: Vec<(Signatures, usize)>,
    pub(crate) seed: u64,
    pub(crate) deadline: Option<SystemTime>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ladder {
    number: u64,
    pub(crate) legs: u64,
    /// By temperature, each with the [`Replica::was_above`] of its atoms.
    replicas: Vec<(State, u64)>,
}

impl Ladder {
    /// `starts` has positions for each temperature.
    pub(crate) fn new(
        number: u64,
        tempering: &Tempering,
        starts: Vec<Vec<Vector>>,
    ) -> Result<Ladder> {
        let system = tempering.bath.system()?;
        let random = &mut random::stream(tempering.seed, &[0, number]);
        let replica = |(positions, &temperature): (Vec<Vector>, &f64)| {
            Ok((
                State::thermal(
                    &system,
                    &Default::default(),
                    positions,
                    None,
                    temperature,
                    random.random(),
                )?,
                0,
            ))
        };
        let replicas =
            starts.into_iter().zip(&tempering.temperatures).map(replica).collect::<Result<_>>()?;
        Ok(Ladder { number, legs: 0, replicas })
    }
}

struct Replica<'a> {
    dynamics: Dynamics<'a>,
    /// A bit for each temperature that it has been well above since it was last well below.
    was_above: u64,
    energy: f64,
}

impl Tempering {
    pub(crate) fn families(&self) -> usize {
        self.isomers.iter().map(|isomer| isomer.1 + 1).max().unwrap_or(0)
    }

    pub(crate) fn steps_of(&self, cycles: u64) -> u64 {
        cycles * CYCLE * self.temperatures.len() as u64
    }

    fn bin(&self, energy: f64) -> i64 {
        ((energy - self.base_energy) / self.bin_width).floor() as i64
    }

    /// The family of the minimum beneath these positions. One that is of none has the number after the last.
    fn family_of(&self, positions: &[Vector], walker: &mut Walker) -> Result<usize> {
        let Some(minimum) = walker.minimize(positions.to_vec(), f64::INFINITY)? else {
            return Ok(self.families());
        };
        let own = walker.bonds(&minimum.positions).signatures();
        let distance = |known: &Signatures| {
            (Vector::from(known.fractions()) - Vector::from(own.fractions())).norm()
        };
        let nearest = self.isomers.iter().min_by(|a, b| distance(&a.0).total_cmp(&distance(&b.0)));
        let is_near = |isomer: &&(Signatures, usize)| {
            distance(&isomer.0) < NEAR.max(NEAR_BONDS / f64::from(own.bonds.max(1)))
        };
        Ok(nearest.filter(is_near).map_or(self.families(), |isomer| isomer.1))
    }

    /// Tries to exchange every other two neighbours, from `first`.
    fn exchange(
        &self,
        replicas: &mut [Replica],
        first: usize,
        tally: &mut Tally,
        random: &mut Random,
    ) -> Result<()> {
        for lower in (first..replicas.len() - 1).step_by(2) {
            let [cold, hot] = [lower, lower + 1].map(|rung| self.temperatures[rung]);
            let gain = (replicas[lower].energy - replicas[lower + 1].energy)
                * (cold.recip() - hot.recip())
                / BOLTZMANN;
            if random.random::<f64>().ln() < gain {
                replicas.swap(lower, lower + 1);
                replicas[lower].dynamics.set_temperature(cold)?;
                replicas[lower + 1].dynamics.set_temperature(hot)?;
            }
        }
        for (replica, own) in replicas.iter_mut().zip(&self.temperatures) {
            for (rung, temperature) in self.temperatures.iter().enumerate() {
                if *own > temperature * WELL_BEYOND {
                    replica.was_above |= 1 << rung;
                } else if own * WELL_BEYOND < *temperature {
                    tally.descents[rung] += replica.was_above >> rung & 1;
                    replica.was_above &= !(1 << rung);
                }
            }
        }
        Ok(())
    }
}

impl Work for Tempering {
    const KIND: &'static str = "nano tempering";
    type Unit = Ladder;
    type Output = (Ladder, Tally);

    /// One leg, or what there is time for.
    fn run(&self, ladder: &Ladder, progress: &dyn Progress) -> Result<Self::Output> {
        let is_late = || has_passed(self.deadline);
        if is_late() {
            return Ok((ladder.clone(), Tally::default()));
        }
        let system = self.bath.system()?;
        let random = &mut random::stream(self.seed, &[1, ladder.number, ladder.legs]);
        let mut replicas = Vec::new();
        for ((state, was_above), &temperature) in ladder.replicas.iter().zip(&self.temperatures) {
            progress.check()?;
            let dynamics =
                self.bath.dynamics(&system, state.clone(), temperature, random.random())?;
            replicas.push(Replica { dynamics, was_above: *was_above, energy: 0.0 });
        }
        let scales = system.potential.scales()?;
        let mut tally = Tally::new(replicas.len());
        let cycles = (LEG_WORK / (system.len() * replicas.len() * CYCLE as usize))
            .clamp(QUENCH_CYCLES, 50 * QUENCH_CYCLES);
        for cycle in (0..cycles).take_while(|_| !is_late()) {
            replicas.par_iter_mut().try_for_each(|replica| {
                progress.check()?;
                replica.dynamics.advance(CYCLE)?;
                replica.dynamics.potential_energy().map(|energy| replica.energy = energy)
            })?;
            tally.add_cycle(
                replicas
                    .iter()
                    .map(|replica| (self.bin(replica.energy), replica.energy - self.base_energy)),
            );
            if cycle % QUENCH_CYCLES == 0 {
                let quench = |walker: &mut Walker, replica: &mut Replica| {
                    progress.check()?;
                    Ok((
                        self.bin(replica.energy),
                        self.family_of(&replica.dynamics.state().positions, walker)?,
                    ))
                };
                let found =
                    replicas.par_iter_mut().map_init(|| Walker::new(&system, scales), quench);
                found
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .for_each(|(bin, family)| tally.add_quench(bin, family));
            }
            self.exchange(&mut replicas, cycle % 2, &mut tally, random)?;
        }
        let replicas = replicas
            .iter()
            .map(|replica| (replica.dynamics.state().clone(), replica.was_above))
            .collect();
        Ok((Ladder { number: ladder.number, legs: ladder.legs + 1, replicas }, tally))
    }
}
