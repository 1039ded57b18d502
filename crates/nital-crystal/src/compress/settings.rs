use clap::{Args, ValueEnum};
use nital_core::lattice::Lattice;
use nital_core::{Preset, Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    X,
    Y,
    Z,
}

#[derive(Args, Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompressSettings {
    /// The element of the cube
    #[arg(long, default_value = "Ni")]
    pub element: String,
    /// fcc or bcc [default: the one that the potential prefers]
    #[arg(long, hide_possible_values = true)]
    pub lattice: Option<Lattice>,
    /// The cube's edge in Å
    #[arg(
        long,
        default_value_t = 100.0,
        default_value_if("preset", "paper", "200"),
        value_name = "Å"
    )]
    pub edge: f64,
    /// The engineering strain rate in 1/s
    #[arg(long, default_value_t = 1e9, default_value_if("preset", "paper", "1e8"))]
    pub rate: f64,
    /// The final engineering strain
    #[arg(long, default_value_t = 0.12, default_value_if("preset", "paper", "0.1"))]
    pub strain: f64,
    /// In K
    #[arg(long, default_value_t = 5.0, value_name = "K")]
    pub temperature: f64,
    /// The axis of compression
    #[arg(long, default_value = "z")]
    pub axis: Axis,
    /// In ps
    #[arg(long, default_value_t = 0.004, value_name = "PS")]
    pub timestep: f64,
    /// The time at rest before the indenters move, in ps
    #[arg(long, default_value_t = 5.0, value_name = "PS")]
    pub equilibration: f64,
    /// The indenters' force constant in eV/Å³
    #[arg(long, default_value_t = 1000.0)]
    pub stiffness: f64,
    /// The strain between saved frames; around the first plastic event it is 0.0005
    #[arg(long, default_value_t = 0.01)]
    pub frame_strain: f64,
    /// `paper`: a 200 Å cube at 1e8/s to a strain of 0.1
    #[arg(long)]
    pub preset: Option<Preset>,
}

impl CompressSettings {
    pub fn check(&self) -> Result<()> {
        for (flag, value, least, most) in [
            ("edge", self.edge, 10.0, 1000.0),
            ("rate", self.rate, 1e4, 1e11),
            ("strain", self.strain, 1e-4, 0.9),
            ("temperature", self.temperature, 1e-3, 5000.0),
            ("timestep", self.timestep, 1e-5, 0.02),
            ("equilibration", self.equilibration, 0.0, 1e6),
            ("stiffness", self.stiffness, 1e-3, 1e5),
            ("frame-strain", self.frame_strain, 1e-4, 1.0),
        ] {
            ensure!(
                (least..=most).contains(&value),
                "--{flag} must be {least} to {most}, not {value}"
            );
        }
        ensure!(
            self.lattice != Some(Lattice::Hcp),
            "the cube is fcc or bcc; for another lattice, give a --structure"
        );
        Ok(())
    }
}
