//! Local minimisers. They see a list of vectors, and a function that gives a force on each.

mod descent;
mod fire;
mod relax;
mod vectors;

use nital_core::{Result, Vector, invalid};
use serde::{Deserialize, Serialize};

use crate::max_norm;
pub use relax::{Atoms, CellFreedom, Minimized, MinimizerSettings, minimize};
pub use vectors::{add_scaled, dot};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    /// Limited-memory BFGS
    #[default]
    Lbfgs,
    /// Conjugate gradients (Polak-Ribière)
    Cg,
    /// Damped dynamics (Bitzek et al. 2006)
    Fire,
}

pub trait Objective {
    /// Writes the negative gradient, and returns the energy.
    fn evaluate(&mut self, point: &[Vector], forces: &mut [Vector]) -> Result<f64>;

    /// The relative rounding error of one atom's energy.
    fn rounding(&self) -> f64;
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Converged once no force is longer than this.
    pub force: f64,
    pub evaluations: usize,
    /// The farthest that one vector moves in a step.
    pub step: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Converged,
    /// The caller's test said to stop.
    Abandoned,
    OutOfEvaluations,
    /// No step lowers the energy or the force any more.
    Stuck,
}

/// Where a minimiser has got to. It is a result only if it has converged.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Attempt {
    pub end: End,
    pub energy: f64,
    pub max_force: f64,
    pub evaluations: usize,
}

impl Attempt {
    pub fn converged(self) -> Result<Attempt> {
        let advice = match self.end {
            End::Converged => return Ok(self),
            End::OutOfEvaluations => "allow more with ‹max_evaluations›, or loosen ‹tolerance›",
            _ => "no step improves on that, so loosen ‹tolerance›",
        };
        Err(invalid!(
            "the minimisation did not converge: after {} evaluations the largest force is {:.2e} eV/Å; {advice}",
            self.evaluations,
            self.max_force
        ))
    }
}

/// Keeps its buffers between runs, since a search makes millions.
#[derive(Default)]
pub struct Minimizer {
    algorithm: Algorithm,
    forces: Vec<Vector>,
    descent: descent::Descent,
}

/// The state of one run, which the algorithms advance.
struct Run<'a> {
    objective: &'a mut dyn Objective,
    point: &'a mut [Vector],
    forces: &'a mut [Vector],
    limits: Limits,
    energy: f64,
    evaluations: usize,
}

impl Run<'_> {
    fn evaluate(&mut self) -> Result<()> {
        self.evaluations += 1;
        self.energy = self.objective.evaluate(self.point, self.forces)?;
        Ok(())
    }
}

impl Minimizer {
    pub fn new(algorithm: Algorithm) -> Self {
        Minimizer { algorithm, ..Minimizer::default() }
    }

    /// Sets the first guess of the inverse curvature, in Å²/eV. The default suits metals.
    pub fn with_compliance(mut self, compliance: f64) -> Self {
        self.descent.compliance = Some(compliance);
        self
    }

    pub fn minimize(
        &mut self,
        objective: &mut dyn Objective,
        point: &mut [Vector],
        limits: Limits,
    ) -> Result<Attempt> {
        self.minimize_unless(objective, point, limits, |_, _| false)
    }

    /// Gives up as soon as `hopeless(energy, forces)` is true.
    pub fn minimize_unless(
        &mut self,
        objective: &mut dyn Objective,
        point: &mut [Vector],
        limits: Limits,
        hopeless: impl FnMut(f64, &[Vector]) -> bool,
    ) -> Result<Attempt> {
        self.descent.restart();
        self.resume_unless(objective, point, limits, hopeless)
    }

    /// The same, with what L-BFGS has learnt of the curvature in the last run, which was of a like problem.
    pub fn resume_unless(
        &mut self,
        objective: &mut dyn Objective,
        point: &mut [Vector],
        limits: Limits,
        mut hopeless: impl FnMut(f64, &[Vector]) -> bool,
    ) -> Result<Attempt> {
        if self.forces.len() != point.len() || self.algorithm != Algorithm::Lbfgs {
            self.forces.resize(point.len(), Vector::zeros());
            self.descent.restart();
        }
        let mut fire = fire::Fire::default();
        let mut run =
            Run { objective, point, forces: &mut self.forces, limits, energy: 0.0, evaluations: 0 };
        run.evaluate()?;
        let end = loop {
            if !run.energy.is_finite() {
                break End::Stuck;
            } else if run
                .forces
                .iter()
                .all(|force| force.norm_squared() <= limits.force * limits.force)
            {
                break End::Converged;
            } else if run.evaluations >= limits.evaluations {
                break End::OutOfEvaluations;
            } else if hopeless(run.energy, run.forces) {
                break End::Abandoned;
            }
            let moved = match self.algorithm {
                Algorithm::Lbfgs => self.descent.lbfgs_step(&mut run)?,
                Algorithm::Cg => self.descent.conjugate_step(&mut run)?,
                Algorithm::Fire => fire.step(&mut run).map(|()| true)?,
            };
            if !moved {
                break End::Stuck;
            }
        };
        Ok(Attempt {
            end,
            energy: run.energy,
            max_force: max_norm(run.forces),
            evaluations: run.evaluations,
        })
    }
}
