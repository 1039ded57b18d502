//! The spatial correlation of a per-atom field, and its decay length.

use nital_core::Result;
use nital_core::neighbors::Query;
use serde::Serialize;

use crate::Glass;

/// In Å.
const BIN: f64 = 0.25;
const BINS: usize = 44;

/// (⟨XᵢXⱼ⟩ − ⟨X⟩²)/Var X against distance, with its least-squares fit A exp(−r/ξ).
#[derive(Clone, Debug, Default, Serialize)]
pub struct Correlation {
    #[serde(skip)]
    pub points: Vec<[f64; 2]>,
    pub amplitude: f64,
    /// ξ in Å.
    pub length: f64,
}

impl Correlation {
    /// Averaged over fields, each with its sample.
    pub fn of<'a>(fields: impl Iterator<Item = (&'a Glass, Vec<f64>)>) -> Result<Correlation> {
        let mut bins = [[0.0; 2]; BINS];
        for (glass, values) in fields {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                / values.len() as f64;
            let rows = glass.search()?.map(Query::Within(BIN * BINS as f64), |atom, near| {
                let mut own = vec![[0.0; 2]; BINS];
                for near in near {
                    let bin = &mut own[((near.distance() / BIN) as usize).min(BINS - 1)];
                    *bin = [
                        bin[0] + (values[atom] * values[near.index] - mean * mean) / variance,
                        bin[1] + 1.0,
                    ];
                }
                own
            })?;
            rows.iter().flat_map(|row| row.iter().enumerate()).for_each(|(index, part)| {
                bins[index] = [bins[index][0] + part[0], bins[index][1] + part[1]]
            });
        }
        // The few closest pairs are too few for a mean.
        let enough = bins[BINS - 1][1] / 100.0;
        let points: Vec<[f64; 2]> = (0..BINS)
            .filter(|&index| bins[index][1] > enough)
            .map(|index| [(index as f64 + 0.5) * BIN, bins[index][0] / bins[index][1]])
            .collect();
        let fit = |length: f64| {
            let (overlap, norm) = points.iter().fold((0.0, 0.0), |(overlap, norm), [r, value]| {
                (overlap + value * (-r / length).exp(), norm + (-2.0 * r / length).exp())
            });
            (overlap * overlap / norm, overlap / norm, length)
        };
        let (_, amplitude, length) = (30..3000)
            .map(|step| fit(f64::from(step) / 100.0))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or_default();
        Ok(Correlation { points, amplitude, length })
    }
}
