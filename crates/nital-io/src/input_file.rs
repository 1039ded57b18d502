//! An input that can be read more than once, even if it is a pipe.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nital_core::{Error, Result};
use tempfile::NamedTempFile;

use crate::lines::Lines;

#[derive(Clone, Debug)]
pub struct InputFile {
    path: PathBuf,
    /// All that came through a pipe.
    copy: Option<Arc<NamedTempFile>>,
}

impl InputFile {
    pub fn new(path: &Path) -> Result<Self> {
        let kind = fs::metadata(path).map_err(Error::io(path))?.file_type();
        if kind.is_file() || kind.is_dir() {
            return Ok(InputFile { path: path.to_owned(), copy: None });
        }
        let mut pipe = File::open(path).map_err(Error::io(path))?;
        let mut copy = NamedTempFile::with_prefix("nital-").map_err(Error::io(path))?;
        std::io::copy(&mut pipe, &mut copy).map_err(Error::io(path))?;
        Ok(InputFile { path: path.to_owned(), copy: Some(Arc::new(copy)) })
    }

    /// As the user named it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name without its folder.
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn open(&self) -> Result<File> {
        let place = self.copy.as_ref().map_or(self.path.as_path(), |copy| copy.path());
        File::open(place).map_err(Error::io(&self.path))
    }

    pub fn lines(&self) -> Result<Lines> {
        Lines::new(self.open()?, &self.path)
    }
}
