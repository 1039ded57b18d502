//! The two passes over the pairs of a patch: densities, then forces.
//!
//! Both run straight through the vectors of sixteen atoms at a time, so that no loop's length
//! depends on one atom's number of neighbours. The first also drops the pairs that are only in
//! the skin, which spares the second about a third of its work.
#![allow(unsafe_code, reason = "rows are gathered without bounds checks; see `gather`")]

use fearless_simd::{f32x16, i32x16, prelude::*};
use nalgebra::Matrix3;
use nital_core::Matrix;

use super::layout::Patch;
use super::lists::Lists;
use crate::embedded::lanes::{LANES, Line, Row, gather, look_up, scatter_add, sum_each};
use crate::embedded::tables::{PAIR_STRIDE, Tables};

/// Vectors that go through one stage before the next begins. Short chains of dependent loads
/// overlap better than one long one.
const BATCH: usize = 16;

/// A patch's own copy of its members.
#[derive(Default)]
pub struct Local {
    /// Three fixed-point fractions, with the element in the lowest bits of the last, and F′.
    pub rows: Vec<Row>,
    /// The density, or the force.
    pub sums: Vec<Row>,
    /// The neighbours within the cutoff, from the pass for the densities.
    near: Lists,
}

pub struct Pass<'a> {
    pub tables: &'a Tables,
    /// From fixed-point differences to Å.
    pub steps: Matrix3<f32>,
    pub element_mask: u32,
    pub cutoff_squared: f32,
}

/// Sixteen neighbours of one atom.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Bonds {
    /// Their pieces in the tables, and where they fall within them.
    starts: [u32; LANES],
    fraction: Line,
    vector: [Line; 3],
    /// Their F′, until the result for them takes its place.
    value: Line,
}

impl Local {
    fn clear(&mut self, patch: &Patch) {
        assert_eq!(
            self.rows.len(),
            patch.members.len(),
            "the kernels rely on a row for each member"
        );
        self.sums.clear();
        self.sums.resize(self.rows.len(), [0.0; 4]);
    }
}

impl Pass<'_> {
    /// Fills in the table pieces, and for `FORCES` the rest. Returns the squared distances, where
    /// the atom itself counts as infinitely far.
    ///
    /// # Safety
    /// `list` must be a vector of the patch whose members `rows` holds.
    #[inline(always)]
    unsafe fn find_bonds<S: Simd, const FORCES: bool>(
        &self,
        simd: S,
        rows: &[Row],
        atom: usize,
        list: &[u32; LANES],
        bonds: &mut Bonds,
    ) -> f32x16<S> {
        let center = rows[atom].map(f32::to_bits);
        // SAFETY: the entries of a patch's vectors are within its members.
        let others = unsafe { gather(simd, rows.as_flattened(), list) };
        let mut apart = [others[0]; 3];
        for axis in 0..3 {
            apart[axis] = (others[axis].to_bits() - center[axis]).bitcast::<i32x16<S>>().to_float();
        }
        let mut vector = apart;
        for axis in 0..3 {
            let step = &self.steps;
            vector[axis] = apart[0].mul_add(
                step[(axis, 0)],
                apart[1].mul_add(step[(axis, 1)], apart[2] * step[(axis, 2)]),
            );
        }
        let square =
            vector[0].mul_add(vector[0], vector[1].mul_add(vector[1], vector[2] * vector[2]));
        let square = square.simd_gt(0.0).select(square, f32x16::splat(simd, f32::INFINITY));
        let (piece, fraction) = self.tables.locate(square);
        let last = self.tables.elements as u32 - 1;
        let pair = (others[2].to_bits() & self.element_mask).min(last)
            + (center[2] & self.element_mask).min(last) * (last + 1);
        (bonds.starts, bonds.fraction.0) = (*((pair << PAIR_STRIDE.ilog2()) + piece), *fraction);
        if FORCES {
            (bonds.vector, bonds.value.0) =
                ([Line(*vector[0]), Line(*vector[1]), Line(*vector[2])], *others[3]);
        }
        square
    }

    /// Sums the densities. Returns Σφ, if that is wanted, and the least squared distance.
    #[inline(always)]
    pub fn densities<S: Simd>(
        &self,
        simd: S,
        patch: &Patch,
        local: &mut Local,
        with_energy: bool,
    ) -> (f64, f32) {
        local.clear(patch);
        local.near.reset(patch.lists.vectors());
        let (rows, sums, table) = (&local.rows[..], &mut local.sums[..], &self.tables.values[..]);
        let (mut bonds, mut energy, mut closest) =
            ([Bonds::default(); BATCH], 0.0, f32x16::splat(simd, f32::MAX));
        for (group, (vectors, owners)) in patch.lists.groups().enumerate() {
            let mut last = group * LANES;
            let (mut densities, mut energies) =
                ([Line::default(); LANES], f32x16::splat(simd, 0.0));
            for (vectors, owners) in vectors.chunks(BATCH).zip(owners.chunks(BATCH)) {
                for ((list, &owner), bonds) in vectors.iter().zip(owners).zip(&mut bonds) {
                    let atom = group * LANES + usize::from(owner);
                    // SAFETY: `clear` has checked that the rows are this patch's.
                    let squares =
                        unsafe { self.find_bonds::<S, false>(simd, rows, atom, list, bonds) };
                    closest = closest.min(squares);
                    if atom != last {
                        local.near.end_atom(std::mem::replace(&mut last, atom));
                    }
                    local.near.keep(simd, list, squares.simd_lt(self.cutoff_squared));
                }
                for (bonds, &owner) in bonds.iter_mut().zip(owners) {
                    let fraction = bonds.fraction.load(simd);
                    // SAFETY: `find_bonds` clamps both elements and the piece, so the rows exist.
                    unsafe {
                        let felt = look_up(table, &bonds.starts, fraction);
                        densities[usize::from(owner) % LANES].add(felt);
                        bonds.value.0 = match &self.tables.given {
                            Some(given) => *look_up(given, &bonds.starts, fraction),
                            None => *felt,
                        };
                        if with_energy {
                            energies += look_up(&table[4..], &bonds.starts, fraction);
                        }
                    }
                }
                for (list, bonds) in vectors.iter().zip(&bonds) {
                    for (&start, given) in list.iter().zip(&bonds.value.0) {
                        // SAFETY: there is a sum for each member, and the entries are within those.
                        *unsafe { sums.as_flattened_mut().get_unchecked_mut(start as usize) } +=
                            given;
                    }
                }
            }
            local.near.end_atom(last);
            local.near.end_group();
            sums[group * LANES..]
                .iter_mut()
                .zip(*sum_each(simd, &densities))
                .for_each(|(sum, density)| sum[0] += density);
            let (low, high) = energies.widen();
            energy += (low + high).reduce_sum();
        }
        (energy, closest.reduce_min())
    }

    /// Sums the forces, and returns their virial if that is wanted. It must follow `densities`.
    #[inline(always)]
    pub fn forces<S: Simd>(
        &self,
        simd: S,
        patch: &Patch,
        local: &mut Local,
        with_virial: bool,
    ) -> Matrix {
        const COMPONENTS: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (1, 0), (2, 0), (2, 1)];
        local.clear(patch);
        let (rows, sums) = (&local.rows[..], &mut local.sums[..]);
        let (mut bonds, mut virial) = ([Bonds::default(); BATCH], Matrix::zeros());
        let (pair_table, felt_table) = (&self.tables.slopes[..], &self.tables.slopes[4..]);
        let given_table = self.tables.given.as_ref().map(|table| &table[4..]);
        for (group, (vectors, owners)) in local.near.groups().enumerate() {
            let (mut own, mut moments) =
                ([[Line::default(); LANES]; 3], [f32x16::splat(simd, 0.0); 6]);
            for (vectors, owners) in vectors.chunks(BATCH).zip(owners.chunks(BATCH)) {
                for ((list, &owner), bonds) in vectors.iter().zip(owners).zip(&mut bonds) {
                    // SAFETY: `clear` has checked that the rows are this patch's.
                    unsafe {
                        self.find_bonds::<S, true>(
                            simd,
                            rows,
                            group * LANES + usize::from(owner),
                            list,
                            bonds,
                        )
                    };
                }
                for (bonds, &owner) in bonds.iter_mut().zip(owners) {
                    let (owner, fraction) = (usize::from(owner) % LANES, bonds.fraction.load(simd));
                    // SAFETY: `find_bonds` clamps both elements and the piece, so the rows exist.
                    let pull = unsafe {
                        let (pair, felt) = (
                            look_up(pair_table, &bonds.starts, fraction),
                            look_up(felt_table, &bonds.starts, fraction),
                        );
                        let given = match given_table {
                            Some(table) => look_up(table, &bonds.starts, fraction),
                            None => felt,
                        };
                        given.mul_add(
                            bonds.value.load(simd),
                            felt.mul_add(rows[group * LANES + owner][3], pair),
                        )
                    };
                    bonds.value.0 = *-pull;
                }
                for ((list, &owner), bonds) in vectors.iter().zip(owners).zip(&bonds) {
                    let (push, [x, y, z]) = (bonds.value.load(simd), &bonds.vector);
                    let force = [x.load(simd) * push, y.load(simd) * push, z.load(simd) * push];
                    // SAFETY: there is a sum for each member, and the entries are within those.
                    unsafe { scatter_add(sums.as_flattened_mut(), list, force) };
                    for axis in 0..3 {
                        own[axis][usize::from(owner) % LANES].add(force[axis]);
                    }
                    if with_virial {
                        for (moment, (a, b)) in moments.iter_mut().zip(COMPONENTS) {
                            *moment = force[a].mul_add(bonds.vector[b].load(simd), *moment);
                        }
                    }
                }
            }
            for axis in 0..3 {
                sums[group * LANES..]
                    .iter_mut()
                    .zip(*sum_each(simd, &own[axis]))
                    .for_each(|(sum, force)| sum[axis] -= force);
            }
            if with_virial {
                for (moment, component) in moments.into_iter().zip(COMPONENTS) {
                    virial[component] += f64::from(moment.reduce_sum());
                }
            }
        }
        virial.fill_upper_triangle_with_lower_triangle();
        virial
    }
}
