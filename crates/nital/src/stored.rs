//! The JSON files that nital reads back: summaries, models and checkpoints.

use std::path::Path;

use nital_core::{Error, Result, ensure, invalid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

const FORMAT_VERSION: u64 = 1;

pub fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("results and settings have string keys")
}

/// The fields of `first`, then those of `second`.
pub fn merged(first: impl Serialize, second: impl Serialize) -> Value {
    let mut all = to_value(&first);
    if let (Value::Object(all), Value::Object(more)) = (&mut all, to_value(&second)) {
        all.extend(more);
    }
    all
}

/// The fields of `content`, after those that say what it is and what wrote it.
pub fn stamped(kind: &str, content: impl Serialize) -> Value {
    merged(
        json!({"format_version": FORMAT_VERSION, "version": env!("CARGO_PKG_VERSION"), "kind": kind}),
        content,
    )
}

pub fn load<T: DeserializeOwned>(path: &Path, kind: &str) -> Result<T> {
    let bytes = std::fs::read(path).map_err(Error::io(path))?;
    parse(&bytes, kind).map_err(|error| error.within(path.display()))
}

pub fn load_if_present<T: DeserializeOwned>(path: &Path, kind: &str) -> Result<Option<T>> {
    path.exists().then(|| load(path, kind)).transpose()
}

/// Writes the fields of `content` as [`stamped`] would, without a copy of them in memory.
pub fn save(path: &Path, kind: &str, content: impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Joined<A, B> {
        #[serde(flatten)]
        stamp: A,
        #[serde(flatten)]
        content: B,
    }
    let bytes = serde_json::to_vec(&Joined { stamp: stamped(kind, ()), content });
    nital_io::write_whole(path, bytes.map_err(Error::io(path))?)
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8], kind: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Stamp {
        format_version: u64,
        kind: String,
    }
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

/// The `state` folder of a run, as the store of a campaign.
pub struct StateFolder(pub std::path::PathBuf);

#[derive(Deserialize)]
struct Wrapped {
    content: Box<RawValue>,
}

impl nital_core::campaign::Store for StateFolder {
    fn load(&self, name: &str) -> Result<Option<String>> {
        let found =
            load_if_present::<Wrapped>(&self.0.join(format!("{name}.json")), "campaign result")?;
        Ok(found.map(|wrapped| wrapped.content.get().to_owned()))
    }

    fn save(&self, name: &str, json: &str) -> Result<()> {
        let stamp = stamped("campaign result", ()).to_string();
        nital_io::write_whole(
            &self.0.join(format!("{name}.json")),
            format!("{},\"content\":{json}}}", stamp.trim_end_matches('}')),
        )
    }
}
