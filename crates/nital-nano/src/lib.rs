//! Nanoalloys: their stable structures, mixing energy, families and thermodynamics, after
//! Roncaglia, Rapetti and Ferrando.
//!
//! [`search()`] takes one composition and [`sweep()`] all of two elements. [`fit()`] regresses the
//! mixing energy, [`families()`] sorts structures, [`thermo()`] weighs them by temperature, and
//! [`study()`] does all of that.
//!
//! ```
//! use nital_core::campaign::Runner;
//! use nital_nano::{Motif, SearchSettings};
//! use nital_sim::Potential;
//!
//! let potential = Potential::load("AgCu-Baletto2003")?;
//! let settings = SearchSettings { steps: Some(50), ..Default::default() };
//! let found = nital_nano::search(&"Ag12Cu".parse()?, &potential, &settings, 1, &Runner::default(), &mut |_| Ok(()))?;
//! assert_eq!(found.motif, Some(Motif::Icosahedral));
//! # Ok::<(), nital_core::Error>(())
//! ```

mod bonds;
pub mod families;
pub mod harmonic;
mod jobs;
mod motif;
mod particle;
pub mod regression;
pub mod search;

pub use bonds::{BondLengths, Signatures};
pub use jobs::*;
pub use motif::{Crust, Morphology, Motif, Ordering};
pub use particle::Particle;
