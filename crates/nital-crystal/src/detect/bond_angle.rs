//! The method of Barbot and Gatti: bond-angle counts, reduced to the few that matter, then
//! clustered twice. K-means parts the crowded structures, and DBSCAN finds the rare, outlying ones.

use nital_core::neighbors::NeighborSearch;
use nital_core::{Progress, Result, ensure, invalid, random};
use nital_descriptors::Chi;
use nital_learn::{KMeans, Logistic, Table, dbscan, l_method};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::class_ids::rank_classes;
use super::{ClassId, MethodSettings, Reduction, SURFACE};

const KMEANS_STARTS: usize = 10;
/// Past this many blocks, DBSCAN has cut up noise and not found structures.
const MAX_BLOCKS: usize = 64;

/// How many inner atoms have each χ.
#[derive(Default)]
pub(super) struct Samples(FxHashMap<[u16; 9], u64>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BondAngle {
    /// The χ indices that both clusterings use.
    pub selected: Vec<usize>,
    pub kmeans: KMeans,
    /// Extends DBSCAN's blocks to all rows.
    pub blocks: Logistic,
    /// The class of `cluster × number of blocks + block`.
    pub classes: Vec<ClassId>,
}

/// What the fit saw on its way, for the summary and the figures.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    #[serde(flatten)]
    pub reduction: Reduction,
    pub selected: Vec<usize>,
    /// For 1, 2, ... K-means clusters.
    pub inertia: Vec<f64>,
    pub clusters: usize,
    pub blocks: usize,
    /// The distinct values of the selected χ, weighted by their number of atoms.
    #[serde(skip)]
    pub points: Table,
}

impl Samples {
    pub fn add(&mut self, search: &NeighborSearch, settings: &MethodSettings) -> Result<()> {
        for run in search.map(settings.shell(), |_, near| Chi::of(near))?.chunk_by(|a, b| a == b) {
            if settings.is_inner(run[0].neighbors.into()) {
                *self.0.entry(run[0].counts).or_default() += run.len() as u64;
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fit(
        self,
        settings: &MethodSettings,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<(BondAngle, Findings)> {
        let mut rows: Vec<_> = self.0.into_iter().collect();
        rows.sort_unstable();
        let table = Table::weighted(
            9,
            rows.iter().map(|(counts, atoms)| (counts.map(f64::from), *atoms as f64)),
        );
        let (reduction, _) = Reduction::fit(&table, settings, seed, progress)?;
        let selected = settings.select.clone().unwrap_or_else(|| reduction.most_important());
        let points = table.distinct(&selected);

        progress.stage("Clustering", 0);
        let fit = |count: usize| {
            KMeans::fit(
                &points,
                count,
                KMEANS_STARTS,
                &mut random::stream(seed, &[2, count as u64]),
            )
        };
        let mut fits: Vec<KMeans> = (1..=settings.max_clusters).into_par_iter().map(fit).collect();
        let inertia: Vec<f64> = fits.iter().map(|fit| fit.inertia).collect();
        // With a single distinct row, every fit has one centre whatever the elbow.
        let kmeans = fits.swap_remove(settings.clusters.or(l_method(&inertia)).unwrap_or(1) - 1);
        let blocks = fit_blocks(&points, settings)?;

        let mut model =
            BondAngle { selected: selected.clone(), kmeans, blocks, classes: Vec::new() };
        let (clusters, blocks) = (model.kmeans.centers.len(), model.blocks.coefficients.len());
        model.classes = rank_classes(
            clusters * blocks,
            points.rows().map(|(row, atoms)| (model.combination(row), atoms)),
        );
        Ok((model, Findings { reduction, selected, inertia, clusters, blocks, points }))
    }
}

/// Fits the classifier to the rows that DBSCAN put in a block. If all are noise, all are one block.
fn fit_blocks(points: &Table, settings: &MethodSettings) -> Result<Logistic> {
    let found = dbscan(points, settings.dbscan_radius, settings.dbscan_min);
    let (rows, labels): (Vec<_>, Vec<usize>) =
        points.rows().zip(found).filter_map(|(row, block)| Some((row, block?))).unzip();
    let blocks = labels.iter().max().map_or(1, |last| last + 1);
    ensure!(
        blocks <= MAX_BLOCKS,
        "DBSCAN finds {blocks} blocks, and the limit is {MAX_BLOCKS}; raise ‹dbscan_min›"
    );
    if blocks == 1 {
        return Ok(Logistic { coefficients: vec![vec![0.0; points.width() + 1]] });
    }
    let model = Logistic::fit(&Table::weighted(points.width(), rows), &labels, settings.logistic_c);
    model.ok_or_else(|| invalid!("the logistic regression does not converge; lower ‹logistic_c›"))
}

impl BondAngle {
    fn combination(&self, point: &[f64]) -> usize {
        self.kmeans.predict(point) * self.blocks.coefficients.len() + self.blocks.predict(point)
    }

    /// The class of the selected χ values.
    pub fn classify(&self, point: &[f64]) -> ClassId {
        self.classes[self.combination(point)]
    }

    pub(super) fn label(
        &self,
        search: &NeighborSearch,
        settings: &MethodSettings,
    ) -> Result<Vec<ClassId>> {
        let classify = |counts: [u16; 9]| {
            let mut point = [0.0; 9];
            point
                .iter_mut()
                .zip(&self.selected)
                .for_each(|(value, &index)| *value = counts[index].into());
            self.classify(&point[..self.selected.len()])
        };
        // Most atoms of a cold crystal have the angles of a perfect lattice.
        let common = Chi::IDEAL.map(|(counts, _)| (counts, classify(counts)));
        search.map(settings.shell(), |_, near| {
            if !settings.is_inner(near.len()) {
                return SURFACE;
            }
            let counts = Chi::of(near).counts;
            common
                .iter()
                .find(|known| known.0 == counts)
                .map_or_else(|| classify(counts), |known| known.1)
        })
    }

    pub(super) fn is_sound(&self) -> bool {
        let (width, centers, blocks) =
            (self.selected.len(), &self.kmeans.centers, &self.blocks.coefficients);
        (1..=9).contains(&width)
            && self.selected.iter().all(|&index| index < 9)
            && centers.iter().all(|center| center.len() == width)
            && blocks.iter().all(|block| block.len() == width + 1)
            && self.classes.len() == (centers.len() * blocks.len()).max(1)
            && !centers.is_empty()
            && !blocks.is_empty()
    }
}
