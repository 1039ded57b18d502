//! Finished runs.

use std::path::PathBuf;
use std::sync::Arc;

use nital::runs::dynamics::DynamicsRun;
use pyo3::prelude::*;

use crate::errors::raise;
use crate::monitor::quietly;
use crate::structures::Structures;

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Run(pub Arc<nital::runs::Run>);

impl From<nital::runs::Run> for Run {
    fn from(run: nital::runs::Run) -> Self {
        Run(Arc::new(run))
    }
}

#[pymethods]
impl Run {
    fn summary(&self) -> String {
        self.0.summary.to_string()
    }

    fn directory(&self) -> Option<PathBuf> {
        self.0.directory().map(PathBuf::from)
    }

    fn text(&self, py: Python) -> PyResult<String> {
        let run = self.0.clone();
        quietly(py, move |_| run.text())
    }

    fn file(&self, py: Python, name: String) -> PyResult<Option<Vec<u8>>> {
        let run = self.0.clone();
        quietly(py, move |_| run.file(&name))
    }

    fn frames(&self, prefix: &str) -> PyResult<Structures> {
        self.0.frames(prefix).map(Structures).map_err(raise)
    }

    fn save(&self, py: Python, directory: PathBuf) -> PyResult<()> {
        let run = self.0.clone();
        quietly(py, move |progress| run.save(&directory, progress).map(drop))
    }
}

#[pyclass(frozen)]
pub struct Dynamics(pub Arc<DynamicsRun>);

#[pymethods]
impl Dynamics {
    fn run(&self) -> Run {
        Run(self.0.run.clone())
    }

    fn frames(&self) -> PyResult<Structures> {
        self.0.frames().map(Structures).map_err(raise)
    }

    fn save(&self, py: Python, trajectory: PathBuf) -> PyResult<()> {
        let run = self.0.clone();
        quietly(py, move |progress| run.save(&trajectory, progress).map(drop))
    }
}
