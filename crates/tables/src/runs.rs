//! Parts of a results table, each in the table's order, which wait in temporary files and are then merged.

use std::path::{Path, PathBuf};

use arrow_array::{RecordBatch, UInt32Array};
use stats::MAX_ORDER;
use tempfile::TempDir;

use crate::{Error, GROUP_ROWS, Reader, Result, Table, Writer, slices};

/// The rows of a run that are in memory at a time.
const STEP: usize = 1024;

pub struct Runs {
    folder: TempDir,
    files: Vec<PathBuf>,
}

/// Ascends along a results table: by interaction p, and then by index.
type Key = (std::cmp::Reverse<Option<u64>>, [i64; MAX_ORDER]);

fn keys(table: &Table) -> Result<Vec<Key>> {
    let strengths = table.floats("interaction_neglog10p")?;
    // The bits of a number that is not negative ascend with it.
    let of_strength = |strength: Option<f64>| (std::cmp::Reverse(strength.map(|p| p.abs().to_bits())), [0; MAX_ORDER]);
    let mut keys = Vec::from_iter(strengths.iter().map(of_strength));
    for (member, name) in (0..MAX_ORDER).map(|at| (at, format!("index_{}", at + 1))).filter(|of| table.has(&of.1)) {
        keys.iter_mut().zip(table.integers(&name)?.values()).for_each(|(key, &index)| key.1[member] = index);
    }
    Ok(keys)
}

impl Runs {
    /// The files go into a hidden folder inside `scratch`.
    pub fn new(scratch: &Path) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch).map_err(|error| Error::unwritable(scratch, error))?;
        Ok(Self { folder, files: Vec::new() })
    }

    /// Adds a run, given in parts, of which there is at least one.
    pub fn add(&mut self, parts: impl IntoIterator<Item = RecordBatch>) -> Result<()> {
        let path = self.folder.path().join(self.files.len().to_string());
        let steps = parts.into_iter().flat_map(|part| slices(part, STEP));
        Writer::of_groups(&path, steps)?.finish(&Default::default())?;
        self.files.push(path);
        Ok(())
    }

    /// Hands the rows of all runs to `sink` in order, about a row group at a time.
    pub fn merge<E: From<Error>>(&self, mut sink: impl FnMut(RecordBatch) -> Result<(), E>) -> Result<(), E> {
        let readers: Vec<Reader> = self.files.iter().map(|path| Reader::open(path)).collect::<Result<_>>()?;
        let runs = readers.iter().map(|reader| Ok((reader.tables(STEP)?, Vec::<Key>::new(), reader.head.rows.clone())));
        let mut runs: Vec<_> = runs.collect::<Result<_>>()?;
        let mut ready: (Vec<Key>, Vec<RecordBatch>) = Default::default();
        loop {
            for (parts, own, rows) in runs.iter_mut().filter(|run| run.1.is_empty()) {
                if let Some(part) = parts.next().transpose()? {
                    (*own, *rows) = (keys(&part)?, part.rows);
                }
            }
            // No row that is still in a file comes before this one.
            let bound = runs.iter().filter_map(|run| run.1.last().copied()).min();
            for (_, own, rows) in &mut runs {
                let count = own.partition_point(|&key| Some(key) <= bound);
                ready.0.extend(own.drain(..count));
                ready.1.push(rows.slice(0, count));
                *rows = rows.slice(count, own.len());
            }
            if ready.0.len() >= GROUP_ROWS / 2 || bound.is_none() {
                let (keys, batches) = std::mem::take(&mut ready);
                let mut order = Vec::from_iter(0..keys.len() as u32);
                order.sort_by_key(|&row| keys[row as usize]);
                let rows = Table::of_batches(batches[0].schema_ref(), &batches, Default::default()).rows;
                sink(arrow_select::take::take_record_batch(&rows, &UInt32Array::from(order)).expect("the rows exist"))?;
            }
            if bound.is_none() {
                return Ok(());
            }
        }
    }
}
