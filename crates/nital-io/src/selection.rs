//! What the user says about the atoms of an input: which frames, elements and periodic axes.

use std::str::FromStr;

use nital_core::{Cell, Error, Frame, Result, Settings, elements, ensure, invalid};
use serde::{Deserialize, Deserializer, Serialize};

/// `start:stop:step` as in Python, counting from 0; negative numbers count from the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct FrameRange {
    pub start: Option<i64>,
    pub stop: Option<i64>,
    pub step: Option<usize>,
}

impl FromStr for FrameRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || invalid!("expected a frame number or start:stop:step with a positive step");
        let part = |part: &str| match part.trim() {
            "" => Ok(None),
            number => number.parse::<i64>().map(Some).map_err(|_| wrong()),
        };
        let (start, stop, step) = match text.split(':').map(part).collect::<Result<Vec<_>>>()?[..] {
            [Some(only)] => (Some(only), only.checked_add(1).filter(|&stop| stop != 0), None),
            [start, stop] | [start, stop, None] => (start, stop, None),
            [start, stop, Some(step @ 1..)] => (start, stop, Some(step as usize)),
            _ => return Err(wrong()),
        };
        Ok(FrameRange { start, stop, step })
    }
}

impl<'de> Deserialize<'de> for FrameRange {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl FrameRange {
    pub const FIRST: FrameRange = FrameRange { start: Some(0), stop: Some(1), step: None };

    /// Start, stop and step, counted from the beginning. `total` is asked only if it is needed.
    pub fn bounds(&self, total: impl FnOnce() -> Result<usize>) -> Result<[usize; 3]> {
        let ends = [self.start.unwrap_or(0), self.stop.unwrap_or(i64::MAX)];
        let total = if ends.iter().any(|&end| end < 0) { total()? as i64 } else { 0 };
        let [start, stop] =
            ends.map(|end| if end < 0 { (end + total).max(0) } else { end } as usize);
        Ok([start, stop, self.step.unwrap_or(1)])
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// `None` is all of them.
    pub frames: Option<FrameRange>,
    /// The elements of types 1, 2, ...
    pub elements: Option<Vec<String>>,
    /// Which axes are periodic, whatever the input says.
    pub pbc: Option<[bool; 3]>,
}

impl Settings for Selection {
    fn check(&self) -> Result<()> {
        for symbol in self.elements.iter().flatten() {
            ensure!(elements::is_symbol(symbol), "`{symbol}` is not a chemical element");
        }
        Ok(())
    }
}

impl Selection {
    /// The same for the first frame of another input about the same atoms.
    pub fn of_first_frame(&self) -> Selection {
        Selection { frames: Some(FrameRange::FIRST), ..self.clone() }
    }

    pub(crate) fn set_periodicity(&self, frame: &mut Frame) -> Result<()> {
        match (self.pbc, frame.cell) {
            (Some(periodic), Some(cell)) => {
                frame.cell = Some(Cell::new(cell.vectors, cell.origin, periodic)?)
            }
            (Some(periodic), None) => {
                ensure!(periodic == [false; 3], "‹pbc› needs a cell, and the file has none")
            }
            (None, _) => {}
        }
        Ok(())
    }
}
