//! The angular-dependent potential of Mishin, Mehl and Papaconstantopoulos (2005):
//!
//! U = F(ρ) + ½ Σⱼ φ + ½ |μ|² + ½ |Λ|², with μ = Σⱼ u(r) **r**, and Λ the traceless part of Σⱼ w(r) **r** ⊗ **r**.

use std::sync::Arc;

use nital_core::{Matrix, Vector, simd};

use super::{Neighbor, SiteEnergy};
use crate::embedded::{Angular, Curves, Eam, EmbeddedAtoms, Form, Functions, bulk};
use crate::{Calculator, Precision};

pub struct Adp {
    pub embedded: Eam,
    pub angular: Angular,
}

/// What the gradient needs of one neighbour.
pub struct Terms {
    pair_slope: f64,
    density_slope: f64,
    /// u and w, each with its slope.
    dipole: [f64; 2],
    quadrupole: [f64; 2],
}

impl SiteEnergy for Adp {
    type Scratch = Vec<Terms>;

    fn cutoff(&self) -> f64 {
        self.embedded.cutoff
    }

    fn calculator(
        &self,
        kinds: &[usize],
        precision: Precision,
        plain: Box<dyn Calculator>,
    ) -> Box<dyn Calculator> {
        // The kernels number only the elements that occur, which keeps their tables small.
        let mut chosen = kinds.to_vec();
        chosen.sort_unstable();
        chosen.dedup();
        let atoms = EmbeddedAtoms {
            form: Arc::new(Form::Eam(self.embedded.select(&chosen))),
            elements: chosen.len(),
            kinds: kinds.iter().map(|kind| chosen.partition_point(|other| other < kind)).collect(),
        };
        let curves = Curves::new(&atoms, Some(self.angular.select(&chosen)));
        bulk::calculator(curves, precision, simd::chosen(), plain)
    }

    fn evaluate(&self, kind: usize, neighbors: &mut [Neighbor], terms: &mut Vec<Terms>) -> f64 {
        let mut pairs = 0.0;
        let mut density = 0.0;
        let mut dipole = Vector::zeros();
        let mut quadrupole = Matrix::zeros();
        terms.clear();
        for &Neighbor { vector, distance, kind: other, .. } in &*neighbors {
            let other = other as usize;
            let [pair, pair_slope, _] = self.embedded.pair(kind, other, distance);
            let [share, density_slope, _] = self.embedded.density(other, kind, distance);
            let [u, u_slope, _] = self.angular.dipoles[kind][other].at(distance);
            let [w, w_slope, _] = self.angular.quadrupoles[kind][other].at(distance);
            pairs += pair;
            density += share;
            dipole += vector * u;
            quadrupole += vector * w * vector.transpose();
            terms.push(Terms {
                pair_slope,
                density_slope,
                dipole: [u, u_slope],
                quadrupole: [w, w_slope],
            });
        }
        quadrupole -= Matrix::identity() * quadrupole.trace() / 3.0;
        let [embedding, embedding_slope, _] = self.embedded.embedding(kind, density);
        for (neighbor, terms) in neighbors.iter_mut().zip(&*terms) {
            let Terms { pair_slope, density_slope, dipole: [u, u_slope], quadrupole: [w, w_slope] } =
                *terms;
            let vector = neighbor.vector;
            let turned = quadrupole * vector;
            let radial = pair_slope / 2.0
                + embedding_slope * density_slope
                + u_slope * dipole.dot(&vector)
                + w_slope * turned.dot(&vector);
            neighbor.gradient =
                vector * (radial / neighbor.distance) + dipole * u + turned * (2.0 * w);
        }
        embedding + (pairs + dipole.norm_squared() + quadrupole.norm_squared()) / 2.0
    }
}
