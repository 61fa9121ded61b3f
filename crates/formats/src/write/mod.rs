//! Writing a cohort, one variant at a time.

mod bed;
mod table;

use std::path::{Path, PathBuf};

use genotypes::{Sample, Trait, Variant, row_bytes};
use samples::{Result, error::fail};

use self::{bed::BedEncoder, table::TableEncoder};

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

enum Encoder {
    Bed(BedEncoder),
    Table(TableEncoder),
}

/// Streams variants to [`OutputFormat::files`]. Write in a temporary folder, and rename them into place.
pub struct Writer {
    encoder: Encoder,
    samples: usize,
    row: Vec<u8>,
}

impl Writer {
    /// `classes` has an entry per sample, and there is at least one.
    pub fn create(path: &Path, format: OutputFormat, samples: &[Sample], classes: &Trait) -> Result<Self> {
        assert!(!samples.is_empty() && samples.len() == classes.len());
        let encoder = match format {
            OutputFormat::Bed => Encoder::Bed(BedEncoder::create(path, samples, classes)?),
            OutputFormat::Arrow => Encoder::Table(TableEncoder::arrow(path, samples, classes)?),
            OutputFormat::Parquet => Encoder::Table(TableEncoder::parquet(path, samples, classes)?),
        };
        Ok(Self { encoder, samples: samples.len(), row: vec![0; row_bytes(samples.len())] })
    }

    /// `row` is packed as in a [`Block`](genotypes::Block), and counts `variant.allele`.
    pub fn write(&mut self, variant: &Variant, row: &[u8]) -> Result<()> {
        self.row.copy_from_slice(row);
        // The spare bits are zero in a file, so that equal cohorts give equal bytes.
        self.row[row.len() - 1] &= u8::MAX >> (8 * row.len() - 2 * self.samples);
        match &mut self.encoder {
            Encoder::Bed(bed) => bed.write(variant, &self.row),
            Encoder::Table(table) => table.write(variant, &self.row),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self.encoder {
            Encoder::Bed(bed) => bed.finish(),
            Encoder::Table(table) => table.finish(),
        }
    }
}
