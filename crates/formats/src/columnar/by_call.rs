//! A row per call, as a database or Hail's `entries()` gives it. It is read once, on opening.

use std::sync::Mutex;

use foldhash::HashMap;
use rayon::prelude::*;
use samples::{
    Result,
    columnar::{BATCH_ROWS, Dataset, Group, Interner, Values},
};

use super::cells::{Cells, not_a_genotype};
use crate::{
    layout::Header,
    reader::in_order,
    scatter::{Numbering, Scatter, Scattered},
};

pub fn read(dataset: &Dataset, header: &Header<'_>) -> Result<Scattered> {
    let scatter = Scatter::new(header)?;
    for groups in dataset.groups.chunks(32 * rayon::current_num_threads()) {
        in_order(groups.par_iter().map(|group| read_group(dataset, group, &scatter)))?;
        dataset.release();
    }
    scatter.finish()
}

fn read_group(dataset: &Dataset, group: &Group, scatter: &Scatter) -> Result<()> {
    let batches = |&leaf: &usize| dataset.read(group, leaf, 0..group.rows);
    let mut samples = Keys::new(scatter.sample_columns.iter().map(batches));
    let mut variants = Keys::new(scatter.columns.variant.all().iter().map(batches));
    let mut cells = Cells::default();
    for (calls, first) in batches(&scatter.columns.call).zip((0..).step_by(BATCH_ROWS)) {
        let calls = calls?;
        let wrong = |at: usize| not_a_genotype(dataset, group, scatter.columns.call, first + at, &calls.row_text(at));
        cells.clear();
        cells.extend(&calls, 0, &scatter.alphabet, scatter.threshold).map_err(wrong)?;
        scatter.put(
            &variants.next(&scatter.variants)?,
            &samples.next(&scatter.samples)?,
            &cells.tokens,
            &cells.dosages,
        )?;
    }
    Ok(())
}

/// Turns the columns that identify a sample or a variant into its number, comparing text as seldom as it can.
struct Keys<Batches> {
    columns: Vec<(Batches, Interner)>,
    /// Numbers the combinations of the texts of the first two columns, then of those with the third's, and so on.
    pairs: HashMap<(usize, u32, u32), u32>,
    /// The number in the whole table of each text or combination.
    numbers: Vec<Option<u32>>,
}

impl<Batches: Iterator<Item = Result<Values>>> Keys<Batches> {
    fn new(columns: impl Iterator<Item = Batches>) -> Self {
        let columns = columns.map(|batches| (batches, Interner::default())).collect();
        Self { columns, pairs: HashMap::default(), numbers: Vec::new() }
    }

    fn next(&mut self, numbering: &Mutex<Numbering>) -> Result<Vec<u32>> {
        let mut texts = Vec::new();
        for (batches, interner) in &mut self.columns {
            texts.push(interner.rows(&batches.next().expect("all columns have the same batches")?));
        }
        let mut keys = texts[0].clone();
        for (at, column) in texts.iter().enumerate().skip(1) {
            for (key, &text) in keys.iter_mut().zip(column) {
                let fresh = self.pairs.len() as u32;
                *key = *self.pairs.entry((at, *key, text)).or_insert(fresh);
            }
        }
        self.numbers.resize(self.pairs.len().max(self.columns[0].1.texts.len()), None);
        let mut locked = None;
        for (row, key) in keys.iter_mut().enumerate() {
            *key = *self.numbers[*key as usize].get_or_insert_with(|| {
                let cells = self.columns.iter().zip(&texts).map(|((_, all), own)| all.texts[own[row] as usize].clone());
                locked.get_or_insert_with(|| numbering.lock().expect("no holder panics")).number(&Vec::from_iter(cells))
            });
        }
        Ok(keys)
    }
}
