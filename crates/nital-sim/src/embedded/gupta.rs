//! The second-moment tight-binding potential of Gupta and of Rosato et al.:
//!
//! E = Σᵢ [Σⱼ A exp(−p (r/r0 − 1)) − √(Σⱼ (ξ exp(−q (r/r0 − 1)))²)].

use serde::Deserialize;

use super::functions::{Functions, Jet, root_embedding};

/// Without a cutoff, a pair counts until both its terms have fallen by e⁻³⁰.
const DECAYS: f64 = 30.0;

/// From `rc1` a polynomial takes over from each exponential, and reaches zero at `rc2`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GuptaPair {
    pub p: f64,
    pub q: f64,
    #[serde(alias = "A")]
    pub a: f64,
    pub xi: f64,
    pub r0: f64,
    pub rc1: Option<f64>,
    pub rc2: Option<f64>,
}

/// `size` × exp(−`rate` (r − `r0`)) up to `start`, then a₃x³ + a₄x⁴ + a₅x⁵ with x = r − `end`.
#[derive(Clone, Copy, Default)]
pub struct Term {
    pub size: f64,
    pub rate: f64,
    pub r0: f64,
    pub start: f64,
    pub end: f64,
    pub tail: [f64; 3],
}

impl Term {
    fn new(size: f64, exponent: f64, pair: &GuptaPair) -> Term {
        let (rate, r0) = (exponent / pair.r0, pair.r0);
        let far = r0 * (1.0 + DECAYS / pair.p.min(2.0 * pair.q));
        let mut term = Term { size, rate, r0, start: far, end: far, tail: [0.0; 3] };
        if let (Some(start), Some(end)) = (pair.rc1, pair.rc2) {
            // The polynomial meets the exponential in value, slope and curvature.
            let h = start - end;
            let value = size * (-rate * (start - r0)).exp();
            let (slope, half) = (-rate * value * h, rate * rate * value * h * h / 2.0);
            let tail = [
                (10.0 * value - 4.0 * slope + half) / h.powi(3),
                (-15.0 * value + 7.0 * slope - 2.0 * half) / h.powi(4),
                (6.0 * value - 3.0 * slope + half) / h.powi(5),
            ];
            term = Term { start, end, tail, ..term };
        }
        term
    }

    #[inline]
    fn at(&self, r: f64) -> Jet {
        if r < self.start {
            let value = self.size * (-self.rate * (r - self.r0)).exp();
            return [value, -self.rate * value, self.rate * self.rate * value];
        }
        let (x, [a, b, c]) = ((r - self.end).min(0.0), self.tail);
        [
            x * x * x * (a + x * (b + x * c)),
            x * x * (3.0 * a + x * (4.0 * b + x * 5.0 * c)),
            x * (6.0 * a + x * (12.0 * b + x * 20.0 * c)),
        ]
    }
}

#[derive(Clone)]
pub struct Gupta {
    /// For each two elements the repulsion φ, with size 2A, and the hopping integral, whose
    /// square is f. A pair without parameters has zeros.
    pub terms: Vec<Vec<[Term; 2]>>,
}

impl Gupta {
    pub(crate) fn new(elements: usize, pairs: &[([usize; 2], GuptaPair)]) -> Gupta {
        let mut terms = vec![vec![[Term::default(); 2]; elements]; elements];
        for &([a, b], pair) in pairs {
            terms[a][b] =
                [Term::new(2.0 * pair.a, pair.p, &pair), Term::new(pair.xi, pair.q, &pair)];
            terms[b][a] = terms[a][b];
        }
        Gupta { terms }
    }

    /// Fails with a pair that has no parameters.
    pub(crate) fn select(&self, chosen: &[usize]) -> Result<Gupta, [usize; 2]> {
        let entry = |a: usize, b: usize| {
            Some(self.terms[a][b]).filter(|terms| terms[0].size > 0.0).ok_or([a, b])
        };
        let row = |&a: &usize| chosen.iter().map(|&b| entry(a, b)).collect();
        Ok(Gupta { terms: chosen.iter().map(row).collect::<Result<_, _>>()? })
    }
}

impl Functions for Gupta {
    #[inline]
    fn pair(&self, a: usize, b: usize, r: f64) -> Jet {
        self.terms[a][b][0].at(r)
    }

    #[inline]
    fn density(&self, from: usize, at: usize, r: f64) -> Jet {
        let [value, slope, curvature] = self.terms[from][at][1].at(r);
        [value * value, 2.0 * value * slope, 2.0 * (slope * slope + value * curvature)]
    }

    #[inline]
    fn embedding(&self, _: usize, density: f64) -> Jet {
        root_embedding(1.0, density)
    }

    fn cutoff(&self) -> f64 {
        self.terms.iter().flatten().map(|terms| terms[0].end).fold(0.0, f64::max)
    }
}
