//! The neighbours of a patch's atoms, in whole vectors of sixteen.

use fearless_simd::{mask32x16, prelude::*, u32x16};

use crate::embedded::lanes::LANES;

/// An entry is four times a neighbour's index among the patch's members, on which the kernels'
/// safety rests. An atom itself fills up its last vector.
#[derive(Default)]
pub struct Lists {
    /// The first `used` are entries, and the rest is room.
    entries: Vec<u32>,
    used: usize,
    /// Which atom of its group of sixteen each vector belongs to, and where each group ends.
    owners: Vec<u8>,
    ends: Vec<usize>,
}

impl Lists {
    /// Empties the lists, which may then take this many vectors.
    pub fn reset(&mut self, vectors: usize) {
        self.entries.resize((vectors + 1) * LANES, 0);
        self.used = 0;
        self.owners.clear();
        self.ends.clear();
    }

    pub fn vectors(&self) -> usize {
        self.owners.len()
    }

    pub fn extend(&mut self, entries: impl ExactSizeIterator<Item = u32>) {
        let count = entries.len();
        self.entries[self.used..][..count]
            .iter_mut()
            .zip(entries)
            .for_each(|(slot, entry)| *slot = entry);
        self.used += count;
    }

    #[inline(always)]
    pub fn keep<S: Simd>(&mut self, simd: S, entries: &[u32; LANES], kept: mask32x16<S>) {
        if S::f32s::LEN >= LANES {
            u32x16::load_array_ref(simd, entries)
                .compress(kept)
                .store_slice(&mut self.entries[self.used..][..LANES]);
            self.used += kept.to_bitmask().count_ones() as usize;
            return;
        }
        // In halves, since AVX2 compresses eight lanes at once and is slow to join them.
        let (entries, kept) =
            (u32x16::load_array_ref(simd, entries).split(), simd.split_mask32x16(kept));
        for (entries, kept) in [(entries.0, kept.0), (entries.1, kept.1)] {
            entries.compress(kept).store_slice(&mut self.entries[self.used..][..LANES / 2]);
            self.used += kept.to_bitmask().count_ones() as usize;
        }
    }

    /// The entries since the last such call are those of this atom of the patch.
    #[inline(always)]
    pub fn end_atom(&mut self, atom: usize) {
        self.entries[self.used..][..LANES].fill(4 * atom as u32);
        self.used = self.used.next_multiple_of(LANES);
        self.owners.resize(self.used / LANES, (atom % LANES) as u8);
    }

    pub fn end_group(&mut self) {
        self.ends.push(self.owners.len());
    }

    /// The vectors of each group of sixteen atoms, with their owners.
    pub fn groups(&self) -> impl Iterator<Item = (&[[u32; LANES]], &[u8])> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| {
            (&self.entries.as_chunks().0[start..end], &self.owners[start..end])
        })
    }
}
