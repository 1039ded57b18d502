//! What the classic descriptors say of a frame's atoms, to set beside their classes.

use nital_core::neighbors::{Neighbor, NeighborSearch, Query};
use nital_core::{Cell, Frame, Result, Vector};
pub use nital_descriptors::Structure;
use nital_descriptors::{ackland_jones, cna, plain_steinhardt};
use rayon::prelude::*;

/// The most grid cells along an axis, when the atoms near a few others are looked for.
const GRID: usize = 128;

#[derive(Clone, Copy, Default)]
pub struct ClassicLabels {
    pub cna: Structure,
    pub ackland_jones: Structure,
    /// Over the twelve nearest atoms.
    pub q6: f32,
}

fn labeller() -> impl Fn(&[Neighbor]) -> ClassicLabels + Sync {
    let q6 = plain_steinhardt(6);
    move |near| ClassicLabels {
        cna: cna::adaptive(near),
        ackland_jones: ackland_jones(near),
        q6: q6(&near[..near.len().min(12)]) as f32,
    }
}

/// The labels of all atoms, of which those that are not `is_wanted` keep the default.
pub fn of_atoms(
    frame: &Frame,
    is_wanted: impl Fn(usize) -> bool + Sync,
) -> Result<Vec<ClassicLabels>> {
    let label = labeller();
    NeighborSearch::of(frame)?.map(Query::Nearest(cna::NEIGHBORS), |row, near| {
        match is_wanted(row) {
            true => label(near),
            false => ClassicLabels::default(),
        }
    })
}

/// The positions in the cells of a coarse grid around some atoms, which include all within `reach`.
fn positions_near(frame: &Frame, rows: &[usize], reach: f64) -> Vec<Vector> {
    let cell = frame.cell.unwrap_or_else(|| Cell::enclosing(None, &frame.positions, reach));
    let sides =
        cell.thickness().map(|thickness| (thickness / reach).floor().clamp(1.0, GRID as f64));
    let inverse = cell.inverse();
    let grid_cell = |position: &Vector, step: [i32; 3]| {
        let along = (inverse * position).component_mul(&sides);
        let index = |axis: usize| {
            let truncated = along[axis] as i32;
            let floor = truncated - i32::from(f64::from(truncated) > along[axis]);
            floor.wrapping_add(step[axis]).rem_euclid(sides[axis] as i32) as usize
        };
        (index(0) * GRID + index(1)) * GRID + index(2)
    };
    let mut is_wanted = vec![false; GRID.pow(3)];
    for &row in rows {
        for near in 0..27 {
            let step = [near % 3 - 1, near / 3 % 3 - 1, near / 9 - 1];
            is_wanted[grid_cell(&frame.positions[row], step)] = true;
        }
    }
    let all = frame.positions.par_iter().copied();
    all.filter(|position| is_wanted[grid_cell(position, [0; 3])]).collect()
}

/// The labels of a few atoms of a large frame, whose neighbours are within `reach`. A search of
/// the whole frame would cost far more.
pub fn of_few_atoms(frame: &Frame, rows: &[usize], reach: f64) -> Result<Vec<ClassicLabels>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let search = NeighborSearch::new(&positions_near(frame, rows, reach), frame.cell.as_ref())?;
    let places: Vec<Vector> = rows.iter().map(|&row| frame.positions[row]).collect();
    let label = labeller();
    // The nearest atom to each place is the one that is there.
    search.map_points(&places, Query::Nearest(cna::NEIGHBORS + 1), |_, near| label(&near[1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_atoms_get_the_labels_that_they_have_among_all() {
        let (cell, mut positions) = nital_core::lattice::Lattice::Fcc.block(3.6, [7; 3]);
        positions.remove(0);
        positions.iter_mut().for_each(|position| *position -= Vector::repeat(40.3));
        let frame = Frame::from_elements(Some(cell), positions, &["Cu"], [0; 1371]);
        let all = of_atoms(&frame, |_| true).unwrap();
        let rows = [0, 1, 2, 700, 1370];
        let few = of_few_atoms(&frame, &rows, 4.8).unwrap();
        let structures = |labels: &ClassicLabels| labels.cna as u8;
        assert_eq!(
            few.iter().map(structures).collect::<Vec<_>>(),
            rows.map(|row| structures(&all[row]))
        );
        assert_eq!(
            [few[0].cna as u8, few[3].cna as u8],
            [Structure::Other as u8, Structure::Fcc as u8]
        );
    }
}
