//! Learning on weighted tables. A row of weight n counts as n equal rows, so data with few
//! distinct rows is fitted exactly at a cost that does not grow with its size.

mod autoencoder;
mod dbscan;
mod elbow;
mod kmeans;
mod linear;
mod logistic;
mod mixture;
mod roc;
mod scores;
mod svm;
mod table;

pub use autoencoder::{Autoencoder, Training};
pub use dbscan::dbscan;
pub use elbow::{l_method, plateau};
pub use kmeans::{KMeans, silhouette};
pub use linear::Linear;
pub use logistic::Logistic;
pub use mixture::{Merging, Mixture};
pub use roc::Ranking;
pub use scores::{adjusted_rand, r_squared};
pub use svm::{Svr, SvrParameters};
pub use table::Table;

/// The index of the first greatest value.
fn best_index(values: impl Iterator<Item = f64>) -> usize {
    let better = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.enumerate().fold((0, f64::NEG_INFINITY), better).0
}

/// Turns logarithms of weights into probabilities, and returns the logarithm of their sum.
pub fn normalize_logs(values: &mut [f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    values.iter_mut().for_each(|value| *value = (*value - largest).exp());
    let sum: f64 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
    largest + sum.ln()
}
