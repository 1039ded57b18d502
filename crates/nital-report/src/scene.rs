//! Atoms to be drawn as spheres, and the ways to colour them.

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Cell, Frame, Vector};
use serde::Serialize;

use crate::palette::{self, Color};

#[derive(Clone, Serialize)]
pub(crate) struct Legend {
    pub name: String,
    pub color: Color,
    pub visible: bool,
}

/// One way to colour the atoms.
#[derive(Clone)]
pub(crate) enum Layer {
    /// Each atom's index in the legend.
    Classes {
        legend: Vec<Legend>,
        codes: Vec<u8>,
    },
    Values(Vec<f32>),
}

/// One configuration.
#[derive(Clone)]
pub(crate) struct Shot {
    pub label: String,
    pub cell: Option<Cell>,
    /// Inside the cell.
    pub positions: Vec<Vector>,
    /// Named, with their units. The first is shown at first.
    pub layers: Vec<(String, Layer)>,
    /// Atoms that always show, in their own colour.
    pub marked: Vec<usize>,
    /// What the shot leaves out.
    pub note: String,
}

pub struct Scene {
    pub(crate) caption: String,
    /// In Å.
    pub(crate) radius: f64,
    pub(crate) shots: Vec<Shot>,
    /// The shot to show at first, which is also the still picture.
    pub(crate) first: usize,
    /// The share of the atoms with the lowest values that is hidden at first.
    pub(crate) hidden_share: f64,
}

pub(crate) const MARKED: Color = [213, 0, 60];

impl Shot {
    /// The atoms of a frame in `rows`, without layers.
    pub fn of_rows(label: String, frame: &Frame, rows: impl Iterator<Item = usize>) -> Shot {
        let wrap = frame.cell.map(|cell| cell.wrapper());
        let positions = rows
            .map(|row| {
                wrap.as_ref().map_or(frame.positions[row], |wrap| wrap(&frame.positions[row]))
            })
            .collect();
        Shot {
            label,
            cell: frame.cell,
            positions,
            layers: Vec::new(),
            marked: Vec::new(),
            note: String::new(),
        }
    }

    /// A whole frame with these values, and its elements last.
    pub fn of_frame(label: String, frame: &Frame, values: &[(String, &[f64])]) -> Shot {
        let present = frame.present_types();
        let entry = |&number: &u32| {
            let name = frame.element_of(number).map_or(format!("type {number}"), str::to_owned);
            Legend { color: palette::of_element(&name), name, visible: true }
        };
        let codes = frame
            .types
            .iter()
            .map(|number| present.partition_point(|other| other < number).min(255) as u8)
            .collect();
        let elements = (
            "element".to_owned(),
            Layer::Classes { legend: present.iter().map(entry).collect(), codes },
        );
        let layers = values.iter().map(|(name, values)| {
            (name.clone(), Layer::Values(values.iter().map(|&value| value as f32).collect()))
        });
        Shot {
            layers: layers.chain([elements]).collect(),
            ..Shot::of_rows(label, frame, 0..frame.len())
        }
    }

    /// The atoms that show in the first layer, with their colours.
    pub fn visible(&self, hidden_share: f64) -> Vec<(Vector, Color)> {
        let mut colors: Vec<Option<Color>> = match &self.layers[0].1 {
            Layer::Classes { legend, codes } => codes
                .iter()
                .map(|&code| &legend[usize::from(code)])
                .map(|entry| entry.visible.then_some(entry.color))
                .collect(),
            Layer::Values(values) => {
                let mut sorted = values.clone();
                sorted.sort_by(f32::total_cmp);
                let [low, least, high] = [0.0, hidden_share, 1.0]
                    .map(|share| sorted[((sorted.len() - 1) as f64 * share) as usize]);
                values
                    .iter()
                    .map(|&value| {
                        (value >= least)
                            .then(|| palette::ramp(f64::from((value - low) / (high - low))))
                    })
                    .collect()
            }
        };
        self.marked.iter().for_each(|&atom| colors[atom] = Some(MARKED));
        self.positions
            .iter()
            .zip(colors)
            .filter_map(|(position, color)| Some((*position, color?)))
            .collect()
    }
}

impl Scene {
    /// `frame` tells the size of the atoms.
    pub(crate) fn new(caption: String, frame: &Frame, shots: Vec<Shot>) -> Scene {
        Scene { caption, radius: radius_of(frame), shots, first: 0, hidden_share: 0.0 }
    }
}

/// The radius at which close neighbours touch.
pub(crate) fn radius_of(frame: &Frame) -> f64 {
    let search = NeighborSearch::new(&frame.positions[..frame.len().min(2000)], None);
    let spacings = search.and_then(|search| {
        search.map(Query::Nearest(1), |_, near| near.first().map_or(2.5, |near| near.distance()))
    });
    let mut spacings = spacings.unwrap_or_default();
    spacings.sort_by(f64::total_cmp);
    0.5 * spacings.get(spacings.len() / 8).unwrap_or(&2.5)
}
