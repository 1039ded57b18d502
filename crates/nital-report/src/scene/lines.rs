//! Lines among the atoms, drawn as chains of spheres so close that they look like tubes.

use nital_core::{Cell, Vector};

use super::Legend;

/// The bytes of one sphere of a chain.
pub const BEAD: usize = 7;

#[derive(Default)]
pub struct Lines {
    pub legend: Vec<Legend>,
    /// Inside the cell.
    pub beads: Vec<Vector>,
    /// Each bead's index in the legend.
    pub codes: Vec<u8>,
}

impl Lines {
    /// Adds a line with beads about `spacing` apart, in the colour of the legend's entry `code`.
    pub fn add(&mut self, points: &[Vector], code: u8, spacing: f64, cell: Option<Cell>) {
        let wrap = cell.map(|cell| cell.wrapper());
        let mut ahead = 0.0;
        for pair in points.windows(2) {
            let length = (pair[1] - pair[0]).norm();
            while ahead < length {
                let bead = pair[0].lerp(&pair[1], ahead / length);
                self.beads.push(wrap.as_ref().map_or(bead, |wrap| wrap(&bead)));
                self.codes.push(code);
                ahead += spacing;
            }
            ahead -= length;
        }
    }
}
