//! An embedded-atom potential's scales, from its functions in the fcc lattice.

use nital_core::lattice::Lattice;

use super::{Form, Functions, with_functions};
use crate::Scales;

pub fn of(form: &Form, elements: usize) -> Scales {
    let functions: &dyn Functions = with_functions!(form, functions => functions);
    // Distances in fcc, in units of the shortest.
    let (_, sites) = Lattice::Fcc.block(std::f64::consts::SQRT_2, [6; 3]);
    let center = nital_core::Vector::repeat(3.0 * std::f64::consts::SQRT_2);
    let distances: Vec<f64> = sites
        .iter()
        .map(|site| (site - center).norm())
        .filter(|r| (0.5..2.9).contains(r))
        .collect();
    let (mut lengths, mut cohesion, mut stiffness) = (Vec::new(), Vec::new(), 0.0f64);
    for element in 0..elements {
        let within = |length: f64| {
            distances.iter().map(move |r| r * length).filter(|&r| r < functions.cutoff())
        };
        let embedding = |length: f64| {
            functions.embedding(
                element,
                within(length).map(|r| functions.density(element, element, r)[0]).sum(),
            )
        };
        let energy = |length: f64| {
            embedding(length)[0]
                + within(length).map(|r| functions.pair(element, element, r)[0] / 2.0).sum::<f64>()
        };
        // From far apart to the first well: some tables have a false one further in.
        let mut length = 5.0;
        while length > 0.8 && (energy(length * 0.995) <= energy(length) || energy(length) > -0.5) {
            length *= 0.995;
        }
        let slope = embedding(length)[1];
        let spring = |r: f64| {
            let (pair, density) =
                (functions.pair(element, element, r), functions.density(element, element, r));
            (pair[2] + 2.0 * slope * density[2] + 2.0 * (pair[1] + 2.0 * slope * density[1]) / r)
                / 3.0
        };
        stiffness = stiffness.max(within(length).map(spring).sum());
        cohesion.push(-energy(length));
        lengths.push(if let Form::Gupta(gupta) = form {
            gupta.terms[element][element][0].r0
        } else {
            length
        });
    }
    let is_pairwise = matches!(form, Form::Power(power) if power.density == 0.0);
    Scales { lengths, cohesion, stiffness, exponent: if is_pairwise { 1.0 } else { 0.5 } }
}
