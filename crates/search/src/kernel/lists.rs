//! Lists of samples, as the rows of a chunk to add up.

use std::ops::Range;

use fearless_simd::{mask8x64, mask16x8, prelude::*, u8x64, u16x8};

/// Lists are padded with the row of zeros to a multiple of this.
pub(super) const STEP: usize = 16;
/// Room past a list for its padding, and for a whole vector to be stored at its last entry.
const SPARE: usize = 32;

/// Many lists, end to end.
#[derive(Default)]
pub(super) struct Lists {
    rows: Vec<u16>,
    /// Each list's rows, without the padding.
    spans: Vec<Range<usize>>,
}

impl Lists {
    pub fn clear(&mut self) {
        self.spans.clear();
    }

    /// The padded rows of a list, and its length.
    #[inline(always)]
    pub fn get(&self, list: usize) -> (&[[u16; STEP]], usize) {
        let span = &self.spans[list];
        (self.rows[span.start..span.end.next_multiple_of(STEP)].as_chunks().0, span.len())
    }

    /// Adds the list of the samples in both sets, whose rows count from 1, and returns its length. The sets have
    /// at most 64 words.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, first: &[u64], second: &[u64]) -> usize {
        let start = self.spans.last().map_or(0, |span| span.end.next_multiple_of(STEP));
        let room = start + 64 * first.len() + SPARE;
        if self.rows.len() < room {
            let roomier = room + room / 8;
            self.rows.reserve_exact(roomier - self.rows.len());
            self.rows.resize(roomier, 0);
        }
        let rows = &mut self.rows[start..room];
        let length =
            first.iter().zip(second).map(|(first, second)| (first & second).count_ones() as usize).sum::<usize>();
        // Only AVX-512 compresses a whole vector at once.
        match S::u8s::LEN {
            _ if length * S::u16s::LEN.max(16) <= 8 * first.len() => list_sparse(first, second, rows),
            64 => list_by_words(simd, first, second, rows),
            _ => list_by_bytes(simd, first, second, rows),
        }
        rows[length..length + STEP].fill(0);
        self.spans.push(start..start + length);
        length
    }
}

#[inline(always)]
fn list_sparse(first: &[u64], second: &[u64], rows: &mut [u16]) {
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
            rows[length] = (1 + 64 * word as u32 + both.trailing_zeros()) as u16;
            length += 1;
            both &= both - 1;
        }
        occupied &= occupied - 1;
    }
}

#[inline(always)]
fn list_by_words<S: Simd>(simd: S, first: &[u64], second: &[u64], rows: &mut [u16]) {
    let bits = u8x64::from_fn(simd, |lane| lane as u8);
    let mut length = 0;
    for (word, (first, second)) in first.iter().zip(second).enumerate() {
        let (low, high) = bits.compress(mask8x64::from_bitmask(simd, first & second)).widen();
        let count = (first & second).count_ones() as usize;
        let offset = 1 + 64 * word as u16;
        (low + offset).store_slice(&mut rows[length..length + 32]);
        if count > 32 {
            (high + offset).store_slice(&mut rows[length + 32..length + 64]);
        }
        length += count;
    }
}

#[inline(always)]
fn list_by_bytes<S: Simd>(simd: S, first: &[u64], second: &[u64], rows: &mut [u16]) {
    let mut numbers = u16x8::from_fn(simd, |lane| 1 + lane as u16);
    let mut length = 0;
    for (first, second) in first.iter().zip(second) {
        for chosen in (first & second).to_le_bytes() {
            numbers.compress(mask16x8::from_bitmask(simd, chosen.into())).store_slice(&mut rows[length..length + 8]);
            length += chosen.count_ones() as usize;
            numbers += 8;
        }
    }
}
