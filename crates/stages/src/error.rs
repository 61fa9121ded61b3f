//! Why a stage did not finish.

use std::{fmt::Display, path::Path};

use runtime::FileError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message names the file or the option, the cause, and what to do.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad input, or a write that failed.
    #[error("{0}")]
    Input(String),
    /// Options that make no sense, whatever the files hold.
    #[error("{0}")]
    Usage(String),
    /// The user asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    pub fn file(path: &Path, message: impl Display) -> Self {
        FileError::new(path, message).into()
    }

    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::input(error)
    }
}
