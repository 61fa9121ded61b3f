//! Genotypes as delimited text with a header: GAMETES, HapMap, PLINK's `.raw` and `.traw`, and any CSV.

mod by_call;
mod by_sample;
mod by_variant;
mod rows;

use std::path::Path;

use genotypes::CompactString;
use samples::{
    Result,
    error::fail,
    file,
    text::{Dialect, compact, lines},
};

use self::rows::Text;
use crate::{
    calls::{Alphabet, token},
    layout::{Header, PROBED_ROWS},
    options::{Layout, ReadOptions},
    reader::Reader,
};

/// The start of the file that is looked at, unless it takes more to hold a few rows.
const START: usize = 1 << 18;

pub fn open(path: &Path, options: &ReadOptions) -> Result<Box<dyn Reader>> {
    let start = whole_lines(path, options.most_line_bytes())?;
    let dialect = Dialect::of(path, &start)?;
    let mut rows = lines(&start).skip(dialect.first_line - 1).filter(|line| dialect.is_filled(line));
    let Some(first) = rows.next() else { fail!(path, "the file is empty; check the export") };
    let mut names = Vec::from_iter(dialect.row_names.then(CompactString::default));
    dialect.cells(first, |cell| names.push(unnumbered(&compact(cell)).into()));
    while names.last().is_some_and(|name| name.is_empty()) {
        names.pop();
    }
    let header = Header::new(path, names.clone(), options);
    if are_calls(&header) {
        fail!(path, "line {} holds genotypes; put a header with the names of the columns above it", dialect.first_line);
    }
    // Only where the cells lie is kept, since a row may have a million.
    let rows: Vec<&[u8]> = rows.take(PROBED_ROWS).collect();
    let mut cells = vec![(Vec::new(), vec![0]); rows.len()];
    for (row, (bytes, bounds)) in rows.iter().zip(&mut cells) {
        dialect.cells(row, |cell| {
            bytes.extend_from_slice(cell);
            bounds.push(bytes.len() as u32);
        });
    }
    let probe = |column: usize| {
        let cell = |(bytes, bounds): &(Vec<u8>, Vec<u32>)| {
            Some(compact(&bytes[*bounds.get(column)? as usize..*bounds.get(column + 1)? as usize]))
        };
        Ok(cells.iter().filter_map(cell).collect())
    };
    let text = Text::new(path, dialect, names, options);
    Ok(match header.layout()? {
        Layout::Samples => Box::new(by_sample::read(&text, &header.sample_rows(probe)?)?),
        Layout::Variants => Box::new(by_variant::ByVariant::new(text, header.sample_columns(probe)?)),
        Layout::Calls => Box::new(by_call::read(&text, &header)?),
    })
}

/// `bcftools query` numbers its columns: `#[1]CHROM`, `[5]name:GT`.
fn unnumbered(name: &str) -> &str {
    let numbered = name.trim_start_matches(['#', ' ']).strip_prefix('[').and_then(|rest| rest.split_once(']'));
    numbered.filter(|(number, _)| number.parse::<u32>().is_ok()).map_or(name, |(_, name)| name)
}

/// Whether a header's cells are calls. A few samples may be named 1 and 2, or A and B, but no two alike.
fn are_calls(header: &Header<'_>) -> bool {
    let is_call = |name: &&CompactString| {
        !name.is_empty() && Alphabet::default().token(name.as_bytes(), Default::default(), drop) != token::INVALID
    };
    let mut calls: Vec<&CompactString> = header.names.iter().take(1000).filter(is_call).collect();
    let count = calls.len();
    calls.sort();
    calls.dedup();
    let has_usual_name = header.names.first().is_some_and(|first| first.is_empty()) || header.has_usual_name();
    count > 2 + calls.len() || (2 * count >= header.names.len().min(1000) && (count > calls.len() || !has_usual_name))
}

fn whole_lines(path: &Path, most_bytes: usize) -> Result<Vec<u8>> {
    let mut length = START;
    loop {
        let mut start = file::start(path, length)?;
        let enough = if length >= most_bytes {
            1
        } else if length < 8 << 20 {
            200
        } else {
            8
        };
        if start.len() < length || start.contains(&0) {
            return Ok(start);
        } else if lines(&start).nth(enough).is_some() {
            start.truncate(memchr::memrchr2(b'\n', b'\r', &start).unwrap_or(0));
            start.shrink_to_fit();
            return Ok(start);
        } else if length >= most_bytes {
            return Err(file::too_long(path, most_bytes));
        }
        length = most_bytes.min(4 * length);
    }
}
