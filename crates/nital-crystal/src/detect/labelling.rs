//! One frame as a model sees it. That takes nothing from other frames, so any worker can do it.

use std::collections::BTreeMap;

use nital_core::campaign::Work;
use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Cell, Frame, Progress, Result, Species, Vector};
use nital_descriptors::{Structure, cna};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::novelty::PatternCounts;
use super::{ClassId, Classifier, Labels, Model, Request, Shape, sample_rows};

/// The atoms of each class and frame whose surroundings are looked at.
const PROBES: usize = 64;
/// The radius, in neighbour distances, of the ball in which a shape is judged.
const BALL: f64 = 4.0;

/// What the probed atoms of a class were like, each weighted by the atoms that it stands for:
/// their CNA structure, their number of neighbours, and the shape of their class around them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Votes(pub [BTreeMap<usize, f64>; 3]);

#[derive(Default, Serialize, Deserialize)]
pub struct Examination {
    pub(super) labels: Labels,
    pub(super) votes: Vec<Votes>,
    /// For a new model of `auto` to remember.
    pub(super) patterns: PatternCounts,
}

/// What a worker needs of a frame.
#[derive(Serialize, Deserialize)]
pub struct PackedFrame {
    cell: Option<Cell>,
    positions: Vec<Vector>,
    types: Vec<u32>,
    species: BTreeMap<u32, Species>,
}

impl PackedFrame {
    pub fn of(frame: &Frame) -> PackedFrame {
        PackedFrame {
            cell: frame.cell,
            positions: frame.positions.clone(),
            types: frame.types.clone(),
            species: frame.species.clone(),
        }
    }
}

/// The labelling of frames, as a campaign.
#[derive(Serialize, Deserialize)]
pub struct Labelling {
    model: Model,
    /// Whether the model came from a file, and so gets no further classes.
    is_saved: bool,
    request: Request,
}

impl Work for Labelling {
    const KIND: &'static str = "crystal frame";
    type Unit = PackedFrame;
    type Output = Examination;

    fn run(&self, atoms: &PackedFrame, _: &dyn Progress) -> Result<Examination> {
        self.examine(&Frame {
            cell: atoms.cell,
            positions: atoms.positions.clone(),
            types: atoms.types.clone(),
            species: atoms.species.clone(),
            ..Frame::default()
        })
    }
}

impl Labelling {
    pub fn new(mut model: Model, is_saved: bool, request: Request) -> Self {
        if let (Classifier::Auto(auto), true) = (&model.classifier, is_saved) {
            auto.add_spare_classes(&mut model.names);
        }
        Labelling { model, is_saved, request }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn examine(&self, frame: &Frame) -> Result<Examination> {
        let Labelling { model, request, .. } = self;
        match &model.classifier {
            Classifier::Auto(auto) if self.is_saved => Ok(Examination {
                labels: auto.apply(&model.names, frame, request)?,
                ..Examination::default()
            }),
            Classifier::Auto(auto) => {
                let (labels, patterns) = auto.learn(frame, request)?;
                Ok(Examination { labels, patterns, votes: Vec::new() })
            }
            _ if frame.is_empty() => Ok(Examination::default()),
            Classifier::BondAngle(classifier) => {
                self.survey(frame, |search| classifier.label(search, &model.settings))
            }
            Classifier::Steinhardt(classifier) => {
                self.survey(frame, |search| classifier.label(search, &model.settings))
            }
        }
    }

    /// Labels a frame by one of the papers' methods, and probes some atoms of each class.
    fn survey(
        &self,
        frame: &Frame,
        label: impl Fn(&NeighborSearch) -> Result<Vec<ClassId>>,
    ) -> Result<Examination> {
        let search = NeighborSearch::of(frame)?;
        let classes = label(&search)?;
        let probes = sample_rows(&classes, self.model.names.len(), PROBES);
        let probe = |&(atom, _): &(usize, usize)| {
            self.probe(&search, &classes, atom, &frame.positions[atom])
        };
        let mut votes = vec![Votes::default(); self.model.names.len()];
        for (&(atom, weight), found) in
            probes.iter().zip(probes.par_iter().map(probe).collect::<Vec<_>>())
        {
            let (structure, neighbors, shape) = found?;
            let tallies = &mut votes[usize::from(classes[atom])].0;
            for (tally, vote) in
                tallies.iter_mut().zip([structure as usize, neighbors, shape as usize])
            {
                *tally.entry(vote).or_default() += weight as f64;
            }
        }
        Ok(Examination {
            labels: Labels { classes, ..Labels::default() },
            votes,
            patterns: Vec::new(),
        })
    }

    fn probe(
        &self,
        search: &NeighborSearch,
        labels: &[ClassId],
        atom: usize,
        position: &Vector,
    ) -> Result<(Structure, usize, Shape)> {
        let nearest = search.around(atom, position, Query::Nearest(cna::NEIGHBORS))?;
        let shell = search.around(atom, position, self.model.settings.shell())?;
        // No metal has its atoms 5 Å apart: beyond that this is a stray atom.
        let radius = BALL * nearest.get(2).map_or(1.0, |third| third.distance().min(5.0));
        let ball = search.around(atom, position, Query::Within(radius))?;
        let alike =
            ball.iter().filter(|near| labels[near.index] == labels[atom]).map(|near| near.vector);
        let points: Vec<Vector> = alike.chain([Vector::zeros()]).collect();
        Ok((cna::adaptive(&nearest), shell.len(), Shape::in_ball(&points, radius)))
    }
}
