//! A mapped Parquet file.

use std::{ops::Range, sync::Arc};

use arrow_schema::{DataType, FieldRef, Fields};
use bytes::Bytes;
use parquet::{
    arrow::{
        ProjectionMask,
        arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection},
        parquet_to_arrow_field_levels, parquet_to_arrow_schema,
    },
    basic::LogicalType,
    column::page::{PageIterator, PageReader},
    file::{
        metadata::{
            ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
            ParquetStatisticsPolicy::SkipAll, RowGroupMetaData,
        },
        serialized_reader::SerializedPageReader,
    },
    schema::types::{SchemaDescriptor, Type},
};

use super::{
    fault::Fault,
    leaf::{Leaf, Way, leaves},
};

pub const MAGIC: &[u8] = b"PAR1";

pub fn footer(bytes: &Bytes) -> Result<ParquetMetaData, Fault> {
    // Statistics are most of a wide table's footer.
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(SkipAll)
        .with_encoding_stats_policy(SkipAll)
        .with_size_stats_policy(SkipAll);
    Ok(ParquetMetaDataReader::new().with_metadata_options(Some(options)).parse_and_finish(bytes)?)
}

pub fn value_of<'a>(footer: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    footer.file_metadata().key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
}

pub struct ParquetFile {
    bytes: Arc<Bytes>,
    metadata: ParquetMetaData,
    fields: Fields,
}

impl ParquetFile {
    pub fn open(bytes: Bytes) -> Result<Self, Fault> {
        let metadata = footer(&bytes)?;
        let fits = |group: &RowGroupMetaData| {
            let is_inside = |chunk: &ColumnChunkMetaData| {
                let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
                let end = start.saturating_add(chunk.compressed_size());
                (0..=end).contains(&start) && end as usize <= bytes.len()
            };
            let has_rows = |chunk: &ColumnChunkMetaData| (0..=chunk.num_values()).contains(&group.num_rows());
            group.num_rows() == 0 || group.columns().iter().all(|chunk| is_inside(chunk) && has_rows(chunk))
        };
        if !metadata.row_groups().iter().all(fits) {
            return Err("the footer does not fit the columns".into());
        }
        let fields = parquet_to_arrow_schema(metadata.file_metadata().schema_descr(), None)?.fields;
        Ok(Self { bytes: Arc::new(bytes), metadata, fields })
    }

    pub fn leaves(&self) -> Vec<(Leaf, Way)> {
        let mut leaves = leaves(&self.fields);
        for ((_, way), column) in leaves.iter_mut().zip(self.metadata.file_metadata().schema_descr().columns()) {
            // A leaf is read alone, so each struct on the way has that one child.
            way.children.fill(0);
            way.is_uuid = column.logical_type_ref() == Some(&LogicalType::Uuid);
        }
        leaves
    }

    pub fn group_rows(&self) -> Vec<usize> {
        self.metadata.row_groups().iter().map(|group| group.num_rows() as usize).collect()
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        value_of(&self.metadata, key)
    }

    /// Reads one leaf through a schema of only its field, since a projection would walk every field of a wide table.
    pub fn read(
        &self,
        group: usize,
        leaf: usize,
        rows: Range<usize>,
        batch: usize,
    ) -> Result<ParquetRecordBatchReader, Fault> {
        let group = self.metadata.row_group(group);
        let chunk = group.columns().get(leaf).ok_or("a column is absent")?;
        let whole = self.metadata.file_metadata().schema_descr();
        let field = whole.get_column_root_idx(leaf);
        let siblings_before = (0..leaf).rev().take_while(|&other| whole.get_column_root_idx(other) == field).count();
        let root = Type::group_type_builder("").with_fields(vec![whole.root_schema().get_fields()[field].clone()]);
        let schema = SchemaDescriptor::new(Arc::new(root.build()?));
        let hint = chunk.dictionary_page_offset().map(|_| Fields::from(vec![with_dictionaries(&self.fields[field])]));
        let mask = ProjectionMask::leaves(&schema, [siblings_before]);
        let levels = parquet_to_arrow_field_levels(&schema, mask, hint.as_ref())?;
        let all = group.num_rows() as usize;
        let selection = (rows.len() < all).then(|| RowSelection::from_consecutive_ranges([rows].into_iter(), all));
        let chunk = Chunk { file: self, group, chunk };
        Ok(ParquetRecordBatchReader::try_new_with_row_groups(&levels, &chunk, batch, selection)?)
    }
}

/// Asks for text as it is stored, so that each different value is looked at once.
fn with_dictionaries(field: &FieldRef) -> FieldRef {
    let kind = match field.data_type() {
        DataType::Utf8 => DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()),
        DataType::List(item) => DataType::List(with_dictionaries(item)),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(with_dictionaries).collect()),
        _ => return field.clone(),
    };
    Arc::new((**field).clone().with_data_type(kind))
}

/// One column of one row group, as the library asks for it.
struct Chunk<'a> {
    file: &'a ParquetFile,
    group: &'a RowGroupMetaData,
    chunk: &'a ColumnChunkMetaData,
}

impl RowGroups for Chunk<'_> {
    fn num_rows(&self) -> usize {
        self.group.num_rows() as usize
    }

    fn column_chunks(&self, _: usize) -> parquet::errors::Result<Box<dyn PageIterator>> {
        let pages = SerializedPageReader::new(self.file.bytes.clone(), self.chunk, self.num_rows(), None)?;
        Ok(Box::new(Pages(Some(Box::new(pages)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new([self.group].into_iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.file.metadata
    }
}

struct Pages(Option<Box<dyn PageReader>>);

impl Iterator for Pages {
    type Item = parquet::errors::Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for Pages {}
