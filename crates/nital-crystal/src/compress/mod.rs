//! Uniaxial compression between two flat indenters. [`compress`] is the whole job.

mod cube;
mod job;
mod loading;
mod settings;
mod yielding;

pub use job::{CompressionEstimate, compress, estimate};
pub use loading::{Compression, CompressionCheckpoint, CompressionStore};
pub use settings::{Axis, CompressSettings};
pub use yielding::CurvePoint;
