//! nital's errors as Python exceptions.

use nital_core::{Error, spell_settings};
use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::{PyErr, create_exception};

create_exception!(
    nital,
    NitalError,
    PyValueError,
    "The input or the request cannot be met, for the reason given."
);
create_exception!(nital, NitalWarning, PyUserWarning, "What the command line prints as a warning.");

/// A setting as the keyword that sets it.
pub fn as_keyword(name: &str, value: Option<&str>) -> String {
    let keyword = match name {
        "with" => "properties",
        "indenters" => "indenter",
        same => same,
    };
    match value {
        None => format!("`{keyword}`"),
        Some(number) if number.parse::<f64>().is_ok() => format!("`{keyword}={number}`"),
        Some(text) => format!("`{keyword}={text:?}`"),
    }
}

pub fn raise(error: Error) -> PyErr {
    match &error {
        Error::Io { source, .. } => std::io::Error::new(source.kind(), error.to_string()).into(),
        _ => NitalError::new_err(spell_settings(&error.marked_message(), as_keyword)),
    }
}
