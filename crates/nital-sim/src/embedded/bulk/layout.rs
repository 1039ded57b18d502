//! What stays the same until the neighbour lists go stale.
//!
//! Atoms sit in slots that are sorted in space, and consecutive slots form patches. A pair is
//! listed once, in the patch of its earlier atom. Each patch works on its own copy of the atoms
//! that it touches, so patches can run in parallel and their sums be merged in a fixed order.

use std::ops::Range;

use nital_core::neighbors::{Neighbor, NeighborSearch};
use nital_core::{Cell, Matrix, Result, Vector, ensure};
use rayon::prelude::*;

use super::lists::Lists;
use crate::embedded::lanes::LANES;
use crate::pairs::{Anchor, image};

/// Slots per patch.
pub const PATCH: usize = 1024;
/// 2³², the fixed-point length of a cell vector.
pub const TURN: f64 = 4_294_967_296.0;

pub struct Layout {
    pub anchor: Anchor,
    pub atom_of: Vec<usize>,
    pub slot_of: Vec<usize>,
    /// The cell, repeated until nearest images suffice, and each copy's offset in fractions of that.
    pub vectors: Matrix,
    pub copies: Vec<[u32; 3]>,
    pub patches: Vec<Patch>,
    /// For each patch, the patches that hold some of its atoms, and at which members.
    pub sharers: Vec<Vec<(usize, Range<usize>)>>,
}

pub struct Patch {
    /// The slot and copy of each atom touched: the patch's own, then the others in order.
    pub members: Vec<(u32, u32)>,
    pub lists: Lists,
}

impl Patch {
    /// `rows` name neighbours by slot × `copies` + copy. `local` is scratch space of that size,
    /// which is all zeros before and after.
    fn new(slots: Range<usize>, rows: &[&[u32]], copies: u32, local: &mut [u32]) -> Patch {
        let mut keys: Vec<u32> = slots.clone().map(|slot| slot as u32 * copies).collect();
        keys.iter().for_each(|&key| local[key as usize] = 1);
        for &key in rows.iter().copied().flatten() {
            if std::mem::replace(&mut local[key as usize], 1) == 0 {
                keys.push(key);
            }
        }
        keys[slots.len()..].sort_unstable();
        keys.iter().zip(0..).for_each(|(&key, member)| local[key as usize] = 4 * member);

        let mut lists = Lists::default();
        lists.reset(rows.iter().map(|row| row.len().div_ceil(LANES)).sum());
        for (group, rows) in rows.chunks(LANES).enumerate() {
            for (atom, row) in (group * LANES..).zip(rows) {
                lists.extend(row.iter().map(|&key| local[key as usize]));
                lists.end_atom(atom);
            }
            lists.end_group();
        }
        keys.iter().for_each(|&key| local[key as usize] = 0);
        let members = keys.iter().map(|key| (key / copies, key % copies)).collect();
        Patch { members, lists }
    }
}

impl Layout {
    pub fn new(
        positions: &[Vector],
        cell: Option<&Cell>,
        cutoff: f64,
        skin: f64,
    ) -> Result<Layout> {
        let anchor = Anchor::new(positions, cell, cutoff, skin)?;
        let search = NeighborSearch::new(positions, cell)?;
        let (atom_of, count) = (search.spatial_order(), positions.len());
        let mut slot_of = vec![0; count];
        atom_of.iter().enumerate().for_each(|(slot, &atom)| slot_of[atom] = slot);

        // A listed pair may drift apart by another skin, and the cell may shrink by a tenth.
        let needed = 2.0 * (anchor.reach() + skin) / 0.9;
        let reduced = cell.map_or_else(|| Cell::enclosing(None, &[], 0.0), Cell::reduced);
        let lengths = reduced.thickness().map(|thickness| (needed / thickness).ceil());
        let [a, b, c] =
            [0, 1, 2].map(|axis| if reduced.periodic[axis] { lengths[axis] as usize } else { 1 });
        ensure!(a * b * c * count < 1 << 30, "there are too many atoms for a cell this thin");
        let offset = |index: usize, count: usize| (index as f64 / count as f64 * TURN) as u32;
        let copies: Vec<_> = (0..a * b * c)
            .map(|copy| [offset(copy % a, a), offset(copy / a % b, b), offset(copy / a / b, c)])
            .collect();

        let inverse = reduced.inverse();
        let copy_at = |image: Vector| {
            let wrapped = |axis: usize, repeats: usize| {
                (image[axis] as i64).rem_euclid(repeats as i64) as usize
            };
            wrapped(0, a) + a * (wrapped(1, b) + b * wrapped(2, c))
        };
        let rows = search.map_later(anchor.reach(), |atom, near: &[Neighbor]| {
            let (mut row, mut kept) = (vec![0; near.len()], 0);
            for near in near {
                let (slot, mut copy, mut is_later) = (slot_of[near.index], 0, false);
                if copies.len() > 1 {
                    let image = image(positions, &inverse, atom, near);
                    // An atom meets its own images in opposite pairs, of which one is kept.
                    (copy, is_later) =
                        (copy_at(image), near.index == atom && copy_at(image) > copy_at(-image));
                }
                row[kept] = (slot * copies.len() + copy) as u32;
                kept += usize::from(is_later | (slot > slot_of[atom]));
            }
            row.truncate(kept);
            row
        })?;
        let build = |local: &mut Vec<u32>, (index, atoms): (usize, &[usize])| {
            let rows: Vec<&[u32]> = atoms.iter().map(|&atom| &rows[atom][..]).collect();
            Patch::new(
                index * PATCH..index * PATCH + atoms.len(),
                &rows,
                copies.len() as u32,
                local,
            )
        };
        let patches: Vec<Patch> = atom_of
            .par_chunks(PATCH)
            .enumerate()
            .map_init(|| vec![0; count * copies.len()], build)
            .collect();

        let mut sharers = vec![Vec::new(); patches.len()];
        for (index, patch) in patches.iter().enumerate() {
            let mut start = 0;
            for run in patch.members.chunk_by(|a, b| a.0 as usize / PATCH == b.0 as usize / PATCH) {
                sharers[run[0].0 as usize / PATCH].push((index, start..start + run.len()));
                start += run.len();
            }
        }
        Ok(Layout {
            anchor,
            atom_of,
            slot_of,
            vectors: reduced.vectors * Matrix::from_diagonal(&lengths),
            copies,
            patches,
            sharers,
        })
    }
}
