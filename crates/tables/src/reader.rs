//! Opens a Parquet table and checks its metadata.

use std::{collections::HashSet, fmt::Display, fs::File, io::Read, path::Path};

use arrow_array::RecordBatch;
use parquet::{
    arrow::{
        ProjectionMask,
        arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder},
    },
    file::metadata::RowGroupMetaData,
};

use crate::{Error, FORMAT_VERSION, METADATA_KEY, Metadata, Result, Table};

/// Rows in a part of a table that is streamed, and at most in one that is read whole.
const PART_ROWS: [usize; 2] = [1 << 13, 1 << 24];
/// A part of wide rows has fewer, so as to stay within this.
const PART_BYTES: u64 = 2 << 20;
/// Writers end a page once it passes a megabyte.
const PAGE_BYTES: u64 = 2 << 20;
/// Metadata is held as it was read, as JSON and as values.
const METADATA_COPIES: u64 = 4;

/// Whether `path` is a file that starts as Parquet does. A pipe is not, and is left unread.
pub fn is_parquet(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && &magic == b"PAR1"
}

/// An open table, of which only the footer has been read.
#[derive(Debug)]
pub struct Reader {
    /// The path, the columns and the metadata, with no row.
    pub head: Table,
    file: File,
    footer: ArrowReaderMetadata,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::new(path, "is a folder; name one of the Parquet tables in it"));
        }
        let file =
            File::open(path).map_err(|error| Error::new(path, format!("cannot be opened: {error}")).because(error))?;
        let footer = ArrowReaderMetadata::load(&file, Default::default()).map_err(|error| damaged(path, error))?;
        let mut pairs = footer.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let json = pairs.find(|pair| pair.key == METADATA_KEY).and_then(|pair| pair.value.as_deref());
        let metadata = json.map(|json| parse_metadata(path, json)).transpose()?;
        let head = Table { path: path.to_owned(), rows: RecordBatch::new_empty(footer.schema().clone()), metadata };
        Ok(Self { head, file, footer })
    }

    pub fn rows(&self) -> u64 {
        self.footer.metadata().file_metadata().num_rows().try_into().unwrap_or(0)
    }

    /// The size of an average row in memory.
    pub fn row_bytes(&self) -> u64 {
        let chunks = self.footer.metadata().row_groups().iter().flat_map(RowGroupMetaData::columns);
        // A dictionary makes the pages smaller than their values.
        let bytes: i64 = chunks.map(|chunk| chunk.uncompressed_size().max(8 * chunk.num_values())).sum();
        (bytes.unsigned_abs() / self.rows().max(1)).max(1)
    }

    /// The most that reading it in [`Reader::parts`] holds: the footer, a page of each column, and a part in the making.
    pub fn streaming_bytes(&self) -> u64 {
        let footer = self.footer.metadata();
        let pairs = footer.file_metadata().key_value_metadata().into_iter().flatten();
        let metadata: usize = pairs.filter_map(|pair| pair.value.as_ref().map(String::len)).sum();
        let pages = |group: &RowGroupMetaData| -> u64 {
            group.columns().iter().map(|chunk| chunk.uncompressed_size().unsigned_abs().min(PAGE_BYTES)).sum()
        };
        let part = self.rows().min(self.part_rows() as u64) * self.row_bytes();
        let pages = footer.row_groups().iter().map(pages).max().unwrap_or(0);
        footer.memory_size() as u64 + METADATA_COPIES * metadata as u64 + pages + 3 * part
    }

    fn part_rows(&self) -> usize {
        PART_ROWS[0].min((PART_BYTES / self.row_bytes()).max(1) as usize)
    }

    /// The first rows, with every column.
    pub fn first(self, rows: usize) -> Result<Table> {
        let batches: Vec<_> =
            self.batches(ProjectionMask::all(), PART_ROWS[1].min(rows.max(1)), rows)?.collect::<Result<_>>()?;
        let rows = arrow_select::concat::concat_batches(self.footer.schema(), &batches);
        Ok(Table { rows: rows.map_err(|error| damaged(&self.head.path, error))?, ..self.head })
    }

    /// Some columns, a few thousand rows at a time. The parts have no metadata.
    pub fn parts<'a>(&self, columns: impl IntoIterator<Item = &'a str>) -> Result<impl Iterator<Item = Result<Table>>> {
        // Not by path, since a name may hold a dot.
        let wanted = HashSet::<&str>::from_iter(columns);
        let fields = self.footer.schema().fields().iter().enumerate();
        let places = fields.filter(|(_, field)| wanted.contains(field.name().as_str())).map(|(place, _)| place);
        let batches =
            self.batches(ProjectionMask::roots(self.footer.parquet_schema(), places), self.part_rows(), usize::MAX)?;
        Ok(batches.map(|rows| Ok(Table { path: self.head.path.clone(), rows: rows?, metadata: None })))
    }

    /// Every column, so many rows at a time, with the metadata.
    pub fn tables(&self, rows: usize) -> Result<impl Iterator<Item = Result<Table>>> {
        let batches = self.batches(ProjectionMask::all(), rows.max(1), usize::MAX)?;
        Ok(batches.map(|rows| Ok(Table { rows: rows?, ..self.head.clone() })))
    }

    fn batches(
        &self,
        columns: ProjectionMask,
        size: usize,
        most: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        let path = &self.head.path;
        let file = self.file.try_clone().map_err(|error| Error::new(path, error))?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.footer.clone());
        let builder = builder.with_projection(columns).with_batch_size(size);
        let builder = if (most as u64) < self.rows() { builder.with_limit(most) } else { builder };
        let batches = builder.build().map_err(|error| damaged(path, error))?;
        Ok(batches.map(|batch| batch.map_err(|error| damaged(path, error))))
    }
}

fn damaged(path: &Path, cause: impl Display) -> Error {
    Error::new(path, format!("is not a Parquet table, or is cut off or damaged ({cause}); write it again"))
}

fn parse_metadata(path: &Path, json: &str) -> Result<Metadata> {
    #[derive(serde::Deserialize)]
    struct Version {
        format_version: u32,
    }
    let damaged = |error| Error::new(path, format!("has damaged metadata ({error}); write it again"));
    let Version { format_version } = serde_json::from_str(json).map_err(damaged)?;
    if format_version > FORMAT_VERSION {
        let message = format!("has format version {format_version}, and this release reads up to {FORMAT_VERSION}");
        return Err(Error::new(path, format!("{message}; upgrade epistream")));
    }
    let mut metadata: Metadata = serde_json::from_str(json).map_err(damaged)?;
    // The first release kept these among the options alone.
    if let Some(input) = metadata.options.get("input").filter(|_| metadata.autosomes == 0) {
        metadata.genotype_files = serde_json::from_value(input["genotypes"].clone()).unwrap_or_default();
        metadata.autosomes = serde_json::from_value(input["autosomes"].clone()).unwrap_or_default();
    }
    Ok(metadata)
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        Reader::open(path)?.first(usize::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_format_is_refused_and_unknown_keys_of_this_one_are_not() {
        let path = Path::new("t.parquet");
        let later = parse_metadata(path, r#"{"format_version": 2, "kind": "new"}"#).unwrap_err();
        assert!(later.message.contains("upgrade"), "{later}");
        let json = r#"{"format_version": 1, "kind": "results", "added": 1}"#;
        assert_eq!(parse_metadata(path, json).unwrap().kind, crate::Kind::Results);
    }
}
