//! The sample and the protocol of its loading.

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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Two flat indenters close in along the axis
    Compression,
    /// Two grips move apart along the axis
    Tension,
    /// Two grips, above and below, slide along the next axis: x after z, y after x, z after y
    Shear,
    /// A sphere presses into the middle of the upper face, and a grip holds the lower one
    Indentation,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompressSettings {
    /// The element of the cube
    pub element: String,
    /// `None` is the one that the potential prefers
    pub lattice: Option<Lattice>,
    /// The cube's edge in Å
    pub edge: f64,
    /// The direction of the cube's lattice that lies along the axis. `None` is the lattice's own axis
    pub direction: Option<Vec<i32>>,
    /// The one that lies along the next axis. `None` is the simplest at a right angle
    pub across: Option<Vec<i32>>,
    /// How the sample is loaded
    pub mode: Mode,
    /// That of the sphere in Å. `None` is a quarter of the sample's width
    pub radius: Option<f64>,
    /// The engineering strain rate in 1/s
    pub rate: f64,
    /// The final engineering strain
    pub strain: f64,
    /// End this far past the first plastic event, if that comes before the final strain
    pub past_yield: Option<f64>,
    /// Pass the elastic part by minimisation, and begin the dynamics shortly before yield
    pub quasistatic: bool,
    /// In K
    pub temperature: f64,
    /// The axis along which the load acts, or across which the shear does
    pub axis: Axis,
    /// In ps
    pub timestep: f64,
    /// The time at rest before the loading, in ps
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
            direction: None,
            across: None,
            mode: Mode::Compression,
            radius: None,
            past_yield: None,
            quasistatic: false,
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
            ("radius", self.radius.unwrap_or(3.0), 3.0, 1e5),
            ("past_yield", self.past_yield.unwrap_or(0.0), 0.0, 0.9),
        ] {
            ensure!(
                (least..=most).contains(&value),
                "‹{name}› must be {least} to {most}, not {value}"
            );
        }
        ensure!(
            self.radius.is_none() || self.mode == Mode::Indentation,
            "‹radius› belongs to ‹mode=indentation›"
        );
        ensure!(self.across.is_none() || self.direction.is_some(), "‹across› needs a ‹direction›");
        for (name, indices) in [("direction", &self.direction), ("across", &self.across)] {
            let is_sound = |indices: &Vec<i32>| {
                (indices.len() == 3 || matches!(indices[..], [u, v, t, _] if u + v + t == 0))
                    && indices.iter().any(|&index| index != 0)
            };
            let is_small = indices.iter().flatten().all(|index| (-1000..=1000).contains(index));
            ensure!(
                is_small && indices.as_ref().is_none_or(is_sound),
                "‹{name}› takes three Miller indices, as in 1,1,-2, or four for hcp, as in 1,1,-2,0"
            );
        }
        Ok(())
    }
}
