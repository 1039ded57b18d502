//! An ASE calculator as a force field.

use std::sync::Arc;

use nital_core::{Cell, Matrix, Result, Vector, ensure};
use nital_sim::{Calculator, ForceField, Potential, Precision, System, Totals, Wanted};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::frame::{rows, to_array};
use crate::monitor::Monitor;

#[derive(Clone)]
struct AseForceField {
    /// A `nital._driver.Driver`.
    driver: Arc<Py<PyAny>>,
    monitor: Arc<Monitor>,
    elements: Vec<String>,
    has_stress: bool,
}

struct AseCalculator {
    force_field: AseForceField,
    /// Each atom's element.
    symbols: Vec<String>,
    is_periodic: bool,
}

pub fn potential_of(driver: &Bound<PyAny>, monitor: &Arc<Monitor>) -> PyResult<Potential> {
    let force_field = AseForceField {
        driver: Arc::new(driver.clone().unbind()),
        monitor: monitor.clone(),
        elements: Vec::new(),
        has_stress: driver.getattr("has_stress")?.extract()?,
    };
    let name: String = driver.getattr("name")?.extract()?;
    Potential::new(&name, "computed by an ASE calculator", Arc::new(force_field))
        .map_err(crate::errors::raise)
}

impl ForceField for AseForceField {
    fn elements(&self) -> &[String] {
        &self.elements
    }

    fn select(&self, symbols: &[String]) -> Result<Arc<dyn ForceField>> {
        Ok(Arc::new(AseForceField { elements: symbols.to_vec(), ..self.clone() }))
    }

    fn calculator(&self, system: &System, _: Precision) -> Box<dyn Calculator> {
        let symbols = system.kinds.iter().map(|&kind| self.elements[kind].clone()).collect();
        Box::new(AseCalculator { force_field: self.clone(), symbols, is_periodic: system.periodic })
    }

    fn has_stress(&self) -> bool {
        self.has_stress
    }
}

impl AseCalculator {
    /// Calls one of the driver's methods on these atoms.
    fn ask<T>(
        &self,
        method: &str,
        positions: &[Vector],
        cell: Option<&Cell>,
        read: impl FnOnce(Bound<PyAny>) -> PyResult<T>,
    ) -> Result<T> {
        let vectors = cell.map(|cell| cell.vectors.data.0);
        let periodic = cell.map_or([false; 3], |cell| cell.periodic);
        self.force_field.monitor.call(|py| {
            let atoms = (&self.symbols, to_array(py, positions)?, vectors, periodic);
            read(self.force_field.driver.bind(py).call_method1(method, atoms)?)
        })
    }
}

/// The energy, the forces, and perhaps the stress in eV/Å³.
type Reply<'py> = (f64, PyReadonlyArray2<'py, f64>, Option<[[f64; 3]; 3]>);

impl Calculator for AseCalculator {
    fn compute(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
        forces: &mut [Vector],
        wanted: Wanted,
    ) -> Result<Totals> {
        let periodic = cell.filter(|_| self.is_periodic);
        let method =
            if wanted.virial && periodic.is_some() { "forces_and_stress" } else { "forces" };
        let (energy, found, stress) = self.ask(method, positions, cell, |reply| {
            let (energy, forces, stress): Reply = reply.extract()?;
            Ok((energy, rows(&forces)?, stress.map(Matrix::from)))
        })?;
        ensure!(
            found.len() == forces.len(),
            "the calculator's forces are for another number of atoms"
        );
        forces.copy_from_slice(&found);
        let virial = match periodic {
            Some(cell) => stress.map_or(Matrix::zeros(), |stress| -stress * cell.volume()),
            None => positions
                .iter()
                .zip(&found)
                .map(|(position, force)| position * force.transpose())
                .sum(),
        };
        Ok(Totals { energy, virial })
    }

    fn atom_energies(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Option<Vec<f64>>> {
        let energies = self.ask("energies", positions, cell, |reply| {
            let energies: Option<PyReadonlyArray1<f64>> = reply.extract()?;
            Ok(energies.map(|energies| energies.as_array().to_vec()))
        })?;
        ensure!(
            energies.as_ref().is_none_or(|energies| energies.len() == positions.len()),
            "the calculator's energies are for another number of atoms"
        );
        Ok(energies)
    }

    fn rounding(&self) -> f64 {
        // Fitted models often sum their energies in single precision.
        1e-7
    }
}
