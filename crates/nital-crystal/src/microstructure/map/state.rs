//! What the map says of one atom.

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};

use super::fit::{FARTHEST_TURN, Placement, SiteFit};
use crate::microstructure::geometry::{Rotation, bits};
use crate::microstructure::lanes::transposed;
use crate::microstructure::lattice::{NO_SITE, Site, SiteId};
use crate::microstructure::points::{Neighbors, SLOTS};

/// The product of two equal orientations, in the square of their steps.
const PARALLEL: f32 = (1 << 30) as f32;

/// The order of the fields lets one load fetch all that neighbours are compared by.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct State {
    /// A unit quaternion in steps of 2⁻¹⁵, which is a few thousandths of a degree.
    pub(super) orientation: [i16; 4],
    pub site: SiteId,
    pub(super) flags: u8,
    /// A bit for each slot that has a neighbour.
    pub filled: u16,
    pub(super) scale: f32,
    pub misfit: f32,
}

/// How an atom's neighbours stand to it, with a bit for each.
pub(super) struct Comparison {
    /// On the site that the atom has for them, and with its orientation.
    pub following: u16,
    /// With the flag that was asked about.
    pub flagged: u16,
}

impl State {
    pub(super) const COMPLETE: u8 = 1;
    pub(super) const SOUND: u8 = 2;
    pub(super) const TRUSTED: u8 = 4;
    pub(super) const TIGHT: u8 = 16;
    /// It has half of its bonds, and no neighbour in the wrong place.
    pub(super) const HELD: u8 = 32;
    /// It gives way to any complete fit that a neighbour offers.
    pub(super) const YIELDING: u8 = 8;

    /// When the domains were last labelled, it and all its neighbours were complete and in one.
    pub(super) const INNER: u8 = 64;
    /// It has taken a fit since then.
    pub(super) const CHANGED: u8 = 128;

    pub(super) fn unmapped() -> State {
        State {
            orientation: [0, 0, 0, i16::MAX],
            scale: 0.0,
            misfit: f32::INFINITY,
            filled: 0,
            site: NO_SITE,
            flags: 0,
        }
    }

    #[inline]
    pub(super) fn of(Placement { orientation, scale, site }: Placement) -> State {
        let steps = orientation.coords.map(|part| (part * f32::from(i16::MAX)) as i16);
        State { orientation: steps.into(), scale, site, ..State::unmapped() }
    }

    /// Takes a fit, and sorts the atom's neighbours into its slots.
    pub(super) fn adopt(&mut self, fit: &SiteFit, site: &Site, neighbors: &mut Neighbors) {
        let is_held = 2 * fit.filled.count_ones() >= site.slots.count_ones() && !fit.is_crowded;
        let flags = [
            (Self::COMPLETE, fit.is_complete),
            (Self::CHANGED, true),
            (Self::HELD, is_held),
            (Self::SOUND, is_held && fit.sound == fit.filled),
            (Self::TIGHT, fit.tight == fit.filled),
        ];
        *self = State {
            misfit: fit.misfit,
            filled: fit.filled,
            flags: flags.map(|(flag, is_set)| flag * u8::from(is_set)).into_iter().sum(),
            ..State::of(fit.placement)
        };
        let before = *neighbors;
        let mut unused = u16::MAX;
        for slot in 0..SLOTS {
            let index = usize::from(fit.occupants[slot]) % SLOTS;
            neighbors[slot] = before[index];
            unused &= !((fit.filled >> slot & 1) << index);
        }
        for (slot, index) in bits(!fit.filled).zip(bits(unused)) {
            neighbors[slot] = before[index];
        }
    }

    #[inline]
    pub fn placement(&self) -> Placement {
        Placement { orientation: self.orientation(), scale: self.scale, site: self.site }
    }

    #[inline]
    pub fn orientation(&self) -> Rotation {
        let parts = self.orientation.map(|steps| f32::from(steps) / f32::from(i16::MAX));
        Rotation::new_unchecked(parts.into())
    }

    #[inline]
    pub fn is_mapped(&self) -> bool {
        self.site != NO_SITE
    }

    /// Every slot has a neighbour.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.flags & Self::COMPLETE != 0
    }

    /// The bonds that it has are sound, and its neighbours agree on them. A Burgers circuit may
    /// pass through it.
    #[inline]
    pub fn is_trusted(&self) -> bool {
        self.flags & Self::TRUSTED != 0
    }

    /// Complete, with every bond close to its ideal.
    #[inline]
    pub fn is_tight(&self) -> bool {
        self.is_complete() && self.flags & Self::TIGHT != 0
    }

    /// Each neighbour is complete, and continues its lattice.
    #[inline]
    pub fn is_inner(&self) -> bool {
        self.flags & Self::INNER != 0
    }

    /// Complete and trusted.
    #[inline]
    pub fn is_perfect(&self) -> bool {
        self.is_complete() && self.is_trusted()
    }

    /// Whether this is on a site, and has the orientation of a neighbour.
    #[inline(always)]
    pub(super) fn follows(&self, site: SiteId, neighbor: &State) -> bool {
        let products = (0..4)
            .map(|part| i32::from(self.orientation[part]) * i32::from(neighbor.orientation[part]));
        (self.site == site) & (products.sum::<i32>().abs() > (FARTHEST_TURN * PARALLEL) as i32)
    }

    #[inline(always)]
    fn words(&self) -> [i32; 4] {
        let pair = |low: u16, high: u16| (u32::from(low) | u32::from(high) << 16) as i32;
        let [x, y, z, w] = self.orientation.map(|part| part as u16);
        [
            pair(x, y),
            pair(z, w),
            pair(u16::from_le_bytes([self.site, self.flags]), self.filled),
            self.scale.to_bits() as i32,
        ]
    }

    #[inline(always)]
    fn compare_lanes<S: Simd>(
        &self,
        simd: S,
        site: &Site,
        states: &[State],
        others: &Neighbors,
        flag: u8,
    ) -> Comparison {
        let mut rows = [[0; 4]; SLOTS];
        for slot in 0..SLOTS {
            rows[slot] = states[others[slot] as usize].words();
        }
        let [xy, zw, labels, _] = transposed(simd, &rows);
        let mut product = f32x16::splat(simd, 0.0);
        for (theirs, own) in
            [xy << 16 >> 16, xy >> 16, zw << 16 >> 16, zw >> 16].into_iter().zip(self.orientation)
        {
            let theirs: f32x16<S> = theirs.to_float();
            product = theirs.mul_add(f32::from(own), product);
        }
        let is_on_site = (labels & 0xff).simd_eq(i32x16::load_array_ref(simd, &site.target_lanes));
        Comparison {
            following: (is_on_site & product.abs().simd_gt(FARTHEST_TURN * PARALLEL)).to_bitmask()
                as u16,
            flagged: (labels & (i32::from(flag) << 8)).simd_gt(0).to_bitmask() as u16,
        }
    }

    /// Compares this atom, which is on `site`, with those at the indices `others` of `states`.
    #[inline]
    pub(super) fn compare(
        &self,
        level: Level,
        site: &Site,
        states: &[State],
        others: &Neighbors,
        flag: u8,
    ) -> Comparison {
        dispatch!(level, simd => self.compare_lanes(simd, site, states, others, flag))
    }
}
