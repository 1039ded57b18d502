//! Compression, tension, shear and indentation of a crystal. [`compress`] is the whole job.

mod approach;
mod cube;
mod job;
mod loading;
mod ramp;
mod rig;
mod schedule;
mod settings;
mod store;
mod yielding;

pub use job::{Compression, CompressionEstimate, compress, estimate};
pub use schedule::QUICK_TIME;
pub use settings::{Axis, CompressSettings, Mode};
pub use store::{CompressionCheckpoint, CompressionStore};
pub use yielding::{Cause, CurvePoint};
