//! Exchanges of elements against the energies of all arrangements.

use std::collections::BTreeMap;

use nital_core::lattice::Lattice;
use nital_core::units::BOLTZMANN;
use nital_core::{Cell, Vector, random};
use nital_sim::dynamics::{Dynamics, DynamicsSettings, State};
use nital_sim::swaps::{Sites, Swapper, WholeEnergy};
use nital_sim::{Potential, Precision, System, Wanted};

struct Alloy {
    system: System,
    sites: Vec<Vector>,
    cell: Option<Cell>,
}

impl Alloy {
    /// On rattled fcc sites, so that no two arrangements are alike. `kinds` repeat.
    fn new(
        potential: &str,
        symbols: &[&str],
        kinds: &[usize],
        repeats: [usize; 3],
        periodic: bool,
    ) -> Alloy {
        let symbols: Vec<String> = symbols.iter().map(|symbol| symbol.to_string()).collect();
        let potential = Potential::load(potential).unwrap().select(&symbols).unwrap();
        let (cell, mut sites) = Lattice::Fcc.block(3.9, repeats);
        let random = &mut random::stream(1, &[]);
        sites.iter_mut().for_each(|site| *site += random::normal_vector(random) * 0.08);
        let kinds = kinds.iter().copied().cycle().take(sites.len()).collect();
        Alloy {
            system: System::new(potential, kinds, periodic).unwrap(),
            sites,
            cell: periodic.then_some(cell),
        }
    }

    fn energy(&self, kinds: &[usize]) -> f64 {
        let system = System { kinds: kinds.to_vec(), ..self.system.clone() };
        let mut forces = self.sites.clone();
        let totals = system.calculator(Precision::Double).compute(
            &self.sites,
            self.cell.as_ref(),
            &mut forces,
            Wanted::ENERGY,
        );
        totals.unwrap().energy
    }

    /// The exact chance of each arrangement of its atoms.
    fn boltzmann(&self, temperature: f64) -> BTreeMap<Vec<usize>, f64> {
        let (elements, count) = (self.system.potential.elements.len(), self.sites.len() as u32);
        let sorted = |mut kinds: Vec<usize>| {
            kinds.sort_unstable();
            kinds
        };
        let all = (0..elements.pow(count)).map(|code| {
            (0..count).map(|site| code / elements.pow(site) % elements).collect::<Vec<_>>()
        });
        let start = self.energy(&self.system.kinds);
        let mut weights: BTreeMap<_, _> = all
            .filter(|kinds| sorted(kinds.clone()) == sorted(self.system.kinds.clone()))
            .map(|kinds| {
                (kinds.clone(), ((start - self.energy(&kinds)) / (BOLTZMANN * temperature)).exp())
            })
            .collect();
        let total: f64 = weights.values().sum();
        weights.values_mut().for_each(|weight| *weight /= total);
        weights
    }
}

#[test]
fn arrangements_come_with_their_boltzmann_weights() {
    const ROUNDS: usize = 200_000;
    let thin =
        Alloy::new("Zhou2004", &["Cu", "Ag", "Al"], &[0, 0, 0, 0, 0, 1, 1, 2], [1, 1, 2], true);
    let cluster = Alloy::new("AgCu-Baletto2003", &["Ag", "Cu"], &[0, 1], [1, 1, 2], false);
    for (alloy, is_local) in [(&thin, true), (&cluster, true), (&cluster, false)] {
        let Alloy { system, sites, cell } = alloy;
        let mut swapper = match is_local {
            true => Swapper::new(system, sites, cell.as_ref()).unwrap(),
            false => Swapper::with_energy(system, Box::new(WholeEnergy::new(system))).unwrap(),
        };
        let exact = alloy.boltzmann(1200.0);
        let mut errors = exact.clone();
        let mut positions = sites.clone();
        let random = &mut random::stream(2, &[]);
        for _ in 0..ROUNDS {
            swapper.run(&mut positions, cell.as_ref(), 1200.0, 2, random).unwrap();
            let kind_on =
                |site: &Vector| system.kinds[positions.iter().position(|at| at == site).unwrap()];
            *errors.get_mut(&sites.iter().map(kind_on).collect::<Vec<_>>()).unwrap() -=
                1.0 / ROUNDS as f64;
        }
        let distance = errors.values().map(|error| error.abs()).sum::<f64>() / 2.0;
        let from_uniform: f64 =
            exact.values().map(|weight| (weight - 1.0 / exact.len() as f64).abs() / 2.0).sum();
        assert!(distance < 0.025 && from_uniform > 0.15, "{distance} {from_uniform}");
    }
}

#[test]
fn a_local_change_is_that_of_the_whole_energy() {
    for alloy in [
        Alloy::new("Zhou2004", &["Cu", "Ag", "Al"], &[0, 1, 2], [1, 2, 5], true),
        Alloy::new("CuZr-Borovikov2016", &["Cu", "Zr"], &[0, 1, 0], [4, 4, 4], true),
        Alloy::new("AgCu-Baletto2003", &["Ag", "Cu"], &[0, 1, 0], [2, 2, 2], false),
    ] {
        let Alloy { system, sites: positions, cell } = &alloy;
        let mut energy =
            system.potential.force_field().swap_energy(system, positions, cell.as_ref()).unwrap();
        let mut sites = Sites { positions, cell: cell.as_ref(), kinds: &mut system.kinds.clone() };
        energy.prepare(&sites, [0, 1]).unwrap();
        for (index, pair) in [[0, 1], [3, 4], [6, 28], [9, 10], [1, 4]].into_iter().enumerate() {
            let before = alloy.energy(sites.kinds);
            let change = energy.exchange(&mut sites, pair, &mut Vec::new()).unwrap();
            assert!((alloy.energy(sites.kinds) - before - change).abs() < 2e-5, "{pair:?}");
            if index == 1 {
                sites.kinds.swap(pair[0], pair[1]);
                energy.undo();
            }
        }
        // Detailed balance needs estimates that do not depend on the way to an arrangement.
        let followed: Vec<f64> = (0..positions.len()).map(|site| energy.estimate(site)).collect();
        energy.prepare(&sites, [0, 1]).unwrap();
        assert!(
            followed
                .iter()
                .enumerate()
                .all(|(site, value)| (energy.estimate(site) - value).abs() < 1e-4)
        );
    }
}

#[test]
fn forces_follow_the_atoms_that_dynamics_swaps() {
    let Alloy { system, sites, cell } =
        Alloy::new("Zhou2004", &["Ag", "Au"], &[0, 1], [4, 4, 4], true);
    let settings = DynamicsSettings { temperature: Some(600.0), ..Default::default() };
    let state = State::thermal(&system, &settings, sites, cell, 600.0, 1).unwrap();
    let mut dynamics =
        Dynamics::new(&system, &settings, state, 0, 1).unwrap().with_swaps().unwrap();
    dynamics.advance(200).unwrap();
    assert!(dynamics.swaps() > 10 && dynamics.observe().unwrap().force_error < 1e-4);
}
