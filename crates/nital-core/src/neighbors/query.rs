use super::Neighbor;
use crate::{Result, ensure};

/// The most neighbours in the answer to any query but [`Query::Within`].
pub const MAX_SHELL: usize = 128;

/// Which atoms count as neighbours. All but `Within` list them nearest first.
///
/// The adaptive rules have no sensible answer for an atom that floats far from the rest,
/// where they would take in a whole surface: past [`MAX_SHELL`] it gets no neighbours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    /// This many, or all the other atoms of a smaller cluster.
    Nearest(usize),
    /// All strictly within a cutoff, in no particular but a reproducible order.
    Within(f64),
    /// All strictly within `factor` times the mean distance of the `nearest` (pyscal's rule).
    Adaptive { nearest: usize, factor: f64 },
    /// The solid-angle rule (van Meel et al. 2012): the fewest m ≥ 3 nearest for which the next
    /// atom lies beyond Σr/(m − 2).
    SolidAngle,
}

/// The first `count` candidates are the neighbours, and a search of `radius` proves it.
pub(super) struct Answer {
    pub count: usize,
    pub radius: f64,
}

impl Query {
    /// The first shell as Barbot and Gatti define it.
    pub const SHELL: Query = Query::Adaptive { nearest: 6, factor: 1.2 };

    pub(super) fn check(self) -> Result<()> {
        if let Query::Nearest(count) | Query::Adaptive { nearest: count, .. } = self {
            ensure!(
                (1..=MAX_SHELL).contains(&count),
                "the number of nearest neighbours must be 1 to {MAX_SHELL}, not {count}"
            );
        }
        if let Query::Within(length) | Query::Adaptive { factor: length, .. } = self {
            ensure!(
                length > 0.0 && length < 1e6,
                "a cutoff must be positive and finite, not {length}"
            );
        }
        Ok(())
    }

    /// Judges `sorted`, the nearest atoms (at most `MAX_SHELL + 1`) within `searched`, which is
    /// infinite if there are no others. `None` asks for a wider search.
    #[inline(always)]
    pub(super) fn answer(self, sorted: &[Neighbor], searched: f64) -> Option<Answer> {
        let found = sorted.len();
        let shell = |count: usize, radius: f64| {
            if count > MAX_SHELL {
                return Some(Answer { count: 0, radius: sorted[MAX_SHELL].distance() });
            }
            (radius <= searched).then_some(Answer { count, radius })
        };
        let everything = || searched.is_infinite().then_some(Answer { count: found, radius: 0.0 });
        match self {
            Query::Within(radius) => Some(Answer { count: found, radius }),
            Query::Nearest(count) if found < count => everything(),
            Query::Nearest(count) => Some(Answer { count, radius: sorted[count - 1].distance() }),
            Query::Adaptive { nearest, .. } if found < nearest && searched.is_finite() => None,
            Query::Adaptive { .. } if found == 0 => everything(),
            Query::Adaptive { nearest, factor } => {
                let inner = &sorted[..nearest.min(found)];
                let cutoff =
                    factor * inner.iter().map(Neighbor::distance).sum::<f64>() / inner.len() as f64;
                let inside = sorted.iter().filter(|near| near.distance_squared < cutoff * cutoff);
                shell(inside.count(), cutoff)
            }
            Query::SolidAngle => {
                let mut sum = 0.0;
                for count in 1..=found {
                    sum += sorted[count - 1].distance();
                    let radius = sum / (count as f64 - 2.0);
                    let next = sorted.get(count).map_or(searched, Neighbor::distance);
                    if count > MAX_SHELL || (count >= 3 && radius < next) {
                        return shell(count, radius);
                    }
                }
                everything()
            }
        }
    }
}
