//! The plain f64 calculator. It gives the values of single atoms, and is the reference for the kernels.

use nital_core::neighbors::Neighbor;
use nital_core::{Cell, Result, Vector};

use crate::embedded::EmbeddedAtoms;
use crate::embedded::{Functions, Jet, with_functions};
use crate::pairs::VerletList;
use crate::{AtomValues, Calculator, Totals, Wanted};

const SKIN: f64 = 0.4;

pub struct Exact {
    system: EmbeddedAtoms,
    pub(super) list: VerletList,
}

impl Exact {
    pub fn new(system: &EmbeddedAtoms) -> Self {
        Exact { system: system.clone(), list: VerletList::new(system.reach(), SKIN) }
    }

    /// F and its derivatives at each atom's density.
    pub(super) fn embeddings(
        &mut self,
        functions: &impl Functions,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Vec<Jet>> {
        let kinds = &self.system.kinds;
        self.list.map(positions, cell, |atom, neighbors| {
            let share = |near: &Neighbor| {
                functions.density(kinds[near.index], kinds[atom], near.distance())[0]
            };
            functions.embedding(kinds[atom], neighbors.iter().map(share).sum())
        })
    }

    fn evaluate_atoms(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Vec<AtomValues>> {
        let form = self.system.form.clone();
        with_functions!(&*form, functions => self.evaluate(functions, positions, cell))
    }

    fn evaluate(
        &mut self,
        functions: &impl Functions,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Vec<AtomValues>> {
        let embeddings = self.embeddings(functions, positions, cell)?;
        let kinds = &self.system.kinds;
        self.list.map(positions, cell, |atom, neighbors| {
            let mut values = AtomValues { energy: embeddings[atom][0], ..AtomValues::default() };
            for near in neighbors {
                let (own, theirs, r) = (kinds[atom], kinds[near.index], near.distance());
                let pair = functions.pair(own, theirs, r);
                let felt = functions.density(theirs, own, r)[1];
                let given = if own == theirs { felt } else { functions.density(own, theirs, r)[1] };
                let slope =
                    pair[1] + embeddings[atom][1] * felt + embeddings[near.index][1] * given;
                let force = near.vector * (slope / r);
                values.energy += pair[0] / 2.0;
                values.force += force;
                values.virial -= (near.vector / 2.0) * force.transpose();
            }
            values
        })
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
        self.list.reset();
    }
}
