//! Melting, cooling at zero pressure, and minimisation at zero stress.

use std::time::Instant;

use nital_core::campaign::Work;
use nital_core::lattice::Lattice;
use nital_core::units::SECOND;
use nital_core::{Cell, Formula, Preset, Progress, Result, Settings, Vector, ensure, random};
use nital_sim::dynamics::{Dynamics, DynamicsSettings, Ensemble, State};
use nital_sim::minimize::{CellFreedom, MinimizerSettings, minimize};
use nital_sim::{Potential, System};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::Glass;
use crate::glass::RELAXED;

/// Randomly filled sites melt at this multiple of the first temperature for so many ps. After the
/// cooling, the sample loses the rest of its heat in as many.
const SUPERHEAT: f64 = 1.7;
const RAPID: f64 = 6.0;
/// The sample and the least timestep in ps that try whether the final temperature is low enough.
const TRIAL_ATOMS: usize = 108;
const TRIAL_TIMESTEP: f64 = 0.002;
/// The most that an atom of a solid moves in that trial: the mean square, over the square of the
/// spacing. Beyond half a spacing the typical atom has left its cage.
const CAGED: f64 = 0.25;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CoolingSettings {
    /// The elements and their proportions
    pub composition: Formula,
    /// In each sample
    pub atoms: usize,
    /// The cooling rate in K/s
    pub rate: f64,
    /// The temperature of the liquid, from which the cooling starts
    pub melt_temperature: f64,
    /// The time at that temperature, in ps
    pub melt_time: f64,
    /// The temperature at which the cooling ends, which must be below the glass transition
    pub final_temperature: f64,
    /// In ps
    pub timestep: f64,
    /// Which defaults these began from. A study with `Paper` also shears and scores as the paper does
    pub preset: Option<Preset>,
}

impl Default for CoolingSettings {
    fn default() -> Self {
        CoolingSettings {
            composition: Formula::of_counts(&["Cu".to_owned(), "Zr".to_owned()], &[50, 50]),
            atoms: 4000,
            rate: 5e12,
            melt_temperature: 1200.0,
            melt_time: 5.0,
            final_temperature: 600.0,
            timestep: 0.004,
            preset: None,
        }
    }
}

impl Settings for CoolingSettings {
    fn paper() -> Self {
        CoolingSettings {
            rate: 1e10,
            melt_time: 10_000.0,
            final_temperature: 1.0,
            timestep: 0.002,
            preset: Some(Preset::Paper),
            ..Self::default()
        }
    }

    fn check(&self) -> Result<()> {
        ensure!((100..=10_000_000).contains(&self.atoms), "‹atoms› must be 100 to 10,000,000");
        ensure!((1e6..=1e16).contains(&self.rate), "‹rate› is in K/s, and must be 1e6 to 1e16");
        ensure!(
            (1e-5..=0.02).contains(&self.timestep) && (0.0..1e9).contains(&self.melt_time),
            "‹timestep› must be 0.00001 to 0.02 ps, and ‹melt_time› not negative"
        );
        ensure!(
            0.0 < self.final_temperature
                && self.final_temperature < self.melt_temperature
                && self.melt_temperature < 1e4,
            "the temperatures must fall from ‹melt_temperature› to a positive ‹final_temperature›"
        );
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Quench {
    potential: Potential,
    settings: CoolingSettings,
    seed: u64,
}

impl Quench {
    pub fn new(potential: &Potential, settings: &CoolingSettings, seed: u64) -> Result<Quench> {
        settings.check()?;
        potential.require_stress("a quench at zero pressure")?;
        Ok(Quench {
            potential: potential.select(&settings.composition.symbols)?,
            settings: settings.clone(),
            seed,
        })
    }

    /// The first and last temperature and the steps of each stage.
    fn stages(&self) -> [(f64, f64, u64); 4] {
        let CoolingSettings {
            melt_temperature: melt,
            final_temperature: last,
            rate,
            melt_time,
            timestep,
            ..
        } = self.settings;
        let stages = [
            (SUPERHEAT * melt, SUPERHEAT * melt, RAPID),
            (melt, melt, melt_time),
            (melt, last, (melt - last) * SECOND / rate),
            (last, last.min(30.0), RAPID),
        ];
        stages.map(|(first, last, time)| (first, last, (time / timestep).round() as u64))
    }

    /// Atoms on random sites of an fcc lattice, at the density of the hot elements.
    fn start(&self, sample: usize, atoms: usize) -> Result<(System, State)> {
        let random = &mut random::stream(self.seed, &[0, sample as u64]);
        let counts = self.settings.composition.share_out(atoms);
        let kinds: Vec<usize> = counts
            .iter()
            .enumerate()
            .flat_map(|(kind, &count)| std::iter::repeat_n(kind, count))
            .collect();
        let lengths = &self.potential.scales()?.lengths;
        let volume: f64 =
            kinds.iter().map(|&kind| 1.12 * lengths[kind].powi(3) / std::f64::consts::SQRT_2).sum();
        let cells = (atoms as f64 / 4.0).cbrt().ceil();
        let (cell, mut sites) = Lattice::Fcc.block(volume.cbrt() / cells, [cells as usize; 3]);
        sites.shuffle(random);
        sites.truncate(atoms);
        let system = System::new(self.potential.clone(), kinds, true)?;
        let hot = self.stages()[0].0;
        let state =
            State::thermal(&system, &Default::default(), sites, Some(cell), hot, random.random())?;
        Ok((system, state))
    }

    fn dynamics<'a>(
        &self,
        system: &'a System,
        state: &State,
        (first, last, steps): (f64, f64, u64),
    ) -> Result<Dynamics<'a>> {
        let settings = DynamicsSettings {
            ensemble: Ensemble::Npt,
            timestep: self.settings.timestep,
            temperature: Some(first),
            final_temperature: Some(last),
            ..Default::default()
        };
        Dynamics::new(
            system,
            &settings,
            State::new(state.positions.clone(), state.cell, state.velocities.clone()),
            steps,
            0,
        )
    }

    fn run_stage(
        &self,
        system: &System,
        state: &State,
        stage: (f64, f64, u64),
        progress: &dyn Progress,
    ) -> Result<State> {
        let mut dynamics = self.dynamics(system, state, stage)?;
        while dynamics.state().step < stage.2 {
            progress.check()?;
            dynamics.advance((stage.2 - dynamics.state().step).min(100))?;
        }
        Ok(dynamics.state().clone())
    }

    /// Refuses a final temperature at which a small trial sample still flows. The rapid last stage
    /// would then make the glass, whatever the cooling rate.
    pub fn check_freezes(&self, progress: &dyn Progress) -> Result<()> {
        let last = self.settings.final_temperature;
        let steps = |time: f64| (time / self.settings.timestep.max(TRIAL_TIMESTEP)).round() as u64;
        let trial = Quench {
            potential: self.potential.clone(),
            settings: CoolingSettings {
                timestep: self.settings.timestep.max(TRIAL_TIMESTEP),
                ..self.settings.clone()
            },
            seed: 0,
        };
        let (system, mut state) = trial.start(0, TRIAL_ATOMS)?;
        let hot = self.stages()[0].0;
        for stage in [(hot, hot, steps(2.0)), (hot, last, steps(2.0)), (last, last, steps(RAPID))] {
            state = trial.run_stage(&system, &state, stage, progress)?;
        }
        let later = trial.run_stage(&system, &state, (last, last, steps(RAPID)), progress)?;
        let [before, after] =
            [&state, &later].map(|state| state.cell.expect("the sample is periodic"));
        let follow = after.vectors * before.inverse();
        let spacing = (after.volume() / TRIAL_ATOMS as f64).cbrt();
        let moves =
            state.positions.iter().zip(&later.positions).map(|(then, now)| now - follow * then);
        let mean_square = moves.map(|moved| moved.norm_squared()).sum::<f64>() / TRIAL_ATOMS as f64;
        ensure!(
            mean_square < CAGED * spacing * spacing,
            "{} is still liquid at a ‹final_temperature› of {last} K, where its atoms move {:.1} Å in {RAPID} ps; cool it to below its glass transition",
            self.settings.composition,
            mean_square.sqrt()
        );
        Ok(())
    }

    /// The seconds of one core that a sample takes, from timing a few steps.
    pub fn core_seconds(&self) -> Result<f64> {
        const TRIAL: u64 = 100;
        let (system, state) = self.start(0, self.settings.atoms)?;
        let mut dynamics = self.dynamics(&system, &state, self.stages()[1])?;
        let start = Instant::now();
        nital_core::with_threads(1, || dynamics.advance(TRIAL))?;
        Ok(start.elapsed().as_secs_f64() / TRIAL as f64
            * (self.stages().iter().map(|stage| stage.2).sum::<u64>() + 2000) as f64)
    }
}

impl Work for Quench {
    const KIND: &'static str = "glass quench";
    type Unit = usize;
    type Output = Glass;

    fn run(&self, &sample: &usize, progress: &dyn Progress) -> Result<Glass> {
        let (system, mut state) = self.start(sample, self.settings.atoms)?;
        for stage in self.stages() {
            state = self.run_stage(&system, &state, stage, progress)?;
        }
        let relaxed = minimize(
            &system,
            &state.positions,
            state.cell.as_ref(),
            &MinimizerSettings {
                cell: CellFreedom::Full,
                tolerance: RELAXED / 2.0,
                ..Default::default()
            },
            progress,
        )?;
        // Turned back so that a lies along x and b in the xy plane, as LAMMPS has it.
        let cell: Cell = relaxed.cell.expect("the sample is periodic");
        let (rotation, vectors) = cell.vectors.qr().unpack();
        let (wrap, ids) = (cell.wrapper(), (1..=system.len() as i64).collect());
        let positions: Vec<Vector> =
            relaxed.positions.iter().map(|position| rotation.tr_mul(&wrap(position))).collect();
        let glass = Glass {
            cell: Cell::periodic(vectors),
            ids,
            positions,
            elements: system.potential.elements,
            kinds: system.kinds,
            masses: system.masses,
        };
        glass
            .check_amorphous()
            .map_err(|error| error.advising("cool faster, or melt at a higher temperature"))?;
        Ok(glass)
    }
}
