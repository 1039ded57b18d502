//! Steps on vectors of 16 lanes, one for each neighbour of an atom.

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::geometry::Vec3;
use super::shell::{SLOTS, Shell};

/// Their x, y and z.
pub type Lanes<S> = [f32x16<S>; 3];

#[inline(always)]
pub fn load<S: Simd>(simd: S, shell: &Shell) -> Lanes<S> {
    let [x, y, z] = &shell.0;
    [
        f32x16::load_array_ref(simd, x),
        f32x16::load_array_ref(simd, y),
        f32x16::load_array_ref(simd, z),
    ]
}

#[inline(always)]
pub fn dot<S: Simd>(a: &Lanes<S>, b: &Lanes<S>) -> f32x16<S> {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

#[inline(always)]
pub fn cross<S: Simd>(a: &Lanes<S>, b: &Lanes<S>) -> Lanes<S> {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, vector: &Vec3) -> Lanes<S> {
    [f32x16::splat(simd, vector.x), f32x16::splat(simd, vector.y), f32x16::splat(simd, vector.z)]
}

/// From 16 rows of four words to four vectors of 16.
#[inline(always)]
pub fn transposed<S: Simd>(simd: S, rows: &[[i32; 4]; SLOTS]) -> [i32x16<S>; 4] {
    let mut quarters = [i32x16::splat(simd, 0); 4];
    for part in 0..4 {
        quarters[part] = i32x16::from_slice(simd, &rows.as_flattened()[part * SLOTS..][..SLOTS]);
    }
    let (first_even, first_odd) = quarters[0].deinterleave(quarters[1]);
    let (last_even, last_odd) = quarters[2].deinterleave(quarters[3]);
    let (first, third) = first_even.deinterleave(last_even);
    let (second, fourth) = first_odd.deinterleave(last_odd);
    [first, second, third, fourth]
}

/// The sums of neighbouring lanes: those of the first vector, then those of the second.
#[inline(always)]
fn paired<S: Simd>(first: f32x16<S>, second: f32x16<S>) -> f32x16<S> {
    let (even, odd) = first.deinterleave(second);
    even + odd
}

/// The sum of each of twelve vectors. Together they take a third of the steps that they would alone.
#[inline(always)]
pub fn sums<S: Simd>(vectors: [f32x16<S>; 12]) -> [f32; SLOTS] {
    let [a, b, c, d, e, f, g, h, i, j, k, l] = vectors;
    let first = paired(paired(paired(a, b), paired(c, d)), paired(paired(e, f), paired(g, h)));
    let last = paired(paired(i, j), paired(k, l));
    paired(first, paired(last, last)).to_array()
}
