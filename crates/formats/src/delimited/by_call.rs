//! Text with a row per call. It is parsed once, on opening.

use std::sync::Mutex;

use genotypes::CompactString;
use rayon::prelude::*;
use samples::Result;

use super::rows::Text;
use crate::{
    layout::Header,
    reader::in_order,
    scatter::{Numbering, Scatter, Scattered},
};

/// Rows per piece of parallel work.
const ROWS: usize = 4096;

pub fn read(text: &Text, header: &Header<'_>) -> Result<Scattered> {
    let scatter = Scatter::new(header)?;
    let keys = [&scatter.sample_columns[..], &scatter.columns.variant.all()].concat();
    let slots = text.slots(&[scatter.columns.call], &keys);
    let of_sample = scatter.sample_columns.len();
    text.records()?.for_each(|mut records| {
        records.retain(|record| text.is_row(record));
        let pieces = records.par_chunks(ROWS).map(|records| {
            let mut tokens = vec![0; records.len()];
            let mut texts = vec![CompactString::default(); records.len() * keys.len()];
            let mut dosages = Vec::new();
            for (at, (&record, texts)) in records.iter().zip(texts.chunks_mut(keys.len())).enumerate() {
                let dosage = text.split(record, &slots, |_| &scatter.alphabet, &mut tokens[at..=at], texts)?;
                dosages.extend(dosage.first().map(|&(_, dosage)| (at, dosage)));
            }
            let rows = || texts.chunks(keys.len());
            let samples = numbers(&scatter.samples, rows().map(|row| &row[..of_sample]));
            let variants = numbers(&scatter.variants, rows().map(|row| &row[of_sample..]));
            scatter.put(&variants, &samples, &tokens, &dosages)
        });
        in_order(pieces).map(drop)
    })?;
    scatter.finish()
}

fn numbers<'a>(numbering: &Mutex<Numbering>, keys: impl Iterator<Item = &'a [CompactString]>) -> Vec<u32> {
    let mut numbering = numbering.lock().expect("no holder panics");
    keys.map(|key| numbering.number(key)).collect()
}
