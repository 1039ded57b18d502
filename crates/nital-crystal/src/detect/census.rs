//! Labels frames with a model, and sums up what the classes are like.

use std::collections::BTreeMap;

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Frame, Result, Vector};
use nital_descriptors::{Structure, cna};
use rayon::prelude::*;
use serde::Serialize;

use super::auto::{Defect, Measures};
use super::{ClassId, Classifier, Model, Shape};

/// The atoms of each class and frame whose surroundings are looked at.
const PROBES: usize = 64;
/// The radius, in neighbour distances, of the ball in which a shape is judged.
const BALL: f64 = 4.0;

#[derive(Clone, Debug, Serialize)]
pub struct Class {
    pub id: ClassId,
    pub name: String,
    /// Atoms in all frames together.
    pub count: u64,
    /// `None` for a class without atoms.
    pub shape: Option<Shape>,
    /// The share of each element, or of each type where elements are not known.
    pub composition: BTreeMap<String, f64>,
}

/// What is said of one frame.
#[derive(Default)]
pub struct Labels {
    pub classes: Vec<ClassId>,
    /// Only `auto` has these, and novelty only from a saved model.
    pub novelty: Option<Vec<f32>>,
    pub defects: Vec<Defect>,
    pub measures: Option<Measures>,
}

pub struct Census {
    model: Model,
    /// The number of each frame, and its atoms in each class.
    pub counts: Vec<(usize, Vec<u64>)>,
    votes: Vec<Votes>,
}

/// What the probed atoms of a class were like, each weighted by the atoms that it stands for.
#[derive(Clone, Default)]
struct Votes {
    structures: BTreeMap<&'static str, f64>,
    neighbors: BTreeMap<usize, f64>,
    shapes: BTreeMap<usize, f64>,
    /// Counted on all its atoms.
    elements: BTreeMap<String, u64>,
}

fn winner<K: Copy>(votes: &BTreeMap<K, f64>) -> Option<K> {
    votes.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(key, _)| *key)
}

impl Census {
    pub fn new(model: Model) -> Self {
        Census { votes: vec![Votes::default(); model.names.len()], model, counts: Vec::new() }
    }

    /// The names of the classes so far.
    pub fn names(&self) -> Vec<String> {
        self.finish().1.into_iter().map(|class| class.name).collect()
    }

    pub fn label(&mut self, number: usize, frame: &Frame) -> Result<Labels> {
        let (mut labels, mut search) = (Labels::default(), None);
        labels.classes = match &mut self.model.classifier {
            _ if frame.is_empty() => Vec::new(),
            Classifier::Auto(model) => {
                let found = model.label(frame)?;
                (labels.novelty, labels.defects, labels.measures) =
                    (found.novelty, found.defects, Some(found.measures));
                self.model.names = model.classes().map(|(name, _)| Some(name)).collect();
                found.classes
            }
            Classifier::BondAngle(model) => {
                model.label(search.insert(NeighborSearch::of(frame)?), &self.model.settings)?
            }
            Classifier::Steinhardt(model) => {
                model.label(search.insert(NeighborSearch::of(frame)?), &self.model.settings)?
            }
        };
        self.votes.resize(self.model.names.len(), Votes::default());
        let mut counts = vec![0u64; self.votes.len()];
        let present = frame.present_types();
        let mut by_type = vec![0u64; counts.len() * present.len()];
        for (&class, number) in labels.classes.iter().zip(&frame.types) {
            by_type[usize::from(class) * present.len()
                + present.partition_point(|other| other < number)] += 1;
        }
        for (index, &atoms) in by_type.iter().enumerate().filter(|(_, atoms)| **atoms > 0) {
            let (class, number) = (index / present.len(), present[index % present.len()]);
            let name = frame
                .element_of(number)
                .or(frame.name_of(number))
                .map_or(format!("type {number}"), str::to_owned);
            *self.votes[class].elements.entry(name).or_default() += atoms;
            counts[class] += atoms;
        }
        self.survey(frame, search, &labels.classes, &counts)?;
        self.counts.push((number, counts));
        Ok(labels)
    }

    /// The shapes that a method fixes by itself.
    fn fixed_shapes(&self) -> Vec<Option<Shape>> {
        match &self.model.classifier {
            Classifier::Auto(model) => model.classes().map(|(_, shape)| shape).collect(),
            _ => vec![None; self.votes.len()],
        }
    }

    /// Probes some atoms of each class whose shape is open.
    fn survey(
        &mut self,
        frame: &Frame,
        search: Option<NeighborSearch>,
        labels: &[ClassId],
        counts: &[u64],
    ) -> Result<()> {
        let is_open: Vec<bool> = self
            .fixed_shapes()
            .iter()
            .zip(counts)
            .map(|(shape, &count)| shape.is_none() && count > 0)
            .collect();
        if !is_open.contains(&true) {
            return Ok(());
        }
        let search = search.map_or_else(|| NeighborSearch::of(frame), Ok)?;
        let mut skip = vec![0; counts.len()];
        let stride = |class: usize| counts[class].div_ceil(PROBES as u64) | 1;
        let mut probes = Vec::new();
        for (atom, class) in labels.iter().map(|&class| usize::from(class)).enumerate() {
            if !is_open[class] {
                continue;
            } else if skip[class] == 0 {
                skip[class] = stride(class);
                probes.push(atom);
            }
            skip[class] -= 1;
        }
        let probe = |&atom: &usize| self.probe(&search, labels, atom, &frame.positions[atom]);
        for (atom, found) in probes.iter().zip(probes.par_iter().map(probe).collect::<Vec<_>>()) {
            let (class, (structure, neighbors, shape)) = (usize::from(labels[*atom]), found?);
            let (votes, weight) = (&mut self.votes[class], stride(class) as f64);
            *votes.structures.entry(structure.name()).or_default() += weight;
            *votes.neighbors.entry(neighbors).or_default() += weight;
            *votes.shapes.entry(shape as usize).or_default() += weight;
        }
        Ok(())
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

    /// The model with names for the classes seen for the first time, and the totals. A sheet or
    /// volume is named for the lattice that CNA finds most in it, anything else for its coordination.
    pub fn finish(&self) -> (Model, Vec<Class>) {
        let mut model = self.model.clone();
        let (mut classes, fixed) = (Vec::new(), self.fixed_shapes());
        for (id, votes) in self.votes.iter().enumerate() {
            if let (None, Some(neighbors)) = (&model.names[id], winner(&votes.neighbors)) {
                // CNA sees lattices in dislocation cores too, where such a name would mislead.
                let extended = winner(&votes.shapes) >= Some(Shape::Sheet as usize);
                let lattice = winner(&votes.structures)
                    .filter(|name| extended && *name != Structure::Other.name());
                let name = lattice.map_or_else(|| format!("{neighbors} neighbours"), str::to_owned);
                let numbered = (1..)
                    .map(|copy| if copy == 1 { name.clone() } else { format!("{name} ({copy})") });
                model.names[id] =
                    numbered.map(Some).find(|name| !model.names.contains(name)).flatten();
            }
            let count: u64 = votes.elements.values().sum();
            classes.push(Class {
                id: id as ClassId,
                name: model.names[id].clone().unwrap_or_else(|| "not seen".to_owned()),
                count,
                composition: votes
                    .elements
                    .iter()
                    .map(|(name, &atoms)| (name.clone(), atoms as f64 / count as f64))
                    .collect(),
                shape: fixed
                    .get(id)
                    .copied()
                    .flatten()
                    .or(winner(&votes.shapes).map(|index| Shape::ALL[index])),
            });
        }
        (model, classes)
    }
}
