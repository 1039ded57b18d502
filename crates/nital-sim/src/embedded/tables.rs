//! Compact f32 tables of any potential, and their vectorised look-up.
//!
//! The argument is r², which saves the root, and the slopes have tables of their own, already
//! divided by r. Each piece is the cubic through four Chebyshev points of the exact function.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};
use nalgebra::{Matrix4, Vector4};

use crate::embedded::{EmbeddedAtoms, Functions};

/// Pieces from zero to the cutoff. One more, all zeros, serves everything beyond.
const PIECES: u32 = 1023;
/// The first pieces span too much distance to be accurate: this is a seventh of the cutoff.
const COARSE_PIECES: f32 = 21.0;
/// Values per piece: the coefficients of two functions that are read together.
const STRIDE: u32 = 8;
/// Values per pair of elements.
pub const PAIR_STRIDE: u32 = (PIECES + 1) * STRIDE;

/// In each table, the pieces for an atom of element `a` and a neighbour of element `b` begin at
/// `(a × elements + b) × PAIR_STRIDE`. The second function is four values after the first.
pub struct Tables {
    /// The density that the atom feels, and φ.
    pub values: Vec<f32>,
    /// φ′/r, and f′/r of the density that the atom feels.
    pub slopes: Vec<f32>,
    /// f and f′/r of the density that the atom gives, unless that is the one that it feels.
    pub given: Option<Vec<f32>>,
    pub elements: usize,
    per_square: f32,
}

impl Tables {
    pub fn new(system: &EmbeddedAtoms) -> Tables {
        let functions = system.functions();
        let elements = system.elements;
        let width = functions.cutoff().powi(2) / f64::from(PIECES);
        let nodes = Vector4::from_fn(|node, _| {
            (1.0 - (std::f64::consts::PI * (node as f64 + 0.5) / 4.0).cos()) / 2.0
        });
        let solve = Matrix4::from_fn(|node, power| nodes[node].powi(power as i32))
            .try_inverse()
            .expect("the nodes differ");
        let tabulate = |both: fn(&dyn Functions, usize, usize, f64) -> [f64; 2]| {
            let mut table = Vec::new();
            for pair in 0..elements * elements {
                for piece in 0..PIECES {
                    let samples = nodes.map(|node| {
                        both(
                            functions,
                            pair / elements,
                            pair % elements,
                            ((f64::from(piece) + node) * width).sqrt(),
                        )
                    });
                    (0..2).for_each(|which| {
                        table.extend(
                            (solve * samples.map(|both| both[which]))
                                .iter()
                                .map(|&value| value as f32),
                        )
                    });
                }
                table.extend([0.0; STRIDE as usize]);
            }
            table
        };
        let felt = tabulate(|functions, a, b, r| {
            [functions.density(b, a, r)[0], functions.density(b, a, r)[1] / r]
        });
        let given = tabulate(|functions, a, b, r| {
            [functions.density(a, b, r)[0], functions.density(a, b, r)[1] / r]
        });
        Tables {
            values: tabulate(|functions, a, b, r| {
                [functions.density(b, a, r)[0], functions.pair(a, b, r)[0]]
            }),
            slopes: tabulate(|functions, a, b, r| {
                [functions.pair(a, b, r)[1] / r, functions.density(b, a, r)[1] / r]
            }),
            given: Some(given).filter(|given| *given != felt),
            elements,
            per_square: (1.0 / width) as f32,
        }
    }

    /// The r² below which the tables must not be trusted.
    pub fn least_square(&self) -> f32 {
        COARSE_PIECES / self.per_square
    }

    /// Where the piece of each squared distance begins within its pair, and the fraction within it.
    #[inline(always)]
    pub fn locate<S: Simd>(&self, squares: f32x16<S>) -> (u32x16<S>, f32x16<S>) {
        let place = (squares * self.per_square).min(PIECES as f32);
        let piece = place.to_int::<i32x16<S>>().bitcast::<u32x16<S>>() & PIECES;
        (piece << STRIDE.ilog2(), place - place.floor())
    }
}
