//! One module per format, and how to tell them apart.

pub mod binary_dump;
pub mod cfg;
pub mod data;
pub mod dump;
pub mod poscar;
pub mod recognise;
pub mod xdatcar;
pub mod xyz;
mod xyz_dialects;

use std::path::Path;
use std::str::FromStr;

use nital_core::{Error, Matrix, Result, invalid};
use serde::{Deserialize, Serialize};

use crate::compression::split_name;

/// The vacuum in Å on either side of an open axis, where a format needs a cell that the frame
/// lacks or knows only periodic ones. It is wider than any potential's cutoff.
const VACUUM: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Dump,
    Data,
    Xyz,
    Poscar,
    Csv,
    Parquet,
    /// These three are read, and not written.
    #[serde(rename = "binary dump")]
    BinaryDump,
    Xdatcar,
    Cfg,
}

/// How much of a frame to parse.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Header,
    Atoms,
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Format::Dump => "dump",
            Format::Data => "data",
            Format::Xyz => "xyz",
            Format::Poscar => "poscar",
            Format::Csv => "csv",
            Format::Parquet => "parquet",
            Format::BinaryDump => "binary dump",
            Format::Xdatcar => "xdatcar",
            Format::Cfg => "cfg",
        }
    }

    pub fn is_table(self) -> bool {
        matches!(self, Format::Csv | Format::Parquet)
    }

    /// Whether it is written with any number of frames, each with any columns.
    pub fn is_trajectory(self) -> bool {
        matches!(self, Format::Dump | Format::Xyz)
    }

    /// The only extra columns that a single-frame format can hold.
    pub(crate) fn stored_columns(self) -> Option<&'static [&'static str]> {
        match self {
            Format::Data => Some(&data::STORED),
            Format::Poscar => Some(&[]),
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
}

impl std::fmt::Display for Format {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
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
