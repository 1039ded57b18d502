//! A potential as it travels to a worker: its name or its file's text, and the elements chosen.

use std::path::Path;
use std::sync::Mutex;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Potential;

impl Serialize for Potential {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.name, self.text.as_deref(), &self.elements).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Potential {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// A worker gets the same potential with every unit, and parses it once.
        static LAST: Mutex<Option<Potential>> = Mutex::new(None);
        let (name, text, elements) =
            <(String, Option<String>, Vec<String>)>::deserialize(deserializer)?;
        let mut last = LAST.lock().map_err(D::Error::custom)?;
        let whole = match (
            last.take().filter(|last| last.name == name && last.text.as_deref() == text.as_deref()),
            text,
        ) {
            (Some(known), _) => Ok(known),
            (None, Some(text)) => Potential::parse(Path::new(&name), text.into()),
            (None, None) => Potential::load(&name),
        };
        last.insert(whole.map_err(D::Error::custom)?).select(&elements).map_err(D::Error::custom)
    }
}
