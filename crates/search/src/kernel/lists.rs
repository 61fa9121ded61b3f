//! Lists of samples, as the rows of a chunk to add up.

use std::ops::Range;

use fearless_simd::{mask8x64, mask16x8, prelude::*, u8x64, u16x8};

use super::samples::Chunk;

/// A list is padded with the row of zeros to a multiple of this.
pub(super) const STEP: usize = 16;
/// With levels, each of its runs is padded to a multiple of this instead.
pub(super) const RUN_STEP: usize = 8;
/// Room past a list for a whole word of rows to be stored at its last entry.
const SPARE: usize = 64;

/// A list's samples of one level.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    /// Its padded rows, in units of [`RUN_STEP`].
    pub steps: u32,
    pub level: i32,
}

pub(super) struct RowList<'a> {
    /// With the padding.
    pub rows: &'a [u16],
    pub runs: &'a [Run],
    pub totals: Totals,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub samples: usize,
    pub levels: i32,
}

#[derive(Clone, Default)]
struct Span {
    rows: Range<usize>,
    runs: Range<usize>,
    totals: Totals,
}

/// Many lists, end to end.
#[derive(Default)]
pub(super) struct Lists {
    rows: Vec<u16>,
    runs: Vec<Run>,
    spans: Vec<Span>,
}

impl Lists {
    pub fn clear(&mut self) {
        self.spans.clear();
    }

    #[inline(always)]
    pub fn get(&self, list: usize) -> RowList<'_> {
        let Span { rows, runs, totals } = self.spans[list].clone();
        RowList { rows: &self.rows[rows], runs: &self.runs[runs], totals }
    }

    /// Adds the list of a chunk's samples in both sets, padding each run to a multiple of `step`, a power of two.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, chunk: &Chunk, [first, second]: [&[u64]; 2], step: usize) -> Totals {
        let before = self.spans.last().cloned().unwrap_or_default();
        let rows = room(&mut self.rows, before.rows.end, chunk.rows.len() + step * chunk.rungs.len() + SPARE);
        let runs = room(&mut self.runs, before.runs.end, chunk.rungs.len());
        let mut totals = Totals::default();
        let mut padded = 0;
        let mut occupied = 0;
        for rung in &chunk.rungs {
            let rows = &mut rows[padded..];
            let length = list(simd, &first[rung.words.clone()], &second[rung.words.clone()], rung.first_row, rows);
            rows[length..length + STEP].fill(0);
            let with_padding = (length + step - 1) & !(step - 1);
            // An empty run is overwritten by the next, which costs less than a branch.
            runs[occupied] = Run { steps: (with_padding / RUN_STEP) as u32, level: rung.level };
            occupied += usize::from(length > 0);
            padded += with_padding;
            totals.samples += length;
            totals.levels += length as i32 * rung.level;
        }
        let rows = before.rows.end..before.rows.end + padded;
        self.spans.push(Span { rows, runs: before.runs.end..before.runs.end + occupied, totals });
        totals
    }
}

#[inline(always)]
fn room<T: Clone + Default>(items: &mut Vec<T>, start: usize, length: usize) -> &mut [T] {
    if items.len() < start + length {
        let roomier = (start + length) * 9 / 8;
        items.reserve_exact(roomier - items.len());
        items.resize(roomier, T::default());
    }
    &mut items[start..start + length]
}

/// Writes the rows of the samples in both sets, which have at most 64 words, and returns how many there are.
#[inline(always)]
fn list<S: Simd>(simd: S, first: &[u64], second: &[u64], first_row: u16, rows: &mut [u16]) -> usize {
    // Only AVX-512 compresses a whole word at once.
    if S::u8s::LEN == 64 {
        return list_by_words(simd, first, second, first_row, rows);
    }
    let length = first.iter().zip(second).map(|(first, second)| (first & second).count_ones() as usize).sum::<usize>();
    match length <= 2 * first.len() {
        true => list_sparse(first, second, first_row, rows),
        false => list_by_bytes(simd, first, second, first_row, rows),
    }
    length
}

#[inline(always)]
fn list_sparse(first: &[u64], second: &[u64], first_row: u16, rows: &mut [u16]) {
    // A bit for each word with a sample.
    let mut occupied = 0;
    for (word, (first, second)) in first.iter().zip(second).enumerate() {
        occupied |= u64::from(first & second != 0) << word;
    }
    let mut length = 0;
    while occupied != 0 {
        let word = occupied.trailing_zeros() as usize;
        let mut both = first[word] & second[word];
        while both != 0 {
            rows[length] = first_row + (64 * word as u32 + both.trailing_zeros()) as u16;
            length += 1;
            both &= both - 1;
        }
        occupied &= occupied - 1;
    }
}

#[inline(always)]
fn list_by_words<S: Simd>(simd: S, first: &[u64], second: &[u64], first_row: u16, rows: &mut [u16]) -> usize {
    let bits = u8x64::from_fn(simd, |lane| lane as u8);
    let mut length = 0;
    for (word, (first, second)) in first.iter().zip(second).enumerate() {
        let (low, high) = bits.compress(mask8x64::from_bitmask(simd, first & second)).widen();
        let count = (first & second).count_ones() as usize;
        let offset = first_row + 64 * word as u16;
        (low + offset).store_slice(&mut rows[length..length + 32]);
        if count > 32 {
            (high + offset).store_slice(&mut rows[length + 32..length + 64]);
        }
        length += count;
    }
    length
}

#[inline(always)]
fn list_by_bytes<S: Simd>(simd: S, first: &[u64], second: &[u64], first_row: u16, rows: &mut [u16]) {
    let mut numbers = u16x8::from_fn(simd, |lane| first_row + lane as u16);
    let mut length = 0;
    for (first, second) in first.iter().zip(second) {
        for chosen in (first & second).to_le_bytes() {
            numbers.compress(mask16x8::from_bitmask(simd, chosen.into())).store_slice(&mut rows[length..length + 8]);
            length += chosen.count_ones() as usize;
            numbers += 8;
        }
    }
}
