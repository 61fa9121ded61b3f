//! A row per variant and a column per sample. Windows of rows are read column by column and turned on their side.

use std::{ops::Range, sync::Mutex};

use fearless_simd::dispatch;
use rayon::prelude::*;
use runtime::simd;
use samples::{
    Result, Roster,
    columnar::{Dataset, Group},
};

use super::cells::{self, Cells};
use crate::{
    calls::{Alphabet, Moments, Rules, Token, transpose},
    layout::SampleColumns,
    reader::{Batch, Pass, Reader, Stop, block_variants, decode_rows, in_order},
};

/// The memory of a window. A page that spans two windows is decompressed twice.
const WINDOW_BYTES: usize = 128 << 20;
/// Bytes per variant in one piece of parallel work.
const STRIP: usize = 32;

pub struct ByVariant {
    dataset: Dataset,
    columns: SampleColumns,
    /// Calls per byte of a window. Numbers are packed at once, but letters only when their whole variant is known.
    per_byte: usize,
}

/// Some rows of a group, while they are read.
struct Window<'a> {
    group: &'a Group,
    rows: Range<usize>,
    alphabet: Alphabet,
    excesses: Mutex<Vec<Moments>>,
}

impl ByVariant {
    pub fn new(dataset: Dataset, columns: SampleColumns) -> Self {
        let has_text =
            dataset.groups.iter().any(|group| columns.genotypes.iter().any(|&at| dataset.is_text(group, at)));
        Self { dataset, columns, per_byte: if has_text { 1 } else { 4 } }
    }

    /// The calls of some samples, with each variant's bytes together.
    fn strip(&self, window: &Window<'_>, leaves: &[usize], rules: &Rules, cells: &mut Cells) -> Result<Vec<u8>> {
        let rows = window.rows.len();
        let mut lanes = vec![0; leaves.len().div_ceil(self.per_byte) * rows];
        let mut excesses = Vec::new();
        for (lane, leaves) in lanes.chunks_mut(rows).zip(leaves.chunks(self.per_byte)) {
            for (&leaf, shift) in leaves.iter().zip([0, 2, 4, 6]) {
                cells.clear();
                cells.read(
                    (&self.dataset, window.group, leaf),
                    window.rows.clone(),
                    &window.alphabet,
                    rules.threshold,
                )?;
                let tokens = &mut cells.tokens[..];
                dispatch!(simd::level(), _ => {
                    if self.per_byte > 1 {
                        rules.settle(tokens).expect("each number is a call");
                    }
                    lane.iter_mut().zip(tokens).for_each(|(byte, token)| *byte |= *token << shift);
                });
                for &(row, dosage) in &cells.dosages {
                    excesses.resize(rows, Moments::default());
                    excesses[row].add_excess(dosage, rules.threshold);
                }
            }
        }
        window
            .excesses
            .lock()
            .expect("no holder panics")
            .iter_mut()
            .zip(excesses)
            .for_each(|(all, own)| all.merge(own));
        let mut strip = vec![0; lanes.len()];
        transpose(&lanes, rows, &mut strip);
        Ok(strip)
    }
}

impl Reader for ByVariant {
    fn roster(&mut self) -> &mut Roster {
        &mut self.columns.roster
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.dataset.rows())
    }

    fn release(&self) {
        self.dataset.release();
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let SampleColumns { genotypes: leaves, roster, .. } = &self.columns;
        let rules = pass.rules;
        let bytes = leaves.len().div_ceil(self.per_byte);
        for group in &self.dataset.groups {
            let wanted = pass.selection.within(group.first..group.first + group.rows);
            if wanted.is_empty() {
                continue;
            }
            let described = cells::variants(&self.dataset, group, &self.columns.variant)?;
            let height = group.rows.div_ceil((group.rows * bytes).div_ceil(WINDOW_BYTES));
            for indices in wanted.chunk_by(|a, b| (a - group.first) / height == (b - group.first) / height) {
                let rows = indices[0] - group.first..indices[indices.len() - 1] - group.first + 1;
                let excesses = Mutex::new(vec![Moments::default(); rows.len()]);
                let window = Window { group, rows, alphabet: Alphabet::default(), excesses };
                let pieces = leaves.par_chunks(STRIP * self.per_byte);
                let strips =
                    in_order(pieces.map_init(Cells::default, |cells, own| self.strip(&window, own, rules, cells)))?;
                let excesses = window.excesses.into_inner().expect("no holder panics");
                for indices in indices.chunks(block_variants(leaves.len())) {
                    let (variants, rows) =
                        decode_rows(indices, leaves.len(), |tokens: &mut Vec<Token>, index, row| {
                            let mut variant = described[index - group.first].clone();
                            let at = index - group.first - window.rows.start;
                            tokens.resize(bytes, 0);
                            let target = if self.per_byte == 1 { &mut tokens[..] } else { &mut *row };
                            for (target, strip) in target.chunks_mut(STRIP).zip(&strips) {
                                target.copy_from_slice(&strip[at * target.len()..][..target.len()]);
                            }
                            if self.per_byte == 1 {
                                window.alphabet.pack(tokens, &mut variant, rules, roster, row)?;
                            }
                            excesses[at].rate(&mut variant, row, leaves.len());
                            Ok(variant)
                        })?;
                    pass.emit(Batch { indices: indices.to_vec(), variants, rows })?;
                }
            }
        }
        Ok(self.dataset.rows())
    }
}
