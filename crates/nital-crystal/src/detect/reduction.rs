//! How many dimensions the descriptors span, and which of them matter.

use nital_core::{Progress, Result, ensure, random};
use nital_learn::{Autoencoder, Table, Training, plateau};
use rayon::prelude::*;
use serde::Serialize;

use super::MethodSettings;

/// Rows per training step, and the rows on which errors are measured.
const BATCH: usize = 128;
const TEST_ROWS: usize = 20_000;
/// One network's error and importances depend on its random start, so these are means: of a few
/// copies for each bottleneck's error, and of more for the importances at the chosen one.
const COPIES: usize = 3;
const JURY: usize = 12;
/// A bottleneck of one is enough if it leaves less than this share of the variance.
const NEGLIGIBLE: f64 = 1e-3;

#[derive(Clone, Debug, Serialize)]
pub struct Reduction {
    /// The mean squared error of the autoencoders with bottlenecks 1, 2, ...
    pub errors: Vec<f64>,
    pub bottleneck: usize,
    /// Each input's share, at that bottleneck.
    pub importance: Vec<f64>,
}

impl Reduction {
    pub(super) fn fit(
        table: &Table,
        settings: &MethodSettings,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<(Reduction, Autoencoder)> {
        let training = Training {
            hidden: settings.hidden.unwrap_or(10 * table.width()),
            steps: settings.training_steps,
            batch: BATCH,
            learning_rate: settings.learning_rate,
            weight_decay: settings.weight_decay,
        };
        let test = table.sample(TEST_ROWS, &mut random::stream(seed, &[0]));
        let train = |width: usize, copy: usize| {
            let random = &mut random::stream(seed, &[1, width as u64, copy as u64]);
            let model = Autoencoder::fit(table, width, &training, random);
            progress.advance(1);
            (model.error(&test), model)
        };
        progress.stage("Training autoencoders", (table.width() * COPIES + JURY - COPIES) as u64);
        let mut trained: Vec<Vec<(f64, Autoencoder)>> = (1..table.width() + 1)
            .into_par_iter()
            .with_max_len(1)
            .map(|width| (0..COPIES).into_par_iter().map(|copy| train(width, copy)).collect())
            .collect();
        let mean_error =
            |copies: &Vec<(f64, _)>| copies.iter().map(|copy| copy.0).sum::<f64>() / COPIES as f64;
        let errors: Vec<f64> = trained.iter().map(mean_error).collect();
        ensure!(
            errors.iter().all(|error| error.is_finite()),
            "training diverged; lower ‹learning_rate›"
        );
        let one_is_enough = errors[0] <= NEGLIGIBLE * test.variance().max(1e-12);
        let bottleneck =
            settings.bottleneck.unwrap_or(if one_is_enough { 1 } else { plateau(&errors) });

        let mut jury = trained.swap_remove(bottleneck - 1);
        jury.par_extend((COPIES..JURY).into_par_iter().map(|copy| train(bottleneck, copy)));
        let votes: Vec<_> = jury
            .par_iter()
            .map(|(_, model)| model.importance(&test, settings.perturbation))
            .collect();
        let importance = Table::unweighted(table.width(), votes).mean();
        let (_, best) =
            jury.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("the jury has members");
        Ok((Reduction { errors, bottleneck, importance }, best))
    }

    /// As many inputs as the bottleneck is wide, the most important ones, in rising order.
    pub(super) fn most_important(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.importance.len()).collect();
        order.sort_by(|&a, &b| self.importance[b].total_cmp(&self.importance[a]));
        order.truncate(self.bottleneck);
        order.sort_unstable();
        order
    }
}
