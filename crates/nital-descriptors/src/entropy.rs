//! The two-body excess entropy of each atom.

use std::f64::consts::{PI, TAU};

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Frame, Result, Settings, ensure, invalid};
use serde::{Deserialize, Serialize};

/// Points of the quadrature per σ, and the σs at which a Gaussian is cut.
const POINTS: f64 = 6.0;
const TAIL: f64 = 6.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EntropySettings {
    /// The width of each neighbour in the entropy's g(r), in Å
    pub entropy_sigma: f64,
    /// The upper limit of the entropy's integral, in Å
    pub entropy_cutoff: f64,
}

impl Default for EntropySettings {
    fn default() -> Self {
        EntropySettings { entropy_sigma: 0.125, entropy_cutoff: 7.3 }
    }
}

impl Settings for EntropySettings {
    fn check(&self) -> Result<()> {
        ensure!(
            self.entropy_sigma > 0.0
                && (1.0..1e4).contains(&(self.entropy_cutoff / self.entropy_sigma)),
            "‹entropy_cutoff› must be 1 to 10,000 times a positive ‹entropy_sigma›"
        );
        Ok(())
    }
}

/// S₂/k_B = −2π Σ_β ρ_β ∫ (g ln g − g + 1) r² dr, where g is the atom's own smoothed distribution
/// of neighbours of type β, and ρ_β their number over the cell's volume (Piaggi and Parrinello 2017).
pub fn entropy(
    frame: &Frame,
    search: &NeighborSearch,
    settings: &EntropySettings,
) -> Result<Vec<f64>> {
    let (sigma, cutoff) = (settings.entropy_sigma, settings.entropy_cutoff);
    settings.check()?;
    let volume =
        frame.cell.ok_or_else(|| invalid!("the entropy needs a density, and so a cell"))?.volume();
    let present = frame.present_types();
    let intervals = ((cutoff / sigma * POINTS) as usize).next_multiple_of(2);
    let step = cutoff / intervals as f64;
    let densities: Vec<f64> = present
        .iter()
        .map(|number| frame.types.iter().filter(|other| *other == number).count() as f64 / volume)
        .collect();
    search.map(Query::Within(cutoff + TAIL * sigma), |_, near| {
        let mut total = 0.0;
        for (number, density) in present.iter().zip(&densities) {
            let mut counts = vec![0.0; intervals + 1];
            for distance in near
                .iter()
                .filter(|near| frame.types[near.index] == *number)
                .map(|near| near.distance())
            {
                let points = ((distance - TAIL * sigma) / step) as usize
                    ..=intervals.min(((distance + TAIL * sigma) / step) as usize);
                points.for_each(|point| {
                    counts[point] +=
                        (-0.5 * ((point as f64 * step - distance) / sigma).powi(2)).exp()
                });
            }
            // Simpson's rule; the integrand is zero at r = 0.
            for (point, count) in counts.iter().enumerate().skip(1) {
                let square = (point as f64 * step).powi(2);
                let g = count / (TAU.sqrt() * sigma * 4.0 * PI * density * square);
                let weight = if point == intervals { 1.0 } else { [2.0, 4.0][point % 2] };
                total -= TAU * density * weight * step / 3.0
                    * square
                    * if g > 0.0 { g * g.ln() - g + 1.0 } else { 1.0 };
            }
        }
        total
    })
}
