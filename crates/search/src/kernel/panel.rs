//! Partners' calls, sample-major: a row is one sample's bits for a vector's worth of partners.

use std::ops::Range;

use fearless_simd::prelude::*;
use genotypes::{Class, Cohort, Planes};

use super::{
    Partner, Place,
    bits::transpose,
    lanes::{Floats, vectorized},
    samples::{Chunk, Samples},
};
use crate::having;

/// The vectors of lanes in a panel: one for each bit of a lane.
pub(super) const VECTORS: usize = 32;
/// The 64-sample words that are transposed at a time.
const BLOCK_WORDS: usize = 16;
/// Rows past a sheet's last, so that every bit of a set's last word stands for one.
const SPARE_ROWS: usize = 64;

/// The low and the high plane of one sample.
pub(super) type SampleRow<S> = [<S as Simd>::u32s; 2];

/// 32 samples' planes: first with a vector of partners in each entry, and once transposed with a sample in each.
type Square<S> = [[<S as Simd>::u32s; VECTORS]; 2];

/// A panel's column: one bit of one lane of its rows. Counted, it is that lane of the vector with the bit's number.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub vector: usize,
    pub lane: usize,
}

pub(super) struct Panel<S: Simd> {
    /// Its partners fill the last slots.
    pub places: Range<Place>,
    /// The calls of each partner's last member. With a lead there is a sheet for each of its genotypes, in which the
    /// samples with any other read as missing.
    pub sheets: Vec<Vec<SampleRow<S>>>,
    /// The squares of a response that each partner's missing calls take away, at most.
    pub lost_squares: [Floats<S>; VECTORS],
}

impl<S: Simd> Panel<S> {
    pub const WIDTH: usize = VECTORS * S::u32s::LEN;

    pub fn new(simd: S, samples: &Samples, partners: &[Partner], places: Range<Place>) -> Self {
        let partners = &partners[places.start.0..places.end.0];
        let mut panel = Self { places, sheets: Vec::new(), lost_squares: [Floats::all(simd, 0.0); VECTORS] };
        for genotype in 0..if partners[0].lead.is_some() { 3 } else { 1 } {
            panel.sheets.push(vectorized!(simd, Self::sheet(simd, samples, partners, genotype)));
        }
        for (Slot { vector, lane }, partner) in Self::slots(partners) {
            let lost = partner.members().map(|member| samples.lost_squares(member)).sum();
            panel.lost_squares[vector].0.as_mut_slice()[lane] = lost;
        }
        panel
    }

    /// The first slot of a partner at or after this place.
    pub fn slot_from(&self, place: Place) -> Slot {
        Self::slot(Self::WIDTH - self.places.end.0.saturating_sub(place.max(self.places.start).0))
    }

    pub fn place_of(&self, slot: Slot) -> Place {
        Place(self.places.end.0 + slot.vector * S::u32s::LEN + slot.lane - Self::WIDTH)
    }

    /// Asks for one of several parts of a chunk to be brought into the second-level cache.
    pub fn prefetch(&self, chunk: &Chunk, part: usize, parts: usize) {
        for sheet in &self.sheets {
            let rows = &sheet[chunk.rows.clone()];
            let _part = rows[rows.len() * part / parts..rows.len() * (part + 1) / parts].as_flattened();
            #[cfg(target_arch = "x86_64")]
            for line in _part.chunks(64 / size_of::<S::u32s>()) {
                use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
                // SAFETY: every x86-64 processor has SSE.
                unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) }
            }
        }
    }

    fn slot(column: usize) -> Slot {
        Slot { vector: column / S::u32s::LEN, lane: column % S::u32s::LEN }
    }

    fn slots(partners: &[Partner]) -> impl Iterator<Item = (Slot, &Partner)> {
        (Self::WIDTH - partners.len()..).map(Self::slot).zip(partners)
    }

    #[inline(always)]
    fn sheet(simd: S, samples: &Samples, partners: &[Partner], genotype: u8) -> Vec<SampleRow<S>> {
        let zero = S::u32s::splat(simd, 0);
        let mut sheet = vec![[zero; 2]; samples.chunks.last().map_or(0, |chunk| chunk.rows.end) + SPARE_ROWS];
        // One more than is needed: squares a whole page apart would evict each other from the cache.
        let mut squares = vec![([[zero; VECTORS]; 2], zero); 2 * BLOCK_WORDS];
        let (controls, cases) = samples.rows.split_at(samples.cohort.sizes()[0]);
        for (class, rows) in Class::BOTH.into_iter().zip([controls, cases]) {
            for (block, rows) in rows.chunks(64 * BLOCK_WORDS).enumerate() {
                let words = block * BLOCK_WORDS..block * BLOCK_WORDS + rows.len().div_ceil(64);
                for (slot, partner) in Self::slots(partners) {
                    Self::gather(samples.cohort, (class, words.clone()), partner, genotype, slot, &mut squares);
                }
                for ((square, _), rows) in squares.iter().zip(rows.chunks(VECTORS)) {
                    for (plane, mut bits) in square.iter().copied().enumerate() {
                        transpose::<S, VECTORS>(&mut bits);
                        for (&row, bits) in rows.iter().zip(bits) {
                            sheet[row as usize][plane] = bits;
                        }
                    }
                }
            }
        }
        sheet
    }

    /// Puts some words of one partner into its slot of the squares.
    #[inline(always)]
    fn gather(
        cohort: &Cohort,
        (class, words): (Class, Range<usize>),
        partner: &Partner,
        genotype: u8,
        slot: Slot,
        squares: &mut [(Square<S>, S::u32s)],
    ) {
        let last = cohort.calls(partner.last).planes(class);
        let lead = partner.lead.map(|lead| cohort.calls(lead).planes(class));
        for (halves, word) in squares.as_chunks_mut::<2>().0.iter_mut().zip(words) {
            let others = lead.map_or(0, |Planes { low, high }| !having(low[word], high[word], genotype));
            for (plane, bits) in [last.low[word] | others, last.high[word] | others].into_iter().enumerate() {
                halves[0].0[plane][slot.vector].as_mut_slice()[slot.lane] = bits as u32;
                halves[1].0[plane][slot.vector].as_mut_slice()[slot.lane] = (bits >> 32) as u32;
            }
        }
    }
}
