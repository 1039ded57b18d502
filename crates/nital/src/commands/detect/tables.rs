//! A frame's microstructure as parts of the files that all frames share.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use nital_core::{Cell, Error, Frame, Result};
use nital_crystal::microstructure::export::{CrystalAnalysis, Vtk};
use nital_crystal::microstructure::{Dislocation, Microstructure};
use serde::Serialize;

use crate::run_directory::RunDirectory;

/// What one frame adds to a file.
pub struct FilePart {
    pub name: &'static str,
    /// The file begins with this, once.
    pub header: Vec<u8>,
    pub body: Vec<u8>,
}

#[derive(Default, Serialize)]
pub(super) struct FrameNumber {
    pub frame: usize,
}

#[derive(Default, Serialize)]
struct LinePoint {
    id: usize,
    x: f64,
    y: f64,
    z: f64,
}

fn table<'a, Row: Default + Serialize + 'a>(
    name: &'static str,
    frame: usize,
    rows: impl IntoIterator<Item = &'a Row>,
) -> io::Result<FilePart> {
    Ok(FilePart {
        name,
        header: nital_io::csv_header::<(FrameNumber, Row)>()?,
        body: nital_io::csv_body(rows.into_iter().map(|row| (FrameNumber { frame }, row)))?,
    })
}

fn points_of(line: &Dislocation) -> impl Iterator<Item = LinePoint> {
    line.points.iter().map(|point| LinePoint {
        id: line.segment.id,
        x: point.x,
        y: point.y,
        z: point.z,
    })
}

/// The parts for the frame with this number, in the same order for every frame.
pub fn file_parts(
    number: usize,
    frame: &Frame,
    found: &Microstructure,
) -> io::Result<Vec<FilePart>> {
    let all_lines = found.dislocations.iter().chain(&found.boundary_dislocations);
    let points: Vec<LinePoint> = all_lines.flat_map(points_of).collect();
    let cell = frame.cell.unwrap_or_else(|| Cell::enclosing(None, &frame.positions, 1.0));
    let network = CrystalAnalysis { found, cell }.to_string();
    Ok(vec![
        table("defects.csv", number, &found.defects)?,
        table("dislocations.csv", number, found.dislocations.iter().map(|line| &line.segment))?,
        table(
            "boundary_dislocations.csv",
            number,
            found.boundary_dislocations.iter().map(|line| &line.segment),
        )?,
        table("dislocation_points.csv", number, &points)?,
        table("grains.csv", number, found.grains.iter().map(|grain| &grain.row))?,
        table("boundaries.csv", number, &found.boundaries)?,
        table("short_range_order.csv", number, &found.short_range_order)?,
        FilePart { name: "dislocations.ca", header: Vec::new(), body: network.into_bytes() },
    ])
}

/// Those files in a run directory, while frames are added to them.
pub(super) struct MicrostructureFiles {
    files: Vec<(PathBuf, File)>,
    /// A VTK file holds one frame, so a trajectory gets a series of them.
    is_series: bool,
}

impl MicrostructureFiles {
    pub fn new(is_series: bool) -> Self {
        MicrostructureFiles { files: Vec::new(), is_series }
    }

    pub fn add(
        &mut self,
        number: usize,
        frame: &Frame,
        found: &Microstructure,
        directory: &mut RunDirectory,
    ) -> Result<()> {
        let parts = file_parts(number, frame, found).map_err(Error::io("the tables".as_ref()))?;
        for part in &parts[self.files.len()..] {
            let path = directory.stage(part.name)?;
            let mut file = File::create(&path).map_err(Error::io(&path))?;
            file.write_all(&part.header).map_err(Error::io(&path))?;
            self.files.push((path, file));
        }
        for ((path, file), part) in self.files.iter_mut().zip(&parts) {
            file.write_all(&part.body).map_err(Error::io(path))?;
        }
        let name = match self.is_series {
            true => format!("vtk/dislocations_{number}.vtk"),
            false => "dislocations.vtk".to_owned(),
        };
        directory.write(&name, Vtk(&found.dislocations).to_string())
    }
}
