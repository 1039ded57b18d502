use std::path::Path;

use nital_core::{Error, Frame, Progress, Result};

use crate::atoms::TypeNumbers;
use crate::formats::{Depth, Format, data, dump, poscar, xyz};
use crate::lines::Lines;

/// Streams the frames of one file, whose format and compression it knows by their content.
///
/// A trajectory that breaks off yields its whole frames and a warning. Any other fault, and a
/// first frame that breaks off, is an error.
pub struct Reader<'a> {
    lines: Lines,
    format: Format,
    numbers: TypeNumbers,
    /// Frames read or skipped so far.
    index: usize,
    ended: bool,
    progress: &'a dyn Progress,
}

impl<'a> Reader<'a> {
    pub fn open(path: &Path, progress: &'a dyn Progress) -> Result<Self> {
        Self::new(Lines::open(path)?, progress)
    }

    pub fn new(mut lines: Lines, progress: &'a dyn Progress) -> Result<Self> {
        let format = Format::of_content(&mut lines)?;
        Ok(Reader {
            lines,
            format,
            numbers: TypeNumbers::default(),
            index: 0,
            ended: false,
            progress,
        })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Passes over a frame without parsing its atoms, and says whether there was one.
    pub fn skip_frame(&mut self) -> Result<bool> {
        Ok(self.advance(Depth::Header)?.is_some())
    }

    fn advance(&mut self, depth: Depth) -> Result<Option<Frame>> {
        if std::mem::replace(&mut self.ended, true) {
            return Ok(None);
        }
        let lines = &mut self.lines;
        if self.format == Format::Dump {
            dump::skip_remarks(lines)?;
        }
        if self.index > 0 && lines.peek_content()?.is_none() && !lines.is_broken_off() {
            return Ok(None);
        }
        let frame = match self.format {
            Format::Dump => dump::read(lines, &mut self.numbers, depth),
            Format::Data => data::read(lines),
            Format::Poscar => poscar::read(lines),
            _ => xyz::read(lines, &mut self.numbers, depth),
        };
        let (path, index, last_line) =
            (lines.path().display(), self.index, lines.next_number() - 1);
        let left_out = |why: &str| {
            self.progress
                .warn(&format!("{path}: frame {index} (counting from 0) is left out, as {why}"));
            Ok(None)
        };
        let is_trajectory = matches!(self.format, Format::Dump | Format::Xyz);
        let frame = match frame {
            Err(Error::Parse { line, .. }) if index > 0 && lines.is_cut_at(line) => {
                return left_out("the file ends before it does");
            }
            other => other?,
        };
        if lines.is_cut_at(last_line) {
            // LAMMPS ends every line, so in a trajectory this is a frame still being written.
            if index > 0 && (self.format == Format::Dump || lines.is_broken_off()) {
                return left_out("its last line has no newline and may be cut short");
            } else if self.format == Format::Dump || index > 0 {
                self.progress.warn(&format!(
                    "{path}: the last line of frame {index} (counting from 0) has no newline; check that it is whole"
                ));
            }
        }
        if lines.is_broken_off() && (!is_trajectory || lines.is_cut_at(last_line)) {
            return Err(lines.error_at(last_line, "the compressed file breaks off here"));
        }
        self.index += 1;
        self.ended = !is_trajectory;
        Ok(Some(frame))
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Result<Frame>> {
        self.advance(Depth::Atoms).transpose()
    }
}
