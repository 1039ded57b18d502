//! Each form of potential on sixteen pairs of the same two elements at once.

use std::f64::consts::LOG2_E;

use fearless_simd::{f32x16, prelude::*};

use crate::embedded::curves::Curve;
use crate::embedded::tables::Tables;
use crate::embedded::{Gupta, Power};

/// What pairs contribute. The densities are those at the first element and at the second, each
/// as a value and a slope. Slopes are divided by r.
pub struct PairTerms<S: Simd> {
    pub energy: f32x16<S>,
    pub slope: f32x16<S>,
    pub densities: [[f32x16<S>; 2]; 2],
}

pub trait PairKernel {
    /// Whether the two densities are always equal and F = −√ρ, as in the analytic forms.
    const ANALYTIC: bool;
    type Pair: Copy;

    /// What `terms` needs for two elements, and their cutoff.
    fn pair(&self, first: usize, second: usize) -> (Self::Pair, f64);
    fn terms<S: Simd>(&self, pair: &Self::Pair, squares: f32x16<S>) -> PairTerms<S>;
}

impl PairKernel for Power {
    const ANALYTIC: bool = true;
    type Pair = [f32; 3];

    fn pair(&self, _: usize, _: usize) -> (Self::Pair, f64) {
        ([self.repulsion as f32, self.attraction as f32, self.density as f32], f64::INFINITY)
    }

    #[inline(always)]
    fn terms<S: Simd>(
        &self,
        &[repulsion, attraction, density]: &Self::Pair,
        squares: f32x16<S>,
    ) -> PairTerms<S> {
        let inverse = squares.recip();
        let sixth = inverse * inverse * inverse;
        let (wall, well, density) =
            (sixth * sixth * repulsion, sixth * attraction, sixth * density);
        PairTerms {
            energy: wall - well,
            slope: wall.mul_add(-2.0, well) * inverse * 6.0,
            densities: [[density, density * inverse * -6.0]; 2],
        }
    }
}

/// One of the two terms of a Gupta pair: 2^(`slope` r + `offset`), or the tail.
#[derive(Clone, Copy)]
pub struct GuptaTerm {
    slope: f32,
    offset: f32,
    rate: f32,
    tail: [f32; 3],
    tail_slope: [f32; 3],
    start: f32,
    end: f32,
}

/// 2^x to within 3e-7, for x between −126 and 126.
#[inline(always)]
fn exp2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // Adding 1.5 × 2²³ leaves the nearest whole number in the lowest bits.
    const SHIFT: f32 = 12_582_912.0;
    const SERIES: [f32; 5] =
        [9.675_541e-3, 5.550_713e-2, 2.402_212e-1, 6.931_469_4e-1, 1.000_000_1];
    let shifted = x + SHIFT;
    let fraction = x - (shifted - SHIFT);
    let mut power = f32x16::splat(x.simd, 1.327_647e-3);
    for coefficient in SERIES {
        power = power.mul_add(fraction, coefficient);
    }
    f32x16::from_bits(power.to_bits() + (shifted.to_bits() << 23))
}

impl PairKernel for Gupta {
    const ANALYTIC: bool = true;
    type Pair = [GuptaTerm; 2];

    fn pair(&self, first: usize, second: usize) -> (Self::Pair, f64) {
        let terms = self.terms[first][second];
        let narrow = terms.map(|term| GuptaTerm {
            slope: (-term.rate * LOG2_E) as f32,
            offset: (term.rate * term.r0 * LOG2_E + term.size.log2()) as f32,
            rate: -term.rate as f32,
            tail: term.tail.map(|coefficient| coefficient as f32),
            tail_slope: [0, 1, 2].map(|power| (term.tail[power] * (power + 3) as f64) as f32),
            start: term.start as f32,
            end: term.end as f32,
        });
        (narrow, terms[0].end)
    }

    #[inline(always)]
    fn terms<S: Simd>(&self, terms: &Self::Pair, squares: f32x16<S>) -> PairTerms<S> {
        let r = squares.sqrt();
        let (inner, x) = (r.simd_lt(terms[0].start), r - terms[0].end);
        let (square, mut values, mut slopes) = (x * x, [r; 2], [r; 2]);
        for (index, term) in terms.iter().enumerate() {
            let ([a, b, c], [da, db, dc]) = (term.tail, term.tail_slope);
            let exponential = exp2(r.mul_add(term.slope, term.offset).max(-60.0));
            values[index] = inner.select(exponential, x.mul_add(c, b).mul_add(x, a) * (square * x));
            slopes[index] =
                inner.select(exponential * term.rate, x.mul_add(dc, db).mul_add(x, da) * square);
        }
        let inverse = r.recip();
        let density = [values[1] * values[1], (values[1] + values[1]) * slopes[1] * inverse];
        PairTerms { energy: values[0], slope: slopes[0] * inverse, densities: [density; 2] }
    }
}

impl PairKernel for Tables {
    const ANALYTIC: bool = false;
    type Pair = u32;

    fn pair(&self, first: usize, second: usize) -> (Self::Pair, f64) {
        ((first * self.elements + second) as u32, f64::INFINITY)
    }

    #[inline(always)]
    #[allow(unsafe_code, reason = "see `gather`")]
    fn terms<S: Simd>(&self, &pair: &u32, squares: f32x16<S>) -> PairTerms<S> {
        let (starts, fraction) =
            self.locate(squares, fearless_simd::u32x16::splat(squares.simd, pair));
        // SAFETY: the starts come from `locate`.
        unsafe {
            let [energy, slope] = self.look_up(Curve::Pair, &starts, fraction);
            let felt = self.look_up(Curve::Felt, &starts, fraction);
            let given = if self.has(Curve::Given) {
                self.look_up(Curve::Given, &starts, fraction)
            } else {
                felt
            };
            PairTerms { energy, slope, densities: [felt, given] }
        }
    }
}
