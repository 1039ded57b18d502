//! Derivatives against finite differences, and the kernels against the plain calculator.

use std::fmt::Write;

use nital_core::lattice::Lattice;
use nital_core::{Cell, Matrix, Vector, random, simd};
use nital_sim::embedded::{Cluster, Curves, EmbeddedAtoms, Exact, bulk};
use nital_sim::{
    Calculator, DifferenceHessian, Hessian, Potential, Precision, System, Totals, Wanted, max_norm,
};
use rand::RngExt;

/// A smooth `eam.fs` table in which no two densities are alike.
fn asymmetric() -> Potential {
    let mut text = "\n\n\n2 Ni Al\n2000 0.02 2000 0.0026 5.0\n".to_owned();
    let radial = |function: &dyn Fn(f64) -> f64| -> String {
        (0..2000)
            .map(|index| f64::from(index) * 0.0026)
            .map(|r| format!("{}\n", function(r) * (1.0 - r / 5.0).max(0.0).powi(4)))
            .collect()
    };
    for element in [1.0, 2.0] {
        text += "28 58.7 3.5 fcc\n";
        (0..2000)
            .map(|index| f64::from(index) * 0.02)
            .for_each(|rho| writeln!(text, "{}", 0.01 * element * rho * rho - rho).unwrap());
        text += &(radial(&|r| 3.0 * element + r) + &radial(&|r| 7.0 - element * r / 2.0));
    }
    (1..4).for_each(|pair| text += &radial(&|r| r * f64::from(pair) * (9.0 - 3.0 * r)));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Potential::load(file.path().to_str().unwrap()).unwrap()
}

struct Case {
    system: System,
    positions: Vec<Vector>,
    cell: Option<Cell>,
}

impl Case {
    /// A rattled random alloy in a tilted, rotated cell, with some atoms outside it.
    fn new(
        potential: &Potential,
        constant: f64,
        repeats: [usize; 3],
        periodic: [bool; 3],
        seed: u64,
    ) -> Case {
        let random = &mut random::stream(seed, &[]);
        let (cell, sites) = Lattice::Fcc.block(constant, repeats);
        let distortion = random::rotation(random)
            * (Matrix::identity() + Matrix::from_fn(|_, _| random.random_range(-0.04..0.04)));
        let cell =
            Cell::new(distortion * cell.vectors, random::normal_vector(random), periodic).unwrap();
        let mut place = |site| {
            let images = Vector::from_fn(|axis, _| {
                f64::from(periodic[axis]) * f64::from(random.random_range(-2..3))
            });
            distortion * site
                + 0.02 * constant * random::normal_vector(random)
                + cell.vectors * images
        };
        let positions: Vec<Vector> = sites.iter().map(&mut place).collect();
        let kinds =
            positions.iter().map(|_| random.random_range(0..potential.elements.len())).collect();
        let is_periodic = periodic.contains(&true);
        Case {
            system: System::new(potential.clone(), kinds, is_periodic).unwrap(),
            positions,
            cell: is_periodic.then_some(cell),
        }
    }

    fn atoms(&self) -> EmbeddedAtoms {
        EmbeddedAtoms::of(&self.system).unwrap()
    }

    fn bulk(&self, precision: Precision, level: simd::Level) -> Box<dyn Calculator> {
        let plain = Box::new(Exact::new(&self.atoms()));
        bulk::calculator(Curves::new(&self.atoms(), None), precision, level, plain)
    }

    /// After a move by `step` × `direction` and a deformation by 1 + `step` × `gradient`.
    fn displaced(
        &self,
        calculator: &mut dyn Calculator,
        direction: &[Vector],
        gradient: &Matrix,
        step: f64,
    ) -> (Totals, Vec<Vector>) {
        let deformation = Matrix::identity() + gradient * step;
        let positions: Vec<Vector> =
            self.positions.iter().zip(direction).map(|(x, d)| deformation * x + d * step).collect();
        let cell = self.cell.map(|cell| Cell { vectors: deformation * cell.vectors, ..cell });
        let mut forces = positions.clone();
        (calculator.compute(&positions, cell.as_ref(), &mut forces, Wanted::ALL).unwrap(), forces)
    }

    /// The slopes of the energy and of its gradient along such a move.
    fn differentiate(&self, direction: &[Vector], gradient: &Matrix) -> (f64, Vec<Vector>) {
        const STEP: f64 = 1e-5;
        let [before, after] = [-STEP, STEP]
            .map(|step| self.displaced(&mut Exact::new(&self.atoms()), direction, gradient, step));
        (
            (after.0.energy - before.0.energy) / (2.0 * STEP),
            before.1.iter().zip(after.1).map(|(a, b)| (a - b) / (2.0 * STEP)).collect(),
        )
    }

    fn random_direction(&self, seed: u64) -> Vec<Vector> {
        let random = &mut random::stream(seed, &[9]);
        self.positions.iter().map(|_| random::normal_vector(random)).collect()
    }
}

fn distance(a: &[Vector], b: &[Vector]) -> f64 {
    max_norm(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>())
}

fn potentials() -> Vec<(Potential, f64)> {
    let named = [
        ("CuZr-Borovikov2016", 4.2),
        ("Ni-Adams1989", 3.52),
        ("AgCu-Baletto2003", 3.9),
        ("Ag-SuttonChen1990", 4.09),
        ("lj", 1.6),
    ];
    named
        .into_iter()
        .map(|(name, constant)| (Potential::load(name).unwrap(), constant))
        .chain([(asymmetric(), 3.7)])
        .collect()
}

fn cases(shapes: &[([usize; 3], [bool; 3])]) -> Vec<Case> {
    let mut cases = Vec::new();
    for (potential, constant) in potentials() {
        let suits = |shape: &&([usize; 3], [bool; 3])| {
            potential.force_field().cutoff().unwrap().is_finite() || shape.1 == [false; 3]
        };
        cases.extend(
            shapes
                .iter()
                .filter(suits)
                .zip(1..)
                .map(|(shape, seed)| Case::new(&potential, constant, shape.0, shape.1, seed)),
        );
    }
    cases
}

#[test]
fn forces_virials_and_hessians_match_finite_differences() {
    for case in
        cases(&[([2, 2, 2], [false; 3]), ([1, 2, 3], [true; 3]), ([2, 1, 2], [true, false, true])])
    {
        let name = &case.system.potential.name;
        let (direction, still) =
            (case.random_direction(1), vec![Vector::zeros(); case.positions.len()]);
        let gradient = Matrix::from_columns(&direction[..3]);
        let (totals, forces) =
            case.displaced(&mut Exact::new(&case.atoms()), &still, &gradient, 0.0);
        let hessian = case.system.hessian(&case.positions, case.cell.as_ref()).unwrap();

        let (slope, change) = case.differentiate(&direction, &Matrix::zeros());
        assert!(
            (slope + nital_sim::minimize::dot(&forces, &direction)).abs()
                < 1e-5 * (1.0 + slope.abs()),
            "{name}"
        );
        let product = hessian.product(&direction).unwrap();
        assert!(distance(&product, &change) < 2e-3 * max_norm(&change), "{name}");
        let (slope, change) = case.differentiate(&still, &gradient);
        assert!(
            (slope + totals.virial.dot(&gradient)).abs() < 1e-5 * (1.0 + slope.abs()),
            "{name}"
        );
        assert!(
            distance(&hessian.strain_coupling(&gradient).unwrap(), &change)
                < 2e-3 * max_norm(&change),
            "{name}"
        );

        let matrix = hessian.assemble().unwrap();
        assert!((&matrix - matrix.transpose()).amax() < 1e-9, "{name}");
        let assembled = matrix
            * nalgebra::DVector::from_iterator(
                3 * direction.len(),
                direction.iter().flatten().copied(),
            );
        assert!(
            distance(bytemuck::cast_slice(assembled.as_slice()), &product)
                < 1e-9 * max_norm(&product),
            "{name}"
        );
    }
}

#[test]
fn the_general_hessian_is_the_analytic_one() {
    let case = Case::new(&asymmetric(), 3.7, [2, 2, 2], [true; 3], 1);
    let analytic = case.system.hessian(&case.positions, case.cell.as_ref()).unwrap();
    let general = DifferenceHessian::new(&case.system, &case.positions, case.cell.as_ref());
    let direction = case.random_direction(1);
    let gradient = Matrix::from_columns(&direction[..3]);
    let both = |ask: &dyn Fn(&dyn Hessian) -> Vec<Vector>| (ask(&general), ask(&*analytic));
    for (general, analytic) in [
        both(&|hessian| hessian.product(&direction).unwrap()),
        both(&|hessian| hessian.strain_coupling(&gradient).unwrap()),
    ] {
        assert!(distance(&general, &analytic) < 1e-3 * max_norm(&analytic));
    }
    let whole = analytic.assemble().unwrap();
    assert!((general.assemble().unwrap() - &whole).amax() < 1e-3 * whole.amax());
}

/// Follows a path long enough for the lists to go stale, and compares with new plain calculators.
fn assert_follows(case: &Case, calculator: &mut dyn Calculator) {
    let (name, direction, atoms) =
        (&case.system.potential.name, case.random_direction(2), case.positions.len() as f64);
    let shear = Matrix::new(0.0, 2.0, 0.0, 0.0, -0.5, 0.0, 0.0, 0.0, 0.0);
    for step in [0.0, 0.01, 0.02, 0.04, 0.08] {
        let (expected, forces) =
            case.displaced(&mut Exact::new(&case.atoms()), &direction, &shear, step);
        let (got, tuned) = case.displaced(calculator, &direction, &shear, step);
        let scale = 1.0 + max_norm(&forces);
        // Borovikov's table has kinks, which a smooth piece rounds off.
        let rounded = if name.starts_with("CuZr") { 1e-3 } else { 3e-5 };
        let tolerance = scale * if calculator.rounding() < 1e-9 { 1e-10 } else { rounded };
        assert!(distance(&tuned, &forces) < tolerance, "{name}: {}", distance(&tuned, &forces));
        assert!(
            (got.energy - expected.energy).abs() < tolerance.min(3e-6 * scale) * atoms,
            "{name}: {} against {}",
            got.energy,
            expected.energy
        );
        assert!((got.virial - expected.virial).amax() < tolerance * atoms, "{name}");
    }
}

#[test]
fn the_bulk_kernel_matches_the_plain_calculator_on_every_level() {
    let shapes = [
        ([1, 1, 1], [true; 3]),
        ([1, 2, 9], [true, true, false]),
        ([7, 7, 6], [true; 3]),
        ([3, 2, 2], [false; 3]),
    ];
    for case in &cases(&shapes) {
        for level in simd::levels() {
            assert_follows(case, &mut *case.bulk(Precision::Mixed, level));
            assert_follows(case, &mut *case.bulk(Precision::Double, level));
        }
        assert_follows(case, &mut Exact::new(&case.atoms()));
    }
}

#[test]
fn the_cluster_kernel_matches_the_plain_calculator_on_every_level() {
    for case in cases(&[([1, 1, 1], [false; 3]), ([2, 2, 2], [false; 3]), ([3, 3, 3], [false; 3])])
    {
        simd::levels().into_iter().for_each(|level| {
            assert_follows(&case, &mut Cluster::new(&case.atoms()).with_level(level))
        });
    }
}

#[test]
fn a_lone_atom_and_a_close_pair_are_right_in_every_kernel() {
    for name in ["Ni-Adams1989", "AgCu-Baletto2003"] {
        let system = System::new(Potential::load(name).unwrap(), vec![0; 3], false).unwrap();
        let positions =
            vec![Vector::zeros(), Vector::new(0.6, 0.0, 0.0), Vector::new(0.0, 90.0, 0.0)];
        let case = Case { system, positions, cell: None };
        let at_rest = |calculator: &mut dyn Calculator| {
            case.displaced(calculator, &case.positions, &Matrix::zeros(), 0.0).1
        };
        let expected = at_rest(&mut Exact::new(&case.atoms()));
        assert_eq!(expected[2], Vector::zeros());
        assert!(
            distance(&at_rest(&mut *case.bulk(Precision::Mixed, simd::chosen())), &expected)
                < 1e-5 * max_norm(&expected)
        );
        assert!(
            distance(&at_rest(&mut Cluster::new(&case.atoms())), &expected)
                < 1e-5 * max_norm(&expected)
        );
    }
}
