//! Operations on vectors of sixteen f32 that the kernels share.
#![allow(
    unsafe_code,
    reason = "a bounds check per gathered row would double the cost of the kernels"
)]

use fearless_simd::{f32x4, f32x8, f32x16, prelude::*};

pub const LANES: usize = 16;

/// A vector's worth of values on a cache line of their own.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Line(pub [f32; LANES]);

impl Line {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, vector: f32x16<S>) {
        self.0 = *(self.load(vector.simd) + vector);
    }
}

/// Lane `i` of the result is the sum of `lines[i]`. This costs less than sixteen separate sums.
#[inline(always)]
pub fn sum_each<S: Simd>(simd: S, lines: &[Line; LANES]) -> f32x16<S> {
    let mut rows = [f32x4::splat(simd, 0.0); LANES];
    for index in 0..LANES {
        let (low, high) = lines[index].0.split_at(LANES / 2);
        let (low, high) = (f32x8::from_slice(simd, low) + f32x8::from_slice(simd, high)).split();
        rows[index] = low + high;
    }
    let [a, b, c, d] = columns_of(simd, &rows);
    (a + b) + (c + d)
}

/// The four columns of sixteen rows. Loading rows and transposing them is about three times
/// faster than the processors' gather instructions. A row is given by the index of its first
/// value, which the processor can scale to an address for free.
///
/// # Safety
/// `starts[lane] + 4` must be within `values` for every lane.
#[inline(always)]
pub unsafe fn gather<S: Simd>(simd: S, values: &[f32], starts: &[u32; LANES]) -> [f32x16<S>; 4] {
    let mut loaded = [f32x4::splat(simd, 0.0); LANES];
    for lane in 0..LANES {
        let start = starts[lane] as usize;
        debug_assert!(start + 4 <= values.len());
        // SAFETY: the caller vouches for the starts.
        loaded[lane] = f32x4::from_slice(simd, unsafe { values.get_unchecked(start..start + 4) });
    }
    columns_of(simd, &loaded)
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Transposes the two blocks of 4 × 4 that lie side by side. The portable shuffles cross the
    /// middle of a vector, which AVX2 does slowly.
    #[inline(always)]
    fn transpose_blocks(avx2: Avx2, rows: [[f32; 8]; 4]) -> [[f32; 8]; 4] {
        use std::arch::x86_64::{_mm256_shuffle_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps};
        let load = |row: usize| f32x8::load_array(avx2, rows[row]).into();
        let store = |vector| *f32x8::simd_from(avx2, vector);
        let low = [_mm256_unpacklo_ps(load(0), load(1)), _mm256_unpacklo_ps(load(2), load(3))];
        let high = [_mm256_unpackhi_ps(load(0), load(1)), _mm256_unpackhi_ps(load(2), load(3))];
        [
            store(_mm256_shuffle_ps::<0x44>(low[0], low[1])),
            store(_mm256_shuffle_ps::<0xee>(low[0], low[1])),
            store(_mm256_shuffle_ps::<0x44>(high[0], high[1])),
            store(_mm256_shuffle_ps::<0xee>(high[0], high[1])),
        ]
    }
);

#[inline(always)]
fn columns_of<S: Simd>(simd: S, rows: &[f32x4<S>; LANES]) -> [f32x16<S>; 4] {
    let mut vectors = [f32x16::splat(simd, 0.0); 4];
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        let mut halves = [[[0.0; 8]; 4]; 2];
        for half in 0..2 {
            for row in 0..4 {
                halves[half][row] = *rows[8 * half + row].combine(rows[8 * half + 4 + row]);
            }
            halves[half] = transpose_blocks(avx2, halves[half]);
        }
        for column in 0..4 {
            let low = f32x8::load_array(simd, halves[0][column]);
            vectors[column] = low.combine(f32x8::load_array(simd, halves[1][column]));
        }
        return vectors;
    }
    for quad in 0..4 {
        let four = &rows[4 * quad..];
        vectors[quad] = four[0].combine(four[1]).combine(four[2].combine(four[3]));
    }
    let ((even_low, odd_low), (even_high, odd_high)) =
        (vectors[0].deinterleave(vectors[1]), vectors[2].deinterleave(vectors[3]));
    let ((first, third), (second, fourth)) =
        (even_low.deinterleave(even_high), odd_low.deinterleave(odd_high));
    [first, second, third, fourth]
}

/// Has the processor fetch the memory some way after `item`. It does not read ahead by itself in a
/// stream that lies between many scattered loads.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "it does nothing there"))]
pub fn read_ahead<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        const BYTES: usize = 3072;
        // SAFETY: a prefetch reads nothing, and so any address will do.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast::<i8>().wrapping_add(BYTES))
        };
    }
}
