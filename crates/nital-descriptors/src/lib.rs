//! The geometry of an atom's surroundings. Each descriptor is a function of a neighbour list.

mod ackland_jones;
mod centrosymmetry;
mod chi;
pub mod cna;
mod describe;
mod steinhardt;
mod structure;
mod symmetry;

pub use ackland_jones::ackland_jones;
pub use centrosymmetry::centrosymmetry;
pub use chi::Chi;
pub use describe::{DescribeSettings, Descriptor, describe};
pub use steinhardt::{Steinhardt, steinhardt};
pub use structure::Structure;
pub use symmetry::point_group_order;
