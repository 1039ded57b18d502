//! A file's format, from how it begins.

use nital_core::Result;

use super::Format;
use crate::lines::{Lines, expected};
use crate::number::{parse_integer, parse_real};

/// The bytes that are looked at.
const HEAD: usize = 1 << 14;
const THROUGH_ASE: &str = "convert it with `ase convert FILE atoms.extxyz`, or in Python pass nital the atoms from `ase.io.read`";

/// Formats that nital does not read, by some bytes and their place, with the way in.
const FOREIGN: [(usize, &[u8], &str, &str); 14] = [
    (0, b"- of Ulm", "an ASE trajectory (.traj)", THROUGH_ASE),
    (0, b"AFFormat", "an ASE trajectory (.traj)", THROUGH_ASE),
    (0, b"SQLite format 3", "a database, such as ASE's", THROUGH_ASE),
    (0, b"CDF\x01", "a NetCDF file", THROUGH_ASE),
    (0, b"CDF\x02", "a NetCDF file", THROUGH_ASE),
    (0, b"\x89HDF", "an HDF5 or NetCDF file", THROUGH_ASE),
    (4, b"CORD", "a DCD trajectory", "export it from OVITO as a LAMMPS dump"),
    (0, b"\0\0\x07\xcb", "an XTC trajectory", "export it from OVITO as a LAMMPS dump"),
    (0, b"\xdf\x65\xdf\x65", "a GSD file", "export it from OVITO as a LAMMPS dump"),
    (0, b"LammpS RestartT", "a LAMMPS restart file", "convert it with `lmp -restart2data`"),
    (0, b"BZh", "compressed with bzip2", "unpack it, or compress it with gzip or zstd"),
    (0, b"\xfd7zXZ", "compressed with xz", "unpack it, or compress it with gzip or zstd"),
    (0, b"PK\x03\x04", "a ZIP archive", "unpack it"),
    (0, b"PAR1", "a Parquet table", "nital only writes those, so give it the dump or XYZ file"),
];

/// Text formats that ASE reads and nital does not, by how one of their lines begins.
const FOREIGN_TEXT: [(&str, &str); 12] = [
    ("_cell_length_a", "a CIF file"),
    ("data_", "a CIF file"),
    ("cryst1", "a PDB file"),
    ("hetatm", "a PDB file"),
    ("atom   ", "a PDB file"),
    ("primvec", "an XSF file"),
    ("vasp.", "VASP's OUTCAR"),
    ("<modeling>", "VASP's vasprun.xml"),
    ("&control", "a Quantum ESPRESSO input"),
    ("program pwscf", "a Quantum ESPRESSO output"),
    ("lattice_vector", "an FHI-aims geometry"),
    ("%block", "a CASTEP cell"),
];

fn leading_numbers(row: &[&str]) -> usize {
    row.iter().take_while(|word| parse_real(word).is_some()).count()
}

/// A POSCAR says `Direct` or `Cartesian` after its counts. An XDATCAR numbers a configuration
/// there, or leaves the line blank.
fn vasp_format(rows: &[Vec<&str>]) -> Format {
    let after_counts = if leading_numbers(&rows[5]) > 0 { 6 } else { 7 };
    let Some(mode) = rows.get(after_counts) else { return Format::Poscar };
    let is_numbered = mode.iter().any(|word| word.to_lowercase().contains("onfig"));
    if is_numbered || mode.is_empty() { Format::Xdatcar } else { Format::Poscar }
}

fn text_format(head: &str) -> Option<Format> {
    let rows: Vec<Vec<&str>> = head
        .lines()
        .map(|line| line.split(['#', '!']).next().unwrap_or("").split_whitespace().collect())
        .collect();
    let first = rows.iter().find(|row| !row.is_empty())?;
    let is_count = |word: &str| parse_integer(word).is_some();
    let mut after_title = rows.iter().skip(1).map(Vec::as_slice);
    let has_box =
        after_title.clone().any(|row| matches!(row, [_, _, "xlo", "xhi"] | [_, _, _, "avec"]));
    let has_vasp_cell = rows.len() > 5
        && leading_numbers(&rows[1]) > 0
        && rows[2..5].iter().all(|row| leading_numbers(row) == 3);
    if first[0] == "ITEM:" {
        Some(Format::Dump)
    } else if first.concat().to_lowercase().starts_with("numberofparticles=") {
        Some(Format::Cfg)
    } else if has_box {
        Some(Format::Data)
    } else if has_vasp_cell {
        Some(vasp_format(&rows))
    } else if first.len() == 1 && is_count(first[0]) {
        Some(Format::Xyz)
    } else {
        let counts_atoms =
            after_title.any(|row| matches!(row, [count, "atoms"] if is_count(count)));
        counts_atoms.then_some(Format::Data)
    }
}

/// Why a file that is in none of nital's formats cannot be read.
fn refusal(bytes: &[u8], head: &str) -> String {
    let has = |place: usize, mark: &[u8]| bytes.get(place..place + mark.len()) == Some(mark);
    let binary = FOREIGN.iter().find(|(place, mark, ..)| has(*place, mark));
    let lower = head.to_lowercase();
    let text = FOREIGN_TEXT
        .iter()
        .find(|(start, _)| lower.lines().any(|line| line.trim_start().starts_with(start)));
    let known =
        binary.map(|&(.., name, way)| (name, way)).or(text.map(|&(_, name)| (name, THROUGH_ASE)));
    match known {
        Some((name, way)) => format!("this is {name}, which nital does not read; {way}"),
        None if head.trim().is_empty() => "the file is empty".to_owned(),
        None => {
            let what = "the start of a LAMMPS dump or data file, XYZ, POSCAR, XDATCAR or CFG";
            let found = expected(what, head.lines().next().unwrap_or(""));
            format!("{found}. For another format, {THROUGH_ASE}")
        }
    }
}

pub fn format_of(lines: &mut Lines) -> Result<Format> {
    let bytes = lines.peek_bytes(HEAD)?;
    if super::binary_dump::has_signature(bytes) {
        return Ok(Format::BinaryDump);
    }
    let head = String::from_utf8_lossy(bytes);
    let found = text_format(&head).ok_or_else(|| refusal(bytes, &head));
    found.map_err(|cause| lines.error_at(1, cause))
}
