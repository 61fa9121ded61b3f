//! Partners' calls, sample-major: a row is one sample's bits for a vector's worth of variants.

use std::ops::Range;

use fearless_simd::prelude::*;
use genotypes::{Class, Cohort, Planes, VariantIndex};

use super::{Partner, Place, bits::transpose, lanes::vectorized};

/// The most 64-sample words in a chunk. One panel's rows for a chunk stay in the second-level cache.
const CHUNK_WORDS: usize = 32;
/// The vectors of lanes in a panel: one for each bit of a lane.
pub(super) const VECTORS: usize = 32;

/// Consecutive samples of one class.
#[derive(Clone, Debug)]
pub(super) struct Chunk {
    pub class: Class,
    pub words: Range<usize>,
    pub samples: usize,
}

impl Chunk {
    /// Cuts each class into chunks of nearly equal length.
    pub fn all(sizes: [usize; 2]) -> Vec<Self> {
        let of_class = |class: Class| {
            let size = sizes[class as usize];
            let words = sizes[class as usize].div_ceil(64);
            let count = words.div_ceil(CHUNK_WORDS).max(1);
            (0..count).map(move |at| {
                let words = at * words / count..(at + 1) * words / count;
                Self { class, samples: size.min(64 * words.end) - 64 * words.start, words }
            })
        };
        Class::BOTH.into_iter().flat_map(of_class).collect()
    }

    #[inline(always)]
    pub fn planes<'a>(&self, cohort: &'a Cohort, variant: VariantIndex) -> [&'a [u64]; 2] {
        let Planes { low, high } = cohort.calls(variant).planes(self.class);
        [&low[self.words.clone()], &high[self.words.clone()]]
    }
}

/// The low and the high plane of one sample.
pub(super) type SampleRow<S> = [<S as Simd>::u32s; 2];

/// A panel's column: one bit of one lane of its rows. Counted, it is that lane of the vector with the bit's number.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub vector: usize,
    pub lane: usize,
}

pub(super) struct Panel<S: Simd> {
    /// Its partners fill the last slots.
    pub places: Range<Place>,
    /// For each chunk, a row of zeros to pad lists with, then a row for each sample.
    pub rows: Vec<Vec<SampleRow<S>>>,
}

impl<S: Simd> Panel<S> {
    pub const WIDTH: usize = VECTORS * S::u32s::LEN;

    pub fn new(simd: S, cohort: &Cohort, chunks: &[Chunk], partners: &[Partner], places: Range<Place>) -> Self {
        let own = &partners[places.start.0..places.end.0];
        let rows = |chunk| vectorized!(simd, Self::rows(simd, cohort, chunk, own));
        Self { rows: chunks.iter().map(rows).collect(), places }
    }

    /// The first slot of a partner at or after this place.
    pub fn slot_from(&self, place: Place) -> Slot {
        let column = Self::WIDTH - self.places.end.0.saturating_sub(place.max(self.places.start).0);
        Slot { vector: column / S::u32s::LEN, lane: column % S::u32s::LEN }
    }

    pub fn place_of(&self, slot: Slot) -> Place {
        Place(self.places.end.0 + slot.vector * S::u32s::LEN + slot.lane - Self::WIDTH)
    }

    /// Asks for one of several parts of a chunk to be brought into the second-level cache.
    pub fn prefetch(&self, chunk: usize, part: usize, parts: usize) {
        let rows = &self.rows[chunk];
        let _part = rows[rows.len() * part / parts..rows.len() * (part + 1) / parts].as_flattened();
        #[cfg(target_arch = "x86_64")]
        for line in _part.chunks(64 / size_of::<S::u32s>()) {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            // SAFETY: every x86-64 processor has SSE.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) }
        }
    }

    #[inline(always)]
    fn rows(simd: S, cohort: &Cohort, chunk: &Chunk, partners: &[VariantIndex]) -> Vec<SampleRow<S>> {
        let zero = S::u32s::splat(simd, 0);
        let mut rows = vec![[zero; 2]; 1 + 64 * chunk.words.len()];
        let (squares, _) = rows[1..].as_chunks_mut::<VECTORS>();
        let first_slot = Self::WIDTH - partners.len();
        for vector in first_slot / S::u32s::LEN..VECTORS {
            // Gathered here first, since squares lie a whole page apart and would evict each other from the cache.
            let mut halves = [[[zero; 2]; 2]; CHUNK_WORDS];
            for slot in first_slot.max(vector * S::u32s::LEN)..(vector + 1) * S::u32s::LEN {
                for (plane, words) in chunk.planes(cohort, partners[slot - first_slot]).into_iter().enumerate() {
                    for ([first, second], word) in halves.iter_mut().zip(words) {
                        first[plane].as_mut_slice()[slot % S::u32s::LEN] = *word as u32;
                        second[plane].as_mut_slice()[slot % S::u32s::LEN] = (word >> 32) as u32;
                    }
                }
            }
            for (square, half) in squares.iter_mut().zip(halves.as_flattened()) {
                square[vector] = *half;
            }
        }
        for square in squares {
            for plane in 0..2 {
                let mut bits = [zero; VECTORS];
                for (bits, row) in bits.iter_mut().zip(&*square) {
                    *bits = row[plane];
                }
                transpose::<S, VECTORS>(&mut bits);
                for (bits, row) in bits.into_iter().zip(&mut *square) {
                    row[plane] = bits;
                }
            }
        }
        rows
    }
}
