//! Progress bars and messages on stderr.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nital_core::{Progress, Result, ensure, spell_settings};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A setting as the flag that sets it.
pub(super) fn as_flag(name: &str, value: Option<&str>) -> String {
    let flag = format!("--{}", name.replace('_', "-"));
    value.map_or(flag.clone(), |value| format!("{flag} {value}"))
}

pub struct Terminal {
    /// Hides itself when stderr is not a terminal.
    bar: ProgressBar,
    quiet: bool,
    /// A file that is read twice would otherwise warn twice.
    warned: Mutex<HashSet<String>>,
}

impl Terminal {
    /// The first Ctrl-C asks the command to stop, and the second ends the process.
    pub(super) fn catch_interrupt(&self) {
        // Where no handler can be set, Ctrl-C keeps its usual meaning.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        });
    }

    pub fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        Terminal { bar: bar.with_finish(ProgressFinish::AndClear), quiet, warned: Mutex::default() }
    }
}

impl Progress for Terminal {
    fn stage(&self, name: &str, total: u64) {
        let template = if total == 0 {
            "{spinner} {msg} ({elapsed})"
        } else {
            "{msg} {wide_bar} {pos}/{len}, {eta} left"
        };
        self.bar
            .set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        self.bar.set_length(total);
        self.bar.reset();
        self.bar.set_message(name.to_owned());
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(200));
        }
    }

    fn advance(&self, steps: u64) {
        self.bar.inc(steps);
    }

    fn check(&self) -> Result<()> {
        ensure!(
            !INTERRUPTED.load(Ordering::Relaxed),
            "interrupted; the same command resumes the run"
        );
        Ok(())
    }

    fn note(&self, message: &str) {
        if !self.quiet {
            self.bar.suspend(|| eprintln!("{message}"));
        }
    }

    fn warn(&self, message: &str) {
        if self.warned.lock().is_ok_and(|mut warned| warned.insert(message.to_owned())) {
            self.bar.suspend(|| eprintln!("warning: {}", spell_settings(message, as_flag)));
        }
    }
}
