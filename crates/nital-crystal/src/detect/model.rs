use nital_core::neighbors::NeighborSearch;
use nital_core::{Frame, Progress, Result, Settings, ensure};
use serde::{Deserialize, Serialize};

use super::{ClassId, Method, MethodSettings, SURFACE, auto, bond_angle, steinhardt};

/// All that is needed to label further frames with the same class ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub settings: MethodSettings,
    pub seed: u64,
    /// By class id. A class has no name until it has been seen in a frame.
    pub names: Vec<Option<String>>,
    pub classifier: Classifier,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Classifier {
    Auto(auto::Auto),
    BondAngle(bond_angle::BondAngle),
    Steinhardt(Box<steinhardt::Steinhardt>),
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Findings {
    Auto {},
    BondAngle(bond_angle::Findings),
    Steinhardt(steinhardt::Findings),
}

impl Classifier {
    fn classes(&self) -> &[ClassId] {
        match self {
            Classifier::Auto(_) => &[],
            Classifier::BondAngle(model) => &model.classes,
            Classifier::Steinhardt(model) => &model.classes,
        }
    }
}

impl Model {
    /// Checks that the parts of a model that was read from a file fit together.
    pub fn check(&self) -> Result<()> {
        let sound = match &self.classifier {
            Classifier::Auto(model) => model.is_sound(),
            Classifier::BondAngle(model) => model.is_sound(),
            Classifier::Steinhardt(model) => model.is_sound(),
        };
        let named =
            self.classifier.classes().iter().all(|&class| usize::from(class) < self.names.len());
        ensure!(sound && named, "the model is damaged: the sizes of its parts do not agree");
        self.settings.check()
    }
}

/// Collects what it needs from any number of frames, in bounded memory.
pub struct Fitter {
    settings: MethodSettings,
    seed: u64,
    samples: Samples,
}

enum Samples {
    Auto,
    BondAngle(bond_angle::Samples),
    Steinhardt(steinhardt::Samples),
}

impl Fitter {
    pub fn new(settings: &MethodSettings, seed: u64) -> Result<Self> {
        settings.check()?;
        let samples = match settings.method {
            Method::Auto => Samples::Auto,
            Method::BondAngle => Samples::BondAngle(Default::default()),
            Method::Steinhardt => Samples::Steinhardt(steinhardt::Samples::new()),
        };
        Ok(Fitter { settings: settings.clone(), seed, samples })
    }

    /// Whether the method learns from the frames before it labels them.
    pub fn wants_frames(&self) -> bool {
        !matches!(self.samples, Samples::Auto)
    }

    pub fn add(&mut self, frame: &Frame) -> Result<()> {
        match &mut self.samples {
            Samples::Auto => Ok(()),
            Samples::BondAngle(samples) => samples.add(&NeighborSearch::of(frame)?, &self.settings),
            Samples::Steinhardt(samples) => {
                samples.add(&NeighborSearch::of(frame)?, &self.settings, self.seed)
            }
        }
    }

    pub fn finish(self, progress: &dyn Progress) -> Result<(Model, Findings)> {
        let Fitter { settings, seed, samples } = self;
        let (classifier, findings) = match samples {
            Samples::Auto => (Classifier::Auto(auto::Auto::default()), Findings::Auto {}),
            Samples::BondAngle(samples) if !samples.is_empty() => {
                let (model, findings) = samples.fit(&settings, seed, progress)?;
                (Classifier::BondAngle(model), Findings::BondAngle(findings))
            }
            Samples::Steinhardt(samples) if !samples.is_empty() => {
                let (model, findings) = samples.fit(&settings, seed, progress)?;
                (Classifier::Steinhardt(Box::new(model)), Findings::Steinhardt(findings))
            }
            _ => {
                return Err(nital_core::invalid!(
                    "no atom has {} neighbours, so all count as surface; lower ‹min_neighbors›",
                    settings.min_neighbors
                ));
            }
        };
        let mut names = vec![None; classifier.classes().len() + 1];
        names[usize::from(SURFACE)] = Some("surface".to_owned());
        Ok((Model { settings, seed, names, classifier }, findings))
    }
}
