//! Files that appear whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nital_core::{Error, Result};
use tempfile::NamedTempFile;

/// A hidden file beside the target that replaces it on `commit`, and vanishes otherwise.
pub struct AtomicFile {
    file: NamedTempFile,
    target: PathBuf,
}

impl AtomicFile {
    pub fn create(target: &Path) -> Result<Self> {
        let folder = target.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        // `create_new` gives the usual permissions, where a temporary file would be private.
        let file = tempfile::Builder::new()
            .prefix(".nital-")
            .make_in(folder, |path| std::fs::File::create_new(path))
            .map_err(Error::io(target))?;
        Ok(AtomicFile { file, target: target.to_owned() })
    }

    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.target).map(drop).map_err(Error::io(&self.target))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Replaces a file, and waits until its bytes are on the disk.
pub fn write_whole(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes.as_ref()).map_err(Error::io(path))?;
    file.file.as_file().sync_data().map_err(Error::io(path))?;
    file.commit()
}
