//! Operations on vectors of sixteen f32 that the kernels share.
#![allow(
    unsafe_code,
    reason = "a bounds check per gathered row would double the cost of the kernels"
)]

use fearless_simd::{f32x4, f32x16, prelude::*};

pub const LANES: usize = 16;

pub type Row = [f32; 4];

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

/// Lane `i` of the result is the sum of `lines[i]`. This costs a third of sixteen separate sums.
#[inline(always)]
pub fn sum_each<S: Simd>(simd: S, lines: &[Line; LANES]) -> f32x16<S> {
    let mut sums = [f32x16::splat(simd, 0.0); LANES];
    for index in 0..LANES {
        sums[index] = lines[index].load(simd);
    }
    for count in [8, 4, 2, 1] {
        for index in 0..count {
            let (even, odd) = sums[2 * index].deinterleave(sums[2 * index + 1]);
            sums[index] = even + odd;
        }
    }
    sums[0]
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
    let mut quads = [f32x16::splat(simd, 0.0); 4];
    for quad in 0..4 {
        let four = &loaded[4 * quad..];
        quads[quad] = four[0].combine(four[1]).combine(four[2].combine(four[3]));
    }
    let ((even_low, odd_low), (even_high, odd_high)) =
        (quads[0].deinterleave(quads[1]), quads[2].deinterleave(quads[3]));
    let ((first, third), (second, fourth)) =
        (even_low.deinterleave(even_high), odd_low.deinterleave(odd_high));
    [first, second, third, fourth]
}

/// Adds `vectors[0]`, `vectors[1]` and `vectors[2]`, lane by lane, to the first three values of
/// sixteen rows. Rows may repeat.
///
/// # Safety
/// As for [`gather`].
#[inline(always)]
pub unsafe fn scatter_add<S: Simd>(
    values: &mut [f32],
    starts: &[u32; LANES],
    [x, y, z]: [f32x16<S>; 3],
) {
    let ((xz_low, xz_high), (y_low, y_high)) =
        (x.interleave(z), y.interleave(f32x16::splat(x.simd, 0.0)));
    for (half, (first, second)) in
        [xz_low.interleave(y_low), xz_high.interleave(y_high)].into_iter().enumerate()
    {
        for (quad, rows) in [first, second].into_iter().enumerate() {
            let (low, high) = rows.split();
            let ((a, b), (c, d)) = (low.split(), high.split());
            for (lane, row) in [a, b, c, d].into_iter().enumerate() {
                let start = starts[8 * half + 4 * quad + lane] as usize;
                // SAFETY: the caller vouches for the starts.
                let target = unsafe { values.get_unchecked_mut(start..start + 4) };
                (f32x4::from_slice(x.simd, target) + row).store_slice(target);
            }
        }
    }
}

/// The cubics whose coefficients are sixteen rows, each at its fraction.
///
/// # Safety
/// As for [`gather`].
#[inline(always)]
pub unsafe fn look_up<S: Simd>(
    values: &[f32],
    starts: &[u32; LANES],
    fraction: f32x16<S>,
) -> f32x16<S> {
    // SAFETY: the caller vouches for the starts.
    let [a, b, c, d] = unsafe { gather(fraction.simd, values, starts) };
    d.mul_add(fraction, c).mul_add(fraction * fraction, b.mul_add(fraction, a))
}
