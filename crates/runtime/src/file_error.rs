//! What went wrong with which file.

use std::{
    error::Error,
    fmt::Display,
    path::{Path, PathBuf},
};

/// A file that cannot be read or written. The message gives the place in it, the cause, and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub message: String,
    /// The system's or a library's own error, where there is one.
    pub source: Option<Box<dyn Error + Send + Sync>>,
}

impl FileError {
    pub fn new(path: &Path, message: impl Display) -> Self {
        Self { path: path.to_owned(), message: message.to_string(), source: None }
    }

    pub fn unwritable(path: &Path, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        let cause = cause.into();
        let message = format!("cannot be written: {cause}. Put that right, or choose another place with --out");
        Self::new(path, message).because(cause)
    }

    pub fn because(self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { source: Some(cause.into()), ..self }
    }
}
