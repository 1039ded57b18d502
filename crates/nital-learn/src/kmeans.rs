//! Weighted K-means, and the silhouette score.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::table::distance_squared;
use crate::{Table, best_index};

const MAX_ITERATIONS: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KMeans {
    pub centers: Vec<Vec<f64>>,
    /// The weighted sum of squared distances to the nearest centre.
    pub inertia: f64,
}

impl KMeans {
    /// The best of `starts` runs of Lloyd's algorithm from k-means++ seeds. A table with fewer
    /// than `clusters` distinct rows gets one centre for each.
    pub fn fit(table: &Table, clusters: usize, starts: usize, random: &mut impl Rng) -> KMeans {
        let runs = (0..starts.max(1)).map(|_| KMeans::seed(table, clusters, random).refine(table));
        runs.min_by(|a, b| a.inertia.total_cmp(&b.inertia)).expect("there is at least one start")
    }

    pub fn predict(&self, row: &[f64]) -> usize {
        best_index(self.centers.iter().map(|center| -distance_squared(row, center)))
    }

    fn seed(table: &Table, clusters: usize, random: &mut impl Rng) -> KMeans {
        let mut centers = Vec::new();
        let mut chances = table.weights().to_vec();
        while centers.len() < clusters && chances.iter().any(|&chance| chance > 0.0) {
            let mut remaining = random.random::<f64>() * chances.iter().sum::<f64>();
            let drawn = chances.iter().position(|chance| {
                remaining -= chance;
                remaining < 0.0
            });
            let center = table.row(drawn.unwrap_or_else(|| best_index(chances.iter().copied())));
            for (chance, (row, weight)) in chances.iter_mut().zip(table.rows()) {
                let cost = weight * distance_squared(row, center);
                *chance = if centers.is_empty() { cost } else { chance.min(cost) };
            }
            centers.push(center.to_vec());
        }
        KMeans { centers, inertia: f64::INFINITY }
    }

    fn refine(mut self, table: &Table) -> KMeans {
        for iteration in 0.. {
            let mut sums = vec![(vec![0.0; table.width()], 0.0); self.centers.len()];
            let before = std::mem::take(&mut self.inertia);
            for (row, weight) in table.rows() {
                let cluster = self.predict(row);
                self.inertia += weight * distance_squared(row, &self.centers[cluster]);
                sums[cluster].0.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
                sums[cluster].1 += weight;
            }
            if self.inertia >= before || iteration == MAX_ITERATIONS {
                break;
            }
            let occupied = sums.into_iter().filter(|(_, weight)| *weight > 0.0);
            self.centers = occupied
                .map(|(sum, weight)| sum.iter().map(|sum| sum / weight).collect())
                .collect();
        }
        self
    }
}

/// The mean of (b − a)/max(a, b), where a is a row's mean distance to the rest of its cluster
/// and b that to the nearest other one (Rousseeuw 1987). A row alone in its cluster scores 0.
pub fn silhouette(table: &Table, labels: &[usize]) -> f64 {
    let mut sizes = vec![0.0; labels.iter().max().map_or(0, |last| last + 1)];
    table.rows().zip(labels).for_each(|((_, weight), &label)| sizes[label] += weight);
    let score = |((row, weight), &own): ((&[f64], f64), &usize)| {
        let mut sums = vec![0.0; sizes.len()];
        for ((other, weight), &label) in table.rows().zip(labels) {
            sums[label] += weight * distance_squared(row, other).sqrt();
        }
        let within = sums[own] / (sizes[own] - 1.0);
        let others =
            (0..sizes.len()).filter(|&label| label != own).map(|label| sums[label] / sizes[label]);
        let between = others.fold(f64::INFINITY, f64::min);
        let score = (between - within) / within.max(between);
        if score.is_finite() { weight * score } else { 0.0 }
    };
    table.rows().zip(labels).map(score).sum::<f64>() / table.total_weight()
}
