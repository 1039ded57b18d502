//! A catalogue of the soft spots of an undeformed glass.
//!
//! Each spot has a nonlinear mode, and from that an estimate of the strain at which it fails, for any
//! direction at once. The spots that are due first in a direction are then tried in a ball of atoms, since
//! many only bend where the estimate has them snap.

mod analysis;
mod ball;
mod mode;
mod search;
mod shells;

use nital_core::{Matrix, Progress, Result, Vector};
use nital_sim::minimize::add_scaled;
use nital_sim::{Hessian, System};

use crate::elastic::{Elasticity, strain_forces, unit_strains};
use crate::{Direction, Glass};
pub use analysis::{Analysis, DIRECTED, Outlook, Spot, UNDIRECTED};
use ball::{Ball, Failure};
use mode::Mode;
use search::{Probing, Search};
use shells::Shells;

/// The spots that are tried for one direction, and for the weakest of all.
const TRIED: usize = 10;
const TRIED_FOR_WEAKEST: usize = 4;
/// The share of a spot's weakness that counts in any direction, since its mode turns under strain.
const TURNING: f64 = 0.3;
/// No spot is tried beyond this strain, by which a glass flows.
const MOST_STRAIN: f64 = 0.04;
/// A spot that no ball has been seen to fail counts as failing at no less than this many times its estimate.
const DOUBT: f64 = 2.0;
/// And at no less than this many times the strain up to which its ball has held.
const HELD: f64 = 1.05;

struct Catalogue<'a> {
    shells: Shells<'a>,
    system: &'a System,
    probing: Probing,
    strain_forces: Vec<Vec<Vector>>,
    /// The weakest first.
    modes: Vec<Mode>,
    balls: Vec<Option<Ball>>,
}

/// What one spot does under one load.
#[derive(Clone)]
pub struct Fate {
    /// Its place among the modes.
    pub spot: usize,
    /// The row of the atom that moves most.
    pub center: usize,
    /// From its mode alone; infinite if the load steadies it.
    pub estimate: f64,
    /// The best guess at the strain at which it fails.
    pub strain: f64,
    /// If its ball was seen to fail: rows, with their D²min scaled to a peak of 1.
    pub d2min: Option<Vec<(usize, f64)>>,
}

/// A direction, with what it does to the undeformed sample.
struct Load {
    /// With free sides, what those do is part of it.
    pub gradient: Matrix,
    pub velocity: Vec<Vector>,
}

impl<'a> Catalogue<'a> {
    pub fn new(
        glass: &'a Glass,
        system: &'a System,
        hessian: &dyn Hessian,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let shells = Shells::new(glass)?;
        let strain_forces = strain_forces(hessian)?;
        let probing = Probing::new(&shells, hessian, &strain_forces, seed)?;
        let (modes, balls) =
            Search { shells: &shells, system, hessian, probing: &probing, progress }
                .run()?
                .into_iter()
                .unzip();
        Ok(Catalogue { shells, system, probing, strain_forces, modes, balls })
    }

    pub fn load(&self, direction: Direction) -> Result<Load> {
        let velocities = &self.probing.fields;
        let gradient = match direction.axis() {
            Some(axis) => {
                let elasticity = Elasticity::new(
                    self.shells.glass,
                    self.system,
                    &self.strain_forces,
                    velocities,
                )?;
                elasticity.uniaxial_strain(axis)? * direction.0.trace()
            }
            None => direction.0.symmetric_part(),
        };
        let mut velocity = vec![Vector::zeros(); self.system.len()];
        for (strain, field) in unit_strains().iter().zip(velocities) {
            add_scaled(&mut velocity, gradient.dot(strain) / strain.norm_squared(), field);
        }
        Ok(Load { gradient, velocity })
    }

    /// The shear in which a spot fails soonest.
    pub fn weakest_direction(&self, spot: usize) -> Direction {
        Direction::normalized(self.modes[spot].shear_softening())
    }

    /// Tries the first few of `due`, which are spots with their rates of softening. Returns all, soonest first.
    fn try_spots(
        &self,
        mut due: Vec<(usize, f64)>,
        count: usize,
        mut fail: impl FnMut(usize, &Ball, f64, f64) -> Result<Option<Failure>>,
    ) -> Result<Vec<Fate>> {
        let hope = |&(spot, rate): &(usize, f64)| rate + TURNING * self.modes[spot].weakness();

        due.sort_by(|a, b| hope(b).total_cmp(&hope(a)));
        let mut fates = Vec::new();
        let mut soonest = MOST_STRAIN;
        let mut tried = 0;
        for entry @ (spot, rate) in due {
            let estimate = if rate > 0.0 { 1.0 / rate } else { f64::INFINITY };
            let mut fate = Fate {
                spot,
                center: self.modes[spot].center(),
                estimate,
                strain: DOUBT * estimate,
                d2min: None,
            };
            if let Some(ball) = self.balls[spot].as_ref().filter(|_| tried < count) {
                tried += 1;
                let limit = soonest;
                match fail(spot, ball, 1.0 / hope(&entry).max(1.0 / limit), limit)? {
                    Some(Failure { strain, d2min }) => {
                        soonest = soonest.min(strain);
                        fate = Fate { center: d2min[0].0, strain, d2min: Some(d2min), ..fate };
                    }
                    None => fate.strain = fate.strain.max(limit * HELD),
                }
            }
            fates.push(fate);
        }
        fates.sort_by(|a, b| a.strain.total_cmp(&b.strain));
        Ok(fates)
    }

    /// All spots under one load, soonest first.
    pub fn fates(&self, load: &Load) -> Result<Vec<Fate>> {
        let due =
            self.modes.iter().map(|mode| mode.softening.dot(&load.gradient)).enumerate().collect();
        self.try_spots(due, TRIED, |_, ball, expected, limit| {
            ball.fail(&self.shells, self.system, (&load.gradient, &load.velocity), expected, limit)
        })
    }

    /// All spots, each in its own weakest direction, soonest first.
    pub fn weakest_fates(&self) -> Result<Vec<Fate>> {
        let due = self.modes.iter().map(Mode::weakness).enumerate().collect();
        self.try_spots(due, TRIED_FOR_WEAKEST, |spot, ball, expected, limit| {
            let load = self.load(self.weakest_direction(spot))?;
            ball.fail(&self.shells, self.system, (&load.gradient, &load.velocity), expected, limit)
        })
    }
}
