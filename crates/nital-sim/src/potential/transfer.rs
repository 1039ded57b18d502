//! A potential as it travels to a worker: its name or its file's text, and the elements chosen.

use std::path::Path;
use std::sync::Mutex;

use nital_core::{Result, invalid};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Builtin, Potential, Source};

impl Potential {
    fn text(&self) -> Option<&str> {
        match &self.source {
            Source::Text(text) => Some(text),
            Source::Builtin | Source::Code => None,
        }
    }
}

fn rebuild(name: &str, text: Option<String>) -> Result<Potential> {
    match (text, Builtin::named(name)) {
        (Some(text), _) => Potential::parse(Path::new(name), text.into()),
        (None, Some(builtin)) => builtin.load(),
        (None, None) => Err(invalid!(
            "the potential {name} was a calculator of the program that made this run, and is not stored"
        )),
    }
}

impl Serialize for Potential {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.name, self.text(), &self.elements).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Potential {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// A worker gets the same potential with every unit, and parses it once.
        static LAST: Mutex<Option<Potential>> = Mutex::new(None);
        let (name, text, elements) =
            <(String, Option<String>, Vec<String>)>::deserialize(deserializer)?;
        let mut last = LAST.lock().map_err(D::Error::custom)?;
        let known = last.take().filter(|last| last.name == name && last.text() == text.as_deref());
        let whole = known.map_or_else(|| rebuild(&name, text), Ok).map_err(D::Error::custom)?;
        last.insert(whole).select(&elements).map_err(D::Error::custom)
    }
}
