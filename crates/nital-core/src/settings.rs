//! What the settings of all jobs have in common.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Result;

/// A named set of defaults.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// The protocol of the paper.
    Paper,
}

/// The settings of a job. `Default` is the one place that states their defaults.
pub trait Settings: Default + Serialize + DeserializeOwned {
    /// The values of the job's paper, where those differ from the defaults.
    fn paper() -> Self {
        Self::default()
    }

    /// Those for a job with `swaps`, whose schedule is another.
    fn for_swaps() -> Self {
        Self::default()
    }

    /// Refuses values that make no sense, before any work is done.
    fn check(&self) -> Result<()>;
}
