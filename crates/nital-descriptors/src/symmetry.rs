//! The order of a cluster's point group.

use nital_core::{Matrix, Vector};

/// How many rotations and reflections map every atom to within `tolerance` of one of its kind.
/// A linear cluster has infinitely many; it gets 2 if its ends are alike, and otherwise 1.
pub fn point_group_order(positions: &[Vector], kinds: &[usize], tolerance: f64) -> usize {
    let center = positions.iter().sum::<Vector>() / positions.len() as f64;
    let points: Vec<Vector> = positions.iter().map(|position| position - center).collect();
    let radii: Vec<f64> = points.iter().map(Vector::norm).collect();
    let mut by_radius: Vec<usize> = (0..points.len()).collect();
    by_radius.sort_by(|&a, &b| radii[a].total_cmp(&radii[b]));
    // The atoms that each atom could be mapped to.
    let alike = |a: usize| {
        let first = by_radius.partition_point(|&b| radii[b] <= radii[a] - tolerance);
        let shell =
            by_radius[first..].iter().copied().take_while(|&b| radii[b] < radii[a] + tolerance);
        shell.filter(|&b| kinds[a] == kinds[b]).collect()
    };
    let partners: Vec<Vec<usize>> = (0..points.len()).map(alike).collect();
    let is_symmetry = |map: &Matrix| {
        points.iter().zip(&partners).all(|(point, partners)| {
            let image = map * point;
            partners
                .iter()
                .any(|&other| (image - points[other]).norm_squared() < tolerance * tolerance)
        })
    };
    // Two atoms far from the centre and from each other's line fix an operation most precisely.
    let farthest = |size: &dyn Fn(usize) -> f64| {
        (0..points.len())
            .max_by(|&a, &b| size(a).total_cmp(&size(b)))
            .filter(|&atom| size(atom) > tolerance)
    };
    let Some(first) = farthest(&|atom| radii[atom]) else { return 1 };
    let Some(second) = farthest(&|atom| points[atom].cross(&points[first]).norm() / radii[first])
    else {
        return 1 + usize::from(is_symmetry(&-Matrix::identity()));
    };
    let axes = |a: usize, b: usize, handedness: f64| {
        let (along, normal) = (points[a].normalize(), points[a].cross(&points[b]).normalize());
        Matrix::from_columns(&[along, normal.cross(&along), normal * handedness])
    };
    let (from, apart) =
        (axes(first, second, 1.0).transpose(), (points[first] - points[second]).norm());
    let images =
        partners[first].iter().flat_map(|&a| partners[second].iter().map(move |&b| (a, b)));
    let congruent = images.filter(|&(a, b)| {
        a != b && ((points[a] - points[b]).norm() - apart).abs() < 2.0 * tolerance
    });
    congruent
        .flat_map(|(a, b)| [1.0, -1.0].map(|handedness| axes(a, b, handedness) * from))
        .filter(is_symmetry)
        .count()
        .max(1)
}
