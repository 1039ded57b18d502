//! The runs of [`nital_glass`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nital_core::{Error, Frame, Progress, Result, Settings, Silent, ensure};
use nital_glass::cooling::CoolingSettings;
use nital_glass::model::GlassModel;
use nital_glass::scoring::LearnedSummary;
use nital_glass::{
    Glass, IndicatorSettings, LearnSettings, Learning, PredictSettings, QuenchEstimate,
    QuenchRecord, QuenchSettings, ShearSettings, ShearedSamples, StructureSettings, StudySettings,
};
use nital_io::{InputFile, InputTable, Trajectory};
use nital_report::glass as report;
use serde::Serialize;
use serde_json::Value;

use super::atoms;
use crate::inputs::{Document, PotentialInput};
use crate::storage::fingerprint::Content;
use crate::storage::stamp::{self, stamped};
use crate::storage::{Identity, Run, RunOptions, RunWriter, State};

const MODEL: &str = "glass model";
const COOLING: &str = "cooling.csv";
const LEARNING_FILES: [&str; 3] = ["events.csv", "model.json", "auc.csv"];

/// A model that a run has stored.
pub fn load_model(document: &Document) -> Result<GlassModel> {
    document.parse(|bytes| stamp::parse(bytes, MODEL))
}

/// One sample, and where its results go.
struct OpenSample<'a> {
    frame: Frame,
    atoms: String,
    writer: RunWriter<'a>,
}

fn open_sample<'a>(
    identity: Identity,
    input: &Trajectory,
    potential: Option<&PotentialInput>,
    model: Option<&Document>,
    options: &'a RunOptions,
) -> Result<OpenSample<'a>> {
    let frame = input.single(options.progress)?;
    let identity = identity
        .atoms(Some(input))
        .settings(input.selection())
        .setting("potential", potential.map(PotentialInput::name_without_folder))
        .potential(potential, Some(&frame))?
        .document(model);
    let atoms = atoms::file_name(options.format, input)?;
    let writer = RunWriter::open(identity, &[&atoms], options)?;
    Ok(OpenSample { frame, atoms, writer })
}

/// Says which file an error is about.
fn about(input: &Trajectory) -> impl Fn(Error) -> Error {
    move |error| if input.files().is_empty() { error } else { error.within(input.name()) }
}

/// [`nital_glass::shear()`] as a run, which [`learn`] can then read.
pub fn shear(
    input: &Trajectory,
    potential: &PotentialInput,
    settings: &ShearSettings,
    options: &RunOptions,
) -> Result<Run> {
    settings.check()?;
    let identity = Identity::new("glass shear", options.seed)
        .setting("direction", settings.direction)
        .settings(&settings.steps);
    let OpenSample { frame, atoms, mut writer } =
        open_sample(identity, input, Some(potential), None, options)?;
    writer.expect(&["stress_strain.csv", "events.csv", "dips.csv"])?;
    let state = writer.state()?;
    let potential = &potential.potential;
    let result =
        nital_glass::shear(&frame, potential, settings, options.progress).map_err(about(input))?;
    writer.write_frames(&atoms, [&result.frame])?;
    writer.write_columns("stress_strain.csv", &result.curve())?;
    writer.write_rows("events.csv", &result.catalogue())?;
    if !result.smooth_dips.is_empty() {
        writer.write_rows("dips.csv", &result.smooth_dips)?;
    }
    let sample = (input.name(), result.glass.clone(), vec![result.shearing.clone()]);
    ShearedSamples { potential: potential.clone(), samples: vec![sample] }
        .save(&options.runner(Some(&*state)))?;
    writer.finish(&result, report::shear(&input.name(), potential, &result.frame, &result.shearing))
}

/// [`nital_glass::indicators()`] as a run.
pub fn indicators(
    input: &Trajectory,
    potential: Option<&PotentialInput>,
    settings: &IndicatorSettings,
    options: &RunOptions,
) -> Result<Run> {
    settings.check()?;
    let identity = Identity::new("glass indicators", options.seed)
        .setting("direction", settings.direction)
        .settings(&settings.parameters);
    let OpenSample { frame, atoms, mut writer } =
        open_sample(identity, input, potential, None, options)?;
    let potential = potential.map(|given| &given.potential);
    let map = nital_glass::indicators(&frame, potential, settings, options.seed, options.progress)
        .map_err(about(input))?;
    writer.write_frames(&atoms, [&map.frame])?;
    writer.finish(&map, report::indicators(&input.name(), potential, &map.frame, &map.indicators))
}

/// [`nital_glass::predict()`] as a run. A `model` goes into the settings.
pub fn predict(
    input: &Trajectory,
    potential: &PotentialInput,
    model: Option<&Document>,
    mut settings: PredictSettings,
    options: &RunOptions,
) -> Result<Run> {
    if let Some(document) = model {
        settings.model = Some(load_model(document)?);
    }
    settings.check()?;
    let identity =
        Identity::new("glass predict", options.seed).setting("direction", &settings.direction);
    let OpenSample { frame, atoms, mut writer } =
        open_sample(identity, input, Some(potential), model, options)?;
    writer.expect(&["spots.csv", "modes.csv"])?;
    let potential = &potential.potential;
    let prediction =
        nital_glass::predict(&frame, potential, &settings, options.seed, options.progress)
            .map_err(about(input))?;
    writer.write_frames(&atoms, [&prediction.frame])?;
    if let Some((spots, modes)) = prediction.spot_columns().zip(prediction.mode_columns()) {
        writer.write_columns("spots.csv", &spots)?;
        writer.write_columns("modes.csv", &modes)?;
    }
    writer.finish(&prediction, report::prediction(&input.name(), potential, &prediction))
}

/// [`nital_glass::structure()`] as a run.
pub fn structure(
    input: &Trajectory,
    potential: Option<&PotentialInput>,
    settings: &StructureSettings,
    options: &RunOptions,
) -> Result<Run> {
    settings.check()?;
    let identity = Identity::new("glass structure", options.seed).settings(settings);
    let OpenSample { frame, atoms, mut writer } =
        open_sample(identity, input, potential, None, options)?;
    let files @ [rdf, factor, indices, order] =
        ["rdf.csv", "structure_factor.csv", "voronoi.csv", "short_range_order.csv"];
    writer.expect(&files)?;
    let potential = potential.map(|given| &given.potential);
    let found = nital_glass::structure(&frame, potential, settings, options.progress)
        .map_err(about(input))?;
    writer.write_frames(&atoms, [&found.frame])?;
    writer.write_columns(rdf, &found.curve_columns("r", &found.distribution))?;
    writer.write_columns(factor, &found.curve_columns("q", &found.factor))?;
    writer.write_columns(indices, &found.index_columns())?;
    writer.write_rows(order, &found.short_range_order)?;
    writer.finish(&found, report::structure(&input.name(), potential, &found))
}

fn sample_name(number: usize) -> String {
    format!("samples/sample_{number:03}.data")
}

/// One more than the highest number among the samples that a summary lists.
fn samples_reached(summary: &Value) -> Option<f64> {
    let number = |name: &Value| {
        name.as_str()?.strip_prefix("samples/sample_")?.strip_suffix(".data")?.parse::<u32>().ok()
    };
    summary["files"].as_array()?.iter().filter_map(number).max().map(|last| f64::from(last + 1))
}

fn potential_for(
    given: Option<&PotentialInput>,
    cooling: &CoolingSettings,
    progress: &dyn Progress,
) -> Result<PotentialInput> {
    PotentialInput::or_builtin(given, &cooling.composition.symbols, "EAM", progress)
}

/// Opens a run that quenches `samples`, and takes its state.
fn open_quenches<'a>(
    identity: Identity,
    potential: &PotentialInput,
    samples: usize,
    options: &'a RunOptions,
) -> Result<(RunWriter<'a>, Arc<State>)> {
    let identity = identity
        .setting("potential", &potential.potential.name)
        .potential(Some(potential), None)?;
    let names: Vec<String> = (0..samples).map(sample_name).collect();
    let mut writer =
        RunWriter::open(identity, &names.iter().map(String::as_str).collect::<Vec<_>>(), options)?;
    writer.expect(&[COOLING])?;
    writer.keep_results("samples", samples as f64, samples_reached)?;
    let state = writer.state()?;
    state.folder().map_or(Ok(()), |folder| folder.claim_if_free())?;
    Ok((writer, state))
}

/// Writes each sample as a LAMMPS data file, and their cooling curves. Returns the samples' names.
fn write_samples(
    glasses: &[(usize, Glass)],
    records: &[QuenchRecord],
    writer: &mut RunWriter,
) -> Result<Vec<String>> {
    writer.write_columns(COOLING, &QuenchRecord::curves(records))?;
    let write = |(number, glass): &(usize, Glass)| {
        let name = sample_name(*number);
        writer.write_frame(&name, Arc::new(glass.frame())).map(|()| name)
    };
    glasses.iter().map(write).collect()
}

/// How long [`quench`] would take.
pub fn estimate_quench(
    potential: Option<&PotentialInput>,
    settings: &QuenchSettings,
) -> Result<QuenchEstimate> {
    nital_glass::estimate_quench(
        &potential_for(potential, &settings.cooling, &Silent)?.potential,
        settings,
    )
}

/// [`nital_glass::quench()`] as a run.
pub fn quench(
    potential: Option<&PotentialInput>,
    settings: &QuenchSettings,
    options: &RunOptions,
) -> Result<Run> {
    #[derive(Serialize)]
    struct Summary {
        samples: Vec<String>,
        quenches: Vec<QuenchRecord>,
        failures: Vec<String>,
    }
    settings.check()?;
    let potential = potential_for(potential, &settings.cooling, options.progress)?;
    let identity = Identity::new("glass quench", options.seed).settings(&settings.cooling);
    let (mut writer, state) = open_quenches(identity, &potential, settings.samples, options)?;
    let potential = &potential.potential;
    let made =
        nital_glass::quench(potential, settings, options.seed, &options.runner(Some(&*state)))?;
    let samples = write_samples(&made.glasses, &made.records, &mut writer)?;
    let report = report::quench(potential, &settings.cooling, &made);
    writer.finish(&Summary { samples, quenches: made.records, failures: made.failures }, report)
}

#[derive(Serialize)]
struct LearningSummary<'a> {
    #[serde(flatten)]
    scores: LearnedSummary<'a>,
    failures: &'a [String],
    /// Of each sample, in a study.
    #[serde(skip_serializing_if = "Option::is_none")]
    directions: Option<usize>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    quenches: &'a [QuenchRecord],
}

/// Writes the files of a learning, and returns its summary.
fn write_learning<'l>(
    learning: &'l Learning,
    writer: &mut RunWriter,
    options: &RunOptions,
) -> Result<LearningSummary<'l>> {
    #[derive(Serialize)]
    struct StoredModel<'a> {
        #[serde(flatten)]
        model: &'a GlassModel,
        seed: u64,
        command_line: &'a str,
    }
    let [events, model, scores] = LEARNING_FILES;
    let stored = StoredModel {
        model: &learning.model,
        seed: options.seed,
        command_line: &options.command_line,
    };
    writer.write_rows(events, &learning.events)?;
    writer.write(model, stamped(MODEL, stored).indented())?;
    writer.write_rows(scores, &learning.learned.scores)?;
    Ok(LearningSummary {
        scores: learning.learned.summary(),
        failures: &learning.failures,
        directions: None,
        quenches: &[],
    })
}

/// How long [`study`] would take.
pub fn estimate_study(
    potential: Option<&PotentialInput>,
    settings: &StudySettings,
) -> Result<QuenchEstimate> {
    nital_glass::estimate_study(
        &potential_for(potential, &settings.cooling, &Silent)?.potential,
        settings,
    )
}

/// [`nital_glass::study()`] as a run.
pub fn study(
    potential: Option<&PotentialInput>,
    settings: &StudySettings,
    options: &RunOptions,
) -> Result<Run> {
    settings.check()?;
    let potential = potential_for(potential, &settings.cooling, options.progress)?;
    let identity = Identity::new("glass study", options.seed)
        .settings(&settings.cooling)
        .settings(&settings.parameters);
    let (mut writer, state) = open_quenches(identity, &potential, settings.samples, options)?;
    writer.expect(&LEARNING_FILES)?;
    writer.keep_results("directions", settings.directions as f64, |summary| {
        let mean = || Some((summary["events"].as_f64()? / summary["samples"].as_f64()?).ceil());
        summary["directions"].as_f64().or_else(mean)
    })?;
    let potential = &potential.potential;
    let result =
        nital_glass::study(potential, settings, options.seed, &options.runner(Some(&*state)))?;
    write_samples(&result.glasses, &result.records, &mut writer)?;
    let learning = &result.learning;
    let summary = write_learning(learning, &mut writer, options)?;
    let source = settings.cooling.composition.to_string();
    let protocol = report::study_protocol(potential, settings);
    let report =
        report::learning(&source, &learning.learned, Some(&learning.example), Some(protocol));
    writer.finish(
        &LearningSummary {
            directions: Some(settings.directions),
            quenches: &result.records,
            ..summary
        },
        report,
    )
}

/// What [`learn`] can learn from.
pub enum LearningSource {
    /// The directory of a shear or a study, or a CSV file with a row for each atom.
    Path(PathBuf),
    Run(Arc<Run>),
    Table(InputTable),
}

/// The shears of one run.
struct Shears {
    name: String,
    summary: Content,
    state: Arc<State>,
}

impl Shears {
    fn of_directory(path: &Path) -> Result<Shears> {
        Ok(Shears {
            name: path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            summary: Content::File(InputFile::new(&path.join("summary.json"))?),
            state: Arc::new(State::of_directory(path)),
        })
    }

    fn of_run(run: &Run) -> Result<Shears> {
        if let Some(path) = run.directory() {
            return Shears::of_directory(path);
        }
        let kept = nital_core::campaign::Store::load(&*run.state(), ShearedSamples::NAME)?;
        let summary = Content::Bytes(kept.unwrap_or_default().into());
        Ok(Shears { name: "a run in memory".to_owned(), summary, state: run.state() })
    }
}

fn and_more(first: &str, count: usize) -> String {
    if count > 1 { format!("{first} and {} more", count - 1) } else { first.to_owned() }
}

/// [`nital_glass::learn()`] as a run, or for tables [`nital_glass::learn_table`].
pub fn learn(
    sources: Vec<LearningSource>,
    settings: &LearnSettings,
    options: &RunOptions,
) -> Result<Run> {
    settings.check()?;
    let mut identity = Identity::new("glass learn", options.seed)
        .setting("folds_by_atom", settings.folds_by_atom)
        .setting("label", &settings.label)
        .setting("features", &settings.features)
        .settings(&settings.parameters);
    let mut runs = Vec::new();
    let mut tables = Vec::new();
    let mut first_table = None;
    for source in sources {
        match source {
            LearningSource::Run(run) => runs.push(Shears::of_run(&run)?),
            LearningSource::Path(path) if path.is_dir() => runs.push(Shears::of_directory(&path)?),
            LearningSource::Path(path) => {
                let file = InputFile::new(&path)?;
                tables.push(InputTable::read(&file, &settings.label)?);
                first_table.get_or_insert(file.name());
                identity = identity.inputs([Content::File(file)]);
            }
            LearningSource::Table(table) => {
                identity = identity.inputs([Content::Columns(table.columns().to_vec())]);
                tables.push(table);
            }
        }
    }
    ensure!(runs.is_empty() || tables.is_empty(), "give either runs or tables, and not both");
    if runs.is_empty() {
        let source = and_more(first_table.as_deref().unwrap_or("the given table"), tables.len());
        return learn_from_tables(&tables, &source, identity, settings, options);
    }
    learn_from_runs(&runs, identity, settings, options)
}

fn learn_from_runs(
    runs: &[Shears],
    identity: Identity,
    settings: &LearnSettings,
    options: &RunOptions,
) -> Result<Run> {
    let identity = identity.inputs(runs.iter().map(|run| run.summary.clone()));
    let mut writer = RunWriter::open(identity, &LEARNING_FILES, options)?;
    let state = writer.state()?;
    let mut sheared = Vec::new();
    for run in runs {
        match ShearedSamples::load(&options.runner(Some(&*run.state)))? {
            Some(found) => sheared.push(found),
            None => {
                options.progress.warn(&format!("{} holds no shears, and is passed over", run.name))
            }
        }
    }

    let learning = nital_glass::learn_together(
        sheared,
        settings,
        options.seed,
        &options.runner(Some(&*state)),
    )?;
    let summary = write_learning(&learning, &mut writer, options)?;
    let source = and_more(&runs[0].name, runs.len());
    writer.finish(
        &summary,
        report::learning(&source, &learning.learned, Some(&learning.example), None),
    )
}

fn learn_from_tables(
    tables: &[InputTable],
    source: &str,
    identity: Identity,
    settings: &LearnSettings,
    options: &RunOptions,
) -> Result<Run> {
    #[derive(Serialize)]
    struct Features<'a> {
        features: &'a [String],
    }
    #[derive(Serialize)]
    struct StoredModel<'a, Model> {
        settings: Features<'a>,
        seed: u64,
        #[serde(flatten)]
        model: &'a Model,
    }
    let [_, model, scores] = LEARNING_FILES;
    let mut writer = RunWriter::open(identity, &[model, scores], options)?;
    let result = nital_glass::learn_table(tables, settings, options.seed, options.progress)?;
    let stored = StoredModel {
        settings: Features { features: &result.features },
        seed: options.seed,
        model: &result.model,
    };
    writer.write(model, stamped("table model", stored).indented())?;
    writer.write_rows(scores, &result.learned.scores)?;
    writer.finish(&result.learned.summary(), report::learning(source, &result.learned, None, None))
}
