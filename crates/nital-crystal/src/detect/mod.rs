//! Detection has two steps: a [`Fitter`] learns a [`Model`] from frames, and a [`Census`] applies
//! a model to frames and keeps the totals. Neither holds on to a frame.

pub mod auto;
pub mod bond_angle;
mod census;
mod model;
mod reduction;
mod settings;
mod shape;
pub mod steinhardt;

pub use census::{Census, Class, Labels};
pub use model::{Classifier, Findings, Fitter, Model};
pub use reduction::Reduction;
pub use settings::{DetectSettings, Method};
pub use shape::Shape;

/// The class of atoms with too few neighbours, in every model.
pub const SURFACE: ClassId = 0;

pub type ClassId = u16;
