//! One function for each job of the study.

mod indicators;
mod learn;
mod predict;
mod quench;
mod sample;
mod shear;
mod study;
mod table;

pub use indicators::{IndicatorMap, IndicatorSettings, indicators};
pub use learn::{EventRow, Example, LearnSettings, Learning, learn};
pub use predict::{PredictSettings, Prediction, SoftSpot, Verification, predict};
pub use quench::{QuenchEstimate, QuenchSettings, Samples, estimate_quench, quench};
pub use sample::{EventSummary, RelativeErrors};
pub use shear::{ShearResult, ShearSettings, shear};
pub use study::{StudyResult, StudySettings, estimate_study, study};
pub use table::{TableLearning, learn_table};
