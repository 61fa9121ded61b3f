//! The standardised genotypes of some variants as a matrix, whose products stream over the packed calls.
//!
//! The products are summed in integers, which is quick and gives the same bits whatever the threads, the instruction
//! set or the order of the samples.

use std::array::from_fn;

use fearless_simd::dispatch;
use genotypes::{Calls, Class, Cohort, Planes, VariantIndex};
use rayon::prelude::*;
use runtime::simd;
use search::having;

/// The vectors that are multiplied at once: a 512-bit vector of integers.
pub const WIDTH: usize = 16;
/// The words of samples, and the variants, that one task takes: few enough for the first-level cache.
const WORDS_PER_TASK: usize = 8;
const VARIANTS_PER_TASK: usize = 32;

/// One entry of each vector.
pub type Entries = [f64; WIDTH];
type Integers = [i32; WIDTH];
/// The entries of each sample of one word of a plane.
type WordRows = [Integers; 64];

/// A row for each sample and a column for each variant, of (copies − mean) / deviation. A missing call is 0.
pub struct Matrix<'a> {
    sizes: [usize; 2],
    columns: Vec<Standardised<'a>>,
}

struct Standardised<'a> {
    calls: Calls<'a>,
    mean: f64,
    deviation: f64,
}

impl<'a> Matrix<'a> {
    /// The variants are polymorphic.
    pub fn new(cohort: &'a Cohort, variants: &[VariantIndex]) -> Self {
        let column = |&index: &VariantIndex| {
            let [zero, one, two, missing] = cohort.member(index).counts.pooled().map(f64::from);
            let mean = (one + 2.0 * two) / (zero + one + two);
            let squares = one + 4.0 * two - mean * (one + 2.0 * two);
            Standardised {
                calls: cohort.calls(index),
                mean,
                deviation: (squares / (zero + one + two + missing)).sqrt(),
            }
        };
        Self { sizes: cohort.sizes(), columns: variants.iter().map(column).collect() }
    }

    pub fn variants(&self) -> usize {
        self.columns.len()
    }

    /// From entries for each variant to entries for each sample. Those are whole multiples of a power of two, so any
    /// sum of them is exact.
    pub fn times(&self, loadings: &[Entries]) -> Vec<Entries> {
        let per_copy = || loadings.iter().zip(&self.columns).map(|(row, of)| row.map(|value| value / of.deviation));
        let scales = filling_scales(per_copy());
        // What a variant adds for one copy, two copies and a missing call.
        let addends = per_copy().zip(&self.columns).map(|(row, column)| {
            [1.0, 2.0, column.mean].map(|copies| from_fn(|i| (row[i] * scales[i] * copies).round() as i32))
        });
        let addends: Vec<[Integers; 3]> = addends.collect();
        let centre: Integers = from_fn(|i| -addends.iter().map(|addend| addend[2][i]).sum::<i32>());
        let mut scores = Vec::with_capacity(self.sizes[0] + self.sizes[1]);
        for class in Class::BOTH {
            let size = self.sizes[class as usize];
            let mut rows = vec![[centre; 64]; size.div_ceil(64)];
            rows.par_chunks_mut(WORDS_PER_TASK).enumerate().for_each(|(task, rows)| {
                dispatch!(simd::level(), _ => self.add_scores(class, task * WORDS_PER_TASK, &addends, rows));
            });
            scores.extend(rows.as_flattened()[..size].iter().map(|row| from_fn(|i| f64::from(row[i]) / scales[i])));
        }
        scores
    }

    #[inline(always)]
    fn add_scores(&self, class: Class, first_word: usize, addends: &[[Integers; 3]], rows: &mut [WordRows]) {
        for (column, addends) in self.columns.iter().zip(addends) {
            let Planes { low, high } = column.calls.planes(class);
            for ((rows, &low), &high) in rows.iter_mut().zip(&low[first_word..]).zip(&high[first_word..]) {
                for (genotype, addend) in (1..).zip(addends) {
                    for sample in ones(having(low, high, genotype)) {
                        add(&mut rows[sample], addend);
                    }
                }
            }
        }
    }

    /// From entries for each sample to entries for each variant.
    pub fn transposed_times(&self, scores: &[Entries]) -> Vec<Entries> {
        let scales = filling_scales(scores.iter().copied());
        let mut total = [0; WIDTH];
        let (controls, cases) = scores.split_at(self.sizes[0]);
        let rows = [controls, cases].map(|scores| {
            let mut rows = vec![[[0; WIDTH]; 64]; scores.len().div_ceil(64)];
            for (row, score) in rows.as_flattened_mut().iter_mut().zip(scores) {
                *row = from_fn(|i| (score[i] * scales[i]).round() as i32);
                add(&mut total, row);
            }
            rows
        });
        let project = |columns: &[Standardised]| {
            let sums = dispatch!(simd::level(), _ => carrier_sums(columns, &rows));
            Vec::from_iter(columns.iter().zip(sums).map(|(column, sums)| -> Entries {
                let [one, two, missing] = sums.map(|sum| sum.map(f64::from));
                let centred = |i: usize| one[i] + 2.0 * two[i] - column.mean * (f64::from(total[i]) - missing[i]);
                from_fn(|i| centred(i) / (column.deviation * scales[i]))
            }))
        };
        self.columns.par_chunks(VARIANTS_PER_TASK).flat_map_iter(project).collect()
    }
}

/// For each variant, the sums of the rows of the samples with one copy, two copies and no call.
#[inline(always)]
fn carrier_sums(columns: &[Standardised], rows: &[Vec<WordRows>; 2]) -> Vec<[Integers; 3]> {
    let mut all = vec![[[0; WIDTH]; 3]; columns.len()];
    for class in Class::BOTH {
        for (rows, first_word) in rows[class as usize].chunks(WORDS_PER_TASK).zip((0..).step_by(WORDS_PER_TASK)) {
            for (column, kept) in columns.iter().zip(&mut all) {
                let Planes { low, high } = column.calls.planes(class);
                for (genotype, kept) in (1..).zip(kept) {
                    let mut sum = *kept;
                    for ((rows, &low), &high) in rows.iter().zip(&low[first_word..]).zip(&high[first_word..]) {
                        for sample in ones(having(low, high, genotype)) {
                            add(&mut sum, &rows[sample]);
                        }
                    }
                    *kept = sum;
                }
            }
        }
    }
    all
}

/// The places of a word's set bits.
#[inline(always)]
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

#[inline(always)]
fn add(sum: &mut Integers, addend: &Integers) {
    *sum = from_fn(|i| sum[i].wrapping_add(addend[i]));
}

/// For each vector, the power of two at which twice the sum of its magnitudes just fits an `i32`.
fn filling_scales(rows: impl Iterator<Item = Entries>) -> Entries {
    let sums = rows.fold([1e-30; WIDTH], |sums, row| from_fn(|i| sums[i] + row[i].abs()));
    sums.map(|sum| libm::exp2(libm::log2(1e9 / sum).floor()))
}

/// For each pair of vectors in one place, their dot product.
pub fn dots(left: &[Entries], right: &[Entries]) -> Entries {
    left.iter().zip(right).fold([0.0; WIDTH], |sums, (a, b)| from_fn(|i| sums[i] + a[i] * b[i]))
}
