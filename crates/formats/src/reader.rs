//! What each format implements, and the pass over a file that all of them share.

use std::{borrow::Cow, ops::Range};

use genotypes::{Variant, VariantIndex, row_bytes};
use rayon::prelude::*;
use samples::{Error, Roster};

use crate::{
    calls::Rules,
    records::{Record, Records},
    source::Wanted,
};

/// About how many bytes of packed rows go into one block.
const BLOCK_BYTES: usize = 4 << 20;

/// One open genotype file, or the files of one table.
pub trait Reader: Send + Sync {
    /// The cohort takes all but the path and the samples out of it.
    fn roster(&mut self) -> &mut Roster;

    /// Where the format tells it without a pass.
    fn variant_count(&self) -> Option<usize> {
        None
    }

    /// Emits the wanted variants in order, and returns how many variants there are in all.
    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop>;

    /// Called now and then during a pass, to [release](samples::file::Mapped::release) what the reader has mapped.
    fn release(&self) {}
}

/// Why a pass ended before the end of its file.
#[derive(Debug)]
pub enum Stop {
    /// The caller has all that it wants.
    Satisfied,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Which of one reader's variants, counted from its first, are wanted.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub wanted: Wanted<'a>,
    /// The index in the cohort of the reader's first variant.
    pub offset: usize,
}

impl Selection<'_> {
    /// The wanted variants within `range`.
    pub fn within(&self, range: Range<usize>) -> Vec<usize> {
        let Wanted::Only(indices) = self.wanted else { return range.collect() };
        let local = |index: &VariantIndex| index.0 as usize - self.offset;
        let from = indices.partition_point(|index| (index.0 as usize) < self.offset + range.start);
        indices[from..].iter().map(local).take_while(|&variant| variant < range.end).collect()
    }

    /// Whether no variant from `variant` on is wanted, in this file or a later one.
    pub fn ends_before(&self, variant: usize) -> bool {
        matches!(self.wanted, Wanted::Only(indices) if indices.last().is_none_or(|last| (last.0 as usize) < self.offset + variant))
    }
}

/// Takes the reader's index of a first variant, consecutive variants, and their packed rows.
pub type Sink<'a> = dyn FnMut(usize, Vec<Variant>, Cow<'_, [u8]>) -> Result<(), Stop> + Send + 'a;

/// One reading of one file.
pub struct Pass<'a> {
    pub selection: Selection<'a>,
    pub rules: &'a Rules,
    pub sink: &'a mut Sink<'a>,
}

/// Decoded variants, which need not be consecutive.
#[derive(Debug, Default)]
pub struct Batch<'a> {
    pub indices: Vec<usize>,
    pub variants: Vec<Variant>,
    pub rows: Cow<'a, [u8]>,
}

impl Pass<'_> {
    /// Sends each run of consecutive variants as a block.
    pub fn emit(&mut self, batch: Batch<'_>) -> Result<(), Stop> {
        let Batch { indices, variants, rows } = batch;
        let (Some(&first), Some(&last)) = (indices.first(), indices.last()) else { return Ok(()) };
        if last - first + 1 == indices.len() {
            return (self.sink)(first, variants, rows);
        }
        let length = rows.len() / indices.len();
        let (mut variants, mut rows) = (variants.into_iter(), &rows[..]);
        for run in indices.chunk_by(|a, b| a + 1 == *b) {
            let these = rows.split_off(..run.len() * length).expect("there is a row per variant");
            (self.sink)(run[0], variants.by_ref().take(run.len()).collect(), these.into())?;
        }
        Ok(())
    }

    /// Reads a file of `count` variants in any of which `decode` can start: it gets the wanted ones, a block at a time.
    pub fn by_index<'a>(
        &mut self,
        count: usize,
        per_block: usize,
        mut decode: impl FnMut(&[usize]) -> Result<(Vec<Variant>, Cow<'a, [u8]>), Error>,
    ) -> Result<usize, Stop> {
        let mut indices = Vec::new();
        for start in (0..count).step_by(per_block) {
            indices.extend(self.selection.within(start..count.min(start + per_block)));
            while indices.len() >= per_block || (start + per_block >= count && !indices.is_empty()) {
                let indices: Vec<usize> = indices.drain(..per_block.min(indices.len())).collect();
                let (variants, rows) = decode(&indices)?;
                self.emit(Batch { indices, variants, rows })?;
            }
        }
        Ok(count)
    }

    /// Reads a stream in which each record that `is_variant` is one. `decode` is as for [`decode_rows`].
    pub fn by_record<S: Default>(
        &mut self,
        records: Records,
        samples: usize,
        is_variant: impl Fn(&Record<'_>) -> bool + Sync,
        decode: impl Fn(&mut S, Record<'_>, &mut [u8]) -> Result<Variant, Error> + Sync,
    ) -> Result<usize, Stop> {
        let mut count = 0;
        records.for_each(|mut records| {
            if self.selection.ends_before(count) {
                return Err(Stop::Satisfied);
            }
            records.retain(&is_variant);
            let indices = self.selection.within(count..count + records.len());
            for indices in indices.chunks(block_variants(samples)) {
                let (variants, rows) =
                    decode_rows(indices, samples, |scratch, index, row| decode(scratch, records[index - count], row))?;
                self.emit(Batch { indices: indices.to_vec(), variants, rows })?;
            }
            count += records.len();
            Ok(())
        })?;
        Ok(count)
    }
}

/// Decodes variants in parallel. `decode` gets scratch space, an index, and the row to fill. Of several errors the
/// first in the file is returned, whatever the threads do.
pub fn decode_rows<S: Default>(
    indices: &[usize],
    samples: usize,
    decode: impl Fn(&mut S, usize, &mut [u8]) -> Result<Variant, Error> + Sync,
) -> Result<(Vec<Variant>, Cow<'static, [u8]>), Error> {
    let mut rows = vec![0; indices.len() * row_bytes(samples)];
    let work = rows.par_chunks_mut(row_bytes(samples)).zip(indices).with_min_len((1 << 16) / samples + 1);
    let variants = in_order(work.map_init(S::default, |scratch, (row, &index)| decode(scratch, index, row)))?;
    Ok((variants, rows.into()))
}

/// The results of parallel work, or its first error.
pub fn in_order<T: Send, E: Send>(work: impl ParallelIterator<Item = Result<T, E>>) -> Result<Vec<T>, E> {
    work.collect::<Vec<_>>().into_iter().collect()
}

/// The number of variants in a block.
pub fn block_variants(samples: usize) -> usize {
    (BLOCK_BYTES / row_bytes(samples).max(1)).clamp(16, 16_384)
}

/// Some rows of a packed matrix, borrowed if they are consecutive. `indices` ascend and are not empty.
pub fn chosen_rows<'a>(rows: &'a [u8], length: usize, indices: &[usize]) -> Cow<'a, [u8]> {
    let (first, last) = (indices[0], indices[indices.len() - 1]);
    if last - first + 1 == indices.len() {
        return rows[first * length..(last + 1) * length].into();
    }
    indices.iter().map(|index| &rows[index * length..][..length]).collect::<Vec<_>>().concat().into()
}
