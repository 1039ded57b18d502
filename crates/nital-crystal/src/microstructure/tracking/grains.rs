//! Grains are matched by their place and their lattice, and keep the axes that they first had.

use std::collections::BTreeMap;

use nalgebra::Quaternion;
use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Frame, Matrix, Result, Vector};

use super::life::Register;
use super::space::Space;
use crate::detect::Labels;
use crate::microstructure::geometry::{Rotation, closeness};
use crate::microstructure::{Dislocation, Grain, Microstructure, rounded};

/// One atom in so many stands for a grain, unless that would leave fewer than the least.
const STRIDE: usize = 127;
const LEAST_SAMPLES: usize = 16;
/// The old samples around a new one that are tried.
const CANDIDATES: usize = 8;
/// How far one cell's edges may be from whole multiples of the other's. It allows a turn of 14°,
/// and the edges of a twin are thirds.
const MISFIT: f64 = 0.25;
/// An atom within 25° of its grain's orientation is in the grain's axes.
const OF_THE_GRAIN: f32 = 0.976_296;

struct Known {
    grain: Grain,
    samples: Vec<Vector>,
}

#[derive(Default)]
pub struct GrainTracker {
    known: Vec<Known>,
}

/// The new grain's edges that continue the old one's, if the two are one lattice.
fn continued_edges(new: &Grain, old: &Grain) -> Option<Matrix> {
    (new.kind == old.kind).then_some(())?;
    let edges = new.edges();
    let multiples = edges.try_inverse()? * old.edges();
    let whole = multiples.map(f64::round);
    let fits = (multiples - whole).amax() < MISFIT && whole.determinant().round() == 1.0;
    fits.then(|| edges * whole)
}

fn samples(frame: &Frame, grains: &[Grain], of_atom: &[u32]) -> Vec<Vec<Vector>> {
    let mut samples = vec![Vec::new(); grains.len()];
    let mut waits = vec![0; grains.len()];
    for (position, &id) in frame.positions.iter().zip(of_atom).filter(|(_, id)| **id > 0) {
        let grain = id as usize - 1;
        if waits[grain] == 0 {
            samples[grain].push(*position);
            waits[grain] = (grains[grain].row.atoms / LEAST_SAMPLES).clamp(1, STRIDE);
        }
        waits[grain] -= 1;
    }
    samples
}

/// Takes a line's vectors into new axes by `change`, and names them again.
fn rename(line: &mut Dislocation, grain: &Grain, change: &Matrix) {
    line.lattice_vector = (change * line.lattice_vector).map(|part| rounded(part, 6));
    let vector = line.lattice_vector.cast();
    line.segment.burgers = grain.axes.direction(&vector).name();
    let normal =
        line.plane_normal.zip(change.transpose().try_inverse()).map(|(normal, map)| map * normal);
    let plane =
        normal.and_then(|normal| grain.axes.plane(&normal.normalize().cast(), &vector, 3.0));
    line.plane_normal = plane.as_ref().map(|plane| plane.normal.cast());
    line.segment.slip_plane = plane.map(|plane| plane.name);
}

fn orientation(grain: &Grain) -> Rotation {
    let row = &grain.row;
    Rotation::new_normalize(Quaternion::new(row.qw, row.qx, row.qy, row.qz).cast())
}

/// Takes the atoms' orientations into their grains' new axes. `turns` has the old and the new
/// orientation of each grain that has changed.
fn turn_atoms(labels: &mut Labels, turns: &[Option<[Rotation; 2]>]) {
    let Some(first) = labels.real_numbers.iter().position(|(name, _)| name == "qw") else { return };
    for (row, id) in labels.grains().to_vec().into_iter().enumerate().filter(|(_, id)| *id > 0) {
        let Some([old, new]) = turns[id as usize - 1] else { continue };
        let columns = &mut labels.real_numbers[first..first + 4];
        let [w, x, y, z] = [0, 1, 2, 3].map(|part| columns[part].1[row]);
        let own = Rotation::new_unchecked(Quaternion::new(w, x, y, z));
        if closeness(&own, &old) > OF_THE_GRAIN {
            let turned = own * old.inverse() * new;
            for (column, part) in columns.iter_mut().zip([turned.w, turned.i, turned.j, turned.k]) {
                column.1[row] = part * turned.w.signum();
            }
        }
    }
}

/// Gives each grain the axes of its `parent`, and with it all that is said in those axes.
fn keep_axes(found: &mut Microstructure, labels: &mut Labels, parents: &[Option<&Grain>]) {
    let mut changes = vec![None; parents.len()];
    let mut turns = vec![None; parents.len()];
    for (index, (grain, parent)) in found.grains.iter_mut().zip(parents).enumerate() {
        let deformation = |parent: &Grain| {
            let deformation =
                continued_edges(grain, parent)? * parent.axes.cell.cast::<f64>().try_inverse()?;
            Some((parent.axes.clone(), deformation, deformation.try_inverse()? * grain.deformation))
        };
        let Some((axes, deformation, change)) = parent.and_then(deformation) else { continue };
        if (change - Matrix::identity()).amax() > 1e-4 {
            let before = orientation(grain);
            grain.axes = axes;
            grain.set_deformation(deformation);
            changes[index] = Some(change);
            turns[index] = Some([before, orientation(grain)]);
        }
    }
    for line in found.dislocations.iter_mut().chain(&mut found.boundary_dislocations) {
        let grain = line.segment.grain - 1;
        changes[grain].iter().for_each(|change| rename(line, &found.grains[grain], change));
    }
    for boundary in &mut found.boundaries {
        let axis = [&mut boundary.axis_x, &mut boundary.axis_y, &mut boundary.axis_z];
        if let (Some(change), [Some(x), Some(y), Some(z)]) = (changes[boundary.grain_a - 1], axis) {
            [*x, *y, *z] =
                (change * Vector::new(*x, *y, *z)).normalize().map(|part| rounded(part, 4)).into();
        }
    }
    turn_atoms(labels, &turns);
}

impl GrainTracker {
    /// The pairs of a new and a known grain that overlap, those that overlap most first.
    fn overlaps(
        &self,
        grains: &[Grain],
        samples: &[Vec<Vector>],
        space: &Space,
    ) -> Result<Vec<[usize; 2]>> {
        let owned = |(index, samples): (usize, &Vec<Vector>)| {
            samples.clone().into_iter().map(move |at| (index, at))
        };
        let (old_owners, old_points): (Vec<usize>, Vec<Vector>) =
            self.known.iter().map(|known| &known.samples).enumerate().flat_map(owned).unzip();
        let (owners, points): (Vec<usize>, Vec<Vector>) =
            samples.iter().enumerate().flat_map(owned).unzip();
        if old_points.is_empty() || points.is_empty() {
            return Ok(Vec::new());
        }
        let search = NeighborSearch::new(&old_points, Some(&space.cell))?;
        let choices = search.map_points(&points, Query::Nearest(CANDIDATES), |sample, near| {
            let new = owners[sample];
            let mut olds = near.iter().map(|near| old_owners[near.index]);
            Some([
                new,
                olds.find(|&old| continued_edges(&grains[new], &self.known[old].grain).is_some())?,
            ])
        })?;
        let mut votes = BTreeMap::<[usize; 2], usize>::new();
        choices.into_iter().flatten().for_each(|pair| *votes.entry(pair).or_default() += 1);
        let is_enough = |[new, old]: [usize; 2], count: usize| {
            4 * count >= samples[new].len().min(self.known[old].samples.len())
        };
        let mut pairs: Vec<_> =
            votes.into_iter().filter(|&(pair, count)| is_enough(pair, count)).collect();
        // A small grain has more than its share of samples.
        let atoms = |&([new, _], count): &([usize; 2], usize)| {
            count * grains[new].row.atoms / samples[new].len()
        };
        pairs.sort_by_key(|pair| std::cmp::Reverse(atoms(pair)));
        Ok(pairs.into_iter().map(|(pair, _)| pair).collect())
    }

    pub fn follow(
        &mut self,
        frame: &Frame,
        found: &mut Microstructure,
        labels: &mut Labels,
        space: &Space,
        register: &mut Register,
    ) -> Result<()> {
        self.known.retain(|known| {
            known.grain.row.track.and_then(|track| register.absence(track)).is_some()
        });
        self.known
            .iter_mut()
            .flat_map(|known| &mut known.samples)
            .for_each(|sample| space.carry(sample));
        let samples = samples(frame, &found.grains, labels.grains());
        let mut parents = vec![None; found.grains.len()];
        let mut is_continued = vec![false; self.known.len()];
        for [new, old] in self.overlaps(&found.grains, &samples, space)? {
            let parent = &self.known[old].grain;
            let track = &mut found.grains[new].row.track;
            // A grain that parts from another has a track of its own, and that one's axes.
            parents[new] = parents[new].or(Some(parent));
            if track.is_none() && !std::mem::replace(&mut is_continued[old], true) {
                *track = parent.row.track;
                parents[new] = Some(parent);
            }
        }
        keep_axes(found, labels, &parents);

        let mut is_continued = is_continued.into_iter();
        self.known.retain(|_| is_continued.next() == Some(false));
        for (grain, samples) in found.grains.iter_mut().zip(samples) {
            let row = &mut register.see(grain.row.track, "grain").row;
            row.family.clone_from(&grain.row.lattice);
            row.size = row.size.max(Some(grain.row.atoms));
            grain.row.track = Some(row.track);
            self.known.push(Known { grain: grain.clone(), samples });
        }
        Ok(())
    }
}
