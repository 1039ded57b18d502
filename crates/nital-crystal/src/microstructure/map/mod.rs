//! The lattice map: each atom's lattice, site and orientation, and which neighbour is at the end
//! of each ideal bond. Everything else in a microstructure is read from it.

mod closure;
mod denoise;
mod domains;
mod edges;
mod exposure;
pub mod fit;
mod fivefold;
mod flood;
mod grow;
mod lattice_map;
mod state;
mod walks;

pub use closure::DIFFERENT;
pub use domains::{FEWEST_ATOMS, GRAIN_ATOMS, common_axes};
pub use exposure::is_exposed;
pub use lattice_map::{BONDED, Domain, LatticeMap, NONE};
use state::Comparison;
pub use state::State;
pub use walks::{commonest, relabel};
