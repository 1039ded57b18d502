//! The fast inertial relaxation engine (Bitzek et al. 2006), with unit masses.

use nital_core::{Result, Vector};

use super::{Run, add_scaled, dot};
use crate::max_norm;

const FIRST_TIMESTEP: f64 = 0.05;
const MAX_TIMESTEP: f64 = 0.4;
const FIRST_MIXING: f64 = 0.1;
/// Downhill steps before the timestep grows.
const PATIENCE: usize = 5;

pub(super) struct Fire {
    velocities: Vec<Vector>,
    timestep: f64,
    mixing: f64,
    downhill: usize,
}

impl Default for Fire {
    fn default() -> Self {
        Fire { velocities: Vec::new(), timestep: FIRST_TIMESTEP, mixing: FIRST_MIXING, downhill: 0 }
    }
}

impl Fire {
    pub fn step(&mut self, run: &mut Run) -> Result<()> {
        self.velocities.resize(run.point.len(), Vector::zeros());
        if dot(&self.velocities, run.forces) >= 0.0 {
            let speed_per_force =
                (dot(&self.velocities, &self.velocities) / dot(run.forces, run.forces)).sqrt();
            self.velocities.iter_mut().for_each(|velocity| *velocity *= 1.0 - self.mixing);
            add_scaled(&mut self.velocities, self.mixing * speed_per_force, run.forces);
            self.downhill += 1;
            if self.downhill > PATIENCE {
                self.timestep = (self.timestep * 1.1).min(MAX_TIMESTEP);
                self.mixing *= 0.99;
            }
        } else {
            self.velocities.fill(Vector::zeros());
            (self.timestep, self.mixing, self.downhill) = (self.timestep / 2.0, FIRST_MIXING, 0);
        }
        add_scaled(&mut self.velocities, self.timestep, run.forces);
        add_scaled(
            run.point,
            self.timestep.min(run.limits.step / max_norm(&self.velocities)),
            &self.velocities,
        );
        run.evaluate()
    }
}
