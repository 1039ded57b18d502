//! `crystal detect`, on files or on frames in memory.

mod job;
mod tables;

use std::path::PathBuf;

use clap::Args;
use nital_core::{Frame, Progress, Result, ensure};
use nital_crystal::detect::{
    Census, Class, DetectSettings, Findings, Fitter, Labelling, Labels, Method, Model, Request,
};
use nital_crystal::microstructure::{Microstructure, MicrostructureSettings, Reference};
use nital_io::Format;
use serde_json::{Value, json};

use super::{Context, Outcome};
use crate::input::{InputOptions, atoms_format, parse_atoms_format};
use crate::run_directory::RunDirectory;
use crate::stored::{self, merged};
pub use job::Job;
pub use tables::{FilePart, file_parts};

const MODEL: &str = "crystal model";

/// A saved model or how to fit one, and what to ask of each frame.
#[derive(Args)]
pub struct ModelOptions {
    /// Apply a saved model.json, with its method and class ids
    #[arg(long, value_name = "FILE", conflicts_with = "DetectSettings")]
    model: Option<PathBuf>,
    #[command(flatten)]
    microstructure: MicrostructureSettings,
    /// Count vacancies and interstitials against the sites in this file's first frame (Wigner-Seitz)
    #[arg(long, value_name = "FILE", help_heading = "Options of auto")]
    reference: Option<PathBuf>,
    #[command(flatten)]
    settings: DetectSettings,
}

impl ModelOptions {
    fn load(&self) -> Result<(Option<Model>, DetectSettings)> {
        let load = |path: &PathBuf| {
            let model: Model = stored::load(path, MODEL)?;
            model.check().map(|()| model).map_err(|error| error.within(path.display()))
        };
        let model = self.model.as_ref().map(load).transpose()?;
        let settings = model.as_ref().map_or(&self.settings, |model| &model.settings).clone();
        Ok((model, settings))
    }

    /// The reference is read with the options of the `input`.
    fn request(
        &self,
        method: Method,
        input: &InputOptions,
        progress: &dyn Progress,
    ) -> Result<Request> {
        ensure!(
            method == Method::Auto
                || (self.microstructure == MicrostructureSettings::default()
                    && self.reference.is_none()),
            "--types, --no-denoise, --with and --reference belong to --method auto"
        );
        let read = |path: &PathBuf| input.first_frame(path, progress).map(Reference::new);
        Ok(Request {
            settings: self.microstructure.clone(),
            reference: self.reference.as_ref().map(read).transpose()?,
        })
    }

    /// What a run's identity holds of the request. Null is the default, as in a run that says nothing of it.
    fn identity(&self) -> Value {
        let MicrostructureSettings { types, no_denoise, .. } = &self.microstructure;
        json!({
            "types": (!types.is_empty()).then_some(types),
            "no_denoise": no_denoise.then_some(true),
        })
    }
}

/// Find the structures in a crystal, and label every atom
#[derive(Args)]
pub struct Detect {
    /// Dumps, data files, XYZ or POSCAR; several are one trajectory
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The directory for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The format of the labelled atoms: dump, xyz, csv or parquet [default: dump for LAMMPS input, else xyz]
    #[arg(long, value_parser = parse_atoms_format)]
    format: Option<Format>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    fitting: ModelOptions,
}

impl Detect {
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        let trajectory = self.input.trajectory(&self.files);
        let (model, settings) = self.fitting.load()?;
        let inputs: Vec<PathBuf> = trajectory
            .paths
            .iter()
            .chain(&self.fitting.model)
            .chain(&self.fitting.reference)
            .cloned()
            .collect();
        let mut directory = RunDirectory::open(
            &self.output,
            "crystal detect",
            &inputs,
            merged(merged(&settings, &self.input), self.fitting.identity()),
            context,
        )?;
        let job = Job {
            trajectory: &trajectory,
            settings: &settings,
            request: self.fitting.request(settings.method, &self.input, context.progress)?,
            format: atoms_format(self.format, &trajectory)?,
        };
        let (summary, report) = job.run(model, &mut directory, context)?;
        directory.finish(summary, &report)
    }
}

/// `last` is the microstructure of the last frame.
fn summary(
    model: &Model,
    classes: &[Class],
    frames: usize,
    last: Option<&Microstructure>,
    findings: Option<&Findings>,
) -> Value {
    let totals = |found: &Microstructure| {
        merged(
            &found.measures,
            json!({"line_length_by_family": found.line_length_by_family(), "warren_cowley": found.short_range_order}),
        )
    };
    let present: Vec<_> = classes.iter().filter(|class| class.count > 0).collect();
    merged(
        merged(
            json!({"method": model.settings.method, "frames": frames, "classes": present}),
            last.map(totals),
        ),
        findings,
    )
}

/// The summary and the labels that `crystal detect` would write for these frames, with no files.
pub fn label_frames(
    frames: &[Frame],
    options: &ModelOptions,
    seed: u64,
    progress: &dyn Progress,
) -> Result<(Value, Vec<Labels>)> {
    let (saved, settings) = options.load()?;
    let request = options.request(settings.method, &InputOptions::default(), progress)?;
    let (model, findings) = match saved {
        Some(model) => (model, None),
        None => {
            let mut fitter = Fitter::new(&settings, seed)?;
            frames.iter().try_for_each(|frame| fitter.add(frame))?;
            fitter.finish(progress).map(|(model, findings)| (model, Some(findings)))?
        }
    };
    let labelling = Labelling::new(model, findings.is_none(), request);
    let mut census = Census::new(labelling.model().clone());
    let label = |(number, frame)| {
        progress.check()?;
        Ok(census.add(number, frame, labelling.examine(frame)?))
    };
    let mut labels: Vec<Labels> = frames.iter().enumerate().map(label).collect::<Result<_>>()?;
    if let [Labels { microstructure: Some(only), .. }] = &mut labels[..] {
        only.start_tracks();
    }
    let (model, classes) = census.finish();
    let last = labels.last().and_then(|last| last.microstructure.as_ref());
    Ok((summary(&model, &classes, frames.len(), last, findings.as_ref()), labels))
}
