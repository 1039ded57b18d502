//! Molecular dynamics. [`run`] is the whole job, and [`Dynamics`] takes single steps.

mod chain;
mod external;
mod indenter;
mod integrator;
mod run;
mod settings;
mod state;
mod swapping;

pub use external::{ExternalForce, Push};
pub use indenter::Indenter;
pub use integrator::{Dynamics, Observables};
pub use run::{Checkpoint, Recorder, RunResult, RunSettings, run};
pub use settings::{DynamicsSettings, Ensemble};
pub use state::{State, degrees_of_freedom};
