use nital_core::neighbors::Neighbor;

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
