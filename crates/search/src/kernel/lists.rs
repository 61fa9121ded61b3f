//! Lists of samples, as the rows of a chunk to add up.

use std::ops::Range;

use fearless_simd::{mask8x64, mask16x8, prelude::*, u8x64, u16x8};

use super::samples::Chunk;

/// A list is padded with the row of zeros to a multiple of this.
pub(super) const STEP: usize = 16;
/// With levels, each of its runs is padded to a multiple of this instead.
pub(super) const RUN_STEP: usize = 8;
/// Room past a list for its padding, and for a whole vector to be stored at its last entry.
const SPARE: usize = 32;

/// A list's samples of one level.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// Its padded rows, in units of [`RUN_STEP`].
    pub steps: u16,
    /// How far below it the next run's level lies.
    pub drop: u16,
}

pub(super) struct RowList<'a> {
    /// With the padding.
    pub rows: &'a [u16],
    pub length: usize,
    pub runs: &'a [Run],
    /// The last run's level, and the sum of the samples' levels above it.
    pub floor: i32,
    pub above_floor: usize,
}

struct Span {
    rows: Range<usize>,
    length: usize,
    runs: Range<usize>,
    floor: i32,
    above_floor: usize,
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
        self.runs.clear();
        self.spans.clear();
    }

    #[inline(always)]
    pub fn get(&self, list: usize) -> RowList<'_> {
        let Span { ref rows, length, ref runs, floor, above_floor } = self.spans[list];
        RowList { rows: &self.rows[rows.clone()], length, runs: &self.runs[runs.clone()], floor, above_floor }
    }

    /// Adds the list of a chunk's samples in both sets, and returns its length and the sum of its levels.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, chunk: &Chunk, sets: [&[u64]; 2], has_levels: bool) -> (usize, i32) {
        let start = self.spans.last().map_or(0, |span| span.rows.end);
        let runs = self.runs.len()..self.runs.len();
        let mut span = Span { rows: start..start, length: 0, runs, floor: 0, above_floor: 0 };
        for rung in &chunk.rungs {
            let rows = room(&mut self.rows, span.rows.end, 64 * rung.words.len() + SPARE);
            let length = list(simd, &sets[0][rung.words.clone()], &sets[1][rung.words.clone()], rung.first_row, rows);
            rows[length..length + STEP].fill(0);
            span.rows.end += if has_levels { length.next_multiple_of(RUN_STEP) } else { length.next_multiple_of(STEP) };
            if has_levels && length > 0 {
                if let Some(previous) = self.runs[span.runs.clone()].last_mut() {
                    previous.drop = (span.floor - rung.level) as u16;
                    span.above_floor += span.length * usize::from(previous.drop);
                }
                self.runs.push(Run { steps: length.div_ceil(RUN_STEP) as u16, drop: 0 });
                span.runs.end += 1;
                span.floor = rung.level;
            }
            span.length += length;
        }
        let sums = (span.length, span.floor * span.length as i32 + span.above_floor as i32);
        self.spans.push(span);
        sums
    }
}

#[inline(always)]
fn room(rows: &mut Vec<u16>, start: usize, length: usize) -> &mut [u16] {
    if rows.len() < start + length {
        let roomier = (start + length) * 9 / 8;
        rows.reserve_exact(roomier - rows.len());
        rows.resize(roomier, 0);
    }
    &mut rows[start..start + length]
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
