//! LAMMPS's unit styles. A frame is converted to `metal` as it is read, and back as it is written
//! to one of LAMMPS's own formats. Its other columns stay as they are, so `info` keeps the style.

use std::borrow::Cow;

use nital_core::{Cell, Frame, Matrix, Result, Vector};

/// The key of `Frame::info` that names the style.
pub const KEY: &str = "units";

const GRAM: f64 = 6.022_140_762_1e23;
const BOHR: f64 = 0.529_177_210_903;
/// The time in ps that LAMMPS's `electron` velocities are per.
const ATOMIC_TIME: f64 = 1.032_75e-3;

/// A style's units in Å, Å/ps, u and ps.
struct Sizes {
    length: f64,
    velocity: f64,
    mass: f64,
    time: f64,
}

fn sizes_of(style: Option<&str>) -> Option<Sizes> {
    let (length, velocity, mass, time) = match style? {
        "real" => (1.0, 1e3, 1.0, 1e-3),
        "nano" => (10.0, 1e-2, 1e-18 * GRAM, 1e3),
        "micro" => (1e4, 1e-2, 1e-12 * GRAM, 1e6),
        "cgs" => (1e8, 1e-4, GRAM, 1e12),
        "si" => (1e10, 1e-2, 1e3 * GRAM, 1e12),
        "electron" => (BOHR, BOHR / ATOMIC_TIME, 1.0, 1e-3),
        _ => return None,
    };
    Some(Sizes { length, velocity, mass, time })
}

/// Whether the frame came from a file whose numbers are not those of `metal`.
pub fn is_converted(frame: &Frame) -> bool {
    sizes_of(frame.info(KEY)).is_some()
}

fn rescale(frame: &mut Frame, sizes: &Sizes, apply: fn(f64, f64) -> f64) {
    let length = |value: &mut f64| *value = apply(*value, sizes.length);
    frame.positions.iter_mut().flatten().for_each(length);
    if let Some(cell) = &mut frame.cell {
        cell.vectors.iter_mut().chain(&mut cell.origin).for_each(length);
    }
    for component in frame.velocities.iter_mut().flatten().flatten() {
        *component = apply(*component, sizes.velocity);
    }
    for (_, text) in frame.info.iter_mut().filter(|(key, _)| key == "time") {
        if let Ok(time) = text.trim().parse() {
            *text = apply(time, sizes.time).to_string();
        }
    }
    let of_types = frame.species.values_mut().filter_map(|species| species.mass.as_mut());
    for mass in frame.masses.iter_mut().flatten().chain(of_types) {
        *mass = apply(*mass, sizes.mass);
    }
}

/// Builds a cell from numbers in a style. Its thickness is checked in Å.
pub fn cell_in(
    style: Option<&str>,
    vectors: Matrix,
    origin: Vector,
    periodic: [bool; 3],
) -> Result<Cell> {
    let length = sizes_of(style).map_or(1.0, |sizes| sizes.length);
    let checked = Cell::new(vectors * length, origin * length, periodic)?;
    Ok(Cell { vectors: checked.vectors / length, origin, periodic })
}

/// Converts a frame that has just been read.
pub fn to_metal(frame: &mut Frame) {
    if let Some(sizes) = sizes_of(frame.info(KEY)) {
        rescale(frame, &sizes, |value, unit| value * unit);
    }
}

/// The frame in the style that it was read in.
pub fn in_own_style(frame: &Frame) -> Cow<'_, Frame> {
    let Some(sizes) = sizes_of(frame.info(KEY)) else { return Cow::Borrowed(frame) };
    let mut converted = frame.clone();
    rescale(&mut converted, &sizes, |value, unit| value / unit);
    Cow::Owned(converted)
}
