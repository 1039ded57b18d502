//! Arguments that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use nital_core::Result;
use nital_io::{Format, Selection, Trajectory};

use super::flags::Flags;
use crate::PotentialInput;
use crate::runs::RunOptions;

#[derive(Args)]
pub struct Directory {
    /// The directory for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Directory {
    /// The options of every command, with this directory.
    pub fn with<'a>(&self, options: &RunOptions<'a>, format: Option<Format>) -> RunOptions<'a> {
        RunOptions { output: Some(self.output.clone()), format, ..options.clone() }
    }
}

impl Flags<Selection> {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Trajectory> {
        Trajectory::open(paths, self.0.clone())
    }

    pub fn open_one(&self, path: &Path) -> Result<Trajectory> {
        self.open(&[path.to_owned()])
    }

    /// The first frame of another file about the same atoms.
    pub fn open_reference(&self, path: Option<&PathBuf>) -> Result<Option<Trajectory>> {
        let open = |path| Trajectory::open(std::slice::from_ref(path), self.0.of_first_frame());
        path.map(open).transpose()
    }
}

pub fn load_potential(name: Option<&String>) -> Result<Option<PotentialInput>> {
    name.map(|name| PotentialInput::load(name)).transpose()
}

pub fn parse_atoms_format(name: &str) -> Result<Format, &'static str> {
    let holds_columns = |format: &Format| format.is_trajectory() || format.is_table();
    name.parse().ok().filter(holds_columns).ok_or("expected dump, xyz, csv or parquet")
}
