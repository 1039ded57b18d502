//! All pairs of a cluster, each once.
//!
//! Atoms sit in blocks of sixteen of one element, and each block meets every later atom. Only a
//! quarter of those pairs are within the cutoff. Their distances are squeezed together, so that the
//! costly functions run on full vectors, and the results are spread out again to be summed.

use fearless_simd::{f32x16, mask32x16, prelude::*};
use nital_core::Vector;

use super::pairs::PairKernel;
use crate::embedded::EmbeddedAtoms;
use crate::embedded::lanes::{LANES, Line, sum_each};

/// The coordinate of an empty slot, and the r² within which a pair counts where nothing cuts it off.
const FAR: f32 = 1e6;
const REACH: f64 = 1e8;

/// The pairs of two elements.
struct Segment<P> {
    pair: P,
    reach: f32,
    /// The blocks of the one, and the slots of the other.
    blocks: std::ops::Range<usize>,
    slots: std::ops::Range<usize>,
}

/// One atom and the lanes of a block that are within its cutoff.
#[derive(Clone, Copy, Default)]
struct Meeting {
    slot: u16,
    lanes: u16,
    /// Where their pairs begin in the squeezed arrays.
    start: u32,
}

pub struct Kernel<K: PairKernel> {
    pub form: K,
    system: EmbeddedAtoms,
    segments: Vec<Segment<K::Pair>>,
    slot_of: Vec<usize>,
    /// By slot.
    coordinates: [Vec<f32>; 3],
    slopes: Vec<f32>,
    /// For each slot the sums over the blocks that it met, still in lanes; for each block its own.
    partial: Vec<[[Line; LANES]; 3]>,
    totals: Vec<[Line; 3]>,
    meetings: Vec<Meeting>,
    /// Each block with the end of its meetings, segment by segment.
    rounds: Vec<(usize, usize)>,
    /// By pair: r², then the two densities; and φ′/r and the densities' slopes.
    squeezed: [Vec<f32>; 5],
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], start: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[start..start + LANES])
}

impl<K: PairKernel> Kernel<K> {
    pub fn new(system: &EmbeddedAtoms, form: K) -> Self {
        let (mut slot_of, mut ranges, mut slots) = (vec![0; system.len()], Vec::new(), 0);
        for element in 0..system.elements {
            let first = slots;
            for atom in (0..system.len()).filter(|&atom| system.kinds[atom] == element) {
                slot_of[atom] = slots;
                slots += 1;
            }
            ranges.push(first..slots);
            slots = usize::next_multiple_of(slots, LANES);
        }
        let mut segments = Vec::new();
        for (later, atoms) in ranges.iter().enumerate() {
            for (earlier, others) in ranges[..=later].iter().enumerate() {
                let (pair, cutoff) = form.pair(later, earlier);
                let reach = cutoff.min(system.functions().cutoff()).powi(2).min(REACH) as f32;
                segments.push(Segment {
                    pair,
                    reach,
                    blocks: others.start / LANES..others.end.div_ceil(LANES),
                    slots: atoms.clone(),
                });
            }
        }
        let pairs = system.len() * system.len() / 2 + LANES * (segments.len() + 1);
        Kernel {
            form,
            system: system.clone(),
            segments,
            slot_of,
            coordinates: [(); 3].map(|()| vec![FAR; slots]),
            slopes: vec![0.0; slots],
            partial: vec![Default::default(); slots / LANES],
            totals: vec![Default::default(); slots / LANES],
            meetings: vec![Meeting::default(); slots * slots / LANES + 1],
            rounds: Vec::new(),
            squeezed: [(); 5].map(|()| vec![0.0; pairs]),
        }
    }

    /// Returns the energy and, for tables, the least r².
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        positions: &[Vector],
        forces: &mut [Vector],
    ) -> (f64, f32) {
        // Coordinates relative to one atom keep their digits wherever the cluster is.
        let [x, y, z] = self.coordinates.each_mut().map(Vec::as_mut_slice);
        for (position, &slot) in positions.iter().zip(&self.slot_of) {
            [x[slot], y[slot], z[slot]] = (position - positions[0]).cast().into();
        }
        let (mut energy, mut closest, mut pairs) = (0.0, f32::MAX, 0);
        self.rounds.clear();
        for segment in 0..self.segments.len() {
            let end = self.find_pairs(simd, segment, pairs);
            let (part, least) = self.evaluate(simd, segment, pairs, end);
            (energy, closest, pairs) =
                (energy + part, closest.min(least), end.next_multiple_of(LANES));
        }
        energy += self.embed(simd);
        self.sum_forces(simd);
        for (force, &slot) in forces.iter_mut().zip(&self.slot_of) {
            let [x, y, z] = &self.totals[slot / LANES];
            *force = Vector::new(
                x.0[slot % LANES].into(),
                y.0[slot % LANES].into(),
                z.0[slot % LANES].into(),
            );
        }
        (energy, closest)
    }

    /// Squeezes the r² of one segment in from `pairs` on, and returns their end.
    #[inline(always)]
    fn find_pairs<S: Simd>(&mut self, simd: S, segment: usize, mut pairs: usize) -> usize {
        let (segment, [x, y, z]) =
            (&self.segments[segment], self.coordinates.each_ref().map(Vec::as_slice));
        let (squares, meetings) = (&mut self.squeezed[0][..], &mut self.meetings[..]);
        let mut met = self.rounds.last().map_or(0, |round| round.1);
        for block in segment.blocks.clone() {
            let first = block * LANES;
            let (xs, ys, zs) = (load(simd, x, first), load(simd, y, first), load(simd, z, first));
            let slots =
                segment.slots.start.max(first + 1).min(segment.slots.end)..segment.slots.end;
            let mut earlier = if slots.start == first + 1 { 1u16 } else { u16::MAX };
            for (slot, ((&x, &y), &z)) in
                slots.clone().zip(x[slots.clone()].iter().zip(&y[slots.clone()]).zip(&z[slots]))
            {
                let (dx, dy, dz) = (xs - x, ys - y, zs - z);
                let square = dx.mul_add(dx, dy.mul_add(dy, dz * dz));
                let near =
                    square.simd_lt(segment.reach) & mask32x16::from_bitmask(simd, earlier.into());
                let lanes = near.to_bitmask() as u16;
                square.compress(near).store_slice(&mut squares[pairs..pairs + LANES]);
                meetings[met] = Meeting { slot: slot as u16, lanes, start: pairs as u32 };
                met += usize::from(lanes != 0);
                pairs += lanes.count_ones() as usize;
                earlier = earlier << 1 | 1;
            }
            self.rounds.push((block, met));
        }
        pairs
    }

    /// Runs the functions on the pairs of one segment. Returns their energy and least r².
    #[inline(always)]
    fn evaluate<S: Simd>(
        &mut self,
        simd: S,
        segment: usize,
        start: usize,
        end: usize,
    ) -> (f64, f32) {
        let Segment { pair, reach, .. } = self.segments[segment];
        let padded = end.next_multiple_of(LANES);
        // At the cutoff every term is zero.
        self.squeezed[0][end..padded].fill(reach);
        let [first, second, slope, first_slope, second_slope] =
            self.squeezed.each_mut().map(|values| values[start..padded].as_chunks_mut::<LANES>().0);
        let (mut energies, mut closest) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, f32::MAX));
        for index in 0..first.len() {
            let squares = f32x16::load_array_ref(simd, &first[index]);
            let terms = self.form.terms(&pair, squares);
            energies += terms.energy;
            (first[index], first_slope[index], slope[index]) =
                (*terms.densities[0][0], *terms.densities[0][1], *terms.slope);
            if !K::ANALYTIC {
                (second[index], second_slope[index]) =
                    (*terms.densities[1][0], *terms.densities[1][1]);
                closest = closest.min(squares);
            }
        }
        let (low, high) = energies.widen();
        ((low + high).reduce_sum(), closest.reduce_min())
    }

    /// Sums the densities, stores F′, and returns ΣF.
    #[inline(always)]
    fn embed<S: Simd>(&mut self, simd: S) -> f64 {
        let (zero, mut begin) = (f32x16::splat(simd, 0.0), 0);
        let (at_atom, at_block, partial) =
            (&self.squeezed[0][..], &self.squeezed[1][..], &mut self.partial[..]);
        self.totals.fill(Default::default());
        for &(block, end) in &self.rounds {
            let mut sum = zero;
            for &Meeting { slot, lanes, start } in
                &self.meetings[std::mem::replace(&mut begin, end)..end]
            {
                let (slot, lanes) =
                    (usize::from(slot), mask32x16::from_bitmask(simd, lanes.into()));
                let density = load(simd, at_atom, start as usize).expand(lanes);
                partial[slot / LANES][0][slot % LANES].add(density);
                sum += if K::ANALYTIC {
                    density
                } else {
                    load(simd, at_block, start as usize).expand(lanes)
                };
            }
            self.totals[block][0].add(sum);
        }
        let mut energy = 0.0;
        for ((partial, totals), slopes) in
            partial.iter_mut().zip(&mut self.totals).zip(self.slopes.as_chunks_mut::<LANES>().0)
        {
            let density = sum_each(simd, &partial[0]) + std::mem::take(&mut totals[0]).load(simd);
            partial[0] = Default::default();
            *slopes = *density;
            if K::ANALYTIC {
                let root = density.sqrt();
                energy -= f64::from(root.reduce_sum());
                *slopes = *root.simd_gt(1e-12).select(root.recip() * -0.5, zero);
            }
        }
        if !K::ANALYTIC {
            for (&slot, &kind) in self.slot_of.iter().zip(&*self.system.kinds) {
                let embedding = self.system.functions().embedding(kind, self.slopes[slot].into());
                energy += embedding[0];
                self.slopes[slot] = embedding[1] as f32;
            }
        }
        energy
    }

    /// Leaves the forces in `totals`.
    #[inline(always)]
    fn sum_forces<S: Simd>(&mut self, simd: S) {
        let ([x, y, z], slopes) =
            (self.coordinates.each_ref().map(Vec::as_slice), &self.slopes[..]);
        let [_, _, pair_slope, at_atom, at_block] = self.squeezed.each_ref().map(Vec::as_slice);
        let (partial, mut begin) = (&mut self.partial[..], 0);
        let (y, z, slopes) = (&y[..x.len()], &z[..x.len()], &slopes[..x.len()]);
        for &(block, end) in &self.rounds {
            let first = block * LANES;
            let (xs, ys, zs, block_slopes) = (
                load(simd, x, first),
                load(simd, y, first),
                load(simd, z, first),
                load(simd, slopes, first),
            );
            let mut sums = [f32x16::splat(simd, 0.0); 3];
            for &Meeting { slot, lanes, start } in
                &self.meetings[std::mem::replace(&mut begin, end)..end]
            {
                let (slot, lanes, start) = (
                    usize::from(slot),
                    mask32x16::from_bitmask(simd, lanes.into()),
                    start as usize,
                );
                let own = load(simd, at_atom, start);
                let theirs = if K::ANALYTIC { own } else { load(simd, at_block, start) };
                let pull = theirs.expand(lanes).mul_add(
                    block_slopes,
                    own.mul_add(slopes[slot], load(simd, pair_slope, start)).expand(lanes),
                );
                for (axis, apart) in
                    [xs - x[slot], ys - y[slot], zs - z[slot]].into_iter().enumerate()
                {
                    let line = &mut partial[slot / LANES][axis][slot % LANES];
                    line.0 = *apart.mul_add(pull, line.load(simd));
                    sums[axis] = apart.mul_add(-pull, sums[axis]);
                }
            }
            for axis in 0..3 {
                self.totals[block][axis].add(sums[axis]);
            }
        }
        for (partial, totals) in partial.iter_mut().zip(&mut self.totals) {
            for axis in 0..3 {
                totals[axis].add(sum_each(simd, &partial[axis]));
            }
            *partial = Default::default();
        }
    }
}
