//! LAMMPS text dumps (`dump atom` and `dump custom`).

use std::io::{self, Write};

use nital_core::{Cell, Frame, Matrix, Result, Vector, ensure};

use super::{Depth, VACUUM, is_restricted};
use crate::atoms::{TypeNumbers, assemble};
use crate::lammps_units;
use crate::lines::{Line, Lines};
use crate::number::spaced;
use crate::rows::{self, Kind, Layout, Rows};
use crate::table::{FieldColumns, Table};

/// The endings of a coordinate's name in order of preference: `s` is scaled, and `u` unwrapped.
const ENDINGS: [&str; 4] = ["", "u", "s", "su"];

/// `units` is the style of the frames before, and is set if this one names its own.
pub fn read(
    lines: &mut Lines,
    numbers: &mut TypeNumbers,
    units: &mut Option<String>,
    depth: Depth,
) -> Result<Frame> {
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
                cell = Some(read_cell(lines, &line, flags, units.as_deref())?)
            }
            ["ITEM:", "TIME"] => info.push(("time".to_owned(), lines.expect("the time")?.text)),
            ["ITEM:", "UNITS"] => *units = Some(lines.expect("the units")?.text),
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
    let names = &header.words()[2..];
    let first_row = lines.peek()?.filter(|_| count > 0);
    let first_values = first_row.as_ref().map(Line::words).unwrap_or_default();
    let fields = fields_of(names, &first_values)
        .ok_or_else(|| header.unexpected("the columns x y z (or xu, xs, xsu and so on)"))?;
    let mut rows = Layout { fields, remarks: false }.read(lines, count)?;
    place_atoms(&mut rows, names, &cell).map_err(|error| header.error(error))?;
    info.extend(units.clone().map(|style| (lammps_units::KEY.to_owned(), style)));
    Ok(Frame { cell: Some(cell), timestep, info, ..assemble(rows, numbers, lines)? })
}

/// The columns that give x, y and z: three of one kind, or else the best for each axis.
fn coordinates_among(names: &[&str]) -> Option<[String; 3]> {
    let has = |name: &String| names.contains(&name.as_str());
    let of_kind = |ending: &str| ["x", "y", "z"].map(|axis| format!("{axis}{ending}"));
    let kinds = ENDINGS.map(of_kind);
    let best = |axis: usize| kinds.iter().map(|kind| kind[axis].clone()).find(has);
    let whole = kinds.iter().find(|kind| kind.iter().all(has)).cloned();
    whole.or_else(|| Some([best(0)?, best(1)?, best(2)?]))
}

/// Makes scaled coordinates Cartesian. Unwrapped ones include the image flags, which therefore go:
/// a program that met both would apply the flags a second time.
pub(super) fn place_atoms(rows: &mut Rows, names: &[&str], cell: &Cell) -> Result<()> {
    let Some(axes) = coordinates_among(names) else { return Ok(()) };
    let is_scaled = axes.each_ref().map(|name| name.contains('s'));
    let is_upright = cell.vectors == Matrix::from_diagonal(&cell.vectors.diagonal());
    ensure!(
        is_upright || axes.iter().all(|name| name[1..] == axes[0][1..]),
        "the coordinates {} are of different kinds, which a tilted box leaves ambiguous",
        axes.join(" ")
    );
    if is_scaled.contains(&true) {
        for position in &mut rows.positions {
            let unscaled = cell.origin + cell.vectors * *position;
            (0..3).filter(|&axis| is_scaled[axis]).for_each(|axis| position[axis] = unscaled[axis]);
        }
    }
    let is_unwrapped = axes.each_ref().map(|name| name.contains('u'));
    for (flag, _) in ["ix", "iy", "iz"].into_iter().zip(is_unwrapped).filter(|pair| pair.1) {
        if is_unwrapped == [true; 3] {
            rows.take(flag);
        } else if let Some(column) = rows.columns.iter_mut().find(|column| column.name == flag) {
            // The other axes' flags still hold, and need all three.
            *column = nital_core::Column::constant(flag, 0, column.values.len());
        }
    }
    Ok(())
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

/// The name and kind of each column, or `None` if there are no coordinates among them.
pub(super) fn fields_of(names: &[&str], values: &[&str]) -> Option<Vec<(String, Kind)>> {
    let axes = coordinates_among(names)?;
    let mut fields: Vec<(String, Kind)> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let repeats = names[..index].iter().filter(|other| *other == name).count();
        let name = if repeats == 0 { name.to_string() } else { format!("{name}_{}", repeats + 1) };
        let axis = axes.iter().position(|axis| *axis == name);
        let kind =
            axis.map_or_else(|| Kind::infer(&name, values.get(index).copied()), Kind::Coordinate);
        fields.push((name, kind));
    }
    Some(fields)
}

fn read_cell(
    lines: &mut Lines,
    header: &Line,
    flags: &[&str],
    units: Option<&str>,
) -> Result<Cell> {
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
    cell_of_box(&table, width == 4, periodic, units).map_err(|error| header.error(error))
}

/// A row of `table` is two bounds and a tilt, or in a general box a cell vector and one component
/// of the origin.
pub(super) fn cell_of_box(
    table: &[[f64; 4]; 3],
    is_general: bool,
    periodic: [bool; 3],
    units: Option<&str>,
) -> Result<Cell> {
    let part = |index: usize| Vector::from(table.map(|row| row[index]));
    let (vectors, origin) = if is_general {
        (Matrix::from_fn(|axis, edge| table[edge][axis]), part(3))
    } else {
        let [xy, xz, yz] = part(2).into();
        let (below, above) = overhang(xy, xz, yz);
        let low = part(0) - below;
        let size = part(1) - above - low;
        ensure!(size.min() >= 0.0, "an upper bound of the box is below its lower bound");
        (Matrix::new(size.x, xy, xz, 0.0, size.y, yz, 0.0, 0.0, size.z), low)
    };
    lammps_units::cell_in(units, vectors, origin, periodic)
}

/// A dump gives the bounding box of a tilted cell: this is how far that sticks out.
fn overhang(xy: f64, xz: f64, yz: f64) -> (Vector, Vector) {
    let extreme =
        |pick: fn(f64, f64) -> f64| Vector::new(pick(xy, 0.0) + pick(xz, 0.0), pick(yz, 0.0), 0.0);
    (extreme(f64::min), extreme(f64::max))
}

/// `index` stands in for a missing timestep.
pub fn write(out: &mut (dyn Write + Send), frame: &Frame, index: usize) -> io::Result<()> {
    let frame = &*lammps_units::in_own_style(frame);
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
    let fields = FieldColumns::of(frame);
    let table = Table::of_frame(frame, &fields);
    writeln!(out, "{head}ITEM: ATOMS {}", table.names().join(" "))?;
    table.write_words(out)
}
