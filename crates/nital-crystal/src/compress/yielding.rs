//! Finding the first plastic event: the first fall of the stress during which bonds break.
//!
//! The stress alone would not do. Fast loading makes the sample ring, and heat adds noise.

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Frame, Result, Vector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The fall from the peak that counts, as a fraction of the peak.
const DROP: f64 = 0.05;
/// A bond is broken at this multiple of its first length. Slip by a partial dislocation gives
/// √2, and elastic strain less than 1.1.
const BROKEN: f64 = 1.3;
/// The new broken bonds that count, per atom to the power 2/3, which is about a slip plane.
const SLIP: f64 = 0.1;

/// One point of the stress-strain curve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    pub step: u64,
    pub strain: f64,
    /// The mean load on the indenters since the last sample, over the first cross-section, in
    /// GPa. Compression is positive.
    pub stress: f64,
    pub temperature: f64,
    pub broken_bonds: usize,
}

/// The nearest-neighbour bonds of the unloaded sample: two atoms, the periodic shift between
/// them, and the square of the length at which the bond is broken.
pub(super) struct InitialBonds(Vec<(u32, u32, [f32; 3], f32)>);

impl InitialBonds {
    pub fn new(frame: &Frame) -> Result<Self> {
        let lists = NeighborSearch::of(frame)?.map(Query::SHELL, |atom, near| {
            let bond = |near: &nital_core::neighbors::Neighbor| {
                let shift = frame.positions[atom] + near.vector - frame.positions[near.index];
                (
                    atom as u32,
                    near.index as u32,
                    shift.cast().into(),
                    (BROKEN * BROKEN * near.distance_squared) as f32,
                )
            };
            near.iter().filter(|near| near.index > atom).map(bond).collect::<Vec<_>>()
        })?;
        Ok(InitialBonds(lists.concat()))
    }

    pub fn broken(&self, positions: &[Vector]) -> usize {
        let is_broken = |&&(a, b, shift, limit): &&(u32, u32, [f32; 3], f32)| {
            (positions[b as usize] + Vector::from(shift.map(f64::from)) - positions[a as usize])
                .norm_squared()
                > limit.into()
        };
        self.0.par_iter().with_min_len(1 << 14).filter(is_broken).count()
    }
}

/// The highest stress before the first plastic event, and whether there has been one.
pub(super) fn first_peak(curve: &[CurvePoint], atoms: usize) -> (CurvePoint, bool) {
    let mut peak = CurvePoint::default();
    for sample in curve {
        // Heat alone stretches a number of bonds, which fluctuates by about its root.
        let needed =
            SLIP * (atoms as f64).powf(2.0 / 3.0) + 6.0 * (peak.broken_bonds as f64).sqrt();
        if sample.stress >= peak.stress {
            peak = *sample;
        } else if sample.stress < (1.0 - DROP) * peak.stress
            && sample.broken_bonds as f64 > peak.broken_bonds as f64 + needed
        {
            return (peak, true);
        }
    }
    (peak, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The stress rises to a peak at point 50, and then falls by a third.
    fn curve(bonds_after_peak: usize) -> Vec<CurvePoint> {
        let point = |index: u32| CurvePoint {
            step: index.into(),
            strain: f64::from(index) * 1e-3,
            stress: if index <= 50 { f64::from(index) * 0.12 } else { 4.0 },
            temperature: 5.0,
            broken_bonds: if index > 50 { bonds_after_peak } else { 0 },
        };
        (0..100).map(point).collect()
    }

    #[test]
    fn a_fall_of_the_stress_is_plastic_only_if_bonds_break() {
        let (peak, has_yielded) = first_peak(&curve(200), 1000);
        assert!(has_yielded && peak.step == 50);
        assert!(!first_peak(&curve(0), 1000).1);
    }
}
