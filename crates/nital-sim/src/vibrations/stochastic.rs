//! Softness without the matrix, for samples of any size.
//!
//! For a random vector z and a function g of the dynamical matrix D, the mean of (g(D) z)² is the
//! diagonal of g(D)². With g = λ^−½ that gives the compliance, and with a step the participation.
//! One Chebyshev recurrence serves both.

use std::f64::consts::PI;

use nital_core::{Progress, Result, Vector, random};
use rand::RngExt;

use super::block::{Block, BlockHessian, combine, dot, remove_translation};
use super::{Softness, saddle};
use crate::embedded::lanes::{LANES, Line};

/// It resolves eigenvalues down to about (3/DEGREE)² of the highest.
const DEGREE: usize = 400;

struct Dynamical<'a> {
    hessian: &'a BlockHessian,
    /// √m for each atom.
    roots: Vec<f32>,
    /// Above the highest eigenvalue.
    top: f32,
}

impl Dynamical<'_> {
    fn unweight(&self, block: &mut Block) {
        block.iter_mut().zip(&self.roots).for_each(|(atom, root)| {
            atom.iter_mut().for_each(|line| line.0 = line.0.map(|value| value / root))
        });
    }

    fn apply(&self, block: &Block) -> Block {
        let (mut displacement, mut product) = (block.clone(), self.hessian.zeros());
        self.unweight(&mut displacement);
        self.hessian.apply(&displacement, &mut product);
        self.unweight(&mut product);
        product
    }

    fn probe(&self, random: &mut random::Random) -> Block {
        let mut line = || Line(std::array::from_fn(|_| if random.random() { 1.0 } else { -1.0 }));
        let mut block = self.roots.iter().map(|_| [line(), line(), line()]).collect();
        remove_translation(&mut block, &self.roots);
        block
    }

    /// Calls `visit(k, Tₖ(1 − 2D/top) z)` for each degree.
    fn expand(&self, probe: &Block, mut visit: impl FnMut(usize, &Block)) -> Result<()> {
        let (mut previous, mut current) = (self.hessian.zeros(), probe.clone());
        for degree in 0..DEGREE {
            visit(degree, &current);
            let factor = if degree == 0 { 1.0 } else { 2.0 };
            combine(&mut previous, [-1.0; LANES], [factor; LANES], &current);
            combine(
                &mut previous,
                [1.0; LANES],
                [-2.0 * factor / self.top; LANES],
                &self.apply(&current),
            );
            std::mem::swap(&mut previous, &mut current);
        }
        // The polynomials are bounded on the spectrum, unless part of it is negative.
        if dot(&current, &current)[0] <= 1.5 * dot(probe, probe)[0] {
            Ok(())
        } else {
            Err(saddle())
        }
    }
}

/// The Chebyshev coefficients of a function of the angle θ, where λ = top × sin²(θ/2).
fn coefficients(function: impl Fn(f64) -> f64) -> Vec<f64> {
    let nodes: Vec<(f64, f64)> = (0..8 * DEGREE)
        .map(|node| PI * (node as f64 + 0.5) / (8 * DEGREE) as f64)
        .map(|angle| (angle, function(angle)))
        .collect();
    let sum = |degree: usize| {
        nodes.iter().map(|(angle, value)| value * (degree as f64 * angle).cos()).sum::<f64>()
    };
    (0..DEGREE)
        .map(|degree| sum(degree) * if degree == 0 { 1.0 } else { 2.0 } / nodes.len() as f64)
        .collect()
}

/// A step from 1 to 0 at the angle `edge`, as sharp as the degree allows.
fn step(edge: f64) -> impl Fn(f64) -> f64 {
    move |angle| 1.0 / (1.0 + ((angle - edge) * DEGREE as f64 / 1.5).exp())
}

impl Softness {
    /// From `probes` random vectors, rounded up to a multiple of sixteen and to at least 32.
    pub fn estimate(
        hessian: &BlockHessian,
        masses: &[f64],
        modes: usize,
        probes: usize,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Softness> {
        let (random, blocks) = (&mut random::stream(seed, &[7]), probes.div_ceil(LANES).max(2));
        let mut matrix = Dynamical {
            hessian,
            roots: masses.iter().map(|mass| mass.sqrt() as f32).collect(),
            top: 0.0,
        };
        let mut power = matrix.probe(random);
        for _ in 0..80 {
            let (product, squares) = (matrix.apply(&power), dot(&power, &power));
            let growths: [f32; LANES] =
                std::array::from_fn(|lane| (dot(&product, &product)[lane] / squares[lane]).sqrt());
            matrix.top = 1.04 * growths.into_iter().fold(0.0, f32::max);
            combine(&mut power, [0.0; LANES], growths.map(f32::recip), &product);
        }
        // The moments of the spectrum tell where its lowest `modes` end.
        let (probe, mut moments) = (matrix.probe(random), Vec::new());
        matrix.expand(&probe, |_, term| {
            moments.push(f64::from(dot(&probe, term).iter().sum::<f32>()) / LANES as f64)
        })?;
        let (mut low, mut high) = (0.0, PI);
        for _ in 0..16 {
            let middle = (low + high) / 2.0;
            let count: f64 =
                coefficients(step(middle)).iter().zip(&moments).map(|(a, b)| a * b).sum();
            *(if count < modes as f64 { &mut low } else { &mut high }) = middle;
        }
        let inverse_root = |angle: f64| {
            let sine = (angle / 2.0).sin();
            // Smooth at zero, where there are only the translations.
            ((1.0 - (-(sine * DEGREE as f64 / 2.2).powi(2)).exp()) / f64::from(matrix.top)).sqrt()
                / sine
        };
        let filters = [coefficients(inverse_root), coefficients(|angle| step(low)(angle).sqrt())];

        // For each atom and measure, the sum of the probes' estimates and of their squares.
        let mut sums = vec![[[0.0; 2]; 2]; masses.len()];
        let invert = |block| nital_core::invert(block, "the stiffness of an atom in its cage");
        let inverses = hessian.diagonal.iter().map(invert).collect::<Result<Vec<_>>>()?;
        for _ in 0..blocks {
            progress.check()?;
            let (mut filtered, mut force) = ([hessian.zeros(), hessian.zeros()], hessian.zeros());
            matrix.expand(&matrix.probe(random), |degree, term| {
                (0..2).for_each(|which| {
                    combine(
                        &mut filtered[which],
                        [1.0; LANES],
                        [filters[which][degree] as f32; LANES],
                        term,
                    )
                })
            })?;
            let [mut thermal, soft] = filtered;
            matrix.unweight(&mut thermal);
            remove_translation(&mut thermal, &vec![1.0; masses.len()]);
            hessian.apply(&thermal, &mut force);
            for (atom, lane) in
                (0..masses.len()).flat_map(|atom| (0..LANES).map(move |lane| (atom, lane)))
            {
                let of =
                    |block: &Block| Vector::from_fn(|axis, _| block[atom][axis].0[lane].into());
                // An atom's motion within its cage is known exactly; only the cage's is sampled.
                let cage = of(&thermal) - inverses[atom] * of(&force);
                for (sums, estimate) in sums[atom]
                    .iter_mut()
                    .zip([inverses[atom].trace() + cage.norm_squared(), of(&soft).norm_squared()])
                {
                    *sums = [sums[0] + estimate, sums[1] + estimate * estimate];
                }
            }
        }
        let count = (blocks * LANES) as f64;
        let [compliance, mut participation] = [0, 1]
            .map(|which| sums.iter().map(|sums| sums[which][0] / count).collect::<Vec<f64>>());
        let error = |which: usize| {
            let [spread, size] =
                sums.iter().map(|sums| sums[which]).fold([0.0; 2], |total, [sum, squares]| {
                    [total[0] + squares - sum * sum / count, total[1] + sum * sum / count]
                });
            (spread / size / (count - 1.0)).sqrt()
        };
        let scale = modes as f64 / participation.iter().sum::<f64>();
        participation.iter_mut().for_each(|share| *share *= scale);
        Ok(Softness { compliance, participation, errors: Some([error(0), error(1)]) })
    }
}
