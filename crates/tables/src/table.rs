//! A table in memory, and its columns by name and type.

use std::path::{Path, PathBuf};

use arrow_array::{
    Array, ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, RecordBatch, StringArray, cast::AsArray,
    types::Float64Type,
};
use arrow_schema::{DataType, Field, SchemaRef};

use crate::{Error, Kind, Metadata, Result};

/// A Parquet file, in memory.
#[derive(Clone, Debug)]
pub struct Table {
    pub path: PathBuf,
    pub rows: RecordBatch,
    /// `None` where another program wrote the file.
    pub metadata: Option<Metadata>,
}

impl Table {
    /// A table that has no file yet.
    pub fn new(rows: RecordBatch, metadata: Metadata) -> Self {
        Self { path: metadata.kind.file_name().into(), rows, metadata: Some(metadata) }
    }

    /// The rows of several batches with these columns.
    pub fn of_batches(schema: &SchemaRef, batches: &[RecordBatch], metadata: Metadata) -> Self {
        Self::new(Self::foreign(Path::new(""), schema, batches).rows, metadata)
    }

    /// The same, from another program.
    pub fn foreign(name: &Path, schema: &SchemaRef, batches: &[RecordBatch]) -> Self {
        let rows = arrow_select::concat::concat_batches(schema, batches).expect("the columns agree");
        Self { path: name.to_owned(), rows, metadata: None }
    }

    /// The metadata, which must be that of one of these kinds of table.
    pub fn expect(&self, kinds: &[Kind]) -> Result<&Metadata> {
        let wanted = kinds[0].name();
        match &self.metadata {
            Some(metadata) if kinds.contains(&metadata.kind) => Ok(metadata),
            Some(metadata) => Err(self.error(format!("is a {} table, not a {wanted} table", metadata.kind.name()))),
            None => Err(self.error(format!("has no epistream metadata; give a {wanted} table as epistream wrote it"))),
        }
    }

    /// The rows that are chosen.
    pub fn filtered(self, chosen: &BooleanArray) -> Self {
        let rows = arrow_select::filter::filter_record_batch(&self.rows, chosen).expect("there is a flag for each row");
        Self { rows, ..self }
    }

    pub fn len(&self) -> usize {
        self.rows.num_rows()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn has(&self, column: &str) -> bool {
        self.rows.column_by_name(column).is_some()
    }

    pub fn integers(&self, column: &str) -> Result<Int64Array> {
        Ok(self.column(column, &DataType::Int64)?.as_primitive().clone())
    }

    /// A column of counts or indices, of which none may be null.
    pub fn naturals(&self, column: &str) -> Result<Vec<u32>> {
        let natural = |(row, value): (usize, Option<i64>)| {
            let value = value.and_then(|value| u32::try_from(value).ok());
            value.ok_or_else(|| self.error(format!("row {}: {column} must be a whole number, 0 or more", row + 1)))
        };
        self.integers(column)?.iter().enumerate().map(natural).collect()
    }

    pub fn floats(&self, column: &str) -> Result<Float64Array> {
        Ok(self.column(column, &DataType::Float64)?.as_primitive().clone())
    }

    pub fn texts(&self, column: &str) -> Result<StringArray> {
        Ok(self.column(column, &DataType::Utf8)?.as_string().clone())
    }

    pub fn flags(&self, column: &str) -> Result<BooleanArray> {
        Ok(self.column(column, &DataType::Boolean)?.as_boolean().clone())
    }

    /// A column with a list of numbers in each row.
    pub fn lists(&self, column: &str) -> Result<Lists> {
        let to = DataType::List(Field::new_list_field(DataType::Float64, true).into());
        Ok(Lists(self.column(column, &to)?.as_list().clone()))
    }

    /// A column, cast to a type.
    pub fn column(&self, column: &str, to: &DataType) -> Result<ArrayRef> {
        let array = self.rows.column_by_name(column).ok_or_else(|| self.error(format!("has no column {column}")))?;
        let options = arrow_cast::CastOptions { safe: false, ..Default::default() };
        arrow_cast::cast_with_options(array, to, &options).map_err(|error| self.error(format!("{column}: {error}")))
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(&self.path, message)
    }
}

/// A list of numbers in each row.
#[derive(Clone, Debug)]
pub struct Lists(ListArray);

impl Lists {
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Option<f64>> {
        let values = self.0.values().as_primitive::<Float64Type>();
        let offsets = self.0.value_offsets();
        (offsets[row] as usize..offsets[row + 1] as usize).map(|at| values.is_valid(at).then(|| values.value(at)))
    }
}
