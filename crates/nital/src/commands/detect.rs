use std::path::PathBuf;

use clap::Args;
use nital_core::{Column, Frame, Result};
use nital_crystal::detect::{Census, DetectSettings, Fitter, Method, Model};
use nital_io::{Format, RowWriter, Trajectory, Writer};
use nital_report::Report;
use nital_report::crystal::{Album, Detection};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Context, Outcome};
use crate::input::{InputOptions, atoms_format, describe_paths, parse_atoms_format};
use crate::run_directory::RunDirectory;
use crate::stored::{self, merged, stamped};

const DEFECT_COLUMNS: [&str; 9] =
    ["frame", "kind", "shape", "atoms", "length", "area", "x", "y", "z"];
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

#[derive(Serialize)]
struct FrameNumber {
    frame: usize,
}

impl Job<'_> {
    pub fn run(
        &self,
        model: Option<Model>,
        directory: &mut RunDirectory,
        context: &Context,
    ) -> Result<(Value, Report)> {
        let progress = context.progress;
        let mut writer = Writer::create(
            &directory.stage(&format!("atoms.{}", self.format))?,
            Some(self.format),
        )?;
        progress.stage("Reading", 0);
        // A fault in the files is left for reading to report, which can say more about it.
        let total = self.trajectory.count(usize::MAX).unwrap_or(1).max(1);
        // A trajectory is read once to fit and once to label; a single frame stays in memory.
        let mut kept = None;
        let (model, findings) = match model {
            Some(model) => (model, None),
            None => {
                let mut fitter = Fitter::new(self.settings, context.seed)?;
                let wanted = fitter.frames_wanted(total);
                if !wanted.is_empty() {
                    let add = |number, frame| {
                        fitter.add(&frame).map(|()| kept = (total == 1).then_some((number, frame)))
                    };
                    self.trajectory.for_some(
                        progress,
                        |place| wanted.binary_search(&place).is_ok(),
                        add,
                    )?;
                }
                fitter.finish(progress).map(|(model, findings)| (model, Some(findings)))?
            }
        };

        progress.stage("Labelling", if total > 1 { total as u64 } else { 0 });
        let (mut census, mut album) =
            (Census::new(model), context.report.then(|| Album::new(total)));
        let is_auto = self.settings.method == Method::Auto;
        let mut defects = is_auto
            .then(|| RowWriter::create(&directory.stage("defects.csv")?, &DEFECT_COLUMNS))
            .transpose()?;
        let (mut measures, mut last) = (Vec::new(), Vec::new());
        let mut label = |number: usize, mut frame: Frame| {
            let labels = census.label(number, &frame)?;
            frame.set_column(Column::integer(
                "class",
                labels.classes.iter().map(|&class| class.into()),
            ));
            labels.novelty.iter().for_each(|scores| {
                frame.set_column(Column::real(
                    "novelty",
                    scores.iter().map(|&score| (f64::from(score) * 100.0).round() / 100.0),
                ))
            });
            if total > 1 {
                frame.set_column(Column::constant("frame", number, frame.len()));
            }
            // The pictures are taken while the atoms go to the disk.
            let (written, shown) = rayon::join(
                || writer.write_frame(&frame, progress),
                || {
                    album
                        .as_mut()
                        .map(|album| album.add(number, &frame, &labels.classes, &census.names()))
                },
            );
            written.and(shown.transpose())?;
            if let (Some(found), Some(table)) = (labels.measures, &mut defects) {
                labels
                    .defects
                    .iter()
                    .try_for_each(|defect| table.write(&(FrameNumber { frame: number }, defect)))?;
                measures.push((FrameNumber { frame: number }, found));
            }
            last = labels.defects;
            progress.advance(1);
            progress.check()
        };
        match kept {
            Some((number, frame)) => label(number, frame)?,
            None => self.trajectory.for_each(progress, label)?,
        }
        writer.finish()?;
        defects.map_or(Ok(()), RowWriter::finish)?;

        let (model, classes) = census.finish();
        directory.write("model.json", stamped(MODEL, &model).to_string() + "\n")?;
        let counts = &census.counts;
        let mut table =
            vec![Column::integer("frame", counts.iter().map(|(number, _)| *number as i64))];
        table.extend((0..classes.len()).map(|id| {
            Column::integer(
                format!("class{id}"),
                counts.iter().map(|(_, counts)| counts.get(id).map_or(0, |&count| count as i64)),
            )
        }));
        Writer::save_columns(&directory.stage("counts.csv")?, &table)?;
        if !measures.is_empty() {
            directory.write_rows("measures.csv", &measures)?;
        }

        let (source, measures) = (
            &describe_paths(&self.trajectory.paths),
            measures.into_iter().map(|(number, found)| (number.frame, found)).collect::<Vec<_>>(),
        );
        let report = Detection {
            source,
            model: &model,
            findings: findings.as_ref(),
            classes: &classes,
            counts,
            measures: &measures,
            defects: &last,
        }
        .report(album);
        let present: Vec<_> = classes.iter().filter(|class| class.count > 0).collect();
        let summary = merged(
            json!({"method": model.settings.method, "frames": counts.len(), "classes": present}),
            measures.last().map(|(_, found)| found),
        );
        Ok((merged(summary, findings), report))
    }
}
