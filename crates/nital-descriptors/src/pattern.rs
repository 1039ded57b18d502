//! The pattern of bonds within an atom's shell, for any shell.
//!
//! Each neighbour gets a code from the atoms that it shares with the centre: how many they are,
//! and how they are bonded to each other. That is common neighbour analysis without its list of
//! known signatures. The pattern is the set of those codes, whatever they may be.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use nital_core::neighbors::Neighbor;

const LANES: usize = 16;
/// Larger shells are cut to their nearest members.
const MAX_SHELL: usize = 2 * LANES;

#[derive(Clone, Copy)]
pub struct Pattern {
    codes: [u32; MAX_SHELL],
    size: usize,
}

impl Pattern {
    /// Two members of the shell are bonded within `cutoff`.
    pub fn of(shell: &[Neighbor], cutoff: f64) -> Pattern {
        let (shell, mut codes) = (&shell[..shell.len().min(MAX_SHELL)], [0; MAX_SHELL]);
        match shell.len() {
            ..=LANES => {
                dispatch!(Level::new(), simd => find_codes::<_, 1>(simd, shell, cutoff as f32, &mut codes))
            }
            _ => {
                dispatch!(Level::new(), simd => find_codes::<_, 2>(simd, shell, cutoff as f32, &mut codes))
            }
        }
        Pattern { codes, size: shell.len() }
    }

    /// A hash of the codes that does not depend on their order.
    pub fn key(&self) -> u32 {
        let mix = |code: &u32| {
            let product = (code + 1).wrapping_mul(0x9e37_79b1);
            (product ^ product >> 15).wrapping_mul(product | 1)
        };
        self.codes[..self.size].iter().map(mix).fold(0, u32::wrapping_add)
    }

    /// The codes in rising order.
    pub fn codes(&self) -> Vec<u32> {
        let mut codes = self.codes[..self.size].to_vec();
        codes.sort_unstable();
        codes
    }

    /// The share of the codes in the larger of two sorted lists that the other lacks.
    pub fn difference(first: &[u32], second: &[u32]) -> f64 {
        let (mut a, mut b, mut shared) = (0, 0, 0);
        while a < first.len() && b < second.len() {
            let (behind, ahead) = (first[a] <= second[b], first[a] >= second[b]);
            (a, b, shared) = (
                a + usize::from(behind),
                b + usize::from(ahead),
                shared + usize::from(behind && ahead),
            );
        }
        1.0 - shared as f64 / first.len().max(second.len()).max(1) as f64
    }
}

/// A code packs the number of common neighbours, the sum of their degrees among themselves, and
/// the sum of the squares of those.
#[inline(always)]
fn find_codes<S: Simd, const HALVES: usize>(
    simd: S,
    shell: &[Neighbor],
    cutoff: f32,
    codes: &mut [u32; MAX_SHELL],
) {
    let mut axes = [[[1e9; LANES]; HALVES]; 3];
    for (slot, near) in shell.iter().enumerate() {
        (0..3).for_each(|axis| {
            axes[axis][slot / LANES % HALVES][slot % LANES] = near.vector[axis] as f32
        });
    }
    let (zero, mut rows) = (u32x16::splat(simd, 0), [0u32; MAX_SHELL]);
    let mut masks = [zero; HALVES];
    for slot in 0..shell.len().min(HALVES * LANES) {
        for half in 0..HALVES {
            let mut square = f32x16::splat(simd, 0.0);
            for axis in &axes {
                let apart =
                    f32x16::load_array_ref(simd, &axis[half]) - axis[slot / LANES][slot % LANES];
                square = apart.mul_add(apart, square);
            }
            let bonded = square.simd_lt(cutoff * cutoff) & square.simd_gt(0.0);
            masks[half] = bonded.select(masks[half] | (1 << slot), masks[half]);
            rows[slot] |= (bonded.to_bitmask() as u32) << (LANES * half);
        }
    }
    for (half, mask) in masks.into_iter().enumerate() {
        let mut code = mask.count_ones() << 24;
        for (slot, &row) in rows[..shell.len()].iter().enumerate() {
            let degree = (mask & row).count_ones();
            code =
                (mask & (1 << slot)).simd_gt(0).select(code + degree * (degree + (1 << 14)), code);
        }
        code.store_slice(&mut codes[half * LANES..][..LANES]);
    }
}
