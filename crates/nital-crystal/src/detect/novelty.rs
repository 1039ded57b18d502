//! Novelty: the share of an atom's bonds that no pattern in a saved model accounts for.

use std::collections::BTreeMap;

use nital_core::Vector;
use nital_descriptors::bond_pattern;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::ClassId;
use crate::microstructure::Analysis;
use crate::microstructure::class::CLASSES;

/// The patterns that a model remembers.
const MEMORY: usize = 600;
/// The atoms of each class and frame whose patterns are counted.
const SAMPLED: usize = 1500;
/// An atom's own length is the mean distance of this many nearest neighbours.
const NEAREST: usize = 8;

/// Patterns with their numbers of atoms, the commonest first.
pub type PatternCounts = Vec<(Vec<u32>, u64)>;

fn pattern_of(analysis: &Analysis, row: usize, shell_factor: f64) -> Option<Vec<u32>> {
    let mut bonds: Vec<Vector> = analysis.neighbors_of(row)?.collect();
    bonds.sort_unstable_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()));
    let inner = &bonds[..bonds.len().min(NEAREST)];
    let cutoff =
        shell_factor * inner.iter().map(Vector::norm).sum::<f64>() / inner.len().max(1) as f64;
    bonds.retain(|bond| bond.norm() < cutoff);
    Some(bond_pattern(&bonds, cutoff))
}

/// Adds up the counts of equal patterns, and keeps those that a model has room for.
pub fn commonest(counts: impl Iterator<Item = (Vec<u32>, u64)>) -> PatternCounts {
    let mut totals = BTreeMap::<Vec<u32>, u64>::new();
    counts.for_each(|(pattern, count)| *totals.entry(pattern).or_default() += count);
    let mut totals: PatternCounts = totals.into_iter().collect();
    totals.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    totals.truncate(MEMORY);
    totals
}

/// The patterns of a frame, going by a sample of each class.
pub fn count_patterns(
    analysis: &Analysis,
    classes: &[ClassId],
    shell_factor: f64,
) -> PatternCounts {
    let sample = super::sample_rows(classes, CLASSES, SAMPLED);
    let counted = |&(row, weight): &(usize, usize)| {
        Some((pattern_of(analysis, row, shell_factor)?, weight as u64))
    };
    commonest(sample.par_iter().filter_map(counted).collect::<Vec<_>>().into_iter())
}

/// A model's patterns, arranged so that an atom is compared with all of them at once.
pub struct KnownPatterns {
    /// For the nth bond with some code: a 1 for each pattern that has such a bond.
    holders: FxHashMap<(u32, usize), Vec<u8>>,
    sizes: Vec<f32>,
}

/// Each code of a pattern, with the number of equal ones before it.
fn numbered(pattern: &[u32]) -> impl Iterator<Item = (u32, usize)> {
    pattern.chunk_by(|a, b| a == b).flat_map(|equal| equal.iter().copied().zip(0..))
}

impl KnownPatterns {
    pub fn new(patterns: &PatternCounts) -> Self {
        let mut holders = FxHashMap::default();
        for (index, (pattern, _)) in patterns.iter().enumerate() {
            for bond in numbered(pattern) {
                holders.entry(bond).or_insert_with(|| vec![0; patterns.len()])[index] = 1;
            }
        }
        KnownPatterns {
            holders,
            sizes: patterns.iter().map(|(pattern, _)| pattern.len() as f32).collect(),
        }
    }

    fn score(&self, pattern: &[u32]) -> f32 {
        let mut shared = vec![0u8; self.sizes.len()];
        for holders in numbered(pattern).filter_map(|bond| self.holders.get(&bond)) {
            shared.iter_mut().zip(holders).for_each(|(shared, holds)| *shared += holds);
        }
        let own_size = pattern.len().max(1) as f32;
        let shares = shared
            .iter()
            .zip(&self.sizes)
            .map(|(&shared, size)| f32::from(shared) / size.max(own_size));
        // Numbers that are not negative order as their bits do, and a maximum of those vectorises.
        1.0 - f32::from_bits(shares.map(f32::to_bits).max().unwrap_or(0))
    }

    /// The novelty of each row, to two decimals. It is 0 where `is_familiar` holds.
    pub fn novelty(
        &self,
        analysis: &Analysis,
        shell_factor: f64,
        rows: usize,
        is_familiar: impl Fn(usize) -> bool + Sync,
    ) -> Vec<f32> {
        let score = |row: usize| {
            let pattern =
                (!is_familiar(row)).then(|| pattern_of(analysis, row, shell_factor)).flatten();
            pattern.map_or(0.0, |pattern| (100.0 * self.score(&pattern)).round() / 100.0)
        };
        (0..rows).into_par_iter().with_min_len(1024).map(score).collect()
    }
}
