//! The nearest minimum of atoms, and perhaps of their cell.

use nital_core::{Cell, Matrix, Progress, Result, Settings, Vector, ensure, units};
use serde::{Deserialize, Serialize};

use super::{Algorithm, Attempt, End, Limits, Minimizer, Objective};
use crate::{Calculator, Precision, System, Wanted};

/// The force in eV/Å down to which mixed precision leads the way.
const MIXED_TOLERANCE: f64 = 2e-4;
/// The farthest that an atom moves in one step, in Å.
const STEP: f64 = 0.1;
/// The force calls of damped dynamics after which a tolerance counts as out of reach.
const MAX_RESCUE: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CellFreedom {
    Fixed,
    /// The volume changes, and the shape stays
    Isotropic,
    /// The cell stretches along x, y and z independently
    Axes,
    /// Lengths and angles change
    Full,
}

impl CellFreedom {
    /// The part of a tensor that the cell may follow. Open directions take no part.
    pub fn project(self, tensor: &Matrix, cell: &Cell) -> Matrix {
        let reduced = cell.reduced().vectors;
        let open = (0..3)
            .filter(|&axis| !cell.periodic[axis])
            .map(|axis| reduced.column(axis) * reduced.column(axis).transpose());
        let periodic = Matrix::identity() - open.sum::<Matrix>();
        let within = periodic * (tensor + tensor.transpose()) / 2.0 * periodic;
        match self {
            CellFreedom::Fixed => Matrix::zeros(),
            CellFreedom::Isotropic => periodic * (within.trace() / periodic.trace()),
            CellFreedom::Axes => Matrix::from_diagonal(&within.diagonal()),
            CellFreedom::Full => within,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MinimizerSettings {
    /// The algorithm.
    pub minimizer: Algorithm,
    /// The largest force that may remain, in eV/Å
    pub tolerance: f64,
    /// How the periodic cell may change
    pub cell: CellFreedom,
    /// The pressure on a free cell, in GPa
    pub pressure: f64,
    /// The force calls after which it gives up.
    pub max_evaluations: usize,
}

impl Default for MinimizerSettings {
    fn default() -> Self {
        MinimizerSettings {
            minimizer: Algorithm::Lbfgs,
            tolerance: 1e-6,
            cell: CellFreedom::Fixed,
            pressure: 0.0,
            max_evaluations: 100_000,
        }
    }
}

impl Settings for MinimizerSettings {
    fn check(&self) -> Result<()> {
        ensure!(
            self.tolerance > 0.0 && self.pressure.is_finite(),
            "‹tolerance› must be positive and ‹pressure› finite"
        );
        ensure!(
            self.cell != CellFreedom::Fixed || self.pressure == 0.0,
            "‹pressure› needs a free cell; add ‹cell›"
        );
        Ok(())
    }
}

pub struct Minimized {
    pub positions: Vec<Vector>,
    pub cell: Option<Cell>,
    /// With the work against the pressure, if there is any.
    pub energy: f64,
    pub evaluations: usize,
}

/// The energy as a function of positions, in a fixed cell.
pub struct Atoms<'a> {
    pub calculator: &'a mut dyn Calculator,
    pub cell: Option<Cell>,
}

impl Objective for Atoms<'_> {
    fn evaluate(&mut self, point: &[Vector], forces: &mut [Vector]) -> Result<f64> {
        Ok(self.calculator.compute(point, self.cell.as_ref(), forces, Wanted::ENERGY)?.energy)
    }

    fn rounding(&self) -> f64 {
        self.calculator.rounding()
    }
}

/// The enthalpy as a function of unstrained positions, followed by the three columns of the
/// strain times `length`. That length makes the cell about as stiff as an atom.
struct AtomsAndCell<'a> {
    calculator: &'a mut dyn Calculator,
    cell: Cell,
    settings: &'a MinimizerSettings,
    length: f64,
}

impl AtomsAndCell<'_> {
    fn strained(&self, point: &[Vector]) -> (Vec<Vector>, Cell, Matrix) {
        let (atoms, strain) = point.split_at(point.len() - 3);
        let stretch = Matrix::identity() + Matrix::from_columns(strain) / self.length;
        let positions = atoms
            .iter()
            .map(|atom| self.cell.origin + stretch * (atom - self.cell.origin))
            .collect();
        (positions, self.cell.deformed(&stretch), stretch)
    }
}

impl Objective for AtomsAndCell<'_> {
    fn evaluate(&mut self, point: &[Vector], forces: &mut [Vector]) -> Result<f64> {
        let (positions, cell, stretch) = self.strained(point);
        let (on_atoms, on_cell) = forces.split_at_mut(positions.len());
        let totals = self.calculator.compute(&positions, Some(&cell), on_atoms, Wanted::ALL)?;
        on_atoms.iter_mut().for_each(|force| *force = stretch * *force);
        let work = self.settings.pressure / units::GPA * cell.volume();
        let unstretch = nital_core::invert(&stretch, "the strain of the cell")?;
        let excess = (totals.virial - Matrix::identity() * work) * unstretch;
        let pull = self.settings.cell.project(&excess, &self.cell) / self.length;
        on_cell
            .iter_mut()
            .zip(pull.column_iter())
            .for_each(|(force, column)| *force = column.into());
        Ok(totals.energy + work)
    }

    fn rounding(&self) -> f64 {
        self.calculator.rounding()
    }
}

/// One minimisation. A table may have small steps in its energy, at which a line search sticks
/// although the forces still lead on. So if it `must_converge`, damped dynamics takes over there,
/// which follows the forces alone.
fn descend(
    minimizer: &mut Minimizer,
    objective: &mut dyn Objective,
    point: &mut [Vector],
    limits: Limits,
    must_converge: bool,
    progress: &dyn Progress,
) -> Result<Attempt> {
    let stop = |_: f64, _: &[Vector]| progress.check().is_err();
    let first = minimizer.minimize_unless(objective, point, limits, stop)?;
    if !(must_converge && first.end == End::Stuck && first.energy.is_finite()) {
        return Ok(first);
    }
    let evaluations = limits.evaluations.saturating_sub(first.evaluations).min(MAX_RESCUE);
    let rest = Limits { evaluations, ..limits };
    let second = Minimizer::new(Algorithm::Fire).minimize_unless(objective, point, rest, stop)?;
    let end = if second.end == End::OutOfEvaluations { End::Stuck } else { second.end };
    Ok(Attempt { end, evaluations: first.evaluations + second.evaluations, ..second })
}

/// Descends in mixed precision, and finishes in f64. Not converging is an error.
pub fn minimize(
    system: &System,
    positions: &[Vector],
    cell: Option<&Cell>,
    settings: &MinimizerSettings,
    progress: &dyn Progress,
) -> Result<Minimized> {
    settings.check()?;
    if settings.cell != CellFreedom::Fixed {
        ensure!(system.periodic, "only a periodic cell can relax");
        system.potential.require_stress("relaxing the cell")?;
    }
    let mut relaxed = Minimized {
        positions: positions.to_vec(),
        cell: cell.copied(),
        energy: 0.0,
        evaluations: 0,
    };
    let mut minimizer = Minimizer::new(settings.minimizer);
    for precision in [Precision::Mixed, Precision::Double] {
        let is_last = precision == Precision::Double;
        let force =
            if is_last { settings.tolerance } else { settings.tolerance.max(MIXED_TOLERANCE) };
        let left = settings.max_evaluations.saturating_sub(relaxed.evaluations);
        let limits =
            Limits { force, evaluations: if is_last { left } else { left / 2 }, step: STEP };
        let calculator = &mut *system.calculator(precision);
        let mut attempt = match relaxed.cell.filter(|_| settings.cell != CellFreedom::Fixed) {
            None => descend(
                &mut minimizer,
                &mut Atoms { calculator, cell: relaxed.cell },
                &mut relaxed.positions,
                limits,
                is_last,
                progress,
            )?,
            Some(cell) => {
                let mut objective = AtomsAndCell {
                    calculator,
                    cell,
                    settings,
                    length: 2.0 * (positions.len() as f64).sqrt(),
                };
                relaxed.positions.extend([Vector::zeros(); 3]);
                let attempt = descend(
                    &mut minimizer,
                    &mut objective,
                    &mut relaxed.positions,
                    limits,
                    is_last,
                    progress,
                )?;
                let (positions, cell, _) = objective.strained(&relaxed.positions);
                (relaxed.positions, relaxed.cell) = (positions, Some(cell));
                attempt
            }
        };
        progress.check()?;
        relaxed.evaluations += attempt.evaluations;
        attempt.evaluations = relaxed.evaluations;
        if is_last {
            relaxed.energy = attempt.converged()?.energy;
        }
    }
    Ok(relaxed)
}
