//! PanelCounts sets of samples against panels.
//!
//! The members between the anchor and the partner split the samples into *strata*, one for each of their genotypes; a
//! pair has a single stratum. Each stratum is counted whole once. For each anchor only its carriers are counted, so the
//! work follows its rarer genotypes and not the cohort. A pivot's strata get the same saving: that of its commonest
//! genotype is what the others leave of the count without the pivot.

use fearless_simd::prelude::*;
use genotypes::{Cohort, VariantIndex};

use super::{
    lanes::{Floats, vectorized},
    lists::{Lists, STEP},
    panel::{Chunk, Panel, Slot, VECTORS},
    sum::{Sink, sum},
};
use crate::{having, masks::MISSING, space::Entry};

/// Of the controls, then of the cases.
pub(super) type ByClass<T> = [T; 2];
/// For one vector of partners, the samples in the low plane, the high plane and, with missing calls, both.
pub(super) type ByPlane<S, const P: usize> = [Floats<S>; P];

/// A set of samples for each chunk and stratum, a bit to a sample.
#[derive(Default)]
pub(super) struct Strata {
    count: usize,
    words: Vec<Vec<u64>>,
    /// The last member's genotype whose strata are known to be empty.
    empty: Option<usize>,
}

impl Strata {
    /// The first member varies slowest. A sample that misses a call is in no stratum.
    pub fn new(cohort: &Cohort, chunks: &[Chunk], members: &[VariantIndex]) -> Self {
        let everyone = |chunk: &Chunk| {
            (1..=chunk.words.len()).map(|words| !0 >> (64 * words).saturating_sub(chunk.samples)).collect()
        };
        let whole = Self { count: 1, words: chunks.iter().map(everyone).collect(), empty: None };
        members.iter().fold(whole, |strata, &member| strata.split(cohort, chunks, member, [0, 1, 2]))
    }

    /// Splits each stratum by a pivot, whose missing calls take the place of its commonest genotype.
    pub fn with_pivot(&self, cohort: &Cohort, chunks: &[Chunk], pivot: &Entry, has_missing: bool) -> Self {
        let genotypes = [0, 1, 2].map(|genotype| if genotype == pivot.base { MISSING } else { genotype });
        let empty = (!has_missing).then_some(pivot.base.into());
        Self { empty, ..self.split(cohort, chunks, pivot.index, genotypes) }
    }

    fn split(&self, cohort: &Cohort, chunks: &[Chunk], member: VariantIndex, genotypes: [u8; 3]) -> Self {
        let split = |(chunk, words): (&Chunk, &Vec<u64>)| {
            let [low, high] = chunk.planes(cohort, member);
            let mut parts = Vec::with_capacity(3 * words.len());
            for stratum in words.chunks(chunk.words.len().max(1)) {
                for genotype in genotypes {
                    parts.extend(
                        stratum.iter().enumerate().map(|(word, bits)| bits & having(low[word], high[word], genotype)),
                    );
                }
            }
            parts
        };
        Self { count: 3 * self.count, words: chunks.iter().zip(&self.words).map(split).collect(), empty: None }
    }
}

/// Sets of samples to count, each listed chunk by chunk.
#[derive(Default)]
pub(super) struct Sets {
    lists: Lists,
    /// The controls and cases of each set.
    pub sizes: Vec<ByClass<f32>>,
    bits: Vec<u64>,
    /// As in the strata that they come from.
    empty: Option<usize>,
}

impl Sets {
    /// Lists the strata themselves.
    pub fn fill_with_strata<S: Simd>(&mut self, simd: S, chunks: &[Chunk], strata: &Strata) {
        self.reset(strata, 1);
        vectorized!(simd, {
            for (chunk, words) in chunks.iter().zip(&strata.words) {
                self.bits.clear();
                self.bits.resize(chunk.words.len(), !0);
                self.push_strata(simd, chunk, words, 0, strata.count);
            }
        });
    }

    /// Lists the samples with each of these genotypes of a variant, and within each, in each stratum.
    pub fn fill_with_carriers<S: Simd>(
        &mut self,
        simd: S,
        (cohort, chunks, strata): (&Cohort, &[Chunk], &Strata),
        variant: VariantIndex,
        genotypes: &[u8],
    ) {
        self.reset(strata, genotypes.len());
        vectorized!(simd, {
            for (chunk, words) in chunks.iter().zip(&strata.words) {
                let [low, high] = chunk.planes(cohort, variant);
                self.bits.resize(chunk.words.len(), 0);
                for (at, &genotype) in genotypes.iter().enumerate() {
                    for (word, bits) in self.bits.iter_mut().enumerate() {
                        *bits = having(low[word], high[word], genotype);
                    }
                    self.push_strata(simd, chunk, words, at * strata.count, strata.count);
                }
            }
        });
    }

    /// Gives the sets of a pivot's commonest genotype their true sizes, from the same sets without the pivot.
    pub fn restore(&mut self, pivot: &Entry, without: &Self) {
        for (sizes, whole) in self.sizes.as_chunks_mut::<3>().0.iter_mut().zip(&without.sizes) {
            sizes[usize::from(pivot.base)] = [0, 1].map(|at| whole[at] - sizes[0][at] - sizes[1][at] - sizes[2][at]);
        }
    }

    fn reset(&mut self, strata: &Strata, genotypes: usize) {
        self.lists.clear();
        self.sizes.clear();
        self.sizes.resize(genotypes * strata.count, [0.0; 2]);
        self.empty = strata.empty;
    }

    #[inline(always)]
    fn push_strata<S: Simd>(&mut self, simd: S, chunk: &Chunk, words: &[u64], first_set: usize, strata: usize) {
        for stratum in 0..strata {
            let bits = &self.bits[..if self.empty == Some(stratum % 3) { 0 } else { self.bits.len() }];
            let length = self.lists.push(simd, bits, &words[stratum * self.bits.len()..][..bits.len()]);
            self.sizes[first_set + stratum][chunk.class as usize] += length as f32;
        }
    }
}

/// How some [`Sets`] fall on one panel: for each vector, set and class, the samples in each plane.
pub(super) struct PanelCounts<S: Simd, const P: usize> {
    counts: Vec<ByClass<ByPlane<S, P>>>,
}

impl<S: Simd, const P: usize> PanelCounts<S, P> {
    /// With room for this many sets.
    pub fn new(simd: S, sets: usize) -> Self {
        Self { counts: vec![[[Floats::all(simd, 0.0); P]; 2]; VECTORS * sets] }
    }

    /// PanelCounts one chunk, from this slot of the panel on. A class's chunks are counted in order.
    pub fn add_chunk(&mut self, simd: S, sets: &Sets, chunks: &[Chunk], chunk: usize, panel: &Panel<S>, slot: Slot) {
        let rows = &panel.rows[chunk];
        let Chunk { class, words, .. } = &chunks[chunk];
        assert!(rows.len() > 64 * words.len() && words.len() < 64);
        let count = sets.sizes.len();
        vectorized!(simd, {
            let mut carries = [[S::u32s::splat(simd, 0); P]; STEP];
            for set in 0..count {
                if sets.empty == Some(set % 3) {
                    continue;
                }
                let counts = &mut self.counts.as_flattened_mut()[2 * set + *class as usize..];
                let sink = Sink { counts, stride: 2 * count, from: slot.vector, adds: words.start > 0 };
                // SAFETY: the list numbers bits of this chunk's words from 1, and `rows` has a row for each.
                unsafe { sum(rows, sets.lists.get(chunk * count + set), &mut carries, sink) }
            }
        });
    }

    /// As [`Sets::restore`], for the counts of one vector, of which `without` has `sets`.
    #[inline(always)]
    pub fn restore(&mut self, pivot: &Entry, without: &Self, vector: usize, sets: usize) {
        let threes = self.counts[3 * vector * sets..][..3 * sets].as_chunks_mut::<3>().0;
        let base = usize::from(pivot.base);
        let [first, second, _] = pivot.counted_genotypes().map(usize::from);
        for (three, whole) in threes.iter_mut().zip(without.of_vector(vector, sets)) {
            for class in 0..2 {
                for plane in 0..P {
                    let rest = whole[class][plane] - three[first][class][plane] - three[second][class][plane];
                    let count = &mut three[base][class][plane];
                    *count = if P == 3 { rest - *count } else { rest };
                }
            }
        }
    }

    #[inline(always)]
    pub fn of_vector(&self, vector: usize, sets: usize) -> &[ByClass<ByPlane<S, P>>] {
        &self.counts[vector * sets..][..sets]
    }
}
