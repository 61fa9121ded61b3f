//! Writes a Parquet table with its metadata.

use std::{fs::File, path::Path};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::{
    arrow::{
        ArrowWriter,
        arrow_writer::{ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves},
    },
    basic::Compression,
    errors::ParquetError,
    file::{
        metadata::KeyValue,
        properties::{EnabledStatistics, WriterProperties},
        writer::SerializedFileWriter,
    },
};
use rayon::prelude::*;

use crate::{Error, FORMAT_VERSION, METADATA_KEY, Metadata, Output, Result, Table};

/// The rows in a row group, which is as many as a stage that streams holds at a time.
pub const GROUP_ROWS: usize = 1 << 15;

/// Writes a whole table. It appears at `path` complete or not at all.
pub fn write(path: &Path, rows: &RecordBatch, metadata: &Metadata) -> Result<()> {
    Writer::of_groups(path, slices(rows.clone(), GROUP_ROWS))?.finish(metadata)
}

/// The rows, so many at a time. There is at least one slice.
pub fn slices(rows: RecordBatch, size: usize) -> impl Iterator<Item = RecordBatch> {
    (0..rows.num_rows().max(1)).step_by(size).map(move |start| rows.slice(start, size.min(rows.num_rows() - start)))
}

/// The rows to make at a time of a table with so many, so that they add little to what is held of all.
pub fn part_rows(rows: usize) -> usize {
    (rows / 32).clamp(GROUP_ROWS / 4, GROUP_ROWS)
}

/// Writes a table a row group at a time. No column may have more than one leaf, as a struct would.
pub struct Writer {
    output: Output,
    file: SerializedFileWriter<File>,
    groups: ArrowRowGroupWriterFactory,
}

impl Writer {
    pub fn create(path: &Path, schema: SchemaRef) -> Result<Self> {
        let output = Output::create(path)?;
        // These tables are read whole, so dictionaries and statistics would cost more time than they save.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .build();
        // With an Arrow schema in the footer, pyarrow would hide the footer's other keys.
        let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        let start =
            || ArrowWriter::try_new_with_options(output.file().try_clone()?, schema, options)?.into_serialized_writer();
        let (file, groups) = start().map_err(|error| unwritable(path, error))?;
        Ok(Self { output, file, groups })
    }

    /// Starts a table with some row groups, of which there is at least one.
    pub fn of_groups(path: &Path, groups: impl IntoIterator<Item = RecordBatch>) -> Result<Self> {
        let mut groups = groups.into_iter().peekable();
        let mut writer = Self::create(path, groups.peek().expect("there is a group").schema())?;
        groups.try_for_each(|rows| writer.write(&rows)).map(|()| writer)
    }

    /// Appends a row group, whose columns are encoded in parallel.
    pub fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        if rows.num_rows() == 0 {
            return Ok(());
        }
        self.write_group(rows).map_err(|error| unwritable(self.output.path(), error))
    }

    fn write_group(&mut self, rows: &RecordBatch) -> Result<(), ParquetError> {
        let writers = self.groups.create_column_writers(self.file.flushed_row_groups().len())?;
        assert_eq!(writers.len(), rows.num_columns());
        let chunks = writers.into_par_iter().enumerate().map(|(i, mut writer)| {
            writer.write(&compute_leaves(rows.schema_ref().field(i), rows.column(i))?[0])?;
            writer.close()
        });
        let chunks: Vec<_> = chunks.collect::<Result<_, _>>()?;
        let mut group = self.file.next_row_group()?;
        chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
        group.close().map(drop)
    }

    pub fn finish(mut self, metadata: &Metadata) -> Result<()> {
        let program_version = env!("CARGO_PKG_VERSION").to_owned();
        let metadata = Metadata { format_version: FORMAT_VERSION, program_version, ..metadata.clone() };
        let json = serde_json::to_string(&metadata).expect("metadata is plain data");
        self.file.append_key_value_metadata(KeyValue::new(METADATA_KEY.to_owned(), json));
        self.file.close().map_err(|error| unwritable(self.output.path(), error))?;
        self.output.commit()
    }
}

fn unwritable(path: &Path, error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => Error::unwritable(path, cause),
        error => Error::unwritable(path, error),
    }
}

impl Table {
    /// Panics if the table came from another program.
    pub fn write(&self, path: &Path) -> Result<()> {
        write(path, &self.rows, self.metadata.as_ref().expect("the table is ours"))
    }
}
