//! The rows of a text table, split into calls and other cells.

use std::path::{Path, PathBuf};

use genotypes::CompactString;
use samples::{
    Result,
    error::{fail, quote},
    text::{Dialect, compact},
};

use crate::{
    calls::{Alphabet, Threshold, Token, token},
    options::ReadOptions,
    records::{ROWS, Record, Records},
};

/// A text table and its header.
pub struct Text {
    pub path: PathBuf,
    dialect: Dialect,
    names: Vec<CompactString>,
    pub threshold: Threshold,
    pub most_line_bytes: usize,
}

impl Text {
    pub fn new(path: &Path, dialect: Dialect, names: Vec<CompactString>, options: &ReadOptions) -> Self {
        let most_line_bytes = options.most_line_bytes();
        Self { path: path.to_owned(), dialect, names, threshold: options.threshold, most_line_bytes }
    }

    pub fn records(&self) -> Result<Records> {
        Records::open(&self.path, 0, ROWS, self.most_line_bytes)
    }

    pub fn is_row(&self, record: &Record<'_>) -> bool {
        record.number > self.dialect.first_line
            && self.dialect.is_filled(record.bytes)
            && !record.bytes.starts_with(b"# ")
    }

    /// Calls `each` with the column and the text of every cell, and fails if there are too few or too many.
    #[inline(always)]
    pub fn cells(&self, record: Record<'_>, mut each: impl FnMut(usize, &[u8])) -> Result<()> {
        let width = self.names.len();
        let mut found = 0;
        let mut spare = false;
        self.dialect.cells(
            record.bytes,
            #[inline(always)]
            |cell| {
                if found < width {
                    each(found, cell)
                } else {
                    spare |= !cell.is_empty()
                }
                found += 1;
            },
        );
        if found < width || spare {
            let line = record.number;
            fail!(
                &self.path,
                "line {line} has {found} cells, where the header has {width}; it may be cut off or lack an NA"
            );
        }
        Ok(())
    }

    /// Splits a row into a token for each [`Slot::Call`] and the text of each [`Slot::Text`]. Returns the dosages
    /// that are no whole numbers, with their places among the tokens.
    #[inline(always)]
    pub fn split<'a>(
        &self,
        record: Record<'_>,
        slots: &[Slot],
        alphabet: impl Fn(usize) -> &'a Alphabet,
        tokens: &mut [Token],
        texts: &mut [CompactString],
    ) -> Result<Vec<(usize, f32)>> {
        let mut dosages = Vec::new();
        self.cells(
            record,
            #[inline(always)]
            |column, cell| match slots[column] {
                Slot::Call(at) => {
                    let at = at as usize;
                    tokens[at] = alphabet(at).token(cell, self.threshold, |dosage| dosages.push((at, dosage)));
                }
                Slot::Text(at) => texts[at as usize] = compact(cell),
                Slot::Unused => {}
            },
        )?;
        let Some(at) = token::first_invalid(tokens) else { return Ok(dosages) };
        let mut place = String::new();
        self.cells(record, |column, cell| {
            if slots[column] == Slot::Call(at as u32) {
                place = format!("line {}, column {}: {}", record.number, quote(&self.names[column]), quote(cell));
            }
        })?;
        fail!(&self.path, "{place} {}", token::EXPECTED)
    }

    pub fn slots(&self, calls: &[usize], texts: &[usize]) -> Vec<Slot> {
        let mut slots = vec![Slot::Unused; self.names.len()];
        calls.iter().zip(0..).for_each(|(&column, at)| slots[column] = Slot::Call(at));
        texts.iter().zip(0..).for_each(|(&column, at)| slots[column] = Slot::Text(at));
        slots
    }
}

/// Where a column's cell goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Call(u32),
    Text(u32),
    Unused,
}
