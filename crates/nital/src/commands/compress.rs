use std::path::PathBuf;

use clap::Args;
use nital_core::{Frame, Result, Silent};
use nital_crystal::compress::{Checkpoint, CompressSettings, Compression, Record, cube};
use nital_crystal::detect::{DetectSettings, Method, Request};
use nital_io::{Format, Trajectory, Writer};
use nital_report::{duration, grouped};
use serde::Serialize;
use serde_json::json;

use super::detect::Job;
use super::{Context, Outcome};
use crate::input::{InputOptions, describe_paths, parse_atoms_format, potential_file};
use crate::run_directory::RunDirectory;
use crate::stored::{self, merged};

const CHECKPOINT: &str = "compression checkpoint";

/// Compress a crystal until it yields, and find its defects; the same command again resumes it
#[derive(Args)]
pub struct Compress {
    /// The directory for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Compress this structure in place of a cube
    #[arg(long, value_name = "FILE", conflicts_with_all = ["element", "lattice", "edge"])]
    structure: Option<PathBuf>,
    /// A built-in potential or a file [default: a built-in one for the elements]
    #[arg(long)]
    potential: Option<String>,
    #[command(flatten)]
    settings: CompressSettings,
    /// The method of detection on the frames
    #[arg(long, default_value = "auto")]
    method: Method,
    /// The format of the labelled atoms: dump, xyz, csv or parquet
    #[arg(long, default_value = "dump", value_parser = parse_atoms_format)]
    format: Format,
    /// Print the time estimate, and stop
    #[arg(long)]
    estimate: bool,
    #[command(flatten)]
    input: InputOptions,
}

/// The `state` folder of the run.
struct Store(PathBuf);

fn frame_name(step: u64) -> String {
    format!("frames/step_{step:09}.dump.gz")
}

impl Record for Store {
    fn frame(&mut self, frame: &Frame) -> Result<()> {
        Writer::save_frames(
            &self.0.join(frame_name(frame.timestep.unwrap_or(0) as u64)),
            [frame],
            &Silent,
        )
    }

    fn checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        stored::save(&self.0.join("checkpoint.json"), CHECKPOINT, checkpoint)
    }
}

#[derive(Serialize)]
struct FrameRow {
    frame: usize,
    step: u64,
    strain: f64,
    file: String,
}

impl Compress {
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        let (settings, progress) = (&self.settings, context.progress);
        settings.check()?;
        let mut inputs = Vec::from_iter(self.structure.clone());
        let given = self
            .structure
            .as_ref()
            .map(|_| self.input.trajectory(&inputs).single(progress))
            .transpose()?;
        let source = if given.is_some() {
            describe_paths(&inputs)
        } else {
            format!("a {} Å cube of {}", settings.edge, settings.element)
        };
        let symbols = given.as_ref().map_or(Ok(vec![settings.element.clone()]), |frame| {
            frame.elements().map(|(symbols, _)| symbols)
        })?;
        let potential = context.choose_potential(self.potential.as_deref(), &symbols, "EAM")?;
        inputs.extend(self.potential.as_deref().and_then(potential_file));
        // The final strain is a budget: a run may be carried on further.
        let identity = merged(
            merged(settings, &self.input),
            json!({"strain": null, "potential": potential.name}),
        );
        let mut directory =
            RunDirectory::open(&self.output, "crystal compress", &inputs, identity, context)?;

        progress.stage("Relaxing the sample", 0);
        let sample = given.map_or_else(|| cube(&potential, settings), Ok)?;
        let atoms = sample.len();
        let compression = Compression::new(&potential, sample, settings, context.seed)?;
        let saved =
            directory.saved("checkpoint.json", CHECKPOINT)?.unwrap_or_else(|| compression.start());
        let (steps, seconds) = compression.estimate(&saved)?;
        let text = format!(
            "{} steps of {} atoms will take about {}.",
            grouped(steps),
            grouped(atoms as u64),
            duration(seconds)
        );
        if self.estimate {
            return Ok(Outcome {
                summary: json!({"atoms": atoms, "steps": steps, "seconds": seconds}),
                text: text + "\n",
                saved: false,
            });
        }
        progress.note(&text);
        let mut store = Store(directory.state()?);
        let outcome = compression.run(saved, &mut store, progress)?;

        let row = |(frame, &(step, strain)): (usize, &(u64, f64))| FrameRow {
            frame,
            step,
            strain,
            file: frame_name(step),
        };
        let rows: Vec<FrameRow> = outcome.frames.iter().enumerate().map(row).collect();
        let paths: Vec<PathBuf> = rows.iter().map(|row| store.0.join(&row.file)).collect();
        rows.iter().zip(&paths).try_for_each(|(row, path)| directory.link(&row.file, path))?;
        directory.write_rows("frames.csv", &rows)?;
        directory.write_rows("stress_strain.csv", &outcome.curve)?;
        let detect = DetectSettings { method: self.method, ..nital_core::defaults() };
        let job = Job {
            trajectory: &Trajectory { paths, ..Trajectory::default() },
            settings: &detect,
            request: Request::default(),
            format: self.format,
        };
        let (found, report) = job.run(None, &mut directory, context)?;
        let report =
            nital_report::simulation::compression(&source, &potential, settings, &outcome, report);
        directory.finish(
            merged(merged(&outcome, json!({"final_strain": settings.strain})), found),
            &report,
        )
    }
}
