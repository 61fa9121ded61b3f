//! A real value for each sample, and its sums by cell.

use std::fmt;

use genotypes::{Calls, Cohort, VariantIndex};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stats::{CellSums, Sums, cell_count};

use crate::masks::cells_of;

/// The largest value becomes a whole number of this many bits, whose squares can still be summed in 128.
const FINE_BITS: u32 = 50;
/// Centred values are then rounded until their norm has this many, so that their squares can be summed in 64.
const NORM_BITS: u32 = 30;
/// Not a number that anyone would also simulate a trait with.
const ROUNDING_SEED: u64 = 0x1E7E_15A7_4A2D_0C93;
/// Successive samples go to different copies of the sums, so that no addition waits for the one before.
const COPIES: usize = 4;

/// A quantitative trait, or the residuals of a null model. It is held in fixed point, to about a millionth of its
/// standard deviation, so that no sum depends on the order of the samples.
#[derive(Clone, PartialEq)]
pub struct Response {
    /// Each value is `centre + unit * fixed`.
    fixed: Vec<i32>,
    centre: f64,
    unit: f64,
}

impl Response {
    /// Takes a value for each control, then for each case. Panics unless all are finite.
    pub fn new(values: &[f64]) -> Self {
        assert!(values.iter().all(|value| value.is_finite()), "a response is finite");
        let largest = values.iter().fold(1e-100, |largest, value| value.abs().max(largest));
        // Scaling by powers of two rounds nothing.
        let power_of_two = f64::from_bits(largest.to_bits() >> 52 << 52);
        let fine_unit = power_of_two / (1u64 << FINE_BITS) as f64;
        let fine = || values.iter().map(|value| (value / fine_unit).round() as i128);
        let mean = fine().sum::<i128>() / values.len().max(1) as i128;
        let norm = fine().map(|value| (value - mean).unsigned_abs().pow(2)).sum::<u128>().isqrt();
        let coarser = (1u64 << (norm.max(1).ilog2() + 1).saturating_sub(NORM_BITS)) as f64;
        let fixed = fine().map(|value| ((value - mean) as f64 / coarser).round() as i32).collect();
        Self { fixed, centre: mean as f64 * fine_unit, unit: coarser * fine_unit }
    }

    /// The values as they are held.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        self.fixed.iter().map(|&fixed| self.centre + self.unit * f64::from(fixed))
    }

    /// The table of one to five variants, over the samples that are called at all of them.
    pub fn sums(&self, cohort: &Cohort, members: &[VariantIndex]) -> Sums {
        let calls: Vec<_> = members.iter().map(|&member| cohort.calls(member)).collect();
        self.sums_of(&calls, cohort.sizes())
    }

    /// [`Response::sums`], from the members' calls in this many controls and cases.
    pub fn sums_of(&self, members: &[Calls], sizes: [usize; 2]) -> Sums {
        assert_eq!(sizes[0] + sizes[1], self.fixed.len(), "the response has a value for each sample");
        let mut tallies = [[Tally::default(); COPIES]; 256];
        let cells = cells_of(members, sizes);
        for (cells, values) in cells.chunks(COPIES).zip(self.fixed.chunks(COPIES)) {
            for (copy, (&cell, &value)) in cells.iter().zip(values).enumerate() {
                let tally = &mut tallies[usize::from(cell)][copy];
                tally.n += 1;
                tally.sum += i64::from(value);
                tally.squares += i64::from(value).pow(2);
            }
        }
        Sums::new(tallies[..cell_count(members.len())].iter().map(|copies| self.cell_sums(copies)).collect())
    }

    /// Counts each value in steps of so many standard deviations from the mean. Gives its level, which is that count
    /// rounded up or down at random so that the error has mean 0, and the count's own square.
    pub(crate) fn levels(&self, step: f64) -> (Vec<i32>, Vec<f32>) {
        let squares = self.fixed.iter().map(|&fixed| i64::from(fixed).pow(2)).sum::<i64>().max(1);
        let step = step * (squares as f64 / self.fixed.len() as f64).sqrt();
        let mut rng = ChaCha8Rng::seed_from_u64(ROUNDING_SEED);
        let steps = self.fixed.iter().map(|&fixed| f64::from(fixed) / step);
        steps.map(|steps| ((steps + rng.random::<f64>()).floor() as i32, (steps * steps) as f32)).unzip()
    }

    fn cell_sums(&self, copies: &[Tally]) -> CellSums {
        let n: u32 = copies.iter().map(|tally| tally.n).sum();
        let sum = self.unit * copies.iter().map(|tally| tally.sum).sum::<i64>() as f64;
        let squares = self.unit * self.unit * copies.iter().map(|tally| tally.squares).sum::<i64>() as f64;
        let shift = f64::from(n) * self.centre;
        CellSums { n, sum: sum + shift, squares: squares + self.centre * (2.0 * sum + shift) }
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    n: u32,
    sum: i64,
    squares: i64,
}

impl fmt::Debug for Response {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a response of {} samples", self.fixed.len())
    }
}
