//! Borrowed columns, and the parallel formatter of their rows.

use std::io::{self, Write};
use std::ops::Range;

use nital_core::{Column, Frame, Values, Vector};
use rayon::prelude::*;

use crate::number::{push_integer, push_real};
use crate::rows::Kind;

/// Rows per parallel task, and per write.
const PIECE: usize = 2048;
const WAVE: usize = 32 * PIECE;

pub enum View<'a> {
    Integer(&'a [i64]),
    Type(&'a [u32]),
    Real(&'a [f64]),
    Axis(&'a [Vector], usize),
    Text(Vec<String>, std::borrow::Cow<'a, [u32]>),
}

pub struct Table<'a> {
    pub columns: Vec<(&'a str, View<'a>)>,
    pub rows: usize,
}

impl<'a> View<'a> {
    pub fn of(values: &'a Values) -> Self {
        match values {
            Values::Integer(values) => View::Integer(values),
            Values::Real(values) => View::Real(values),
            Values::Text { labels, codes } => View::Text(labels.clone(), codes.into()),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            View::Integer(_) | View::Type(_) => Kind::Integer,
            View::Real(_) | View::Axis(..) => Kind::Real,
            View::Text(..) => Kind::Text,
        }
    }

    /// Each atom's name or element, if every type has one.
    pub fn names(frame: &'a Frame) -> Option<Self> {
        let present = frame.present_types();
        let name = |&number: &u32| {
            Some(frame.name_of(number).or_else(|| frame.element_of(number))?.to_owned())
        };
        let labels = present.iter().map(name).collect::<Option<_>>()?;
        let codes =
            frame.types.iter().map(|number| present.partition_point(|other| other < number) as u32);
        Some(View::Text(labels, codes.collect()))
    }
}

impl<'a> Table<'a> {
    pub fn of_columns(columns: &'a [Column]) -> Self {
        let rows = columns.first().map_or(0, |column| column.values.len());
        Table {
            columns: columns
                .iter()
                .map(|column| (column.name.as_str(), View::of(&column.values)))
                .collect(),
            rows,
        }
    }

    /// `id type [element] x y z`, then the frame's other columns.
    pub fn of_frame(frame: &'a Frame) -> Self {
        let mut columns =
            vec![("id", View::Integer(&frame.ids)), ("type", View::Type(&frame.types))];
        columns.extend(View::names(frame).map(|names| ("element", names)));
        columns.extend(Self::coordinates(&frame.positions));
        columns.extend(Self::of_columns(&frame.columns).columns);
        Table { columns, rows: frame.len() }
    }

    pub fn coordinates(positions: &'a [Vector]) -> [(&'a str, View<'a>); 3] {
        [0, 1, 2].map(|axis| (["x", "y", "z"][axis], View::Axis(positions, axis)))
    }

    pub fn names(&self) -> Vec<&'a str> {
        self.columns.iter().map(|(name, _)| *name).collect()
    }

    /// Writes rows of words with spaces between them.
    pub fn write_words(self, out: &mut (dyn Write + Send)) -> io::Result<()> {
        self.write_rows(out, b' ', |label| {
            let parts = label.split(|letter: char| {
                letter.is_whitespace() || letter.is_control() || letter == '"'
            });
            let word: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
            if word.is_empty() { "_".to_owned() } else { word.join("_") }
        })
    }

    pub fn write_csv(self, out: &mut (dyn Write + Send), with_header: bool) -> io::Result<()> {
        if with_header {
            writeln!(out, "{}", csv_record(&self.names()))?;
        }
        self.write_rows(out, b',', |label| csv_record(&[label]))
    }

    fn write_rows(
        mut self,
        out: &mut (dyn Write + Send),
        separator: u8,
        escape: fn(&str) -> String,
    ) -> io::Result<()> {
        for (_, view) in &mut self.columns {
            if let View::Text(labels, _) = view {
                labels.iter_mut().for_each(|label| *label = escape(label));
            }
        }
        // One wave is formatted while the one before it is written.
        let (mut ready, mut next) =
            (vec![Vec::new(); WAVE / PIECE], vec![Vec::new(); WAVE / PIECE]);
        for start in (0..self.rows + WAVE).step_by(WAVE) {
            let format = |(piece, text): (usize, &mut Vec<u8>)| {
                let first = start + piece * PIECE;
                *text = self.format(
                    first..self.rows.min(first + PIECE),
                    separator,
                    std::mem::take(text),
                );
            };
            let write = || ready.iter().try_for_each(|text: &Vec<u8>| out.write_all(text));
            rayon::join(write, || next.par_iter_mut().enumerate().for_each(format)).0?;
            std::mem::swap(&mut ready, &mut next);
        }
        Ok(())
    }

    fn format(&self, rows: Range<usize>, separator: u8, mut text: Vec<u8>) -> Vec<u8> {
        text.clear();
        for row in rows {
            for (_, view) in &self.columns {
                match view {
                    View::Integer(values) => push_integer(&mut text, values[row]),
                    View::Type(values) => push_integer(&mut text, values[row].into()),
                    View::Real(values) => push_real(&mut text, values[row]),
                    View::Axis(values, axis) => push_real(&mut text, values[row][*axis]),
                    View::Text(labels, codes) => {
                        text.extend_from_slice(labels[codes[row] as usize].as_bytes())
                    }
                }
                text.push(separator);
            }
            text.pop();
            text.push(b'\n');
        }
        text
    }
}

fn csv_record(fields: &[&str]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(fields).expect("memory takes any record");
    let bytes = writer.into_inner().expect("memory takes any record");
    String::from_utf8_lossy(&bytes[..bytes.len() - 1]).into_owned()
}

/// CSV with a column for each field of the rows.
pub fn rows_to_csv(rows: &[impl serde::Serialize]) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    writer.into_inner().map_err(|error| error.into_error())
}

/// The first line of [`rows_to_csv`] for rows of this type.
pub fn csv_header<Row: Default + serde::Serialize>() -> io::Result<Vec<u8>> {
    let text = rows_to_csv(&[Row::default()])?;
    Ok(text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default().to_vec())
}

/// The lines of [`rows_to_csv`] after the first.
pub fn csv_body(mut rows: impl Iterator<Item = impl serde::Serialize>) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    rows.try_for_each(|row| writer.serialize(row))?;
    writer.into_inner().map_err(|error| error.into_error())
}
