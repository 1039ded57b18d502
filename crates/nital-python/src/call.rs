//! One call of a job from Python: its settings, and how it is to run.

use std::path::PathBuf;
use std::sync::Arc;

use nital::PotentialInput;
use nital::runs::RunOptions;
use nital_core::campaign::Remote;
use nital_core::{Result, Settings};
use pyo3::prelude::*;

use crate::dask::Workers;
use crate::errors::{NitalError, raise};
use crate::monitor::Monitor;
use crate::potential::input_of;

/// Settings from their keywords as a JSON object.
pub fn settings_of<T: Settings>(keywords: &str) -> PyResult<T> {
    let keywords =
        serde_json::from_str(keywords).map_err(|error| NitalError::new_err(error.to_string()))?;
    nital::keywords::settings_from(&keywords).map_err(raise)
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("results have names as keys")
}

/// A `nital._call.Call`.
#[derive(FromPyObject)]
pub struct Call<'py> {
    settings: String,
    potential: Option<Bound<'py, PyAny>>,
    refine_with: Option<Bound<'py, PyAny>>,
    output: Option<PathBuf>,
    format: Option<String>,
    seed: Option<u64>,
    threads: Option<usize>,
    quiet: bool,
    force: bool,
    no_report: bool,
    workers: Option<Py<PyAny>>,
    text: String,
}

/// What a job gets of a call.
pub struct Arguments<'a> {
    pub potential: Option<&'a PotentialInput>,
    pub refine_with: Option<nital::sim::Potential>,
    pub options: &'a RunOptions<'a>,
}

impl Arguments<'_> {
    pub fn required_potential(&self) -> Result<&PotentialInput> {
        self.potential.ok_or_else(|| nital_core::invalid!("this needs a ‹potential›"))
    }
}

impl Call<'_> {
    pub fn settings<T: Settings>(&self) -> PyResult<T> {
        settings_of(&self.settings)
    }

    /// Runs a job without the GIL, until it ends or Ctrl-C stops it.
    pub fn run<T: Send + 'static>(
        self,
        py: Python,
        job: impl FnOnce(Arguments) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let Call { output, seed, force, no_report, text, .. } = self;
        let monitor: Arc<Monitor> = Monitor::new(self.quiet);
        let potential = self.potential.map(|argument| input_of(&argument, &monitor)).transpose()?;
        let refine_with =
            self.refine_with.map(|argument| input_of(&argument, &monitor)).transpose()?;
        let format = self.format.map(|name| name.parse()).transpose().map_err(raise)?;
        let workers = self.workers.map(|object| Workers { object, monitor: monitor.clone() });
        monitor.run(py, self.threads.unwrap_or(0), move |progress| {
            let options = RunOptions {
                output,
                format,
                seed: seed.unwrap_or(RunOptions::default().seed),
                force,
                report: !no_report,
                command_line: text,
                progress,
                remote: workers.as_ref().map(|workers| workers as &dyn Remote),
            };
            job(Arguments {
                potential: potential.as_ref(),
                refine_with: refine_with.map(|input| input.potential),
                options: &options,
            })
        })
    }
}
