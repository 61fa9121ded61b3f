//! A small text table, read whole.

use std::path::{Path, PathBuf};

use genotypes::{CompactString, MOST_SAMPLES};

use super::{
    dialect::Dialect,
    value::{compact, find_name},
};
use crate::{Error, Result, error::fail, file};

/// Cells separated by tabs, commas, semicolons or spaces; quoted or not; gzipped or not; with any line ends and
/// byte-order mark. Empty rows and a title above the table are left out, and cells are trimmed.
#[derive(Clone, Debug)]
pub struct TextTable {
    pub path: PathBuf,
    /// The header, where there is one, is the first row. All rows are equally wide.
    pub rows: Vec<TextRow>,
}

#[derive(Clone, Debug)]
pub struct TextRow {
    /// Counted from 1.
    pub line: usize,
    pub cells: Vec<CompactString>,
}

impl TextRow {
    /// The first cell that is one of `names`, ignoring letter case, spaces and punctuation. Earlier names win.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        find_name(&self.cells, names)
    }
}

impl TextTable {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &file::text(path, MOST_SAMPLES)?)
    }

    pub(crate) fn parse(path: &Path, text: &[u8]) -> Result<Self> {
        let dialect = Dialect::of(path, text)?;
        let mut rows: Vec<TextRow> = Vec::new();
        dialect.rows(text, 1, |line, cells| -> Result<()> {
            let unnamed = (dialect.row_names && rows.is_empty()).then(CompactString::default);
            let mut cells: Vec<_> = unnamed.into_iter().chain(cells.iter().map(compact)).collect();
            let (found, width) = (cells.len(), dialect.width);
            if found != width && !rows.is_empty() && cells[0].starts_with('#') {
                return Ok(());
            }
            if cells.iter().skip(width).any(|cell| !cell.is_empty()) || (found < width && dialect.is_blank_separated())
            {
                fail!(path, "line {line} has {found} cells, where the table has {width}; write NA for an absent value");
            }
            if cells.iter().any(|cell| cell.len() > 10_000 && cell.contains('\n')) {
                fail!(path, "line {line} opens a quote that is not closed; remove it");
            }
            cells.resize(width, CompactString::default());
            rows.push(TextRow { line, cells });
            Ok(())
        })?;
        // Spreadsheets save columns that were only ever formatted.
        let used: Vec<bool> = (0..dialect.width).map(|at| rows.iter().any(|row| !row.cells[at].is_empty())).collect();
        for row in &mut rows {
            let mut used = used.iter();
            row.cells.retain(|_| used.next() == Some(&true));
        }
        Ok(Self { path: path.to_owned(), rows })
    }

    /// An error that names the file and the row's line.
    pub fn error(&self, row: &TextRow, message: impl std::fmt::Display) -> Error {
        Error::new(&self.path, format!("line {}: {message}", row.line))
    }
}
