use nital_core::Result;
use nital_core::neighbors::{Neighbor, NeighborSearch, Query};

use crate::{Structure, cna};

/// A lattice with a smaller share of the atoms than this is seen in defects, and is no phase.
const LEAST_PHASE: f64 = 0.05;

/// The centrosymmetry parameter in Å² (Kelchner et al. 1998), as LAMMPS and OVITO compute it:
/// for N neighbours, the sum of the N/2 smallest |rⱼ + rₖ|².
pub fn centrosymmetry(nearest: &[Neighbor]) -> f64 {
    let mut sums = Vec::with_capacity(nearest.len() * nearest.len() / 2);
    for (index, first) in nearest.iter().enumerate() {
        sums.extend(
            nearest[..index].iter().map(|second| (first.vector + second.vector).norm_squared()),
        );
    }
    let pairs = nearest.len() / 2;
    if pairs < sums.len() {
        sums.select_nth_unstable_by(pairs, f64::total_cmp);
    }
    sums[..pairs].iter().sum()
}

/// The first shell of a frame in which CNA knows no atom: four or six if most atoms have that many,
/// as in diamond and simple cubic, and otherwise the twelve of close packing.
fn shell_without_lattice(search: &NeighborSearch) -> Result<usize> {
    let open = search.map(Query::Adaptive { nearest: 4, factor: 1.2 }, |_, near| near.len())?;
    let most_have =
        |shell: &usize| 2 * open.iter().filter(|&count| count == shell).count() > open.len();
    Ok([4, 6].into_iter().find(most_have).unwrap_or(12))
}

/// The parameter over the first shell of each atom's phase: eight neighbours in bcc, and twelve in
/// fcc and hcp. An atom in a defect has the shell of the commonest phase.
pub(crate) fn in_first_shell(search: &NeighborSearch) -> Result<Vec<f64>> {
    let shell_of = |near: &[Neighbor]| match cna::adaptive(near) {
        Structure::Other => 0,
        Structure::Bcc => 8,
        _ => 12,
    };
    let shells: Vec<usize> =
        search.map(Query::Nearest(cna::NEIGHBORS), |_, near| shell_of(near))?;
    let count = |shell: usize| shells.iter().filter(|&&own| own == shell).count();
    let commonest = match [count(8), count(12)] {
        [0, 0] => shell_without_lattice(search)?,
        [bcc, close_packed] if bcc > close_packed => 8,
        _ => 12,
    };
    let is_phase = |shell: &usize| count(*shell) as f64 >= LEAST_PHASE * shells.len() as f64;
    let phases: Vec<usize> = [8, 12].into_iter().filter(is_phase).collect();
    search.map(Query::Nearest(12), |atom, near| {
        let shell = if phases.contains(&shells[atom]) { shells[atom] } else { commonest };
        centrosymmetry(&near[..shell.min(near.len())])
    })
}
