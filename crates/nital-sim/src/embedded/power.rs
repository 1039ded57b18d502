//! Potentials made of r⁻¹² and r⁻⁶, for one element and without a cutoff.

use super::functions::{Functions, Jet, root_embedding};

/// φ = `repulsion` r⁻¹² − `attraction` r⁻⁶, f = `density` r⁻⁶ and F = −√ρ.
#[derive(Clone, Copy)]
pub struct Power {
    pub repulsion: f64,
    pub attraction: f64,
    pub density: f64,
}

impl Power {
    /// In reduced units: 4 (r⁻¹² − r⁻⁶).
    pub const LENNARD_JONES: Power = Power { repulsion: 4.0, attraction: 4.0, density: 0.0 };

    /// ε Σᵢ [½ Σⱼ (a/r)¹² − c √(Σⱼ (a/r)⁶)].
    pub fn sutton_chen(epsilon: f64, a: f64, c: f64) -> Power {
        Power {
            repulsion: epsilon * a.powi(12),
            attraction: 0.0,
            density: (epsilon * c).powi(2) * a.powi(6),
        }
    }
}

fn power(factor: f64, exponent: i32, r: f64) -> Jet {
    let (value, n) = (factor / r.powi(exponent), f64::from(exponent));
    [value, -n * value / r, n * (n + 1.0) * value / (r * r)]
}

impl Functions for Power {
    #[inline]
    fn pair(&self, _: usize, _: usize, r: f64) -> Jet {
        let (wall, well) = (power(self.repulsion, 12, r), power(self.attraction, 6, r));
        [0, 1, 2].map(|order| wall[order] - well[order])
    }

    #[inline]
    fn density(&self, _: usize, _: usize, r: f64) -> Jet {
        power(self.density, 6, r)
    }

    #[inline]
    fn embedding(&self, _: usize, density: f64) -> Jet {
        root_embedding(1.0, density)
    }

    fn cutoff(&self) -> f64 {
        f64::INFINITY
    }
}
