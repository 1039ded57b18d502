//! How far a motion is from a local affine one (Falk and Langer 1998).

use std::collections::HashMap;

use nital_core::neighbors::{Neighbor, NeighborSearch, Query};
use nital_core::{Frame, Matrix, Result, Vector, ensure, invalid};

/// What is left of each of `changes`, one for each bond, after the best linear map of the bonds.
pub fn non_affine_parts(bonds: &[Neighbor], mut changes: Vec<Vector>) -> Vec<Vector> {
    let spread: Matrix = bonds.iter().map(|bond| bond.vector * bond.vector.transpose()).sum();
    let moment: Matrix =
        bonds.iter().zip(&changes).map(|(bond, change)| change * bond.vector.transpose()).sum();
    // Bonds in one plane or line leave the map partly free.
    let is_solid = spread.determinant() > 1e-9 * spread.trace().powi(3);
    let inverse = if is_solid {
        spread.try_inverse()
    } else {
        spread.pseudo_inverse(1e-9 * spread.trace()).ok()
    };
    let map = moment * inverse.unwrap_or_default();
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
