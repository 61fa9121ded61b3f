//! Writing Arrow and Parquet files with a row per variant.

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::{
    ArrayRef, FixedSizeBinaryArray, Float32Array, Int8Array, Int64Array, ListArray, RecordBatch, StringArray,
};
use arrow_buffer::{BooleanBuffer, OffsetBuffer};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use genotypes::{Sample, Trait, Variant, call_at, row_bytes};
use parquet::{
    arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions},
    basic::{Compression, ZstdLevel},
    errors::ParquetError,
    file::{
        metadata::KeyValue,
        properties::{EnabledStatistics, WriterProperties},
    },
};
use samples::{Error, Result, error::At};

use crate::{reader::block_variants, stored};

/// The calls that are unpacked at a time for Parquet.
const BATCH_CALLS: usize = 1 << 17;

pub struct TableEncoder {
    path: PathBuf,
    schema: SchemaRef,
    file: Output,
    samples: usize,
    /// The number of variants that are handed to the library at once.
    batch: usize,
    variants: Vec<Variant>,
    rows: Vec<u8>,
}

enum Output {
    Arrow(Box<FileWriter<BufWriter<File>>>),
    Parquet(Box<ArrowWriter<File>>),
}

fn schema(calls: Field) -> Schema {
    let text = |name| Field::new(name, DataType::Utf8, true);
    let pos = Field::new("pos", DataType::Int64, true);
    let info = Field::new("info", DataType::Float32, true);
    Schema::new(vec![text("id"), text("chrom"), pos, text("allele"), text("other_allele"), info, calls])
}

fn copies() -> Field {
    Field::new("element", DataType::Int8, true)
}

impl TableEncoder {
    pub fn arrow(path: &Path, samples: &[Sample], classes: &Trait) -> Result<Self> {
        let calls = Field::new(stored::PACKED, DataType::FixedSizeBinary(row_bytes(samples.len()) as i32), false);
        let schema = schema(calls).with_metadata(stored::metadata(samples, classes));
        let file = FileWriter::try_new_buffered(File::create(path).at(path)?, &schema).at(path)?;
        Ok(Self::new(path, schema.into(), Output::Arrow(file.into()), samples.len(), block_variants(samples.len())))
    }

    pub fn parquet(path: &Path, samples: &[Sample], classes: &Trait) -> Result<Self> {
        let schema = Arc::new(schema(Field::new_list("genotypes", copies(), false)));
        let pairs = stored::metadata(samples, classes).into_iter().map(|(key, value)| KeyValue::new(key, value));
        let properties = WriterProperties::builder()
            .set_key_value_metadata(Some(pairs.collect()))
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_max_row_group_row_count(Some(block_variants(samples.len())))
            .set_statistics_enabled(EnabledStatistics::None);
        // With an Arrow schema in the footer, pyarrow would hide the footer's other keys.
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let file = ArrowWriter::try_new_with_options(File::create(path).at(path)?, schema.clone(), options).at(path)?;
        Ok(Self::new(path, schema, Output::Parquet(file.into()), samples.len(), BATCH_CALLS / samples.len() + 1))
    }

    fn new(path: &Path, schema: SchemaRef, file: Output, samples: usize, batch: usize) -> Self {
        Self { path: path.to_owned(), schema, file, samples, batch, variants: Vec::new(), rows: Vec::new() }
    }

    pub fn write(&mut self, variant: &Variant, row: &[u8]) -> Result<()> {
        self.variants.push(variant.clone());
        self.rows.extend_from_slice(row);
        if self.variants.len() == self.batch {
            self.flush().map_err(|error| unwritten(&self.path, error))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let finished = self.flush().and_then(|()| match self.file {
            Output::Arrow(mut file) => Ok(file.finish()?),
            Output::Parquet(file) => file.close().map(drop),
        });
        finished.map_err(|error| unwritten(&self.path, error))
    }

    fn flush(&mut self) -> Result<(), ParquetError> {
        let variants = std::mem::take(&mut self.variants);
        let rows = std::mem::take(&mut self.rows);
        let text = |of: fn(&Variant) -> Option<&str>| Arc::new(variants.iter().map(of).collect::<StringArray>());
        let columns: Vec<ArrayRef> = vec![
            text(|variant| Some(&variant.id)),
            text(|variant| variant.chrom.as_deref()),
            Arc::new(variants.iter().map(|variant| variant.pos).collect::<Int64Array>()),
            text(|variant| variant.allele.as_deref()),
            text(|variant| variant.other_allele.as_deref()),
            Arc::new(variants.iter().map(|variant| variant.info).collect::<Float32Array>()),
            match self.file {
                Output::Arrow(_) => {
                    Arc::new(FixedSizeBinaryArray::new(row_bytes(self.samples) as i32, rows.into(), None))
                }
                Output::Parquet(_) => Arc::new(lists(&rows, self.samples)),
            },
        ];
        let batch = RecordBatch::try_new(self.schema.clone(), columns)?;
        match &mut self.file {
            Output::Arrow(file) => Ok(file.write(&batch)?),
            Output::Parquet(file) => file.write(&batch),
        }
    }
}

/// The copies of the counted allele in each packed row, null where missing.
fn lists(rows: &[u8], samples: usize) -> ListArray {
    let mut all: Vec<i8> = Vec::with_capacity(4 * rows.len());
    for row in rows.chunks(row_bytes(samples)) {
        all.extend((0..samples).map(|sample| call_at(row, sample).copies().map_or(-1, |copies| copies as i8)));
    }
    let called = BooleanBuffer::collect_bool(all.len(), |at| all[at] >= 0);
    let bounds = OffsetBuffer::from_repeated_length(samples, all.len() / samples);
    ListArray::new(copies().into(), bounds, Arc::new(Int8Array::new(all.into(), Some(called.into()))), None)
}

/// The cause, such as a full disk, without the libraries' wrappers around it.
fn unwritten(path: &Path, error: ParquetError) -> Error {
    let causes = std::iter::successors(Some::<&dyn std::error::Error>(&error), |cause| cause.source());
    Error::new(path, format!("cannot be written: {}", causes.last().unwrap_or(&error)))
}
