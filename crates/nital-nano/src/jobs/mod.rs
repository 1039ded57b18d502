//! One function for each job of the study.

mod effort;
mod families;
mod fit;
mod map;
mod melt;
mod order;
mod refine;
mod search;
mod study;
mod sweep;
mod thermo;

pub use effort::{EffortSettings, Totals};
pub use families::{FamilyResult, default_potential, families};
pub use fit::fit;
pub use map::{MapRow, MapSettings, MotifMap, map};
pub use melt::{MeltResult, MeltSettings, MeltSource, melt};
pub use order::{Averages, OrderResult, OrderSettings, order};
pub use refine::{RefinedIsomer, RefinedMixing, Refinement};
pub use search::{BestSoFar, SearchResult, SearchSettings, search};
pub use study::{Analysis, StudyResult, StudySettings, StudySummary, study};
pub use sweep::{MixingRow, SweepResult, SweepSettings, sweep};
pub use thermo::{ThermoSettings, thermo};
