//! What makes a run the same as another: its command, inputs, settings and seed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use nital_core::{Error, Result};
use serde::Serialize;
use serde_json::{Value, json};

pub fn identity(
    command: &str,
    inputs: &[PathBuf],
    settings: impl Serialize,
    seed: u64,
) -> Result<Value> {
    let fingerprints = inputs
        .iter()
        .map(|input| fingerprint(input).map_err(Error::io(input)))
        .collect::<Result<Vec<_>>>()?;
    Ok(
        json!({"command": command, "input_fingerprints": fingerprints, "settings": settings, "seed": seed}),
    )
}

/// The first field of `now` that `before` has otherwise, in words.
pub fn difference(name: &str, before: &Value, now: &Value) -> Option<String> {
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
