//! A sample between its indenters.
//!
//! A plastic event is known only some time after it began. The run is deterministic, so it keeps
//! a checkpoint from before the stress peak, and replays that stretch to save it densely.

use std::collections::BTreeMap;
use std::time::Instant;

use nital_core::units::{GPA, SECOND};
use nital_core::{Cell, Frame, Progress, Result, Vector, ensure};
use nital_sim::dynamics::{Dynamics, DynamicsSettings, Indenter, State};
use nital_sim::minimize::{MinimizerSettings, minimize};
use nital_sim::{Potential, System};
use serde::{Deserialize, Serialize};

use super::settings::CompressSettings;
use super::yielding::{CurvePoint, InitialBonds, first_peak};

/// The strain between samples of the curve, and the most steps.
const SAMPLE_STRAIN: f64 = 1e-4;
const MAX_SAMPLE_STEPS: f64 = 100.0;
const SAMPLES_PER_CHECKPOINT: u64 = 25;
/// The strain between dense frames, and their range around the yield point.
const DENSE_STRAIN: f64 = 5e-4;
const DENSE_RANGE: [f64; 2] = [-3e-3, 4e-3];

#[derive(Clone, Serialize, Deserialize)]
pub struct CompressionCheckpoint {
    state: State,
    /// The last checkpoint before the dense frames begin.
    rewind: State,
    curve: Vec<CurvePoint>,
}

/// Where a run puts its frames, and what it needs to resume.
pub trait CompressionStore {
    /// Frames come out of order, and may come twice. Each has its step as its `timestep`.
    fn frame(&mut self, frame: Frame) -> Result<()>;

    fn checkpoint(&mut self, _: &CompressionCheckpoint) -> Result<()> {
        Ok(())
    }

    fn resume(&mut self) -> Result<Option<CompressionCheckpoint>> {
        Ok(None)
    }
}

/// The frames by their step.
impl CompressionStore for BTreeMap<u64, Frame> {
    fn frame(&mut self, frame: Frame) -> Result<()> {
        self.insert(frame.timestep.unwrap_or(0) as u64, frame);
        Ok(())
    }
}

#[derive(Serialize)]
pub struct Compression {
    pub atoms: usize,
    /// At the stress peak before the first plastic event, if there was one.
    pub yield_strain: Option<f64>,
    pub yield_stress: Option<f64>,
    /// The first height in Å and cross-section in Å².
    pub height: f64,
    pub area: f64,
    pub final_strain: f64,
    #[serde(skip)]
    pub curve: Vec<CurvePoint>,
    /// The step and strain of each saved frame, in order.
    #[serde(skip)]
    pub frames: Vec<(u64, f64)>,
}

pub struct Loading {
    settings: CompressSettings,
    seed: u64,
    system: System,
    /// Relaxed.
    sample: Frame,
    bonds: InitialBonds,
    dynamics: DynamicsSettings,
    height: f64,
    area: f64,
    /// Steps between samples of the curve.
    stride: u64,
}

impl Loading {
    /// Relaxes the structure, opens it along the axis, and sets an indenter against each side.
    pub fn new(
        potential: &Potential,
        mut sample: Frame,
        settings: &CompressSettings,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let axis = settings.axis as usize;
        sample.cell = sample.cell.map(|mut cell| {
            (0..3).for_each(|edge| {
                cell.periodic[edge] &= cell.vectors[(axis, edge)].abs() < 1e-9 || edge != axis
            });
            cell
        });
        let system = System::of_frame(potential, &sample)?;
        let loose = MinimizerSettings { tolerance: 1e-3, ..Default::default() };
        sample.positions =
            minimize(&system, &sample.positions, sample.cell.as_ref(), &loose, progress)?.positions;

        let along = sample.positions.iter().map(|position| position[axis]);
        let (low, high) =
            (along.clone().fold(f64::INFINITY, f64::min), along.fold(f64::NEG_INFINITY, f64::max));
        ensure!(high - low > 5.0, "the sample is only {:.1} Å high along the axis", high - low);
        let bounds = Cell::enclosing(sample.cell.as_ref(), &sample.positions, 0.0).vectors;
        let area = bounds.column((axis + 1) % 3).cross(&bounds.column((axis + 2) % 3))[axis].abs();
        ensure!(area > 1.0, "the sample has no cross-section at right angles to the axis");
        let speed = (high - low) * settings.rate / SECOND / 2.0;
        // The indenters move from the start, and reach the sample as its equilibration ends.
        let gap = speed * settings.equilibration;
        let indenter = |above, place, speed| Indenter {
            axis,
            above,
            place,
            speed,
            stiffness: settings.stiffness,
        };
        let dynamics = DynamicsSettings {
            timestep: settings.timestep,
            temperature: Some(settings.temperature),
            indenters: vec![indenter(false, low - gap, speed), indenter(true, high + gap, -speed)],
            ..Default::default()
        };
        let stride = (SAMPLE_STRAIN * SECOND / settings.rate / settings.timestep)
            .round()
            .clamp(1.0, MAX_SAMPLE_STEPS) as u64;
        let bonds = InitialBonds::new(&sample)?;
        Ok(Loading {
            settings: settings.clone(),
            seed,
            system,
            sample,
            bonds,
            dynamics,
            height: high - low,
            area,
            stride,
        })
    }

    fn strain_at(&self, step: u64) -> f64 {
        ((step as f64 * self.settings.timestep - self.settings.equilibration) * self.settings.rate)
            .round()
            / SECOND
    }

    /// The step of the sample nearest to a strain.
    fn step_at(&self, strain: f64) -> u64 {
        let time = self.settings.equilibration + strain * SECOND / self.settings.rate;
        (time / self.settings.timestep / self.stride as f64).round() as u64 * self.stride
    }

    fn resume(&self, state: &State) -> Result<Dynamics<'_>> {
        Dynamics::new(&self.system, &self.dynamics, state.clone(), 0, self.seed)
    }

    pub fn atoms(&self) -> usize {
        self.system.len()
    }

    pub fn start(&self) -> Result<CompressionCheckpoint> {
        let state = State::thermal(
            &self.system,
            &self.dynamics,
            self.sample.positions.clone(),
            self.sample.cell,
            self.settings.temperature,
            self.seed,
        )?;
        Ok(CompressionCheckpoint { rewind: state.clone(), state, curve: Vec::new() })
    }

    /// The steps that remain, and the seconds that they should take, from timing a few.
    pub fn estimate(&self, from: &CompressionCheckpoint) -> Result<(u64, f64)> {
        const TRIAL: u64 = 20;
        let steps = self.step_at(self.settings.strain).saturating_sub(from.state.step);
        let mut dynamics = self.resume(&from.state)?;
        let start = Instant::now();
        dynamics.advance(TRIAL)?;
        // The replay and the lists of a flowing sample add about a tenth.
        Ok((steps, 1.1 * start.elapsed().as_secs_f64() * steps as f64 / TRIAL as f64))
    }

    fn frame(&self, state: &State) -> Frame {
        let positions: Vec<Vector> = state
            .positions
            .iter()
            .map(|position| position.map(|x| (x * 1e5).round() / 1e5))
            .collect();
        let cell = Some(Cell::enclosing(state.cell.as_ref(), &positions, 1.0));
        Frame { cell, timestep: Some(state.step as i64), ..self.sample.moved(positions) }
    }

    /// Runs to the next sample. Returns the mean stress on the way.
    fn advance(&self, dynamics: &mut Dynamics) -> Result<f64> {
        let mut load = 0.0;
        for _ in 0..self.stride {
            dynamics.advance(1)?;
            load += dynamics.loads().iter().sum::<f64>() / 2.0;
        }
        if dynamics.state().step.is_multiple_of(self.stride * SAMPLES_PER_CHECKPOINT) {
            dynamics.checkpoint()?;
        }
        Ok(load / self.stride as f64 / self.area * GPA)
    }

    /// The steps nearest to `from`, `from` + `spacing`, ... up to `to`.
    fn frame_steps(&self, from: f64, spacing: f64, to: f64) -> Vec<u64> {
        let strains = (0..)
            .map(|index| from + spacing * f64::from(index))
            .take_while(|strain| *strain <= to + 1e-9);
        strains
            .filter(|strain| *strain >= 0.0)
            .map(|strain| self.step_at(strain).max(self.stride))
            .collect()
    }

    pub fn run(
        &self,
        mut saved: CompressionCheckpoint,
        store: &mut dyn CompressionStore,
        progress: &dyn Progress,
    ) -> Result<Compression> {
        let (last, atoms) =
            (self.step_at(self.settings.strain).max(self.stride), self.system.len());
        ensure!(
            saved.state.step <= last,
            "the run has already passed a strain of {}",
            self.settings.strain
        );
        let mut frames = self.frame_steps(0.0, self.settings.frame_strain, self.settings.strain);
        frames.push(last);
        progress.stage("Compressing", last - saved.state.step);
        let mut dynamics = self.resume(&saved.state)?;
        while dynamics.state().step < last {
            let stress = self.advance(&mut dynamics)?;
            let (state, temperature) = (dynamics.state(), dynamics.temperature());
            let (step, broken_bonds) = (state.step, self.bonds.broken(&state.positions));
            if self.strain_at(step) > -1e-12 {
                saved.curve.push(CurvePoint {
                    step,
                    strain: self.strain_at(step).max(0.0),
                    stress,
                    temperature,
                    broken_bonds,
                });
            }
            if frames.contains(&step) {
                store.frame(self.frame(state))?;
            }
            if step.is_multiple_of(self.stride * SAMPLES_PER_CHECKPOINT) {
                let previous = std::mem::replace(&mut saved.state, state.clone());
                if self.strain_at(previous.step + self.stride)
                    < first_peak(&saved.curve, atoms).0.strain + DENSE_RANGE[0]
                {
                    saved.rewind = previous;
                }
                store.checkpoint(&saved)?;
            }
            progress.advance(self.stride);
            progress.check()?;
        }

        let (peak, yielded) = first_peak(&saved.curve, atoms);
        if yielded {
            let [from, to] = DENSE_RANGE.map(|offset| peak.strain + offset);
            let dense = self.frame_steps(from, DENSE_STRAIN, to.min(self.settings.strain));
            self.replay(&saved.rewind, &dense, store, progress)?;
            frames.extend(dense);
        }
        frames.sort_unstable();
        frames.dedup();
        let frames = frames.into_iter().map(|step| (step, self.strain_at(step).max(0.0))).collect();
        let (yield_strain, yield_stress) =
            (yielded.then_some(peak.strain), yielded.then_some(peak.stress));
        Ok(Compression {
            atoms,
            yield_strain,
            yield_stress,
            height: self.height,
            area: self.area,
            final_strain: self.settings.strain,
            curve: saved.curve,
            frames,
        })
    }

    fn replay(
        &self,
        from: &State,
        steps: &[u64],
        store: &mut dyn CompressionStore,
        progress: &dyn Progress,
    ) -> Result<()> {
        let last = steps.last().copied().unwrap_or(0);
        progress.stage("Replaying the first plastic event", last.saturating_sub(from.step));
        let mut dynamics = self.resume(from)?;
        while dynamics.state().step < last {
            self.advance(&mut dynamics)?;
            if steps.contains(&dynamics.state().step) {
                store.frame(self.frame(dynamics.state()))?;
            }
            progress.advance(self.stride);
            progress.check()?;
        }
        Ok(())
    }
}
