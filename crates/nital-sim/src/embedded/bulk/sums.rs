//! The two sums over the pairs of one block: the fields of the atoms, then their forces.
//!
//! An atom's fields are its density ρ and, for an angular-dependent potential, the three components
//! of μ and the six of Λ. For the forces, F′ has replaced ρ, and Λ has lost its trace.

use fearless_simd::prelude::*;

use super::number::{Lanes, Number};
use super::pairs::{Pairs, Places, Scratch, Span, apart, lane_of, load};
use crate::embedded::curves::Curve;
use crate::embedded::lanes::LANES;
use nital_core::neighbors::Meeting;

pub const ANGULAR_FIELDS: usize = 10;
/// Where the components of μ and of Λ begin among the fields.
pub const DIPOLE: usize = 1;
pub const QUADRUPOLE: usize = 4;
/// Those of a symmetric tensor, and which of them each of its rows has.
pub const COMPONENTS: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (1, 0), (2, 0), (2, 1)];
const ROWS: [[usize; 3]; 3] = [[0, 3, 4], [3, 1, 5], [4, 5, 2]];

/// One block of a patch, with its pairs.
pub struct Block<'a, V, N> {
    pub places: &'a [Places<V>],
    pub member: usize,
    pub pairs: &'a Pairs<N>,
    pub span: &'a Span,
    /// The curve of the density that an atom gives.
    pub given: Curve,
}

/// What each atom of a block has summed over its meetings, still in lanes.
struct OwnSums<V, const WIDTH: usize>([[V; LANES]; WIDTH]);

/// The sum of the latest atom so far. The meetings of an atom follow each other, so this restarts
/// by a factor of zero: a loop for each atom would mispredict its end, and a sum in memory be slow.
struct Running<V, const WIDTH: usize> {
    atom: u16,
    sums: [V; WIDTH],
}

impl<V: Copy, const WIDTH: usize> OwnSums<V, WIDTH> {
    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        running: &mut Running<V, WIDTH>,
        atom: u16,
        values: [V; WIDTH],
    ) where
        V: Lanes<S>,
    {
        let kept = V::splat(simd, V::Element::ZERO_AND_ONE[usize::from(atom == running.atom)]);
        running.atom = atom;
        for index in 0..WIDTH {
            running.sums[index] = running.sums[index].mul_add(kept, values[index]);
            self.0[index][usize::from(atom) % LANES] = running.sums[index];
        }
    }

    /// Adds the total of each atom to its lane.
    #[inline(always)]
    fn finish<S: Simd>(&mut self, totals: &mut [V; WIDTH])
    where
        V: Lanes<S>,
    {
        for (total, sums) in totals.iter_mut().zip(&mut self.0) {
            for round in 1..=V::LEN.ilog2() {
                for index in 0..V::LEN >> round {
                    let (even, odd) = sums[2 * index].deinterleave(sums[2 * index + 1]);
                    sums[index] = even + odd;
                }
            }
            *total += sums[0];
        }
    }
}

impl<V, N: Number> Block<'_, V, N> {
    #[inline(always)]
    fn meetings(&self) -> &[Meeting] {
        &self.pairs.meetings[self.span.meetings.clone()]
    }

    /// The block's part of a stream, with room to read a whole vector at its end.
    #[inline(always)]
    fn part<'a>(&self, stream: &'a [N]) -> &'a [N] {
        &stream[self.span.pairs.start..][..self.span.pairs.len() + LANES]
    }

    #[inline(always)]
    pub fn add_fields<S: Simd, const FIELDS: usize>(
        &self,
        simd: S,
        scratch: &Scratch<N>,
        sums: &mut [[V; FIELDS]],
    ) where
        V: Lanes<S, Element = N>,
    {
        let zero = V::splat(simd, N::default());
        let is_mutual = self.given == Curve::Felt;
        let felt = &scratch.felt[..];
        let given = if is_mutual { felt } else { &scratch.given[..felt.len()] };
        let [dipoles, quadrupoles] = self
            .pairs
            .angular
            .each_ref()
            .map(|values| if FIELDS == ANGULAR_FIELDS { self.part(values) } else { &[] });
        let center = &self.places[self.member];
        let mut own = OwnSums([[zero; LANES]; FIELDS]);
        let mut running = Running { atom: 0, sums: [zero; FIELDS] };
        let mut start = 0;
        for &Meeting { atom, member, lanes } in self.meetings() {
            let near = V::Mask::from_bitmask(simd, lanes.into());
            let theirs = &mut sums[usize::from(member)];
            let mut terms = [load::<S, V>(simd, felt, start).expand(near); FIELDS];
            theirs[0] +=
                if is_mutual { terms[0] } else { load::<S, V>(simd, given, start).expand(near) };
            if FIELDS == ANGULAR_FIELDS {
                let vector = apart(simd, &self.places[usize::from(member)], center, atom);
                let u = load::<S, V>(simd, dipoles, start).expand(near) * N::of(N::UNIT);
                let w =
                    load::<S, V>(simd, quadrupoles, start).expand(near) * N::of(N::UNIT.powi(2));
                for axis in 0..3 {
                    terms[DIPOLE + axis] = u * vector[axis];
                    theirs[DIPOLE + axis] -= terms[DIPOLE + axis];
                }
                for (index, (a, b)) in COMPONENTS.into_iter().enumerate() {
                    terms[QUADRUPOLE + index] = w * vector[a] * vector[b];
                    theirs[QUADRUPOLE + index] += terms[QUADRUPOLE + index];
                }
            }
            own.add(simd, &mut running, atom, terms);
            start += lanes.count_ones() as usize;
        }
        own.finish(&mut sums[self.member]);
    }

    /// Returns the components of the virial, if `VIRIAL` is set. Forces are divided by the unit of the
    /// coordinates, and the virial by its square.
    #[inline(always)]
    pub fn add_forces<S: Simd, const FIELDS: usize, const VIRIAL: bool>(
        &self,
        simd: S,
        fields: &[[V; FIELDS]],
        sums: &mut [[V; 3]],
    ) -> [V; 6]
    where
        V: Lanes<S, Element = N>,
    {
        let zero = V::splat(simd, N::default());
        let Pairs { slopes, angular, .. } = self.pairs;
        let pair = self.part(&slopes[Curve::Pair as usize]);
        let felt = self.part(&slopes[Curve::Felt as usize]);
        let given = self.part(&slopes[self.given as usize]);
        let angular = [
            &angular[0],
            &angular[1],
            &slopes[Curve::Dipole as usize],
            &slopes[Curve::Quadrupole as usize],
        ]
        .map(|values| if FIELDS == ANGULAR_FIELDS { self.part(values) } else { &[] });
        let (places, fields) = (&self.places[..sums.len()], &fields[..sums.len()]);
        let (center, mine) = (&places[self.member], &fields[self.member]);
        let mut own = OwnSums([[zero; LANES]; 3]);
        let mut running = Running { atom: 0, sums: [zero; 3] };
        let mut virial = [zero; 6];
        let mut start = 0;
        for &Meeting { atom, member, lanes } in self.meetings() {
            let near = V::Mask::from_bitmask(simd, lanes.into());
            let member = usize::from(member);
            let vector = apart(simd, &places[member], center, atom);
            let theirs = &fields[member];
            let own_part = load::<S, V>(simd, felt, start)
                .mul_add(lane_of(simd, &mine[0], atom), load::<S, V>(simd, pair, start));
            let mut pull = load::<S, V>(simd, given, start)
                .expand(near)
                .mul_add(theirs[0], own_part.expand(near));
            let mut force = [zero; 3];
            if FIELDS == ANGULAR_FIELDS {
                let mut curves = [zero; 4];
                for index in 0..4 {
                    curves[index] = load::<S, V>(simd, angular[index], start).expand(near);
                }
                let [u, w, u_slope, w_slope] = curves;
                let unit = N::of(N::UNIT);
                let (u, u_slope, w_slope) =
                    (u * N::of(1.0 / N::UNIT), u_slope * unit, w_slope * unit * unit);
                for axis in 0..3 {
                    let dipole = lane_of(simd, &mine[DIPOLE + axis], atom) - theirs[DIPOLE + axis];
                    let mut turned = zero;
                    for (&index, part) in ROWS[axis].iter().zip(vector) {
                        let both = lane_of(simd, &mine[QUADRUPOLE + index], atom)
                            + theirs[QUADRUPOLE + index];
                        turned = both.mul_add(part, turned);
                    }
                    pull = u_slope.mul_add(dipole, w_slope * turned).mul_add(vector[axis], pull);
                    force[axis] = u.mul_add(dipole, (w + w) * turned);
                }
            }
            for axis in 0..3 {
                force[axis] = if FIELDS == ANGULAR_FIELDS {
                    vector[axis].mul_add(pull, force[axis])
                } else {
                    vector[axis] * pull
                };
                sums[member][axis] -= force[axis];
            }
            own.add(simd, &mut running, atom, force);
            if VIRIAL {
                for (index, (a, b)) in COMPONENTS.into_iter().enumerate() {
                    virial[index] = force[a].mul_add(-vector[b], virial[index]);
                }
            }
            start += lanes.count_ones() as usize;
        }
        own.finish(&mut sums[self.member]);
        virial
    }
}
