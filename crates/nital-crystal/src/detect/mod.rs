//! A [`Fitter`] learns a [`Model`] from frames, a [`Labelling`] applies it to one frame at a time,
//! and a [`Census`] keeps the totals. None of them holds on to a frame.

mod auto;
pub mod bond_angle;
mod census;
mod model;
mod novelty;
mod reduction;
mod settings;
mod shape;
mod sheet;
pub mod steinhardt;

pub use auto::{Auto, Request};
pub use census::{Census, Class, NOT_SEEN};
pub use model::{Classifier, Findings, Fitter, Model};
pub use reduction::Reduction;
pub use settings::{DetectSettings, Method};
pub use shape::Shape;
pub use sheet::{Atoms, Labelling, Labels, Sheet};

/// The class of atoms with too few neighbours, in every model.
pub const SURFACE: ClassId = 0;

pub type ClassId = u16;

/// Up to `most` rows of each class, evenly spread, each with the number of rows that it stands for.
/// All ids are below `class_count`.
pub fn sample_rows(classes: &[ClassId], class_count: usize, most: usize) -> Vec<(usize, usize)> {
    let mut counts = vec![0usize; class_count];
    classes.iter().for_each(|&class| counts[usize::from(class)] += 1);
    // An odd stride does not fall into step with the rows of a unit cell.
    let strides: Vec<usize> = counts.iter().map(|count| count.div_ceil(most) | 1).collect();
    let mut waits = vec![0; class_count];
    let mut sample = Vec::new();
    for (row, class) in classes.iter().map(|&class| usize::from(class)).enumerate() {
        if waits[class] == 0 {
            waits[class] = strides[class];
            sample.push((row, strides[class]));
        }
        waits[class] -= 1;
    }
    sample
}
