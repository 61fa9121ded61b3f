//! What an option names: a file, or a table in memory.

use crate::{
    Frame, Result,
    columnar::{Dataset, TableFile, is_table},
};
use std::path::Path;

impl Frame {
    pub fn dataset(&self) -> Dataset {
        Dataset::new(&self.name, TableFile::of_frame(self))
    }
}

/// The table that an option names: a frame of that name, or else a file.
#[derive(Clone, Copy, Debug)]
pub struct Named<'a> {
    pub path: &'a Path,
    pub frame: Option<&'a Frame>,
}

impl<'a> Named<'a> {
    pub fn among(path: &'a Path, frames: &'a [Frame]) -> Self {
        Self { path, frame: frames.iter().find(|frame| frame.name == path) }
    }

    /// `None` for a file of text.
    pub(crate) fn dataset(&self) -> Result<Option<Dataset>> {
        match self.frame {
            Some(frame) => Ok(Some(frame.dataset())),
            None => (self.path.is_dir() || is_table(self.path)).then(|| Dataset::open(self.path)).transpose(),
        }
    }
}

impl<'a, P: AsRef<Path> + ?Sized> From<&'a P> for Named<'a> {
    fn from(path: &'a P) -> Self {
        Self { path: path.as_ref(), frame: None }
    }
}
