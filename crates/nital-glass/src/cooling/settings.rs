//! What a user chooses of a quench.

use nital_core::{Formula, Preset, Result, Settings, ensure};
use serde::{Deserialize, Serialize};

/// The default rate in K/s.
pub(super) const FAST: f64 = 5e12;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CoolingSettings {
    /// The elements and their proportions
    pub composition: Formula,
    /// In each sample
    pub atoms: usize,
    /// The cooling rate in K/s
    pub rate: f64,
    /// Exchange atoms of different elements by Monte Carlo while it cools
    pub swaps: bool,
    /// With swaps: the temperature from which it cools at `rate`, and above which it cools quickly. `None` is
    /// somewhat below that at which a trial sample stops flowing.
    pub anneal_temperature: Option<f64>,
    /// The temperature of the liquid, from which the cooling starts
    pub melt_temperature: f64,
    /// The time at that temperature, in ps
    pub melt_time: f64,
    /// The temperature at which the cooling ends, which must be below the glass transition
    pub final_temperature: f64,
    /// In ps
    pub timestep: f64,
    /// Which defaults these began from. A study with `Paper` also shears and scores as the paper does
    pub preset: Option<Preset>,
}

impl Default for CoolingSettings {
    fn default() -> Self {
        CoolingSettings {
            composition: Formula::of_counts(&["Cu".to_owned(), "Zr".to_owned()], &[50, 50]),
            atoms: 4000,
            rate: FAST,
            swaps: false,
            anneal_temperature: None,
            melt_temperature: 1200.0,
            melt_time: 5.0,
            final_temperature: 600.0,
            timestep: 0.004,
            preset: None,
        }
    }
}

impl Settings for CoolingSettings {
    fn paper() -> Self {
        CoolingSettings {
            rate: 1e10,
            melt_time: 10_000.0,
            final_temperature: 1.0,
            timestep: 0.002,
            preset: Some(Preset::Paper),
            ..Self::default()
        }
    }

    fn for_swaps() -> Self {
        CoolingSettings { swaps: true, rate: 2e11, final_temperature: 550.0, ..Self::default() }
    }

    fn check(&self) -> Result<()> {
        ensure!((100..=10_000_000).contains(&self.atoms), "‹atoms› must be 100 to 10,000,000");
        ensure!((1e6..=1e16).contains(&self.rate), "‹rate› is in K/s, and must be 1e6 to 1e16");
        ensure!(
            (1e-5..=0.02).contains(&self.timestep) && (0.0..1e9).contains(&self.melt_time),
            "‹timestep› must be 0.00001 to 0.02 ps, and ‹melt_time› not negative"
        );
        ensure!(
            0.0 < self.final_temperature
                && self.final_temperature < self.melt_temperature
                && self.melt_temperature < 1e4,
            "the temperatures must fall from ‹melt_temperature› to a positive ‹final_temperature›"
        );
        let present = self.composition.share_out(self.atoms).into_iter().filter(|&count| count > 0);
        ensure!(!self.swaps || present.count() > 1, "‹swaps› needs two elements or more");
        let is_between =
            |anneal: f64| self.final_temperature < anneal && anneal <= self.melt_temperature;
        ensure!(
            self.anneal_temperature.is_none_or(|anneal| self.swaps && is_between(anneal)),
            "‹anneal_temperature› needs ‹swaps›, and must be above ‹final_temperature› and at most ‹melt_temperature›"
        );
        Ok(())
    }
}
