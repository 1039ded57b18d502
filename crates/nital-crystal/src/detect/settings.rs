use clap::{Args, ValueEnum};
use nital_core::neighbors::Query;
use nital_core::{Result, ensure};
use nital_learn::Autoencoder;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Any lattice, hot or cold, with named defects
    Auto,
    /// Bond-angle counts, K-means and DBSCAN (Barbot and Gatti)
    BondAngle,
    /// Averaged Steinhardt parameters and a Gaussian mixture (Boattini et al. 2019)
    Steinhardt,
}

const PAPERS: &str = "Parameters of bond-angle and steinhardt";

#[derive(Args, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DetectSettings {
    #[arg(long, default_value = "auto")]
    pub method: Method,

    /// Neighbours lie within this factor times the mean distance of the nearest few
    #[arg(long, default_value_t = 1.2, help_heading = PAPERS)]
    pub shell_factor: f64,
    /// How many nearest atoms set that distance
    #[arg(long, default_value_t = 6, help_heading = PAPERS)]
    pub shell_nearest: usize,
    /// Atoms with fewer neighbours are surface
    #[arg(long, default_value_t = 11, help_heading = PAPERS)]
    pub min_neighbors: usize,
    /// Use this bottleneck [default: the elbow of the errors]
    #[arg(long, help_heading = PAPERS)]
    pub bottleneck: Option<usize>,
    /// Units in each hidden layer of the autoencoder [default: 10 per input]
    #[arg(long, help_heading = PAPERS)]
    pub hidden: Option<usize>,
    /// Training steps for each autoencoder
    #[arg(long, default_value_t = 1000, help_heading = PAPERS)]
    pub training_steps: usize,
    #[arg(long, default_value_t = 0.01, help_heading = PAPERS)]
    pub learning_rate: f64,
    #[arg(long, default_value_t = 1e-5, help_heading = PAPERS)]
    pub weight_decay: f64,
    /// The fraction by which an input is raised to measure its importance
    #[arg(long, default_value_t = 0.1, help_heading = PAPERS)]
    pub perturbation: f64,
    /// Cluster on these χ indices [default: the most important ones]
    #[arg(long, value_delimiter = ',', value_name = "INDEX,...", help_heading = PAPERS)]
    pub select: Option<Vec<usize>>,
    /// Use this many K-means clusters, or merged Gaussians [default: the elbow]
    #[arg(long, help_heading = PAPERS)]
    pub clusters: Option<usize>,
    /// The most K-means clusters or Gaussians to try
    #[arg(long, default_value_t = 10, help_heading = PAPERS)]
    pub max_clusters: usize,
    /// DBSCAN's distance between neighbouring rows, l_max in the paper
    #[arg(long, default_value_t = 1.0, help_heading = PAPERS)]
    pub dbscan_radius: f64,
    /// DBSCAN's least number of rows around a core row, N_min in the paper
    #[arg(long, default_value_t = 5, help_heading = PAPERS)]
    pub dbscan_min: usize,
    /// The logistic regression's inverse penalty, C
    #[arg(long, default_value_t = 1.0, help_heading = PAPERS)]
    pub logistic_c: f64,
}

/// More neighbours than fit in any first shell: the atom floats above a surface.
const DETACHED: usize = 33;

impl DetectSettings {
    pub(super) fn shell(&self) -> Query {
        Query::Adaptive { nearest: self.shell_nearest, factor: self.shell_factor }
    }

    pub(super) fn is_inner(&self, neighbors: usize) -> bool {
        neighbors >= self.min_neighbors && (neighbors < DETACHED || self.shell_factor > 1.3)
    }

    pub fn check(&self) -> Result<()> {
        let untouched = DetectSettings { method: self.method, ..nital_core::defaults() };
        ensure!(
            self.method != Method::Auto || *self == untouched,
            "--method auto has no parameters; those given belong to --method bond-angle or steinhardt"
        );
        let inputs = if self.method == Method::Steinhardt { 8 } else { 9 };
        for (flag, value, least, most) in [
            ("bottleneck", self.bottleneck, 1, inputs),
            ("hidden", self.hidden, 1, Autoencoder::MAX_HIDDEN),
            ("training-steps", Some(self.training_steps), 1, 10_000_000),
            ("max-clusters", Some(self.max_clusters), 4, 50),
            ("clusters", self.clusters, 1, self.max_clusters),
            ("dbscan-min", Some(self.dbscan_min), 1, 1_000_000),
        ] {
            ensure!(
                value.is_none_or(|value| (least..=most).contains(&value)),
                "--{flag} must be {least} to {most}"
            );
        }
        for (flag, value) in [
            ("learning-rate", self.learning_rate),
            ("perturbation", self.perturbation),
            ("dbscan-radius", self.dbscan_radius),
            ("logistic-c", self.logistic_c),
        ] {
            ensure!(value > 0.0 && value.is_finite(), "--{flag} must be positive");
        }
        ensure!((0.0..1.0).contains(&self.weight_decay), "--weight-decay must be 0 to 1");
        let in_range =
            |indices: &Vec<usize>| !indices.is_empty() && indices.iter().all(|&index| index < 9);
        ensure!(self.select.as_ref().is_none_or(in_range), "--select takes χ indices from 0 to 8");
        Ok(())
    }
}
