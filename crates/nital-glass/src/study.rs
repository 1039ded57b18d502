//! The campaigns of a study: quenches, shears, indicators and responses, each resumable.

use nital_core::campaign::{Runner, Work};
use nital_core::{Progress, Result, ensure, random};
use nital_sim::Potential;
use serde::{Deserialize, Serialize};

use crate::indicators::{IndicatorSettings, Indicators};
use crate::quench::Quench;
use crate::response::responses;
use crate::shear::{ShearSettings, Shearing, shear};
use crate::{Direction, Glass};

/// The name under which a run says what it has sheared.
const RECORD: &str = "record";

/// A sample with all that is known of it.
pub struct Sample {
    pub glass: Glass,
    pub indicators: Indicators,
    /// Each shear, with the responses to its direction.
    pub shears: Vec<(Shearing, Vec<Vec<f32>>)>,
}

/// Samples and their shears, as a run leaves them for `glass learn`.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub potential: Potential,
    /// Each with a name that is its own within the run.
    pub samples: Vec<(String, Glass, Vec<Shearing>)>,
}

#[derive(Serialize, Deserialize)]
pub struct Shears {
    potential: Potential,
    settings: ShearSettings,
}

#[derive(Serialize, Deserialize)]
pub struct Analyses {
    potential: Potential,
    settings: IndicatorSettings,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Responses(Potential);

impl Work for Shears {
    const KIND: &'static str = "glass shear";
    type Unit = (String, Glass, Direction);
    type Output = Shearing;

    fn run(&self, (_, glass, direction): &Self::Unit, progress: &dyn Progress) -> Result<Shearing> {
        shear(glass, &self.potential, *direction, &self.settings, progress)
    }
}

impl Work for Analyses {
    const KIND: &'static str = "glass indicators";
    type Unit = (String, Glass);
    type Output = Indicators;

    fn run(&self, (_, glass): &Self::Unit, progress: &dyn Progress) -> Result<Indicators> {
        Indicators::all(glass, &glass.frame(), &self.potential, &self.settings, self.seed, progress)
    }
}

impl Work for Responses {
    const KIND: &'static str = "glass responses";
    type Unit = (Glass, Vec<Direction>);
    type Output = Vec<Vec<Vec<f32>>>;

    fn run(&self, (glass, directions): &Self::Unit, _: &dyn Progress) -> Result<Self::Output> {
        responses(glass, &self.0, directions)
    }
}

/// Runs campaigns in which one failed unit does not lose the others.
pub struct Study<'a> {
    pub runner: Runner<'a>,
    /// What was left out, and why.
    pub failures: Vec<String>,
}

impl<'a> Study<'a> {
    pub fn new(runner: Runner<'a>) -> Self {
        Study { runner, failures: Vec::new() }
    }

    fn keep<T>(&mut self, what: &str, result: Result<T, String>) -> Option<T> {
        let message = result.as_ref().err().map(|cause| format!("{what} is left out: {cause}"));
        message.iter().for_each(|message| self.runner.progress.warn(message));
        self.failures.extend(message);
        result.ok()
    }

    fn check_any(&self, any: bool) -> Result<()> {
        ensure!(
            any,
            "nothing is left to go on with; {}",
            self.failures.last().map_or("there are no samples", String::as_str)
        );
        Ok(())
    }

    /// The samples that became glasses, with their numbers.
    pub fn quench(&mut self, quench: &Quench, samples: usize) -> Result<Vec<(usize, Glass)>> {
        self.runner.progress.stage("Quenching", samples as u64);
        let results = self.runner.map(quench, &(0..samples).collect::<Vec<_>>(), |sample| {
            Some(format!("sample_{sample}"))
        })?;
        let glasses: Vec<_> = results
            .into_iter()
            .enumerate()
            .filter_map(|(sample, result)| {
                Some((sample, self.keep(&format!("sample {sample}"), result)?))
            })
            .collect();
        self.check_any(!glasses.is_empty()).map(|()| glasses)
    }

    /// Shears each sample in `directions` random directions, or in +xy if that is one.
    pub fn shear(
        &mut self,
        potential: &Potential,
        glasses: Vec<(usize, Glass)>,
        directions: usize,
        settings: &ShearSettings,
        seed: u64,
    ) -> Result<Record> {
        let direction = |sample: usize, index: usize| {
            if directions == 1 {
                "+xy".parse()
            } else {
                Ok(Direction::random(&mut random::stream(seed, &[1, sample as u64, index as u64])))
            }
        };
        let unit = |(sample, glass): &(usize, Glass), index| {
            Ok((
                format!("shear_{sample}_{index}_of_{}", directions.min(2)),
                glass.clone(),
                direction(*sample, index)?,
            ))
        };
        let units = glasses
            .iter()
            .flat_map(|glass| (0..directions).map(move |index| unit(glass, index)))
            .collect::<Result<Vec<_>>>()?;
        self.runner.progress.stage("Shearing", units.len() as u64);
        let mut results = self
            .runner
            .map(
                &Shears { potential: potential.clone(), settings: settings.clone() },
                &units,
                |unit| Some(unit.0.clone()),
            )?
            .into_iter();
        let mut samples = Vec::new();
        for (sample, glass) in glasses {
            let own = results.by_ref().take(directions).enumerate();
            let shears: Vec<Shearing> = own
                .filter_map(|(index, result)| {
                    self.keep(&format!("shear {index} of sample {sample}"), result)
                })
                .collect();
            samples.extend((!shears.is_empty()).then(|| (sample.to_string(), glass, shears)));
        }
        self.check_any(!samples.is_empty())?;
        let record = Record { potential: potential.clone(), samples };
        record.save(&self.runner).map(|()| record)
    }

    /// Adds the indicators and the responses to each sample of a record.
    pub fn analyse(
        &mut self,
        Record { potential, samples }: Record,
        settings: &IndicatorSettings,
        seed: u64,
    ) -> Result<Vec<Sample>> {
        self.runner.progress.stage("Computing indicators", 2 * samples.len() as u64);
        let units: Vec<_> = samples
            .iter()
            .map(|(name, glass, _)| (format!("indicators_{name}"), glass.clone()))
            .collect();
        let indicators = self.runner.map(
            &Analyses { potential: potential.clone(), settings: settings.clone(), seed },
            &units,
            |unit| Some(unit.0.clone()),
        )?;
        let units: Vec<_> = samples
            .iter()
            .map(|(_, glass, shears)| {
                (glass.clone(), shears.iter().map(|shear| shear.direction).collect())
            })
            .collect();
        let responses = self.runner.map(&Responses(potential), &units, |_| None)?;
        type Outcomes<I, R, E> = (Result<I, E>, Result<Vec<R>, E>);
        let complete = |((name, glass, shears), (indicators, responses)): (
            (String, Glass, Vec<Shearing>),
            Outcomes<_, _, _>,
        )| {
            let sample = indicators.and_then(|indicators| {
                Ok(Sample {
                    glass,
                    indicators,
                    shears: shears.into_iter().zip(responses?).collect(),
                })
            });
            self.keep(&format!("sample {name}"), sample)
        };
        let samples: Vec<Sample> = samples
            .into_iter()
            .zip(indicators.into_iter().zip(responses))
            .filter_map(complete)
            .collect();
        self.check_any(!samples.is_empty()).map(|()| samples)
    }
}

impl Record {
    pub fn save(&self, runner: &Runner) -> Result<()> {
        runner.save(RECORD, self)
    }

    pub fn load(runner: &Runner) -> Result<Option<Record>> {
        runner.load(RECORD)
    }
}
