//! The options of every command that reads atoms.

use std::path::{Path, PathBuf};

use clap::Args;
use nital_core::{Frame, Progress, Result, ensure};
use nital_io::{Format, FrameRange, Trajectory};
use nital_sim::System;
use nital_sim::potential::Builtin;
use serde::Serialize;

use crate::commands::Context;

/// How the name of a potential begins that is a calculator of the calling program.
pub const CALCULATOR: &str = "ase:";
const INPUT: &str = "Input options";

#[derive(Args, Clone, Default, Serialize)]
pub struct InputOptions {
    /// The frames to use: a number or start:stop:step, from 0 as in Python
    #[arg(long, allow_hyphen_values = true, value_name = "A:B:STEP", help_heading = INPUT)]
    frames: Option<FrameRange>,
    /// The elements of atom types 1, 2, ... [default: the file's names or masses]
    #[arg(long, value_delimiter = ',', value_name = "Cu,Zr", help_heading = INPUT)]
    elements: Option<Vec<String>>,
    /// Which axes are periodic, such as TTF [default: as the file says; TTT for data and POSCAR]
    #[arg(long, value_parser = parse_periodic, value_name = "TTF", help_heading = INPUT)]
    pbc: Option<[bool; 3]>,
}

fn parse_periodic(text: &str) -> Result<[bool; 3], &'static str> {
    let flag = |letter: char| match letter.to_ascii_lowercase() {
        't' | 'p' | '1' => Some(true),
        'f' | 's' | '0' => Some(false),
        _ => None,
    };
    let flags: Option<Vec<bool>> =
        text.chars().filter(|letter| !", ".contains(*letter)).map(flag).collect();
    flags.and_then(|flags| flags.try_into().ok()).ok_or("expected three letters T or F")
}

impl InputOptions {
    pub fn trajectory(&self, paths: &[PathBuf]) -> Trajectory {
        let range = self.frames.unwrap_or_default();
        Trajectory {
            paths: nital_io::in_order(paths),
            range,
            elements: self.elements.clone(),
            periodic: self.pbc,
        }
    }

    /// The first frame of another file about the same atoms.
    pub fn first_frame(&self, path: &Path, progress: &dyn Progress) -> Result<Frame> {
        let first = InputOptions { frames: "0".parse().ok(), ..self.clone() };
        first.trajectory(&[path.to_owned()]).single(progress)
    }
}

/// One frame, and the potential that acts on it.
#[derive(Args, Serialize)]
#[group(skip)]
pub struct Structure {
    /// A dump, data file, XYZ or POSCAR
    #[serde(skip)]
    pub file: PathBuf,
    /// A built-in potential (see `nital potentials`), an EAM table, or Gupta parameters in TOML
    #[arg(long)]
    #[serde(serialize_with = "serialize_potential")]
    pub potential: String,
    #[command(flatten)]
    #[serde(flatten)]
    pub input: InputOptions,
}

/// A file is known by its fingerprint, so its folder is no part of the settings.
fn serialize_potential<S: serde::Serializer>(name: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&describe_paths(&[name.into()]))
}

impl Structure {
    /// The structure's file, and the potential's if it is one.
    pub fn paths(&self) -> Vec<PathBuf> {
        nital_io::in_order(std::slice::from_ref(&self.file))
            .into_iter()
            .chain(potential_file(&self.potential))
            .collect()
    }

    /// The frame and its system.
    pub fn load(&self, context: &Context) -> Result<(Frame, System)> {
        let potential = context.potential(&self.potential)?;
        let frame =
            self.input.trajectory(std::slice::from_ref(&self.file)).single(context.progress)?;
        let system = System::of_frame(&potential, &frame)
            .map_err(|error| error.within(self.file.display()))?;
        Ok((frame, system))
    }
}

pub fn potential_file(name: &str) -> Option<PathBuf> {
    (Builtin::named(name).is_none() && !name.starts_with(CALCULATOR)).then(|| name.into())
}

/// The format of per-atom results: as asked, or else the input's family. OVITO opens both.
pub fn atoms_format(asked: Option<Format>, trajectory: &Trajectory) -> Result<Format> {
    Ok(match asked {
        Some(format) => format,
        None if matches!(trajectory.format()?, Format::Dump | Format::Data) => Format::Dump,
        None => Format::Xyz,
    })
}

pub fn parse_atoms_format(name: &str) -> Result<Format, &'static str> {
    let holds_columns = |format: &Format| !matches!(format, Format::Data | Format::Poscar);
    name.parse().ok().filter(holds_columns).ok_or("expected dump, xyz, csv or parquet")
}

/// Refuses an output that is or holds one of the inputs, by whatever path.
pub fn protect(inputs: &[PathBuf], output: &Path) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let is_input = inputs
        .iter()
        .any(|input| input.canonicalize().is_ok_and(|input| input.starts_with(&target)));
    ensure!(
        !is_input,
        "{} is or holds an input, and inputs are never overwritten; choose another output",
        output.display()
    );
    Ok(())
}

/// The name of the first file, and how many follow.
pub fn describe_paths(paths: &[PathBuf]) -> String {
    let first =
        paths.first().and_then(|path| path.file_name()).unwrap_or_default().to_string_lossy();
    if paths.len() > 1 {
        format!("{first} and {} more", paths.len() - 1)
    } else {
        first.into_owned()
    }
}

pub fn parse_seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (1e-3..1e9).contains(seconds));
    seconds.map(std::time::Duration::from_secs_f64).ok_or("expected a positive number of seconds")
}
