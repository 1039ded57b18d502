//! How far a motion is from a local affine one (Falk and Langer 1998).

use std::collections::HashMap;

use nital_core::neighbors::{Neighbor, NeighborSearch, Query};
use nital_core::{Cell, Frame, Matrix, Result, Vector, ensure, invalid};

/// What is left of each of `changes`, one for each bond, after the best linear map of the bonds.
pub fn non_affine_parts(bonds: &[Neighbor], mut changes: Vec<Vector>) -> Vec<Vector> {
    let spread: Matrix = bonds.iter().map(|bond| bond.vector * bond.vector.transpose()).sum();
    let moment: Matrix =
        bonds.iter().zip(&changes).map(|(bond, change)| change * bond.vector.transpose()).sum();
    // Bonds in one plane or line leave the map partly free.
    let is_solid = spread.determinant() > 1e-9 * spread.trace().powi(3);
    let inverse = spread.try_inverse().filter(|_| is_solid).unwrap_or_else(|| {
        spread.pseudo_inverse(1e-9 * spread.trace()).expect("a sum of squares is not negative")
    });
    let map = moment * inverse;
    changes.iter_mut().zip(bonds).for_each(|(change, bond)| *change -= map * bond.vector);
    changes
}

/// D²min in Å² for each atom of `frame`: the least Σ |d − J d₀|² over its neighbours within
/// `cutoff` in `reference`, not divided by their number. Atoms are matched by id.
pub fn d2min(frame: &Frame, reference: &Frame, cutoff: f64) -> Result<Vec<f64>> {
    ensure!(frame.periodic() == reference.periodic(), "the reference is periodic along other axes");
    let rows: HashMap<i64, usize> = frame.ids.iter().copied().zip(0..).collect();
    ensure!(
        frame.len() == reference.len(),
        "the reference has {} atoms, not {}",
        reference.len(),
        frame.len()
    );
    let row_of = |id: &i64| {
        rows.get(id).copied().ok_or_else(|| invalid!("atom {id} of the reference is missing"))
    };
    let rows = reference.ids.iter().map(row_of).collect::<Result<Vec<usize>>>()?;
    let cell = frame.cell.filter(|cell| cell.periodic.contains(&true)).map(|cell| cell.reduced());
    let nearest_image = |vector: Vector| {
        cell.map_or(vector, |cell| {
            let images = (cell.inverse() * vector)
                .zip_map(&Vector::from(cell.periodic.map(f64::from)), |part, periodic| {
                    part.round() * periodic
                });
            vector - cell.vectors * images
        })
    };
    let values = NeighborSearch::of(reference)?.map(Query::Within(cutoff), |atom, near| {
        let change = |near: &Neighbor| {
            nearest_image(
                frame.positions[rows[near.index]] - frame.positions[rows[atom]] - near.vector,
            )
        };
        non_affine_parts(near, near.iter().map(change).collect())
            .iter()
            .map(Vector::norm_squared)
            .sum::<f64>()
    })?;
    let mut ordered = vec![0.0; frame.len()];
    rows.iter().zip(values).for_each(|(&row, value)| ordered[row] = value);
    Ok(ordered)
}

/// Refuses two frames whose rows are plainly not the same atoms. Without ids of their own, atoms
/// are matched by row, and LAMMPS does not keep its rows in order.
pub(crate) fn check_correspondence(frame: &Frame, reference: &Frame, cutoff: f64) -> Result<()> {
    let is_by_row = |frame: &Frame| frame.ids.iter().copied().eq(1..=frame.len() as i64);
    if !(is_by_row(frame) && is_by_row(reference) && frame.len() == reference.len()) {
        return Ok(());
    }
    let shorten = frame.cell.unwrap_or_else(|| Cell::enclosing(None, &[], 0.0)).shortener();
    let counts = NeighborSearch::of(reference)?.map(Query::Within(cutoff), |atom, near| {
        let is_torn = |near: &&Neighbor| {
            shorten(frame.positions[near.index] - frame.positions[atom] - near.vector).norm()
                > cutoff
        };
        [near.iter().filter(is_torn).count(), near.len()]
    })?;
    let [torn, bonds] = [0, 1].map(|which| counts.iter().map(|count| count[which]).sum::<usize>());
    ensure!(
        3 * torn <= bonds,
        "{}% of the reference's neighbours are far apart here, so its rows are not the same atoms; write both files with the column `id`",
        100 * torn / bonds
    );
    Ok(())
}
