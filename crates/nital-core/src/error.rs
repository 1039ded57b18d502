//! Errors, and how their messages name a setting.
//!
//! A message writes a setting as `‹max_strain›`, or with a value as `‹pbc=FFF›`. Whoever shows the
//! message spells it as its users know it: a flag, a keyword or a field.

use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is malformed. Lines count from 1.
    #[error("{}, line {line}: {}", path.display(), spell_settings(cause, as_field))]
    Parse { path: PathBuf, line: u64, cause: String },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    /// The request cannot be met, for the reason given.
    #[error("{}", spell_settings(.0, as_field))]
    Invalid(String),
}

/// Spells a setting's name, and its value if the message gives one.
pub type Spelling = fn(&str, Option<&str>) -> String;

/// As a field of a settings struct.
pub fn as_field(name: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("`{name}` = {value}"),
        None => format!("`{name}`"),
    }
}

/// The message with each setting that it names in this spelling.
pub fn spell_settings(message: &str, spelling: Spelling) -> String {
    let mut pieces = message.split('‹');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let Some((setting, rest)) = piece.split_once('›') else {
            text.push('‹');
            text += piece;
            continue;
        };
        text += &match setting.split_once('=') {
            Some((name, value)) => spelling(name, Some(value)),
            None => spelling(setting, None),
        };
        text += rest;
    }
    text
}

impl Error {
    /// An adapter for `map_err` that attaches the path to an I/O error.
    pub fn io<E: Into<std::io::Error>>(path: &Path) -> impl Fn(E) -> Error {
        move |source| Error::Io { path: path.to_owned(), source: source.into() }
    }

    /// Says where an error arose, unless it names its file already.
    pub fn within(self, place: impl std::fmt::Display) -> Error {
        match self {
            Error::Invalid(cause) => Error::Invalid(format!("{place}: {cause}")),
            other => other,
        }
    }

    /// Adds what the user can do, if the request is at fault.
    pub fn advising(self, advice: impl std::fmt::Display) -> Error {
        match self {
            Error::Invalid(cause) => Error::Invalid(format!("{cause}; {advice}")),
            other => other,
        }
    }

    /// The message with its settings still marked, for [`spell_settings`].
    pub fn marked_message(&self) -> String {
        match self {
            Error::Parse { path, line, cause } => {
                format!("{}, line {line}: {cause}", path.display())
            }
            Error::Io { .. } => self.to_string(),
            Error::Invalid(cause) => cause.clone(),
        }
    }
}

/// Builds an [`Error::Invalid`] from format arguments.
#[macro_export]
macro_rules! invalid {
    ($($argument:tt)*) => { $crate::Error::Invalid(format!($($argument)*)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($argument:tt)*) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::invalid!($($argument)*));
        }
    }};
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_spelt_as_the_reader_knows_it() {
        let error = invalid!("‹max_strain› is too large").advising("or pass ‹pbc=FFF›");
        assert_eq!(error.to_string(), "`max_strain` is too large; or pass `pbc` = FFF");
        let shouted = spell_settings(&error.marked_message(), |name, _| name.to_uppercase());
        assert_eq!(shouted, "MAX_STRAIN is too large; or pass PBC");
    }
}
