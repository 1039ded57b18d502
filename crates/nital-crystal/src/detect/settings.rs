//! The method of detection, and the parameters of those from papers.

use nital_core::neighbors::Query;
use nital_core::{Result, Settings, ensure};
use nital_learn::Autoencoder;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Any lattice, hot or cold, with named defects
    Auto,
    /// Bond-angle counts, K-means and DBSCAN (Barbot and Gatti)
    BondAngle,
    /// Averaged Steinhardt parameters and a Gaussian mixture (Boattini et al. 2019)
    Steinhardt,
}

/// A model stores these. `Auto` has none but the method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MethodSettings {
    /// How atoms are classified
    pub method: Method,

    /// Neighbours lie within this factor times the mean distance of the nearest few
    pub shell_factor: f64,
    /// How many nearest atoms set that distance
    pub shell_nearest: usize,
    /// Atoms with fewer neighbours are surface
    pub min_neighbors: usize,
    /// Use this bottleneck. `None` is the elbow of the errors
    pub bottleneck: Option<usize>,
    /// Units in each hidden layer of the autoencoder. `None` is 10 per input
    pub hidden: Option<usize>,
    /// Training steps for each autoencoder
    pub training_steps: usize,
    /// That of the autoencoder
    pub learning_rate: f64,
    /// The penalty on the autoencoder's weights
    pub weight_decay: f64,
    /// The fraction by which an input is raised to measure its importance
    pub perturbation: f64,
    /// Cluster on these χ indices. `None` is the most important ones
    pub select: Option<Vec<usize>>,
    /// Use this many K-means clusters, or merged Gaussians. `None` is the elbow
    pub clusters: Option<usize>,
    /// The most K-means clusters or Gaussians to try
    pub max_clusters: usize,
    /// DBSCAN's distance between neighbouring rows, l_max in the paper
    pub dbscan_radius: f64,
    /// DBSCAN's least number of rows around a core row, N_min in the paper
    pub dbscan_min: usize,
    /// The logistic regression's inverse penalty, C
    pub logistic_c: f64,
}

impl Default for MethodSettings {
    fn default() -> Self {
        MethodSettings {
            method: Method::Auto,
            shell_factor: 1.2,
            shell_nearest: 6,
            min_neighbors: 11,
            bottleneck: None,
            hidden: None,
            training_steps: 1000,
            learning_rate: 0.01,
            weight_decay: 1e-5,
            perturbation: 0.1,
            select: None,
            clusters: None,
            max_clusters: 10,
            dbscan_radius: 1.0,
            dbscan_min: 5,
            logistic_c: 1.0,
        }
    }
}

/// More neighbours than fit in any first shell: the atom floats above a surface.
const DETACHED: usize = 33;

impl MethodSettings {
    pub(super) fn shell(&self) -> Query {
        Query::Adaptive { nearest: self.shell_nearest, factor: self.shell_factor }
    }

    pub(super) fn is_inner(&self, neighbors: usize) -> bool {
        neighbors >= self.min_neighbors && (neighbors < DETACHED || self.shell_factor > 1.3)
    }
}

impl Settings for MethodSettings {
    fn check(&self) -> Result<()> {
        let untouched = MethodSettings { method: self.method, ..Default::default() };
        ensure!(
            self.method != Method::Auto || *self == untouched,
            "‹method=auto› has no parameters; those given belong to ‹method=bond-angle› or steinhardt"
        );
        let inputs = if self.method == Method::Steinhardt { 8 } else { 9 };
        for (name, value, least, most) in [
            ("bottleneck", self.bottleneck, 1, inputs),
            ("hidden", self.hidden, 1, Autoencoder::MAX_HIDDEN),
            ("training_steps", Some(self.training_steps), 1, 10_000_000),
            ("shell_nearest", Some(self.shell_nearest), 1, nital_core::neighbors::MAX_SHELL),
            ("max_clusters", Some(self.max_clusters), 4, 50),
            ("clusters", self.clusters, 1, self.max_clusters),
            ("dbscan_min", Some(self.dbscan_min), 1, 1_000_000),
        ] {
            ensure!(
                value.is_none_or(|value| (least..=most).contains(&value)),
                "‹{name}› must be {least} to {most}"
            );
        }
        for (name, value) in [
            ("shell_factor", self.shell_factor),
            ("learning_rate", self.learning_rate),
            ("perturbation", self.perturbation),
            ("dbscan_radius", self.dbscan_radius),
            ("logistic_c", self.logistic_c),
        ] {
            ensure!(value > 0.0 && value.is_finite(), "‹{name}› must be positive");
        }
        ensure!((0.0..1.0).contains(&self.weight_decay), "‹weight_decay› must be 0 to 1");
        let in_range =
            |indices: &Vec<usize>| !indices.is_empty() && indices.iter().all(|&index| index < 9);
        ensure!(self.select.as_ref().is_none_or(in_range), "‹select› takes χ indices from 0 to 8");
        Ok(())
    }
}
