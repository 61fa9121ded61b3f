//! Parquet or Arrow files with the same columns, as one table of row groups.

use std::{
    fmt::Display,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::{ArrayRef, DictionaryArray, Int32Array, Int64Array, StringArray};
use foldhash::HashMap;
use genotypes::CompactString;
use percent_encoding::percent_decode_str;

use super::{
    fault::{Fault, guarded},
    folder::{files_in, tables_among},
    ipc::{self, IpcFile},
    leaf::{Leaf, Way, leaves},
    parquet::{self, ParquetFile},
    values::Values,
};
use crate::{
    Error, Frame, Result,
    error::{fail, quote},
    file,
};

/// Rows that are decoded at a time, unless they are long lists: few enough for the cache.
pub const BATCH_ROWS: usize = 1 << 15;

enum Format {
    Parquet(ParquetFile),
    Ipc(IpcFile),
    Frame(Frame),
}

/// A column of one file.
enum Column {
    Stored(Way),
    /// The value of a folder named `KEY=VALUE`, as Hive and Spark write them, or the stand-in for a map.
    Constant(Option<String>),
    /// A named pandas index of evenly spaced numbers, which may be sample IDs.
    Counting {
        start: i64,
        step: i64,
    },
}

pub struct TableFile {
    path: PathBuf,
    mapped: Option<file::Mapped>,
    format: Format,
    group_rows: Vec<usize>,
    /// In a [`Dataset`], only the first file keeps them.
    leaves: Vec<Leaf>,
    /// The stored ones first.
    columns: Vec<Column>,
    /// Where each of the dataset's leaves is in this file, if elsewhere.
    places: Option<Vec<usize>>,
}

impl TableFile {
    /// Folders count as partitions below `root`.
    pub fn open(path: &Path, root: &Path) -> Result<Self> {
        let mapped = file::map(path)?;
        if mapped.starts_with(b"FEA1") {
            fail!(path, "this is Feather version 1; save it again with a current Arrow library");
        } else if mapped.starts_with(b"PARE") {
            fail!(path, "this Parquet file is encrypted; export it without encryption");
        } else if [parquet::MAGIC, ipc::MAGIC].iter().any(|ends| mapped.starts_with(ends) && !mapped.ends_with(ends)) {
            fail!(path, "{}", file::CUT_OFF);
        }
        let format = guarded(|| match mapped.starts_with(parquet::MAGIC) {
            true => ParquetFile::open(mapped.shared()).map(Format::Parquet),
            false => IpcFile::open(mapped.shared()).map(Format::Ipc),
        });
        let format = format.map_err(|fault| undecoded(path, "the list of its columns", fault))?;
        let mut file = Self::new(path, Some(mapped), format);
        let folders = path.strip_prefix(root).ok().and_then(Path::parent).into_iter().flatten();
        let partitions = folders.filter_map(|folder| partition(&folder.to_string_lossy()));
        for (name, column) in file.range_index().into_iter().chain(partitions) {
            if !file.leaves.iter().any(|leaf| leaf.name == name) {
                file.leaves.push(Leaf { name, depth: 0 });
                file.columns.push(column);
            }
        }
        Ok(file)
    }

    pub(crate) fn of_frame(frame: &Frame) -> Self {
        Self::new(&frame.name, None, Format::Frame(frame.clone()))
    }

    fn new(path: &Path, mapped: Option<file::Mapped>, format: Format) -> Self {
        let (stored, group_rows) = match &format {
            Format::Parquet(file) => (file.leaves(), file.group_rows()),
            Format::Ipc(file) => (file.leaves(), file.group_rows()),
            Format::Frame(frame) => {
                (leaves(frame.schema.fields()), frame.batches.iter().map(|batch| batch.num_rows()).collect())
            }
        };
        let column =
            |way: Way| if way.is_opaque { Column::Constant(Some("{…}".into())) } else { Column::Stored(way) };
        let (leaves, columns) = stored.into_iter().map(|(leaf, way)| (leaf, column(way))).unzip();
        Self { path: path.to_owned(), mapped, format, group_rows, leaves, columns, places: None }
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        match &self.format {
            Format::Parquet(file) => file.metadata(key),
            Format::Ipc(file) => file.metadata(key),
            Format::Frame(frame) => frame.schema.metadata().get(key).map(|value| value.as_str()),
        }
    }

    /// An index with another length than the table has outlived the rows that it numbered.
    fn range_index(&self) -> Option<(CompactString, Column)> {
        // The rest of the metadata describes every column, and may be many megabytes.
        let (_, rest) = self.metadata("pandas")?.split_once("\"index_columns\":")?;
        let indices: serde_json::Value = serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?;
        let [start, stop, step] = ["start", "stop", "step"].map(|key| indices[0][key].as_i64());
        let length = (stop?.checked_sub(start?)? as f64 / step? as f64).ceil();
        let fits = length == self.group_rows.iter().map(|&rows| rows as f64).sum::<f64>();
        fits.then_some((indices[0]["name"].as_str()?.into(), Column::Counting { start: start?, step: step? }))
    }

    fn arrays(&self, group: &Group, place: usize, rows: Range<usize>, batch: usize) -> Result<Arrays, Fault> {
        let whole: ArrayRef = match (&self.columns[place], &self.format) {
            (Column::Stored(_), Format::Parquet(file)) => {
                let batches = file.read(group.index, place, rows, batch)?;
                return Ok(Box::new(batches.map(|batch| Ok(batch?.columns().first().ok_or("it is empty")?.clone()))));
            }
            (Column::Stored(way), Format::Ipc(file)) => file.read(group.index, way.field)?,
            (Column::Stored(way), Format::Frame(frame)) => frame.batches[group.index].column(way.field).clone(),
            (Column::Constant(value), _) => {
                let only = Arc::new(StringArray::from(vec![value.as_deref()]));
                Arc::new(DictionaryArray::try_new(Int32Array::from(vec![0; rows.end]), only)?)
            }
            (Column::Counting { start, step }, _) => {
                let numbers = (0..rows.end).map(|row| start + step * (group.rows_before + row) as i64);
                Arc::new(Int64Array::from_iter_values(numbers))
            }
        };
        Ok(Box::new(rows.clone().step_by(batch).map(move |row| Ok(whole.slice(row, batch.min(rows.end - row))))))
    }
}

type Arrays = Box<dyn Iterator<Item = Result<ArrayRef, Fault>> + Send>;

fn partition(folder: &str) -> Option<(CompactString, Column)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (key, value) = folder.split_once('=')?;
    Some((decoded(key).into(), Column::Constant((value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value)))))
}

/// The libraries do not say whether a file is damaged or uses what they lack, so neither does this.
fn undecoded(path: &Path, part: impl Display, fault: Fault) -> Error {
    Error::new(path, format!("{part} cannot be decoded ({fault}); copy the file again, or rewrite it with pyarrow"))
}

/// A row group or record batch that has rows.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    file: usize,
    index: usize,
    /// The number of rows before it in its file.
    rows_before: usize,
    /// The number of rows before it in the dataset.
    pub first: usize,
    pub rows: usize,
}

pub struct Dataset {
    /// The folder, or the first file.
    pub path: PathBuf,
    pub groups: Vec<Group>,
    files: Vec<TableFile>,
}

impl Dataset {
    /// A file, or a folder of files with the same columns.
    pub fn open(path: &Path) -> Result<Self> {
        let parts = if path.is_dir() { tables_among(&files_in(path)?) } else { vec![path.to_owned()] };
        let Some(first) = parts.first() else {
            fail!(path, "the folder holds no Parquet or Arrow file; check the path")
        };
        let mut dataset = Self::new(path, TableFile::open(first, path)?);
        for part in &parts[1..] {
            if dataset.extend(TableFile::open(part, path)?).is_some() {
                fail!(part, "its columns differ from those of {}; keep one table in the folder", first.display());
            }
        }
        Ok(dataset)
    }

    pub fn new(path: &Path, file: TableFile) -> Self {
        let mut dataset = Self { path: path.to_owned(), groups: Vec::new(), files: Vec::new() };
        dataset.push(file);
        dataset
    }

    /// Adds a file's rows if it has the same columns, in any order. Otherwise gives it back.
    pub fn extend(&mut self, mut file: TableFile) -> Option<TableFile> {
        if file.leaves != self.leaves() {
            let places: HashMap<&Leaf, usize> = file.leaves.iter().zip(0..).collect();
            file.places = self.leaves().iter().map(|leaf| places.get(leaf).copied()).collect();
            if file.places.is_none() || file.leaves.len() != self.leaves().len() {
                return Some(TableFile { places: None, ..file });
            }
        }
        self.push(TableFile { leaves: Vec::new(), ..file });
        None
    }

    fn push(&mut self, file: TableFile) {
        let start = self.rows();
        for (index, &rows) in file.group_rows.iter().enumerate().filter(|&(_, &rows)| rows > 0) {
            let first = self.rows();
            self.groups.push(Group { file: self.files.len(), index, rows_before: first - start, first, rows });
        }
        self.files.push(file);
    }

    pub fn first_file(&self) -> &TableFile {
        &self.files[0]
    }

    pub fn leaves(&self) -> &[Leaf] {
        &self.files[0].leaves
    }

    pub fn names(&self) -> Vec<CompactString> {
        self.leaves().iter().map(|leaf| leaf.name.clone()).collect()
    }

    pub fn rows(&self) -> usize {
        self.groups.last().map_or(0, |last| last.first.saturating_add(last.rows))
    }

    pub fn release(&self) {
        self.files.iter().flat_map(|file| &file.mapped).for_each(file::Mapped::release);
    }

    fn column(&self, group: &Group, leaf: usize) -> (&TableFile, usize) {
        let file = &self.files[group.file];
        (file, file.places.as_ref().map_or(leaf, |places| places[leaf]))
    }

    /// Whether a group stores a column as anything but numbers.
    pub fn is_text(&self, group: &Group, leaf: usize) -> bool {
        let (file, place) = self.column(group, leaf);
        matches!(&file.columns[place], Column::Stored(way) if way.is_text)
    }

    /// Some rows of a column, in batches that are the same for every column.
    pub fn read(
        &self,
        group: &Group,
        leaf: usize,
        rows: Range<usize>,
    ) -> impl Iterator<Item = Result<Values>> + use<'_> {
        self.read_by(group, leaf, rows, BATCH_ROWS)
    }

    /// Some rows of a column, `batch` at a time.
    pub fn read_by(
        &self,
        group: &Group,
        leaf: usize,
        rows: Range<usize>,
        batch: usize,
    ) -> impl Iterator<Item = Result<Values>> + use<'_> {
        let (file, place) = self.column(group, leaf);
        let way = if let Column::Stored(way) = &file.columns[place] { way.clone() } else { Way::default() };
        let arrays = guarded(|| file.arrays(group, place, rows.clone(), batch.min(rows.len()).max(1)));
        let mut arrays = arrays.unwrap_or_else(|fault| Box::new([Err(fault)].into_iter()));
        let mut next = move |expected: usize| match arrays.next().transpose()? {
            Some(array) if array.len() == expected => Values::new(array, &way),
            _ => Err("it has fewer values than the table has rows".into()),
        };
        let failed =
            move |fault| undecoded(&file.path, format_args!("column {}", quote(&self.leaves()[leaf].name)), fault);
        rows.clone().step_by(batch).map(move |row| guarded(|| next(batch.min(rows.end - row))).map_err(failed))
    }

    /// The first `rows` values of a group's column.
    pub fn group_texts(&self, group: &Group, leaf: usize, rows: usize) -> Result<Vec<CompactString>> {
        let mut texts = Vec::new();
        for values in self.read(group, leaf, 0..rows.min(group.rows)) {
            let values = values?;
            texts.extend((0..values.rows()).map(|row| values.row_text(row)));
        }
        Ok(texts)
    }

    /// The first `rows` values of a column, or all that it has.
    pub fn texts(&self, leaf: usize, rows: usize) -> Result<Vec<CompactString>> {
        let groups = self.groups.iter().take_while(|group| group.first < rows);
        Ok(groups.map(|group| self.group_texts(group, leaf, rows - group.first)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// An error that names the file and a row of a group.
    pub fn error(&self, group: &Group, row: usize, message: impl Display) -> Error {
        Error::new(&self.files[group.file].path, format!("row {}: {message}", group.rows_before + row + 1))
    }
}
