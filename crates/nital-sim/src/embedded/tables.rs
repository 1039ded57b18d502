//! Compact f32 tables of any potential, and their vectorised look-up.
//!
//! The argument is r², which saves the root. Each piece is the cubic with the exact function's value
//! and slope at both its ends, so that forces are continuous and are the gradient of the energy.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use super::curves::{Curve, Curves};
use super::eam::hermite;
use super::lanes::{LANES, gather};

/// Pieces from zero to the cutoff. One more, all zeros, serves everything beyond.
const PIECES: u32 = 1023;
/// The first pieces span too much distance to be accurate: this is a seventh of the cutoff.
const COARSE_PIECES: f32 = 21.0;
/// Values per pair of elements.
const PAIR_STRIDE: u32 = 4 * (PIECES + 1);

pub struct Tables {
    /// By curve, then by pair of elements, then by piece. A curve that is not needed has none.
    coefficients: [Vec<f32>; Curve::COUNT],
    pub elements: usize,
    per_square: f32,
}

impl Tables {
    pub fn new(curves: &Curves) -> Tables {
        let elements = curves.atoms.elements;
        let width = curves.cutoff().powi(2) / f64::from(PIECES);
        let mut coefficients: [Vec<f32>; Curve::COUNT] = Default::default();
        for &curve in &curves.needed {
            let table = &mut coefficients[curve as usize];
            for pair in 0..elements * elements {
                // The value at the start of a piece, and its slope in the fraction. No atoms meet at zero.
                let knot = |piece: u32| {
                    let r = (f64::from(piece).clamp(0.5, f64::from(PIECES) - 1e-9) * width).sqrt();
                    let [value, slope, _] = curves.at(curve, pair / elements, pair % elements, r);
                    [value, slope * width / (2.0 * r)]
                };
                for piece in 0..PIECES {
                    table.extend(hermite(knot(piece), knot(piece + 1)).map(|value| value as f32));
                }
                table.extend([0.0; 4]);
            }
        }
        Tables { coefficients, elements, per_square: (1.0 / width) as f32 }
    }

    pub fn has(&self, curve: Curve) -> bool {
        !self.coefficients[curve as usize].is_empty()
    }

    /// The r² below which the tables must not be trusted.
    pub fn least_square(&self) -> f32 {
        COARSE_PIECES / self.per_square
    }

    /// Where the piece of each squared distance begins, and the fraction within it. A pair of elements
    /// is the atom's times the number of elements, plus the neighbour's.
    #[inline(always)]
    pub fn locate<S: Simd>(&self, squares: f32x16<S>, pairs: u32x16<S>) -> (u32x16<S>, f32x16<S>) {
        let place = (squares * self.per_square).min(PIECES as f32);
        let piece = place.to_int::<i32x16<S>>().bitcast::<u32x16<S>>() & PIECES;
        let pairs = pairs.min(self.elements.pow(2) as u32 - 1);
        ((pairs << PAIR_STRIDE.ilog2()) + (piece << 2), place - place.floor())
    }

    /// The values of a curve, and its slopes divided by r.
    ///
    /// # Safety
    /// `starts` must come from [`locate`](Self::locate).
    #[inline(always)]
    #[allow(unsafe_code, reason = "see `gather`")]
    pub unsafe fn look_up<S: Simd>(
        &self,
        curve: Curve,
        starts: &[u32; LANES],
        t: f32x16<S>,
    ) -> [f32x16<S>; 2] {
        assert!(self.has(curve), "only the needed curves have tables");
        // SAFETY: the table is whole, and `locate` clamps both the pair and the piece.
        let [a, b, c, d] = unsafe { gather(t.simd, &self.coefficients[curve as usize], starts) };
        let inner = d.mul_add(t, c);
        let middle = inner.mul_add(t, b);
        [middle.mul_add(t, a), d.mul_add(t, inner).mul_add(t, middle) * (2.0 * self.per_square)]
    }
}
