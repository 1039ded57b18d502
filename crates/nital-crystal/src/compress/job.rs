//! A whole compression, and what it will cost.

use std::fmt;

use nital_core::text::{duration, grouped};
use nital_core::{Frame, Progress, Result, Settings, ensure};
use nital_sim::Potential;
use serde::Serialize;

use super::cube::cube;
use super::loading::{Compression, CompressionCheckpoint, CompressionStore, Loading};
use super::settings::CompressSettings;

/// What remains of a compression.
#[derive(Serialize)]
pub struct CompressionEstimate {
    pub atoms: usize,
    pub steps: u64,
    pub seconds: f64,
}

impl fmt::Display for CompressionEstimate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let steps = grouped(self.steps);
        let atoms = grouped(self.atoms as u64);
        write!(out, "{steps} steps of {atoms} atoms will take about {}.", duration(self.seconds))
    }
}

fn prepare(
    structure: Option<&Frame>,
    potential: &Potential,
    settings: &CompressSettings,
    seed: u64,
    store: &mut dyn CompressionStore,
    progress: &dyn Progress,
) -> Result<(Loading, CompressionCheckpoint, CompressionEstimate)> {
    settings.check()?;
    let usual =
        if settings.preset.is_some() { CompressSettings::paper() } else { Default::default() };
    let has_usual_cube = settings.element == usual.element
        && settings.lattice.is_none()
        && settings.edge == usual.edge;
    ensure!(
        structure.is_none() || has_usual_cube,
        "‹element›, ‹lattice› and ‹edge› are those of a cube, so give none with a ‹structure›"
    );
    progress.stage("Relaxing the sample", 0);
    let sample = structure.cloned().map_or_else(|| cube(potential, settings), Ok)?;
    let loading = Loading::new(potential, sample, settings, seed, progress)?;
    let saved = store.resume()?.map_or_else(|| loading.start(), Ok)?;
    let (steps, seconds) = loading.estimate(&saved)?;
    let estimate = CompressionEstimate { atoms: loading.atoms(), steps, seconds };
    Ok((loading, saved, estimate))
}

/// How long [`compress`] would take with the same arguments, from timing a few steps.
pub fn estimate(
    structure: Option<&Frame>,
    potential: &Potential,
    settings: &CompressSettings,
    seed: u64,
    store: &mut dyn CompressionStore,
    progress: &dyn Progress,
) -> Result<CompressionEstimate> {
    prepare(structure, potential, settings, seed, store, progress).map(|(.., estimate)| estimate)
}

/// Compresses a `structure`, or else a free cube of one element, as Barbot and Gatti do (their
/// section 2.1). An indenter pushes an atom at depth d out with the force K d², and the stress is
/// the mean load over the first cross-section. The `store` gets the frames.
///
/// ```
/// use std::collections::BTreeMap;
///
/// use nital_core::Silent;
/// use nital_crystal::compress::CompressSettings;
/// use nital_sim::Potential;
///
/// let settings =
///     CompressSettings { edge: 14.0, rate: 1e10, strain: 0.03, equilibration: 0.5, ..Default::default() };
/// let mut frames = BTreeMap::new();
/// let nickel = Potential::load("Ni-Adams1989")?;
/// let result = nital_crystal::compress(None, &nickel, &settings, 1, &mut frames, &Silent)?;
/// // So small a strain is elastic.
/// assert!(result.yield_strain.is_none() && frames.len() == 4);
/// # Ok::<(), nital_core::Error>(())
/// ```
pub fn compress(
    structure: Option<&Frame>,
    potential: &Potential,
    settings: &CompressSettings,
    seed: u64,
    store: &mut dyn CompressionStore,
    progress: &dyn Progress,
) -> Result<Compression> {
    let (loading, saved, estimate) =
        prepare(structure, potential, settings, seed, store, progress)?;
    progress.note(&estimate.to_string());
    loading.run(saved, store, progress)
}
