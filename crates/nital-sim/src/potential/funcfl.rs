//! Tables of single elements, and LAMMPS's rule that joins them: the pair function is Z_a Z_b / r.

use crate::embedded::eam::{Eam, Spline};

/// Hartree × Bohr radius in eV Å, rounded as in the original EAM code and in LAMMPS.
const COULOMB: f64 = 27.2 * 0.529;

/// Values on an even grid from zero.
pub struct Table {
    pub values: Vec<f64>,
    pub step: f64,
}

pub struct Funcfl {
    pub symbol: String,
    pub mass: f64,
    pub embedding: Table,
    pub charge: Table,
    pub density: Table,
    pub cutoff: f64,
}

impl Table {
    fn end(&self) -> f64 {
        (self.values.len() - 1) as f64 * self.step
    }

    /// By Lagrange's cubic through four points. Past the end it keeps its last value.
    fn at(&self, x: f64) -> f64 {
        let place = x / self.step;
        let index = (place as usize).clamp(1, self.values.len() - 3);
        let t = (place - index as f64).min(2.0);
        let weights = [
            -t * (t - 1.0) * (t - 2.0) / 6.0,
            (t * t - 1.0) * (t - 2.0) / 2.0,
            -t * (t + 1.0) * (t - 2.0) / 2.0,
            t * (t * t - 1.0) / 6.0,
        ];
        weights.iter().zip(&self.values[index - 1..]).map(|(weight, value)| weight * value).sum()
    }
}

/// The tables on one grid, with the coarsest step and the farthest end of any. LAMMPS drops the last point.
fn on_one_grid<'a>(tables: impl Iterator<Item = &'a Table> + Clone) -> Vec<Table> {
    let step = tables.clone().map(|table| table.step).fold(0.0, f64::max);
    let count = (tables.clone().map(Table::end).fold(0.0, f64::max) / step).round() as usize;
    let resample = |table: &Table| {
        let value = |index: usize| match table.values.get(index) {
            Some(&value) if table.step == step => value,
            _ => table.at(index as f64 * step),
        };
        Table { values: (0..count).map(value).collect(), step }
    };
    tables.map(resample).collect()
}

pub fn join(files: &[Funcfl]) -> Eam {
    let spline = |table: &Table| Spline::new(&table.values, table.step);
    let embeddings = on_one_grid(files.iter().map(|file| &file.embedding));
    let densities = on_one_grid(files.iter().map(|file| &file.density));
    let charges = on_one_grid(files.iter().map(|file| &file.charge));
    let pair = |a: &Table, b: &Table| {
        let products = a.values.iter().zip(&b.values).map(|(a, b)| COULOMB * a * b);
        Spline::new(&products.collect::<Vec<_>>(), a.step)
    };
    let lower = charges
        .iter()
        .enumerate()
        .map(|(index, a)| charges[..=index].iter().map(|b| pair(a, b)).collect());
    Eam {
        embeddings: embeddings.iter().map(spline).collect(),
        densities: densities.iter().map(|table| vec![spline(table); files.len()]).collect(),
        pairs: Spline::symmetric(lower.collect()),
        max_density: files.iter().map(|file| file.embedding.end()).fold(0.0, f64::max),
        cutoff: files.iter().map(|file| file.cutoff).fold(0.0, f64::max),
        own_cutoffs: None,
    }
}
