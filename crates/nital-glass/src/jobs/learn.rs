//! Scoring the indicators against the events, and training a model.

use nital_core::campaign::Runner;
use nital_core::{Frame, Preset, Result, Settings, ensure};
use serde::{Deserialize, Serialize};

use crate::campaigns::{Campaigns, ShearedSamples};
use crate::indicators::{IndicatorParameters, Indicators};
use crate::model::GlassModel;
use crate::response::RESPONSES;
use crate::scoring::{Learned, TOPS, score_samples};
use crate::spots::UNDIRECTED;
use crate::stepping::Shearing;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LearnSettings {
    /// Split the folds by atom, as the paper does, which flatters the scores.
    pub folds_by_atom: bool,
    /// In a table: the column that is 1 for plastic atoms and 0 for the others.
    pub label: String,
    /// In a table: the features. `None` is all columns but the label and those that name or place
    /// an atom.
    pub features: Option<Vec<String>>,
    /// Which defaults these began from.
    pub preset: Option<Preset>,
    pub parameters: IndicatorParameters,
}

impl Default for LearnSettings {
    fn default() -> Self {
        LearnSettings {
            folds_by_atom: false,
            label: "label".to_owned(),
            features: None,
            preset: None,
            parameters: IndicatorParameters::default(),
        }
    }
}

impl Settings for LearnSettings {
    fn paper() -> Self {
        LearnSettings { folds_by_atom: true, preset: Some(Preset::Paper), ..Self::default() }
    }

    fn check(&self) -> Result<()> {
        self.parameters.check()
    }
}

/// The first event of one shear.
#[derive(Serialize)]
pub struct EventRow {
    pub sample: String,
    /// As a [`Direction`](crate::Direction) is written.
    pub direction: String,
    pub strain: f64,
    pub stress_drop: f64,
    /// The five atoms that moved most, with spaces between them.
    pub top_ids: String,
}

/// The new model at work on the first sample, beside that one's first event.
pub struct Example {
    pub frame: Frame,
    pub indicators: Indicators,
    pub softness: Vec<f64>,
    pub shearing: Shearing,
}

pub struct Learning {
    pub learned: Learned,
    pub model: GlassModel,
    pub events: Vec<EventRow>,
    pub example: Example,
    /// What was left out, and why.
    pub failures: Vec<String>,
}

fn event_rows(sheared: &ShearedSamples) -> Vec<EventRow> {
    let mut rows = Vec::new();
    for (name, glass, shears) in &sheared.samples {
        for shearing in shears {
            let event = &shearing.events[0];
            let ids = event.top[..TOPS[0]].iter().map(|&atom| glass.ids[atom].to_string());
            rows.push(EventRow {
                sample: name.clone(),
                direction: shearing.direction.to_voigt_text(),
                strain: event.strain,
                stress_drop: event.stress_drop,
                top_ids: ids.collect::<Vec<_>>().join(" "),
            });
        }
    }
    rows
}

/// All that follows the shears.
pub(super) fn analyse_and_score(
    records: Vec<ShearedSamples>,
    parameters: &IndicatorParameters,
    folds_by_atom: bool,
    seed: u64,
    mut campaigns: Campaigns,
) -> Result<Learning> {
    let events = records.iter().flat_map(event_rows).collect();
    let mut samples = Vec::new();
    for record in records {
        samples.extend(campaigns.analyse(record, parameters, seed)?);
    }
    let progress = campaigns.runner.progress;
    let (learned, model) = score_samples(&samples, parameters, folds_by_atom, seed, progress)?;
    let mut first = samples.swap_remove(0);
    let (shearing, columns) = first.shears.swap_remove(0);
    let widen = |column: &Vec<f32>| column.iter().map(|&value| f64::from(value)).collect();
    let features: Vec<Vec<f64>> = columns[RESPONSES.len()..].iter().map(widen).collect();
    let (undirected, directed) = features.split_at(UNDIRECTED.len());
    let softness = model.softness(undirected, directed);
    let example =
        Example { frame: first.glass.frame(), indicators: first.indicators, softness, shearing };
    Ok(Learning { learned, model, events, example, failures: campaigns.failures })
}

/// Scores each indicator and each pair of them by the AUC of a linear SVM (C = 1) in five folds, as
/// Wu, Xu, Sun and Guan do, and trains the model that [`predict`](crate::predict()) takes.
///
/// ```
/// # use nital_core::campaign::Runner;
/// # use nital_sim::Potential;
/// # let potential = Potential::load("CuZr-Borovikov2016")?;
/// # let mut quick = nital_glass::QuenchSettings::default();
/// # (quick.cooling.atoms, quick.cooling.rate, quick.cooling.melt_time) = (150, 2e14, 0.0);
/// # let glass = nital_glass::quench(&potential, &quick, 1, &Runner::default())?.glasses[0].1.frame();
/// use nital_glass::{LearnSettings, ShearedSamples};
///
/// let result = nital_glass::shear(&glass, &potential, &Default::default(), &nital_core::Silent)?;
/// let samples = vec![("only".to_owned(), result.glass, vec![result.shearing])];
/// let settings = LearnSettings { folds_by_atom: true, ..Default::default() };
/// let learning = nital_glass::learn(ShearedSamples { potential, samples }, &settings, 1, &Runner::default())?;
/// assert_eq!(learning.learned.scores.iter().filter(|score| score.group == "pair").count(), 78);
/// # Ok::<(), nital_core::Error>(())
/// ```
pub fn learn(
    sheared: ShearedSamples,
    settings: &LearnSettings,
    seed: u64,
    runner: &Runner,
) -> Result<Learning> {
    learn_from(vec![sheared], settings, seed, runner)
}

/// [`learn()`] from several runs, which may be of different alloys and potentials.
pub fn learn_together(
    runs: Vec<ShearedSamples>,
    settings: &LearnSettings,
    seed: u64,
    runner: &Runner,
) -> Result<Learning> {
    learn_from(ShearedSamples::join(runs), settings, seed, runner)
}

fn learn_from(
    records: Vec<ShearedSamples>,
    settings: &LearnSettings,
    seed: u64,
    runner: &Runner,
) -> Result<Learning> {
    settings.check()?;
    let samples: usize = records.iter().map(|record| record.samples.len()).sum();
    ensure!(
        samples > 0,
        "there are no events to learn from; give runs of `glass shear` or `glass study`"
    );
    ensure!(
        samples > 1 || settings.folds_by_atom,
        "all events are from one sample, and folds are split by sample; add samples, or pass ‹folds_by_atom›"
    );
    analyse_and_score(
        records,
        &settings.parameters,
        settings.folds_by_atom,
        seed,
        Campaigns::new(*runner),
    )
}
