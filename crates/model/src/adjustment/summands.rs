//! What each sample adds to the sums of its cell.
//!
//! The numbers are rounded until every sum of them is exact. So the samples can be taken as the cohort holds them, and
//! the fullest cell is what the others leave of the total.

use std::array::from_fn;

use fearless_simd::dispatch;
use genotypes::{Cohort, VariantIndex};
use runtime::simd;

use super::{LANES, Lanes, WEIGHT};

/// Samples that every combination of a batch takes in turn, so that their rows come from memory once.
const STRIP: usize = 1024;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Aligned(pub Lanes);

#[derive(Clone, Debug, Default)]
pub(super) struct Summands {
    /// The vectors in a row: the moments, and then the weighted covariates.
    pub stride: usize,
    /// A row for each sample of the cohort, which is 0 for one that is not fitted.
    rows: Vec<Aligned>,
    total: Vec<Aligned>,
}

/// One combination's sums in the making.
pub(super) struct Tally {
    /// Each sample's cell, where the last is that of a missing call.
    cells: Vec<u8>,
    fullest: usize,
    /// A row for each cell.
    pub sums: Vec<Aligned>,
}

impl Tally {
    /// The samples that miss a call, by their places in the cohort.
    pub fn uncalled(&self, stride: usize) -> impl Iterator<Item = usize> {
        let last = self.sums.len() / stride - 1;
        let has_any = self.sums[last * stride].0[super::COUNT] > 0.0;
        memchr::memchr_iter(last as u8, if has_any { &self.cells } else { &[] })
    }
}

impl Summands {
    /// `fitted` gives each fitted sample's place in the cohort, its moments and its covariates, in a fixed order.
    pub fn new<'a>(samples: usize, fitted: impl Iterator<Item = (usize, &'a Lanes, &'a [Lanes])>) -> Self {
        let mut fitted = fitted.peekable();
        let stride = 1 + fitted.peek().map_or(0, |sample| sample.2.len());
        let mut rows = vec![Aligned::default(); samples * stride];
        let mut magnitudes = vec![[f64::MIN_POSITIVE.sqrt(); LANES]; stride];
        for (place, moments, covariates) in fitted {
            let weighted = covariates.iter().map(|lanes| lanes.map(|value| value * moments[WEIGHT]));
            let row = rows[place * stride..][..stride].iter_mut().zip(&mut magnitudes);
            for ((out, magnitude), lanes) in row.zip([*moments].into_iter().chain(weighted)) {
                *magnitude = from_fn(|lane| magnitude[lane] + lanes[lane].abs());
                out.0 = lanes;
            }
        }
        // Adding a larger number and taking it off again rounds to that number's last place.
        let larger = |magnitude: f64| 6.0 * f64::from_bits(magnitude.to_bits() >> 52 << 52);
        let shifts = Vec::from_iter(magnitudes.iter().map(|lanes| lanes.map(larger)));
        let mut total = vec![Aligned::default(); stride];
        for row in rows.chunks_exact_mut(stride) {
            for ((value, shift), sum) in row.iter_mut().zip(&shifts).zip(&mut total) {
                value.0 = from_fn(|lane| (value.0[lane] + shift[lane]) - shift[lane]);
                sum.0 = from_fn(|lane| sum.0[lane] + value.0[lane]);
            }
        }
        Self { stride, rows, total }
    }

    /// The sums by cell of each of some combinations.
    pub fn tally(&self, cohort: &Cohort, combinations: &[&[VariantIndex]]) -> Vec<Tally> {
        let mut tallies = Vec::from_iter(combinations.iter().map(|members| self.start(cohort, members)));
        let mut lists = Lists::new(stats::cell_count(combinations.first().map_or(0, |members| members.len())) + 1);
        for (rows, start) in self.rows.chunks(STRIP * self.stride).zip((0..).step_by(STRIP)) {
            for Tally { cells, fullest, sums } in &mut tallies {
                lists.fill(&cells[start..cells.len().min(start + STRIP)]);
                let by_cell = sums.chunks_exact_mut(self.stride).zip(lists.iter()).enumerate();
                dispatch!(simd::level(), _ => for (_, (sums, samples)) in by_cell.filter(|cell| cell.0 != *fullest) {
                    add(rows, samples, sums);
                });
            }
        }
        for Tally { fullest, sums, .. } in &mut tallies {
            for (at, total) in self.total.iter().enumerate() {
                let less = |left: Lanes, cell: &Aligned| from_fn(|lane| left[lane] - cell.0[lane]);
                sums[*fullest * self.stride + at].0 = sums[at..].iter().step_by(self.stride).fold(total.0, less);
            }
        }
        tallies
    }

    fn start(&self, cohort: &Cohort, members: &[VariantIndex]) -> Tally {
        let commonest = |&member: &VariantIndex| {
            let counts = cohort.member(member).counts.pooled();
            (0..3).max_by_key(|&genotype| counts[genotype]).unwrap_or_default()
        };
        let fullest = members.iter().map(commonest).fold(0, |cell, genotype| 3 * cell + genotype);
        let count = stats::cell_count(members.len());
        let mut cells = search::cells(cohort, members);
        cells.iter_mut().for_each(|cell| *cell = (count as u8).min(*cell));
        Tally { cells, fullest, sums: vec![Aligned::default(); (count + 1) * self.stride] }
    }
}

/// The samples of a strip, by cell. With these a cell's sums stay in registers.
struct Lists {
    samples: Vec<[u16; STRIP + PADDING]>,
    lengths: [u16; 256],
}

/// Keeps the lists' ends out of each other's cache sets.
const PADDING: usize = 32;

impl Lists {
    fn new(cells: usize) -> Self {
        Self { samples: vec![[0; STRIP + PADDING]; cells], lengths: [0; 256] }
    }

    fn fill(&mut self, cells: &[u8]) {
        self.lengths[..self.samples.len()].fill(0);
        for (sample, &cell) in cells.iter().enumerate() {
            let length = &mut self.lengths[usize::from(cell)];
            self.samples[usize::from(cell)][usize::from(*length) % STRIP] = sample as u16;
            *length += 1;
        }
    }

    fn iter(&self) -> impl Iterator<Item = &[u16]> {
        self.samples.iter().zip(&self.lengths).map(|(samples, &length)| &samples[..length.into()])
    }
}

/// Adds the rows of some samples, as many vectors at a time as the registers hold.
#[inline(always)]
fn add(rows: &[Aligned], samples: &[u16], sums: &mut [Aligned]) {
    let stride = sums.len();
    for (sums, first) in sums.chunks_mut(4).zip((0..).step_by(4)) {
        match sums.len() {
            1 => add_vectors::<1>(&rows[first..], stride, samples, sums),
            2 => add_vectors::<2>(&rows[first..], stride, samples, sums),
            3 => add_vectors::<3>(&rows[first..], stride, samples, sums),
            _ => add_vectors::<4>(&rows[first..], stride, samples, sums),
        }
    }
}

#[inline(always)]
fn add_vectors<const N: usize>(rows: &[Aligned], stride: usize, samples: &[u16], sums: &mut [Aligned]) {
    let mut kept: [Lanes; N] = from_fn(|at| sums[at].0);
    for &sample in samples {
        let row = &rows[usize::from(sample) * stride..][..N];
        for (sum, value) in kept.iter_mut().zip(row) {
            *sum = from_fn(|lane| sum[lane] + value.0[lane]);
        }
    }
    sums.iter_mut().zip(kept).for_each(|(sum, kept)| sum.0 = kept);
}
