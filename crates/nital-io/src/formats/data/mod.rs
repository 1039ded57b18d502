//! LAMMPS data files. Bonds and force-field coefficients are passed over.

mod styles;
mod write;

use std::collections::{BTreeMap, HashMap};

use nital_core::{Cell, Frame, Matrix, Result, Species, Values, Vector};

use crate::atom_fields::VELOCITY;
use crate::atoms::{TypeNumbers, assemble};
use crate::lammps_units;
use crate::lines::{Line, Lines};
use crate::number::{parse_integer, parse_real};
use crate::rows::{self, Kind, Layout};
pub use write::{STORED, write};

const SECTIONS: [&str; 11] = [
    "Atoms",
    "Velocities",
    "Masses",
    "Bonds",
    "Angles",
    "Dihedrals",
    "Impropers",
    "Ellipsoids",
    "Lines",
    "Triangles",
    "Bodies",
];

struct Header {
    atoms: usize,
    types: u32,
    has_bonds: bool,
    cell: Cell,
    /// As LAMMPS notes them in the title, unless they are the usual `metal`.
    units: Option<String>,
}

fn is_heading(line: &Line) -> bool {
    match line.words()[..] {
        [name] => SECTIONS.contains(&name),
        [_, "Coeffs"] | [_, "Type", "Labels"] => true,
        _ => false,
    }
}

/// The next line of the header or of a section.
fn next_entry(lines: &mut Lines) -> Result<Option<Line>> {
    match lines.peek_content()? {
        Some(line) if !is_heading(&line) => lines.expect("an entry").map(Some),
        _ => Ok(None),
    }
}

pub fn read(lines: &mut Lines) -> Result<Frame> {
    let header = read_header(lines)?;
    let (mut numbers, mut species) = (TypeNumbers::default(), BTreeMap::<u32, Species>::new());
    let mut frame = None;
    while lines.peek_content()?.is_some() {
        let heading = lines.expect("a section")?;
        if !is_heading(&heading) {
            return Err(
                heading.unexpected("a section (are there more atoms than the header declares?)")
            );
        }
        match (heading.words().join(" ").as_str(), &mut frame) {
            ("Atoms", None) => {
                let rows = styles::read_atoms(lines, &heading, &header)?;
                frame = Some(assemble(rows, &mut numbers, lines)?);
            }
            ("Velocities", Some(frame)) => read_velocities(lines, frame)?,
            ("Atoms" | "Velocities", _) => {
                return Err(heading.error("expected one Atoms section, before any Velocities"));
            }
            (name, _) => {
                while let Some(line) = next_entry(lines)? {
                    read_type_entry(name, &line, &mut numbers, &mut species)?;
                }
            }
        }
    }
    let missing = || lines.error_at(lines.next_number(), "the file has no Atoms section");
    let mut frame =
        frame.or_else(|| (header.atoms == 0).then(Frame::default)).ok_or_else(missing)?;
    frame.species.append(&mut species);
    header.units.iter().for_each(|units| frame.set_info(lammps_units::KEY, units));
    Ok(Frame { cell: Some(header.cell), ..frame })
}

/// The format has no periodicity, so nital notes it in the title.
pub fn noted_periodicity(title: &Line) -> Option<[bool; 3]> {
    let (_, flags) = title.text.split_once("boundary = ")?;
    let flags: Vec<&str> = flags.split(' ').collect();
    Some([0, 1, 2].map(|axis| flags.get(axis).is_none_or(|flag| flag.starts_with('p'))))
}

fn read_header(lines: &mut Lines) -> Result<Header> {
    let title = lines.expect("the title")?;
    let periodic = noted_periodicity(&title).unwrap_or([true; 3]);
    let (mut atoms, mut types, mut has_bonds) = (None, u32::MAX, false);
    let (mut vectors, mut origin, mut given) = (Matrix::zeros(), Vector::zeros(), [false; 3]);
    while let Some(line) = next_entry(lines)? {
        match line.words()[..] {
            [_, "atoms"] => atoms = Some(rows::atom_count(&line)?),
            [_, "atom", "types"] => types = line.integer("the number of atom types")?,
            [_, "bonds"] => has_bonds = line.integer::<u64>("the number of bonds")? > 0,
            [.., low @ ("xlo" | "ylo" | "zlo"), _] => {
                let axis = usize::from(low.as_bytes()[0] - b'x');
                let [low, high] = line.reals("two bounds")?;
                (origin[axis], vectors[(axis, axis)], given[axis]) = (low, high - low, true);
            }
            [.., "xy", "xz", "yz"] => {
                [vectors.m12, vectors.m13, vectors.m23] = line.reals("three tilts")?
            }
            [.., name @ ("avec" | "bvec" | "cvec")] => {
                let edge = usize::from(name.as_bytes()[0] - b'a');
                vectors.set_column(edge, &line.reals::<3>("a cell vector")?.into());
                given[edge] = true;
            }
            [.., "abc", "origin"] => origin = line.reals::<3>("the origin")?.into(),
            [count, _, ..] if parse_integer(count).is_some() && line.leading_reals().len() == 1 => {
            }
            _ => return Err(line.unexpected("a header line or a section")),
        }
    }
    let fault = |cause: &str| lines.error_at(lines.next_number(), cause);
    let atoms = atoms.ok_or_else(|| fault("the header ends without the number of atoms"))?;
    if given != [true; 3] {
        return Err(fault("the header ends without all three bounds of the box"));
    }
    let units =
        title.text.split_once("units = ").and_then(|(_, rest)| rest.split([' ', ',']).next());
    let cell = lammps_units::cell_in(units, vectors, origin, periodic)
        .map_err(|error| fault(&error.to_string()))?;
    Ok(Header {
        atoms,
        types,
        has_bonds,
        cell,
        units: units.filter(|&units| units != "metal").map(str::to_owned),
    })
}

fn read_type_entry(
    section: &str,
    line: &Line,
    numbers: &mut TypeNumbers,
    species: &mut BTreeMap<u32, Species>,
) -> Result<()> {
    match (section, &line.words()[..]) {
        ("Atom Type Labels", [_, label]) => {
            let number = line.integer("a type number")?;
            numbers.0.insert(label.to_string(), number);
            species.entry(number).or_default().name = Some(label.to_string());
        }
        ("Masses", [label, mass]) => {
            let number = numbers
                .0
                .get(*label)
                .map_or_else(|| line.integer("a type"), |&number| Ok(number))?;
            let entry = species.entry(number).or_default();
            let mass = parse_real(mass).filter(|mass| *mass > 0.0 && mass.is_finite());
            entry.mass = Some(mass.ok_or_else(|| line.unexpected("a type and a positive mass"))?);
            // OVITO, ASE and Atomsk name the element in a comment.
            let element = line.comment().filter(|comment| nital_core::elements::is_symbol(comment));
            entry.name = entry.name.take().or(element.map(str::to_owned));
        }
        ("Atom Type Labels" | "Masses", _) => return Err(line.unexpected("a type and one value")),
        _ => {}
    }
    Ok(())
}

/// Velocities come in their own order, and are matched by id.
fn read_velocities(lines: &mut Lines, frame: &mut Frame) -> Result<()> {
    lines.peek_content()?;
    let components = (0..3).map(|axis| (VELOCITY[axis].to_owned(), Kind::Coordinate(axis)));
    let fields = [("id".to_owned(), Kind::Integer)].into_iter().chain(components).collect();
    let mut rows = Layout { fields, remarks: true }.read(lines, frame.len())?;
    let Some(Values::Integer(ids)) = rows.take("id") else { unreachable!("the layout has ids") };
    let mut waiting: HashMap<i64, usize> = frame.ids.iter().copied().zip(0..).collect();
    let mut velocities = vec![Vector::zeros(); frame.len()];
    for (row, id) in ids.iter().enumerate() {
        let unknown = || {
            lines.error_at(
                rows.first_line + row as u64,
                format!("id {id} is repeated, or is no atom's"),
            )
        };
        velocities[waiting.remove(id).ok_or_else(unknown)?] = rows.positions[row];
    }
    frame.velocities = Some(velocities);
    Ok(())
}
