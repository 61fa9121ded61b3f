//! What went wrong with which file.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

/// A file that cannot be read or written. The message gives the place in it, the cause, and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub message: String,
}

impl FileError {
    pub fn new(path: &Path, message: impl Display) -> Self {
        Self { path: path.to_owned(), message: message.to_string() }
    }

    pub fn unwritable(path: &Path, cause: impl Display) -> Self {
        Self::new(path, format!("cannot be written: {cause}. Put that right, or choose another place with --out"))
    }
}
