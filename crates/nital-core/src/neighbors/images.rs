//! The periodic images of a cell that a search must try.

use super::tree::Bounds;
use crate::{Cell, Matrix, Vector};

pub struct Images {
    /// Reduced, so that few images need to be tried.
    pub cell: Cell,
    pub inverse: Matrix,
}

impl Images {
    pub fn new(cell: Option<&Cell>) -> Images {
        let cell = cell.map_or_else(|| Cell::enclosing(None, &[], 0.0), Cell::reduced);
        Images { cell, inverse: cell.inverse() }
    }

    /// Those that come within `reach` of a box: how many of each cell vector, and their sum.
    #[inline(always)]
    pub fn near(&self, region: &Bounds, reach: f64) -> impl Iterator<Item = ([i32; 3], Vector)> {
        let middle = (region.low + region.high) / 2.0;
        let half = (region.high - region.low) / 2.0;
        let [along_a, along_b, along_c] = [0, 1, 2].map(|axis| {
            if !self.cell.periodic[axis] {
                return 0..1;
            }
            let normal = self.inverse.row(axis).transpose();
            let height = normal.dot(&(middle - self.cell.origin));
            let spread = normal.abs().dot(&half) + reach * normal.norm();
            (height - spread).floor() as i32..(height + spread).floor() as i32 + 1
        });
        let pairs = along_a.flat_map(move |a| along_b.clone().map(move |b| (a, b)));
        let counts = pairs.flat_map(move |(a, b)| along_c.clone().map(move |c| [a, b, c]));
        counts.map(|counts| (counts, self.cell.vectors * Vector::from(counts.map(f64::from))))
    }
}
