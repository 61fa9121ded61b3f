//! Why a stage did not finish.

use std::{fmt::Display, path::Path};

use runtime::FileError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message names the file or the option, the cause, and what to do.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file that cannot be read or written, or whose content is wrong.
    #[error(transparent)]
    File(#[from] FileError),
    /// Input that the work cannot be done on, through no one file's fault.
    #[error("{0}")]
    Input(String),
    /// Options that make no sense, whatever the files hold.
    #[error("{0}")]
    Usage(String),
    /// A null model that cannot be fitted.
    #[error(transparent)]
    Model(model::Error),
    /// A cohort that cannot be simulated.
    #[error(transparent)]
    Simulation(#[from] simulate::Error),
    #[error("cannot start the threads: {0}; lower --threads")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// The failure of one step of a pipeline.
    #[error("step {label}: {source}")]
    Step { label: String, source: Box<Self> },
    /// The user asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
}

impl From<model::Error> for Error {
    fn from(error: model::Error) -> Self {
        if let model::Error::Interrupted = error { Self::Interrupted } else { Self::Model(error) }
    }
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

    /// Names the place that the user asked for, if the error is about a staged file.
    pub fn unstaged(self, staging: &tables::Staging) -> Self {
        match self {
            Self::File(error) => Self::File(staging.explain(error)),
            other => other,
        }
    }

    /// Whether the options alone are at fault.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_) | Self::Simulation(_))
    }
}
