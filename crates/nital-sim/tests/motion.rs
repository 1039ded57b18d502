//! Minimisers and dynamics against known minima and the laws of their ensembles.

use nital_core::lattice::Lattice;
use nital_core::units::BOLTZMANN;
use nital_core::{Cell, Matrix, Silent, Vector, random};
use nital_sim::dynamics::{Dynamics, DynamicsSettings, Ensemble, Observables, State};
use nital_sim::minimize::{Algorithm, CellFreedom, MinimizerSettings, minimize};
use nital_sim::{Potential, Precision, System, Wanted, stress};

fn nickel(repeats: usize) -> (System, Cell, Vec<Vector>) {
    let (cell, positions) = Lattice::Fcc.block(3.52, [repeats; 3]);
    (
        System::new(Potential::load("Ni-Adams1989").unwrap(), vec![0; positions.len()], true)
            .unwrap(),
        cell,
        positions,
    )
}

#[test]
fn every_minimiser_finds_the_lattice_that_the_potential_was_fitted_to() {
    let (system, cell, sites) = nickel(2);
    let (random, strain) = (
        &mut random::stream(1, &[]),
        Matrix::new(1.04, 0.03, 0.0, 0.0, 0.98, 0.02, 0.0, 0.0, 1.01),
    );
    let positions: Vec<Vector> =
        sites.iter().map(|site| strain * site + 0.08 * random::normal_vector(random)).collect();
    let cell = Cell::periodic(strain * cell.vectors);
    for (minimizer, pressure) in [
        (Algorithm::Lbfgs, 0.0),
        (Algorithm::Cg, 0.0),
        (Algorithm::Fire, 0.0),
        (Algorithm::Lbfgs, 5.0),
    ] {
        let settings = MinimizerSettings {
            minimizer,
            pressure,
            cell: CellFreedom::Full,
            ..Default::default()
        };
        let relaxed = minimize(&system, &positions, Some(&cell), &settings, &Silent).unwrap();
        let (cell, mut forces) = (relaxed.cell.unwrap(), positions.clone());
        let totals = system
            .calculator(Precision::Double)
            .compute(&relaxed.positions, Some(&cell), &mut forces, Wanted::ALL)
            .unwrap();
        assert!(
            (stress(&totals.virial, &cell) + Matrix::identity() * pressure).amax() < 1e-4,
            "{minimizer:?}"
        );
        if pressure == 0.0 {
            // Adams et al. fitted a = 3.52 Å and a cohesive energy of 4.45 eV.
            assert!(
                (totals.energy / 32.0 + 4.45).abs() < 1e-6
                    && (cell.volume().cbrt() - 7.04).abs() < 1e-4,
                "{minimizer:?}"
            );
        }
    }
    let hurried = MinimizerSettings { max_evaluations: 4, ..Default::default() };
    assert!(
        minimize(&system, &positions, Some(&cell), &hurried, &Silent)
            .is_err_and(|error| error.to_string().contains("did not converge"))
    );
}

fn sample(settings: &DynamicsSettings, steps: u64) -> Vec<Observables> {
    let (system, cell, positions) = nickel(4);
    let state = State::thermal(&system, settings, positions, Some(cell), 1000.0, 1).unwrap();
    let mut dynamics = Dynamics::new(&system, settings, state, steps, 1).unwrap();
    dynamics.advance(steps / 5).unwrap();
    (0..200)
        .map(|_| dynamics.advance(steps / 250).and_then(|()| dynamics.observe()).unwrap())
        .collect()
}

fn mean_and_spread(rows: &[Observables], value: impl Fn(&Observables) -> f64) -> (f64, f64) {
    let mean = rows.iter().map(&value).sum::<f64>() / rows.len() as f64;
    (
        mean,
        (rows.iter().map(|row| (value(row) - mean).powi(2)).sum::<f64>() / rows.len() as f64)
            .sqrt(),
    )
}

#[test]
fn nve_conserves_energy_to_second_order_in_the_timestep() {
    let wobble = |timestep| {
        let rows = sample(
            &DynamicsSettings { ensemble: Ensemble::Nve, timestep, ..Default::default() },
            1000,
        );
        mean_and_spread(&rows, |row| row.potential_energy + row.kinetic_energy).1
    };
    let (fine, coarse) = (wobble(0.002), wobble(0.004));
    assert!(fine < 256.0 * 1e-5 && (2.5..6.0).contains(&(coarse / fine)), "{fine} {coarse}");
}

#[test]
fn thermostats_give_the_canonical_mean_and_spread_and_the_barostat_its_pressure() {
    for ensemble in [Ensemble::Nvt, Ensemble::Langevin, Ensemble::Npt] {
        let pressure = if ensemble == Ensemble::Npt { 3.0 } else { 0.0 };
        let rows = sample(
            // A quick barostat gives enough independent volumes for their spread to be known.
            &DynamicsSettings {
                ensemble,
                pressure,
                temperature: Some(600.0),
                barostat_time: 0.2,
                ..Default::default()
            },
            15_000,
        );
        let (mean, spread) = mean_and_spread(&rows, |row| row.temperature);
        assert!((mean / 600.0 - 1.0).abs() < 0.015, "{ensemble:?}: {mean}");
        assert!(
            (spread / (600.0 * (2.0f64 / 765.0).sqrt()) - 1.0).abs() < 0.2,
            "{ensemble:?}: {spread}"
        );
        if ensemble == Ensemble::Npt {
            assert!((mean_and_spread(&rows, |row| row.pressure.unwrap()).0 - 3.0).abs() < 0.1);
            // The fluctuation of the volume gives the bulk modulus, which is near 180 GPa in nickel.
            let (volume, spread) = mean_and_spread(&rows, |row| row.volume.unwrap());
            let modulus = BOLTZMANN * 600.0 * volume / (spread * spread) * nital_core::units::GPA;
            assert!((110.0..280.0).contains(&modulus), "{modulus}");
        }
    }
}

#[test]
fn a_ramp_follows_its_line() {
    let rows = sample(
        &DynamicsSettings {
            temperature: Some(1000.0),
            final_temperature: Some(200.0),
            ..Default::default()
        },
        5000,
    );
    assert!(
        mean_and_spread(&rows, |row| row.temperature - (1000.0 - 800.0 * row.step as f64 / 5000.0))
            .0
            .abs()
            < 15.0
    );
}

#[test]
fn an_indenter_returns_an_atom_with_its_speed() {
    let system = System::new(Potential::load("Ni-Adams1989").unwrap(), vec![0], false).unwrap();
    let settings = DynamicsSettings {
        ensemble: Ensemble::Nve,
        timestep: 1e-4,
        indenters: vec!["y,above,1,-2,1000".parse().unwrap()],
        ..Default::default()
    };
    let state = State::new(vec![Vector::zeros()], None, vec![Vector::new(0.0, 3.0, 0.0)]);
    let mut dynamics = Dynamics::new(&system, &settings, state, 0, 1).unwrap();
    dynamics.advance(4000).unwrap();
    assert!((dynamics.state().velocities[0].y + 7.0).abs() < 1e-3);
}
