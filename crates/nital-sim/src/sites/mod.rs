//! Potentials whose energy is a sum over atoms, each with any function of the vectors to its neighbours:
//!
//! E = Σᵢ Uᵢ({rᵢⱼ}).
//!
//! A form gives Uᵢ and ∂Uᵢ/∂rᵢⱼ. Forces and virials follow from those here, and Hessians from the
//! defaults of [`ForceField`].

pub(crate) mod adp;
mod calculator;
pub(crate) mod nep;

use std::sync::Arc;

use nital_core::{Result, Vector};

use crate::potential::index_among;
use crate::{Calculator, ForceField, Potential, Precision, System};
use calculator::SiteCalculator;

#[derive(Clone, Copy)]
pub(crate) struct Neighbor {
    pub vector: Vector,
    pub distance: f64,
    /// Its index among the form's elements, and its row.
    pub kind: u32,
    pub atom: u32,
    /// ∂U/∂`vector`, once the form has set it.
    pub gradient: Vector,
}

pub(crate) trait SiteEnergy: Send + Sync + 'static {
    /// Buffers that last from one atom to the next.
    type Scratch: Default + Send;

    fn cutoff(&self) -> f64;

    /// A faster calculator than the `plain` one, if the form has any.
    fn calculator(
        &self,
        _kinds: &[usize],
        _: Precision,
        plain: Box<dyn Calculator>,
    ) -> Box<dyn Calculator> {
        plain
    }

    /// The energy of an atom of one kind. Its neighbours are in the order of their kinds, and each gets its gradient.
    fn evaluate(&self, kind: usize, neighbors: &mut [Neighbor], scratch: &mut Self::Scratch)
    -> f64;
}

pub(crate) struct Sites<Form> {
    /// For messages.
    name: String,
    elements: Vec<String>,
    masses: Vec<f64>,
    /// Each element's index among the form's.
    kinds: Vec<usize>,
    form: Arc<Form>,
}

impl<Form: SiteEnergy> Sites<Form> {
    pub fn potential(
        name: &str,
        citation: &str,
        elements: Vec<String>,
        masses: Vec<f64>,
        form: Form,
    ) -> Result<Potential> {
        let kinds = (0..elements.len()).collect();
        let own = Sites { name: name.to_owned(), elements, masses, kinds, form: Arc::new(form) };
        Potential::new(name, citation, Arc::new(own))
    }
}

impl<Form: SiteEnergy> ForceField for Sites<Form> {
    fn elements(&self) -> &[String] {
        &self.elements
    }

    fn masses(&self) -> Result<Vec<f64>> {
        Ok(self.masses.clone())
    }

    fn select(&self, symbols: &[String]) -> Result<Arc<dyn ForceField>> {
        let chosen = index_among(symbols, &self.elements, &self.name)?;
        Ok(Arc::new(Sites {
            name: self.name.clone(),
            elements: symbols.to_vec(),
            masses: chosen.iter().map(|&element| self.masses[element]).collect(),
            kinds: chosen.iter().map(|&element| self.kinds[element]).collect(),
            form: self.form.clone(),
        }))
    }

    fn cutoff(&self) -> Option<f64> {
        Some(self.form.cutoff())
    }

    fn calculator(&self, system: &System, precision: Precision) -> Box<dyn Calculator> {
        let kinds: Vec<usize> = system.kinds.iter().map(|&element| self.kinds[element]).collect();
        let plain = Box::new(SiteCalculator::new(self.form.clone(), kinds.clone()));
        self.form.calculator(&kinds, precision, plain)
    }
}
