//! The state of a run, and thermal velocities to start one.

use nital_core::units::{ACCELERATION, BOLTZMANN};
use nital_core::{Cell, Matrix, Result, Vector, invalid, random};
use serde::{Deserialize, Serialize};

use super::chain::Chain;
use super::settings::{DynamicsSettings, Ensemble};
use crate::System;

/// All that changes in a run, and so all that a checkpoint needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub step: u64,
    pub cell: Option<Cell>,
    /// Never wrapped into the cell.
    pub positions: Vec<Vector>,
    /// In Å/ps.
    pub velocities: Vec<Vector>,
    pub(super) thermostat: Chain,
    pub(super) barostat_chain: Chain,
    /// The cell's strain rate along x, y and z, in 1/ps.
    pub(super) strain_rate: Vector,
}

impl State {
    pub fn new(positions: Vec<Vector>, cell: Option<Cell>, velocities: Vec<Vector>) -> State {
        let (thermostat, barostat_chain) = Default::default();
        State {
            step: 0,
            cell,
            positions,
            velocities,
            thermostat,
            barostat_chain,
            strain_rate: Vector::zeros(),
        }
    }

    /// Atoms with Gaussian velocities at exactly this temperature, for a run with these settings.
    /// Unless some are fixed they have no drift, and a free cluster has no spin.
    pub fn thermal(
        system: &System,
        settings: &DynamicsSettings,
        positions: Vec<Vector>,
        cell: Option<Cell>,
        temperature: f64,
        seed: u64,
    ) -> Result<State> {
        let random = &mut random::stream(seed, &[0]);
        let masses = &system.masses;
        let mut velocities: Vec<Vector> =
            masses.iter().map(|mass| random::normal_vector(random) / mass.sqrt()).collect();
        match &system.fixed {
            Some(fixed) => fixed.clear(&mut velocities),
            None => remove_rigid_motion(system, &positions, &mut velocities)?,
        }
        let twice_kinetic =
            |(velocity, mass): (&Vector, &f64)| mass * velocity.norm_squared() / ACCELERATION;
        let doubled: f64 = velocities.iter().zip(masses).map(twice_kinetic).sum();
        let wanted = degrees_of_freedom(system, settings) * BOLTZMANN * temperature;
        let can_move = doubled > 0.0 && (masses.len() > 1 || system.fixed.is_some());
        let scale = if can_move { (wanted / doubled).sqrt() } else { 0.0 };
        Ok(State::new(
            positions,
            cell,
            velocities.iter().map(|velocity| velocity * scale).collect(),
        ))
    }
}

/// Takes away the drift, and the spin of a free cluster.
pub(super) fn remove_rigid_motion(
    system: &System,
    positions: &[Vector],
    velocities: &mut [Vector],
) -> Result<()> {
    let masses = &system.masses;
    let mean = |vectors: &[Vector]| {
        vectors.iter().zip(masses).map(|(vector, mass)| vector * *mass).sum::<Vector>()
            / masses.iter().sum::<f64>()
    };
    let drift = mean(velocities);
    let center = mean(positions);
    let mut inertia = Matrix::zeros();
    let mut momentum = Vector::zeros();
    if !system.periodic {
        for ((position, velocity), &mass) in positions.iter().zip(&*velocities).zip(masses) {
            let arm = position - center;
            inertia += (Matrix::identity() * arm.norm_squared() - arm * arm.transpose()) * mass;
            momentum += arm.cross(velocity) * mass;
        }
    }
    // A linear cluster has no inertia about its axis, and no spin about it either.
    let spin = inertia.pseudo_inverse(1e-6).map_err(|cause| invalid!("{cause}"))? * momentum;
    for (velocity, position) in velocities.iter_mut().zip(positions) {
        *velocity -= drift + spin.cross(&(position - center));
    }
    Ok(())
}

/// The coordinates that share the kinetic energy: all that are free, less the motions that the run
/// conserves. Those are the drift, and the spin of a free cluster. Langevin's friction and fixed
/// atoms conserve neither. Indenters turn a cluster, and as in LAMMPS its drift does not count.
pub fn degrees_of_freedom(system: &System, settings: &DynamicsSettings) -> f64 {
    let coordinates = 3 * system.len();
    let count = match &system.fixed {
        Some(fixed) => fixed.free_coordinates(),
        None if settings.ensemble == Ensemble::Langevin || system.len() == 1 => coordinates,
        None if system.periodic || settings.has_external_forces() => coordinates - 3,
        None => coordinates - 6,
    };
    // A dimer has its one vibration.
    count.max(1) as f64
}
