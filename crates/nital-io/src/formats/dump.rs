//! LAMMPS text dumps (`dump atom` and `dump custom`).

use std::io::{self, Write};

use nital_core::{Cell, Frame, Matrix, Result, Vector};

use super::{Depth, VACUUM, is_restricted};
use crate::atoms::{TypeNumbers, assemble};
use crate::lines::{Line, Lines};
use crate::number::spaced;
use crate::rows::{self, Kind, Layout};
use crate::table::Table;

/// Names for the coordinates in order of preference, and whether they are fractional.
const COORDINATES: [([&str; 3], bool); 4] = [
    (["x", "y", "z"], false),
    (["xu", "yu", "zu"], false),
    (["xs", "ys", "zs"], true),
    (["xsu", "ysu", "zsu"], true),
];

pub fn read(lines: &mut Lines, numbers: &mut TypeNumbers, depth: Depth) -> Result<Frame> {
    let (mut timestep, mut count, mut cell, mut info) = (None, None, None, Vec::new());
    let header = loop {
        let line = lines.expect_content("`ITEM: ATOMS`")?;
        match line.words()[..] {
            ["ITEM:", "TIMESTEP"] => {
                timestep = Some(lines.expect("the timestep")?.integer("the timestep")?)
            }
            ["ITEM:", "NUMBER", "OF", "ATOMS"] => {
                count = Some(rows::atom_count(&lines.expect("the number of atoms")?)?)
            }
            ["ITEM:", "BOX", "BOUNDS", ref flags @ ..] => {
                cell = Some(read_cell(lines, &line, flags)?)
            }
            ["ITEM:", item @ ("TIME" | "UNITS")] => {
                info.push((item.to_lowercase(), lines.expect("a value")?.text))
            }
            ["ITEM:", "ATOMS", ..] => break line,
            ["ITEM:", ..] => return Err(line.unexpected("an item of an atom dump")),
            _ => {
                return Err(
                    line.unexpected("`ITEM:` (are there more atoms than the header declares?)")
                );
            }
        }
    };
    let count =
        count.ok_or_else(|| header.error("`ITEM: NUMBER OF ATOMS` is missing before the atoms"))?;
    let cell =
        cell.ok_or_else(|| header.error("`ITEM: BOX BOUNDS` is missing before the atoms"))?;
    if depth == Depth::Header {
        return rows::skip(lines, count).map(|()| Frame::default());
    }
    let (layout, fractional) = layout(&header, lines.peek()?.filter(|_| count > 0))?;
    let mut rows = layout.read(lines, count)?;
    if fractional {
        rows.positions
            .iter_mut()
            .for_each(|position| *position = cell.origin + cell.vectors * *position);
    }
    Ok(Frame { cell: Some(cell), timestep, info, ..assemble(rows, numbers, lines)? })
}

/// Passes over the `name = value` lines that some workflows append to a frame.
pub fn skip_remarks(lines: &mut Lines) -> Result<()> {
    while lines
        .peek_content()?
        .is_some_and(|line| line.text.starts_with(char::is_alphabetic) && line.text.contains('='))
    {
        lines.expect("a remark")?;
    }
    Ok(())
}

fn layout(header: &Line, first_row: Option<Line>) -> Result<(Layout, bool)> {
    let names = &header.words()[2..];
    let (axes, fractional) = (COORDINATES.iter())
        .find(|(axes, _)| axes.iter().all(|axis| names.contains(axis)))
        .ok_or_else(|| header.unexpected("the columns x y z (or xu, xs, xsu and so on)"))?;
    let values = first_row.as_ref().map(Line::words).unwrap_or_default();
    let mut fields: Vec<(String, Kind)> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let repeats = names[..index].iter().filter(|other| *other == name).count();
        let name = if repeats == 0 { name.to_string() } else { format!("{name}_{}", repeats + 1) };
        let axis = axes.iter().position(|axis| *axis == name);
        let kind =
            axis.map_or_else(|| Kind::infer(&name, values.get(index).copied()), Kind::Coordinate);
        fields.push((name, kind));
    }
    Ok((Layout { fields, remarks: false }, *fractional))
}

fn read_cell(lines: &mut Lines, header: &Line, flags: &[&str]) -> Result<Cell> {
    let (width, what, boundary) = match flags {
        ["abc", "origin", rest @ ..] => (4, "a cell vector and one component of the origin", rest),
        ["xy", "xz", "yz", rest @ ..] => (3, "two bounds and a tilt", rest),
        rest => (2, "two bounds", rest),
    };
    let is_flag =
        |flag: &&str| flag.len() <= 2 && flag.chars().all(|letter| "pfsm".contains(letter));
    let periodic = match *boundary {
        [] => [true; 3],
        [x, y, z] if boundary.iter().all(is_flag) => [x, y, z].map(|flag| flag.starts_with('p')),
        _ => return Err(header.unexpected("three boundary flags, such as `pp pp ss`")),
    };
    let mut table = [[0.0; 4]; 3];
    for row in &mut table {
        let line = lines.expect(what)?;
        let values = line.leading_reals();
        if values.len() != width {
            return Err(line.unexpected(what));
        }
        row[..width].copy_from_slice(&values);
    }
    let part = |index: usize| Vector::from(table.map(|row| row[index]));
    let (vectors, origin) = if width == 4 {
        (Matrix::from_fn(|axis, edge| table[edge][axis]), part(3))
    } else {
        let [xy, xz, yz] = part(2).into();
        let (below, above) = overhang(xy, xz, yz);
        let low = part(0) - below;
        let size = part(1) - above - low;
        if size.min() < 0.0 {
            return Err(header.error("an upper bound of the box is below its lower bound"));
        }
        (Matrix::new(size.x, xy, xz, 0.0, size.y, yz, 0.0, 0.0, size.z), low)
    };
    Cell::new(vectors, origin, periodic).map_err(|error| header.error(error))
}

/// A dump gives the bounding box of a tilted cell: this is how far that sticks out.
fn overhang(xy: f64, xz: f64, yz: f64) -> (Vector, Vector) {
    let extreme =
        |pick: fn(f64, f64) -> f64| Vector::new(pick(xy, 0.0) + pick(xz, 0.0), pick(yz, 0.0), 0.0);
    (extreme(f64::min), extreme(f64::max))
}

/// `index` stands in for a missing timestep.
pub fn write(out: &mut (dyn Write + Send), frame: &Frame, index: usize) -> io::Result<()> {
    let mut head = String::new();
    for (key, item) in [("units", "UNITS"), ("time", "TIME")] {
        if let Some(value) =
            frame.info(key).filter(|value| !value.is_empty() && !value.contains(' '))
        {
            head += &format!("ITEM: {item}\n{value}\n");
        }
    }
    let timestep = frame.timestep.unwrap_or(index as i64);
    head += &format!("ITEM: TIMESTEP\n{timestep}\nITEM: NUMBER OF ATOMS\n{}\n", frame.len());
    let Cell { vectors, origin, periodic } =
        frame.cell.unwrap_or_else(|| Cell::enclosing(None, &frame.positions, VACUUM));
    let tilts = Vector::new(vectors.m12, vectors.m13, vectors.m23);
    let (below, above) = overhang(tilts.x, tilts.y, tilts.z);
    let bounds = [origin + below, origin + vectors.diagonal() + above];
    let (style, parts) = if !is_restricted(&vectors) {
        ("abc origin ", vectors.row_iter().map(|row| row.transpose()).chain([origin]).collect())
    } else if tilts != Vector::zeros() {
        ("xy xz yz ", vec![bounds[0], bounds[1], tilts])
    } else {
        ("", bounds.to_vec())
    };
    let flags = periodic.map(|periodic| if periodic { "pp" } else { "ff" }).join(" ");
    head += &format!("ITEM: BOX BOUNDS {style}{flags}\n");
    for axis in 0..3 {
        head += &(spaced(parts.iter().map(|part| &part[axis])) + "\n");
    }
    let table = Table::of_frame(frame);
    writeln!(out, "{head}ITEM: ATOMS {}", table.names().join(" "))?;
    table.write_words(out)
}
