//! What ASE, GPUMD and OVITO call velocities, masses, constraints and forces in an XYZ file, and
//! their units.

use nital_core::units::ASE_VELOCITY;
use nital_core::{Column, Frame, Result, Vector, invalid};

use crate::atom_fields::{
    VELOCITY, all_masses, masses_to_write, mobility, take_masses, take_mobility, take_vectors,
};
use crate::lammps_units;

const MOMENTA: [&str; 3] = ["momenta[1]", "momenta[2]", "momenta[3]"];
const MOVE_MASK: [&str; 3] = ["move_mask[1]", "move_mask[2]", "move_mask[3]"];
/// Other programs' velocities, with their unit in Å/ps: GPUMD's, and then OVITO's.
const OTHER_VELOCITIES: [([&str; 3], f64); 3] = [
    (["vel[1]", "vel[2]", "vel[3]"], 1000.0),
    (["velocity[1]", "velocity[2]", "velocity[3]"], 1.0),
    (["velocities[1]", "velocities[2]", "velocities[3]"], 1.0),
];
/// Columns as LAMMPS and nital call them, and as ASE does.
const NAMES_IN_ASE: [(&str, &str); 4] =
    [("energy", "energies"), ("fx", "forces[1]"), ("fy", "forces[2]"), ("fz", "forces[3]")];
/// An XYZ file is written in Å and ps. This key keeps the unit style of its other columns.
const STYLE_OF_COLUMNS: &str = "lammps_units";

fn velocities_from_momenta(frame: &Frame, momenta: &[Vector]) -> Result<Vec<Vector>> {
    let masses = all_masses(frame)
        .ok_or_else(|| invalid!("the atoms have momenta, but neither masses nor elements"))?;
    Ok(momenta.iter().zip(masses).map(|(momentum, mass)| momentum * ASE_VELOCITY / mass).collect())
}

/// Moves what the frame has fields for out of its columns, in nital's units.
pub fn after_reading(frame: &mut Frame) -> Result<()> {
    lammps_units::to_metal(frame);
    for (key, _) in frame.info.iter_mut().filter(|(key, _)| key == STYLE_OF_COLUMNS) {
        *key = lammps_units::KEY.to_owned();
    }
    take_masses(frame, "masses");
    take_mobility(frame, ["move_mask"; 3]);
    take_mobility(frame, MOVE_MASK);
    // ASE updates the momenta alone, so beside any other velocities they are the newer ones.
    if let Some(momenta) = take_vectors(frame, MOMENTA) {
        let velocities = velocities_from_momenta(frame, &momenta)?;
        let agrees = |(given, derived): (&Vector, &Vector)| (given - derived).amax() < 1e-9;
        let is_same = |given: &Vec<Vector>| given.iter().zip(&velocities).all(agrees);
        frame.velocities = frame.velocities.take().filter(is_same).or(Some(velocities));
    }
    for (names, unit) in OTHER_VELOCITIES {
        if frame.velocities.is_none() {
            let found = take_vectors(frame, names);
            frame.velocities = found.map(|found| found.iter().map(|v| v * unit).collect());
        }
    }
    for (ours, theirs) in NAMES_IN_ASE {
        if frame.column(ours).is_none() {
            let renamed = frame.columns.iter_mut().filter(|column| column.name == theirs);
            renamed.for_each(|column| column.name = ours.to_owned());
        }
    }
    Ok(())
}

/// The frame's fields as columns. Velocities come twice: as OVITO reads them, and as ASE does.
pub fn field_columns(frame: &Frame) -> Vec<Column> {
    let mut written = Frame::default();
    let masses =
        if frame.velocities.is_some() { all_masses(frame) } else { masses_to_write(frame) };
    if let Some(masses) = &masses {
        written.set_column(Column::real("masses", masses.iter().copied()));
    }
    if let Some(velocities) = &frame.velocities {
        written.set_vectors(VELOCITY, velocities);
    }
    if let (Some(velocities), Some(masses)) = (&frame.velocities, &masses) {
        let momentum = |(velocity, mass): (&Vector, &f64)| velocity * (mass / ASE_VELOCITY);
        let momenta: Vec<Vector> = velocities.iter().zip(masses).map(momentum).collect();
        written.set_vectors(MOMENTA, &momenta);
    }
    if let Some(fixed) = &frame.fixed {
        let is_by_atom = fixed.iter().all(|[x, y, z]| x == y && y == z);
        let names: &[&str] = if is_by_atom { &["move_mask"] } else { &MOVE_MASK };
        for (axis, name) in names.iter().enumerate() {
            written.set_column(Column { name: name.to_string(), values: mobility(fixed, axis) });
        }
    }
    written.columns
}

/// ASE's name for a column, if it has one and the values are in eV and Å.
pub fn name_for_ase<'a>(frame: &Frame, name: &'a str) -> &'a str {
    let theirs = NAMES_IN_ASE.iter().find(|(ours, _)| *ours == name).map(|&(_, theirs)| theirs);
    let has_all_forces = || ["fx", "fy", "fz"].iter().all(|axis| frame.column(axis).is_some());
    match theirs {
        Some(theirs) if frame.column(theirs).is_some() || lammps_units::is_converted(frame) => name,
        Some(theirs) if name == "energy" || has_all_forces() => theirs,
        _ => name,
    }
}

pub fn info_to_write(frame: &Frame) -> Vec<(String, String)> {
    let mut info = frame.info.clone();
    if lammps_units::is_converted(frame) {
        for (key, _) in info.iter_mut().filter(|(key, _)| key == lammps_units::KEY) {
            *key = STYLE_OF_COLUMNS.to_owned();
        }
    }
    info
}
