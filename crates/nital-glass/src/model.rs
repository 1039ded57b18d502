//! The softness model: a logistic regression on features that are standardised within each
//! sample. They carry no units and no scale of their own, so a model transfers between alloys
//! and cooling rates.

use nital_core::neighbors::NeighborSearch;
use nital_core::{Frame, Result, Settings, ensure, invalid};
use nital_learn::Linear;
use serde::{Deserialize, Serialize};

use crate::Glass;
use crate::indicators::{IndicatorParameters, Indicators, derived};

const BUILTIN: &[u8] = include_bytes!("../model.json");

/// The features that need no direction, and those that do.
pub const UNDIRECTED: [&str; 7] = [
    "log participation",
    "log participation, shell mean",
    "log participation, shell max",
    "log vmsd",
    "log vmsd, shell mean",
    "f5, shell mean",
    "log vmsd × log participation",
];
pub const DIRECTED: [&str; 12] = [
    "log velocity",
    "log velocity D²min",
    "log acceleration",
    "log acceleration D²min",
    "log jerk",
    "log jerk D²min",
    "approach",
    "late approach",
    "approach × log acceleration D²min",
    "late approach × log jerk D²min",
    "log velocity D²min, shell max",
    "(log velocity D²min)²",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GlassModel {
    /// What it was trained on, in words.
    pub trained_on: String,
    /// On [`UNDIRECTED`], and on that followed by [`DIRECTED`].
    pub undirected: Linear,
    pub directed: Linear,
    /// Those of the indicators that it was trained on. Any radii are in the order of the elements
    /// with which `trained_on` ends.
    #[serde(default)]
    pub settings: IndicatorParameters,
}

/// Logarithms, shifted and scaled to zero mean and unit variance.
fn standard_logs(values: impl Iterator<Item = f64>) -> Vec<f64> {
    standard(values.map(|value| value.max(1e-30).ln()).collect())
}

fn standard(values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let spread = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
        / values.len() as f64)
        .sqrt();
    values.iter().map(|value| (value - mean) / spread.max(1e-12)).collect()
}

fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// The mean over each atom and its first shell, and the highest value in that shell.
fn around(glass: &Glass, search: &NeighborSearch, values: &[f64]) -> Result<[Vec<f64>; 2]> {
    let [mean, _, _, _, _, highest, _] = derived(search, glass.shell_radius(), values)?;
    Ok([mean, highest])
}

pub fn undirected_features(glass: &Glass, indicators: &Indicators) -> Result<Vec<Vec<f64>>> {
    let search = glass.search()?;
    let [participation, vmsd] =
        ["participation", "vmsd"].map(|name| standard_logs(indicators.get(name).iter().copied()));
    let ([soft_mean, soft_max], [vmsd_mean, _]) =
        (around(glass, &search, &participation)?, around(glass, &search, &vmsd)?);
    let ([f5, _], both) = (
        around(glass, &search, &standard(indicators.get("f5").to_vec()))?,
        product(&vmsd, &participation),
    );
    Ok(vec![participation, soft_mean, soft_max, vmsd, vmsd_mean, f5, both])
}

/// From the columns of [`crate::response::RESPONSES`].
pub fn directed_features(glass: &Glass, responses: &[Vec<f32>]) -> Result<Vec<Vec<f64>>> {
    let wide = |index: usize| responses[index].iter().map(|&value| f64::from(value));
    let mut features: Vec<Vec<f64>> = (0..6)
        .map(|index| standard_logs(wide(index)))
        .chain([wide(6).collect(), wide(7).collect()])
        .collect();
    let [_, highest] = around(glass, &glass.search()?, &features[1])?;
    features.extend([
        product(&features[6], &features[3]),
        product(&features[7], &features[5]),
        highest,
        product(&features[1], &features[1]),
    ]);
    Ok(features)
}

impl GlassModel {
    pub fn builtin() -> GlassModel {
        serde_json::from_slice(BUILTIN).expect("the built-in model is sound")
    }

    /// The model's own parameters, with any radii in the order of this frame's types.
    pub fn parameters_for(&self, frame: &Frame) -> Result<IndicatorParameters> {
        let mut parameters = self.settings.clone();
        let Some(radii) = &self.settings.voronoi.radii else { return Ok(parameters) };
        let elements = self.trained_on.rsplit(' ').next().unwrap_or_default().split('-');
        let present = frame.present_types();
        let mut by_type = vec![0.0; present.last().map_or(0, |&last| last as usize)];
        for number in present.into_iter().filter(|&number| number > 0) {
            let label = frame.label_of(number);
            let known = elements.clone().zip(radii).find(|(symbol, _)| *symbol == label);
            let (_, radius) = known.ok_or_else(|| {
                invalid!("the model was trained with radii, and has none for {label}")
            })?;
            by_type[number as usize - 1] = *radius;
        }
        parameters.voronoi.radii = Some(by_type);
        Ok(parameters)
    }

    pub fn check(&self) -> Result<()> {
        let sizes = [self.undirected.weights.len(), self.directed.weights.len()];
        ensure!(
            sizes == [UNDIRECTED.len(), UNDIRECTED.len() + DIRECTED.len()],
            "the model is damaged: it has other features"
        );
        self.settings.check()
    }

    /// The log odds, against a balanced sample, that each atom is among the five that move most
    /// in the first event. `responses` are those to the direction, if one is known.
    pub fn softness(
        &self,
        glass: &Glass,
        indicators: &Indicators,
        responses: Option<&[Vec<f32>]>,
    ) -> Result<Vec<f64>> {
        let mut features = undirected_features(glass, indicators)?;
        features.extend(
            responses
                .map(|responses| directed_features(glass, responses))
                .transpose()?
                .into_iter()
                .flatten(),
        );
        let model = if responses.is_some() { &self.directed } else { &self.undirected };
        Ok((0..glass.positions.len())
            .map(|atom| {
                model.score(&features.iter().map(|column| column[atom]).collect::<Vec<_>>())
            })
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_models_radii_follow_the_elements_and_not_the_type_numbers() {
        let mut model = GlassModel::builtin();
        assert!(model.check().is_ok() && model.trained_on.ends_with("Cu-Zr"));
        model.settings.voronoi.radii = Some(vec![1.28, 1.6]);
        let radii = |symbols: [&str; 2]| {
            let frame = Frame::from_elements(None, vec![Default::default(); 2], &symbols, [0, 1]);
            model.parameters_for(&frame).map(|parameters| parameters.voronoi.radii)
        };
        assert_eq!(radii(["Zr", "Cu"]).unwrap(), Some(vec![1.6, 1.28]));
        assert!(radii(["Ni", "Zr"]).is_err());
    }
}
