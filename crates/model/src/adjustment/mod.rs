//! A linear or logistic fit of the trait on some columns, and the tests of combinations given that fit.
//!
//! The samples are held sorted by a digest of their columns, and by their trait. Two that tie add the same numbers to every sum, so no
//! result depends on the order of the files.

mod evidence;
mod exposed;
mod lens;
mod normal;
mod pass;
mod summands;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use stats::{
    inference::{Effects, Groups, Regression},
    logistic::risk,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) use self::{evidence::Evidence, lens::View};
use self::{exposed::ExposedFits, summands::Summands};
use crate::{Outcome, Variable};

/// The numbers that are added at a time: a 512-bit vector's worth.
const LANES: usize = 8;
type Lanes = [f64; LANES];
/// Log odds that a fit reaches only on its way to infinity.
const SEPARATED: f64 = 14.0;

// What each lane of a sample's moments holds. The first is 1, so that its sum counts the samples.
const COUNT: usize = 0;
const OUTCOME: usize = 1;
const SQUARED_OUTCOME: usize = 2;
const RESIDUAL: usize = 3;
const SQUARED_RESIDUAL: usize = 4;
/// The variance of a class, and 1 for a measurement.
const WEIGHT: usize = 5;
/// The third cumulant of a class.
const SKEW: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Adjustment {
    pub is_linear: bool,
    outcome: Outcome,
    exposed_fits: ExposedFits,
    /// The place in the cohort of each sample that has every column.
    samples: Vec<u32>,
    /// By place in the cohort, the place among those.
    ranks: Vec<Option<u32>>,
    summands: Summands,
    /// Each sample's `terms` covariates, centred and scaled, in whole vectors.
    covariates: Vec<Lanes>,
    terms: usize,
    /// Each sample's mean or log odds.
    predictor: Vec<f64>,
    moments: Vec<Lanes>,
    /// What was taken off a measurement, so that its squares keep their digits.
    centre: f64,
    /// The weighted products of the covariates over all samples: the lower triangle, row by row.
    products: Vec<f64>,
    /// The number of different rows of covariates.
    patterns: usize,
    /// Whether the cohort's own classes are the trait, and nothing else is fitted.
    is_plain: bool,
    /// The columns that were left out because they are constant, or a sum of those before them.
    pub redundant: Vec<usize>,
}

impl Adjustment {
    /// Samples that lack a column are left out. There must be some that do not.
    pub fn fit(outcome: &Outcome, columns: &[&Variable]) -> Self {
        let is_complete = |&sample: &u32| columns.iter().all(|column| column[sample as usize].is_finite());
        let cohort_size = outcome.values.len();
        let mut samples = Vec::from_iter((0..cohort_size as u32).filter(is_complete));
        let digests = digests(columns, cohort_size);
        samples.par_sort_by_cached_key(|&sample| (digests[sample as usize], outcome.values[sample as usize].to_bits()));
        let outcomes = Vec::from_iter(samples.iter().map(|&sample| outcome.values[sample as usize]));
        let centre = if outcome.is_quantitative { outcomes.iter().sum::<f64>() / outcomes.len() as f64 } else { 0.0 };

        // Samples with the same covariates are fitted as one group.
        let runs = Vec::from_iter(samples.chunk_by(|&a, &b| digests[a as usize] == digests[b as usize]));
        let of_runs = |column: &&Variable| standardised(runs.iter().map(|run| column[run[0] as usize]).collect());
        let total = |run: &&[u32]| run.iter().map(|&sample| outcome.values[sample as usize] - centre).sum();
        let mut groups = Groups {
            cells: Vec::from_iter(std::iter::once(0..runs.len())),
            sizes: runs.iter().map(|run| run.len() as f64).collect(),
            outcomes: runs.iter().map(total).collect(),
            covariates: columns.par_iter().map(of_runs).collect(),
        };
        let redundant = drop_redundant(&mut groups);
        let fitted = fit_groups(&mut groups, outcome.is_quantitative);

        let terms = groups.covariates.len();
        let width = terms.div_ceil(LANES);
        let mut covariates = vec![[0.0; LANES]; samples.len() * width];
        let mut predictor = Vec::with_capacity(samples.len());
        for (group, run) in runs.iter().enumerate() {
            for sample in predictor.len()..predictor.len() + run.len() {
                let row = covariates[sample * width..][..width].as_flattened_mut();
                row.iter_mut().zip(&groups.covariates).for_each(|(value, column)| *value = column[group]);
                predictor.push(fitted[group]);
            }
        }
        let moments =
            outcomes.iter().zip(&predictor).map(|(y, &fit)| moments(y - centre, fit, outcome.is_quantitative));
        let mut ranks = vec![None; cohort_size];
        samples.iter().zip(0..).for_each(|(&place, rank)| ranks[place as usize] = Some(rank));
        let mut adjustment = Self {
            is_linear: outcome.is_quantitative,
            outcome: outcome.clone(),
            exposed_fits: outcome.exposures.iter().map(|_| Default::default()).collect(),
            is_plain: !outcome.is_quantitative
                && terms == 0
                && outcome.exposures.is_empty()
                && samples.len() == cohort_size
                && outcome.values.is_sorted(),
            moments: moments.collect(),
            products: Vec::new(),
            patterns: runs.len(),
            ranks,
            summands: Summands::default(),
            samples,
            covariates,
            terms,
            predictor,
            centre,
            redundant,
        };
        adjustment.products = adjustment.weighted_products();
        let fitted = adjustment.samples.iter().zip(&adjustment.moments).enumerate();
        let fitted = fitted.map(|(at, (&place, moments))| (place as usize, moments, adjustment.padded_row(at)));
        adjustment.summands = Summands::new(cohort_size, fitted);
        adjustment
    }

    /// The number of samples fitted.
    pub fn samples(&self) -> usize {
        self.samples.len()
    }

    /// The number of columns fitted.
    pub fn terms(&self) -> usize {
        self.terms
    }

    /// The number of controls, then of cases. A quantitative trait's samples all count as the first.
    pub fn sizes(&self) -> [usize; 2] {
        let cases = self.moments.iter().filter(|moments| !self.is_linear && moments[OUTCOME] > 0.0).count();
        [self.samples() - cases, cases]
    }

    /// The number of samples whose class the columns give away. They add nothing to any test.
    pub fn separated(&self) -> usize {
        self.predictor.iter().filter(|value| !self.is_linear && value.abs() > SEPARATED).count()
    }

    /// The share of the trait's sum of squares that the fit leaves.
    pub fn unexplained(&self) -> f64 {
        let sum = |lane: usize| self.moments.iter().map(|moments| moments[lane]).sum::<f64>();
        sum(SQUARED_RESIDUAL) / (sum(SQUARED_OUTCOME) - sum(OUTCOME).powi(2) / sum(COUNT))
    }

    /// Each sample's trait less its fit. One that was left out has 0, and so tells for nothing.
    pub fn residuals(&self) -> Variable {
        self.in_cohort_order(self.moments.iter().map(|moments| moments[RESIDUAL]), 0.0)
    }

    /// Each sample's mean or log odds, and NaN for one that was left out.
    pub fn predictor(&self) -> Variable {
        self.in_cohort_order(self.predictor.iter().map(|value| value + self.centre), f64::NAN)
    }

    /// The place in the cohort of each sample fitted, in an order that does not depend on the files'.
    pub fn order(&self) -> &[u32] {
        &self.samples
    }

    /// The covariates of the `sample`th in [`Adjustment::order`].
    #[inline(always)]
    pub fn row(&self, sample: usize) -> &[f64] {
        &self.padded_row(sample).as_flattened()[..self.terms]
    }

    #[inline(always)]
    fn padded_row(&self, sample: usize) -> &[Lanes] {
        let width = self.terms.div_ceil(LANES);
        &self.covariates[sample * width..][..width]
    }

    fn in_cohort_order(&self, values: impl Iterator<Item = f64>, absent: f64) -> Variable {
        let mut column = vec![absent; self.ranks.len()];
        self.samples.iter().zip(values).for_each(|(&sample, value)| column[sample as usize] = value);
        column
    }

    /// The samples in each cell. `cells` are in the order of the cohort.
    fn by_cell(&self, order: usize, cells: &[u8]) -> Vec<Vec<u32>> {
        let mut lists = vec![Vec::new(); stats::cell_count(order)];
        for (at, &sample) in (0..).zip(&self.samples) {
            lists.get_mut(usize::from(cells[sample as usize])).into_iter().for_each(|list| list.push(at));
        }
        lists
    }

    /// Each covariate's values in some samples.
    fn columns_of(&self, samples: &[u32]) -> Vec<Vec<f64>> {
        let mut columns = Vec::from_iter((0..self.terms).map(|_| Vec::with_capacity(samples.len())));
        for &sample in samples {
            columns.iter_mut().zip(self.row(sample as usize)).for_each(|(column, &value)| column.push(value));
        }
        columns
    }

    /// The exact logistic models of a combination. Within a cell, samples with the same covariates are one group.
    fn regression(&self, order: usize, cells: &[u8]) -> Regression {
        let mut groups = Groups::default();
        let mut firsts = Vec::new();
        for samples in self.by_cell(order, cells) {
            let start = firsts.len();
            for same in samples.chunk_by(|&a, &b| self.row(a as usize).iter().eq(self.row(b as usize))) {
                groups.sizes.push(same.len() as f64);
                groups.outcomes.push(same.iter().map(|&sample| self.moments[sample as usize][OUTCOME]).sum());
                firsts.push(same[0]);
            }
            groups.cells.push(start..firsts.len());
        }
        groups.covariates = self.columns_of(&firsts);
        Regression { order, groups, start: firsts.iter().map(|&sample| self.predictor[sample as usize]).collect() }
    }
}

/// For each sample, a number that only samples with the same values share.
fn digests(columns: &[&Variable], samples: usize) -> Vec<u64> {
    let mut digests = vec![0; samples];
    for column in columns {
        for (digest, value) in digests.iter_mut().zip(*column) {
            *digest = xxh3_64_with_seed(&(value + 0.0).to_le_bytes(), *digest);
        }
    }
    digests
}

/// Returns the places that the redundant covariates had.
fn drop_redundant(groups: &mut Groups) -> Vec<usize> {
    // Centred over the groups, no sum of covariates is constant, so none can displace the intercept.
    let independent = groups.independent(Effects::Intercept.design(0));
    let redundant = Vec::from_iter((0..groups.covariates.len()).filter(|&column| !independent[column]));
    redundant.iter().rev().for_each(|&column| drop(groups.covariates.remove(column)));
    redundant
}

/// Each group's mean or log odds.
fn fit_groups(groups: &mut Groups, is_linear: bool) -> Vec<f64> {
    let design = Effects::Intercept.design(0);
    if is_linear {
        return groups.least_squares(design);
    }
    let cases: f64 = groups.outcomes.iter().sum();
    let controls = groups.sizes.iter().sum::<f64>() - cases;
    let mut fit = groups.at(vec![libm::log((cases + 0.5) / (controls + 0.5)); groups.sizes.len()]);
    groups.improve(design, &mut fit);
    fit.log_odds
}

fn moments(outcome: f64, predictor: f64, is_linear: bool) -> Lanes {
    let mean = if is_linear { predictor } else { risk(predictor) };
    let mut moments = [0.0; LANES];
    moments[COUNT] = 1.0;
    moments[OUTCOME] = outcome;
    moments[SQUARED_OUTCOME] = outcome * outcome;
    moments[RESIDUAL] = outcome - mean;
    moments[SQUARED_RESIDUAL] = moments[RESIDUAL] * moments[RESIDUAL];
    moments[WEIGHT] = if is_linear { 1.0 } else { mean * risk(-predictor) };
    moments[SKEW] = moments[WEIGHT] * (1.0 - 2.0 * mean);
    moments
}

/// Centred, and scaled to at most 1. A constant becomes 0.
fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    // Measuring from the first value keeps a constant exact.
    let origin = values.first().copied().unwrap_or_default();
    let count = values.len() as f64;
    let mean: f64 = values.iter().map(|value| (value - origin) / count).sum();
    let scale = values.iter().fold(f64::MIN_POSITIVE, |scale, value| scale.max((value - origin - mean).abs()));
    values.iter_mut().for_each(|value| *value = (*value - origin - mean) / scale);
    values
}
