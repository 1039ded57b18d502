//! Whether neighbours agree on the ideal vectors of the triangles that they share.

use rayon::prelude::*;

use super::domains::GRAIN_ATOMS;
use super::{Domain, LatticeMap, State};
use crate::microstructure::geometry::{Rotation, bits, closeness};

/// Two atoms can join if their orientations are within 20° of an exact joint.
const JOINABLE: f32 = 0.984_808;
/// Misfits whose ratio is above this are equal, as on the two sides of a symmetric boundary.
const TIED: f32 = 0.99;
/// Ideal vectors that differ by more than this, in bond lengths, are different. The shortest
/// Burgers vector, that of a stair rod, is a third.
pub const DIFFERENT: f32 = 0.2;

impl LatticeMap {
    /// The exact rotation from the axes of `other` to those of `atom`, if their lattices can join.
    pub fn joint(&self, atom: u32, other: u32) -> Option<Rotation> {
        let measured = self.state(atom).orientation().inverse() * self.state(other).orientation();
        let lattices = [atom, other].map(|atom| self.site(atom).lattice);
        if lattices[0] == lattices[1] && measured.w.abs() > JOINABLE {
            return Some(Rotation::identity());
        }
        let joint = self.catalogue.nearest_joint(lattices[0], lattices[1], &measured)?;
        (closeness(&joint, &measured) > JOINABLE).then_some(joint)
    }

    /// The joint of two neighbours, if their bond and all triangles on it close with it.
    pub(super) fn closed_joint(&self, atom: u32, other: u32) -> Option<Rotation> {
        let joint = self.joint(atom, other)?;
        let turn = joint.to_rotation_matrix();
        let own = &self.site(atom).bonds;
        let theirs = &self.site(other).bonds;
        let bond = own[self.slot_of(atom, other)?];
        let closes = |(slot, third): (usize, u32)| {
            let direct = match self.slot_of(atom, third) {
                Some(slot) => own[slot],
                None if third == atom => Default::default(),
                None => return true,
            };
            (bond + turn * theirs[slot] - direct).norm_squared() < DIFFERENT * DIFFERENT
        };
        self.slots(other).all(closes).then_some(joint)
    }

    /// Trusts each atom whose bonds are sound. Of two such whose triangles do not close, the one
    /// that fits worse is not trusted.
    pub(super) fn check_closure(&mut self) {
        let is_sound = |atom: u32| self.state(atom).flags & State::SOUND != 0;
        let losers = self.gather(|atom, losers| {
            let state = self.state(atom);
            if !is_sound(atom) || (state.is_inner() && state.is_tight()) {
                return;
            }
            let plain = if state.flags & State::TIGHT != 0 { self.continuing(atom) } else { 0 };
            for other in bits(state.filled & !plain).map(|slot| self.neighbors[atom as usize][slot])
            {
                // A pair that both would check is left to the later one.
                let is_theirs = other > atom
                    && is_sound(other)
                    && self.site(other).lattice != self.site(atom).lattice
                    && self.slot_of(other, atom).is_some();
                if is_sound(other)
                    && !is_theirs
                    && self.closed_joint(atom, other).is_none()
                    && !self.meet_in_axis([atom, other])
                {
                    let loses = |own: u32, rival: u32| {
                        (self.state(own).misfit >= TIED * self.state(rival).misfit).then_some(own)
                    };
                    losers.extend(loses(atom, other).into_iter().chain(loses(other, atom)));
                }
            }
        });
        let atoms = self.states.par_iter_mut().with_min_len(1 << 14);
        atoms.for_each(|state| {
            state.flags |= u8::from(state.flags & State::SOUND != 0) * State::TRUSTED
        });
        self.distrust(losers);

        // What is left of a crystal may be a patch that a core or a boundary happens to contain.
        let mut sizes = self.crystal_sizes();
        for atom in
            self.select(|atom| self.state(atom).is_complete() && !self.state(atom).is_trusted())
        {
            let size =
                &mut sizes[self.domains[self.domain_of[atom as usize] as usize].crystal as usize];
            *size = size.saturating_sub(1);
        }
        let least = GRAIN_ATOMS.min(sizes.iter().max().unwrap_or(&0) / 10);
        let is_stray = |domain: &Domain| sizes[domain.crystal as usize] < least;
        self.distrust(self.select(|atom| self.domain(atom).is_some_and(is_stray)));
    }

    fn distrust(&mut self, atoms: Vec<u32>) {
        atoms.into_iter().for_each(|atom| self.states[atom as usize].flags &= !State::TRUSTED);
    }
}
