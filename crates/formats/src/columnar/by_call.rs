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
        in_order(
            groups
                .par_iter()
                .with_min_len(groups.len() / (4 * rayon::current_num_threads()))
                .map_init(Default::default, |keys, group| read_group(dataset, group, &scatter, keys)),
        )?;
        dataset.release();
    }
    scatter.finish()
}

fn read_group(dataset: &Dataset, group: &Group, scatter: &Scatter, [samples, variants]: &mut [Keys; 2]) -> Result<()> {
    let batches = |&leaf: &usize| dataset.read(group, leaf, 0..group.rows);
    let mut of_sample = Vec::from_iter(scatter.sample_columns.iter().map(batches));
    let mut of_variant = Vec::from_iter(scatter.columns.variant.all().iter().map(batches));
    let mut cells = Cells::default();
    for (calls, first) in batches(&scatter.columns.call).zip((0..).step_by(BATCH_ROWS)) {
        let calls = calls?;
        let wrong = |at: usize| not_a_genotype(dataset, group, scatter.columns.call, first + at, &calls.row_text(at));
        cells.clear();
        cells.extend(&calls, 0, &scatter.alphabet, scatter.threshold).map_err(wrong)?;
        let variants = variants.next(&mut of_variant, &scatter.variants)?;
        scatter.put(&variants, &samples.next(&mut of_sample, &scatter.samples)?, &cells.tokens, &cells.dosages)?;
    }
    Ok(())
}

/// Turns the columns that identify a sample or a variant into its number, comparing text as seldom as it can.
#[derive(Default)]
struct Keys {
    interners: Vec<Interner>,
    /// Numbers the combinations of the texts of the first two columns, then of those with the third's, and so on.
    pairs: HashMap<(usize, u32, u32), u32>,
    /// The number in the whole table of each text or combination.
    numbers: Vec<Option<u32>>,
}

impl Keys {
    /// The numbers of the next batch of rows.
    fn next(
        &mut self,
        columns: &mut [impl Iterator<Item = Result<Values>>],
        numbering: &Mutex<Numbering>,
    ) -> Result<Vec<u32>> {
        self.interners.resize_with(columns.len(), Interner::default);
        let mut texts = Vec::new();
        for (batches, interner) in columns.iter_mut().zip(&mut self.interners) {
            texts.push(interner.rows(&batches.next().expect("all columns have the same batches")?));
        }
        let mut keys = texts[0].clone();
        for (at, column) in texts.iter().enumerate().skip(1) {
            for (key, &text) in keys.iter_mut().zip(column) {
                let fresh = self.pairs.len() as u32;
                *key = *self.pairs.entry((at, *key, text)).or_insert(fresh);
            }
        }
        self.numbers.resize(self.pairs.len().max(self.interners[0].texts.len()), None);
        let mut locked = None;
        for (row, key) in keys.iter_mut().enumerate() {
            *key = *self.numbers[*key as usize].get_or_insert_with(|| {
                let cells = self.interners.iter().zip(&texts).map(|(all, own)| all.texts[own[row] as usize].clone());
                locked.get_or_insert_with(|| numbering.lock().expect("no holder panics")).number(&Vec::from_iter(cells))
            });
        }
        Ok(keys)
    }
}
