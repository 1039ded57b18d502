//! What a command prints.

use nital_core::Result;
use serde::Serialize;
use serde_json::Value;

use crate::keywords::fields_of;
use crate::runs::Run;

pub struct Printout {
    /// For `--json`.
    pub summary: Value,
    /// For a person.
    pub text: String,
    /// Whether the result is in files, so that `--quiet` may leave the text out.
    pub is_saved: bool,
}

impl Printout {
    pub fn new(summary: &impl Serialize, text: String, is_saved: bool) -> Printout {
        Printout { summary: fields_of(summary).into(), text, is_saved }
    }

    pub fn of_estimate(estimate: impl Serialize + std::fmt::Display) -> Printout {
        Printout::new(&estimate, format!("{estimate}\n"), false)
    }

    pub fn of_run(run: &Run) -> Result<Printout> {
        let text =
            format!("{}\nSee {}\n", run.text()?, run.main_file().unwrap_or_default().display());
        Ok(Printout { summary: run.summary.clone(), text, is_saved: true })
    }
}
