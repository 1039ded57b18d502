//! The sample and the protocol of a compression.

use nital_core::lattice::Lattice;
use nital_core::{Preset, Result, Settings, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    X,
    Y,
    Z,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompressSettings {
    /// The element of the cube
    pub element: String,
    /// fcc or bcc. `None` is the one that the potential prefers
    pub lattice: Option<Lattice>,
    /// The cube's edge in Å
    pub edge: f64,
    /// The engineering strain rate in 1/s
    pub rate: f64,
    /// The final engineering strain
    pub strain: f64,
    /// In K
    pub temperature: f64,
    /// The axis of compression
    pub axis: Axis,
    /// In ps
    pub timestep: f64,
    /// The time at rest before the indenters move, in ps
    pub equilibration: f64,
    /// The indenters' force constant in eV/Å³
    pub stiffness: f64,
    /// The strain between saved frames; around the first plastic event it is 0.0005
    pub frame_strain: f64,
    /// Which defaults these began from
    pub preset: Option<Preset>,
}

impl Default for CompressSettings {
    fn default() -> Self {
        CompressSettings {
            element: "Ni".to_owned(),
            lattice: None,
            edge: 100.0,
            rate: 1e9,
            strain: 0.12,
            temperature: 5.0,
            axis: Axis::Z,
            timestep: 0.004,
            equilibration: 5.0,
            stiffness: 1000.0,
            frame_strain: 0.01,
            preset: None,
        }
    }
}

impl Settings for CompressSettings {
    fn paper() -> Self {
        let preset = Some(Preset::Paper);
        CompressSettings { edge: 200.0, rate: 1e8, strain: 0.1, preset, ..Self::default() }
    }

    fn check(&self) -> Result<()> {
        for (name, value, least, most) in [
            ("edge", self.edge, 10.0, 1000.0),
            ("rate", self.rate, 1e4, 1e11),
            ("strain", self.strain, 1e-4, 0.9),
            ("temperature", self.temperature, 1e-3, 5000.0),
            ("timestep", self.timestep, 1e-5, 0.02),
            ("equilibration", self.equilibration, 0.0, 1e6),
            ("stiffness", self.stiffness, 1e-3, 1e5),
            ("frame_strain", self.frame_strain, 1e-4, 1.0),
        ] {
            ensure!(
                (least..=most).contains(&value),
                "‹{name}› must be {least} to {most}, not {value}"
            );
        }
        ensure!(
            self.lattice != Some(Lattice::Hcp),
            "the cube is fcc or bcc; for another lattice, give a ‹structure›"
        );
        Ok(())
    }
}
