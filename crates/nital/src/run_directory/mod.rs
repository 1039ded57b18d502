//! The output directory of a run.
//!
//! Files are written to a hidden folder inside it and moved into place together, so a failed run
//! leaves an earlier one as it was. `summary.json` says which run the directory holds. A run that
//! can resume also keeps a `state` folder, which it updates as it goes.

mod identity;

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use nital_core::{Error, Frame, Result, ensure, invalid};
use nital_report::Report;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::commands::{Context, Outcome};
use crate::input::protect;
use crate::stored::{self, merged, stamped};
use identity::{difference, identity};

const SUMMARY: &str = "summary.json";
const STATE: &str = "state";
const RUN: &str = "run.json";
const STAGING: &str = ".nital-staging";
const LOCK: &str = ".nital-lock";

pub struct RunDirectory<'a> {
    path: PathBuf,
    context: &'a Context<'a>,
    inputs: Vec<PathBuf>,
    identity: Value,
    /// The files of the run that was there before, and of this one.
    previous: Vec<String>,
    staged: Vec<String>,
    /// Whether `state` is that of a different run, which `--force` is replacing.
    foreign_state: bool,
    created: bool,
    _lock: File,
}

/// The files that a summary lists within its directory, and last the summary itself.
fn listed_files(summary: &Value) -> Vec<String> {
    let inside =
        |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let names = summary["files"].as_array().into_iter().flatten().filter_map(Value::as_str);
    names.filter(inside).chain([SUMMARY]).map(str::to_owned).collect()
}

fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::io(path))
}

impl<'a> RunDirectory<'a> {
    pub fn open(
        path: &Path,
        command: &str,
        inputs: &[PathBuf],
        settings: impl Serialize,
        context: &'a Context,
    ) -> Result<Self> {
        let (identity, created) =
            (identity(command, inputs, settings, context.seed)?, !path.exists());
        fs::create_dir_all(path).map_err(Error::io(path))?;
        let lock = File::create(path.join(LOCK)).map_err(Error::io(path))?;
        // Some network file systems have no locks; there the run goes ahead without one.
        let busy = matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
        ensure!(!busy, "{}: another run is writing to this directory", path.display());
        let (previous, staged) = (Vec::new(), Vec::new());
        let mut directory = RunDirectory {
            path: path.to_owned(),
            context,
            inputs: inputs.to_vec(),
            identity,
            previous,
            staged,
            foreign_state: false,
            created,
            _lock: lock,
        };
        // A run that was killed while it moved its files had finished, so the move is completed.
        if let Ok(summary) = stored::load(&path.join(STAGING).join(SUMMARY), "summary") {
            directory.move_into_place(&listed_files(&summary))?;
        }
        let _ = fs::remove_dir_all(path.join(STAGING));
        directory.foreign_state = directory.compare(&path.join(STATE).join(RUN), "run")?.1;
        directory.previous = directory
            .compare(&path.join(SUMMARY), "summary")?
            .0
            .iter()
            .flat_map(listed_files)
            .collect();
        Ok(directory)
    }

    /// What a file says about the run that wrote it, and whether that is a different one.
    fn compare(&self, path: &Path, kind: &str) -> Result<(Option<Value>, bool)> {
        let found = stored::load_if_present::<Value>(path, kind);
        let difference = match &found {
            Ok(found) => found.as_ref().and_then(|found| difference("", found, &self.identity)),
            Err(error) => Some(error.to_string()),
        };
        if let Some(difference) = difference.as_ref().filter(|_| !self.context.force) {
            return Err(invalid!(
                "{} holds a different run ({difference}); choose another output, or replace it with --force",
                self.path.display()
            ));
        }
        Ok((found.ok().flatten(), difference.is_some()))
    }

    fn clear_foreign_state(&mut self) -> Result<()> {
        let state = self.path.join(STATE);
        if std::mem::take(&mut self.foreign_state) {
            protect(&self.inputs, &state)?;
            fs::remove_dir_all(&state).map_err(Error::io(&state))?;
        }
        Ok(())
    }

    /// The folder for what this run needs to resume.
    pub fn state(&mut self) -> Result<PathBuf> {
        self.clear_foreign_state()?;
        let state = self.path.join(STATE);
        if !state.join(RUN).exists() {
            let mut names =
                fs::read_dir(&state).into_iter().flatten().flatten().map(|entry| entry.file_name());
            let is_unused = names.all(|name| name.to_string_lossy().starts_with(".nital-"));
            ensure!(
                is_unused,
                "{} is not from a run of nital; move it, or choose another output",
                state.display()
            );
            stored::save(&state.join(RUN), "run", &self.identity)?;
        }
        Ok(state)
    }

    /// A file that this same run saved in its state before.
    pub fn saved<T: DeserializeOwned>(&self, name: &str, kind: &str) -> Result<Option<T>> {
        if self.foreign_state {
            Ok(None)
        } else {
            stored::load_if_present(&self.path.join(STATE).join(name), kind)
        }
    }

    /// Where to write the file that is to appear as `name`.
    pub fn stage(&mut self, name: &str) -> Result<PathBuf> {
        let (target, path) = (self.path.join(name), self.path.join(STAGING).join(name));
        protect(&self.inputs, &target)?;
        let foreign = target.exists() && !self.previous.iter().any(|known| known == name);
        ensure!(
            !foreign || self.context.force,
            "{} is not from a run of nital; move it, or replace it with --force",
            target.display()
        );
        self.staged.push(name.to_owned());
        create_parent(&path).map(|()| path)
    }

    pub fn write(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.stage(name)?, bytes).map_err(Error::io(&self.path.join(name)))
    }

    /// A CSV file with a column for each field of the rows.
    pub fn write_rows(&mut self, name: &str, rows: &[impl Serialize]) -> Result<()> {
        let bytes = nital_io::rows_to_csv(rows).map_err(Error::io(&self.path.join(name)))?;
        self.write(name, bytes)
    }

    pub fn write_frames<'f>(
        &mut self,
        name: &str,
        frames: impl IntoIterator<Item = &'f Frame>,
    ) -> Result<()> {
        nital_io::Writer::save_frames(&self.stage(name)?, frames, self.context.progress)
    }

    /// Makes a file of the state appear as `name`, without a second copy where the disk allows.
    pub fn link(&mut self, name: &str, source: &Path) -> Result<()> {
        let path = self.stage(name)?;
        fs::hard_link(source, &path)
            .or_else(|_| fs::copy(source, &path).map(drop))
            .map_err(Error::io(&path))
    }

    fn move_into_place(&self, names: &[String]) -> Result<()> {
        for name in names {
            let (source, target) = (self.path.join(STAGING).join(name), self.path.join(name));
            if source.exists() {
                protect(&self.inputs, &target)?;
                create_parent(&target)?;
                fs::rename(source, &target).map_err(Error::io(&target))?;
            }
        }
        Ok(())
    }

    /// Moves what has been written into place, as the results so far of a run that goes on.
    pub fn publish(&mut self, results: impl Serialize) -> Result<()> {
        self.commit(merged(results, json!({"finished": false}))).map(drop)
    }

    fn commit(&mut self, results: impl Serialize) -> Result<Value> {
        let origin = json!({"command_line": self.context.command_line, "files": self.staged});
        let summary = stamped("summary", merged(merged(results, &self.identity), origin));
        self.write(SUMMARY, format!("{summary:#}\n"))?;
        // What is left of an earlier run would pass for part of this one.
        self.clear_foreign_state()?;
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
        self.move_into_place(&self.staged)?;
        self.previous = std::mem::take(&mut self.staged);
        Ok(summary)
    }

    /// Adds the report and the summary, and moves everything into place.
    pub fn finish(mut self, results: impl Serialize, report: &Report) -> Result<Outcome> {
        if self.context.report {
            report
                .files(&self.context.command_line)
                .into_iter()
                .try_for_each(|(name, bytes)| self.write(&name, bytes))?;
        }
        let summary = self.commit(results)?;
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
