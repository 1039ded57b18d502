use clap::{Args, ValueEnum};
use nital_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::Precision;
use crate::minimize::CellFreedom;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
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

#[derive(Args, Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DynamicsSettings {
    #[arg(long, default_value = "nvt")]
    pub ensemble: Ensemble,
    /// In ps
    #[arg(long, default_value_t = 0.002, value_name = "PS")]
    pub timestep: f64,
    /// The thermostat's temperature, and that of new velocities, in K
    #[arg(long, value_name = "K")]
    pub temperature: Option<f64>,
    /// Ramp the thermostat linearly to this temperature at the last step
    #[arg(long, value_name = "K")]
    pub final_temperature: Option<f64>,
    /// The thermostat's time constant in ps
    #[arg(long, default_value_t = 0.1, value_name = "PS")]
    pub thermostat_time: f64,
    /// The barostat's pressure in GPa
    #[arg(long, default_value_t = 0.0, value_name = "GPA", allow_negative_numbers = true)]
    pub pressure: f64,
    /// The barostat's time constant in ps
    #[arg(long, default_value_t = 1.0, value_name = "PS")]
    pub barostat_time: f64,
    /// How the barostat changes the cell: isotropic or axes
    #[arg(long, default_value = "isotropic", hide_possible_values = true)]
    pub cell: CellFreedom,
    /// A flat wall such as z,above,50,-0.1,1000: axis, side, place (Å), speed (Å/ps), stiffness (eV/Å³)
    #[arg(long = "indenter", value_name = "WALL")]
    pub indenters: Vec<super::Indenter>,
    /// The precision of the forces; reported energies are always double
    #[arg(long, default_value = "mixed")]
    pub precision: Precision,
}

impl DynamicsSettings {
    pub(super) fn check(&self, periodic: bool) -> Result<()> {
        for (flag, value) in [
            ("timestep", self.timestep),
            ("thermostat-time", self.thermostat_time),
            ("barostat-time", self.barostat_time),
        ] {
            ensure!(value > 0.0 && value.is_finite(), "--{flag} must be positive");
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
                "--final-temperature needs a thermostat, and nve has none"
            );
        } else {
            ensure!(self.temperature.is_some(), "a thermostat needs --temperature");
        }
        if self.ensemble == Ensemble::Npt {
            ensure!(periodic, "npt needs a periodic cell");
            ensure!(
                matches!(self.cell, CellFreedom::Isotropic | CellFreedom::Axes),
                "npt takes --cell isotropic or axes"
            );
        }
        ensure!(
            self.pressure == 0.0 || (self.ensemble == Ensemble::Npt && self.pressure.is_finite()),
            "--pressure needs --ensemble npt"
        );
        Ok(())
    }
}
