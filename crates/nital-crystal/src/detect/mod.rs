//! The structures in a crystal, and each atom's class. [`detect`] is the whole job.
//!
//! Within it, a `Fitter` learns a [`Model`] from frames, a [`Labelling`] applies it to one frame at
//! a time, and `ClassTotals` sums up. None of them holds on to a frame.

mod auto;
pub mod bond_angle;
mod class_ids;
pub mod classic;
mod job;
mod labelling;
mod labels;
mod model;
mod novelty;
mod reduction;
mod settings;
mod shape;
pub mod steinhardt;
mod totals;

pub use auto::Auto;
use auto::Request;
pub use class_ids::{ClassId, SURFACE, sample_rows};
pub use job::{DetectSettings, Detection, DetectionSummary, LabelledFrame, detect};
pub use labelling::Labelling;
pub use labels::Labels;
pub use model::{Classifier, Findings, Model};
pub use reduction::Reduction;
pub use settings::{Method, MethodSettings};
pub use shape::Shape;
pub use totals::{Class, NOT_SEEN};
