//! Files that appear whole or not at all.
//!
//! A symbolic link stays, and the file that it points to is replaced. A pipe or a device is written
//! to as it is. A read-only file is refused.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nital_core::{Error, Result, ensure, invalid};
use tempfile::NamedTempFile;

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// An output while it is being written.
pub struct OutputFile {
    kind: Kind,
    /// As the user named it.
    path: PathBuf,
}

enum Kind {
    /// A hidden file that replaces `target` on `commit`, and vanishes otherwise.
    Replacing {
        hidden: NamedTempFile,
        target: PathBuf,
    },
    Stream(File),
}

/// Refuses an output that is a directory, or a file that is marked read-only.
pub fn check_writable(path: &Path) -> Result<()> {
    let Ok(found) = fs::metadata(path) else { return Ok(()) };
    ensure!(!found.is_dir(), "{} is a directory; name a file", path.display());
    ensure!(
        !found.permissions().readonly(),
        "{} is read-only; choose another output",
        path.display()
    );
    Ok(())
}

fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// Where a chain of links ends, whether or not a file is there yet.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&target) else { return Ok(target) };
        target = target.parent().unwrap_or(Path::new("")).join(next);
    }
    Err(invalid!("{}: its symbolic links form a loop", path.display()))
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self> {
        check_writable(path)?;
        if is_stream(path) {
            let stream = File::options().write(true).open(path).map_err(Error::io(path))?;
            return Ok(OutputFile { kind: Kind::Stream(stream), path: path.to_owned() });
        }
        let target = follow_links(path)?;
        let folder = target.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        // `create_new` gives the usual permissions, where a temporary file would be private.
        let hidden = tempfile::Builder::new()
            .prefix(".nital-")
            .make_in(folder, |path| File::create_new(path))
            .map_err(Error::io(path))?;
        if let Ok(old) = fs::metadata(&target) {
            hidden.as_file().set_permissions(old.permissions()).map_err(Error::io(path))?;
        }
        Ok(OutputFile { kind: Kind::Replacing { hidden, target }, path: path.to_owned() })
    }

    pub fn commit(self) -> Result<()> {
        match self.kind {
            Kind::Replacing { hidden, target } => {
                hidden.persist(target).map(drop).map_err(Error::io(&self.path))
            }
            Kind::Stream(_) => Ok(()),
        }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.kind {
            Kind::Replacing { hidden, .. } => hidden.as_file().write(bytes),
            Kind::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Replaces a file, and waits until its bytes are on the disk.
pub fn write_whole(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut file = OutputFile::create(path)?;
    file.write_all(bytes.as_ref()).map_err(Error::io(path))?;
    if let Kind::Replacing { hidden, .. } = &file.kind {
        hidden.as_file().sync_data().map_err(Error::io(path))?;
    }
    file.commit()
}

/// Makes a finished file the output at `path`.
pub fn move_file(source: &Path, path: &Path) -> Result<()> {
    check_writable(path)?;
    if !path.is_symlink() && !is_stream(path) {
        return fs::rename(source, path).map_err(Error::io(path));
    }
    // A link may lead to another disk, which a rename cannot reach.
    let mut output = OutputFile::create(path)?;
    let mut finished = File::open(source).map_err(Error::io(source))?;
    io::copy(&mut finished, &mut output).map_err(Error::io(path))?;
    output.commit()?;
    fs::remove_file(source).map_err(Error::io(source))
}
