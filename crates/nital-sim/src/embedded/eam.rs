//! Tabulated potentials, interpolated exactly as LAMMPS does.

use std::sync::Arc;

use super::functions::{Functions, Jet};

/// Cubic Hermite pieces on an even grid from zero.
#[derive(Clone)]
pub struct Spline {
    /// For each interval the coefficients in its fraction, lowest power first.
    pieces: Arc<[[f64; 4]]>,
    per_unit: f64,
}

/// The cubic with these values and slopes at 0 and 1, lowest power first.
pub(super) fn hermite([first, start]: [f64; 2], [last, end]: [f64; 2]) -> [f64; 4] {
    let rise = last - first;
    [first, start, 3.0 * rise - 2.0 * start - end, start + end - 2.0 * rise]
}

impl Spline {
    /// Slopes come from five points, from three next to the ends, and from two at them.
    pub(crate) fn new(y: &[f64], step: f64) -> Spline {
        let last = y.len() - 1;
        let slope = |i: usize| match i {
            0 => y[1] - y[0],
            _ if i == last => y[last] - y[last - 1],
            _ if i == 1 || i == last - 1 => 0.5 * (y[i + 1] - y[i - 1]),
            _ => ((y[i - 2] - y[i + 2]) + 8.0 * (y[i + 1] - y[i - 1])) / 12.0,
        };
        let piece = |i: usize| hermite([y[i], slope(i)], [y[i + 1], slope(i + 1)]);
        Spline { pieces: (0..last).map(piece).collect(), per_unit: 1.0 / step }
    }

    /// A square table by two elements, from its lower triangle.
    pub(crate) fn symmetric(lower: Vec<Vec<Spline>>) -> Vec<Vec<Spline>> {
        let row = |a: usize| (0..lower.len()).map(|b| lower[a.max(b)][a.min(b)].clone()).collect();
        (0..lower.len()).map(row).collect()
    }

    /// The part of such a table for some of its elements.
    pub(crate) fn select(table: &[Vec<Spline>], chosen: &[usize]) -> Vec<Vec<Spline>> {
        chosen.iter().map(|&a| chosen.iter().map(|&b| table[a][b].clone()).collect()).collect()
    }

    /// Past the table's end, the value and the slope stay as they are there.
    #[inline(always)]
    pub(crate) fn at(&self, x: f64) -> Jet {
        let place = x * self.per_unit;
        let index = (place as u32).min(self.pieces.len() as u32 - 1);
        let beyond = place - f64::from(index) > 1.0;
        let t = if beyond { 1.0 } else { place - f64::from(index) };
        let [a, b, c, d] = self.pieces[index as usize];
        let curvature =
            if beyond { 0.0 } else { (6.0 * d * t + 2.0 * c) * self.per_unit * self.per_unit };
        [
            ((d * t + c) * t + b) * t + a,
            ((3.0 * d * t + 2.0 * c) * t + b) * self.per_unit,
            curvature,
        ]
    }
}

#[derive(Clone)]
pub struct Eam {
    pub(crate) embeddings: Vec<Spline>,
    /// Indexed by the element that gives the density, then by the one that feels it.
    pub(crate) densities: Vec<Vec<Spline>>,
    /// rφ, as the files hold it.
    pub(crate) pairs: Vec<Vec<Spline>>,
    /// F continues in a straight line from here.
    pub(crate) max_density: f64,
    pub(crate) cutoff: f64,
    /// The cutoff that each element needs, if a choice of them may have a shorter one.
    pub(crate) own_cutoffs: Option<Vec<f64>>,
}

impl Eam {
    pub(crate) fn select(&self, chosen: &[usize]) -> Eam {
        let own_cutoffs: Option<Vec<f64>> = self
            .own_cutoffs
            .as_ref()
            .map(|all| chosen.iter().map(|&element| all[element]).collect());
        Eam {
            cutoff: own_cutoffs.iter().flatten().copied().reduce(f64::max).unwrap_or(self.cutoff),
            own_cutoffs,
            embeddings: chosen.iter().map(|&element| self.embeddings[element].clone()).collect(),
            densities: Spline::select(&self.densities, chosen),
            pairs: Spline::select(&self.pairs, chosen),
            ..*self
        }
    }
}

impl Functions for Eam {
    #[inline(always)]
    fn pair(&self, a: usize, b: usize, r: f64) -> Jet {
        let ([product, slope, curvature], inverse) = (self.pairs[a][b].at(r), 1.0 / r);
        let value = product * inverse;
        let first = (slope - value) * inverse;
        [value, first, (curvature - 2.0 * first) * inverse]
    }

    #[inline(always)]
    fn density(&self, from: usize, at: usize, r: f64) -> Jet {
        self.densities[from][at].at(r)
    }

    #[inline(always)]
    fn embedding(&self, element: usize, density: f64) -> Jet {
        let [value, slope, curvature] = self.embeddings[element].at(density);
        [value + slope * (density - self.max_density).max(0.0), slope, curvature]
    }

    fn cutoff(&self) -> f64 {
        self.cutoff
    }
}
