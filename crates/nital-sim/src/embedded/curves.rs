//! The functions of distance that a kernel evaluates for each pair.

use super::eam::Spline;
use super::{EmbeddedAtoms, Functions, Jet, with_functions};

/// The distances at which two densities are compared.
const SAMPLES: u32 = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Curve {
    /// φ
    Pair,
    /// f of the density that an atom feels, and of the one that it gives to its neighbour.
    Felt,
    Given,
    /// u and w of an angular-dependent potential.
    Dipole,
    Quadrupole,
}

impl Curve {
    pub const COUNT: usize = 5;
}

/// u and w of an angular-dependent potential, by the two elements.
#[derive(Clone)]
pub struct Angular {
    pub dipoles: Vec<Vec<Spline>>,
    pub quadrupoles: Vec<Vec<Spline>>,
}

impl Angular {
    pub fn select(&self, chosen: &[usize]) -> Angular {
        Angular {
            dipoles: Spline::select(&self.dipoles, chosen),
            quadrupoles: Spline::select(&self.quadrupoles, chosen),
        }
    }
}

#[derive(Clone)]
pub struct Curves {
    pub atoms: EmbeddedAtoms,
    pub angular: Option<Angular>,
    /// `Given` is left out where it equals `Felt`.
    pub needed: Vec<Curve>,
}

impl Curves {
    pub fn new(atoms: &EmbeddedAtoms, angular: Option<Angular>) -> Curves {
        let functions = atoms.functions();
        let differ = |a: usize, b: usize| {
            let mut distances = (1..SAMPLES)
                .map(|sample| functions.cutoff() * f64::from(sample) / f64::from(SAMPLES));
            distances.any(|r| functions.density(a, b, r) != functions.density(b, a, r))
        };
        let mut needed = vec![Curve::Pair, Curve::Felt];
        if (0..atoms.elements).any(|a| (0..a).any(|b| differ(a, b))) {
            needed.push(Curve::Given);
        }
        if angular.is_some() {
            needed.extend([Curve::Dipole, Curve::Quadrupole]);
        }
        Curves { atoms: atoms.clone(), angular, needed }
    }

    pub fn cutoff(&self) -> f64 {
        self.atoms.functions().cutoff()
    }

    /// For an atom of the element `own` and a neighbour of the element `other`.
    #[inline(always)]
    pub fn at(&self, curve: Curve, own: usize, other: usize, r: f64) -> Jet {
        with_functions!(&*self.atoms.form, functions => match (curve, &self.angular) {
            (Curve::Pair, _) => functions.pair(own, other, r),
            (Curve::Felt, _) => functions.density(other, own, r),
            (Curve::Given, _) => functions.density(own, other, r),
            (Curve::Dipole, Some(angular)) => angular.dipoles[own][other].at(r),
            (Curve::Quadrupole, Some(angular)) => angular.quadrupoles[own][other].at(r),
            (_, None) => [0.0; 3],
        })
    }
}
