//! The vectorised calculator for many atoms, in either precision and with or without angular terms.
//!
//! Each atom meets whole blocks of others, which lie in memory as vectors. So nothing is gathered
//! or scattered but the rows of the tables. A block has as many atoms as a vector has lanes.
#![allow(
    unsafe_code,
    reason = "the rows of tables are gathered without bounds checks; see `gather`"
)]

mod layout;
mod number;
mod pairs;
mod passes;
mod sums;

use fearless_simd::{Level, dispatch, f32x8, f32x16, f64x8, prelude::*};
use nital_core::neighbors::Patch;
use nital_core::{Cell, Matrix, Result, Vector};
use rayon::prelude::*;

use super::{Curves, with_functions};
use crate::pairs::{CHUNK, MANY_ATOMS};
use crate::{AtomValues, Calculator, Precision, Totals, Wanted};
use layout::Layout;
use number::{Lanes, Number};
use pairs::{Finder, Places};
use passes::{Local, Passes, embed, merge};
use sums::ANGULAR_FIELDS;

/// The longest cutoff in Å that the compact tables resolve, and the most elements.
const MAX_CUTOFF: f64 = 12.0;
const MAX_ELEMENTS: usize = 16;
/// As a fraction of the cutoff.
const SKIN: f64 = 0.15;

/// The fastest calculator of these curves at a level of instructions. `plain` must be one of the
/// same potential: it serves where the kernels do not, and gives the values of single atoms.
pub fn calculator(
    curves: Curves,
    precision: Precision,
    level: Level,
    plain: Box<dyn Calculator>,
) -> Box<dyn Calculator> {
    if curves.cutoff() > MAX_CUTOFF || curves.atoms.elements > MAX_ELEMENTS {
        return plain;
    }
    dispatch!(level, simd => for_precision(simd, curves, precision, plain))
}

fn for_precision<S: Simd>(
    simd: S,
    curves: Curves,
    precision: Precision,
    plain: Box<dyn Calculator>,
) -> Box<dyn Calculator> {
    if precision == Precision::Double {
        for_form::<S, f64x8<S>>(simd, curves, plain)
    } else if const { S::f32s::LEN >= 16 } {
        for_form::<S, f32x16<S>>(simd, curves, plain)
    } else {
        for_form::<S, f32x8<S>>(simd, curves, plain)
    }
}

fn for_form<S: Simd, V: Lanes<S>>(
    simd: S,
    curves: Curves,
    plain: Box<dyn Calculator>,
) -> Box<dyn Calculator> {
    match curves.angular {
        Some(_) => Box::new(Bulk::<S, V, ANGULAR_FIELDS>::new(simd, curves, plain)),
        None => Box::new(Bulk::<S, V, 1>::new(simd, curves, plain)),
    }
}

struct Bulk<S: Simd, V: Lanes<S>, const FIELDS: usize> {
    simd: S,
    curves: Curves,
    source: <V::Element as Number>::Source,
    layout: Option<Layout>,
    /// By block. The places give way to the forces at the end of a call.
    places: Vec<Places<V>>,
    fields: Vec<[V; FIELDS]>,
    /// By patch.
    locals: Vec<Local<V, V::Element>>,
    plain: Box<dyn Calculator>,
}

/// Stores the places of the atoms in their blocks.
fn pack<S: Simd, V: Lanes<S>>(
    layout: &Layout,
    vectors: &Matrix,
    positions: &[Vector],
    kinds: &[usize],
    places: &mut [Places<V>],
) {
    let blocks = places.par_iter_mut().zip(layout.atoms.par_chunks(V::LEN));
    blocks.with_min_len(CHUNK / V::LEN).for_each(|(places, atoms)| {
        for (lane, &(row, counts)) in atoms.iter().enumerate() {
            let mut position = positions[row as usize];
            if counts != [0; 3] {
                position += vectors * Vector::from(counts.map(f64::from));
            }
            (0..3).for_each(|axis| places[axis][lane] = Number::coordinate(position[axis]));
            places[3][lane] = Number::of(f64::from(kinds[row as usize] as u32));
        }
    });
}

impl<S: Simd, V: Lanes<S>, const FIELDS: usize> Bulk<S, V, FIELDS> {
    fn new(simd: S, curves: Curves, plain: Box<dyn Calculator>) -> Self {
        let source = <V::Element>::source(&curves);
        Bulk {
            simd,
            curves,
            source,
            layout: None,
            places: Vec::new(),
            fields: Vec::new(),
            locals: Vec::new(),
            plain,
        }
    }

    /// Builds the lists anew if they have gone stale.
    fn refresh(&mut self, positions: &[Vector], cell: Option<&Cell>) -> Result<()> {
        self.layout.take_if(|layout| !layout.anchor.holds(positions, cell));
        if self.layout.is_some() {
            return Ok(());
        }
        let cutoff = self.curves.cutoff();
        let layout =
            self.layout.insert(Layout::new(positions, cell, cutoff, SKIN * cutoff, V::LEN)?);
        let zero = V::splat(self.simd, Default::default());
        self.places.resize(positions.len().div_ceil(V::LEN), [zero; 4]);
        self.fields.resize(self.places.len(), [zero; FIELDS]);
        self.locals.resize_with(layout.patches.len(), Local::default);
        Ok(())
    }
}

impl<S: Simd, V: Lanes<S>, const FIELDS: usize> Calculator for Bulk<S, V, FIELDS> {
    fn compute(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
        forces: &mut [Vector],
        wanted: Wanted,
    ) -> Result<Totals> {
        self.refresh(positions, cell)?;
        let Bulk { simd, curves, source, layout, places, fields, locals, plain } = self;
        let simd = *simd;
        let layout = layout.as_ref().expect("it has just been refreshed");
        let vectors = layout.anchor.deformation(cell) * layout.vectors;
        pack(layout, &vectors, positions, &curves.atoms.kinds, places);
        let finder = Finder {
            source: &*source,
            needed: &curves.needed,
            elements: curves.atoms.elements,
            cutoff_squared: curves.cutoff().powi(2),
        };
        let passes =
            Passes { simd, finder, places, vectors, keeps_pairs: positions.len() <= MANY_ATOMS };

        let first = |(local, patch): (&mut Local<_, _>, &Patch)| {
            simd.vectorize(
                #[inline(always)]
                || passes.fields::<FIELDS>(patch, local, wanted.energy),
            )
        };
        let pairs: Vec<(f64, f64)> =
            locals.par_iter_mut().zip(&layout.patches).with_max_len(1).map(first).collect();
        if pairs.iter().any(|&(_, closest)| closest < <V::Element>::least_square(source)) {
            return plain.compute(positions, cell, forces, wanted);
        }

        let embed_patch = |(patch, fields): (usize, &mut [[V; FIELDS]])| {
            simd.vectorize(#[inline(always)] || {
                merge::<S, V, FIELDS, FIELDS>(simd, layout, locals, patch, fields);
                let mut energy = 0.0;
                for (block, fields) in layout.patches[patch].blocks.clone().zip(fields) {
                    let (kinds, atoms) = (&places[block][3], positions.len() - block * V::LEN);
                    energy += with_functions!(&*curves.atoms.form, functions => embed(functions, kinds, atoms, fields));
                }
                energy
            })
        };
        let embeddings: Vec<f64> =
            layout.split(fields).into_par_iter().enumerate().map(embed_patch).collect();

        let second = |(local, patch): (&mut Local<_, _>, &Patch)| {
            simd.vectorize(
                #[inline(always)]
                || passes.forces(patch, local, fields, wanted.virial),
            )
        };
        let virials: Vec<Matrix> =
            locals.par_iter_mut().zip(&layout.patches).with_max_len(1).map(second).collect();
        layout.split(places).into_par_iter().enumerate().for_each(|(patch, totals)| {
            simd.vectorize(
                #[inline(always)]
                || merge::<S, V, 3, 4>(simd, layout, locals, patch, totals),
            );
        });
        forces.par_iter_mut().zip(&layout.slot_of).with_min_len(CHUNK).for_each(
            |(force, &slot)| {
                let (block, lane) = (&places[slot as usize / V::LEN], slot as usize % V::LEN);
                *force = Vector::new(
                    block[0][lane].into(),
                    block[1][lane].into(),
                    block[2][lane].into(),
                ) * V::Element::UNIT;
            },
        );
        let energy = pairs.iter().map(|part| part.0).chain(embeddings).sum();
        Ok(Totals {
            energy: if wanted.energy { energy } else { 0.0 },
            virial: virials.iter().sum(),
        })
    }

    fn per_atom(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<Option<Vec<AtomValues>>> {
        self.plain.per_atom(positions, cell)
    }

    fn rounding(&self) -> f64 {
        <V::Element>::ROUNDING
    }

    fn reset(&mut self) {
        self.layout = None;
        self.plain.reset();
    }
}
