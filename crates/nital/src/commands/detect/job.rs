//! Detection on a trajectory that streams from files to files.

use nital_core::campaign::Runner;
use nital_core::{Column, Error, Frame, Progress, Result};
use nital_crystal::detect::{
    Atoms, Census, DetectSettings, Findings, Fitter, Labelling, Model, NOT_SEEN, Request, Sheet,
};
use nital_crystal::microstructure::{Measures, Microstructure};
use nital_io::{Format, Trajectory, Writer};
use nital_report::Report;
use nital_report::crystal::{Album, Detection};
use serde_json::Value;

use super::tables::{FrameNumber, MicrostructureFiles};
use super::{MODEL, summary};
use crate::commands::Context;
use crate::input::describe_paths;
use crate::run_directory::RunDirectory;
use crate::stored::stamped;

/// The most frames, and about the most atoms, that are with remote workers at a time.
const WINDOW: [usize; 2] = [256, 8_000_000];

pub struct Job<'a> {
    pub trajectory: &'a Trajectory,
    pub settings: &'a DetectSettings,
    pub request: Request,
    pub format: Format,
}

/// Where the labelled frames go, in order.
struct Outputs<'a, 'b> {
    directory: &'a mut RunDirectory<'b>,
    census: Census,
    atoms: Writer,
    tables: MicrostructureFiles,
    album: Option<Album>,
    measures: Vec<(usize, Measures)>,
    /// That of the latest frame.
    latest: Option<Microstructure>,
    is_numbered: bool,
    progress: &'a dyn Progress,
}

impl Outputs<'_, '_> {
    fn enter(&mut self, number: usize, mut frame: Frame, sheet: Sheet) -> Result<()> {
        let mut labels = self.census.add(number, &frame, sheet);
        if !self.is_numbered {
            labels.microstructure.iter_mut().for_each(Microstructure::start_tracks);
        }
        labels.columns().into_iter().for_each(|column| frame.set_column(column));
        if self.is_numbered {
            frame.set_column(Column::constant("frame", number, frame.len()));
        }
        // The pictures are taken while the atoms go to the disk.
        let (written, shown) = rayon::join(
            || self.atoms.write_frame(&frame, self.progress),
            || {
                self.album
                    .as_mut()
                    .map(|album| album.add(number, &frame, &labels, &self.census.names()))
            },
        );
        written.and(shown.transpose())?;
        if let Some(found) = &labels.microstructure {
            self.tables.add(number, &frame, found, self.directory)?;
            self.measures.push((number, found.measures.clone()));
        }
        self.latest = labels.microstructure;
        Ok(())
    }

    /// Has workers examine these frames, and enters them.
    fn enter_all(
        &mut self,
        frames: &mut Vec<(usize, Frame)>,
        labelling: &Labelling,
        runner: &Runner,
    ) -> Result<()> {
        let units: Vec<_> = frames.iter().map(|(_, frame)| Atoms::of(frame)).collect();
        for ((number, frame), sheet) in
            frames.drain(..).zip(runner.map(labelling, &units, |_| None)?)
        {
            self.enter(
                number,
                frame,
                sheet.map_err(|cause| Error::Invalid(cause).within(format!("frame {number}")))?,
            )?;
        }
        Ok(())
    }
}

impl Job<'_> {
    /// A trajectory is read once to fit and once to label; a single frame stays in `kept`.
    fn fit(
        &self,
        total: usize,
        kept: &mut Option<(usize, Frame)>,
        context: &Context,
    ) -> Result<(Model, Findings)> {
        let mut fitter = Fitter::new(self.settings, context.seed)?;
        if fitter.wants_frames() {
            let add = |number, frame| {
                fitter.add(&frame)?;
                *kept = (total == 1).then_some((number, frame));
                context.progress.check()
            };
            self.trajectory.for_each(context.progress, add)?;
        }
        fitter.finish(context.progress)
    }

    pub fn run(
        mut self,
        model: Option<Model>,
        directory: &mut RunDirectory,
        context: &Context,
    ) -> Result<(Value, Report)> {
        let progress = context.progress;
        let atoms = Writer::create(
            &directory.stage(&format!("atoms.{}", self.format))?,
            Some(self.format),
        )?;
        progress.stage("Reading", 0);
        // A fault in the files is left for reading to report, which can say more about it.
        let (total, mut kept) = (self.trajectory.count(usize::MAX).unwrap_or(1).max(1), None);
        let (model, findings) = match model {
            Some(model) => (model, None),
            None => self
                .fit(total, &mut kept, context)
                .map(|(model, findings)| (model, Some(findings)))?,
        };

        progress.stage("Labelling", if total > 1 { total as u64 } else { 0 });
        let labelling =
            Labelling::new(model, findings.is_none(), std::mem::take(&mut self.request));
        let mut outputs = Outputs {
            directory,
            census: Census::new(labelling.model().clone()),
            atoms,
            tables: MicrostructureFiles::new(total > 1),
            album: context.report.then(|| Album::new(total)),
            measures: Vec::new(),
            latest: None,
            is_numbered: total > 1,
            progress,
        };
        let (runner, mut waiting) =
            (Runner { progress, store: None, remote: context.remote }, Vec::new());
        let mut label = |number: usize, frame: Frame| {
            if context.remote.is_none() || total == 1 {
                let sheet = labelling.examine(&frame)?;
                outputs.enter(number, frame, sheet)?;
                progress.advance(1);
            } else {
                let is_full = waiting.len() + 1 >= WINDOW[0].min(WINDOW[1] / frame.len().max(1));
                waiting.push((number, frame));
                if is_full {
                    outputs.enter_all(&mut waiting, &labelling, &runner)?;
                }
            }
            progress.check()
        };
        match kept {
            Some((number, frame)) => label(number, frame)?,
            None => self.trajectory.for_each(progress, label)?,
        }
        outputs.enter_all(&mut waiting, &labelling, &runner)?;
        self.conclude(outputs, findings.as_ref())
    }

    fn conclude(&self, outputs: Outputs, findings: Option<&Findings>) -> Result<(Value, Report)> {
        let Outputs { directory, census, atoms, album, measures, latest, .. } = outputs;
        atoms.finish()?;
        let ((model, classes), counts) = (census.finish(), &census.counts);
        directory.write("model.json", stamped(MODEL, &model).to_string() + "\n")?;
        let of_class = |id: usize| {
            Column::integer(
                format!("class{id}"),
                counts.iter().map(|(_, counts)| counts.get(id).map_or(0, |&count| count as i64)),
            )
        };
        let numbers = Column::integer("frame", counts.iter().map(|(number, _)| *number as i64));
        // The ids of `auto` have gaps, and those of the other methods are all in use.
        let is_listed = |id: &usize| latest.is_none() || classes[*id].name != NOT_SEEN;
        let table: Vec<Column> = [numbers]
            .into_iter()
            .chain((0..classes.len()).filter(is_listed).map(of_class))
            .collect();
        Writer::save_columns(&directory.stage("counts.csv")?, &table)?;
        if !measures.is_empty() {
            let rows: Vec<_> = measures
                .iter()
                .map(|(frame, found)| (FrameNumber { frame: *frame }, found))
                .collect();
            directory.write_rows("measures.csv", &rows)?;
        }
        let source = &describe_paths(&self.trajectory.paths);
        let detection = Detection {
            source,
            model: &model,
            findings,
            classes: &classes,
            counts,
            measures: &measures,
            last: latest.as_ref(),
        };
        Ok((
            summary(&model, &classes, counts.len(), latest.as_ref(), findings),
            detection.report(album),
        ))
    }
}
