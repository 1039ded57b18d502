//! The JSON files that nital reads back: summaries, models and checkpoints. Each begins with a
//! stamp that says what it is and what wrote it.

use nital_core::{Result, ensure, invalid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u64 = 1;

/// The stamp, and then the fields of `content`.
#[derive(Serialize)]
pub struct Stamped<'a, T> {
    format_version: u64,
    version: &'static str,
    kind: &'a str,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct Stamp {
    format_version: u64,
    kind: String,
}

pub fn stamped<T: Serialize>(kind: &str, content: T) -> Stamped<'_, T> {
    Stamped { format_version: FORMAT_VERSION, version: env!("CARGO_PKG_VERSION"), kind, content }
}

impl<T: Serialize> Stamped<'_, T> {
    /// On one line.
    pub fn compact(&self) -> String {
        serde_json::to_string(self).expect("results have names as keys")
    }

    /// For a person to read.
    pub fn indented(&self) -> String {
        serde_json::to_string_pretty(self).expect("results have names as keys") + "\n"
    }
}

/// Whether nital wrote this as a `kind`, in whatever version.
pub fn is_stamped(bytes: &[u8], kind: &str) -> bool {
    serde_json::from_slice::<Stamp>(bytes).is_ok_and(|stamp| stamp.kind == kind)
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8], kind: &str) -> Result<T> {
    let stamp: Stamp =
        serde_json::from_slice(bytes).map_err(|error| invalid!("this is not a {kind}: {error}"))?;
    ensure!(
        stamp.format_version <= FORMAT_VERSION,
        "this has format version {}, and this nital reads up to {FORMAT_VERSION}; upgrade nital",
        stamp.format_version
    );
    ensure!(stamp.kind == kind, "expected a {kind}, got a {}", stamp.kind);
    serde_json::from_slice(bytes).map_err(|error| invalid!("the {kind} is damaged: {error}"))
}
