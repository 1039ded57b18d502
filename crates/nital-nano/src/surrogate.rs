//! A linear model of relaxed energies, which a search fits as it goes.
//!
//! The fit is Bayesian. A search draws its coefficients from the posterior (Thompson 1933), and so tries
//! varied structures while it knows little, and the best ones once it knows more.

use nalgebra::{DMatrix, DVector};
use nital_core::random::{self, Random};
use serde::{Deserialize, Serialize};

/// The fits, after each of which the samples that lie far off count less. Those have mostly reconstructed.
const FITS: usize = 3;
/// The misfit, in multiples of a sample's noise, at which it counts half.
const OUTLYING: f64 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub features: Vec<f32>,
    pub energy: f64,
}

/// What is believed of one coefficient before any sample.
#[derive(Clone, Copy)]
pub struct Prior {
    pub mean: f64,
    pub width: f64,
}

impl Prior {
    pub fn around_zero(width: f64) -> Prior {
        Prior { mean: 0.0, width }
    }
}

pub struct Surrogate {
    priors: Vec<Prior>,
    /// In widths from the prior's mean: the best coefficients, and the root of their precision.
    shifts: DVector<f64>,
    root: DMatrix<f64>,
}

impl Surrogate {
    /// Each sample comes with its noise in eV.
    pub fn fit<'a>(
        priors: Vec<Prior>,
        samples: impl Iterator<Item = (&'a Sample, f64)>,
    ) -> Surrogate {
        let size = priors.len();
        let scaled = |(sample, noise): (&Sample, f64)| {
            let terms = || sample.features.iter().map(|&feature| f64::from(feature)).zip(&priors);
            let expected: f64 = terms().map(|(feature, prior)| feature * prior.mean).sum();
            let row = DVector::from_iterator(
                size,
                terms().map(|(feature, prior)| feature * prior.width / noise),
            );
            (row, (sample.energy - expected) / noise)
        };
        let rows: Vec<(DVector<f64>, f64)> = samples.map(scaled).collect();
        let mut shifts = DVector::zeros(size);
        let mut root = DMatrix::identity(size, size);
        for fit in 0..FITS {
            let mut precision = DMatrix::identity(size, size);
            let mut pull = DVector::zeros(size);
            for (row, target) in &rows {
                let misfit = if fit == 0 { 0.0 } else { (target - row.dot(&shifts)) / OUTLYING };
                let weight = 1.0 / (1.0 + misfit * misfit);
                precision.syger(weight, row, row, 1.0);
                pull.axpy(weight * target, row, 1.0);
            }
            let Some(factor) = precision.cholesky() else { break };
            shifts = factor.solve(&pull);
            root = factor.unpack();
        }
        Surrogate { priors, shifts, root }
    }

    /// Coefficients from the posterior, with its width times `spread`. Zero gives the best ones.
    pub fn draw(&self, spread: f64, random: &mut Random) -> Vec<f64> {
        let mut noise =
            DVector::from_fn(self.priors.len(), |_, _| spread * random::normal_vector(random).x);
        self.root.tr_solve_lower_triangular_mut(&mut noise);
        let shifts = &self.shifts + noise;
        self.priors
            .iter()
            .zip(&shifts)
            .map(|(prior, shift)| prior.mean + prior.width * shift)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_a_line_in_spite_of_an_outlier() {
        let sample = |x: u8| Sample {
            features: vec![1.0, x.into()],
            energy: 3.0 - 0.5 * f64::from(x) + f64::from(x == 19),
        };
        let samples: Vec<Sample> = (0..20).map(sample).collect();
        let fitted = Surrogate::fit(
            vec![Prior::around_zero(10.0); 2],
            samples.iter().map(|sample| (sample, 0.01)),
        );
        let best = fitted.draw(0.0, &mut random::stream(1, &[]));
        assert!((best[0] - 3.0).abs() < 0.005 && (best[1] + 0.5).abs() < 0.001, "{best:?}");
    }
}
