//! Columns as text: tab-separated for programs, or aligned for reading.

use std::io::{self, Write};

use arrow_array::{Array, ArrayRef, cast::AsArray, types::Float64Type};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use rayon::prelude::*;
use report::words::spreadsheet_text;

use crate::units::printable;

/// Rows that one thread formats at a time.
const TASK_ROWS: usize = 256;

fn formatters(columns: &[ArrayRef]) -> io::Result<Vec<ArrayFormatter<'_>>> {
    const FORMAT: FormatOptions = FormatOptions::new();
    columns.iter().map(|column| ArrayFormatter::try_new(column, &FORMAT).map_err(io::Error::other)).collect()
}

pub fn row_count(columns: &[ArrayRef]) -> usize {
    columns.first().map_or(0, |column| column.len())
}

fn tsv_writer<W: Write>(out: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().delimiter(b'\t').from_writer(out)
}

pub fn write_tsv_header(names: &[String], out: &mut dyn Write) -> io::Result<()> {
    let mut writer = tsv_writer(out);
    writer.write_record(names.iter().map(|name| spreadsheet_text(name.clone())))?;
    writer.flush()
}

pub fn write_tsv(columns: &[ArrayRef], out: &mut dyn Write) -> io::Result<()> {
    let rows = row_count(columns);
    let task = |start: usize| {
        let (formatters, mut writer) = (formatters(columns)?, tsv_writer(Vec::new()));
        let mut cell = String::new();
        for row in start..rows.min(start + TASK_ROWS) {
            for (column, formatter) in columns.iter().zip(&formatters) {
                cell.clear();
                formatter.value(row).write(&mut cell).map_err(io::Error::other)?;
                if !column.data_type().is_numeric() {
                    cell = spreadsheet_text(cell);
                }
                writer.write_field(&cell)?;
            }
            writer.write_record(None::<&str>)?;
        }
        writer.into_inner().map_err(|error| error.into_error())
    };
    let texts: Vec<Vec<u8>> = (0..rows).into_par_iter().step_by(TASK_ROWS).map(task).collect::<io::Result<_>>()?;
    texts.iter().try_for_each(|text| out.write_all(text))
}

/// Shows `each` the cells of each row, rounded and safe for a terminal.
pub fn for_each_line(columns: &[ArrayRef], mut each: impl FnMut(&[String]) -> io::Result<()>) -> io::Result<()> {
    let formatters = formatters(columns)?;
    for row in 0..row_count(columns) {
        let cell = |(column, formatter): (&ArrayRef, &ArrayFormatter)| match column.as_primitive_opt::<Float64Type>() {
            _ if column.is_null(row) => ".".to_owned(),
            Some(floats) => rounded(floats.value(row)),
            None => printable(&formatter.value(row).to_string()),
        };
        each(&Vec::from_iter(columns.iter().zip(&formatters).map(cell)))?;
    }
    Ok(())
}

fn rounded(value: f64) -> String {
    if value == 0.0 || value.abs() >= 0.001 { format!("{value:.4}") } else { format!("{value:.2e}") }
}

/// The width of each column, and whether it holds numbers, which go to the right.
pub struct Alignment(Vec<(usize, bool)>);

impl Alignment {
    pub fn new(columns: &[ArrayRef]) -> Self {
        Self(columns.iter().map(|column| (0, column.data_type().is_numeric())).collect())
    }

    pub fn make_room(&mut self, cells: &[String]) {
        for ((width, _), cell) in self.0.iter_mut().zip(cells) {
            *width = cell.chars().count().clamp(*width, u16::MAX.into());
        }
    }

    pub fn write(&self, cells: &[String], out: &mut dyn Write) -> io::Result<()> {
        let padded = self.0.iter().zip(cells).map(|(&(width, is_numeric), cell)| match is_numeric {
            true => format!("{cell:>width$}  "),
            false => format!("{cell:width$}  "),
        });
        writeln!(out, "{}", String::from_iter(padded).trim_end())
    }
}
