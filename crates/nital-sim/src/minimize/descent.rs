//! L-BFGS and conjugate gradients, with the line search that they share.

use std::collections::VecDeque;
use std::mem::replace;

use nital_core::{Result, Vector};

use super::{Run, add_scaled, dot};
use crate::max_norm;
use crate::pairs::MANY_ATOMS;

/// The steps that L-BFGS remembers, and those for [`MANY_ATOMS`]. Each takes 48 bytes per atom.
const MEMORY: usize = 8;
const SHORT_MEMORY: usize = 2;
/// The first guess of the inverse curvature, in Å²/eV: that of a stiff metal.
const COMPLIANCE: f64 = 0.08;
const MAX_TRIALS: usize = 12;

/// A step, the fall of the forces across it, and the product of the two.
#[derive(Default)]
struct Secant {
    step: Vec<Vector>,
    change: Vec<Vector>,
    curvature: f64,
}

#[derive(Default)]
pub(super) struct Descent {
    pub compliance: Option<f64>,
    direction: Vec<Vector>,
    old_forces: Vec<Vector>,
    history: VecDeque<Secant>,
    spare: Vec<Secant>,
    /// The multiple of the direction, or for L-BFGS of the force, to try first.
    scale: f64,
    /// Whether there is no earlier step to build on.
    fresh: bool,
}

impl Descent {
    pub fn restart(&mut self) {
        self.spare.extend(self.history.drain(..));
        (self.scale, self.fresh) = (self.compliance.unwrap_or(COMPLIANCE), true);
    }

    /// After a failed search, tries once more along the force; says whether that is worth it.
    fn recover(&mut self) -> bool {
        let had_history = !self.fresh;
        self.restart();
        had_history
    }

    pub fn lbfgs_step(&mut self, run: &mut Run) -> Result<bool> {
        run.forces.clone_into(&mut self.direction);
        let mut weights = [0.0; MEMORY];
        for (secant, weight) in self.history.iter().zip(&mut weights).rev() {
            *weight = dot(&secant.step, &self.direction) / secant.curvature;
            add_scaled(&mut self.direction, -*weight, &secant.change);
        }
        self.direction.iter_mut().for_each(|vector| *vector *= self.scale);
        for (secant, weight) in self.history.iter().zip(weights) {
            let correction = weight - dot(&secant.change, &self.direction) / secant.curvature;
            add_scaled(&mut self.direction, correction, &secant.step);
        }
        let Some(length) = self.search(run, 1.0, None)? else { return Ok(self.recover()) };

        // These two become the new secant, and take over the buffers of an old one.
        let (step, change) = (&mut self.direction, &mut self.old_forces);
        if length != 1.0 {
            step.iter_mut().for_each(|vector| *vector *= length);
        }
        add_scaled(change, -1.0, run.forces);
        let curvature = dot(step, change);
        if curvature > 0.0 {
            self.scale = curvature / dot(change, change);
            let memory = if run.point.len() > MANY_ATOMS { SHORT_MEMORY } else { MEMORY };
            let old = if self.history.len() == memory {
                self.history.pop_front()
            } else {
                self.spare.pop()
            };
            let old = old.unwrap_or_default();
            self.history.push_back(Secant {
                step: replace(step, old.step),
                change: replace(change, old.change),
                curvature,
            });
        } else {
            // The energy curves downwards here, as past an instability: go on more boldly.
            self.scale *= 2.0;
        }
        self.fresh = false;
        Ok(true)
    }

    pub fn conjugate_step(&mut self, run: &mut Run) -> Result<bool> {
        if self.fresh {
            run.forces.clone_into(&mut self.direction);
        }
        let Some(length) = self.search(run, self.scale, Some(0.1))? else {
            return Ok(self.recover());
        };
        let before = dot(&self.old_forces, &self.old_forces);
        let memory =
            ((dot(run.forces, run.forces) - dot(run.forces, &self.old_forces)) / before).max(0.0);
        self.direction
            .iter_mut()
            .zip(run.forces.iter())
            .for_each(|(vector, force)| *vector = *vector * memory + force);
        (self.scale, self.fresh) = (length, false);
        Ok(true)
    }

    /// Moves along the direction, first by `length` times it, until the energy has fallen and, if
    /// `flatness` is given, the slope is within that fraction of the first. Returns the length,
    /// or `None` with the run back where it was.
    ///
    /// Near a minimum, energies differ by less than their rounding. Slopes then decide alone.
    fn search(&mut self, run: &mut Run, length: f64, flatness: Option<f64>) -> Result<Option<f64>> {
        let (start, first_slope) = (run.energy, dot(run.forces, &self.direction));
        if first_slope <= 0.0 || first_slope.is_nan() {
            return Ok(None);
        }
        run.forces.clone_into(&mut self.old_forces);
        let noise = 4.0 * run.objective.rounding() * start.abs() / (run.point.len() as f64).sqrt();
        let longest = run.limits.step / max_norm(&self.direction);
        let (mut length, mut moved) = (length.min(longest), 0.0);
        // Lengths and slopes known to be short of the minimum, and past it.
        let (mut short, mut past) = ((0.0, first_slope), None);
        for _ in 0..MAX_TRIALS {
            add_scaled(run.point, length - moved, &self.direction);
            moved = length;
            run.evaluate()?;
            let slope = dot(run.forces, &self.direction);
            let lower =
                run.energy < start - noise || (run.energy <= start + noise && slope > -first_slope);
            let flat = flatness.is_none_or(|flatness| {
                slope.abs() <= flatness * first_slope || (slope > 0.0 && length >= longest)
            });
            if lower && flat {
                return Ok(Some(length));
            }
            let before = short;
            if lower && slope > 0.0 {
                short = (length, slope);
            } else {
                past = Some((length, slope));
            }
            let zero = |a: (f64, f64), b: (f64, f64)| a.1 / (a.1 - b.1);
            length = match past {
                Some(past) if past.1 < 0.0 => {
                    short.0 + (past.0 - short.0) * zero(short, past).clamp(0.05, 0.95)
                }
                Some(past) => short.0 + (past.0 - short.0) * 0.3,
                None if short.1 < before.1 => (before.0
                    + (short.0 - before.0) * zero(before, short))
                .min(8.0 * length)
                .min(longest),
                None => (4.0 * length).min(longest),
            };
        }
        add_scaled(run.point, -moved, &self.direction);
        run.forces.copy_from_slice(&self.old_forces);
        run.energy = start;
        Ok(None)
    }
}
