//! Tables that are read a part at a time, as often as need be: from memory, or from a file of any size.

use std::{cell::Cell, path::Path, time::Instant};

use arrow_array::BooleanArray;
use tables::{Reader, Table};

use crate::{Context, Result};

pub type Each<'a> = &'a mut dyn FnMut(&Table) -> Result<()>;

pub trait Parts {
    /// The path, the columns and the metadata.
    fn head(&self) -> &Table;

    /// Shows `each` the rows in order, with at least these columns.
    fn for_each(&self, columns: &[String], each: Each) -> Result<()>;

    /// The rows with these numbers, which ascend, with every column.
    fn chosen(&self, numbers: &[usize]) -> Result<Table> {
        let head = self.head();
        let columns = Vec::from_iter(head.rows.schema_ref().fields().iter().map(|field| field.name().clone()));
        let mut numbers = numbers.iter().peekable();
        let mut batches = Vec::new();
        let mut first = 0;
        self.for_each(&columns, &mut |part| {
            let is_chosen = |number| Some(numbers.next_if_eq(&&number).is_some());
            let chosen = BooleanArray::from_iter((first..first + part.len()).map(is_chosen));
            batches.push(arrow_select::filter::filter_record_batch(&part.rows, &chosen).expect("each row has a flag"));
            first += part.len();
            Ok(())
        })?;
        let rows = arrow_select::concat::concat_batches(head.rows.schema_ref(), &batches).expect("the columns agree");
        Ok(Table { path: head.path.clone(), rows, metadata: None })
    }
}

impl Parts for Table {
    fn head(&self) -> &Table {
        self
    }

    fn for_each(&self, _: &[String], each: Each) -> Result<()> {
        each(self)
    }
}

/// A table in its file. A dry run reads only its start, and times that.
pub struct Stored<'a> {
    pub reader: Reader,
    context: &'a Context<'a>,
    unread_seconds: Cell<f64>,
}

/// A dry run reads the rows that hold this much.
const SAMPLED_BYTES: u64 = 128 << 20;

impl<'a> Stored<'a> {
    pub fn open(path: &Path, context: &'a Context) -> Result<Self> {
        Ok(Self { reader: Reader::open(path)?, context, unread_seconds: Cell::default() })
    }

    /// How long the rows that the passes so far have left out would have taken.
    pub fn unread_seconds(&self) -> f64 {
        self.unread_seconds.get()
    }

    /// How many times as many rows there are as a pass reads.
    pub fn sampling(&self) -> f64 {
        self.reader.rows() as f64 / self.rows_read().max(1) as f64
    }

    fn rows_read(&self) -> u64 {
        let most = if self.context.dry_run { SAMPLED_BYTES / self.reader.row_bytes() } else { u64::MAX };
        self.reader.rows().min(most)
    }
}

impl Parts for Stored<'_> {
    fn head(&self) -> &Table {
        &self.reader.head
    }

    fn for_each(&self, columns: &[String], each: Each) -> Result<()> {
        let (progress, wanted) = (self.context.progress, self.rows_read() as usize);
        progress.start(&format!("Reading {}", self.head().path.display()), Some(wanted as u64));
        let mut read = 0;
        // The pace is that of the later rows, since the first pay for buffers and fill the lists of the best.
        let mut paced_from = (read, Instant::now());
        for part in self.reader.parts(columns.iter().map(String::as_str))? {
            self.context.proceed()?;
            let mut part = part?;
            part.rows = part.rows.slice(0, part.len().min(wanted - read));
            each(&part)?;
            progress.advance(part.len() as u64);
            read += part.len();
            if read == wanted {
                break;
            }
            if read <= wanted / 3 {
                paced_from = (read, Instant::now());
            }
        }
        progress.finish();
        let pace = paced_from.1.elapsed().as_secs_f64() / (read - paced_from.0).max(1) as f64;
        self.unread_seconds.set(self.unread_seconds() + pace * (self.reader.rows() - read as u64) as f64);
        Ok(())
    }
}
