//! Atoms to be drawn as spheres, and the ways to colour them.

mod encode;
mod key;
mod lines;
mod still;

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Cell, Frame, Matrix, Vector};
use serde::Serialize;

use crate::figure::Link;
use crate::grouped;
use crate::palette::{self, Color};
pub use lines::{BEAD, Lines};
pub use still::Still;

/// The bytes of atoms in one scene, which with base64 and the pictures keeps a page under 10 MB.
pub const ROOM: usize = 6_000_000;
/// The bytes of an atom's position and id.
pub const ATOM: usize = 10;

#[derive(Clone, Serialize)]
pub struct Legend {
    pub name: String,
    pub color: Color,
    pub visible: bool,
}

/// One way to colour the atoms.
pub enum Layer {
    /// Each atom's index in the legend.
    Classes {
        legend: Vec<Legend>,
        codes: Vec<u8>,
    },
    Values(Vec<f32>),
}

/// One configuration.
pub struct Shot {
    /// Which frame of the input it is.
    pub number: usize,
    pub label: String,
    pub cell: Option<Cell>,
    /// Inside the cell.
    pub positions: Vec<Vector>,
    pub ids: Vec<i64>,
    /// Named, with their units. The first is shown at first.
    pub layers: Vec<(String, Layer)>,
    /// The name of a layer that shows all atoms, whatever the first one hides.
    pub unfiltered_layer: Option<&'static str>,
    pub lines: Lines,
    /// Atoms that always show, in their own colour.
    pub marked: Vec<usize>,
    /// What the shot leaves out.
    pub note: String,
}

pub struct Scene {
    pub caption: String,
    /// In Å.
    pub radius: f64,
    pub shots: Vec<Shot>,
    /// What a shot is, for the slider that chooses one.
    pub noun: &'static str,
    /// The shot to show at first, which is also the still picture.
    pub first: usize,
    /// The share of the atoms with the lowest values that is hidden at first.
    pub hidden_share: f64,
}

/// What a click shows: a shot, and perhaps a point in it to centre.
#[derive(Clone, Copy)]
pub struct Target {
    pub shot: usize,
    pub place: Option<Vector>,
}

impl Target {
    pub fn to_json(self) -> String {
        serde_json::json!([self.shot, self.place]).to_string()
    }
}

const MARKED: Color = [213, 0, 60];

/// The rows are right, up and towards the eye, which looks from above and to the side.
fn view() -> Matrix {
    let eye = Vector::new(0.5, -1.0, 0.42).normalize();
    let right = Vector::z().cross(&eye).normalize();
    Matrix::from_columns(&[right, eye.cross(&right), eye]).transpose()
}

/// The lowest and the highest corner of the box around some points.
fn bounds(points: impl Iterator<Item = Vector>) -> (Vector, Vector) {
    points
        .map(|point| (point, point))
        .reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1)))
        .unwrap_or_default()
}

impl Shot {
    /// The atoms of a frame in `rows`, without layers.
    pub fn of_rows(frame: &Frame, rows: &[usize]) -> Shot {
        let wrap = frame.cell.map(|cell| cell.wrapper());
        let place = |&row: &usize| {
            wrap.as_ref().map_or(frame.positions[row], |wrap| wrap(&frame.positions[row]))
        };
        Shot {
            number: 0,
            label: String::new(),
            cell: frame.cell,
            positions: rows.iter().map(place).collect(),
            ids: rows.iter().map(|&row| frame.ids[row]).collect(),
            layers: Vec::new(),
            unfiltered_layer: None,
            lines: Lines::default(),
            marked: Vec::new(),
            note: String::new(),
        }
    }

    /// A frame with these values, its elements last, and the atoms in the rows `marked`. Of a
    /// frame too large for a page it keeps the atoms with the highest of the first values.
    pub fn of_frame(frame: &Frame, values: &[(String, &[f64])], marked: &[usize]) -> Shot {
        let (room, mut note) = (ROOM / (ATOM + 4 * values.len() + 1), String::new());
        let mut rows: Vec<usize> = (0..frame.len()).collect();
        if rows.len() > room {
            let which = if let Some((name, first)) = values.first() {
                let rank =
                    |row: &usize| if marked.contains(row) { f64::INFINITY } else { first[*row] };
                rows.select_nth_unstable_by(room, |a, b| rank(b).total_cmp(&rank(a)));
                format!("those with the highest {name}")
            } else {
                rows = rows.into_iter().step_by(frame.len().div_ceil(room)).collect();
                format!("one in {}", frame.len().div_ceil(room))
            };
            rows.truncate(room);
            note = format!(
                "This holds {} of {} atoms: {which}.",
                grouped(rows.len() as u64),
                grouped(frame.len() as u64)
            );
        }
        let present = frame.present_types();
        let entry = |&number: &u32| {
            let name = frame.element_of(number).map_or(format!("type {number}"), str::to_owned);
            Legend { color: palette::of_element(&name), name, visible: true }
        };
        let code = |&row: &usize| {
            present.partition_point(|&other| other < frame.types[row]).min(255) as u8
        };
        let elements = Layer::Classes {
            legend: present.iter().map(entry).collect(),
            codes: rows.iter().map(code).collect(),
        };
        let layers = values.iter().map(|(name, values)| {
            (name.clone(), Layer::Values(rows.iter().map(|&row| values[row] as f32).collect()))
        });
        Shot {
            layers: layers.chain([("element".to_owned(), elements)]).collect(),
            marked: (0..rows.len()).filter(|&atom| marked.contains(&rows[atom])).collect(),
            note,
            ..Shot::of_rows(frame, &rows)
        }
    }

    /// The twelve edges of the cell, if there is one.
    fn edges(&self) -> Vec<[Vector; 2]> {
        let Some(cell) = self.cell else { return Vec::new() };
        let corner = |bits: usize| {
            cell.origin + cell.vectors * Vector::from_fn(|axis, _| (bits >> axis & 1) as f64)
        };
        let from = |bits: usize| {
            [1, 2, 4]
                .into_iter()
                .filter(move |axis| bits & axis == 0)
                .map(move |axis| [corner(bits), corner(bits | axis)])
        };
        (0..8).flat_map(from).collect()
    }

    /// The atoms that show in the first layer and the beads of the lines, with their colours.
    fn visible(&self, hidden_share: f64) -> Vec<(Vector, Color)> {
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
        let Lines { legend, beads, codes } = &self.lines;
        let line_colors = codes.iter().map(|&code| legend[usize::from(code)].color);
        self.positions
            .iter()
            .zip(colors)
            .filter_map(|(position, color)| Some((*position, color?)))
            .chain(beads.iter().copied().zip(line_colors))
            .collect()
    }
}

impl Scene {
    /// `frame` tells the size of the atoms.
    pub fn new(caption: String, frame: &Frame, shots: Vec<Shot>) -> Scene {
        Scene {
            caption,
            radius: radius_of(frame),
            shots,
            noun: "Frame",
            first: 0,
            hidden_share: 0.0,
        }
    }

    /// One frame, coloured by element.
    pub fn of_frame(caption: &str, frame: &Frame) -> Scene {
        Scene::new(caption.to_owned(), frame, vec![Shot::of_frame(frame, &[], &[])])
    }

    /// The shot of an input frame, unless that was left out.
    pub fn target(&self, number: usize) -> Option<Target> {
        Some(Target {
            shot: self.shots.iter().position(|shot| shot.number == number)?,
            place: None,
        })
    }

    /// A link to each shot from the x, and perhaps the y, that `at` gives for its frame.
    pub fn links(&self, at: impl Fn(usize) -> (f64, Option<f64>)) -> Vec<Link> {
        let link = |(shot, (x, y))| Link { shot, x, y };
        self.shots.iter().map(|shot| at(shot.number)).enumerate().map(link).collect()
    }

    /// Adds those shots of another scene that this one lacks, and says where each is now.
    pub fn absorb(&mut self, other: Scene) -> Vec<usize> {
        let place = |shot: Shot| {
            let known = self.shots.iter().position(|known| known.positions == shot.positions);
            self.shots.extend(known.is_none().then_some(shot));
            known.unwrap_or(self.shots.len() - 1)
        };
        other.shots.into_iter().map(place).collect()
    }
}

/// The radius at which close neighbours touch.
pub fn radius_of(frame: &Frame) -> f64 {
    let search = NeighborSearch::new(&frame.positions[..frame.len().min(2000)], None);
    let spacings = search.and_then(|search| {
        search.map(Query::Nearest(1), |_, near| near.first().map_or(2.5, |near| near.distance()))
    });
    let mut spacings = spacings.unwrap_or_default();
    spacings.sort_by(f64::total_cmp);
    0.5 * spacings.get(spacings.len() / 8).unwrap_or(&2.5)
}
