//! The search against a plain loop over all pairs and images.

use nital_core::lattice::Lattice;
use nital_core::neighbors::{Blocks, Neighbor, NeighborSearch, Query};
use nital_core::random::{self, Random};
use nital_core::{Cell, Matrix, Vector, simd};
use rand::RngExt;

/// Sorted distances from `atom` to everything within seven cells each way.
fn all_distances(positions: &[Vector], cell: &Cell, atom: usize) -> Vec<f64> {
    let range = |axis: usize| if cell.periodic[axis] { -7..=7 } else { 0..=0 };
    let mut distances = Vec::new();
    for a in range(0) {
        for b in range(1) {
            for c in range(2) {
                let shift = cell.vectors * Vector::new(a.into(), b.into(), c.into());
                distances
                    .extend(positions.iter().map(|other| (other + shift - positions[atom]).norm()));
            }
        }
    }
    distances.retain(|&distance| distance > 0.0 && distance < 40.0);
    distances.sort_by(f64::total_cmp);
    distances
}

fn expected_count(query: Query, all: &[f64]) -> usize {
    let within = |cutoff: f64| all.partition_point(|&distance| distance < cutoff);
    let sum = |count: usize| all[..count].iter().sum::<f64>();
    match query {
        Query::Nearest(count) => count.min(all.len()),
        Query::Within(cutoff) => within(cutoff),
        Query::Adaptive { nearest, factor } => {
            let nearest = nearest.min(all.len());
            within(factor * sum(nearest) / nearest as f64)
        }
        Query::SolidAngle => {
            (3..all.len()).find(|&m| sum(m) / (m as f64 - 2.0) < all[m]).unwrap_or(all.len())
        }
    }
}

/// A gas in a tilted, possibly thin cell, and the same gas scattered over the images of a
/// wildly skewed choice of that cell.
fn random_system(random: &mut Random) -> [(Cell, Vec<Vector>); 2] {
    let edges = Vector::from_fn(|_, _| random.random_range(2.0..9.0));
    let tilt = Matrix::identity() + Matrix::from_fn(|_, _| random.random_range(-0.2..0.2));
    let vectors = random::rotation(random) * tilt * Matrix::from_diagonal(&edges);
    let periodic = [0; 3].map(|_| random.random_bool(0.7));
    let cell = Cell::new(vectors, random::normal_vector(random), periodic).unwrap();
    let atoms = random.random_range(1..60).max((cell.volume() / 30.0) as usize);
    let inside: Vec<Vector> =
        (0..atoms).map(|_| vectors * Vector::from_fn(|_, _| random.random())).collect();
    let mut whole =
        |axis: usize| if periodic[axis] { f64::from(random.random_range(-9..9)) } else { 0.0 };
    let scattered =
        inside.iter().map(|x| x + vectors * Vector::from_fn(|axis, _| whole(axis))).collect();
    let skew = Matrix::from_fn(|row, column| match row < column && periodic[column] {
        true => whole(row),
        false => f64::from(row == column),
    });
    [(cell, inside), (Cell::new(vectors * skew, cell.origin, periodic).unwrap(), scattered)]
}

#[test]
fn every_query_matches_brute_force_in_any_cell_on_every_level() {
    for case in 0..40 {
        let [(cell, inside), (skewed, scattered)] = random_system(&mut random::stream(1, &[case]));
        let expected: Vec<_> =
            (0..inside.len()).map(|atom| all_distances(&inside, &cell, atom)).collect();
        for level in simd::levels() {
            let search = NeighborSearch::new(&scattered, Some(&skewed)).unwrap().with_level(level);
            for query in [
                Query::Nearest(14),
                Query::Nearest(40),
                Query::Within(4.5),
                Query::SHELL,
                Query::SolidAngle,
            ] {
                if query == Query::Nearest(40) && cell.periodic.contains(&false) {
                    continue; // Reaches past the images that the plain loop visits.
                }
                let lists = search.map(query, |_, near| near.to_vec()).unwrap();
                for (atom, mut list) in lists.into_iter().enumerate() {
                    assert_eq!(list, search.around(atom, &scattered[atom], query).unwrap());
                    if let Query::Within(_) = query {
                        list.sort_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
                    }
                    assert_eq!(
                        list.len(),
                        expected_count(query, &expected[atom]),
                        "case {case}, {query:?}"
                    );
                    for (near, distance) in list.iter().zip(&expected[atom]) {
                        assert!(
                            (near.distance() - distance).abs() < 1e-7,
                            "case {case}, {query:?}"
                        );
                        let images =
                            cell.inverse() * (inside[atom] + near.vector - inside[near.index]);
                        assert!((images - images.map(f64::round)).norm() < 1e-8);
                    }
                }
            }
        }
    }
}

#[test]
fn a_one_atom_cell_has_its_full_shell() {
    let cell = Cell::periodic(Matrix::new(0.0, 2.0, 2.0, 2.0, 0.0, 2.0, 2.0, 2.0, 0.0));
    let search = NeighborSearch::new(&[Vector::zeros()], Some(&cell)).unwrap();
    assert_eq!(search.map(Query::SHELL, |_, near| near.len()).unwrap(), [12]);
}

#[test]
fn a_stray_atom_has_no_shell_and_disturbs_no_other() {
    let (_, mut positions) = Lattice::Fcc.block(3.6, [8; 3]);
    let count = |positions: &[Vector]| {
        let search = NeighborSearch::new(positions, None).unwrap();
        search.map(Query::SHELL, |_, near| near.len()).unwrap()
    };
    let mut expected = count(&positions);
    positions.push(Vector::new(3e8, -1e7, 5.0));
    expected.push(0);
    assert_eq!(count(&positions), expected);
}

#[test]
fn coincident_atoms_are_refused() {
    let search = NeighborSearch::new(&vec![Vector::zeros(); 200_000], None).unwrap();
    let error = search.map(Query::SHELL, |_, _| ()).unwrap_err();
    assert!(error.to_string().contains("same place"), "{error}");
}

#[test]
fn flat_and_vanishing_cells_are_refused_unless_open() {
    let cell = |c: f64, periodic| {
        Cell::new(Matrix::from_diagonal(&Vector::new(5.0, 5.0, c)), Vector::zeros(), periodic)
    };
    assert!(cell(0.0, [true; 3]).is_err());
    assert!(cell(1e-4, [true; 3]).is_err());
    assert_eq!(cell(0.0, [true, true, false]).unwrap().volume(), 25.0);
}

#[test]
fn the_bare_lists_hold_the_nearest_atoms_on_every_level() {
    const REACH: f64 = 5.0;
    for case in 0..20 {
        let mut random = random::stream(2, &[case]);
        let tilt = Matrix::identity() + Matrix::from_fn(|_, _| random.random_range(-0.1..0.1));
        let periodic = [0; 3].map(|_| random.random_bool(0.7));
        let cell = Cell::new(tilt * 15.0, Vector::zeros(), periodic).unwrap();
        let atoms = random.random_range(1..400);
        let positions: Vec<Vector> =
            (0..atoms).map(|_| cell.vectors * Vector::from_fn(|_, _| random.random())).collect();
        let shortest = cell.shortener();
        let distance =
            |from: u32, to: u32| shortest(positions[to as usize] - positions[from as usize]).norm();
        for level in simd::levels() {
            let search = NeighborSearch::new(&positions, Some(&cell)).unwrap().with_level(level);
            let (rows, lists) = search.nearest_lists(REACH).unwrap();
            for (&row, list) in rows.iter().zip(lists) {
                let sorted = |others: &mut dyn Iterator<Item = u32>| {
                    let mut distances: Vec<f64> = others
                        .filter(|&other| other != row)
                        .map(|other| distance(row, other))
                        .collect();
                    distances.sort_by(f64::total_cmp);
                    distances
                };
                let found = sorted(&mut list.iter().map(|&place| rows[place as usize]));
                let mut expected = sorted(&mut (0..atoms));
                expected.retain(|&distance| distance < REACH);
                expected.truncate(list.len());
                assert_eq!(found.len(), expected.len(), "case {case}");
                assert!(
                    found
                        .iter()
                        .zip(expected)
                        .all(|(found, expected)| (found - expected).abs() < 2e-3),
                    "case {case}"
                );
            }
        }
    }
}

#[test]
fn any_point_finds_its_nearest_atom() {
    for case in 0..20 {
        let mut random = random::stream(3, &[case]);
        let [(cell, inside), (skewed, scattered)] = random_system(&mut random);
        let point = cell.vectors * Vector::from_fn(|_, _| random.random());
        let search = NeighborSearch::new(&scattered, Some(&skewed)).unwrap();
        let found = search
            .map_points(&[point, inside[0]], Query::Nearest(1), |_, near| near[0].distance())
            .unwrap();
        // Among its neighbours here are the point's own images, which are no atoms.
        let own_images = all_distances(&[point], &cell, 0);
        let mut to_atoms = all_distances(&[&[point], &inside[..]].concat(), &cell, 0);
        to_atoms.retain(|distance| !own_images.contains(distance));
        assert!((found[0] - to_atoms[0]).abs() < 1e-7 && found[1] < 1e-7, "case {case}");
    }
}

#[test]
fn blocks_meet_each_pair_once() {
    const REACH: f64 = 5.0;
    let random = &mut random::stream(2, &[]);
    let (slab, mut sites) = Lattice::Fcc.block(3.6, [1, 12, 12]);
    sites.iter_mut().for_each(|position| *position += random::normal_vector(random) * 0.3);
    let mut with_strays = sites.clone();
    with_strays.extend([Vector::x() * 1e8, Vector::x() * (1e8 + 3.0), Vector::y() * -64.0]);
    let mut cases = vec![(Some(slab), sites), (None, with_strays)];
    cases.extend(
        (0..20).flat_map(|_| random_system(random)).map(|(cell, atoms)| (Some(cell), atoms)),
    );
    for ((cell, positions), size) in cases.iter().flat_map(|case| [(case, 8), (case, 16)]) {
        let blocks = Blocks::new(positions, cell.as_ref(), size).unwrap();
        let mut found = vec![Vec::new(); positions.len()];
        for patch in blocks.patches(64, REACH).unwrap() {
            for (block, range) in patch.blocks.clone().zip(patch.starts.windows(2)) {
                for meeting in &patch.meetings[range[0]..range[1]] {
                    let (atom, center) = blocks.atom(block * size + usize::from(meeting.atom));
                    let (other, image) = patch.members[usize::from(meeting.member)];
                    for lane in (0..size).filter(|lane| meeting.lanes >> lane & 1 == 1) {
                        let (other, place) = blocks.atom(other as usize * size + lane);
                        let shift = blocks.vectors() * Vector::from(image.map(f64::from));
                        let distance = (place + shift - center).norm();
                        assert!(distance < REACH + 0.002);
                        if distance < REACH {
                            found[atom].push(other);
                            found[other].push(atom);
                        }
                    }
                }
            }
        }
        let search = NeighborSearch::new(positions, cell.as_ref()).unwrap();
        let rows = |_, near: &[Neighbor]| near.iter().map(|near| near.index).collect::<Vec<_>>();
        let mut expected = search.map(Query::Within(REACH), rows).unwrap();
        expected.iter_mut().chain(&mut found).for_each(|rows| rows.sort_unstable());
        assert_eq!(found, expected);
    }
}
