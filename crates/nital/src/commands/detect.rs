use std::path::PathBuf;

use clap::Args;
use nital_core::{Column, Frame, Result};
use nital_crystal::detect::{Census, DetectSettings, Findings, Fitter, Model};
use nital_io::{Format, Trajectory, Writer};
use nital_report::Report;
use nital_report::crystal::Detection;
use serde_json::{Value, json};

use super::{Context, Outcome};
use crate::input::{InputOptions, atoms_format, describe_paths, parse_atoms_format};
use crate::run_directory::RunDirectory;
use crate::stored::{self, merged, stamped};

const MODEL: &str = "crystal model";

/// Find the structures in a crystal, and label every atom
#[derive(Args)]
pub struct Detect {
    /// Dumps, data files, XYZ or POSCAR; several are one trajectory
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The directory for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Apply a saved model.json, with its method and class ids
    #[arg(long, value_name = "FILE", conflicts_with = "DetectSettings")]
    model: Option<PathBuf>,
    /// The format of the labelled atoms: dump, xyz, csv or parquet [default: dump for LAMMPS input, else xyz]
    #[arg(long, value_parser = parse_atoms_format)]
    format: Option<Format>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    settings: DetectSettings,
}

impl Detect {
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        let trajectory = self.input.trajectory(&self.files);
        let load = |path: &PathBuf| {
            let model: Model = stored::load(path, MODEL)?;
            model.check().map(|()| model).map_err(|error| error.within(path.display()))
        };
        let model = self.model.as_ref().map(load).transpose()?;
        let settings = model.as_ref().map_or(&self.settings, |model| &model.settings).clone();
        let inputs: Vec<PathBuf> = self.files.iter().chain(&self.model).cloned().collect();
        let mut directory = RunDirectory::open(
            &self.output,
            "crystal detect",
            &inputs,
            merged(&settings, &self.input),
            context,
        )?;
        let job = Job {
            trajectory: &trajectory,
            settings: &settings,
            format: atoms_format(self.format, &trajectory)?,
        };
        let (summary, report) = job.run(model, &mut directory, context)?;
        directory.finish(summary, &report)
    }
}

/// Detection on a trajectory, from the fit to the labelled atoms.
pub struct Job<'a> {
    pub trajectory: &'a Trajectory,
    pub settings: &'a DetectSettings,
    pub format: Format,
}

impl Job<'_> {
    pub fn run(
        &self,
        model: Option<Model>,
        directory: &mut RunDirectory,
        context: &Context,
    ) -> Result<(Value, Report)> {
        let (progress, several) = (context.progress, self.trajectory.has_several());
        let mut writer = Writer::create(
            &directory.stage(&format!("atoms.{}", self.format))?,
            Some(self.format),
        )?;
        progress.stage("Reading", 0);
        // A trajectory is read once to fit and once to label; a single frame stays in memory.
        let mut kept = None;
        let (model, findings) = match model {
            Some(model) => (model, None),
            None => self
                .fit(context, |number, frame| kept = (!several).then_some((number, frame)))
                .map(|(model, findings)| (model, Some(findings)))?,
        };

        progress.stage("Labelling", 0);
        let (mut census, mut last) = (Census::new(model), None);
        let mut label = |number: usize, mut frame: Frame| {
            last = None;
            let labels = census.label(number, &frame)?;
            frame.set_column(Column::integer("class", labels.iter().map(|&class| class.into())));
            if several {
                frame.set_column(Column::constant("frame", number, frame.len()));
            }
            writer.write_frame(&frame, progress)?;
            last = context.report.then_some((frame, labels));
            Ok(())
        };
        match kept {
            Some((number, frame)) => label(number, frame)?,
            None => self.trajectory.for_each(progress, label)?,
        }
        writer.finish()?;

        let (model, classes) = census.finish();
        directory.write("model.json", stamped(MODEL, &model).to_string() + "\n")?;
        let counts = &census.counts;
        let mut table =
            vec![Column::integer("frame", counts.iter().map(|(number, _)| *number as i64))];
        table.extend((0..classes.len()).map(|id| {
            Column::integer(
                format!("class{id}"),
                counts.iter().map(|(_, counts)| counts[id] as i64),
            )
        }));
        Writer::save_columns(&directory.stage("counts.csv")?, &table)?;

        let shown = last.as_ref().map(|(frame, labels)| (frame, &labels[..]));
        let source = &describe_paths(&self.trajectory.paths);
        let report = Detection {
            source,
            model: &model,
            findings: findings.as_ref(),
            classes: &classes,
            counts,
            shown,
        }
        .report()?;
        let present: Vec<_> = classes.iter().filter(|class| class.count > 0).collect();
        Ok((
            merged(
                json!({"method": model.settings.method, "frames": counts.len(), "classes": present}),
                findings,
            ),
            report,
        ))
    }

    /// Fits a model to all frames, and hands each on to `keep`.
    fn fit(
        &self,
        context: &Context,
        mut keep: impl FnMut(usize, Frame),
    ) -> Result<(Model, Findings)> {
        let mut fitter = Fitter::new(self.settings, context.seed)?;
        self.trajectory.for_each(context.progress, |number, frame| {
            fitter.add(&frame).map(|()| keep(number, frame))
        })?;
        fitter.finish(context.progress)
    }
}
