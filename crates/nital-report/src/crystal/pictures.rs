//! The frames that a report shows, taken one by one as a trajectory streams past.

use nital_core::{Frame, Result};
use nital_crystal::detect::classic::{self, ClassicLabels, Structure};
use nital_crystal::detect::{Class, ClassId, Labels, SURFACE, sample_rows};
use nital_crystal::microstructure::class::is_lattice;
use nital_crystal::microstructure::{Microstructure, family_color};

use super::class_color;
use crate::page::Thumbnail;
use crate::palette::{self, GREY};
use crate::scene::{ATOM, BEAD, Layer, Legend, Lines, ROOM, Scene, Shot, Still, radius_of};
use crate::{TextTable, grouped};

/// The most frames, atoms in all, and atoms of a frame too large to be shown whole.
const MAX_SHOTS: usize = 30;
const MAX_ATOMS: usize = (ROOM - MAX_BEADS * BEAD) / (ATOM + 8);
const MAX_WHOLE: usize = 150_000;
const MAX_PART: usize = 80_000;
/// The most spheres of dislocation lines in all.
const MAX_BEADS: usize = 90_000;
/// The grains that get a colour of their own, largest first.
const MAX_GRAINS: u32 = 120;
const GRAIN_LAYER: &str = "grain";
/// The atoms of each class of a large frame that are set against the other classifiers.
const COMPARED: usize = 100;

pub struct FramePictures {
    total: usize,
    seen: usize,
    radius: f64,
    /// Only the names that `auto` gives tell a lattice from a defect.
    is_auto: bool,
    /// Each with its atoms' classes.
    shots: Vec<(Shot, Vec<u8>)>,
    /// Of the last frame: by class, how many atoms CNA and Ackland-Jones put in each structure,
    /// and whether those are of a sample.
    comparison: (Vec<[[u64; 5]; 2]>, bool),
}

fn structure_layer(codes: impl Iterator<Item = Structure>) -> Layer {
    let entry = |name: &str| Legend {
        name: name.to_owned(),
        color: palette::of_name(name).unwrap_or(GREY),
        visible: true,
    };
    Layer::Classes {
        legend: Structure::NAMES.map(entry).to_vec(),
        codes: codes.map(|structure| structure as u8).collect(),
    }
}

fn grain_layer(grains: impl Iterator<Item = u32>) -> Layer {
    let codes: Vec<u8> = grains.map(|grain| grain.min(MAX_GRAINS + 1) as u8).collect();
    let entry = |code: u8| {
        let (name, color) = match u32::from(code) {
            0 => ("none".to_owned(), GREY),
            1..=MAX_GRAINS => (code.to_string(), palette::scattered(code.into())),
            _ => ("smaller ones".to_owned(), palette::INK),
        };
        Legend { name, color, visible: true }
    };
    Layer::Classes {
        legend: (0..=codes.iter().copied().max().unwrap_or(0)).map(entry).collect(),
        codes,
    }
}

/// The dislocations by family, in at most so many beads. Rare families share a colour and an entry.
fn dislocation_lines(found: &Microstructure, frame: &Frame, radius: f64, most: usize) -> Lines {
    let spacing = (found.measures.line_length / most as f64).max(radius / 3.0);
    let mut lines = Lines::default();
    for line in &found.dislocations {
        let color = family_color(&line.segment.family);
        let name = if color == family_color("") { "other lines" } else { &line.segment.family };
        let code = lines.legend.iter().position(|entry| entry.name == name).unwrap_or_else(|| {
            lines.legend.push(Legend { name: name.to_owned(), color, visible: true });
            lines.legend.len() - 1
        });
        lines.add(&line.points, code as u8, spacing, frame.cell);
    }
    lines
}

impl FramePictures {
    /// For a trajectory of `total` frames.
    pub fn new(total: usize) -> Self {
        FramePictures {
            total,
            seen: 0,
            radius: 1.0,
            is_auto: false,
            shots: Vec::new(),
            comparison: (Vec::new(), false),
        }
    }

    pub fn add(
        &mut self,
        number: usize,
        frame: &Frame,
        labels: &Labels,
        names: &[String],
    ) -> Result<()> {
        let classes = &labels.classes;
        let (shots, place) = (self.total.min(MAX_SHOTS), self.seen);
        self.seen += 1;
        if frame.is_empty()
            || !(0..shots).any(|shot| shot * (self.total - 1) / (shots - 1).max(1) == place)
        {
            return Ok(());
        }
        let mut counts = vec![0; names.len()];
        classes.iter().for_each(|&class| counts[usize::from(class)] += 1);
        let largest = (1..names.len()).max_by_key(|&class| counts[class]).unwrap_or(0);
        self.is_auto = labels.microstructure.is_some();
        let plain: Vec<bool> = (0..names.len())
            .map(|class| {
                class == usize::from(SURFACE)
                    || class == largest
                    || (self.is_auto && is_lattice(&names[class]))
            })
            .collect();
        let is_plain = |class: usize| plain[class];
        // Defects have the first claim on the room, and the host and surface get what is left.
        let room =
            (MAX_ATOMS / shots).min(if frame.len() <= MAX_WHOLE { MAX_WHOLE } else { MAX_PART });
        let defects: usize =
            (0..names.len()).filter(|&class| !is_plain(class)).map(|class| counts[class]).sum();
        let strides = [
            defects.div_ceil(room * 9 / 10).max(1),
            (frame.len() - defects).div_ceil(room.saturating_sub(defects).max(room / 10)).max(1),
        ];
        let strides = if frame.len() <= room { [1, 1] } else { strides };
        let every = |stride: &dyn Fn(usize) -> usize| {
            let mut waits = vec![0; names.len()];
            let is_taken = |row: &usize| {
                let (class, wait) = (usize::from(classes[*row]), waits[usize::from(classes[*row])]);
                waits[class] = if wait == 0 { stride(class) - 1 } else { wait - 1 };
                wait == 0
            };
            (0..frame.len()).filter(is_taken).collect::<Vec<usize>>()
        };
        let rows = every(&|class| strides[usize::from(is_plain(class))]);
        let mut shot = Shot { number, ..Shot::of_rows(frame, &rows) };
        if self.total > 1 {
            shot.label = format!("Frame {number}");
        }
        if rows.len() < frame.len() {
            let some = |stride: usize| {
                if stride == 1 { "all".to_owned() } else { format!("one in {stride}") }
            };
            shot.note = format!(
                "This shows {} of {} atoms: {} of the defects, and {} of the host and surface.",
                grouped(rows.len() as u64),
                grouped(frame.len() as u64),
                some(strides[0]),
                some(strides[1])
            );
        }
        self.radius = radius_of(frame);

        let is_sample = frame.len() > MAX_WHOLE;
        let (compared, found) = if is_sample {
            let sampled = if self.seen == self.total {
                sample_rows(classes, names.len(), COMPARED)
                    .into_iter()
                    .map(|(row, _)| row)
                    .collect()
            } else {
                Vec::new()
            };
            shot.note += " A frame this large is not coloured by the classic methods.";
            let found = classic::of_few_atoms(frame, &sampled, 3.8 * self.radius)?;
            (sampled, found)
        } else {
            let mut is_wanted = vec![self.seen == self.total; frame.len()];
            rows.iter().for_each(|&row| is_wanted[row] = true);
            let all = classic::of_atoms(frame, |row| is_wanted[row])?;
            let shown = || rows.iter().map(|&row| all[row]);
            shot.layers = vec![
                ("CNA".to_owned(), structure_layer(shown().map(|atom| atom.cna))),
                (
                    "Ackland-Jones".to_owned(),
                    structure_layer(shown().map(|atom| atom.ackland_jones)),
                ),
                ("Steinhardt q6".to_owned(), Layer::Values(shown().map(|atom| atom.q6).collect())),
            ];
            ((0..frame.len()).collect(), all)
        };
        if let Some(found) = &labels.microstructure {
            shot.lines = dislocation_lines(found, frame, self.radius, MAX_BEADS / shots);
            if found.grains.len() > 1 {
                let layer = grain_layer(rows.iter().map(|&row| labels.grains()[row]));
                shot.layers.insert(0, (GRAIN_LAYER.to_owned(), layer));
                shot.unfiltered_layer = Some(GRAIN_LAYER);
            }
        }
        self.comparison = (vec![[[0; 5]; 2]; names.len()], is_sample);
        for (row, ClassicLabels { cna, ackland_jones, .. }) in compared.into_iter().zip(found) {
            let tally = &mut self.comparison.0[usize::from(classes[row])];
            tally[0][cna as usize] += 1;
            tally[1][ackland_jones as usize] += 1;
        }
        self.shots.push((shot, rows.iter().map(|&row| classes[row].min(255) as u8).collect()));
        Ok(())
    }

    /// The grains of the last frame, if it has several.
    pub(super) fn grain_picture(&self) -> Option<Thumbnail> {
        let (shot, _) = self.shots.last().filter(|(shot, _)| shot.unfiltered_layer.is_some())?;
        Some(Thumbnail {
            name: "grains".to_owned(),
            caption: "The grains, each in a colour of its own.".to_owned(),
            still: Still::of_shot(shot, 0.0, self.radius),
            target: None,
        })
    }

    pub(super) fn comparison(&self, classes: &[Class]) -> TextTable {
        let (tallies, is_sample) = &self.comparison;
        let row = |(class, tally): (&Class, &[[u64; 5]; 2])| {
            let total: u64 = tally[0].iter().sum();
            let shares = tally.iter().flat_map(|counts| {
                [1, 2, 3, 4, 0].map(|structure| {
                    format!("{:.0}", 100.0 * counts[structure] as f64 / total as f64)
                })
            });
            (total > 0).then(|| [class.name.clone()].into_iter().chain(shares).collect())
        };
        let header = [
            "class",
            "CNA fcc",
            "hcp",
            "bcc",
            "ico",
            "other",
            "Ackland-Jones fcc",
            "hcp",
            "bcc",
            "ico",
            "other",
        ];
        let of = if *is_sample {
            format!("about {COMPARED} atoms of each class")
        } else {
            "each class".to_owned()
        };
        let frame = if self.total > 1 { " in the last frame" } else { "" };
        TextTable::new(
            &format!("What the classic methods call {of}{frame} (%)"),
            &header,
            classes.iter().zip(tallies).filter_map(row),
        )
    }

    pub(super) fn into_scene(self, classes: &[Class], host: ClassId) -> Option<Scene> {
        let has_lines = self.shots.iter().any(|(shot, _)| !shot.lines.beads.is_empty());
        let is_defect = |class: &Class| {
            class.id != SURFACE
                && class.id != host
                && !(self.is_auto && (is_lattice(&class.name) || class.name == "ignored"))
        };
        let any = classes.iter().any(|class| is_defect(class) && class.count > 0);
        // The atoms of a core would cover its line.
        let is_shown =
            |class: &Class| is_defect(class) && !(has_lines && class.name == "dislocation core");
        let legend: Vec<Legend> = classes
            .iter()
            .map(|class| Legend {
                name: class.name.clone(),
                color: class_color(class, classes),
                visible: !any || is_shown(class),
            })
            .collect();
        let with_classes = |(mut shot, codes): (Shot, Vec<u8>)| {
            shot.layers
                .insert(0, ("class".to_owned(), Layer::Classes { legend: legend.clone(), codes }));
            shot
        };
        let shots: Vec<Shot> = self.shots.into_iter().map(with_classes).collect();
        let mut caption = if any {
            "The host and the surface are hidden at first, so that the defects show."
        } else {
            "The sample, coloured by class."
        }
        .to_owned();
        if has_lines {
            caption += " Dislocations are drawn as lines, in place of their core atoms.";
        }
        if self.total > shots.len() {
            caption += &format!(
                " The page holds {} of the {} frames.",
                shots.len(),
                grouped(self.total as u64)
            );
        }
        Some(Scene {
            caption,
            radius: self.radius,
            first: shots.len().checked_sub(1)?,
            shots,
            noun: "Frame",
            hidden_share: 0.0,
        })
    }
}
