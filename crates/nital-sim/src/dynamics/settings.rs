//! The ensemble of a run, and its parameters.

use std::sync::Arc;

use nital_core::{Result, Settings, Vector, ensure};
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
            indenters: Vec::new(),
            external: Vec::new(),
            precision: Precision::Mixed,
        }
    }
}

impl DynamicsSettings {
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
        ensure!(
            self.pressure == 0.0 || (self.ensemble == Ensemble::Npt && self.pressure.is_finite()),
            "‹pressure› needs ‹ensemble=npt›"
        );
        Ok(())
    }
}
