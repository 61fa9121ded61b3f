//! Shows a table: its first rows for reading, or all of it as tab-separated text.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use arrow_array::{Array, ArrayRef, cast::AsArray, types::Float64Type};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use rayon::prelude::*;
use report::words::spreadsheet_text;
use tables::{Kind, Reader, Table};

use crate::{
    Error, Result,
    options::suggestion,
    units::{counted, grouped, printable},
};

const DEFAULT_ROWS: usize = 20;
/// Rows that one thread formats at a time.
const TASK_ROWS: usize = 2048;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// A Parquet table, or the folder of a scan for its results
    pub file: PathBuf,
    /// Print every row and column as tab-separated text, at full precision
    #[arg(long)]
    pub tsv: bool,
    /// Print only the first N rows [default: 20, or all with --tsv]
    #[arg(long, value_name = "N")]
    pub rows: Option<usize>,
    /// Print these columns, or `all` [default: the main ones, or all with --tsv]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Print how the table was made, as JSON, in place of its rows
    #[arg(long, conflicts_with_all = ["tsv", "rows", "columns"])]
    pub metadata: bool,
}

/// The part of a table to show.
pub struct View<'a> {
    options: &'a Options,
    table: Table,
    names: Vec<String>,
    columns: Vec<ArrayRef>,
    /// The number of rows in the file.
    all_rows: u64,
}

impl<'a> View<'a> {
    pub fn open(options: &'a Options) -> Result<Self> {
        let results = options.file.join(Kind::Results.file_name());
        let reader = Reader::open(if results.is_file() { &results } else { &options.file })?;
        let all_rows = reader.rows();
        let table = reader.first(options.rows.unwrap_or(if options.tsv { usize::MAX } else { DEFAULT_ROWS }))?;
        if options.metadata && table.metadata.is_none() {
            return Err(table.error("has no epistream metadata: another program wrote it").into());
        }
        let all: Vec<String> = table.rows.schema().fields().iter().map(|field| field.name().clone()).collect();
        let kind = table.metadata.as_ref().map(|metadata| metadata.kind).filter(|_| !options.tsv);
        let names: Vec<String> = match &options.columns[..] {
            [] => all.iter().filter(|name| kind.is_none_or(|kind| is_main(kind, name))).cloned().collect(),
            [only] if only == "all" => all.clone(),
            names => names.to_vec(),
        };
        let columns = names.iter().map(|name| {
            let unknown = || Error::file(&table.path, format!("has no column {name}{}", suggestion(name, &all)));
            table.rows.column_by_name(name).cloned().ok_or_else(unknown)
        });
        let columns = columns.collect::<Result<_>>()?;
        Ok(Self { options, table, names, columns, all_rows })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.options.metadata {
            return writeln!(out, "{}", serde_json::to_string_pretty(&self.table.metadata)?);
        }
        let format = FormatOptions::new();
        let formatters = || {
            let formatters = self.columns.iter().map(|column| ArrayFormatter::try_new(column, &format));
            formatters.collect::<Result<Vec<_>, _>>().map_err(io::Error::other)
        };
        if !self.options.tsv {
            return self.write_aligned(&formatters()?, out);
        }
        let mut header = tsv_writer();
        header.write_record(self.names.iter().map(|name| spreadsheet_text(name.clone())))?;
        out.write_all(&header.into_inner().map_err(|error| error.into_error())?)?;
        let starts: Vec<usize> = (0..self.table.len()).step_by(TASK_ROWS).collect();
        for starts in starts.chunks(4 * rayon::current_num_threads()) {
            let texts = starts.par_iter().map(|&start| self.tsv_rows(&formatters()?, start));
            texts.collect::<io::Result<Vec<_>>>()?.iter().try_for_each(|text| out.write_all(text))?;
        }
        Ok(())
    }

    fn tsv_rows(&self, formatters: &[ArrayFormatter], start: usize) -> io::Result<Vec<u8>> {
        let (mut writer, mut cell) = (tsv_writer(), String::new());
        for row in start..self.table.len().min(start + TASK_ROWS) {
            for (column, formatter) in self.columns.iter().zip(formatters) {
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
    }

    fn write_aligned(&self, formatters: &[ArrayFormatter], out: &mut dyn Write) -> io::Result<()> {
        let mut lines = vec![String::new(); self.table.len() + 1];
        for ((name, column), formatter) in self.names.iter().zip(&self.columns).zip(formatters) {
            let cell = |row| match column.as_primitive_opt::<Float64Type>() {
                _ if column.is_null(row) => ".".to_owned(),
                Some(floats) => rounded(floats.value(row)),
                None => printable(&formatter.value(row).to_string()),
            };
            let cells: Vec<String> = [printable(name)].into_iter().chain((0..self.table.len()).map(cell)).collect();
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0).min(u16::MAX.into());
            for (line, cell) in lines.iter_mut().zip(cells) {
                let numeric = column.data_type().is_numeric();
                *line += &if numeric { format!("{cell:>width$}  ") } else { format!("{cell:width$}  ") };
            }
        }
        lines.iter().try_for_each(|line| writeln!(out, "{}", line.trim_end()))?;
        let (rows, columns) = (self.all_rows, self.table.rows.num_columns());
        if (self.table.len() as u64) < rows || self.names.len() < columns {
            let rows = format!("{} of {}", grouped(self.table.len()), counted(rows, "row"));
            writeln!(out, "({rows}, {} of {columns} columns; see --rows, --columns and --tsv)", self.names.len())?;
        }
        Ok(())
    }
}

/// The columns that fit a terminal and that a reader looks at first.
pub fn is_main(kind: Kind, column: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| column.starts_with(prefix));
    match kind {
        Kind::Variants => !starts(&["controls_", "cases_", "samples_"]),
        Kind::Candidates => !starts(&["index_", "chrom_", "pos_"]) && !column.ends_with("_rank"),
        Kind::Results => {
            let main =
                ["n", "r2", "assoc_neglog10p", "interaction_neglog10p", "checked_neglog10p", "verdict", "explained_by"];
            starts(&["id_"]) || main.contains(&column)
        }
        Kind::NullModel | Kind::Study => true,
    }
}

fn rounded(value: f64) -> String {
    if value == 0.0 || value.abs() >= 0.001 { format!("{value:.4}") } else { format!("{value:.2e}") }
}

fn tsv_writer() -> csv::Writer<Vec<u8>> {
    csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new())
}
