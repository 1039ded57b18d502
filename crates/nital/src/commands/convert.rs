use std::path::PathBuf;

use clap::Args;
use nital_core::{Column, Result};
use nital_io::{Format, Writer};
use serde_json::json;

use super::{Context, Outcome};
use crate::input::{InputOptions, protect};

/// Write a file in another format
#[derive(Args)]
pub struct Convert {
    file: PathBuf,
    /// Ends in .dump, .data, .xyz, .poscar, .csv or .parquet, and perhaps .gz or .zst
    output: PathBuf,
    /// The format, where the name does not tell it
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    input: InputOptions,
}

impl Convert {
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        let trajectory = self.input.trajectory(std::slice::from_ref(&self.file));
        protect(&trajectory.paths, &self.output)?;
        let mut writer = Writer::create(&self.output, self.format)?;
        let numbered = writer.format().is_table() && trajectory.has_several();
        let mut frames = 0;
        context.progress.stage("Converting", 0);
        trajectory.for_each(context.progress, |number, mut frame| {
            if numbered {
                frame.set_column(Column::constant("frame", number, frame.len()));
            }
            frames += 1;
            writer.write_frame(&frame, context.progress)
        })?;
        writer.finish()?;
        let text = format!(
            "Wrote {} to {}\n",
            nital_report::counted(frames, "frame"),
            self.output.display()
        );
        Ok(Outcome { summary: json!({"frames": frames}), text, saved: true })
    }
}
