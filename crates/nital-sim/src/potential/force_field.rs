//! What nital asks of an interatomic potential.

use std::any::Any;
use std::sync::Arc;

use nital_core::{Cell, Result, Vector, elements, invalid};

use crate::swaps::{SwapEnergy, WholeEnergy};
use crate::{
    Calculator, DifferenceHessian, Hessian, Potential, Precision, Scales, Surroundings, System,
};

/// The physics of a [`Potential`]. Three methods are enough for every job; the others have general
/// defaults, which a form can replace with faster ones.
///
/// ```
/// use std::sync::Arc;
///
/// use nital_core::{Cell, Frame, Result, Silent, Vector};
/// use nital_sim::{Calculator, ForceField, Potential, Precision, System, Totals, Wanted};
///
/// /// E = (r − 2.5 Å)² eV/Å² for a dimer of any elements.
/// struct Spring(Vec<String>);
///
/// impl Calculator for Spring {
///     fn compute(
///         &mut self,
///         positions: &[Vector],
///         _: Option<&Cell>,
///         forces: &mut [Vector],
///         _: Wanted,
///     ) -> Result<Totals> {
///         let bond = positions[1] - positions[0];
///         let stretch = bond.norm() - 2.5;
///         forces[0] = bond.normalize() * 2.0 * stretch;
///         forces[1] = -forces[0];
///         Ok(Totals { energy: stretch * stretch, virial: bond * forces[1].transpose() })
///     }
///
///     fn rounding(&self) -> f64 {
///         f64::EPSILON
///     }
/// }
///
/// impl ForceField for Spring {
///     fn elements(&self) -> &[String] {
///         &self.0
///     }
///
///     fn select(&self, symbols: &[String]) -> Result<Arc<dyn ForceField>> {
///         Ok(Arc::new(Spring(symbols.to_vec())))
///     }
///
///     fn calculator(&self, _: &System, _: Precision) -> Box<dyn Calculator> {
///         Box::new(Spring(self.0.clone()))
///     }
/// }
///
/// let spring = Potential::new("spring", "", Arc::new(Spring(Vec::new())))?;
/// let dimer = Frame::from_elements(None, vec![Vector::zeros(), Vector::x() * 3.0], &["Cu"], [0, 0]);
/// let relaxed = nital_sim::relax(&dimer, &spring, &Default::default(), &Silent)?;
/// assert!(relaxed.state.energy < 1e-12);
///
/// let system = System::of_frame(&spring, &dimer)?;
/// let hessian = system.hessian(&relaxed.frame.positions, None)?.assemble()?;
/// assert!((hessian[(0, 0)] - 2.0).abs() < 1e-6);
/// # Ok::<(), nital_core::Error>(())
/// ```
pub trait ForceField: Any + Send + Sync {
    /// The elements that a system's `kinds` count. One that suits any may have none at first.
    fn elements(&self) -> &[String];

    /// The same for just these elements, in this order.
    fn select(&self, symbols: &[String]) -> Result<Arc<dyn ForceField>>;

    fn calculator(&self, system: &System, precision: Precision) -> Box<dyn Calculator>;

    /// The mass of each element in u.
    fn masses(&self) -> Result<Vec<f64>> {
        standard_masses(self.elements())
    }

    /// The distance in Å beyond which atoms do not interact, if that is known. An infinite one
    /// rules out periodic cells.
    fn cutoff(&self) -> Option<f64> {
        None
    }

    /// Whether its calculators give the virial of a periodic cell.
    fn has_stress(&self) -> bool {
        true
    }

    fn hessian(
        &self,
        system: &System,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Box<dyn Hessian>> {
        Ok(Box::new(DifferenceHessian::new(system, positions, cell)))
    }

    /// For Monte Carlo exchanges of elements, near these positions. The default takes a force call for each trial.
    fn swap_energy(
        &self,
        system: &System,
        _positions: &[Vector],
        _cell: Option<&Cell>,
    ) -> Result<Box<dyn SwapEnergy>> {
        Ok(Box::new(WholeEnergy::new(system)))
    }

    /// `potential` is the one that holds this force field.
    fn scales(&self, potential: &Potential) -> Result<Scales> {
        Scales::measure(potential)
    }

    /// For each atom and then each element, roughly what it costs in eV to make that atom that
    /// element. It only guides a search's guesses, and must be far cheaper than a minimisation.
    fn substitution_estimates(&self, surroundings: &Surroundings) -> Vec<f64> {
        surroundings.count_bonds()
    }
}

pub(crate) fn standard_masses(symbols: &[String]) -> Result<Vec<f64>> {
    let mass = |symbol: &String| {
        elements::mass(symbol).ok_or_else(|| invalid!("`{symbol}` is not a chemical element"))
    };
    symbols.iter().map(mass).collect()
}

/// The place of each symbol among the elements of the potential with this name.
pub(crate) fn index_among(
    symbols: &[String],
    elements: &[String],
    name: &str,
) -> Result<Vec<usize>> {
    let index = |symbol: &String| {
        let found = elements.iter().position(|known| known == symbol);
        found.ok_or_else(|| {
            invalid!("the potential {name} has no {symbol}; it covers {}", elements.join(", "))
        })
    };
    symbols.iter().map(index).collect()
}
