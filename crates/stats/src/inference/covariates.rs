//! The samples' covariates, held so that no result depends on the order of the samples.

use super::{LEVELS, Regression, design::Model, groups::Groups};
use crate::Test;

/// The cell of a sample that is missing at a member.
pub const UNCALLED: u8 = u8::MAX;
/// Log odds that a fit reaches only on its way to infinity.
const SEPARATED: f64 = 14.0;

/// Numeric covariates of a cohort whose controls come before its cases. Samples with the same values share a
/// *pattern*, and within a cell are fitted as one group.
#[derive(Clone, Debug)]
pub struct Covariates {
    controls: usize,
    /// Each sample that has every covariate, with its pattern, by ascending pattern.
    samples: Vec<(u32, u32)>,
    /// A value per pattern for each covariate in use, centred and scaled.
    columns: Vec<Vec<f64>>,
    /// Each pattern's log odds under the covariates alone.
    log_odds: Vec<f64>,
    /// The covariates that are left out because they are constant, or a sum of those before them.
    pub redundant: Vec<usize>,
    /// The number of samples whose class the covariates give away. They add nothing to any test.
    pub separated: usize,
    /// The covariates against the trait.
    pub test: Test,
}

impl Covariates {
    /// `columns` hold a value for each of the `sizes` controls and cases. A sample with a NaN is left out.
    pub fn new(columns: &[Vec<f64>], sizes: [usize; 2]) -> Self {
        let values = |sample: u32| columns.iter().map(move |column| column[sample as usize]);
        let mut known: Vec<u32> = (0..(sizes[0] + sizes[1]) as u32).collect();
        known.retain(|&sample| values(sample).all(f64::is_finite));
        known.sort_by(|&a, &b| values(a).partial_cmp(values(b)).expect("the values are finite"));
        let patterns: Vec<&[u32]> = known.chunk_by(|&a, &b| values(a).eq(values(b))).collect();
        let numbered = patterns.iter().zip(0..).flat_map(|(same, i)| same.iter().map(move |&sample| (sample, i)));
        let of_patterns = |column: &Vec<f64>| patterns.iter().map(|same| column[same[0] as usize]).collect();
        let mut covariates = Self {
            controls: sizes[0],
            samples: numbered.collect(),
            columns: columns.iter().map(|column| standardised(of_patterns(column))).collect(),
            log_odds: vec![0.0; patterns.len()],
            redundant: Vec::new(),
            separated: 0,
            test: Test { g: 0.0, pearson: 0.0, df: 0 },
        };
        covariates.fit_alone(sizes[0] + sizes[1]);
        covariates
    }

    fn fit_alone(&mut self, samples: usize) {
        // A combination of no variants has one cell, in which each pattern is a group.
        let mut alone = self.regression(0, &vec![0; samples], None);
        // Centred over the patterns, no sum of covariates is constant, so none can displace the intercept.
        let independent = alone.groups.independent(Model::Intercept.design(0));
        self.redundant = (0..self.columns.len()).filter(|&column| !independent[column]).collect();
        self.redundant.iter().rev().for_each(|&column| drop(self.columns.remove(column)));

        alone.groups.covariates.clear();
        let without = alone.fit(Model::Intercept, alone.start.clone());
        alone.groups.covariates.clone_from(&self.columns);
        let with = alone.fit(Model::Intercept, without.log_odds);
        let Groups { sizes, .. } = &alone.groups;
        let separated = sizes.iter().zip(&with.log_odds).filter(|(_, value)| value.abs() > SEPARATED);
        self.separated = separated.map(|(&size, _)| size as usize).sum();
        let g = (without.deviance - with.deviance).max(0.0);
        self.test = Test { g, pearson: g, df: self.columns.len() as u32 };
        self.log_odds = with.log_odds;
    }

    /// The number of controls, then of cases, that have every covariate.
    pub fn sizes(&self) -> [usize; 2] {
        let controls = self.samples.iter().filter(|(sample, _)| (*sample as usize) < self.controls).count();
        [controls, self.samples.len() - controls]
    }

    /// Each sample that has every covariate, with its log odds under the covariates alone.
    pub fn log_odds(&self) -> impl Iterator<Item = (usize, f64)> {
        self.samples.iter().map(|&(sample, pattern)| (sample as usize, self.log_odds[pattern as usize]))
    }

    /// A combination of `order` variants, given each sample's cell or [`UNCALLED`]. A `third` variant's genotypes,
    /// from 0 to 3, join the covariates as a factor.
    pub fn regression(&self, order: usize, cells: &[u8], third: Option<&[u8]>) -> Regression {
        let called = || self.samples.iter().filter(|(sample, _)| cells[*sample as usize] != UNCALLED);
        let bucket = |sample: u32| {
            usize::from(cells[sample as usize]) * LEVELS + third.map_or(0, |third| third[sample as usize].into())
        };
        // A counting sort by cell and level keeps each bucket in the order of its patterns.
        let mut ends = vec![0; 3usize.pow(order as u32) * LEVELS + 1];
        called().for_each(|&(sample, _)| ends[bucket(sample) + 1] += 1);
        (1..ends.len()).for_each(|i| ends[i] += ends[i - 1]);
        let mut sorted = vec![(0, 0); ends[ends.len() - 1]];
        for &entry in called() {
            let end = &mut ends[bucket(entry.0)];
            sorted[*end] = entry;
            *end += 1;
        }

        let room = || Vec::with_capacity(sorted.len());
        let mut groups = Groups { sizes: room(), cases: room(), ..Groups::default() };
        let (mut patterns, mut levels, mut begin) = (Vec::with_capacity(sorted.len()), Vec::new(), 0);
        for cell in ends.chunks_exact(LEVELS) {
            let first = patterns.len();
            for (level, &end) in (0..).zip(cell) {
                for same in sorted[begin..end].chunk_by(|a, b| a.1 == b.1) {
                    groups.sizes.push(same.len() as f64);
                    groups.cases.push(same.iter().filter(|entry| entry.0 as usize >= self.controls).count() as f64);
                    patterns.push(same[0].1 as usize);
                }
                levels.resize(patterns.len(), level);
                begin = end;
            }
            groups.cells.push(first..patterns.len());
        }
        let of_groups = |column: &Vec<f64>| patterns.iter().map(|&pattern| column[pattern]).collect::<Vec<_>>();
        groups.covariates = self.columns.iter().map(of_groups).collect();
        let mut regression = Regression { order, groups, start: of_groups(&self.log_odds), third_columns: 0 };
        regression.add_factor(&levels);
        regression
    }
}

/// Centred, and scaled to at most 1. A constant becomes 0.
fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    // Measuring from the first value keeps a constant exact.
    let (origin, count) = (values.first().copied().unwrap_or_default(), values.len() as f64);
    let mean: f64 = values.iter().map(|value| (value - origin) / count).sum();
    let scale = values.iter().fold(f64::MIN_POSITIVE, |scale, value| scale.max((value - origin - mean).abs()));
    values.iter_mut().for_each(|value| *value = (*value - origin - mean) / scale);
    values
}
