//! What it would cost to give one atom another element: the change in its own bonds, less what
//! each bond would regain by relaxing against its surroundings.

use super::Functions;
use crate::Surroundings;

/// The most bonds of an atom that count.
const BONDS: usize = 32;
/// An atom with fewer bonds is at the surface, and can move out of the way as well. An inner one
/// gives way by this share of that.
const INNER_BONDS: usize = 11;
const INNER_COMPLIANCE: f64 = 0.7;

/// An atom's energy as some element, and the tension in each of its bonds.
fn as_element(
    functions: &dyn Functions,
    around: &Surroundings,
    slopes: &[f64],
    atom: usize,
    element: usize,
) -> (f64, [f64; BONDS]) {
    let mut energy = 0.0;
    let mut density = 0.0;
    let mut tensions = [0.0; BONDS];
    for ((other, r), tension) in around.bonds(atom).zip(&mut tensions) {
        let pair = functions.pair(element, around.kinds[other], r);
        let felt = functions.density(around.kinds[other], element, r);
        energy += pair[0] + slopes[other] * felt[0];
        density += felt[0];
        *tension = pair[1] + (slopes[atom] + slopes[other]) * felt[1];
    }
    (energy + functions.embedding(element, density)[0], tensions)
}

pub fn estimates(functions: &dyn Functions, around: &Surroundings) -> Vec<f64> {
    let kinds = around.kinds;
    let elements = around.scales.lengths.len();
    let slope = |atom: usize| {
        let share = |(other, r): (usize, f64)| functions.density(kinds[other], kinds[atom], r)[0];
        functions.embedding(kinds[atom], around.bonds(atom).map(share).sum())[1]
    };
    let slopes: Vec<f64> = (0..kinds.len()).map(slope).collect();
    let mut costs = vec![0.0; kinds.len() * elements];
    for (atom, costs) in costs.chunks_exact_mut(elements).enumerate() {
        let (now, tensions) = as_element(functions, around, &slopes, atom, kinds[atom]);
        let is_inner = (around.bonded)(atom).len() >= INNER_BONDS;
        let compliance = if is_inner { INNER_COMPLIANCE } else { 1.0 } / around.scales.stiffness;
        for element in (0..elements).filter(|&element| element != kinds[atom]) {
            let (then, changed) = as_element(functions, around, &slopes, atom, element);
            let strain: f64 = changed.iter().zip(tensions).map(|(a, b)| (a - b).powi(2)).sum();
            costs[element] = then - now - compliance / 2.0 * strain;
        }
    }
    costs
}
