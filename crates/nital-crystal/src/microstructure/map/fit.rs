//! Fits the bonds of an ideal site to the neighbours of one atom.
//!
//! From a guess of the orientation, each ideal bond takes the neighbour nearest to its end. The
//! rotation, scale and shift that bring the pairs closest follow by least squares, as in Larsen,
//! Schmidt and Schiøtz (2016). With a neighbour's orientation as the guess, there is no search.

use fearless_simd::{Level, dispatch, f32x16, mask32x16, prelude::*, u32x16};
use nalgebra::Quaternion;

use crate::microstructure::geometry::{Rotation, Vec3, aligning, closeness};
use crate::microstructure::lanes::{Lanes, cross, dot, load, splat, sums};
use crate::microstructure::lattice::{Catalogue, MOST_PARALLEL, Restacking, Site, SiteId};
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
/// No second round makes a complete fit of one that misses by this much.
const HOPELESS: f32 = 0.21;
/// A turn of up to this many radians is as good as its first order, to a hundredth of a bond.
const SMALL_TURN: f32 = 0.14;
/// A bond is sound within this many bond lengths of its ideal.
const SOUND: f32 = 0.3;
/// Three bonds that are this near to their ideals cannot hide a lattice vector, so that a triangle
/// of them closes without a check.
const TIGHT: f32 = 0.17;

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
pub struct SiteFit {
    pub placement: Placement,
    /// The mean square distance between atoms and their ideal places, in Å². An empty slot counts
    /// as one that is only just filled.
    pub misfit: f32,
    /// A bit for each filled slot whose bond is within `CAPTURE` of its ideal, within `SOUND`, and within `TIGHT`.
    pub close: u16,
    pub sound: u16,
    pub tight: u16,
    /// From the atom to the place that its neighbours leave for it.
    pub shift: Vec3,
    /// A bit for each filled slot, and the neighbour in each.
    pub filled: u16,
    pub occupants: [u8; SLOTS],
    pub is_complete: bool,
    /// Whether a neighbour in no slot is within the site's clear radius.
    pub is_crowded: bool,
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

/// For each lane of `places`: the nearest neighbour, and its index.
#[inline(always)]
fn nearest<S: Simd>(simd: S, shell: &Shell, places: &Lanes<S>) -> (Lanes<S>, u32x16<S>) {
    // A key is the square distance less that of the place, with the index in its lowest four bits.
    let mut found = load(simd, shell);
    let squares = dot(&found, &found).to_array();
    let doubled = [places[0] * -2.0, places[1] * -2.0, places[2] * -2.0];
    let mut keys = f32x16::splat(simd, f32::MAX);
    for index in 0..SLOTS {
        let mut key = f32x16::splat(simd, squares[index]);
        for axis in 0..3 {
            key = doubled[axis].mul_add(shell.0[axis][index], key);
        }
        keys = keys.min(f32x16::from_bits((key.to_bits() & !15) | index as u32));
    }
    let indices = keys.to_bits() & 15;
    let bytes = (indices * 0x0404_0404 + 0x0302_0100).to_bytes();
    for axis in 0..3 {
        found[axis] = found[axis].swizzle_dyn(bytes);
    }
    (found, indices)
}

/// A bit for each lane whose square is that of less than a length.
#[inline(always)]
fn within<S: Simd>(squares: f32x16<S>, length: f32) -> u16 {
    squares.simd_lt(length * length).to_bitmask() as u16
}

/// The slots of a site, each with the neighbour that is nearest to it.
struct Pairs<S: Simd> {
    guess: Placement,
    placed: Lanes<S>,
    bonds: Lanes<S>,
    indices: u32x16<S>,
    is_filled: mask32x16<S>,
    /// Whether all of those are within `CAPTURE`.
    are_close: bool,
}

#[inline(always)]
fn pair_up<S: Simd>(
    simd: S,
    shell: &Shell,
    site: &Site,
    guess: Placement,
    shift: Vec3,
    capture: f32,
) -> Pairs<S> {
    let placed = place(&load(simd, &site.lanes), &guess);
    let ends = [placed[0] + shift.x, placed[1] + shift.y, placed[2] + shift.z];
    let (bonds, indices) = nearest(simd, shell, &ends);
    let misses = [bonds[0] - ends[0], bonds[1] - ends[1], bonds[2] - ends[2]];
    let squares = dot(&misses, &misses);
    let is_filled = squares.simd_lt((capture * guess.scale).powi(2))
        & mask32x16::from_bitmask(simd, site.slots.into());
    let are_close = !(squares.simd_ge((CAPTURE * guess.scale).powi(2)) & is_filled).any_true();
    Pairs { guess, placed, bonds, indices, is_filled, are_close }
}

/// The placement that brings the pairs closest. Also returns whether another round would change little.
#[inline(always)]
fn follow<S: Simd>(simd: S, shell: &Shell, site: &Site, pairs: Pairs<S>) -> (SiteFit, bool) {
    let Pairs { guess, mut placed, bonds, indices, is_filled, are_close } = pairs;
    let zero = f32x16::splat(simd, 0.0);
    let mut errors = bonds;
    for axis in 0..3 {
        errors[axis] = is_filled.select(bonds[axis] - placed[axis], zero);
        placed[axis] = is_filled.select(placed[axis], zero);
    }
    let filled = is_filled.to_bitmask() as u16;
    // The atom itself is one more point, at the origin.
    let points = filled.count_ones() as f32 + 1.0;
    let share = points.recip();
    let torques = cross(&placed, &errors);
    let sums = sums([
        placed[0],
        placed[1],
        placed[2],
        errors[0],
        errors[1],
        errors[2],
        torques[0],
        torques[1],
        torques[2],
        dot(&placed, &placed),
        dot(&placed, &errors),
        dot(&errors, &errors),
    ]);
    let [placed_sum, error_sum, torque] =
        [0, 3, 6].map(|first| Vec3::new(sums[first], sums[first + 1], sums[first + 2]));
    let torque = torque - placed_sum.cross(&error_sum) * share;
    let extent = sums[9] - placed_sum.norm_squared() * share + 1e-12;
    let swelling = sums[10] - placed_sum.dot(&error_sum) * share;
    let scatter = sums[11] - error_sum.norm_squared() * share;
    // For a round shell and a turn by θ, this is tan(θ/2) to second order.
    let half_turn = torque * (1.5 / (2.0 * extent + swelling));
    let growth = (swelling + half_turn.dot(&torque)) / extent;
    let placement = Placement {
        orientation: Rotation::new_normalize(
            Quaternion::from_parts(1.0, half_turn) * guess.orientation.into_inner(),
        ),
        scale: guess.scale * (1.0 + growth),
        site: guess.site,
    };

    // What is left of the errors, to first order in the turn.
    let turn = 2.0 * half_turn;
    let turned = cross(&splat(simd, &turn), &placed);
    for axis in 0..3 {
        errors[axis] -= placed[axis].mul_add(growth, turned[axis]);
    }
    let error_squares = dot(&errors, &errors);
    let empty = (site.slots & !filled).count_ones() as f32;
    let explained = 2.0 * (swelling + half_turn.dot(&torque)) * growth - growth * growth * extent
        + turn.dot(&torque);
    let total = (scatter - explained).max(0.0) + empty * (CAPTURE * placement.scale).powi(2);
    let misfit = total / (site.slots.count_ones() as f32 + 1.0);
    let clear = (site.clear_radius * placement.scale).powi(2);
    let all = load(simd, shell);
    let near = dot(&all, &all).simd_lt(clear).to_bitmask().count_ones();
    let near_in_slots = (dot(&bonds, &bonds).simd_lt(clear) & is_filled).to_bitmask().count_ones();
    let fit = SiteFit {
        placement,
        misfit,
        close: within(error_squares, CAPTURE * placement.scale) & filled,
        sound: within(error_squares, SOUND * placement.scale) & filled,
        tight: within(error_squares, TIGHT * placement.scale) & filled,
        shift: (error_sum - placed_sum * growth - turn.cross(&placed_sum)) * share,
        filled,
        occupants: indices.to_array().map(|index| index as u8),
        is_complete: filled == site.slots && misfit < (LOOSEST * placement.scale).powi(2),
        is_crowded: near > near_in_slots,
    };
    (fit, are_close && turn.norm_squared() < SMALL_TURN * SMALL_TURN)
}

/// The second round is left out where the first has a misfit above `hopeless`, in square bond lengths.
#[inline(always)]
fn fit_lanes<S: Simd>(
    simd: S,
    shell: &Shell,
    site: &Site,
    guess: Placement,
    hopeless: f32,
) -> SiteFit {
    let (first, is_settled) =
        follow(simd, shell, site, pair_up(simd, shell, site, guess, Vec3::zeros(), FIRST_CAPTURE));
    if is_settled || first.misfit > hopeless * first.placement.scale.powi(2) {
        return first;
    }
    let (mut fit, _) = follow(
        simd,
        shell,
        site,
        pair_up(simd, shell, site, first.placement, first.shift, CAPTURE),
    );
    fit.is_complete &= closeness(&fit.placement.orientation, &guess.orientation) > FARTHEST_TURN;
    fit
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
pub struct SiteFitter<'a> {
    pub catalogue: &'a Catalogue,
    pub level: Level,
}

impl SiteFitter<'_> {
    #[inline]
    fn fit_unless(&self, shell: &Shell, guess: Placement, hopeless: f32) -> SiteFit {
        let site = self.catalogue.site(guess.site);
        dispatch!(self.level, simd => fit_lanes(simd, shell, site, guess, hopeless))
    }

    /// The best fit near a guess.
    #[inline]
    pub fn fit(&self, shell: &Shell, guess: Placement) -> SiteFit {
        self.fit_unless(shell, guess, f32::INFINITY)
    }

    /// The same if that is complete, and otherwise a rough one.
    #[inline]
    pub fn quick_fit(&self, shell: &Shell, guess: Placement) -> SiteFit {
        self.fit_unless(shell, guess, HOPELESS * HOPELESS)
    }

    /// From an atom to the place that the neighbours in its `filled` slots leave for it. It counts
    /// as one of them, so that two neighbours do not just swap their errors.
    #[inline]
    pub fn mean_error(&self, shell: &Shell, placement: Placement, filled: u16) -> Vec3 {
        let ideal = &self.catalogue.site(placement.site).lanes;
        let sums = dispatch!(self.level, simd => [masked_sum(simd, shell, filled), masked_sum(simd, ideal, filled)]);
        (sums[0] - placement.apply(&sums[1])) / (filled.count_ones() as f32 + 1.0)
    }

    /// The best complete fit of the other close packing, where a guess has given an incomplete one.
    #[inline]
    pub fn restacked(&self, shell: &Shell, guess: Placement, failed: &SiteFit) -> Option<SiteFit> {
        // The bonds that the two packings share must be there, and the others mostly amiss.
        let may_fit = |other: &&Restacking| {
            failed.close & other.shared == other.shared
                && (failed.tight & !other.shared).count_ones() < 2
        };
        let fit = |other: &Restacking| {
            let orientation = guess.orientation * other.rotation;
            self.quick_fit(shell, Placement { orientation, site: other.site, ..guess })
        };
        let fits = self.catalogue.site(guess.site).restackings.iter().filter(may_fit).map(fit);
        fits.filter(|fit| fit.is_complete).min_by(|a, b| a.misfit.total_cmp(&b.misfit))
    }

    /// The best complete fit, with no atom too many, among these sites in any orientation.
    pub fn search(&self, shell: &Shell, sites: std::ops::Range<SiteId>) -> Option<SiteFit> {
        let squares = shell.squares();
        let mut order: [usize; SLOTS] = std::array::from_fn(|index| index);
        order.sort_unstable_by(|&a, &b| squares[a].total_cmp(&squares[b]));
        let lengths = order.map(|index| squares[index].sqrt());
        let cosine = |[a, b]: [Vec3; 2]| a.dot(&b) / (a.norm_squared() * b.norm_squared()).sqrt();
        let mut pairs =
            order[1..].iter().map(|&index| [shell.vector(order[0]), shell.vector(index)]);
        let pair = pairs.find(|pair| cosine(*pair).abs() < MOST_PARALLEL)?;
        let pair_cosine = cosine(pair);

        let mut best: Option<SiteFit> = None;
        for id in sites {
            let site = self.catalogue.site(id);
            let Some(scale) = radial_scale(site, &lengths) else { continue };
            let anchors =
                site.anchors.iter().filter(|anchor| (cosine(**anchor) - pair_cosine).abs() < 0.3);
            let rough = anchors.map(|anchor| {
                let guess = Placement { orientation: aligning(*anchor, pair), scale, site: id };
                self.fit_unless(shell, guess, 2.0 * HOPELESS * HOPELESS)
            });
            let Some(rough) = rough.min_by(|a, b| a.misfit.total_cmp(&b.misfit)) else { continue };
            let fit = self.quick_fit(shell, rough.placement);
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
