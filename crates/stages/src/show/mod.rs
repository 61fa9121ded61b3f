//! Shows a table: its first rows for reading, or all of it as tab-separated text.

mod supplement;
mod text;

use std::{
    io::{self, Write},
    path::PathBuf,
};

use arrow_array::{ArrayRef, BooleanArray};
use clap::builder::PossibleValuesParser;
use foldhash::{HashMap, HashSet};
use model::Verdict;
use tables::{Kind, Reader, Table};

pub use self::supplement::Supplement;
use self::{supplement::Column, text::Alignment};
use crate::{
    Context, Error, Result,
    options::suggestion,
    report::overhead,
    units::{bytes, counted, grouped, printable},
};

const DEFAULT_ROWS: usize = 20;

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
    /// Print only the rows with one of these verdicts
    #[arg(long, value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Verdict::ALL.map(Verdict::name)))]
    pub verdict: Vec<String>,
    /// Print only the rows that lead a clump. Those with the verdict `interaction` are the findings
    #[arg(long)]
    pub leads: bool,
    /// Print how the table was made, as JSON, in place of its rows
    #[arg(long, conflicts_with_all = ["tsv", "rows", "columns", "verdict", "leads"])]
    pub metadata: bool,
    #[command(flatten)]
    pub supplement: Supplement,
}

impl Options {
    /// The columns that choose the rows.
    fn filters(&self) -> impl Iterator<Item = &str> {
        [(!self.verdict.is_empty()).then_some("verdict"), self.leads.then_some("is_lead")].into_iter().flatten()
    }

    fn filter(&self, mut part: Table) -> Result<Table> {
        if !self.verdict.is_empty() {
            let is_wanted = |verdict: &str| self.verdict.iter().any(|wanted| wanted.eq_ignore_ascii_case(verdict));
            let chosen = BooleanArray::from_unary(&part.texts("verdict")?, is_wanted);
            part = part.filtered(&chosen);
        }
        if self.leads {
            let chosen = part.flags("is_lead")?;
            part = part.filtered(&chosen);
        }
        Ok(part)
    }
}

/// The part of a table to show. It is read as it is written, so a table of any size fits in memory.
pub struct View<'a> {
    options: &'a Options,
    reader: Reader,
    /// Those to show, with no row.
    columns: Vec<Column>,
    /// How many there are to choose from.
    all_columns: usize,
}

impl<'a> View<'a> {
    pub fn open(options: &'a Options, context: &Context) -> Result<Self> {
        let inside = [Kind::Results.file_name(), crate::scan::FINDINGS.to_owned()].map(|name| options.file.join(name));
        let reader = Reader::open(inside.iter().find(|table| table.is_file()).unwrap_or(&options.file))?;
        let head = &reader.head;
        if options.metadata && head.metadata.is_none() {
            return Err(head.error("has no epistream metadata: another program wrote it").into());
        }
        if let Some(absent) = options.filters().find(|column| !head.has(column)) {
            return Err(head
                .error(format!("has no column {absent}; --verdict and --leads need a table from test"))
                .into());
        }
        let needed = overhead() + reader.streaming_bytes();
        if needed > context.memory {
            return Err(head.error(format!("takes up to {} to read; raise --memory", bytes(needed))).into());
        }
        let all = options.supplement.columns(head, false)?;
        Ok(Self { options, columns: choose(&all, options, head)?, all_columns: all.len(), reader })
    }

    /// A fault of the table comes as an [`io::Error`] that holds an [`Error`].
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let names = Vec::from_iter(self.columns.iter().map(|column| column.name.clone()));
        if self.options.metadata {
            serde_json::to_writer_pretty(&mut *out, &self.reader.head.metadata)?;
            writeln!(out)
        } else if self.options.tsv {
            text::write_tsv_header(&names, out)?;
            self.for_each_part(|columns| text::write_tsv(columns, out)).map(drop)
        } else {
            self.write_aligned(&Vec::from_iter(names.iter().map(|name| printable(name))), out)
        }
    }

    /// One pass measures the columns, and a second prints them.
    fn write_aligned(&self, names: &[String], out: &mut dyn Write) -> io::Result<()> {
        let mut alignment = Alignment::new(&Vec::from_iter(self.columns.iter().map(|column| column.values.clone())));
        alignment.make_room(names);
        self.for_each_part(|columns| {
            text::for_each_line(columns, |cells| {
                alignment.make_room(cells);
                Ok(())
            })
        })?;
        alignment.write(names, out)?;
        let shown = self.for_each_part(|columns| text::for_each_line(columns, |cells| alignment.write(cells, out)))?;
        if (shown as u64) < self.reader.rows() || names.len() < self.all_columns {
            let rows = format!("{} of {}", grouped(shown), counted(self.reader.rows(), "row"));
            writeln!(
                out,
                "({rows}, {} of {} columns; see --rows, --columns and --tsv)",
                names.len(),
                self.all_columns
            )?;
        }
        Ok(())
    }

    /// Shows `each` the columns of some rows at a time. Returns the number of rows.
    fn for_each_part(&self, mut each: impl FnMut(&[ArrayRef]) -> io::Result<()>) -> io::Result<usize> {
        let options = self.options;
        let sources: HashSet<&str> =
            self.columns.iter().map(|column| &*column.source).chain(options.filters()).collect();
        let stored = self.reader.head.rows.schema_ref().fields().iter().map(|field| field.name().as_str());
        let needed = stored.filter(|name| options.supplement.needs_results() || sources.contains(name));
        let mut parts = self.reader.parts(needed).map_err(|error| io::Error::other(Error::from(error)))?;
        let most = options.rows.unwrap_or(if options.tsv { usize::MAX } else { DEFAULT_ROWS });
        let mut shown = 0;
        while shown < most
            && let Some(part) = parts.next()
        {
            let columns = self.columns_of(part, most - shown).map_err(io::Error::other)?;
            shown += text::row_count(&columns);
            each(&columns)?;
        }
        Ok(shown)
    }

    fn columns_of(&self, part: tables::Result<Table>, most: usize) -> Result<Vec<ArrayRef>> {
        let mut part = self.options.filter(part?)?;
        part.rows = part.rows.slice(0, part.len().min(most));
        let derived = self.options.supplement.columns(&part, !self.options.tsv)?;
        let by_name: HashMap<_, _> = derived.iter().map(|column| (&column.name, &column.values)).collect();
        Ok(self.columns.iter().map(|column| by_name[&column.name].clone()).collect())
    }
}

/// A stored column's name also stands for the columns that are derived from it.
fn choose(all: &[Column], options: &Options, head: &Table) -> Result<Vec<Column>> {
    let kind = head.metadata.as_ref().map(|metadata| metadata.kind).filter(|_| !options.tsv);
    let is_default = |column: &&Column| column.is_asked || kind.is_none_or(|kind| is_main(kind, &column.source));
    let names = match &options.columns[..] {
        [] => return Ok(all.iter().filter(is_default).cloned().collect()),
        [only] if only == "all" => return Ok(all.to_vec()),
        names => names,
    };
    let mut chosen: Vec<Column> = Vec::new();
    for name in names {
        let named = Vec::from_iter(all.iter().filter(|column| [&column.name, &column.source].contains(&name)));
        if named.is_empty() {
            let known = Vec::from_iter(all.iter().map(|column| &column.name));
            return Err(head.error(format!("has no column {name}{}", suggestion(name, &known))).into());
        }
        for column in named {
            if chosen.iter().all(|earlier| earlier.name != column.name) {
                chosen.push(column.clone());
            }
        }
    }
    Ok(chosen)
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
