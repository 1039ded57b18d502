//! Times a Gupta force call on 100 atoms beside a plain f64 loop with libm, for the benchmarks.

use std::hint::black_box;
use std::time::Instant;

use nital_core::Vector;
use nital_core::lattice::Lattice;
use nital_sim::embedded::{EmbeddedAtoms, Form, Functions, Gupta, Jet};
use nital_sim::{Potential, Precision, System, Wanted};

/// Two passes over each pair. With `keep`, the second reuses the terms of the first.
fn plain(
    gupta: &Gupta,
    kinds: &[usize],
    positions: &[Vector],
    forces: &mut [Vector],
    keep: bool,
) -> f64 {
    let (reach, mut kept) = (gupta.cutoff().powi(2), Vec::with_capacity(4096));
    let each_pair = |visit: &mut dyn FnMut((usize, usize, Vector, Jet, Jet))| {
        for a in 0..kinds.len() {
            for b in 0..a {
                let vector = positions[b] - positions[a];
                if vector.norm_squared() < reach {
                    let r = vector.norm();
                    visit((
                        a,
                        b,
                        vector / r,
                        gupta.pair(kinds[a], kinds[b], r),
                        gupta.density(kinds[a], kinds[b], r),
                    ));
                }
            }
        }
    };
    let (mut energy, mut densities) = (0.0, vec![0.0; kinds.len()]);
    each_pair(&mut |terms @ (a, b, _, pair, density)| {
        energy += pair[0];
        densities[a] += density[0];
        densities[b] += density[0];
        kept.extend(keep.then_some(terms));
    });
    let embeddings: Vec<_> = densities.iter().map(|&density| gupta.embedding(0, density)).collect();
    forces.fill(Vector::zeros());
    let mut add_force = |(a, b, direction, pair, density): (usize, usize, Vector, Jet, Jet)| {
        let force = direction * (pair[1] + (embeddings[a][1] + embeddings[b][1]) * density[1]);
        forces[a] += force;
        forces[b] -= force;
    };
    if keep {
        kept.into_iter().for_each(add_force)
    } else {
        each_pair(&mut add_force)
    }
    energy + embeddings.iter().map(|embedding| embedding[0]).sum::<f64>()
}

fn time(mut call: impl FnMut() -> f64) -> (f64, f64) {
    let mut batch = || {
        let start = Instant::now();
        black_box((0..1000).map(|_| call()).sum::<f64>());
        start.elapsed().as_secs_f64() / 1000.0
    };
    ((0..20).map(|_| batch()).fold(f64::INFINITY, f64::min), call())
}

fn main() -> nital_core::Result<()> {
    // A copper core in a silver shell.
    let (_, mut positions) = Lattice::Fcc.block(3.85, [6; 3]);
    let center = Vector::new(11.0, 11.3, 11.5);
    positions.sort_by(|a, b| (a - center).norm().total_cmp(&(b - center).norm()));
    positions.truncate(100);
    let system = System::new(
        Potential::load("AgCu-Baletto2003")?,
        (0..100).map(|atom| usize::from(atom < 36)).collect(),
        false,
    )?;
    let atoms = EmbeddedAtoms::of(&system).expect("Gupta is an embedded-atom form");
    let Form::Gupta(gupta) = &*atoms.form else { unreachable!() };
    let (mut calculator, mut forces) = (system.calculator(Precision::Mixed), positions.clone());
    let (tuned, energy) = time(|| {
        calculator
            .compute(black_box(&positions), None, &mut forces, Wanted::ENERGY)
            .map_or(f64::NAN, |totals| totals.energy)
    });
    for keep in [false, true] {
        let (reference, expected) =
            time(|| plain(gupta, &system.kinds, black_box(&positions), &mut forces, keep));
        assert!((energy - expected).abs() < 1e-3, "{energy} against {expected}");
        println!("{reference} {tuned}");
    }
    Ok(())
}
