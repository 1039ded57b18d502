//! The angular part of NEP's descriptor, from moments of the neighbours' directions.
//!
//! The three-body terms are (2l + 1)/4π Σⱼₖ gₙ(rⱼ) gₙ(rₖ) Pₗ(cos θⱼₖ). A power p of the cosine is a sum over
//! the monomials xᵃyᵇzᶜ of degree p, so the double sum is one of squares of Σⱼ gₙ xᵃyᵇzᶜ, and costs no
//! more than a single sum. The four- and five-body terms use the moments of degrees 2 and 1.

use std::f64::consts::PI;

use fearless_simd::{f64x8, prelude::*};
use nital_core::{Matrix, Vector};

use super::radial::{Line, Values};
use crate::sites::Neighbor;

pub const MAX_DEGREE: usize = 8;
/// The factors of tr M³ and of |Σ g r̂|⁴.
const FOUR_BODY: f64 = -0.269_981_309_760;
const FIVE_BODY: f64 = 0.026_596_810_706_114;
/// The places of the monomials of degree 2, by their two axes.
const SQUARES: [[usize; 3]; 3] = [[4, 5, 6], [5, 7, 8], [6, 8, 9]];

struct Monomial {
    degree: usize,
    /// The number of orders of its factors.
    multiplicity: f64,
    /// By axis: its power, and the place of the monomial that has one less of it.
    powers: [f64; 3],
    lower: [usize; 3],
    /// An axis whose power is not zero.
    axis: usize,
}

pub struct Angular {
    functions: usize,
    /// By rising degree, and from x to z within one.
    monomials: Vec<Monomial>,
    /// For l from 1: (2l + 1)/4π times the coefficients of Pₗ.
    legendre: Vec<[f64; MAX_DEGREE + 1]>,
    has_four_body: bool,
    has_five_body: bool,
}

#[derive(Default)]
pub struct Moments {
    /// By block and monomial.
    monomials: Vec<Line>,
    /// By n and monomial: the moments, and the energy's slopes along them.
    sums: Vec<f64>,
    slopes: Vec<f64>,
}

fn monomials(degree: usize) -> Vec<Monomial> {
    let of_degree = |degree: usize| {
        (0..=degree).flat_map(move |rest| (0..=rest).map(move |z| [degree - rest, rest - z, z]))
    };
    let all: Vec<[usize; 3]> = (0..=degree).flat_map(of_degree).collect();
    let factorial = |count: usize| (1..=count).product::<usize>() as f64;
    let monomial = |powers: &[usize; 3]| {
        let lower = |axis: usize| {
            let is_lower = |other: &[usize; 3]| {
                (0..3).all(|own| other[own] + usize::from(own == axis) == powers[own])
            };
            all.iter().position(is_lower).unwrap_or(0)
        };
        let degree = powers.iter().sum();
        Monomial {
            degree,
            multiplicity: factorial(degree) / powers.map(factorial).iter().product::<f64>(),
            powers: powers.map(|power| power as f64),
            lower: [0, 1, 2].map(lower),
            axis: powers.iter().position(|&power| power > 0).unwrap_or(0),
        }
    };
    all.iter().map(monomial).collect()
}

/// By Bonnet's recurrence.
fn legendre(degree: usize) -> Vec<[f64; MAX_DEGREE + 1]> {
    let power = |wanted: usize| std::array::from_fn(|power| f64::from(power == wanted));
    let mut all: Vec<[f64; MAX_DEGREE + 1]> = vec![power(0), power(1)];
    for l in 2..=degree {
        let raised = |power: usize| power.checked_sub(1).map_or(0.0, |lower| all[l - 1][lower]);
        let next = |power: usize| {
            ((2 * l - 1) as f64 * raised(power) - (l - 1) as f64 * all[l - 2][power]) / l as f64
        };
        all.push(std::array::from_fn(next));
    }
    (1..=degree)
        .map(|l| all[l].map(|coefficient| coefficient * (2 * l + 1) as f64 / (4.0 * PI)))
        .collect()
}

/// Σ g r̂, and Σ g (r̂ ⊗ r̂ − 1/3).
#[inline(always)]
fn low_moments(sums: &[f64]) -> (Vector, Matrix) {
    let second = Matrix::from_fn(|row, column| sums[SQUARES[row][column]]);
    (Vector::new(sums[1], sums[2], sums[3]), second - Matrix::identity() * sums[0] / 3.0)
}

impl Angular {
    pub fn new(
        functions: usize,
        degree: usize,
        has_four_body: bool,
        has_five_body: bool,
    ) -> Angular {
        Angular {
            functions,
            monomials: monomials(degree.max(2)),
            legendre: legendre(degree),
            has_four_body,
            has_five_body,
        }
    }

    /// The numbers that it adds to the descriptor.
    pub fn size(&self) -> usize {
        self.functions
            * (self.legendre.len()
                + usize::from(self.has_four_body)
                + usize::from(self.has_five_body))
    }

    #[inline(always)]
    fn sum_moments<S: Simd>(
        &self,
        simd: S,
        values: &Values,
        Moments { monomials, sums, .. }: &mut Moments,
    ) {
        let load = |line: &Line| f64x8::load_array_ref(simd, line);
        let count = self.monomials.len();
        monomials.resize(values.blocks.len() * count, [1.0; 8]);
        for (block, own) in values.blocks.iter().zip(monomials.chunks_exact_mut(count)) {
            for (place, Monomial { lower, axis, .. }) in self.monomials.iter().enumerate().skip(1) {
                own[place] = *(load(&own[lower[*axis]]) * load(&block.direction[*axis]));
            }
        }
        sums.clear();
        for function in 0..self.functions {
            for place in 0..count {
                let mut sum = f64x8::splat(simd, 0.0);
                for (own, functions) in
                    monomials.chunks_exact(count).zip(values.functions.chunks_exact(self.functions))
                {
                    sum = load(&own[place]).mul_add(load(&functions[function][0]), sum);
                }
                sums.push(sum.reduce_sum());
            }
        }
    }

    /// Adds the terms for each l and then each n, and after those the four- and the five-body ones.
    #[inline(always)]
    pub fn describe<S: Simd>(
        &self,
        simd: S,
        values: &Values,
        moments: &mut Moments,
        descriptor: &mut Vec<f64>,
    ) {
        self.sum_moments(simd, values, moments);
        let start = descriptor.len();
        descriptor.resize(start + self.size(), 0.0);
        for (function, sums) in moments.sums.chunks_exact(self.monomials.len()).enumerate() {
            let mut powers = [0.0; MAX_DEGREE + 1];
            for (monomial, sum) in self.monomials.iter().zip(sums) {
                powers[monomial.degree] += monomial.multiplicity * sum * sum;
            }
            let (first, second) = low_moments(sums);
            let three_body =
                self.legendre.iter().map(|row| row.iter().zip(powers).map(|(a, b)| a * b).sum());
            let four_body = self.has_four_body.then(|| FOUR_BODY * (second * second).dot(&second));
            let five_body = self.has_five_body.then(|| FIVE_BODY * first.norm_squared().powi(2));
            let slots = descriptor[start + function..].iter_mut().step_by(self.functions);
            slots
                .zip(three_body.chain(four_body).chain(five_body))
                .for_each(|(slot, value)| *slot = value);
        }
    }

    /// From the energy's slopes along its part of the descriptor to those along the moments.
    #[inline(always)]
    fn pull_back(&self, along_descriptor: &[f64], Moments { sums, slopes, .. }: &mut Moments) {
        slopes.clear();
        for (function, sums) in sums.chunks_exact(self.monomials.len()).enumerate() {
            let mut weights = along_descriptor[function..].iter().step_by(self.functions);
            let mut powers = [0.0; MAX_DEGREE + 1];
            for (row, weight) in self.legendre.iter().zip(&mut weights) {
                powers
                    .iter_mut()
                    .zip(row)
                    .for_each(|(power, coefficient)| *power += 2.0 * weight * coefficient);
            }
            let start = slopes.len();
            slopes.extend(
                self.monomials
                    .iter()
                    .zip(sums)
                    .map(|(own, sum)| powers[own.degree] * own.multiplicity * sum),
            );
            let slopes = &mut slopes[start..];
            let (first, second) = low_moments(sums);
            if let Some(weight) = self.has_four_body.then(|| weights.next()).flatten() {
                let along_second = second * second * (3.0 * FOUR_BODY * weight);
                SQUARES
                    .as_flattened()
                    .iter()
                    .zip(&along_second)
                    .for_each(|(&place, slope)| slopes[place] += slope);
                slopes[0] -= along_second.trace() / 3.0;
            }
            if let Some(weight) = weights.next() {
                (0..3).for_each(|axis| {
                    slopes[1 + axis] +=
                        4.0 * FIVE_BODY * weight * first.norm_squared() * first[axis]
                });
            }
        }
    }

    #[inline(always)]
    pub fn add_gradients<S: Simd>(
        &self,
        simd: S,
        values: &Values,
        moments: &mut Moments,
        along_descriptor: &[f64],
        neighbors: &mut [Neighbor],
    ) {
        self.pull_back(along_descriptor, moments);
        let load = |line: &Line| f64x8::load_array_ref(simd, line);
        let zero = f64x8::splat(simd, 0.0);
        let count = self.monomials.len();
        let blocks = values.blocks.iter().zip(values.functions.chunks_exact(self.functions));
        for ((block, functions), own) in blocks.zip(moments.monomials.chunks_exact(count)) {
            // The slopes along the distance, and along the three parts of the unit vector.
            let mut radial = zero;
            let mut turning = [zero; 3];
            for (place, monomial) in self.monomials.iter().enumerate() {
                let [mut with_values, mut with_slopes] = [zero; 2];
                for ([value, slope], weights) in
                    functions.iter().zip(moments.slopes.chunks_exact(count))
                {
                    with_values = load(value).mul_add(weights[place], with_values);
                    with_slopes = load(slope).mul_add(weights[place], with_slopes);
                }
                radial = load(&own[place]).mul_add(with_slopes, radial);
                for axis in 0..3 {
                    turning[axis] = (load(&own[monomial.lower[axis]]) * monomial.powers[axis])
                        .mul_add(with_values, turning[axis]);
                }
            }
            let direction =
                [load(&block.direction[0]), load(&block.direction[1]), load(&block.direction[2])];
            let inverse = f64x8::splat(simd, 1.0) / load(&block.distance);
            let along = radial
                - (turning[0] * direction[0]
                    + turning[1] * direction[1]
                    + turning[2] * direction[2])
                    * inverse;
            let mut gradients = [[0.0; 8]; 3];
            for axis in 0..3 {
                gradients[axis] = *direction[axis].mul_add(along, turning[axis] * inverse);
            }
            block.add_gradients(gradients, neighbors);
        }
    }
}
