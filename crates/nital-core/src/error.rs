use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is malformed. Lines count from 1.
    #[error("{}, line {line}: {cause}", path.display())]
    Parse { path: PathBuf, line: u64, cause: String },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    /// The request cannot be met, for the reason given.
    #[error("{0}")]
    Invalid(String),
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
}

/// Builds an [`Error::Invalid`] from format arguments.
#[macro_export]
macro_rules! invalid {
    ($($argument:tt)*) => { $crate::Error::Invalid(format!($($argument)*)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($argument:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::invalid!($($argument)*));
        }
    };
}
