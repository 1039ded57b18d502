//! The output directory of a run.
//!
//! Files are written to a hidden folder inside it and moved into place together, so a failed run
//! leaves an earlier one as it was. `summary.json` says which run the directory holds.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use nital_core::{Error, Result, ensure, invalid};
use nital_report::Report;
use serde::Serialize;
use serde_json::{Value, json};

use crate::commands::{Context, Outcome};
use crate::input::protect;
use crate::stored::{self, merged, stamped};

const SUMMARY: &str = "summary.json";
const STAGING: &str = ".nital-staging";
const LOCK: &str = ".nital-lock";

pub struct RunDirectory<'a> {
    path: PathBuf,
    context: &'a Context<'a>,
    inputs: Vec<PathBuf>,
    /// The command, inputs, settings and seed, which make a run the same as another.
    identity: Value,
    /// The files of the run that was there before.
    previous: Vec<String>,
    staged: Vec<String>,
    created: bool,
    _lock: File,
}

impl<'a> RunDirectory<'a> {
    pub fn open(
        path: &Path,
        command: &str,
        inputs: &[PathBuf],
        settings: impl Serialize,
        context: &'a Context,
    ) -> Result<Self> {
        let fingerprints = inputs
            .iter()
            .map(|input| fingerprint(input).map_err(Error::io(input)))
            .collect::<Result<Vec<_>>>()?;
        let identity = json!({"command": command, "input_fingerprints": fingerprints, "settings": settings, "seed": context.seed});
        let created = !path.exists();
        fs::create_dir_all(path).map_err(Error::io(path))?;
        let lock = File::create(path.join(LOCK)).map_err(Error::io(path))?;
        // Some network file systems have no locks; there the run goes ahead without one.
        let busy = matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
        ensure!(!busy, "{}: another run is writing to this directory", path.display());
        let (path, inputs) = (path.to_owned(), inputs.to_vec());
        let mut directory = RunDirectory {
            path,
            context,
            inputs,
            identity,
            previous: Vec::new(),
            staged: Vec::new(),
            created,
            _lock: lock,
        };
        directory.check_previous()?;
        Ok(directory)
    }

    fn check_previous(&mut self) -> Result<()> {
        let path = self.path.join(SUMMARY);
        if !path.exists() {
            return Ok(());
        }
        let summary = stored::load::<Value>(&path, "summary");
        let difference = match &summary {
            Ok(summary) => difference("", summary, &self.identity),
            Err(error) => Some(error.to_string()),
        };
        if let Some(difference) = difference.filter(|_| !self.context.force) {
            return Err(invalid!(
                "{} holds a different run ({difference}); choose another directory, or replace it with --force",
                self.path.display()
            ));
        }
        let listed = summary.ok().and_then(|summary| {
            serde_json::from_value::<Vec<String>>(summary["files"].clone()).ok()
        });
        let inside = |name: &String| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        self.previous =
            listed.into_iter().flatten().filter(inside).chain([SUMMARY.to_owned()]).collect();
        Ok(())
    }

    /// Where to write the file that is to appear as `name`.
    pub fn stage(&mut self, name: &str) -> Result<PathBuf> {
        let target = self.path.join(name);
        protect(&self.inputs, &target)?;
        let foreign = target.exists() && !self.previous.iter().any(|known| known == name);
        ensure!(
            !foreign || self.context.force,
            "{} is not from a run of nital; move it, or replace it with --force",
            target.display()
        );
        self.staged.push(name.to_owned());
        Ok(self.path.join(STAGING).join(name))
    }

    pub fn write(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.stage(name)?;
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, bytes))
            .map_err(Error::io(&path))
    }

    /// Adds the report and the summary, and moves everything into place.
    pub fn finish(mut self, results: impl Serialize, report: &Report) -> Result<Outcome> {
        if self.context.report {
            report
                .files(&self.context.command_line)
                .into_iter()
                .try_for_each(|(name, bytes)| self.write(&name, bytes))?;
        }
        let origin = json!({"command_line": self.context.command_line, "files": self.staged});
        let summary = stamped("summary", merged(merged(results, &self.identity), origin));
        self.write(SUMMARY, format!("{summary:#}\n"))?;
        for name in &self.staged {
            let target = self.path.join(name);
            let moved = target
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::rename(self.path.join(STAGING).join(name), &target));
            moved.map_err(Error::io(&target))?;
        }
        // What is left of an earlier run would pass for part of this one.
        for stale in self
            .previous
            .iter()
            .filter(|name| !self.staged.contains(name))
            .map(|name| self.path.join(name))
        {
            if protect(&self.inputs, &stale).is_ok() && stale.is_file() {
                fs::remove_file(&stale).map_err(Error::io(&stale))?;
            }
        }
        let table = report.tables.first().map_or(String::new(), |table| format!("\n{table}"));
        let place = self.path.join(if self.context.report { "report.html" } else { SUMMARY });
        Ok(Outcome {
            summary,
            text: format!("{}\n{table}\nSee {}\n", report.finding.join("\n"), place.display()),
            saved: true,
        })
    }
}

impl Drop for RunDirectory<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.path.join(STAGING));
        let _ = fs::remove_file(self.path.join(LOCK));
        if self.created {
            // This fails, as it should, if anything is in it.
            let _ = fs::remove_dir(&self.path);
        }
    }
}

/// The first field of `now` that `before` has otherwise, in words.
fn difference(name: &str, before: &Value, now: &Value) -> Option<String> {
    match now {
        Value::Object(fields) => {
            fields.iter().find_map(|(name, now)| difference(name, &before[name], now))
        }
        _ if before == now => None,
        _ if name == "input_fingerprints" => Some("its input files differ".to_owned()),
        _ => Some(format!("its {} is {before}, not {now}", name.replace('_', "-"))),
    }
}

/// Tells files apart by their size and their first and last megabyte, wherever they are kept.
fn fingerprint(path: &Path) -> std::io::Result<String> {
    const PART: u64 = 1 << 20;
    let mut file = File::open(path)?;
    let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
    for start in [0, size.saturating_sub(PART)] {
        file.seek(SeekFrom::Start(start))?;
        (&mut file).take(PART).read_to_end(&mut bytes)?;
    }
    Ok(format!("{size}:{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes)))
}
