//! Fits the bonds of an ideal site to the neighbours of one atom.
//!
//! From a guess of the orientation, each ideal bond takes the neighbour nearest to its end. The
//! rotation, scale and shift that bring the pairs closest follow by least squares, as in Larsen,
//! Schmidt and Schiøtz (2016). With a neighbour's orientation as the guess, there is no search.

use fearless_simd::{Level, dispatch, f32x16, mask32x16, prelude::*, u32x16};
use nalgebra::Quaternion;

use crate::microstructure::geometry::{Rotation, Vec3, aligning, closeness};
use crate::microstructure::lattice::{Catalogue, MOST_PARALLEL, Site, SiteId};
use crate::microstructure::points::{SLOTS, Shell};

/// A neighbour fills a slot within this many bond lengths of its ideal place. Under a half, no
/// neighbour can fill two.
pub const CAPTURE: f32 = 0.42;
/// The root mean square by which a complete fit may miss, in bond lengths. Crystals stay below it
/// even when superheated, and the best fits in a melt or a glass are mostly above it.
const LOOSEST: f32 = 0.18;
/// A fit is no longer that of its guess once it has turned by 14°.
pub const FARTHEST_TURN: f32 = 0.992_546;
/// A first guess may be off, and so gets more room.
const FIRST_CAPTURE: f32 = 0.55;

/// A site of a lattice, laid into the sample.
#[derive(Clone, Copy)]
pub struct Placement {
    /// From the lattice's axes to the sample's.
    pub orientation: Rotation,
    /// The length of the lattice's shortest bond, in Å.
    pub scale: f32,
    pub site: SiteId,
}

impl Placement {
    /// A vector of the lattice, in the sample.
    #[inline]
    pub fn apply(&self, ideal: &Vec3) -> Vec3 {
        self.orientation * ideal * self.scale
    }

    /// A vector of the sample, in the lattice.
    #[inline]
    pub fn undo(&self, vector: &Vec3) -> Vec3 {
        self.orientation.inverse_transform_vector(vector) / self.scale
    }
}

#[derive(Clone, Copy)]
pub struct Fit {
    pub placement: Placement,
    /// The mean square distance between atoms and their ideal places, in Å². An empty slot counts
    /// as one that is only just filled.
    pub misfit: f32,
    /// The largest difference between a bond and its ideal, in bond lengths.
    pub worst: f32,
    /// From the atom to the place that its neighbours leave for it.
    pub shift: Vec3,
    /// A bit for each filled slot, and the neighbour in each.
    pub filled: u16,
    pub occupants: [u8; SLOTS],
    pub is_complete: bool,
    /// Whether a neighbour in no slot is within the site's clear radius.
    pub is_crowded: bool,
}

type Lanes<S> = [f32x16<S>; 3];

#[inline(always)]
fn load<S: Simd>(simd: S, shell: &Shell) -> Lanes<S> {
    let [x, y, z] = &shell.0;
    [
        f32x16::load_array_ref(simd, x),
        f32x16::load_array_ref(simd, y),
        f32x16::load_array_ref(simd, z),
    ]
}

#[inline(always)]
fn dot<S: Simd>(a: &Lanes<S>, b: &Lanes<S>) -> f32x16<S> {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

#[inline(always)]
fn sum<S: Simd>(lanes: &Lanes<S>) -> Vec3 {
    Vec3::new(lanes[0].reduce_sum(), lanes[1].reduce_sum(), lanes[2].reduce_sum())
}

#[inline(always)]
fn place<S: Simd>(ideal: &Lanes<S>, placement: &Placement) -> Lanes<S> {
    let matrix = placement.orientation.to_rotation_matrix().into_inner() * placement.scale;
    let mut placed = *ideal;
    for axis in 0..3 {
        let row = matrix.row(axis);
        placed[axis] = ideal[0].mul_add(row[0], ideal[1].mul_add(row[1], ideal[2] * row[2]));
    }
    placed
}

/// For each lane of `places`: the nearest neighbour, its index, and the square of its distance.
#[inline(always)]
fn nearest<S: Simd>(simd: S, shell: &Shell, places: &Lanes<S>) -> (Lanes<S>, u32x16<S>, f32x16<S>) {
    // The bits of a square order as it does, and the lowest four make room for the index.
    let mut keys = u32x16::splat(simd, u32::MAX);
    for index in 0..SLOTS {
        let apart = [
            places[0] - shell.0[0][index],
            places[1] - shell.0[1][index],
            places[2] - shell.0[2][index],
        ];
        keys = keys.min((dot(&apart, &apart).to_bits() & !15) | index as u32);
    }
    let indices = keys & 15;
    let bytes = (indices * 0x0404_0404 + 0x0302_0100).to_bytes();
    let mut found = load(simd, shell);
    for axis in 0..3 {
        found[axis] = found[axis].swizzle_dyn(bytes);
    }
    (found, indices, f32x16::from_bits(keys))
}

/// One round: the slots take their neighbours, and the placement follows those.
#[inline(always)]
fn refit<S: Simd>(
    simd: S,
    shell: &Shell,
    site: &Site,
    start: (Placement, Vec3),
    capture: f32,
) -> (Fit, bool) {
    let (guess, shift) = start;
    let zero = f32x16::splat(simd, 0.0);
    let mut ideal = load(simd, &site.lanes);
    let mut placed = place(&ideal, &guess);
    let ends = [placed[0] + shift.x, placed[1] + shift.y, placed[2] + shift.z];
    let (mut bonds, indices, squares) = nearest(simd, shell, &ends);
    let is_slot = dot(&ideal, &ideal).simd_gt(0.0);
    let is_filled = squares.simd_lt((capture * guess.scale).powi(2)) & is_slot;
    let is_tight = squares.simd_lt((CAPTURE * guess.scale).powi(2)) & is_slot;
    for axis in 0..3 {
        ideal[axis] = is_filled.select(ideal[axis], zero);
        placed[axis] = is_filled.select(placed[axis], zero);
        bonds[axis] = is_filled.select(bonds[axis], zero);
    }
    let filled = is_filled.to_bitmask() as u16;
    // The atom itself is one more point, at the origin.
    let points = filled.count_ones() as f32 + 1.0;
    let placed_sum = sum(&placed);
    let bond_sum = sum(&bonds);
    let torque = sum(&[
        placed[1] * bonds[2] - placed[2] * bonds[1],
        placed[2] * bonds[0] - placed[0] * bonds[2],
        placed[0] * bonds[1] - placed[1] * bonds[0],
    ]) - placed_sum.cross(&bond_sum) / points;
    let overlap = dot(&placed, &bonds).reduce_sum() - placed_sum.dot(&bond_sum) / points;
    let extent = dot(&placed, &placed).reduce_sum() - placed_sum.norm_squared() / points;
    // For a round shell and a turn by θ, torque/(overlap + extent) is tan(θ/2) to second order.
    let half_turn = torque * (1.5 / (overlap + extent + 1e-12));
    let turn = Quaternion::from_parts(1.0, half_turn);
    let stretch = (overlap + half_turn.dot(&torque) + 1e-12) / (extent + 1e-12);
    let placement = Placement {
        orientation: Rotation::new_normalize(turn * guess.orientation.into_inner()),
        scale: guess.scale * stretch,
        site: guess.site,
    };

    let placed = place(&ideal, &placement);
    let errors = [bonds[0] - placed[0], bonds[1] - placed[1], bonds[2] - placed[2]];
    let error_squares = dot(&errors, &errors);
    let shift = sum(&errors) / points;
    let empty = (site.slots & !filled).count_ones() as f32;
    let total = error_squares.reduce_sum() - points * shift.norm_squared()
        + empty * (CAPTURE * placement.scale).powi(2);
    let clear = (site.clear_radius * placement.scale).powi(2);
    let all = load(simd, shell);
    let near = dot(&all, &all).simd_lt(clear).to_bitmask().count_ones();
    let near_in_slots = (dot(&bonds, &bonds).simd_lt(clear) & is_filled).to_bitmask().count_ones();
    let misfit = total / (points + empty);
    let fit = Fit {
        placement,
        misfit,
        worst: error_squares.reduce_max().sqrt() / placement.scale,
        shift,
        filled,
        occupants: indices.to_array().map(|index| index as u8),
        is_complete: filled == site.slots && misfit < (LOOSEST * placement.scale).powi(2),
        is_crowded: near > near_in_slots,
    };
    (fit, is_tight.to_bitmask() as u16 == filled)
}

#[inline(always)]
fn fit_lanes<S: Simd>(simd: S, shell: &Shell, site: &Site, guess: Placement) -> Fit {
    let mut start = (guess, Vec3::zeros());
    let mut capture = FIRST_CAPTURE;
    loop {
        let (mut fit, is_settled) = refit(simd, shell, site, start, capture);
        if is_settled || capture == CAPTURE {
            fit.is_complete &=
                closeness(&fit.placement.orientation, &guess.orientation) > FARTHEST_TURN;
            return fit;
        }
        start = (fit.placement, fit.shift);
        capture = CAPTURE;
    }
}

/// The mean of a shell's vectors, with weights that fade towards its farthest or √2 spacings.
#[inline(always)]
pub(super) fn weighted_mean<S: Simd>(simd: S, shell: &Shell, spacing: f32) -> Vec3 {
    let bonds = load(simd, shell);
    let squares = dot(&bonds, &bonds);
    let reach = squares.reduce_max().min(2.0 * spacing * spacing);
    let weights = (-squares + reach).max(0.0).min(0.25 * reach);
    sum(&[bonds[0] * weights, bonds[1] * weights, bonds[2] * weights])
        / (weights.reduce_sum() + 1e-12)
}

#[inline(always)]
fn masked_sum<S: Simd>(simd: S, shell: &Shell, slots: u16) -> Vec3 {
    let is_wanted = mask32x16::from_bitmask(simd, slots.into());
    let zero = f32x16::splat(simd, 0.0);
    let [x, y, z] = load(simd, shell);
    sum(&[is_wanted.select(x, zero), is_wanted.select(y, zero), is_wanted.select(z, zero)])
}

/// What fits need: the lattices, and the instruction set.
#[derive(Clone, Copy)]
pub struct Fitter<'a> {
    pub catalogue: &'a Catalogue,
    pub level: Level,
}

impl Fitter<'_> {
    /// The best fit near a guess.
    #[inline]
    pub fn fit(&self, shell: &Shell, guess: Placement) -> Fit {
        let site = self.catalogue.site(guess.site);
        dispatch!(self.level, simd => fit_lanes(simd, shell, site, guess))
    }

    /// From an atom to the place that the neighbours in its `filled` slots leave for it. It counts
    /// as one of them, so that two neighbours do not just swap their errors.
    #[inline]
    pub fn mean_error(&self, shell: &Shell, placement: Placement, filled: u16) -> Vec3 {
        let ideal = &self.catalogue.site(placement.site).lanes;
        let sums = dispatch!(self.level, simd => [masked_sum(simd, shell, filled), masked_sum(simd, ideal, filled)]);
        (sums[0] - placement.apply(&sums[1])) / (filled.count_ones() as f32 + 1.0)
    }

    /// As `fit`, but where slots stay empty the other close packing is tried too.
    #[inline]
    pub fn fit_any_stacking(&self, shell: &Shell, guess: Placement) -> Fit {
        let first = self.fit(shell, guess);
        let mut best = first;
        if first.is_complete {
            return first;
        }
        for other in &self.catalogue.site(guess.site).restackings {
            if first.filled & other.shared == other.shared {
                let orientation = guess.orientation * other.rotation;
                let fit = self.fit(shell, Placement { orientation, site: other.site, ..guess });
                if fit.is_complete && (!best.is_complete || fit.misfit < best.misfit) {
                    best = fit;
                }
            }
        }
        best
    }

    /// The best complete fit, with no atom too many, among these sites in any orientation.
    pub fn search(&self, shell: &Shell, sites: std::ops::Range<SiteId>) -> Option<Fit> {
        let squares = shell.squares();
        let mut order: [usize; SLOTS] = std::array::from_fn(|index| index);
        order.sort_unstable_by(|&a, &b| squares[a].total_cmp(&squares[b]));
        let lengths = order.map(|index| squares[index].sqrt());
        let cosine = |[a, b]: [Vec3; 2]| a.dot(&b) / (a.norm_squared() * b.norm_squared()).sqrt();
        let mut pairs =
            order[1..].iter().map(|&index| [shell.vector(order[0]), shell.vector(index)]);
        let pair = pairs.find(|pair| cosine(*pair).abs() < MOST_PARALLEL)?;
        let pair_cosine = cosine(pair);

        let mut best: Option<Fit> = None;
        for id in sites {
            let site = self.catalogue.site(id);
            let Some(scale) = radial_scale(site, &lengths) else { continue };
            let anchors =
                site.anchors.iter().filter(|anchor| (cosine(**anchor) - pair_cosine).abs() < 0.3);
            let rough = anchors.map(|anchor| {
                self.fit(shell, Placement { orientation: aligning(*anchor, pair), scale, site: id })
            });
            let Some(rough) = rough.min_by(|a, b| a.misfit.total_cmp(&b.misfit)) else { continue };
            let fit = self.fit(shell, rough.placement);
            if fit.is_complete
                && !fit.is_crowded
                && best.is_none_or(|best| fit.misfit < best.misfit)
            {
                best = Some(fit);
            }
        }
        best
    }

    /// The same placement in the axes that turn least, so that seeds of one grain mostly agree.
    pub fn least_turned(&self, placement: Placement) -> Placement {
        let lattice = self.catalogue.lattice_of(placement.site);
        let symmetry = lattice.least_turning(&placement.orientation);
        let (site, _) = symmetry.images[usize::from(placement.site - lattice.sites.start)];
        Placement {
            orientation: placement.orientation * symmetry.rotation.inverse(),
            site,
            ..placement
        }
    }
}

/// The scale at which a site's bonds are as long as these, unless their lengths already rule it out.
fn radial_scale(site: &Site, lengths: &[f32; SLOTS]) -> Option<f32> {
    if site.anchors.is_empty() {
        return None;
    }
    let pairs = || site.bonds.iter().map(Vec3::norm).zip(lengths);
    let scale = pairs().map(|(_, length)| length).sum::<f32>()
        / pairs().map(|(ideal, _)| ideal).sum::<f32>();
    let is_clear =
        lengths.get(site.bonds.len()).is_none_or(|next| *next > site.clear_radius * scale);
    let is_near = pairs().all(|(ideal, length)| (length / scale - ideal).abs() < 0.6 * CAPTURE);
    (is_clear && is_near).then_some(scale)
}
