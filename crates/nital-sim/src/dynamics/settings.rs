//! The ensemble of a run, and its parameters.

use std::sync::Arc;

use nital_core::units::SECOND;
use nital_core::{Matrix, Result, Settings, Vector, ensure};
use serde::{Deserialize, Serialize};

use super::external::{ExternalForce, Push};
use crate::minimize::CellFreedom;
use crate::{Precision, System};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ensemble {
    /// Constant energy
    Nve,
    /// A Nosé-Hoover chain
    Nvt,
    /// Nosé-Hoover chains and the barostat of Martyna, Tobias and Klein
    Npt,
    /// Friction and noise
    Langevin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DynamicsSettings {
    /// What the run keeps constant
    pub ensemble: Ensemble,
    /// In ps
    pub timestep: f64,
    /// The thermostat's temperature, and that of new velocities, in K
    pub temperature: Option<f64>,
    /// Ramp the thermostat linearly to this temperature at the last step
    pub final_temperature: Option<f64>,
    /// The thermostat's time constant in ps
    pub thermostat_time: f64,
    /// The barostat's pressure in GPa
    pub pressure: f64,
    /// The barostat's time constant in ps
    pub barostat_time: f64,
    /// How the barostat changes the cell: isotropic or axes
    pub cell: CellFreedom,
    /// Deform the cell at these engineering rates in 1/s: xx, yy, zz, yz, xz, xy, where xy moves x in proportion to y
    pub strain_rates: Option<Vec<f64>>,
    /// Flat walls that push on the atoms
    pub indenters: Vec<super::Indenter>,
    /// Further forces, which a program defines
    #[serde(skip)]
    pub external: Vec<Arc<dyn ExternalForce>>,
    /// The precision of the forces; reported energies are always double
    pub precision: Precision,
}

impl Default for DynamicsSettings {
    fn default() -> Self {
        DynamicsSettings {
            ensemble: Ensemble::Nvt,
            timestep: 0.002,
            temperature: None,
            final_temperature: None,
            thermostat_time: 0.1,
            pressure: 0.0,
            barostat_time: 1.0,
            cell: CellFreedom::Isotropic,
            strain_rates: None,
            indenters: Vec::new(),
            external: Vec::new(),
            precision: Precision::Mixed,
        }
    }
}

impl DynamicsSettings {
    /// The rate of the cell's deformation gradient, in 1/ps.
    pub(super) fn deformation_rate(&self) -> Option<Matrix> {
        let &[xx, yy, zz, yz, xz, xy] = self.strain_rates.as_deref()? else { return None };
        Some(Matrix::new(xx, xy, xz, 0.0, yy, yz, 0.0, 0.0, zz) / SECOND)
    }

    pub(super) fn has_external_forces(&self) -> bool {
        !self.indenters.is_empty() || !self.external.is_empty()
    }

    /// Adds the forces of the indenters, and then the other external ones.
    pub(super) fn push(&self, time: f64, positions: &[Vector], forces: &mut [Vector]) -> Vec<Push> {
        let indenters = self.indenters.iter().map(|indenter| indenter as &dyn ExternalForce);
        let all = indenters.chain(self.external.iter().map(Arc::as_ref));
        all.map(|source| source.push(time, positions, forces)).collect()
    }

    pub(super) fn check_for(&self, system: &System) -> Result<()> {
        self.check()?;
        ensure!(
            self.strain_rates.is_none() || system.periodic,
            "‹strain_rates› needs a periodic cell"
        );
        if self.ensemble == Ensemble::Npt {
            ensure!(system.periodic, "npt needs a periodic cell");
            system.potential.require_stress("npt")?;
        }
        Ok(())
    }
}

impl Settings for DynamicsSettings {
    fn check(&self) -> Result<()> {
        for (name, value) in [
            ("timestep", self.timestep),
            ("thermostat_time", self.thermostat_time),
            ("barostat_time", self.barostat_time),
        ] {
            ensure!(value > 0.0 && value.is_finite(), "‹{name}› must be positive");
        }
        let least = if matches!(self.ensemble, Ensemble::Nvt | Ensemble::Npt) {
            f64::MIN_POSITIVE
        } else {
            0.0
        };
        let sound = self
            .temperature
            .iter()
            .chain(&self.final_temperature)
            .all(|value| (least..1e7).contains(value));
        ensure!(sound, "temperatures must be positive; only nve and langevin take zero");
        if self.ensemble == Ensemble::Nve {
            ensure!(
                self.final_temperature.is_none(),
                "‹final_temperature› needs a thermostat, and nve has none"
            );
        } else {
            ensure!(self.temperature.is_some(), "a thermostat needs ‹temperature›");
        }
        if self.ensemble == Ensemble::Npt {
            ensure!(
                matches!(self.cell, CellFreedom::Isotropic | CellFreedom::Axes),
                "npt takes ‹cell› isotropic or axes"
            );
        }
        if self.strain_rates.is_some() {
            let is_sound = self
                .deformation_rate()
                .is_some_and(|rate| rate.amax() > 0.0 && rate.amax() * self.timestep < 1e-2);
            ensure!(
                is_sound,
                "‹strain_rates› takes six rates in 1/s, not all zero, that strain by under 1% in a step"
            );
            ensure!(
                self.ensemble != Ensemble::Npt || self.cell == CellFreedom::Axes,
                "with ‹strain_rates›, npt needs ‹cell=axes›, and frees the axes that have no rate"
            );
        }
        ensure!(
            self.pressure == 0.0 || (self.ensemble == Ensemble::Npt && self.pressure.is_finite()),
            "‹pressure› needs ‹ensemble=npt›"
        );
        Ok(())
    }
}
