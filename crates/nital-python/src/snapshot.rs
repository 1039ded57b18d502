//! Frames that have been copied out of Python, and what can be done to them without files.

use std::path::PathBuf;
use std::sync::Arc;

use nital::{InputOptions, ModelOptions};
use nital_core::{Frame, Result, invalid, settings, with_threads};
use nital_descriptors::{DescribeSettings, describe};
use nital_io::Writer;
use nital_sim::calculator::Exact;
use nital_sim::{Hessian, System, voigt};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::background::Watch;
use crate::errors::{raise, refuse};
use crate::frame::{Fields, columns_to_dict, to_array, to_dict};

#[pyclass(frozen)]
pub struct Snapshot(Arc<Vec<Frame>>);

/// One frame's columns, and its part of each file as a name, a header and a body.
type Labelled<'py> = (Bound<'py, PyDict>, Vec<(&'static str, Vec<u8>, Vec<u8>)>);

fn only(frames: &[Frame]) -> Result<&Frame> {
    match frames {
        [frame] => Ok(frame),
        _ => Err(invalid!(
            "this takes one frame, and there are {}; choose it with frames=0, or frames=-1 for the last",
            frames.len()
        )),
    }
}

#[pymethods]
impl Snapshot {
    #[new]
    fn new(frames: Vec<Fields>) -> PyResult<Self> {
        Ok(Snapshot(Arc::new(frames.into_iter().map(Fields::into_frame).collect::<PyResult<_>>()?)))
    }

    #[staticmethod]
    fn read(py: Python, paths: Vec<PathBuf>, flags: Vec<String>) -> PyResult<Self> {
        let trajectory = settings::<InputOptions>(&flags).map_err(refuse)?.trajectory(&paths);
        Watch::new(true).run(py, move |progress| {
            with_threads(0, || {
                let mut frames = Vec::new();
                trajectory
                    .for_each(progress, |_, frame| progress.check().map(|()| frames.push(frame)))?;
                Ok(Snapshot(Arc::new(frames)))
            })
        })
    }

    fn frames<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        self.0.iter().map(|frame| to_dict(py, frame.clone())).collect()
    }

    fn frame<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        to_dict(py, only(&self.0).map_err(raise)?.clone())
    }

    fn write(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let frames = self.0.clone();
        Watch::new(true).run(py, move |progress| {
            with_threads(0, || Writer::save_frames(&path, frames.iter(), progress))
        })
    }

    fn page(&self, py: Python) -> PyResult<String> {
        py.detach(|| only(&self.0).map(nital_report::structure_page)).map_err(raise)
    }

    fn describe<'py>(
        &self,
        py: Python<'py>,
        reference: Option<&Snapshot>,
        flags: Vec<String>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let settings: DescribeSettings = settings(&flags).map_err(refuse)?;
        let (frames, reference) = (self.0.clone(), reference.map(|reference| reference.0.clone()));
        let work = move || {
            describe(
                only(&frames)?,
                reference.as_ref().and_then(|frames| frames.first()),
                &settings,
            )
        };
        columns_to_dict(py, Watch::new(true).run(py, |_| with_threads(0, work))?)
    }

    fn detect<'py>(
        &self,
        py: Python<'py>,
        flags: Vec<String>,
        seed: u64,
        threads: usize,
    ) -> PyResult<(String, Vec<Labelled<'py>>)> {
        let (options, frames) = (settings::<ModelOptions>(&flags).map_err(refuse)?, self.0.clone());
        let (summary, labels) = Watch::new(true).run(py, move |progress| {
            with_threads(threads, || nital::label_frames(&frames, &options, seed, progress))
        })?;
        let labelled =
            labels.iter().zip(self.0.iter()).enumerate().map(|(number, (labels, frame))| {
                let parts = labels
                    .microstructure
                    .as_ref()
                    .map(|found| nital::file_parts(number, frame, found));
                let parts = parts.transpose()?.into_iter().flatten();
                Ok((
                    columns_to_dict(py, labels.columns())?,
                    parts.map(|part| (part.name, part.header, part.body)).collect(),
                ))
            });
        Ok((summary.to_string(), labelled.collect::<PyResult<_>>()?))
    }
}

#[pyclass(frozen)]
pub struct Potential(Arc<nital_sim::Potential>);

/// Each atom's energy, force and virial.
type AtomValues<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<f64>>);

impl Potential {
    fn apply<T: Send + 'static>(
        &self,
        py: Python,
        snapshot: &Snapshot,
        is_trial: bool,
        work: fn(&System, &Frame) -> Result<T>,
    ) -> PyResult<T> {
        let (potential, frames) = (self.0.clone(), snapshot.0.clone());
        let work = move || {
            let frame = only(&frames)?;
            let system = if is_trial {
                let (symbols, kinds) = frame.elements()?;
                System::new(potential.select(&symbols)?, kinds, frame.periodic().contains(&true))?
            } else {
                System::of_frame(&potential, frame)?
            };
            work(&system, frame)
        };
        Watch::new(true).run(py, |_| with_threads(0, work))
    }
}

#[pymethods]
impl Potential {
    #[new]
    fn new(name: &str) -> PyResult<Self> {
        nital_sim::Potential::load(name)
            .map(|potential| Potential(Arc::new(potential)))
            .map_err(raise)
    }

    #[getter]
    fn elements(&self) -> Vec<String> {
        self.0.elements.clone()
    }

    #[getter]
    fn citation(&self) -> &str {
        &self.0.citation
    }

    /// In an optimiser's trial step, overlapping atoms get their high energy and are no error.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        snapshot: &Snapshot,
        is_trial: bool,
    ) -> PyResult<AtomValues<'py>> {
        let atoms = self.apply(py, snapshot, is_trial, |system, frame| {
            Exact::new(system).per_atom(&frame.positions, frame.cell.as_ref())
        })?;
        let forces: Vec<_> = atoms.iter().map(|atom| atom.force).collect();
        let virials = PyArray1::from_iter(py, atoms.iter().flat_map(|atom| voigt(&atom.virial)))
            .reshape([atoms.len(), 6])?;
        Ok((
            PyArray1::from_iter(py, atoms.iter().map(|atom| atom.energy)),
            to_array(py, &forces)?,
            virials,
        ))
    }

    fn hessian<'py>(
        &self,
        py: Python<'py>,
        snapshot: &Snapshot,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let matrix = self.apply(py, snapshot, false, |system, frame| {
            Hessian::new(system, &frame.positions, frame.cell.as_ref())?.assemble()
        })?;
        let size = matrix.nrows();
        PyArray1::from_vec(py, matrix.data.into()).reshape([size, size])
    }
}
