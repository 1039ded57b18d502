//! The mixed-precision calculator for many atoms.
//!
//! Positions are packed as 32-bit fractions of the cell. The wrapping difference of two is their
//! nearest image, and is as precise in a large cell as near the origin.

mod kernel;
mod layout;
mod lists;

use fearless_simd::{Level, dispatch};
use nital_core::{Cell, Matrix, Result, Vector};
use rayon::prelude::*;

use super::Exact;
use super::lanes::Row;
use super::tables::Tables;
use crate::embedded::EmbeddedAtoms;
use crate::embedded::{Functions, with_functions};
use crate::{Calculator, Totals, Wanted};
use kernel::{Local, Pass};
use layout::{Layout, PATCH, Patch, TURN};

/// The longest cutoff in Å that the compact tables resolve, and the most elements.
const MAX_CUTOFF: f64 = 12.0;
const MAX_ELEMENTS: usize = 16;
/// As a fraction of the cutoff.
const SKIN: f64 = 0.15;

pub struct Bulk {
    system: EmbeddedAtoms,
    tables: Tables,
    level: Level,
    layout: Option<Layout>,
    /// By slot: the rows that the patches copy, and the merged sums.
    packed: Vec<Row>,
    sums: Vec<Row>,
    locals: Vec<Local>,
    /// For the rare step on which two atoms are closer than the tables resolve.
    exact: Exact,
}

impl Bulk {
    pub fn suits(system: &EmbeddedAtoms) -> bool {
        system.functions().cutoff() <= MAX_CUTOFF && system.elements <= MAX_ELEMENTS
    }

    pub fn new(system: &EmbeddedAtoms) -> Self {
        Bulk {
            system: system.clone(),
            tables: Tables::new(system),
            level: nital_core::simd::chosen(),
            layout: None,
            packed: vec![[0.0; 4]; system.len()],
            sums: vec![[0.0; 4]; system.len()],
            locals: (0..system.len().div_ceil(PATCH)).map(|_| Local::default()).collect(),
            exact: Exact::new(system),
        }
    }

    /// Uses this instruction set in place of the best one.
    pub fn with_level(self, level: Level) -> Self {
        Bulk { level, ..self }
    }
}

/// Adds up what all patches have summed for the atoms of one.
fn merge(layout: &Layout, locals: &[Local], patch: usize, sums: &mut [Row]) {
    sums.fill([0.0; 4]);
    for (sharer, range) in &layout.sharers[patch] {
        for ((slot, _), part) in layout.patches[*sharer].members[range.clone()]
            .iter()
            .zip(&locals[*sharer].sums[range.clone()])
        {
            let sum = &mut sums[*slot as usize % PATCH];
            *sum = std::array::from_fn(|index| sum[index] + part[index]);
        }
    }
}

/// Stores F′ of each density in its row, and returns ΣF.
fn embed(
    functions: &impl Functions,
    element_mask: u32,
    densities: &[Row],
    rows: &mut [Row],
) -> f64 {
    let embed = |(row, density): (&mut Row, &Row)| {
        let embedding =
            functions.embedding((row[2].to_bits() & element_mask) as usize, density[0].into());
        row[3] = embedding[1] as f32;
        embedding[0]
    };
    rows.iter_mut().zip(densities).map(embed).sum()
}

impl Calculator for Bulk {
    fn compute(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
        forces: &mut [Vector],
        wanted: Wanted,
    ) -> Result<Totals> {
        let system = &self.system;
        let cutoff = system.functions().cutoff();
        let layout = match self.layout.take().filter(|layout| layout.anchor.holds(positions, cell))
        {
            Some(layout) => layout,
            None => Layout::new(positions, cell, cutoff, SKIN * cutoff)?,
        };
        let layout = &*self.layout.insert(layout);
        let steps = layout.anchor.deformation(cell) * layout.vectors / TURN;
        let inverse = nital_core::invert(&steps, "the cell")?;
        let element_mask = self.tables.elements.next_power_of_two() as u32 - 1;
        self.packed.par_iter_mut().zip(&layout.atom_of).with_min_len(4 * PATCH).for_each(
            |(row, &atom)| {
                // Adding 1.5 × 2⁵² leaves the nearest whole number in the lowest bits.
                let [x, y, z] = (inverse * positions[atom])
                    .map(|fraction| (fraction + 6_755_399_441_055_744.0).to_bits() as u32)
                    .into();
                *row = [x, y, z & !element_mask | system.kinds[atom] as u32, 0].map(f32::from_bits);
            },
        );

        let (pass, level) = (
            Pass {
                tables: &self.tables,
                steps: steps.cast(),
                element_mask,
                cutoff_squared: cutoff.powi(2) as f32,
            },
            self.level,
        );
        let first = |(local, patch): (&mut Local, &Patch)| {
            let shifted = |&(slot, copy): &(u32, u32)| {
                let (row, [x, y, z]) = (self.packed[slot as usize], layout.copies[copy as usize]);
                std::array::from_fn(|index| {
                    f32::from_bits(
                        row[index].to_bits().wrapping_add([x, y, z & !element_mask, 0][index]),
                    )
                })
            };
            local.rows.clear();
            local.rows.extend(patch.members.iter().map(shifted));
            dispatch!(level, simd => pass.densities(simd, patch, local, wanted.energy))
        };
        let pairs: Vec<(f64, f32)> =
            self.locals.par_iter_mut().zip(&layout.patches).with_max_len(1).map(first).collect();
        if pairs.iter().any(|&(_, closest)| closest < self.tables.least_square()) {
            return self.exact.compute(positions, cell, forces, wanted);
        }
        let embed_patch = |(patch, (sums, rows)): (usize, (&mut [Row], &mut [Row]))| {
            merge(layout, &self.locals, patch, sums);
            with_functions!(&*system.form, functions => embed(functions, element_mask, sums, rows))
        };
        let embeddings: Vec<f64> = self
            .sums
            .par_chunks_mut(PATCH)
            .zip(self.packed.par_chunks_mut(PATCH))
            .enumerate()
            .map(embed_patch)
            .collect();

        let second = |(local, patch): (&mut Local, &Patch)| {
            local
                .rows
                .iter_mut()
                .zip(&patch.members)
                .for_each(|(row, &(slot, _))| row[3] = self.packed[slot as usize][3]);
            dispatch!(level, simd => pass.forces(simd, patch, local, wanted.virial))
        };
        let virials: Vec<Matrix> =
            self.locals.par_iter_mut().zip(&layout.patches).with_max_len(1).map(second).collect();
        self.sums
            .par_chunks_mut(PATCH)
            .enumerate()
            .for_each(|(patch, sums)| merge(layout, &self.locals, patch, sums));
        let unsort = |(force, &slot): (&mut Vector, &usize)| {
            *force = Vector::from_fn(|axis, _| self.sums[slot][axis].into())
        };
        forces.par_iter_mut().zip(&layout.slot_of).with_min_len(4 * PATCH).for_each(unsort);
        let energy = pairs.iter().map(|part| part.0).chain(embeddings).sum();
        Ok(Totals {
            energy: if wanted.energy { energy } else { 0.0 },
            virial: virials.iter().sum(),
        })
    }

    fn rounding(&self) -> f64 {
        1e-6
    }

    fn reset(&mut self) {
        self.layout = None;
        self.exact.reset();
    }
}
