//! Data in memory, which a caller of the library lends in the place of files.

use std::path::Path;

pub use formats::Array;
pub use samples::Frame;
use samples::Named;
use tables::Table;

/// Each has a name. An option that gives that name for a path means it, and no file.
#[derive(Clone, Debug, Default)]
pub struct Lent {
    /// Genotypes.
    pub array: Option<Array>,
    /// Genotypes, traits, covariates or lists.
    pub frames: Vec<Frame>,
    /// What earlier stages gave.
    pub tables: Vec<Table>,
}

impl Lent {
    pub(crate) fn named<'a>(&'a self, path: &'a Path) -> Named<'a> {
        Named::among(path, &self.frames)
    }

    pub(crate) fn table(&self, path: &Path) -> Option<Table> {
        let of_frame = |frame: &Frame| Table::foreign(path, &frame.schema, &frame.batches);
        self.tables.iter().find(|table| table.path == path).cloned().or_else(|| self.named(path).frame.map(of_frame))
    }
}
