//! Plain and extended XYZ.

use std::io::{self, Write};

use nital_core::{Cell, Column, Frame, Matrix, Result, Values, Vector, elements};

use super::{Depth, xyz_dialects};
use crate::atom_fields::{VELOCITY, fields_to_columns};
use crate::atoms::{TypeNumbers, assemble};
use crate::lines::{Line, Lines};
use crate::number::{parse_integer, parse_real, spaced};
use crate::rows::{self, Kind, Layout};
use crate::table::{Table, View};

/// The most components of one property.
const MAX_COMPONENTS: usize = 10_000;

pub fn read(lines: &mut Lines, numbers: &mut TypeNumbers, depth: Depth) -> Result<Frame> {
    let first = lines.expect_content("the number of atoms")?;
    if first.words().len() > 1 {
        return Err(first
            .unexpected("the number of atoms (are there more atoms than the header declares?)"));
    }
    let count = rows::atom_count(&first)?;
    let comment = lines.expect("the comment line")?;
    if depth == Depth::Header {
        return rows::skip(lines, count).map(|()| Frame::default());
    }
    let mut info = key_values(&comment.text);
    let mut take = |key: &str| {
        let index = info.iter().position(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(info.remove(index).1)
    };
    let cell = read_cell(&comment, take("Lattice"), take("Origin"), take("pbc"))?;
    let timestep = take("Timestep").and_then(parse_integer);
    let fields = match take("Properties") {
        Some(properties) => declared_fields(&comment, &properties)?,
        None => plain_fields(lines.peek()?),
    };
    let mut rows = Layout { fields, remarks: false }.read(lines, count)?;
    let named = rows.columns.iter().any(|column| column.name == "element");
    if !named && let Some(Values::Integer(atomic)) = rows.take("Z") {
        let symbol = |&number: &i64| {
            u32::try_from(number).ok().and_then(elements::from_number).unwrap_or("X")
        };
        rows.columns.push(Column::text("element", atomic.iter().map(symbol)));
    }
    let mut frame = Frame { cell, timestep, info, ..assemble(rows, numbers, lines)? };
    xyz_dialects::after_reading(&mut frame).map_err(|error| comment.error(error))?;
    Ok(frame)
}

/// The `key=value` pairs of a comment line. Values may be in quotes or brackets; other words
/// are passed over.
fn key_values(mut text: &str) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    while let Some((before, after)) = text.split_once('=') {
        let key = before.split_whitespace().last().unwrap_or("").trim_matches('"');
        let after = after.trim_start();
        let (mut value, mut end) = (String::new(), after.len());
        let (mut quote, mut nesting, mut escaped) = (None, 0, false);
        for (offset, letter) in after.char_indices() {
            match letter {
                _ if std::mem::take(&mut escaped) => value.push(letter),
                '\\' if quote.is_some() => escaped = true,
                '"' | '\'' if offset == 0 => quote = Some(letter),
                _ if quote == Some(letter) => quote = None,
                _ if quote.is_none() && nesting <= 0 && letter.is_whitespace() => {
                    end = offset;
                    break;
                }
                _ => {
                    nesting += i32::from("[{".contains(letter)) - i32::from("]}".contains(letter));
                    value.push(letter);
                }
            }
        }
        if !key.is_empty() {
            pairs.push((key.to_owned(), value));
        }
        text = &after[end..];
    }
    pairs
}

fn items(value: &str) -> impl Iterator<Item = &str> {
    value.split([' ', '\t', ',', '[', ']', '{', '}']).filter(|item| !item.is_empty())
}

fn read_cell(
    line: &Line,
    lattice: Option<String>,
    origin: Option<String>,
    pbc: Option<String>,
) -> Result<Option<Cell>> {
    let reals = |value: &str, count: usize, key: &str| {
        let reals = items(value)
            .map(parse_real)
            .collect::<Option<Vec<f64>>>()
            .filter(|reals| reals.len() == count);
        reals.ok_or_else(|| {
            line.error(format!("expected {count} numbers in {key}=\"...\", got `{value}`"))
        })
    };
    let flag = |word: &str| match word.to_ascii_lowercase().as_str() {
        "t" | "true" | "1" => Some(true),
        "f" | "false" | "0" => Some(false),
        _ => None,
    };
    let periodic = match pbc.map(|pbc| items(&pbc).map(flag).collect::<Vec<_>>()).as_deref() {
        None => [lattice.is_some(); 3],
        Some(&[Some(all)]) => [all; 3],
        Some(&[Some(x), Some(y), Some(z)]) => [x, y, z],
        _ => return Err(line.error("expected three flags in pbc, as in pbc=\"T T F\"")),
    };
    let Some(lattice) = lattice else {
        return if periodic == [false; 3] {
            Ok(None)
        } else {
            Err(line.error("pbc is set, but there is no Lattice"))
        };
    };
    let vectors = Matrix::from_column_slice(&reals(&lattice, 9, "Lattice")?);
    let origin = origin.map_or(Ok(vec![0.0; 3]), |origin| reals(&origin, 3, "Origin"))?;
    Cell::new(vectors, Vector::from_column_slice(&origin), periodic)
        .map(Some)
        .map_err(|error| line.error(error))
}

fn position_fields() -> impl Iterator<Item = (String, Kind)> {
    ["x", "y", "z"]
        .into_iter()
        .enumerate()
        .map(|(axis, name)| (name.to_owned(), Kind::Coordinate(axis)))
}

/// Element and position, then `column5` and so on for whatever else the first row holds.
fn plain_fields(first_row: Option<Line>) -> Vec<(String, Kind)> {
    let words = first_row.as_ref().map(Line::words).unwrap_or_default();
    let extra = |(index, word): (usize, &str)| {
        (format!("column{}", index + 1), Kind::infer("", Some(word)))
    };
    let extras = words.into_iter().enumerate().skip(4).map(extra);
    [("element".to_owned(), Kind::Text)]
        .into_iter()
        .chain(position_fields())
        .chain(extras)
        .collect()
}

fn declared_fields(line: &Line, properties: &str) -> Result<Vec<(String, Kind)>> {
    let wrong = || {
        line.error(format!(
            "expected name:type:count triples with pos:R:3 in Properties, got `{properties}`"
        ))
    };
    let mut fields = Vec::new();
    for triple in properties.split(':').collect::<Vec<_>>().chunks(3) {
        let [name, code, count] = *triple else { return Err(wrong()) };
        let count = count
            .parse()
            .ok()
            .filter(|count| (1..=MAX_COMPONENTS).contains(count))
            .ok_or_else(wrong)?;
        let kind = match code.to_ascii_uppercase().as_str() {
            "I" => Kind::Integer,
            "R" => Kind::Real,
            "S" | "L" => Kind::Text,
            _ => return Err(wrong()),
        };
        // GPUMD, for one, takes these names in any case.
        match (name.to_ascii_lowercase().as_str(), count) {
            ("pos" | "positions", 3) => fields.extend(position_fields()),
            ("velo", 3) => fields.extend(VELOCITY.map(|name| (name.to_owned(), kind))),
            ("species", 1) => fields.push(("element".to_owned(), Kind::Text)),
            (known @ ("id" | "type"), 1)
                if kind == Kind::Integer || (kind == Kind::Real && name == known) =>
            {
                fields.push((known.to_owned(), Kind::Integer))
            }
            (known @ ("mass" | "masses"), 1) => fields.push((known.to_owned(), kind)),
            (known @ ("vel" | "velocity" | "velocities" | "momenta"), 3) => {
                fields.extend((1..=3).map(|part| (format!("{known}[{part}]"), kind)))
            }
            ("id", 1) if kind == Kind::Text => fields.push(("id_label".to_owned(), kind)),
            (_, 1) => fields.push((name.to_owned(), kind)),
            _ => fields.extend((1..=count).map(|part| (format!("{name}[{part}]"), kind))),
        }
    }
    let coordinates = fields.iter().filter(|(_, kind)| matches!(kind, Kind::Coordinate(_))).count();
    if coordinates == 3 { Ok(fields) } else { Err(wrong()) }
}

pub fn write(out: &mut (dyn Write + Send), frame: &Frame) -> io::Result<()> {
    let fields = xyz_dialects::field_columns(frame);
    let mut further = Table::of_columns(&fields).columns;
    for column in &frame.columns {
        further.push((xyz_dialects::name_for_ase(frame, &column.name), View::of(&column.values)));
    }
    write_with(out, frame, further, &xyz_dialects::info_to_write(frame))
}

/// The text by which a run of format version 1 knows atoms that Python passed to it.
pub fn write_format_1(out: &mut (dyn Write + Send), frame: &Frame) -> io::Result<()> {
    let mut frame = frame.clone();
    fields_to_columns(&mut frame);
    write_with(out, &frame, Table::of_columns(&frame.columns).columns, &frame.info)
}

fn write_with<'a>(
    out: &mut (dyn Write + Send),
    frame: &'a Frame,
    further: Vec<(&'a str, View<'a>)>,
    info: &[(String, String)],
) -> io::Result<()> {
    let names = View::names(frame);
    // Readers number named types as they first appear. If that differs, the numbers go in too.
    let mut highest = 0;
    let renumbered = frame.types.iter().any(|&number| {
        let skips = number == 0 || number > highest + 1;
        highest = highest.max(number);
        skips
    });
    let keep_types = names.is_some() && renumbered;
    let mut columns = vec![("species", names.unwrap_or(View::Type(&frame.types)))];
    columns.extend(Table::coordinates(&frame.positions));
    if !frame.ids.iter().copied().eq(1..=frame.len() as i64) || !further.is_empty() {
        columns.push(("id", View::Integer(&frame.ids)));
    }
    columns.extend(keep_types.then_some(("type", View::Type(&frame.types))));
    columns.extend(further);

    let mut words = Vec::new();
    words.extend(frame.cell.map(|cell| format!("Lattice=\"{}\"", spaced(&cell.vectors))));
    words.push(format!("Properties=species:S:1:pos:R:3{}", properties(&columns[4..])));
    let origin = frame.cell.map(|cell| cell.origin).filter(|origin| *origin != Vector::zeros());
    words.extend(origin.map(|origin| format!("Origin=\"{}\"", spaced(&origin))));
    words.push(format!(
        "pbc=\"{}\"",
        frame.periodic().map(|periodic| if periodic { "T" } else { "F" }).join(" ")
    ));
    words.extend(frame.timestep.map(|timestep| format!("Timestep={timestep}")));
    for (key, value) in info {
        let plain = !value.is_empty()
            && value.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c));
        let quoted = || format!("{key}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""));
        words.push(if plain { format!("{key}={value}") } else { quoted() });
    }
    // A line break within a value would end the header.
    writeln!(out, "{}\n{}", frame.len(), words.join(" ").replace(['\n', '\r'], " "))?;
    Table { columns, rows: frame.len() }.write_words(out)
}

/// Declares columns, with the components of a vector gathered under one name again.
fn properties(mut columns: &[(&str, View)]) -> String {
    let mut declared = String::new();
    while let [(first, view), ..] = columns {
        let run = |name: &dyn Fn(usize) -> String| {
            let belongs = |(part, column): &(usize, &(&str, View))| {
                column.0 == name(*part) && column.1.kind() == view.kind()
            };
            columns.iter().enumerate().take_while(belongs).count()
        };
        let stem = first.strip_suffix("[1]").unwrap_or(first);
        let (name, count) = match run(&|part| format!("{stem}[{}]", part + 1)) {
            count @ 2.. => (stem, count),
            _ if run(&|part| VELOCITY.get(part).unwrap_or(&"").to_string()) == 3 => ("velo", 3),
            _ => (*first, 1),
        };
        let code = match view {
            View::Text(labels, _) if labels.iter().all(|label| label == "T" || label == "F") => 'L',
            View::Text(..) => 'S',
            _ if view.kind() == Kind::Integer => 'I',
            _ => 'R',
        };
        let name =
            name.replace(|letter: char| !letter.is_alphanumeric() && !"+-./".contains(letter), "_");
        // These names stand for the coordinates.
        let mark = if ["pos", "positions"].contains(&&*name) { "_" } else { "" };
        declared += &format!(":{name}{mark}:{code}:{count}");
        columns = &columns[count..];
    }
    declared
}
