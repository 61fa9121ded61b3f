//! Principal components of the standardised genotypes, by randomised subspace iteration.
//!
//! Each round streams over the packed calls twice. The products are summed in integers, which is quick and gives the
//! same bits whatever the threads, the instruction set or the order of the samples.

use std::array::from_fn;

use fearless_simd::dispatch;
use genotypes::{Calls, Class, Cohort, Planes, VariantIndex};
use nalgebra::SMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use runtime::simd;

use crate::{Context, Result};

/// The vectors iterated, of which the last few only speed up the first.
const WIDTH: usize = 16;
const ROUNDS: usize = 7;
/// The words of samples that one task sums into: few enough for the first-level cache.
const WORDS_PER_TASK: usize = 8;

type Floats = [f64; WIDTH];
type Integers = [i32; WIDTH];
/// A row for each sample of one word of a plane.
type WordRows = [Integers; 64];

/// The matrix of (copies − mean) / deviation, in which a missing call is 0.
struct Matrix<'a> {
    sizes: [usize; 2],
    /// Each variant's calls, mean and deviation.
    variants: Vec<(Calls<'a>, f64, f64)>,
}

/// The `count` leading components over these polymorphic variants: for each, a value per control and then per case.
pub fn leading(cohort: &Cohort, variants: &[VariantIndex], count: usize, context: &Context) -> Result<Vec<Vec<f64>>> {
    let standardised = variants.iter().map(|&index| {
        let frequency = cohort.member(index).counts.frequency().expect("the variant has calls");
        (cohort.calls(index), 2.0 * frequency, (2.0 * frequency * (1.0 - frequency)).sqrt())
    });
    let matrix = Matrix { sizes: cohort.sizes(), variants: standardised.collect() };
    let mut random = ChaCha8Rng::seed_from_u64(context.seed);
    let mut image: Vec<Floats> = variants.iter().map(|_| from_fn(|_| random.random_range(-1.0..1.0))).collect();
    let mut basis = Vec::new();
    context.progress.start("Computing principal components", Some(ROUNDS as u64));
    for _ in 0..ROUNDS {
        context.proceed()?;
        basis = orthonormal(image);
        let (scores, scales) = matrix.scores(&basis);
        image = matrix.loadings(scores, scales);
        context.progress.advance(1);
    }
    context.progress.finish();

    // Rayleigh-Ritz: the best vectors within the basis.
    let product = |a: usize, b: usize| basis.iter().zip(&image).map(|(left, right)| left[a] * right[b]).sum();
    let eigen = SMatrix::<f64, WIDTH, WIDTH>::from_fn(product).symmetric_eigen();
    let mut order: [usize; WIDTH] = from_fn(|i| i);
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let turn = |row: &Floats| order.map(|to| row.iter().zip(&eigen.eigenvectors.column(to)).map(|(a, b)| a * b).sum());
    let (scores, _) = matrix.scores(&image.iter().map(turn).collect::<Vec<_>>());
    let samples = || scores.iter().zip(matrix.sizes).flat_map(|(rows, size)| &rows.as_flattened()[..size]);
    Ok((0..count).map(|component| samples().map(|row| f64::from(row[component])).collect()).collect())
}

impl Matrix<'_> {
    /// Each class's samples projected on the `loadings`, and the factor by which each column was scaled.
    fn scores(&self, loadings: &[Floats]) -> ([Vec<WordRows>; 2], Floats) {
        let per_copy = || loadings.iter().zip(&self.variants).map(|(row, variant)| row.map(|value| value / variant.2));
        let scales = filling_scales(per_copy());
        // What a variant adds for one copy, two copies and a missing call.
        let addends = per_copy().zip(&self.variants).map(|(row, variant)| {
            [1.0, 2.0, variant.1].map(|copies| from_fn(|i| (row[i] * scales[i] * copies) as i32))
        });
        let addends: Vec<[Integers; 3]> = addends.collect();
        let centre: Integers = from_fn(|i| -addends.iter().map(|addend| addend[2][i]).sum::<i32>());
        let scores = Class::BOTH.map(|class| {
            let size = self.sizes[class as usize];
            let mut rows = vec![[centre; 64]; size.div_ceil(64)];
            rows.par_chunks_mut(WORDS_PER_TASK).enumerate().for_each(|(task, rows)| {
                dispatch!(simd::level(), _ => self.add_scores(class, task * WORDS_PER_TASK, &addends, rows));
            });
            rows.as_flattened_mut()[size..].fill([0; WIDTH]);
            rows
        });
        (scores, scales)
    }

    #[inline(always)]
    fn add_scores(&self, class: Class, first_word: usize, addends: &[[Integers; 3]], rows: &mut [WordRows]) {
        for (variant, addends) in self.variants.iter().zip(addends) {
            let Planes { low, high } = variant.0.planes(class);
            for ((rows, &low), &high) in rows.iter_mut().zip(&low[first_word..]).zip(&high[first_word..]) {
                for (samples, addend) in carriers(low, high).into_iter().zip(addends) {
                    for sample in ones(samples) {
                        add(&mut rows[sample], addend);
                    }
                }
            }
        }
    }

    /// Each variant projected on the `scores`, whose columns were multiplied by `scales`.
    fn loadings(&self, mut scores: [Vec<WordRows>; 2], scales: Floats) -> Vec<Floats> {
        let shrink = filling_scales(scores.iter().flatten().flatten().map(|row| row.map(f64::from)));
        let mut total = [0; WIDTH];
        for row in scores.iter_mut().flatten().flatten() {
            *row = from_fn(|i| (f64::from(row[i]) * shrink[i]) as i32);
            add(&mut total, row);
        }
        let project = |&(calls, mean, deviation): &(Calls, f64, f64)| {
            let sums = dispatch!(simd::level(), _ => carrier_sums(calls, &scores));
            let [one, two, missing] = sums.map(|sum| sum.map(f64::from));
            let centred = |i: usize| one[i] + 2.0 * two[i] - mean * (f64::from(total[i]) - missing[i]);
            from_fn(|i| centred(i) / (deviation * scales[i] * shrink[i]))
        };
        self.variants.par_iter().map(project).collect()
    }
}

/// The sums of the rows of the samples with one copy, two copies and no call.
#[inline(always)]
fn carrier_sums(calls: Calls, scores: &[Vec<WordRows>; 2]) -> [Integers; 3] {
    let mut sums = [[0; WIDTH]; 3];
    for class in Class::BOTH {
        let Planes { low, high } = calls.planes(class);
        for ((rows, &low), &high) in scores[class as usize].iter().zip(low).zip(high) {
            for (samples, sum) in carriers(low, high).into_iter().zip(&mut sums) {
                for sample in ones(samples) {
                    add(sum, &rows[sample]);
                }
            }
        }
    }
    sums
}

#[inline(always)]
fn carriers(low: u64, high: u64) -> [u64; 3] {
    [low & !high, high & !low, low & high]
}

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

/// For each column, the factor at which twice the sum of its magnitudes just fits an `i32`.
fn filling_scales(rows: impl Iterator<Item = Floats>) -> Floats {
    let sums = rows.fold([1e-30; WIDTH], |sums, row| from_fn(|i| sums[i] + row[i].abs()));
    sums.map(|sum| 1e9 / sum)
}

/// Modified Gram-Schmidt on the columns. One with nothing left becomes 0.
fn orthonormal(mut rows: Vec<Floats>) -> Vec<Floats> {
    for column in 0..WIDTH {
        let products: Floats = rows.iter().fold([0.0; WIDTH], |sums, row| from_fn(|i| sums[i] + row[i] * row[column]));
        let scale = if products[column] > 0.0 { products[column].sqrt().recip() } else { 0.0 };
        for row in &mut rows {
            row[column] *= scale;
            (column + 1..WIDTH).for_each(|later| row[later] -= row[column] * products[later] * scale);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use genotypes::Trait;
    use nalgebra::DMatrix;

    use super::*;

    #[test]
    fn the_leading_components_are_those_of_a_dense_decomposition() {
        let mut random = ChaCha8Rng::seed_from_u64(3);
        let classes = Trait::Classes((0..150).map(|sample| Some(Class::BOTH[usize::from(sample >= 70)])).collect());
        let mut variant = || {
            let frequencies: [f64; 3] = from_fn(|_| random.random_range(0.1..0.9));
            let call = |sample: usize| match random.random_bool(0.03) {
                true => 3,
                false => {
                    (0..2).filter(|_| random.random_bool(frequencies[[0, 0, 0, 1, 1, 2][sample % 6]])).count() as u8
                }
            };
            (0..150).map(call).collect::<Vec<u8>>()
        };
        let copies: Vec<Vec<u8>> = (0..300).map(|_| variant()).collect();
        let cohort = Cohort::from_copies(&classes, &copies);
        let variants: Vec<_> = cohort.members().iter().map(|member| member.index).collect();
        let found = leading(&cohort, &variants, 2, &Context::default()).unwrap();

        let dense = DMatrix::from_fn(150, 300, |sample, variant| {
            let called: Vec<f64> = copies[variant].iter().filter(|&&call| call < 3).map(|&call| call.into()).collect();
            let (mean, call) = (called.iter().sum::<f64>() / called.len() as f64, copies[variant][sample]);
            if call == 3 { 0.0 } else { (f64::from(call) - mean) / (mean * (1.0 - mean / 2.0)).sqrt() }
        });
        let expected = dense.svd(true, false).u.unwrap();
        for (found, expected) in found.into_iter().zip(expected.column_iter()) {
            let cosine = nalgebra::DVector::from_vec(found).normalize().dot(&expected);
            assert!(cosine.abs() > 0.999_999, "{cosine}");
        }
    }
}
