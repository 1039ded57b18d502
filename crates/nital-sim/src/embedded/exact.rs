//! The plain f64 calculator. It gives every reported value, and is the reference for the kernels.

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Cell, Matrix, Result, Vector};
use rayon::prelude::*;

use crate::embedded::EmbeddedAtoms;
use crate::embedded::{Functions, Jet, with_functions};
use crate::pairs::{Anchor, TASK, frame_of, image};
use crate::{AtomValues, Calculator, Totals, Wanted};

const SKIN: f64 = 0.4;
/// What stands in for no cutoff, in Å.
const EVERYTHING: f64 = 1e5;

pub struct Exact {
    system: EmbeddedAtoms,
    anchor: Option<Anchor>,
    /// For each atom its neighbours, and the cell vectors to add to each.
    lists: Vec<Vec<(u32, [i32; 3])>>,
}

impl Exact {
    pub fn new(system: &EmbeddedAtoms) -> Self {
        Exact { system: system.clone(), anchor: None, lists: Vec::new() }
    }

    fn cutoff(&self) -> f64 {
        self.system.functions().cutoff().min(EVERYTHING)
    }

    /// Brings the lists up to date.
    pub(crate) fn prepare(&mut self, positions: &[Vector], cell: Option<&Cell>) -> Result<()> {
        if !self.anchor.as_ref().is_some_and(|anchor| anchor.holds(positions, cell)) {
            let anchor = Anchor::new(positions, cell, self.cutoff(), SKIN)?;
            let inverse = cell.map_or(Matrix::zeros(), Cell::inverse);
            self.lists = NeighborSearch::new(positions, cell)?.map(
                Query::Within(anchor.reach()),
                |atom, near| {
                    near.iter()
                        .map(|near| {
                            (
                                near.index as u32,
                                image(positions, &inverse, atom, near)
                                    .map(|count| count as i32)
                                    .into(),
                            )
                        })
                        .collect()
                },
            )?;
            self.anchor = Some(anchor);
        }
        Ok(())
    }

    /// Each neighbour within the cutoff, with the vector and the distance to it.
    pub(crate) fn bonds(
        &self,
        atom: usize,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> impl Iterator<Item = (usize, Vector, f64)> {
        let (vectors, cutoff) = (frame_of(cell).0, self.cutoff());
        self.lists[atom].iter().filter_map(move |&(other, image)| {
            let mut vector = positions[other as usize] - positions[atom];
            if image != [0; 3] {
                vector += vectors * Vector::from(image.map(f64::from));
            }
            let squared = vector.norm_squared();
            (squared < cutoff * cutoff).then(|| (other as usize, vector, squared.sqrt()))
        })
    }

    /// F and its derivatives at each atom's density. The lists must be prepared.
    pub(crate) fn embeddings(
        &self,
        functions: &impl Functions,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Vec<Jet> {
        let kinds = &self.system.kinds;
        let embed = |atom: usize| {
            let shares = self
                .bonds(atom, positions, cell)
                .map(|(other, _, r)| functions.density(kinds[other], kinds[atom], r)[0]);
            functions.embedding(kinds[atom], shares.sum())
        };
        (0..positions.len()).into_par_iter().with_min_len(TASK).map(embed).collect()
    }

    fn evaluate_atoms(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Vec<AtomValues>> {
        self.prepare(positions, cell)?;
        Ok(
            with_functions!(&*self.system.form, functions => self.evaluate(functions, positions, cell)),
        )
    }

    fn evaluate(
        &self,
        functions: &impl Functions,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Vec<AtomValues> {
        let (kinds, embeddings) = (&self.system.kinds, self.embeddings(functions, positions, cell));
        let values = |atom: usize| {
            let mut values = AtomValues { energy: embeddings[atom][0], ..AtomValues::default() };
            for (other, vector, r) in self.bonds(atom, positions, cell) {
                let (own, theirs) = (kinds[atom], kinds[other]);
                let pair = functions.pair(own, theirs, r);
                let felt = functions.density(theirs, own, r)[1];
                let given = if own == theirs { felt } else { functions.density(own, theirs, r)[1] };
                let force = vector
                    * ((pair[1] + embeddings[atom][1] * felt + embeddings[other][1] * given) / r);
                values.energy += pair[0] / 2.0;
                values.force += force;
                values.virial -= (vector / 2.0) * force.transpose();
            }
            values
        };
        (0..positions.len()).into_par_iter().with_min_len(TASK).map(values).collect()
    }
}

impl Calculator for Exact {
    fn compute(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
        forces: &mut [Vector],
        _: Wanted,
    ) -> Result<Totals> {
        let mut totals = Totals::default();
        for (force, values) in forces.iter_mut().zip(self.evaluate_atoms(positions, cell)?) {
            *force = values.force;
            totals.energy += values.energy;
            totals.virial += values.virial;
        }
        Ok(totals)
    }

    fn per_atom(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Option<Vec<AtomValues>>> {
        self.evaluate_atoms(positions, cell).map(Some)
    }

    fn rounding(&self) -> f64 {
        // The slope of a table is not quite that of its values.
        1e-11
    }

    fn reset(&mut self) {
        self.anchor = None;
    }
}
