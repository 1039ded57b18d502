//! Exchanges of elements between the steps of dynamics.

use nital_core::{Result, random};

use super::state::State;
use crate::swaps::Swapper;
use crate::{Calculator, System};

/// The steps between two rounds of trials, and the atoms for each trial of a round. A round costs
/// about five steps. It exhausts the few sites that suit both elements, until vibration makes others.
pub(super) const INTERVAL: u64 = 20;
const ATOMS_PER_TRIAL: usize = 50;

pub(super) struct Swapping {
    swapper: Swapper,
    interval: u64,
    pub accepted: u64,
}

impl Swapping {
    pub fn new(system: &System, state: &State, interval: u64) -> Result<Swapping> {
        Ok(Swapping {
            swapper: Swapper::new(system, &state.positions, state.cell.as_ref())?,
            interval,
            accepted: 0,
        })
    }

    /// Between a step's move and its forces.
    pub fn step(
        &mut self,
        system: &System,
        state: &mut State,
        calculator: &mut dyn Calculator,
        temperature: f64,
        seed: u64,
    ) -> Result<()> {
        if !state.step.is_multiple_of(self.interval) {
            return Ok(());
        }
        let random = &mut random::stream(seed, &[2, state.step]);
        let trials =
            (system.len() * (self.interval / INTERVAL).max(1) as usize).div_ceil(ATOMS_PER_TRIAL);
        for [first, second] in self.swapper.run(
            &mut state.positions,
            state.cell.as_ref(),
            temperature,
            trials,
            random,
        )? {
            calculator.exchange(first, second);
            // The kinetic energy stays with the site, so that an exchange and its reversal change nothing.
            let ratio = (system.masses[second] / system.masses[first]).sqrt();
            state.velocities.swap(first, second);
            state.velocities[first] *= ratio;
            state.velocities[second] /= ratio;
            self.accepted += 1;
        }
        // That changes the momentum, and a thermostat would let the drift grow.
        super::state::remove_rigid_motion(system, &state.positions, &mut state.velocities)
    }
}
