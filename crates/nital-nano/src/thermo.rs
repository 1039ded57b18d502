//! The harmonic superposition approximation: a minimum has the weight
//!
//! Z = exp(−E/kT) √(I₁I₂I₃) Z_vib / h,
//!
//! with its moments of inertia I, the order h of its point group, and Z_vib over its 3N − 6 modes.

use clap::Args;
use nital_core::units::{BOLTZMANN, HBAR};
use nital_core::{Frame, Matrix, Progress, Result, Vector, ensure};
use nital_learn::normalize_logs;
use nital_sim::{Minimum, Potential, System};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::families::{Families, FamilySettings, Specimen};

/// Minima are the same if their energies agree to this in eV, and their moments of inertia to this fraction.
const SAME: [f64; 2] = [1e-6, 1e-4];

#[derive(Args, Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ThermoSettings {
    /// In K
    #[arg(long, default_value_t = 600.0, value_name = "K")]
    pub max_temperature: f64,
    #[arg(long, default_value_t = 10.0, value_name = "K")]
    pub temperature_step: f64,
    /// Use Z_vib = Π kT/ħω in place of the quantum Π 1/(2 sinh(ħω/2kT))
    #[arg(long)]
    pub classical: bool,
}

/// A distinct minimum.
pub struct Isomer {
    /// The first frame of the input that relaxes to it.
    pub source: usize,
    pub minimum: Minimum,
    pub moments: Vector,
}

pub struct Thermo {
    /// In order of rising energy, as are `specimens`.
    pub isomers: Vec<Isomer>,
    pub specimens: Vec<Specimen>,
    pub families: Families,
    /// Each temperature with the probability of each family.
    pub probabilities: Vec<(f64, Vec<f64>)>,
}

fn moments_of_inertia(positions: &[Vector], masses: &[f64]) -> Vector {
    let weighted = || positions.iter().zip(masses.iter().copied());
    let center = weighted().map(|(position, mass)| position * mass).sum::<Vector>()
        / masses.iter().sum::<f64>();
    let second: Matrix = weighted()
        .map(|(position, mass)| (position - center) * (position - center).transpose() * mass)
        .sum();
    let mut moments = second.symmetric_eigenvalues().map(|part| second.trace() - part);
    moments.as_mut_slice().sort_by(f64::total_cmp);
    moments
}

impl Isomer {
    pub fn new(source: usize, minimum: Minimum, masses: &[f64]) -> Isomer {
        Isomer { source, moments: moments_of_inertia(&minimum.positions, masses), minimum }
    }

    fn log_weight(&self, symmetry_order: usize, temperature: f64, classical: bool) -> f64 {
        let thermal = BOLTZMANN * temperature;
        let mode = |frequency: &f64| {
            let x = HBAR * frequency / thermal;
            if classical { -x.ln() } else { -x / 2.0 - (-(-x).exp_m1()).ln() }
        };
        -self.minimum.energy / thermal
            + self.moments.product().ln() / 2.0
            + self.minimum.frequencies.iter().map(mode).sum::<f64>()
            - (symmetry_order as f64).ln()
    }
}

impl Thermo {
    /// Relaxes each structure to a true minimum, and weighs the distinct ones.
    pub fn of_structures(
        specimens: &[Specimen],
        potential: &Potential,
        settings: (&ThermoSettings, &FamilySettings),
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Thermo> {
        for (number, specimen) in specimens.iter().enumerate() {
            let (first, this) = (&specimens[0].formula, &specimen.formula);
            ensure!(
                first == this,
                "frame 0 is {first} but frame {number} is {this}; probabilities compare isomers of one composition, so choose those with --frames"
            );
        }
        progress.stage("Finding normal modes", specimens.len() as u64);
        let settle = |(source, specimen): (usize, &Specimen)| {
            progress.check()?;
            let system = System::of_frame(potential, &specimen.frame)?;
            let minimum = Minimum::nearest(&system, &specimen.frame.positions)
                .map_err(|error| error.within(format!("frame {source}")))?;
            if minimum.was_saddle {
                progress.warn(&format!(
                    "frame {source} is a saddle, and was relaxed along its unstable mode"
                ));
            }
            progress.advance(1);
            Ok((
                specimen.frame.moved(minimum.positions.clone()),
                Isomer::new(source, minimum, &system.masses),
            ))
        };
        let settled: Vec<Result<_>> = specimens.par_iter().enumerate().map(settle).collect();
        Thermo::of_minima(settled.into_iter().collect::<Result<_>>()?, potential, settings, seed)
    }

    pub fn of_minima(
        mut minima: Vec<(Frame, Isomer)>,
        potential: &Potential,
        (settings, clustering): (&ThermoSettings, &FamilySettings),
        seed: u64,
    ) -> Result<Thermo> {
        let steps = settings.max_temperature / settings.temperature_step;
        ensure!(
            settings.temperature_step > 0.0 && (1.0..=1e5).contains(&steps),
            "--max-temperature must be 1 to 100,000 times a positive --temperature-step"
        );
        minima.sort_by(|a, b| a.1.minimum.energy.total_cmp(&b.1.minimum.energy));
        let (mut frames, mut isomers) = (Vec::new(), Vec::<Isomer>::new());
        for (mut frame, isomer) in minima {
            ensure!(
                isomer.minimum.frequencies.len() + 6 == 3 * frame.len(),
                "frame {} is linear, and rotates in another way",
                isomer.source
            );
            let close = isomers
                .iter_mut()
                .rev()
                .take_while(|known| isomer.minimum.energy - known.minimum.energy < SAME[0]);
            match close
                .into_iter()
                .find(|known| (known.moments - isomer.moments).amax() < SAME[1] * isomer.moments.z)
            {
                Some(known) => known.source = known.source.min(isomer.source),
                None => {
                    frame.set_info("energy", isomer.minimum.energy);
                    frames.push(frame);
                    isomers.push(isomer);
                }
            }
        }
        let specimens = Specimen::all(frames, Some(potential))?;
        let families = Families::find(&specimens, clustering, false, seed)?;
        let at = |temperature: f64| {
            let members =
                (0..isomers.len()).filter_map(|index| Some((index, families.labels[index]?)));
            let weight = |(index, _): (usize, usize)| {
                isomers[index].log_weight(
                    specimens[index].portrait.symmetry_order,
                    temperature,
                    settings.classical,
                )
            };
            let (mut shares, mut totals): (Vec<f64>, _) =
                (members.clone().map(weight).collect(), vec![0.0; families.k]);
            normalize_logs(&mut shares);
            members.zip(shares).for_each(|((_, family), share)| totals[family] += share);
            (temperature, totals)
        };
        let probabilities = (1..=(steps + 1e-9) as usize)
            .map(|step| at(step as f64 * settings.temperature_step))
            .collect();
        Ok(Thermo { isomers, specimens, families, probabilities })
    }

    /// The most probable family's index, with the temperatures from and to which it leads.
    pub fn leaders(&self) -> Vec<(usize, f64, f64)> {
        let leader = |shares: &[f64]| {
            (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0)
        };
        let runs = self.probabilities.chunk_by(|a, b| leader(&a.1) == leader(&b.1));
        runs.map(|run| (leader(&run[0].1), run[0].0, run[run.len() - 1].0)).collect()
    }
}
