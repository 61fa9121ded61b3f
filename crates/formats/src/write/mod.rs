//! Writing a cohort, one variant at a time.

mod bed;
mod call_lists;
mod table;

use std::path::{Path, PathBuf};

use genotypes::{Sample, Trait, Variant, row_bytes};

use crate::{Result, error::fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFormat {
    /// A row per variant at two bits a call, which is read from the memory map with no copy.
    Arrow,
    /// A row per variant, with a list of allele counts.
    Parquet,
    Bed,
}

impl OutputFormat {
    /// The format that the extension names.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("arrow" | "feather" | "ipc") => Ok(Self::Arrow),
            Some("parquet" | "pq") => Ok(Self::Parquet),
            Some("bed") => Ok(Self::Bed),
            _ => fail!(path, "the extension names no format that can be written; use .arrow, .parquet or .bed"),
        }
    }

    /// The files that a [`Writer`] at `path` makes, with `path` itself last.
    pub fn files(self, path: &Path) -> Vec<PathBuf> {
        match self {
            Self::Bed => vec![path.with_extension("fam"), path.with_extension("bim"), path.to_owned()],
            Self::Arrow | Self::Parquet => vec![path.to_owned()],
        }
    }
}

trait Encoder: Send {
    fn write(&mut self, variant: &Variant, row: &[u8]) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// Streams variants to [`OutputFormat::files`]. Write in a temporary folder, and rename them into place.
pub struct Writer {
    encoder: Box<dyn Encoder>,
    samples: usize,
    row: Vec<u8>,
}

impl Writer {
    /// `classes` has an entry per sample, and there is at least one.
    pub fn create(path: &Path, format: OutputFormat, samples: &[Sample], classes: &Trait) -> Result<Self> {
        assert!(!samples.is_empty() && samples.len() == classes.len());
        let encoder: Box<dyn Encoder> = match format {
            OutputFormat::Bed => Box::new(bed::BedEncoder::create(path, samples, classes)?),
            _ => Box::new(table::TableEncoder::create(path, format, samples, classes)?),
        };
        Ok(Self { encoder, samples: samples.len(), row: vec![0; row_bytes(samples.len())] })
    }

    /// `row` is packed as in a [`Block`](genotypes::Block), and counts `variant.allele`.
    pub fn write(&mut self, variant: &Variant, row: &[u8]) -> Result<()> {
        self.row.copy_from_slice(row);
        // The spare bits are zero in a file, so that equal cohorts give equal bytes.
        self.row[row.len() - 1] &= u8::MAX >> (8 * row.len() - 2 * self.samples);
        self.encoder.write(variant, &self.row)
    }

    pub fn finish(self) -> Result<()> {
        self.encoder.finish()
    }
}
