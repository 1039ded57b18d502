//! One function for each job of the study.

mod effort;
mod families;
mod fit;
mod search;
mod study;
mod sweep;
mod thermo;

pub use effort::{EffortSettings, Totals};
pub use families::{FamilyResult, default_potential, families};
pub use fit::fit;
pub use search::{BestSoFar, SearchResult, SearchSettings, search};
pub use study::{Analysis, StudyResult, StudySettings, StudySummary, study};
pub use sweep::{MixingRow, SweepResult, SweepSettings, sweep};
pub use thermo::{ThermoSettings, thermo};
