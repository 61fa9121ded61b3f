//! How a text table separates its cells, and where the table starts.

use std::{borrow::Cow, path::Path};

use csv::{ByteRecord, ReaderBuilder};
use genotypes::{CompactString, MOST_SAMPLES};

use super::{
    names::{FAMILIES, TRAITS, is_among, is_id_name},
    value::{compact, lines, parse_number, words},
};
use crate::{Result, error::fail};

/// The rows that decide the separator and the width.
const PROBED_ROWS: usize = 40;
/// Stands for any run of spaces and tabs.
const BLANKS: u8 = b' ';

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    separator: u8,
    /// The number of cells in a row.
    pub width: usize,
    /// The line of the header or, without one, of the first row. What lies above is a title.
    pub first_line: usize,
    /// Whether the header lacks a name for the first column, as R writes row names.
    pub row_names: bool,
}

/// The cells of one row, trimmed.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    record: &'a ByteRecord,
    blanks: bool,
}

impl<'a> Cells<'a> {
    pub fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        self.record.iter().filter(move |cell| !(self.blanks && cell.is_empty())).map(trim)
    }
}

fn trim(cell: &[u8]) -> &[u8] {
    const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
    let cell = cell.trim_ascii();
    let cell = cell.strip_prefix(NO_BREAK_SPACE).unwrap_or(cell);
    match cell.strip_suffix(NO_BREAK_SPACE).unwrap_or(cell) {
        // Quotes after a space are not quotes to a CSV parser.
        [b'"', inner @ .., b'"'] => inner,
        cell => cell,
    }
}

/// One of the first rows of a file.
struct Probed {
    line: usize,
    width: usize,
    /// The number of cells up to the last that is not empty.
    reach: usize,
    first_cells: Vec<CompactString>,
}

impl Probed {
    fn has_number(&self) -> bool {
        self.first_cells.iter().any(|cell| parse_number(cell).is_some())
    }

    fn starts_with_ids(&self) -> bool {
        is_id_name(&self.first_cells[0]) || is_among(&self.first_cells[0], FAMILIES)
    }
}

impl Dialect {
    /// Finds the separator that gives most rows at the `start` of a file the same width.
    pub fn of(path: &Path, start: &[u8]) -> Result<Self> {
        if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
            fail!(path, "this is a spreadsheet or a zip archive; save it as CSV, or unpack it");
        }
        if start[..start.len().min(4096)].contains(&0) {
            fail!(path, "this is not text or any format that epistream reads; save it as UTF-8 text if it is a table");
        }
        let end = lines(start).filter(|line| !line.is_empty()).nth(10 * PROBED_ROWS);
        let start = &start[..end.map_or(start.len(), |line| line.as_ptr().addr() - start.as_ptr().addr())];
        // Counted before any room is made for cells.
        let is_separator = |byte: &&u8| b"\t;,| ".contains(byte);
        if lines(start).any(|line| line.len() > MOST_SAMPLES && line.iter().filter(is_separator).count() > MOST_SAMPLES)
        {
            fail!(path, "the table has more than {MOST_SAMPLES} columns, which is the limit; export a part of it");
        }
        let mut best: Option<(usize, Self, Vec<Probed>)> = None;
        for separator in [b'\t', b';', b',', b'|', BLANKS] {
            let mut dialect = Self { separator, width: 1, first_line: 1, row_names: false };
            if !start.contains(&separator) && best.is_some() {
                continue;
            }
            let rows = dialect.probe(start);
            let agreeing = |width| rows.iter().filter(|row| row.width == width).count();
            dialect.width = rows.iter().map(|row| row.width).max_by_key(|&width| agreeing(width)).unwrap_or(1);
            let votes = if dialect.width > 1 { agreeing(dialect.width) } else { 0 };
            let wins = best.as_ref().is_none_or(|(most, other, rows)| {
                // PLINK's files mix tabs and spaces, so blanks beat tabs where they split every row alike.
                let splits_further = separator == BLANKS && other.separator == b'\t' && dialect.width > other.width;
                votes > *most
                    || (votes == *most && splits_further && !rows.first().is_some_and(Probed::starts_with_ids))
            });
            if wins {
                best = Some((votes, dialect, rows));
            }
        }
        let (_, mut dialect, rows) = best.expect("a separator was tried");
        dialect.skip_title(&rows);
        Ok(dialect)
    }

    fn probe(&self, start: &[u8]) -> Vec<Probed> {
        let mut rows = Vec::new();
        let _ = self.rows(start, 1, |line, cells| {
            let first_cells: Vec<CompactString> = cells.iter().take(8).map(compact).collect();
            let reach = cells.iter().zip(1..).filter(|(cell, _)| !cell.is_empty()).last().map_or(0, |(_, at)| at);
            // `bcftools query` starts its header with `# [1]`.
            let is_remark = first_cells[0] == "#" || ["##", "# "].iter().any(|mark| first_cells[0].starts_with(mark));
            if !is_remark || first_cells[0].starts_with("# [1]") {
                rows.push(Probed { line, width: cells.iter().count(), reach, first_cells });
            }
            if rows.len() < PROBED_ROWS { Ok(()) } else { Err(()) }
        });
        rows
    }

    /// The table starts at the first row that is as wide as most. Where that row has no usual name of a column, it
    /// yields only to a row of words nearby that starts with a name of IDs, or to a header of R's just above it.
    fn skip_title(&mut self, rows: &[Probed]) {
        let is_list = rows.iter().all(|row| row.reach == 1);
        let fits = |row: &Probed| row.width == self.width && (row.reach > 1 || is_list);
        let Some(first) = rows.iter().position(fits) else { return };
        let is_usual = |cell: &CompactString| cell.len() > 1 && (is_id_name(cell) || is_among(cell, TRAITS));
        let names_ids = |row: &&Probed| {
            let start = &row.first_cells[0];
            let is_alone = rows.iter().filter(|other| other.first_cells[0] == *start).count() == 1;
            let has_room = fits(row) || (row.reach > self.width && self.separator != BLANKS);
            has_room && start.len() > 1 && row.starts_with_ids() && is_alone && !row.has_number()
        };
        let nearby = if rows[first].first_cells.iter().any(is_usual) { first + 1 } else { first + 4 };
        let header = rows.iter().take(nearby).find(names_ids);
        let lacks_first_name =
            |above: &&Probed| above.width + 1 == self.width && above.width > 1 && !above.has_number();
        let of_r =
            rows[..first].last().filter(lacks_first_name).filter(|_| header.is_none() && rows[first].has_number());
        self.row_names = of_r.is_some();
        self.first_line = header.or(of_r).unwrap_or(&rows[first]).line;
        self.width = header.map_or(self.width, |header| header.width);
    }

    /// Calls `each` with the line number and the cells of every row of `text` that is neither empty nor a title.
    /// `text` starts at line `line` of its file.
    pub fn rows<E>(
        &self,
        text: &[u8],
        mut line: usize,
        mut each: impl FnMut(usize, Cells<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let blanks = self.separator == BLANKS;
        let text: Cow<[u8]> = if blanks && text.contains(&b'\t') {
            text.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }).collect()
        } else {
            text.into()
        };
        let mut reader =
            ReaderBuilder::new().has_headers(false).flexible(true).delimiter(self.separator).from_reader(&*text);
        let (mut record, mut counted) = (ByteRecord::new(), 0);
        while reader.read_byte_record(&mut record).expect("a flexible reader of bytes in memory cannot fail") {
            let at = record.position().map_or(0, |position| position.byte() as usize);
            let at = at + text[at..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            line += lines(&text[counted..at]).count();
            counted = at;
            let cells = Cells { record: &record, blanks };
            if line >= self.first_line && cells.iter().any(|cell| !cell.is_empty()) {
                each(line, cells)?;
            }
        }
        Ok(())
    }

    /// Calls `each` with the cells of one line. Only a line with quotes needs the CSV parser.
    #[inline(always)]
    pub fn cells(&self, line: &[u8], mut each: impl FnMut(&[u8])) {
        if memchr::memchr(b'"', line).is_some() {
            // Two stray quotes can join two lines; their cells then come as one row, which is too long.
            let Ok(()) = self.rows(line, self.first_line, |_, cells| {
                cells.iter().for_each(&mut each);
                Ok::<_, std::convert::Infallible>(())
            });
        } else if self.separator == BLANKS {
            words(line).for_each(each);
        } else {
            for cell in line.split(|&byte| byte == self.separator) {
                each(if matches!(cell, [b'!'..=b'~']) { cell } else { trim(cell) });
            }
        }
    }

    /// Whether a line has a cell that is not empty.
    pub fn is_filled(&self, line: &[u8]) -> bool {
        line.iter().any(|&byte| byte != self.separator && byte != b'"' && !byte.is_ascii_whitespace())
    }

    /// Whether a row with too few cells cannot be told from one whose cells have shifted.
    pub fn is_blank_separated(&self) -> bool {
        self.separator == BLANKS
    }
}
