//! Reproducible random numbers.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::{Matrix, Vector};

/// A generator whose algorithm is fixed, so that a seed means the same in every release.
pub type Random = rand_pcg::Pcg64Mcg;

/// The generator of one unit of work, such as `[round, walker]`. Units that draw from their
/// own streams give the same result in any order and on any number of threads.
pub fn stream(seed: u64, unit: &[u64]) -> Random {
    unit.iter().fold(Random::seed_from_u64(seed), |mut parent, part| {
        Random::seed_from_u64(parent.random::<u64>() ^ part)
    })
}

/// Three independent standard normal components.
pub fn normal_vector(random: &mut Random) -> Vector {
    Vector::from_fn(|_, _| random.sample(StandardNormal))
}

/// A rotation, uniform over all orientations.
pub fn rotation(random: &mut Random) -> Matrix {
    let parts = nalgebra::Vector4::from_fn(|_, _| random.sample::<f64, _>(StandardNormal));
    nalgebra::UnitQuaternion::from_quaternion(parts.into()).to_rotation_matrix().into_inner()
}
