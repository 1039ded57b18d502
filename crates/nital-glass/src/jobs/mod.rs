//! One function for each job of the study.

mod indicators;
mod learn;
mod predict;
mod quench;
mod sample;
mod shear;
mod structure;
mod study;
mod table;
mod verification;

pub use indicators::{IndicatorMap, IndicatorSettings, indicators};
pub use learn::{EventRow, Example, LearnSettings, Learning, learn, learn_together};
pub use nital_descriptors::PairCurves;
pub use predict::{Forecast, PredictSettings, Prediction, SoftSpot, WeakestDirection, predict};
pub use quench::{QuenchEstimate, QuenchRecord, QuenchSettings, Samples, estimate_quench, quench};
pub use sample::{EventSummary, RelativeErrors};
pub use shear::{CatalogueRow, ShearResult, ShearSettings, shear};
pub use structure::{IndexCount, ShortRangeOrder, Structure, StructureSettings, structure};
pub use study::{StudyResult, StudySettings, estimate_study, study};
pub use table::{TableLearning, learn_table};
pub use verification::Verification;
