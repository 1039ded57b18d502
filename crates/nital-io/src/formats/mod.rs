//! One module per format, and how to tell them apart.

pub mod data;
pub mod dump;
pub mod poscar;
pub mod xyz;

use std::path::Path;
use std::str::FromStr;

use nital_core::{Error, Matrix, Result, invalid};
use serde::{Deserialize, Serialize};

use crate::compression::split_name;
use crate::lines::{Lines, expected};
use crate::number::{parse_integer, parse_real};

/// The vacuum in Å on either side of an open axis, where a format needs a cell that the frame
/// lacks or knows only periodic ones. It is wider than any potential's cutoff.
const VACUUM: f64 = 10.0;

/// The columns that hold velocities, in Å/ps.
const VELOCITY: [&str; 3] = ["vx", "vy", "vz"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Dump,
    Data,
    Xyz,
    Poscar,
    Csv,
    Parquet,
}

/// How much of a frame to parse.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Header,
    Atoms,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Format::Dump => "dump",
            Format::Data => "data",
            Format::Xyz => "xyz",
            Format::Poscar => "poscar",
            Format::Csv => "csv",
            Format::Parquet => "parquet",
        }
    }

    pub fn is_table(self) -> bool {
        matches!(self, Format::Csv | Format::Parquet)
    }

    /// The only extra columns that a single-frame format can hold.
    pub(crate) fn stored_columns(self) -> Option<&'static [&'static str]> {
        match self {
            Format::Data => Some(&data::STORED),
            Format::Poscar => Some(&poscar::STORED),
            _ => None,
        }
    }

    /// The format that a name asks for: by its extension, or as in `POSCAR_2` and `dump.100`.
    pub fn of_name(path: &Path) -> Result<Self> {
        let (name, _) = split_name(path);
        let by_extension = name.rsplit('.').next().and_then(|extension| extension.parse().ok());
        let by_prefix = || name.split(['.', '_', '-']).next()?.parse().ok();
        by_extension.or_else(by_prefix).ok_or_else(|| {
            invalid!(
                "{}: the name does not tell the format; end it in .dump, .data, .xyz, .poscar, .csv or .parquet",
                path.display()
            )
        })
    }

    pub(crate) fn of_content(lines: &mut Lines) -> Result<Self> {
        let text = lines.upcoming()?;
        let head = String::from_utf8_lossy(&text[..text.len().min(1 << 14)]).into_owned();
        let rows: Vec<Vec<&str>> = head
            .lines()
            .map(|line| line.split(['#', '!']).next().unwrap_or("").split_whitespace().collect())
            .collect();
        let numbers =
            |row: &Vec<&str>| row.iter().take_while(|word| parse_real(word).is_some()).count();
        let first = rows.iter().find(|row| !row.is_empty()).map_or(&[][..], Vec::as_slice);
        let is_count = |word: &&str| parse_integer(word).is_some();
        if first.first() == Some(&"ITEM:") {
            Ok(Format::Dump)
        } else if rows
            .iter()
            .skip(1)
            .any(|row| matches!(row[..], [_, _, "xlo", "xhi"] | [_, _, _, "avec"]))
        {
            Ok(Format::Data)
        } else if rows.len() > 5
            && numbers(&rows[1]) > 0
            && rows[2..5].iter().all(|row| numbers(row) == 3)
        {
            Ok(Format::Poscar)
        } else if first.len() == 1 && first.iter().all(is_count) {
            Ok(Format::Xyz)
        } else if rows
            .iter()
            .skip(1)
            .any(|row| matches!(row[..], [count, "atoms"] if is_count(&count)))
        {
            Ok(Format::Data)
        } else if head.trim().is_empty() {
            Err(lines.error_at(1, "the file is empty"))
        } else {
            let what = "the start of a LAMMPS dump (as text), a LAMMPS data file, XYZ or POSCAR";
            Err(lines.error_at(1, expected(what, head.lines().next().unwrap_or(""))))
        }
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.extension())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "dump" | "lammpstrj" => Format::Dump,
            "data" | "lmp" => Format::Data,
            "xyz" | "extxyz" => Format::Xyz,
            "poscar" | "contcar" | "vasp" => Format::Poscar,
            "csv" => Format::Csv,
            "parquet" => Format::Parquet,
            _ => return Err(invalid!("expected dump, data, xyz, poscar, csv or parquet")),
        })
    }
}

/// Whether a cell has LAMMPS's restricted form: a along +x, b in the xy plane, c upwards.
fn is_restricted(vectors: &Matrix) -> bool {
    *vectors == vectors.upper_triangle() && vectors.diagonal().min() > 0.0
}
