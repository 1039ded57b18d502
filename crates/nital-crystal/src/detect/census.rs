//! Labels frames with a model, and sums up what the classes are like.

use std::collections::BTreeMap;

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Frame, Result, Vector};
use nital_descriptors::{Structure, cna};
use rayon::prelude::*;
use serde::Serialize;

use super::{ClassId, Model, Shape};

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
}

fn winner<K: Copy>(votes: &BTreeMap<K, f64>) -> Option<K> {
    votes.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(key, _)| *key)
}

impl Census {
    pub fn new(model: Model) -> Self {
        Census { votes: vec![Votes::default(); model.names.len()], model, counts: Vec::new() }
    }

    /// The class of each atom.
    pub fn label(&mut self, number: usize, frame: &Frame) -> Result<Vec<ClassId>> {
        let search = NeighborSearch::of(frame)?;
        let labels = self.model.label(&search)?;
        let mut counts = vec![0u64; self.votes.len()];
        labels.iter().for_each(|&class| counts[usize::from(class)] += 1);

        let mut skip = vec![0; counts.len()];
        let stride = |class: usize| counts[class].div_ceil(PROBES as u64) | 1;
        let mut probes = Vec::new();
        for (atom, class) in labels.iter().map(|&class| usize::from(class)).enumerate() {
            if skip[class] == 0 {
                skip[class] = stride(class);
                probes.push(atom);
            }
            skip[class] -= 1;
        }
        let probe = |&atom: &usize| self.probe(&search, &labels, atom, &frame.positions[atom]);
        for (atom, found) in probes.iter().zip(probes.par_iter().map(probe).collect::<Vec<_>>()) {
            let (class, (structure, neighbors, shape)) = (usize::from(labels[*atom]), found?);
            let (votes, weight) = (&mut self.votes[class], stride(class) as f64);
            *votes.structures.entry(structure.name()).or_default() += weight;
            *votes.neighbors.entry(neighbors).or_default() += weight;
            *votes.shapes.entry(shape as usize).or_default() += weight;
        }
        self.counts.push((number, counts));
        Ok(labels)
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
        let mut classes = Vec::new();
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
            classes.push(Class {
                id: id as ClassId,
                name: model.names[id].clone().unwrap_or_else(|| "not seen".to_owned()),
                count: self.counts.iter().map(|(_, counts)| counts[id]).sum(),
                shape: winner(&votes.shapes).map(|index| Shape::ALL[index]),
            });
        }
        (model, classes)
    }
}
