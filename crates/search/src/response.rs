//! A real value for each sample, and its sums by cell.

use std::fmt;

use genotypes::{Calls, Cohort, MOST_SAMPLES, VariantIndex};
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
const COPIES: usize = 8;

/// A quantitative trait, or the residuals of a null model. It is held in fixed point, to about a millionth of its
/// standard deviation, so that no sum depends on the order of the samples.
#[derive(Clone, PartialEq)]
pub struct Response {
    /// Of each sample alone. Its value is `centre + unit * sum`.
    samples: Vec<Tally>,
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
        let samples = fine().map(|value| Tally::of(((value - mean) as f64 / coarser).round() as i64)).collect();
        Self { samples, centre: mean as f64 * fine_unit, unit: coarser * fine_unit }
    }

    /// The values as they are held.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        self.samples.iter().map(|sample| self.centre + self.unit * sample.sum() as f64)
    }

    /// The table of one to five variants, over the samples that are called at all of them.
    pub fn sums(&self, cohort: &Cohort, members: &[VariantIndex]) -> Sums {
        let calls: Vec<_> = members.iter().map(|&member| cohort.calls(member)).collect();
        self.sums_of(&calls, cohort.sizes())
    }

    /// [`Response::sums`], from the members' calls in this many controls and cases.
    pub fn sums_of(&self, members: &[Calls], sizes: [usize; 2]) -> Sums {
        assert_eq!(sizes[0] + sizes[1], self.samples.len(), "the response has a value for each sample");
        // The last is for the samples that miss a call.
        let last = cell_count(members.len());
        let mut tallies = vec![[Tally::default(); COPIES]; last + 1];
        let mut add = |cells: &[u8], values: &[Tally]| {
            for (copy, (&cell, &value)) in cells.iter().zip(values).enumerate().take(COPIES) {
                let tally = &mut tallies[usize::from(cell).min(last)][copy];
                *tally = tally.plus(value);
            }
        };
        let cells = cells_of(members, sizes);
        let (whole_cells, last_cells) = cells.as_chunks::<COPIES>();
        let (whole_values, last_values) = self.samples.as_chunks::<COPIES>();
        whole_cells.iter().zip(whole_values).for_each(|(cells, values)| add(cells, values));
        add(last_cells, last_values);
        Sums::new(tallies[..last].iter().map(|copies| self.cell_sums(copies)).collect())
    }

    /// Counts each value in steps of so many standard deviations from the mean. Gives its level, which is that count
    /// rounded up or down at random so that the error has mean 0, and the count's own square.
    pub(crate) fn levels(&self, step: f64) -> (Vec<i32>, Vec<f32>) {
        let squares = self.samples.iter().map(|sample| sample.squares).sum::<i64>().max(1);
        let step = step * (squares as f64 / self.samples.len() as f64).sqrt();
        let mut rng = ChaCha8Rng::seed_from_u64(ROUNDING_SEED);
        let steps = self.samples.iter().map(|sample| sample.sum() as f64 / step);
        steps.map(|steps| ((steps + rng.random::<f64>()).floor() as i32, (steps * steps) as f32)).unzip()
    }

    fn cell_sums(&self, copies: &[Tally]) -> CellSums {
        let n: u32 = copies.iter().map(Tally::n).sum();
        let sum = self.unit * copies.iter().map(Tally::sum).sum::<i64>() as f64;
        let squares = self.unit * self.unit * copies.iter().map(|tally| tally.squares).sum::<i64>() as f64;
        let shift = f64::from(n) * self.centre;
        CellSums { n, sum: sum + shift, squares: squares + self.centre * (2.0 * sum + shift) }
    }
}

/// Of some samples. It is added as one vector.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(16))]
struct Tally {
    /// The samples in the low bits and their sum above, so that one addition serves both.
    both: i64,
    squares: i64,
}

impl Tally {
    /// Enough for one copy's share of the most samples. The rest hold any sum of that many values.
    const COUNT_BITS: u32 = (MOST_SAMPLES / COPIES).ilog2() + 1;

    fn of(value: i64) -> Self {
        Self { both: (value << Self::COUNT_BITS) + 1, squares: value * value }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self { both: self.both + other.both, squares: self.squares + other.squares }
    }

    fn n(&self) -> u32 {
        self.both as u32 % (1 << Self::COUNT_BITS)
    }

    fn sum(&self) -> i64 {
        self.both >> Self::COUNT_BITS
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a response of {} samples", self.samples.len())
    }
}
