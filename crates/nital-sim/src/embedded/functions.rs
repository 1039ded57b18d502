//! The three functions of the embedded-atom form, and the kinds that nital has of them.

use super::{Eam, Gupta, Power};

/// A value with its first and second derivative.
pub type Jet = [f64; 3];

/// The functions of a potential. Elements are indices into its list of elements.
pub trait Functions: Sync {
    /// φ
    fn pair(&self, a: usize, b: usize, r: f64) -> Jet;
    /// f: what an atom of element `from` adds to the density at one of element `at`.
    fn density(&self, from: usize, at: usize, r: f64) -> Jet;
    /// F
    fn embedding(&self, element: usize, density: f64) -> Jet;
    /// The distance from which φ and f count as zero. It may be infinite.
    fn cutoff(&self) -> f64;
}

#[derive(Clone)]
pub enum Form {
    Eam(Eam),
    Gupta(Gupta),
    Power(Power),
}

/// Evaluates an expression with the concrete [`Functions`] of a form, so that loops over pairs
/// make no virtual calls.
macro_rules! with_functions {
    ($form:expr, $functions:ident => $body:expr) => {
        match $form {
            $crate::embedded::Form::Eam($functions) => $body,
            $crate::embedded::Form::Gupta($functions) => $body,
            $crate::embedded::Form::Power($functions) => $body,
        }
    };
}
pub(crate) use with_functions;

/// −`factor` √ρ, which is zero and flat for an isolated atom.
pub(super) fn root_embedding(factor: f64, density: f64) -> Jet {
    if density <= 1e-100 {
        return [0.0; 3];
    }
    let value = -factor * density.sqrt();
    [value, value / (2.0 * density), -value / (4.0 * density * density)]
}
