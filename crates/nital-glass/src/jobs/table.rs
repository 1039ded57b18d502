//! Scoring a user's own features.

use std::collections::BTreeMap;

use nital_core::{Progress, Result, ensure};
use nital_io::InputTable;
use nital_learn::Linear;

use super::learn::LearnSettings;
use crate::scoring::{Learned, score_columns};

/// Every two features are tried together, so their number is bounded.
const MAX_FEATURES: usize = 40;
/// Columns that name or place an atom.
const NO_FEATURES: [&str; 9] = ["", "id", "sample", "frame", "type", "element", "x", "y", "z"];

pub struct TableLearning {
    pub learned: Learned,
    pub features: Vec<String>,
    /// The SVM on all features.
    pub model: Linear,
}

/// One sample's features, and whether each of its atoms is plastic.
type LabelledColumns = (Vec<Vec<f64>>, Vec<bool>);

fn features_of(table: &InputTable, label: &str) -> Vec<String> {
    let is_feature =
        |name: &String| !NO_FEATURES.contains(&name.as_str()) && *name != InputTable::key(label);
    table.columns().iter().map(|column| column.name.clone()).filter(is_feature).collect()
}

/// Without a column `sample`, a table is one sample.
fn samples_of(
    table: &InputTable,
    features: &[String],
    label: &str,
) -> Result<Vec<LabelledColumns>> {
    let columns = features.iter().map(|name| table.numbers(name)).collect::<Result<Vec<_>>>()?;
    let names = table.has("sample").then(|| table.texts("sample")).transpose()?;
    let mut samples = BTreeMap::new();
    for (row, word) in table.texts(label)?.into_iter().enumerate() {
        let is_plastic = match word.to_lowercase().as_str() {
            "1" | "1.0" | "true" => true,
            "0" | "0.0" | "false" => false,
            other => {
                return Err(
                    table.error(row, format!("expected 0 or 1 for `{label}`, got `{other}`"))
                );
            }
        };
        let (own, labels): &mut LabelledColumns = samples
            .entry(names.as_ref().map(|names| &names[row]))
            .or_insert_with(|| (vec![Vec::new(); features.len()], Vec::new()));
        own.iter_mut().zip(&columns).for_each(|(own, column)| own.push(column[row]));
        labels.push(is_plastic);
    }
    Ok(samples.into_values().collect())
}

/// The scores of [`learn`](crate::learn()) for tables with a row for each atom: each feature alone,
/// each two, and all together.
///
/// ```
/// use nital_core::{Column, Silent};
/// use nital_io::InputTable;
///
/// // This feature tells the plastic atoms from the others without fail.
/// let table = InputTable::of_columns(vec![
///     Column::integer("sample", (0..500).map(|row| row / 100)),
///     Column::integer("label", (0..500).map(|row| i64::from(row % 10 == 0))),
///     Column::real("feature", (0..500).map(|row| f64::from(row % 10))),
/// ])?;
/// let result = nital_glass::learn_table(&[table], &Default::default(), 1, &Silent)?;
/// assert_eq!(result.learned.best("single").unwrap().auc, 1.0);
/// # Ok::<(), nital_core::Error>(())
/// ```
pub fn learn_table(
    tables: &[InputTable],
    settings: &LearnSettings,
    seed: u64,
    progress: &dyn Progress,
) -> Result<TableLearning> {
    ensure!(!tables.is_empty(), "no table is given");
    let features =
        settings.features.clone().unwrap_or_else(|| features_of(&tables[0], &settings.label));
    ensure!(
        (1..=MAX_FEATURES).contains(&features.len()),
        "a table needs 1 to {MAX_FEATURES} features, and has {}; choose them with ‹features›",
        features.len()
    );
    let mut samples = Vec::new();
    for table in tables {
        samples.extend(samples_of(table, &features, &settings.label)?);
    }
    if samples.len() == 1 && !settings.folds_by_atom {
        progress.warn("the table has one sample, so folds are split by atom, which flatters the scores; add a column `sample`");
    }
    let by_atom = settings.folds_by_atom || samples.len() == 1;
    let (learned, model) = score_columns(&features, samples, by_atom, seed, progress)?;
    Ok(TableLearning { learned, features, model })
}
