//! The microstructure of one frame: its phases, grains, dislocations and point defects.
//!
//! A lattice map puts each atom that it can on a site of an ideal lattice. Readers of that map then
//! name each defect by what it does to the lattice:
//!
//! | reader | asks |
//! |---|---|
//! | `surfaces` | does the lattice end in empty space? |
//! | `stacking` | does the stacking of close-packed layers change? |
//! | `disorder` | is there no lattice anywhere near? |
//! | `grains` | does the lattice turn, or become another? |
//! | `point_defects` | does a closed hole in it have as many atoms as sites? |
//! | `dislocations` | does a circuit of ideal vectors close? |
//! | `order` | do the types repeat with it? |
//! | `remainder` | is it shifted? |
//!
//! An atom's class follows from their answers. Nothing is taken from any other frame.

mod areas;
pub mod class;
mod columns;
mod defects;
mod dislocations;
mod disorder;
pub mod export;
mod geometry;
mod grains;
mod lanes;
mod lattice;
mod map;
mod order;
mod point_defects;
mod points;
mod remainder;
mod report;
mod result;
mod role;
mod solutes;
mod stacking;
mod surfaces;
mod tables;
mod union_find;

use clap::Args;
use nital_core::{Frame, Result, Vector, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::detect::ClassId;
pub use columns::AtomProperty;
use dislocations::Dislocations;
use grains::Grains;
use grains::boundaries::Boundaries;
pub use lattice::LatticeKind;
use map::LatticeMap;
use order::Ordering;
use point_defects::Cluster;
pub use point_defects::wigner_seitz::Reference;
use points::Points;
pub use report::AtomLabels;
pub use result::*;
use role::{Role, Roles};
pub(crate) use tables::rounded;

const HEADING: &str = "Options of auto";

/// What the user may say about a sample. None of it is stored in a model.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MicrostructureSettings {
    /// Analyse only the atoms of these types, by number or name; the others get the class `ignored`
    #[arg(long, value_delimiter = ',', value_name = "1,Ni", help_heading = HEADING)]
    pub types: Vec<String>,
    /// Use the positions as they are, however hot the sample
    #[arg(long, help_heading = HEADING)]
    pub no_denoise: bool,
    /// Further columns for each atom
    #[arg(long, value_delimiter = ',', value_name = "PROPERTY,...", help_heading = HEADING)]
    pub with: Vec<AtomProperty>,
}

impl MicrostructureSettings {
    /// The numbers of the frame's types that are to be analysed.
    pub fn chosen_types(&self, frame: &Frame) -> Result<Vec<u32>> {
        let mut present = frame.present_types();
        if self.types.is_empty() {
            return Ok(present);
        }
        let is_called = |number: u32, word: &str| {
            word.parse() == Ok(number)
                || [frame.name_of(number), frame.element_of(number)].contains(&Some(word))
        };
        for word in self.types.iter().filter(|word| word.parse::<u32>().is_err()) {
            let is_known = nital_core::elements::is_symbol(word)
                && present.iter().all(|&number| frame.element_of(number).is_some());
            ensure!(
                is_known || frame.species.keys().any(|&number| is_called(number, word)),
                "--types names `{word}`, which is no type of this file; give type numbers, or name the types with --elements"
            );
        }
        present.retain(|&number| self.types.iter().any(|word| is_called(number, word)));
        ensure!(!present.is_empty(), "--types {} leaves no atom to analyse", self.types.join(","));
        Ok(present)
    }
}

/// A frame's lattice map, with all that has been read from it.
pub struct Analysis {
    map: LatticeMap,
    /// The types that are analysed: those on the lattice, and those between its sites.
    types: Vec<u32>,
    solutes: Vec<u32>,
    noise: f32,
    is_denoised: bool,
    roles: Roles,
    grains: Grains,
    boundaries: Boundaries,
    clusters: Vec<Cluster>,
    dislocations: Dislocations,
    ordering: Ordering,
    antisites: Vec<u32>,
    /// The atoms of planar defects and antiphase boundaries, each with its area.
    areas: Vec<(u32, f32)>,
    /// Each row's atom in the map, if it has one.
    atom_of_row: Vec<u32>,
    /// Moves a position into the frame's cell.
    wrap: Box<dyn Fn(&Vector) -> Vector + Send + Sync>,
}

/// The rows of the atoms that have one of these types.
fn rows_with(frame: &Frame, types: &[u32]) -> Vec<u32> {
    (0..)
        .zip(&frame.types)
        .filter(|(_, own)| types.binary_search(own).is_ok())
        .map(|(row, _)| row)
        .collect()
}

fn map_types(frame: &Frame, types: &[u32], is_all: bool) -> Result<LatticeMap> {
    let rows = (!is_all).then(|| rows_with(frame, types));
    let (points, neighbors) = Points::new(frame, rows.as_deref())?;
    Ok(LatticeMap::grow(points, neighbors))
}

impl Analysis {
    /// The frame must have atoms.
    pub fn of(frame: &Frame, settings: &MicrostructureSettings) -> Result<Analysis> {
        let mut types = settings.chosen_types(frame)?;
        let mut map = map_types(frame, &types, settings.types.is_empty())?;
        let is_alloy = (2..=order::warren_cowley::MOST_TYPES).contains(&types.len());
        let solutes = if is_alloy { solutes::types_of(&map, frame, &types) } else { Vec::new() };
        if !solutes.is_empty() {
            types.retain(|number| !solutes.contains(number));
            drop(map);
            map = map_types(frame, &types, false)?;
        }
        let (noise, is_denoised) = map.finish(!settings.no_denoise);

        let mut roles = Roles::of(&map);
        let voids =
            if disorder::is_gas(&map) { Vec::new() } else { surfaces::find(&map, &mut roles) };
        let inside_faults = stacking::find(&map, &mut roles);
        disorder::find(&map, &mut roles);
        let grains = Grains::find(&map, &roles, &inside_faults);
        let boundaries = Boundaries::find(&map, &roles, &grains);
        boundaries.assign(&map, &grains, &mut roles, |boundary| !boundary.has_lines);
        let clusters = point_defects::find(&map, &mut roles, &voids);
        let dislocations = Dislocations::find(&map, &mut roles, &grains, &boundaries)?;
        boundaries.assign(&map, &grains, &mut roles, |_| true);
        let mut areas = remainder::explain(&map, &mut roles, &grains);
        let mut ordering = Ordering::find(&map, &roles, if is_alloy { &types } else { &[] });
        let (antisites, antiphase_areas) = ordering.assign(&map, &mut roles);
        areas.extend(antiphase_areas);

        let wrap =
            frame.cell.unwrap_or_else(|| nital_core::Cell::enclosing(None, &[], 0.0)).wrapper();
        Ok(Analysis {
            atom_of_row: map.points.atom_of_row(),
            map,
            types,
            solutes,
            noise,
            is_denoised,
            roles,
            grains,
            boundaries,
            clusters,
            dislocations,
            ordering,
            antisites,
            areas,
            wrap: Box::new(wrap),
        })
    }

    /// A value for each row of the frame. Rows that are not in the map get `missing`.
    fn by_row<T: Copy + Send + Sync>(&self, missing: T, value: impl Fn(u32) -> T + Sync) -> Vec<T> {
        let of_row = |&atom: &u32| if atom == map::NONE { missing } else { value(atom) };
        self.atom_of_row.par_iter().with_min_len(4096).map(of_row).collect()
    }

    /// The vectors to the nearest neighbours of the atom in a row, without their noise.
    pub fn neighbors_of(&self, row: usize) -> Option<impl Iterator<Item = Vector>> {
        let atom = Some(self.atom_of_row[row]).filter(|&atom| atom != map::NONE)?;
        let shell = self.map.shell(atom);
        Some(geometry::bits(shell.within(1e9)).map(move |slot| shell.vector(slot).cast()))
    }

    /// Gives the rows the classes that they would have if all atoms of the lattice were of one type.
    pub fn forget_chemistry(&self, classes: &mut [ClassId]) {
        let no_order = Ordering::default();
        for (class, &atom) in
            classes.iter_mut().zip(&self.atom_of_row).filter(|(_, atom)| **atom != map::NONE)
        {
            let role = match self.roles[atom] {
                Role::Antisite | Role::AntiphaseBoundary => Role::Host,
                role => role,
            };
            *class = class::class_of(
                &self.map,
                &no_order,
                role,
                atom,
                self.grains.anchors[atom as usize],
            );
        }
    }
}
