//! A row per variant and a column per sample. Windows of rows are read column by column and turned on their side.

use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;
use runtime::simd;

use super::{
    chunk::Entries,
    dataset::{Dataset, Group},
};
use crate::{
    Result,
    calls::{Alphabet, Token, token, transpose},
    layout::SampleColumns,
    reader::{Batch, Pass, Reader, Stop, Tally, block_variants, decode_rows, in_order},
    samples::Roster,
};

/// The memory of a window. A page that spans two windows is decompressed twice.
const WINDOW_BYTES: usize = 128 << 20;
/// Bytes per variant in one piece of parallel work.
const STRIP: usize = 32;

pub struct ByVariant {
    pub dataset: Dataset,
    pub columns: SampleColumns,
}

impl ByVariant {
    /// Calls per byte. Numbers are packed at once, but letters only when their whole variant is known.
    fn per_byte(&self) -> usize {
        if self.columns.has_letters { 1 } else { 4 }
    }

    /// The calls of some samples, with each variant's bytes together.
    fn strip(
        &self,
        group: &Group,
        rows: &Range<usize>,
        leaves: &[usize],
        alphabet: &Alphabet,
        tally: &Tally,
        scratch: &mut (Entries<Token>, Vec<u8>),
    ) -> Result<Vec<u8>> {
        let (tokens, lanes) = scratch;
        lanes.clear();
        lanes.resize(leaves.len().div_ceil(self.per_byte()) * rows.len(), 0);
        for (lane, leaves) in lanes.chunks_mut(rows.len()).zip(leaves.chunks(self.per_byte())) {
            for (&leaf, shift) in leaves.iter().zip([0, 2, 4, 6]) {
                tokens.values.clear();
                self.dataset.chunk(group, leaf)?.calls(rows.clone(), alphabet, tokens)?;
                let tokens = &mut tokens.values[..];
                dispatch!(simd::level(), _ => {
                    if !self.columns.has_letters {
                        token::settle(tokens, tally)?;
                    }
                    lane.iter_mut().zip(tokens).for_each(|(byte, token)| *byte |= *token << shift);
                    Ok(())
                })
                .map_err(|at: usize| self.dataset.not_a_genotype(group, leaf, rows.start + at, rows.start + at))?;
            }
        }
        let mut strip = vec![0; lanes.len()];
        transpose(lanes, rows.len(), &mut strip);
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
        let (leaves, tally, alphabet) = (&self.columns.genotypes, pass.tally, Alphabet::default());
        let (samples, bytes) = (leaves.len(), leaves.len().div_ceil(self.per_byte()));
        for group in &self.dataset.groups {
            let wanted = pass.selection.within(group.first..group.first + group.rows);
            if wanted.is_empty() {
                continue;
            }
            let described = self.dataset.variants(group, &self.columns.variant)?;
            let window = group.rows.div_ceil((group.rows * bytes).div_ceil(WINDOW_BYTES));
            for indices in wanted.chunk_by(|a, b| (a - group.first) / window == (b - group.first) / window) {
                let rows = indices[0] - group.first..indices[indices.len() - 1] - group.first + 1;
                let strips = in_order(
                    leaves.par_chunks(STRIP * self.per_byte()).map_init(Default::default, |scratch, leaves| {
                        self.strip(group, &rows, leaves, &alphabet, tally, scratch)
                    }),
                )?;
                for indices in indices.chunks(block_variants(samples)) {
                    let (variants, packed) = decode_rows(indices, samples, |tokens: &mut Vec<Token>, index, row| {
                        let at = index - group.first;
                        let mut variant = described[at].clone();
                        tokens.resize(bytes, 0);
                        let target = if self.columns.has_letters { &mut tokens[..] } else { &mut *row };
                        for (target, strip) in target.chunks_mut(STRIP).zip(&strips) {
                            target.copy_from_slice(&strip[(at - rows.start) * target.len()..][..target.len()]);
                        }
                        if self.columns.has_letters {
                            let wrong = |sample: usize| self.dataset.not_a_genotype(group, leaves[sample], at, at);
                            alphabet.pack(tokens, &mut variant, tally, row).map_err(wrong)?;
                        }
                        Ok(variant)
                    })?;
                    pass.emit(Batch { indices: indices.to_vec(), variants, rows: packed })?;
                }
            }
        }
        Ok(self.dataset.rows())
    }
}
