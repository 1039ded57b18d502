//! Chosen frames from a list of files.

use std::path::PathBuf;
use std::str::FromStr;

use nital_core::{Cell, Error, Frame, Progress, Result, Silent, ensure, invalid};
use serde::{Deserialize, Serialize};

use crate::{Format, Reader};

/// `start:stop:step` as in Python, counting from 0; negative numbers count from the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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

/// Files that are read in turn as one trajectory, with what the user says about them.
#[derive(Clone, Debug, Default)]
pub struct Trajectory {
    pub paths: Vec<PathBuf>,
    pub range: FrameRange,
    /// The elements of types 1, 2, ...
    pub elements: Option<Vec<String>>,
    /// Overrides the files' periodicity.
    pub periodic: Option<[bool; 3]>,
}

impl Trajectory {
    /// The format of the first file.
    pub fn format(&self) -> Result<Format> {
        let path = self.paths.first().ok_or_else(|| invalid!("no file is given"))?;
        Ok(Reader::open(path, &Silent)?.format())
    }

    /// The number of frames in all files, counted no further than `most`.
    fn total(&self, most: usize) -> Result<usize> {
        let mut total = 0;
        for path in &self.paths {
            let mut reader = Reader::open(path, &Silent)?;
            while total < most && reader.skip_frame()? {
                total += 1;
            }
        }
        Ok(total)
    }

    /// Start, stop and step, counted from the beginning.
    fn bounds(&self) -> Result<[usize; 3]> {
        let ends = [self.range.start.unwrap_or(0), self.range.stop.unwrap_or(i64::MAX)];
        let total =
            if ends.iter().any(|&end| end < 0) { self.total(usize::MAX)? as i64 } else { 0 };
        let [start, stop] =
            ends.map(|end| if end < 0 { (end + total).max(0) } else { end } as usize);
        Ok([start, stop, self.range.step.unwrap_or(1)])
    }

    /// The number of chosen frames, counted no further than `most` and without parsing atoms.
    pub fn count(&self, most: usize) -> Result<usize> {
        let [start, stop, step] = self.bounds()?;
        let enough = (most - 1).saturating_mul(step).saturating_add(start + 1);
        Ok((start..self.total(enough.min(stop))?).step_by(step).count())
    }

    /// Whether more than one frame is chosen. A fault in the files is left for reading to report,
    /// which can say more about it.
    pub fn has_several(&self) -> bool {
        self.count(2).is_ok_and(|count| count > 1)
    }

    /// Calls `visit(number, frame)` for each chosen frame, of which there must be one. Errors of
    /// the visitor are given the file and frame.
    pub fn for_each(
        &self,
        progress: &dyn Progress,
        mut visit: impl FnMut(usize, Frame) -> Result<()>,
    ) -> Result<()> {
        let mut any = false;
        let ([start, stop, step], mut number) = (self.bounds()?, 0);
        for path in &self.paths {
            let mut reader = Reader::open(path, progress)?;
            while number < stop {
                if number >= start && (number - start) % step == 0 {
                    let Some(frame) = reader.next().transpose()? else { break };
                    let outcome = self.amend(frame).and_then(|frame| visit(number, frame));
                    outcome.map_err(|error| {
                        error.within(format!("{}, frame {number}", path.display()))
                    })?;
                    any = true;
                } else if !reader.skip_frame()? {
                    break;
                }
                number += 1;
            }
        }
        ensure!(
            any,
            "--frames selects none of the {} frames, which count from 0",
            self.total(usize::MAX)?
        );
        Ok(())
    }

    /// The one chosen frame. Several are an error, since no choice among them would be safe.
    pub fn single(&self, progress: &dyn Progress) -> Result<Frame> {
        let mut only = None;
        self.for_each(progress, |_, frame| {
            let is_first = only.replace(frame).is_none();
            ensure!(is_first, "this command takes one frame; choose it with --frames 0, or --frames -1 for the last");
            Ok(())
        })?;
        only.ok_or_else(|| invalid!("there is no frame"))
    }

    fn amend(&self, mut frame: Frame) -> Result<Frame> {
        if let Some(elements) = &self.elements {
            frame.name_types(elements)?;
        }
        match (self.periodic, frame.cell) {
            (Some(periodic), Some(cell)) => {
                frame.cell = Some(Cell::new(cell.vectors, cell.origin, periodic)?)
            }
            (Some(periodic), None) if periodic != [false; 3] => {
                return Err(invalid!("--pbc needs a cell, and the file has none"));
            }
            _ => {}
        }
        Ok(frame)
    }
}
