//! Athermal quasistatic shear. An event is a fall of the stress between consecutive multiples of
//! the strain step.
//!
//! The default takes many steps at a stride. Over n steps the stress rises by at most n times the
//! elastic rise of one, so a stride that gains more than n − 1 of those can hide no fall. Any other
//! is halved, down to single steps, which are the paper's own.

use std::cell::Cell as Flag;
use std::collections::VecDeque;

use nital_core::{Cell, Frame, Matrix, Progress, Result, Settings, Vector, ensure};
use nital_descriptors::d2min;
use nital_sim::minimize::{Limits, Minimizer, Objective, add_scaled, dot};
use nital_sim::{Calculator, Potential, Precision, Wanted, max_norm, stress};
use serde::{Deserialize, Serialize};

use crate::{Direction, Glass};

pub const PAPER_STEP: f64 = 1e-5;
/// The atoms that are kept of each event.
pub const TOP: usize = 50;
const MAX_STRIDE: u64 = 64;
/// The elastic rises of one step that a stride may fall short by. One would be the limit, if the
/// elastic rise were known exactly.
const SHORTFALL: f64 = 0.7;
/// The minimiser's longest step in Å, until an atom has moved as far as the second, and from then
/// on. Long steps would leap over the low barriers that still hold a soft spot. A stride
/// in which an atom strays that far from its predicted place is given up at once.
const STEPS: [f64; 2] = [5e-4, 0.02];
/// Force calls for one minimisation, the passes in mixed precision, and the least force in eV/Å
/// that those can reach.
const MAX_EVALUATIONS: usize = 20_000;
const MIXED_PASSES: usize = 5;
const MIXED_FLOOR: f64 = 5e-6;
/// The share of the tolerance that may remain of the force along the atoms' non-affine motion. It
/// is spread thinly over many atoms, and yet it is what the error of the stress depends on.
const ALONG: f64 = 0.2;
/// The force calls spent on that alone, after which rounding is what keeps it up.
const PATIENCE: usize = 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StepSettings {
    /// Minimise after every step of this strain, as the paper does with 1e-5. `None` is the same events, by longer strides
    pub step: Option<f64>,
    /// Give up if there is no event by this strain
    pub max_strain: f64,
    /// Go on to this strain, and list every event
    pub until: Option<f64>,
    /// The largest force that may remain, in eV/Å. `None` is 1e-5, or less with a smaller --step
    pub tolerance: Option<f64>,
    /// The radius of the neighbourhood for D²min, in Å
    pub d2min_cutoff: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// The first strain after the fall, and the fall in GPa.
    pub strain: f64,
    pub stress_drop: f64,
    /// The rows with the highest D²min, in falling order.
    pub top: Vec<usize>,
    pub top_d2min: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shearing {
    pub direction: Direction,
    /// Strain, and the stress σ:G in GPa.
    pub curve: Vec<[f64; 2]>,
    pub events: Vec<Event>,
    /// Strains at which the stress rose by less than half its elastic rise, without falling.
    pub small_jumps: Vec<f64>,
    /// Of each atom in the first event, in Å².
    pub d2min: Vec<f32>,
    pub force_calls: usize,
}

/// A minimum after a whole number of steps.
#[derive(Clone)]
struct Point {
    step: u64,
    cell: Cell,
    positions: Vec<Vector>,
    stress: f64,
}

/// Mixed-precision forces plus their error at a nearby point, so that the minimum is that of f64.
struct Corrected<'a> {
    calculator: &'a mut dyn Calculator,
    cell: Cell,
    error: &'a [Vector],
    start: &'a [Vector],
    affine: &'a [Vector],
    /// The farthest that any atom is from `start`, and the force along the motion from `affine`.
    strayed: &'a Flag<f64>,
    along: &'a Flag<f64>,
}

/// The size of the forces' part along the motion from `affine` to `point`.
fn force_along(affine: &[Vector], point: &[Vector], forces: &[Vector]) -> f64 {
    let moves = point.iter().zip(affine).map(|(now, then)| now - then).zip(forces);
    let (work, square) = moves.fold((0.0, 0.0), |(work, square), (moved, force)| {
        (work + moved.dot(force), square + moved.norm_squared())
    });
    work.abs() / square.sqrt().max(f64::MIN_POSITIVE)
}

impl Objective for Corrected<'_> {
    fn evaluate(&mut self, point: &[Vector], forces: &mut [Vector]) -> Result<f64> {
        let energy =
            self.calculator.compute(point, Some(&self.cell), forces, Wanted::ENERGY)?.energy;
        add_scaled(forces, 1.0, self.error);
        self.strayed.set(
            point
                .iter()
                .zip(self.start)
                .map(|(now, then)| (now - then).norm_squared())
                .fold(0.0, f64::max)
                .sqrt(),
        );
        self.along.set(force_along(self.affine, point, forces));
        Ok(energy - dot(self.error, point) + dot(self.error, self.start))
    }

    fn rounding(&self) -> f64 {
        self.calculator.rounding()
    }
}

struct Shearer<'a> {
    glass: &'a Glass,
    direction: Direction,
    step: f64,
    tolerance: f64,
    mixed: Box<dyn Calculator>,
    exact: Box<dyn Calculator>,
    minimizer: Minimizer,
    force_calls: usize,
}

impl Shearer<'_> {
    fn deformation(&self, step: u64) -> Matrix {
        Matrix::identity() + self.direction.0 * (step as f64 * self.step)
    }

    /// The positions of a minimum, deformed affinely to another step.
    fn carry(&self, from: &Point, step: u64) -> Result<Vec<Vector>> {
        let undo = nital_core::invert(&self.deformation(from.step), "the deformation")?;
        let map = self.deformation(step) * undo;
        Ok(from.positions.iter().map(|position| map * position).collect())
    }

    /// The minimum at `step` from `start`, or `None` if atoms jump where they may not.
    fn settle(
        &mut self,
        affine: &[Vector],
        start: &[Vector],
        step: u64,
        may_jump: bool,
    ) -> Result<Option<Point>> {
        let cell =
            Cell { vectors: self.deformation(step) * self.glass.cell.vectors, ..self.glass.cell };
        let (mut positions, mut error, mut rough) =
            (start.to_vec(), start.to_vec(), start.to_vec());
        let (strayed, along) = (&Flag::new(0.0), &Flag::new(0.0));
        for pass in 0.. {
            let virial =
                self.exact.compute(&positions, Some(&cell), &mut error, Wanted::ALL)?.virial;
            if max_norm(&error) <= self.tolerance
                && (pass >= MIXED_PASSES
                    || force_along(affine, &positions, &error) <= 2.0 * ALONG * self.tolerance)
            {
                return Ok(Some(Point {
                    step,
                    cell,
                    positions,
                    stress: stress(&virial, &cell).dot(&self.direction.0),
                }));
            }
            // Where the correction does not settle, f64 takes over.
            let is_mixed = pass < MIXED_PASSES;
            let (calculator, force, evaluations) = if is_mixed {
                self.mixed.compute(&positions, Some(&cell), &mut rough, Wanted::default())?;
                add_scaled(&mut error, -1.0, &rough);
                (&mut *self.mixed, MIXED_FLOOR.max(0.7 * self.tolerance), MAX_EVALUATIONS / 10)
            } else {
                error.fill(Vector::zeros());
                (&mut *self.exact, 0.9 * self.tolerance, MAX_EVALUATIONS)
            };
            let is_falling = strayed.get() > STEPS[1] || !is_mixed;
            let limits = Limits {
                force: if is_mixed { 0.0 } else { force },
                evaluations,
                step: if is_falling { STEPS[1] } else { STEPS[0] },
            };
            let objective =
                &mut Corrected { calculator, cell, error: &error, start, affine, strayed, along };
            // The force along the motion can pass through zero by chance, so it must stay small.
            let (most_along, mut calm, mut settled) =
                (ALONG * self.tolerance.max(MIXED_FLOOR), 0, 0);
            let attempt =
                self.minimizer.resume_unless(objective, &mut positions, limits, |_, forces| {
                    calm = if along.get() <= most_along { calm + 1 } else { 0 };
                    settled = if max_norm(forces) <= force { settled + 1 } else { 0 };
                    (strayed.get() > STEPS[1] && !(is_falling && may_jump))
                        || (is_mixed && settled > 0 && (calm >= 3 || settled > PATIENCE))
                })?;
            self.force_calls += attempt.evaluations + 2;
            if strayed.get() > STEPS[1] && !may_jump {
                break;
            } else if !is_mixed {
                attempt.converged().map(drop)?;
            }
        }
        Ok(None)
    }

    /// The event between two minima, and each atom's D²min.
    fn event(&self, before: &Point, after: &Point, cutoff: f64) -> Result<(Event, Vec<f64>)> {
        let frame = |point: &Point| Frame {
            cell: Some(point.cell),
            positions: point.positions.clone(),
            ..self.glass.frame()
        };
        let values = d2min(&frame(after), &frame(before), cutoff)?;
        let mut top: Vec<usize> = (0..values.len()).collect();
        top.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        top.truncate(TOP);
        let top_d2min = top.iter().map(|&atom| values[atom]).collect();
        Ok((
            Event {
                strain: self.strain(after.step),
                stress_drop: before.stress - after.stress,
                top,
                top_d2min,
            },
            values,
        ))
    }

    fn strain(&self, step: u64) -> f64 {
        (step as f64 * self.step * 1e12).round() / 1e12
    }
}

impl Default for StepSettings {
    fn default() -> Self {
        StepSettings {
            step: None,
            max_strain: 0.1,
            until: None,
            tolerance: None,
            d2min_cutoff: 3.8,
        }
    }
}

impl Settings for StepSettings {
    fn check(&self) -> Result<()> {
        let (step, limit) =
            (self.step.unwrap_or(PAPER_STEP), self.until.unwrap_or(self.max_strain));
        ensure!(
            (1e-8..=0.01).contains(&step) && (step..=1.0).contains(&limit),
            "‹step› must be 1e-8 to 0.01, and the last strain between that and 1"
        );
        // One step changes the forces by a few times its strain in eV/Å. A looser tolerance would
        // leave steps unrelaxed, and their later relaxation would pass for an event.
        ensure!(
            self.tolerance.is_none_or(|tolerance| (1e-9..=step).contains(&tolerance)),
            "‹tolerance› must be between 1e-9 and the step, {step}"
        );
        ensure!(self.d2min_cutoff > 0.0, "‹d2min_cutoff› must be positive");
        Ok(())
    }
}

pub(crate) fn shear_glass(
    glass: &Glass,
    potential: &Potential,
    direction: Direction,
    settings: &StepSettings,
    progress: &dyn Progress,
) -> Result<Shearing> {
    settings.check()?;
    potential.require_stress("a shear")?;
    let (system, step, is_literal) =
        (glass.system(potential)?, settings.step.unwrap_or(PAPER_STEP), settings.step.is_some());
    let (mixed, exact) =
        (system.calculator(Precision::Mixed), system.calculator(Precision::Double));
    let mut shearer = Shearer {
        glass,
        direction,
        step,
        tolerance: settings.tolerance.unwrap_or(step.min(PAPER_STEP)),
        mixed,
        exact,
        minimizer: Minimizer::default(),
        force_calls: 0,
    };
    let limit = settings.until.unwrap_or(settings.max_strain);
    let last = (limit / step).round() as u64;
    let mut point =
        shearer.settle(&glass.positions, &glass.positions, 0, true)?.expect("the atoms may jump");
    let mut found = Shearing {
        direction,
        curve: vec![[0.0, point.stress]],
        events: Vec::new(),
        small_jumps: Vec::new(),
        d2min: Vec::new(),
        force_calls: 0,
    };
    // The non-affine move of one step, the latest rises per step, and the end of a stride that failed.
    let (mut velocity, mut rises, mut suspect) =
        (vec![Vector::zeros(); system.len()], VecDeque::<f64>::new(), 0);
    let mut stride = 1;
    while point.step < last && (settings.until.is_some() || found.events.is_empty()) {
        progress.check()?;
        let room =
            if suspect > point.step { (suspect - point.step) / 2 } else { last - point.step };
        let taken = stride.min(room).max(1);
        let affine = shearer.carry(&point, point.step + taken)?;
        let mut start = affine.clone();
        add_scaled(&mut start, taken as f64, &velocity);
        let elastic = rises.iter().copied().fold(0.0, f64::max);
        let shortfall = |next: &Point| taken as f64 - (next.stress - point.stress) / elastic;
        let next = shearer.settle(&affine, &start, point.step + taken, taken == 1)?;
        let Some(next) = next.filter(|next| taken == 1 || shortfall(next) < SHORTFALL) else {
            suspect = point.step + taken;
            continue;
        };

        let (rise, lacking) = (
            (next.stress - point.stress) / taken as f64,
            if elastic > 0.0 { shortfall(&next) } else { 0.0 },
        );
        if rise < 0.0 {
            let (event, values) = shearer.event(&point, &next, settings.d2min_cutoff)?;
            if found.events.is_empty() {
                found.d2min = values.iter().map(|&value| value as f32).collect();
            }
            // The softening just before an event is part of it.
            found.small_jumps.retain(|&strain| strain < event.strain - 2.5 * step);
            found.events.push(event);
        } else if taken == 1 && lacking > 0.5 {
            found.small_jumps.push(shearer.strain(next.step));
        }
        if rise < 0.5 * elastic {
            // After a jump the last velocity says nothing of the next.
            velocity.fill(Vector::zeros());
            (stride, suspect) = (1, 0);
        } else if !is_literal {
            velocity
                .iter_mut()
                .zip(next.positions.iter().zip(&affine))
                .for_each(|(velocity, (now, then))| *velocity = (now - then) / taken as f64);
            let growth = (0.5 * SHORTFALL / lacking.max(1e-3)).sqrt().min(4.0);
            stride = if rises.len() < 2 {
                1
            } else {
                ((taken as f64 * growth).round() as u64).clamp(1, MAX_STRIDE)
            };
        }
        rises.push_front(rise);
        rises.truncate(4);
        found.curve.push([shearer.strain(next.step), next.stress]);
        point = next;
    }
    ensure!(
        !found.events.is_empty(),
        "there is no event up to a strain of {limit}: the stress never falls; allow a higher strain"
    );
    Ok(Shearing { force_calls: shearer.force_calls, ..found })
}
