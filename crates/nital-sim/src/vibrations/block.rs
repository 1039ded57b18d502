//! The Hessian in f32, applied to sixteen vectors at once.

use fearless_simd::{dispatch, f32x16, prelude::*};
use nital_core::{Matrix, Result, Vector, ensure};
use rayon::prelude::*;

use super::saddle;
use crate::embedded::lanes::{LANES, Line};
use crate::embedded::{PairHessian, PairTerm};
use crate::pairs::TASK;

/// Sixteen vectors for each atom.
pub(super) type Block = Vec<[Line; 3]>;

/// The relative residual at which a solve ends.
const TOLERANCE: f32 = 1e-4;
const MAX_ITERATIONS: usize = 20_000;

#[derive(Clone, Copy)]
struct Spring {
    other: u32,
    direction: [f32; 3],
    /// Radial less tangential stiffness, tangential stiffness, and the two slopes of the density.
    along: f32,
    across: f32,
    felt: f32,
    given: f32,
}

pub struct BlockHessian {
    springs: Vec<Vec<Spring>>,
    curvatures: Vec<f32>,
    /// Each atom's own 3 × 3 block.
    pub(super) diagonal: Vec<Matrix>,
}

#[inline(always)]
fn load<S: Simd>(simd: S, [x, y, z]: &[Line; 3]) -> [f32x16<S>; 3] {
    [x.load(simd), y.load(simd), z.load(simd)]
}

impl Spring {
    /// The relative displacement of its ends, and that along it.
    #[inline(always)]
    fn stretch<S: Simd>(
        &self,
        simd: S,
        own: [f32x16<S>; 3],
        block: &[[Line; 3]],
    ) -> ([f32x16<S>; 3], f32x16<S>) {
        let ([x, y, z], [a, b, c]) = (load(simd, &block[self.other as usize]), self.direction);
        let change = [x - own[0], y - own[1], z - own[2]];
        (change, change[0].mul_add(a, change[1].mul_add(b, change[2] * c)))
    }
}

/// `target` = `keep` × `target` + `add` × `source`, with factors for each of the sixteen.
pub(super) fn combine(target: &mut Block, keep: [f32; LANES], add: [f32; LANES], source: &Block) {
    dispatch!(nital_core::simd::chosen(), simd => for (target, source) in target.as_flattened_mut().iter_mut().zip(source.as_flattened()) {
        target.0 = *target.load(simd).mul_add(keep, source.load(simd) * f32x16::load_array(simd, add));
    });
}

pub(super) fn dot(a: &Block, b: &Block) -> [f32; LANES] {
    dispatch!(nital_core::simd::chosen(), simd => {
        let mut sum = f32x16::splat(simd, 0.0);
        for (a, b) in a.as_flattened().iter().zip(b.as_flattened()) {
            sum = a.load(simd).mul_add(b.load(simd), sum);
        }
        *sum
    })
}

/// Removes from each vector its part along a translation in which atom i moves by `weights[i]`.
pub(super) fn remove_translation(block: &mut Block, weights: &[f32]) {
    let (mut sums, norm) = (
        [[0.0f64; LANES]; 3],
        weights.iter().map(|&weight| f64::from(weight * weight)).sum::<f64>(),
    );
    for (atom, &weight) in block.iter().zip(weights) {
        (0..3).for_each(|axis| {
            (0..LANES).for_each(|lane| sums[axis][lane] += f64::from(weight * atom[axis].0[lane]))
        });
    }
    let means = sums.map(|axis| axis.map(|sum| (sum / norm) as f32));
    for (atom, &weight) in block.iter_mut().zip(weights) {
        (0..3).for_each(|axis| {
            (0..LANES).for_each(|lane| atom[axis].0[lane] -= weight * means[axis][lane])
        });
    }
}

impl BlockHessian {
    pub fn new(hessian: &PairHessian) -> Self {
        let narrow = |bond: &PairTerm| Spring {
            other: bond.other as u32,
            direction: bond.direction.cast().into(),
            along: (bond.radial - bond.tangential) as f32,
            across: bond.tangential as f32,
            felt: bond.felt as f32,
            given: bond.given as f32,
        };
        BlockHessian {
            springs: hessian.bonds.iter().map(|bonds| bonds.iter().map(narrow).collect()).collect(),
            curvatures: hessian.embeddings.iter().map(|embedding| embedding[2] as f32).collect(),
            diagonal: (0..hessian.bonds.len()).map(|atom| hessian.own_block(atom)).collect(),
        }
    }

    pub(super) fn zeros(&self) -> Block {
        vec![Default::default(); self.springs.len()]
    }

    /// Overwrites `product` with H `block`.
    pub(super) fn apply(&self, block: &Block, product: &mut Block) {
        let mut slopes = vec![Line::default(); block.len()];
        slopes.par_iter_mut().enumerate().with_min_len(TASK).for_each(|(atom, slope)| {
            dispatch!(nital_core::simd::chosen(), simd => {
                let (own, mut sum) = (load(simd, &block[atom]), f32x16::splat(simd, 0.0));
                for spring in &self.springs[atom] {
                    sum = spring.stretch(simd, own, block).1.mul_add(spring.felt, sum);
                }
                slope.0 = *(sum * self.curvatures[atom]);
            });
        });
        product.par_iter_mut().enumerate().with_min_len(TASK).for_each(|(atom, product)| {
            dispatch!(nital_core::simd::chosen(), simd => {
                let (own, slope, mut sums) = (load(simd, &block[atom]), slopes[atom].load(simd), [f32x16::splat(simd, 0.0); 3]);
                for spring in &self.springs[atom] {
                    let (change, stretch) = spring.stretch(simd, own, block);
                    let pull = stretch.mul_add(spring.along, slopes[spring.other as usize].load(simd).mul_add(spring.given, slope * spring.felt));
                    for axis in 0..3 {
                        sums[axis] -= pull.mul_add(spring.direction[axis], change[axis] * spring.across);
                    }
                }
                *product = [Line(*sums[0]), Line(*sums[1]), Line(*sums[2])];
            });
        });
    }

    /// H⁺ f for each of `forces`, by conjugate gradients.
    pub fn solve(&self, forces: &[Vec<Vector>]) -> Result<Vec<Vec<Vector>>> {
        let mut solutions = Vec::new();
        for forces in forces.chunks(LANES) {
            let (mut residual, uniform) = (self.zeros(), vec![1.0; self.springs.len()]);
            let sizes: Vec<f64> =
                forces.iter().map(|force| crate::max_norm(force).max(f64::MIN_POSITIVE)).collect();
            for (lane, force) in forces.iter().enumerate() {
                residual.iter_mut().zip(force).for_each(|(atom, force)| {
                    (0..3).for_each(|axis| atom[axis].0[lane] = (force[axis] / sizes[lane]) as f32)
                });
            }
            remove_translation(&mut residual, &uniform);
            let mut solution = self.descend(residual)?;
            remove_translation(&mut solution, &uniform);
            let lane = |lane: usize| {
                solution
                    .iter()
                    .map(|atom| {
                        Vector::from_fn(|axis, _| f64::from(atom[axis].0[lane]) * sizes[lane])
                    })
                    .collect()
            };
            solutions.extend((0..forces.len()).map(lane));
        }
        Ok(solutions)
    }

    fn descend(&self, mut residual: Block) -> Result<Block> {
        let (mut solution, mut direction, mut product) =
            (self.zeros(), residual.clone(), self.zeros());
        let first = dot(&residual, &residual);
        let mut squares = first;
        for iteration in 0.. {
            let active: [bool; LANES] =
                std::array::from_fn(|lane| squares[lane] > TOLERANCE * TOLERANCE * first[lane]);
            if !active.contains(&true) {
                break;
            }
            ensure!(
                iteration < MAX_ITERATIONS,
                "the response to strain does not converge: the structure is on the verge of an instability"
            );
            self.apply(&direction, &mut product);
            let curvatures = dot(&direction, &product);
            if (0..LANES).any(|lane| active[lane] && curvatures[lane] <= 0.0) {
                return Err(saddle());
            }
            let ratio = |above: [f32; LANES], below: [f32; LANES]| {
                std::array::from_fn(
                    |lane| if active[lane] { above[lane] / below[lane] } else { 0.0 },
                )
            };
            let steps: [f32; LANES] = ratio(squares, curvatures);
            combine(&mut solution, [1.0; LANES], steps, &direction);
            combine(&mut residual, [1.0; LANES], steps.map(|step| -step), &product);
            let before = std::mem::replace(&mut squares, dot(&residual, &residual));
            combine(&mut direction, ratio(squares, before), [1.0; LANES], &residual);
        }
        Ok(solution)
    }
}
