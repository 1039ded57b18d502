//! Atoms that are held in place.

use std::str::FromStr;
use std::sync::Arc;

use nital_core::{Cell, Error, Frame, Result, Vector, ensure, invalid};
use serde::{Deserialize, Serialize};

use crate::{Calculator, Totals, Wanted};

/// For each atom, whether it is held along x, y and z. In a cell that changes, a held atom keeps
/// its place within the cell.
#[derive(Clone)]
pub struct FixedAtoms(Arc<[[bool; 3]]>);

impl FixedAtoms {
    /// `None` if the frame holds no atom.
    pub fn of(frame: &Frame) -> Result<Option<FixedAtoms>> {
        let Some(fixed) =
            frame.fixed.as_deref().filter(|fixed| fixed.as_flattened().contains(&true))
        else {
            return Ok(None);
        };
        // VASP's flags are along the cell's vectors and ASE's along the axes, so the two must agree.
        let edges =
            frame.cell.map(|cell| cell.vectors).unwrap_or_else(nital_core::Matrix::identity);
        let is_ambiguous = |held: &[bool; 3]| {
            let leans = |axis: usize, edge: usize| edges[(axis, edge)].abs() > 1e-9;
            (0..3).any(|axis| held[axis] && (0..3).any(|edge| !held[edge] && leans(axis, edge)))
        };
        if let Some(row) = fixed.iter().position(is_ambiguous) {
            return Err(invalid!(
                "atom {} is held along some directions only, and in this tilted cell those could be its vectors or x, y and z; hold it along all or none",
                frame.ids[row]
            ));
        }
        Ok(Some(FixedAtoms(fixed.into())))
    }

    /// Sets to zero what belongs to a held direction.
    pub fn clear(&self, vectors: &mut [Vector]) {
        self.clear_from(0, vectors);
    }

    /// The same for the atoms from row `first` on.
    pub(crate) fn clear_from(&self, first: usize, vectors: &mut [Vector]) {
        for (vector, held) in vectors.iter_mut().zip(&self.0[first..]) {
            (0..3).filter(|&axis| held[axis]).for_each(|axis| vector[axis] = 0.0);
        }
    }

    /// The coordinates that may change.
    pub fn free_coordinates(&self) -> usize {
        self.0.as_flattened().iter().filter(|&&is_held| !is_held).count()
    }
}

/// A calculator whose forces leave the fixed atoms alone.
pub(crate) struct Holding {
    pub calculator: Box<dyn Calculator>,
    pub fixed: FixedAtoms,
}

impl Calculator for Holding {
    fn compute(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
        forces: &mut [Vector],
        wanted: Wanted,
    ) -> Result<Totals> {
        let totals = self.calculator.compute(positions, cell, forces, wanted)?;
        self.fixed.clear(forces);
        Ok(totals)
    }

    fn rounding(&self) -> f64 {
        self.calculator.rounding()
    }

    fn reset(&mut self) {
        self.calculator.reset();
    }
}

/// A slab between two values of one coordinate in Å, written `z,0,5`. An empty bound is no bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Region {
    pub axis: usize,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Region {
    fn contains(&self, position: &Vector) -> bool {
        let coordinate = position[self.axis];
        self.low.is_none_or(|low| low <= coordinate)
            && self.high.is_none_or(|high| coordinate <= high)
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || invalid!("expected axis,low,high in Å, as in z,0,5 or z,,5");
        let [axis, low, high] = text.split(',').map(str::trim).collect::<Vec<_>>()[..] else {
            return Err(wrong());
        };
        let bound = |word: &str| match word.parse::<f64>() {
            _ if word.is_empty() => Ok(None),
            Ok(value) if value.is_finite() => Ok(Some(value)),
            _ => Err(wrong()),
        };
        let axis = ["x", "y", "z"].iter().position(|name| *name == axis).ok_or_else(wrong)?;
        Ok(Region { axis, low: bound(low)?, high: bound(high)? })
    }
}

impl TryFrom<String> for Region {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// Atoms to hold, besides those that the frame itself holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FixSettings {
    /// Types, by number, name or element.
    pub fix_types: Option<Vec<String>>,
    /// Slabs, in which atoms are held if they start there.
    pub fix_region: Option<Vec<Region>>,
}

impl FixSettings {
    /// The frame with these atoms held too.
    pub fn apply(&self, mut frame: Frame) -> Result<Frame> {
        let mut rows = Vec::new();
        if let Some(words) = &self.fix_types {
            let types = frame.types_called(words, "fix_types")?;
            ensure!(!types.is_empty(), "‹fix_types› holds no atom");
            rows.extend((0..frame.len()).filter(|&row| types.contains(&frame.types[row])));
        }
        for region in self.fix_region.iter().flatten() {
            let before = rows.len();
            rows.extend((0..frame.len()).filter(|&row| region.contains(&frame.positions[row])));
            ensure!(rows.len() > before, "a ‹fix_region› holds no atom");
        }
        let atoms = frame.len();
        for row in rows {
            frame.fixed.get_or_insert_with(|| vec![[false; 3]; atoms])[row] = [true; 3];
        }
        Ok(frame)
    }
}
