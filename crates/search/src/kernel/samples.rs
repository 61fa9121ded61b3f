//! The order in which the kernel takes the samples: by class and, with a response, from the highest level down.

use std::ops::Range;

use genotypes::{Class, Cohort, Planes, VariantIndex};

use super::Shape;
use crate::{Goal, having, masks::MISSING};

/// The most samples in a chunk. Its counts have twelve digits, and one sheet's rows for it stay in the second-level cache.
const CHUNK_SAMPLES: usize = 63 * 64;
/// A chunk's levels above its lowest sum to no more than this.
const CHUNK_LEVELS: i64 = u16::MAX as i64;

/// Consecutive samples of one class.
#[derive(Debug)]
pub(super) struct Chunk {
    pub class: Class,
    pub is_first_of_class: bool,
    /// Its rows in a sheet: one of zeros to pad lists with, then one for each sample.
    pub rows: Range<usize>,
    pub rungs: Vec<Rung>,
}

/// A chunk's samples of one level.
#[derive(Debug)]
pub(super) struct Rung {
    pub level: i32,
    /// Its own words in a set of samples.
    pub words: Range<usize>,
    /// Within the chunk.
    pub first_row: u16,
}

pub(crate) struct Samples<'a> {
    pub cohort: &'a Cohort,
    pub(super) chunks: Vec<Chunk>,
    /// The set of all samples.
    pub(super) everyone: Vec<u64>,
    /// For each sample in cohort order, its row in a sheet and its bit in a set.
    pub(super) rows: Vec<u32>,
    bits: Vec<u32>,
    /// With a response, each sample's square in steps, and their sum.
    pub squares: Vec<f32>,
    pub(super) all_squares: f64,
    #[cfg(test)]
    pub levels: Vec<i32>,
}

impl<'a> Samples<'a> {
    pub fn new(cohort: &'a Cohort, goal: &Goal, shape: Shape) -> Self {
        let size = shape.samples();
        let needs_response = goal.scores.iter().any(|score| score.needs_response());
        assert_eq!(shape.has_levels, needs_response, "the plan was made for the goal's scores");
        let (levels, squares) = match shape.has_levels {
            true => goal.response.as_ref().expect("the scores need a response").levels(shape.step()),
            false => (vec![0; size], Vec::new()),
        };
        assert_eq!(levels.len(), size, "the response has a value for each sample");
        let all_squares = squares.iter().copied().map(f64::from).sum();
        let mut samples = Self {
            cohort,
            chunks: Vec::new(),
            everyone: Vec::new(),
            rows: vec![0; size],
            bits: vec![0; size],
            squares,
            all_squares,
            #[cfg(test)]
            levels: levels.clone(),
        };
        for (class, range) in Class::BOTH.into_iter().zip([0..shape.sizes[0], shape.sizes[0]..size]) {
            let mut sorted = Vec::from_iter(range);
            sorted.sort_by_key(|&sample| -levels[sample]);
            let mut left = &sorted[..];
            while let Some(chunk) = left.split_off(..next_chunk(left, &levels)).filter(|chunk| !chunk.is_empty()) {
                samples.push_chunk(class, chunk, &levels);
            }
        }
        samples
    }

    /// Writes the set of samples with a genotype. It may also hold bits that are no sample's.
    #[inline(always)]
    pub(super) fn having(&self, variant: VariantIndex, genotype: u8, set: &mut [u64]) {
        if !self.squares.is_empty() {
            set.fill(0);
            return self.for_each_having(variant, genotype, |sample| {
                let bit = self.bits[sample] as usize;
                set[bit / 64] |= 1 << (bit % 64);
            });
        }
        // Without levels, the cohort's own words are in order.
        let calls = self.cohort.calls(variant);
        let (controls, cases) = set.split_at_mut(self.cohort.sizes()[0].div_ceil(64));
        for (set, class) in [controls, cases].into_iter().zip(Class::BOTH) {
            let Planes { low, high } = calls.planes(class);
            for (word, (&low, &high)) in set.iter_mut().zip(low.iter().zip(high)) {
                *word = having(low, high, genotype);
            }
        }
    }

    /// The sum of the squares that a variant's missing calls take out of a table.
    pub(super) fn lost_squares(&self, variant: VariantIndex) -> f32 {
        let mut lost = 0.0;
        if !self.squares.is_empty() && self.cohort.member(variant).counts.missing() > 0 {
            self.for_each_having(variant, MISSING, |sample| lost += f64::from(self.squares[sample]));
        }
        lost as f32
    }

    #[inline(always)]
    fn for_each_having(&self, variant: VariantIndex, genotype: u8, mut visit: impl FnMut(usize)) {
        let calls = self.cohort.calls(variant);
        let mut first = 0;
        for (class, size) in Class::BOTH.into_iter().zip(self.cohort.sizes()) {
            let Planes { low, high } = calls.planes(class);
            for (word, (&low, &high)) in low.iter().zip(high).enumerate() {
                let mut bits = having(low, high, genotype) & first_bits(size - 64 * word);
                while bits != 0 {
                    visit(first + 64 * word + bits.trailing_zeros() as usize);
                    bits &= bits - 1;
                }
            }
            first += size;
        }
    }

    fn push_chunk(&mut self, class: Class, samples: &[usize], levels: &[i32]) {
        let start = self.chunks.last().map_or(0, |chunk| chunk.rows.end);
        let mut rungs = Vec::new();
        let mut row = 1;
        for alike in samples.chunk_by(|&a, &b| levels[a] == levels[b]) {
            let first_word = self.everyone.len();
            self.everyone.extend((0..alike.len()).step_by(64).map(|before| first_bits(alike.len() - before)));
            rungs.push(Rung { level: levels[alike[0]], words: first_word..self.everyone.len(), first_row: row as u16 });
            for (at, &sample) in alike.iter().enumerate() {
                self.rows[sample] = (start + row + at) as u32;
                self.bits[sample] = (64 * first_word + at) as u32;
            }
            row += alike.len();
        }
        let is_first_of_class = self.chunks.last().is_none_or(|chunk| chunk.class != class);
        self.chunks.push(Chunk { class, is_first_of_class, rows: start..start + row, rungs });
    }
}

/// How many of these samples the next chunk takes. Chunks are nearly equal, and of whole words where levels allow.
fn next_chunk(sorted: &[usize], levels: &[i32]) -> usize {
    let chunks = sorted.len().div_ceil(CHUNK_SAMPLES).max(1);
    let most = sorted.len().div_ceil(chunks).next_multiple_of(64);
    let mut sum = 0;
    let fits = |&(count, &sample): &(i64, &usize)| {
        sum += i64::from(levels[sample]);
        sum - count * i64::from(levels[sample]) <= CHUNK_LEVELS
    };
    (1..).zip(sorted).take(most).take_while(fits).count()
}

/// A word with this many bits, or all.
fn first_bits(count: usize) -> u64 {
    !0 >> 64usize.saturating_sub(count)
}
