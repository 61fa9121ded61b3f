//! The one logistic fitter: Newton's method on groups of samples, sorted by cell.
//!
//! A group's log odds are its cell's row of a [`Design`] plus its covariates. The fit follows the log odds, not the
//! coefficients, so any model can start where a smaller one ended, and separation needs no special case: the log
//! odds of the separated groups grow until they no longer add to the deviance.

use std::ops::Range;

use fearless_simd::dispatch;
use runtime::simd;

use super::{
    design::Design,
    symmetric::{Symmetric, dot},
};

/// Log odds at which a group is as good as certain of its class.
pub const CERTAIN: f64 = 30.0;
const MOST_STEPS: usize = 100;
/// While no log odds move this far towards 0, no weight doubles, and so a whole Newton step lowers the deviance.
const SAFE_MOVE: f64 = 1.5;

/// Samples grouped by cell, and within a cell by their covariates.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    /// The groups of each cell.
    pub cells: Vec<Range<usize>>,
    pub sizes: Vec<f64>,
    pub cases: Vec<f64>,
    /// A value per group for each covariate.
    pub covariates: Vec<Vec<f64>>,
}

/// Where Newton's method ended.
pub struct Fit {
    /// -2 ln likelihood.
    pub deviance: f64,
    /// The score statistic of the starting point against this model.
    pub score: f64,
    pub log_odds: Vec<f64>,
    /// How far the design's last coefficient moved from the start, and its variance, which is 0 if it is redundant.
    pub last: (f64, f64),
}

/// The weighted least-squares problem of one Newton step. Covariates come first, and then the design's columns.
struct Step<'a> {
    groups: &'a Groups,
    design: &'a Design,
    information: Symmetric,
    /// The gradient, and once solved the change in each coefficient.
    change: Vec<f64>,
    weights: Vec<f64>,
    residuals: Vec<f64>,
    scratch: Vec<f64>,
}

impl Groups {
    /// Fits `design` and the covariates, from log odds that the model can express, until a step gains less
    /// deviance than `tolerance`.
    pub fn fit(&self, design: &Design, mut log_odds: Vec<f64>, tolerance: f64) -> Fit {
        let mut step = Step::new(self, design);
        let (mut score, mut moved) = (None, 0.0);
        let last = step.change.len() - 1;
        for round in 0..MOST_STEPS {
            let gain = dispatch!(simd::level(), _ => step.solve(&log_odds));
            score.get_or_insert(gain);
            moved += dispatch!(simd::level(), _ => step.take(&mut log_odds)) * step.change[last];
            if gain < tolerance {
                break;
            }
            if round == 0 {
                self.settle_pure_cells(design, &mut log_odds);
            }
        }
        Fit {
            deviance: dispatch!(simd::level(), _ => self.deviance(&log_odds)),
            score: score.unwrap_or_default(),
            log_odds,
            last: (moved, step.information.inverse_pivots()[last]),
        }
    }

    /// For each covariate and then each column of the design, whether it adds to those before it.
    pub fn independent(&self, design: &Design) -> Vec<bool> {
        let mut step = Step::new(self, design);
        dispatch!(simd::level(), _ => step.solve(&vec![0.0; self.sizes.len()]));
        step.information.inverse_pivots().iter().map(|&inverse| inverse > 0.0).collect()
    }

    /// A cell of one class with a term of its own ends at infinite log odds, which would take a step for each unit.
    fn settle_pure_cells(&self, design: &Design, log_odds: &mut [f64]) {
        if design.columns < self.cells.len() {
            return;
        }
        for cell in &self.cells {
            let (sizes, cases) = (&self.sizes[cell.clone()], &self.cases[cell.clone()]);
            if sizes == cases {
                log_odds[cell.clone()].iter_mut().for_each(|value| *value += CERTAIN);
            } else if cases.iter().all(|&cases| cases == 0.0) {
                log_odds[cell.clone()].iter_mut().for_each(|value| *value -= CERTAIN);
            }
        }
    }

    #[inline(always)]
    fn deviance(&self, log_odds: &[f64]) -> f64 {
        let tails: Vec<f64> = log_odds.iter().map(|value| decay(value.abs())).collect();
        // Groups of one sample, the rule with numeric covariates, share a logarithm.
        let (mut sum, mut product) = (0.0, 1.0);
        for (((&value, tail), &size), &cases) in log_odds.iter().zip(tails).zip(&self.sizes).zip(&self.cases) {
            sum += value.max(0.0) * (size - cases) - value.min(0.0) * cases;
            if size == 1.0 && product < 1e300 {
                product *= 1.0 + tail;
            } else {
                sum += size * libm::log(1.0 + tail);
                if product >= 1e300 {
                    sum += libm::log(std::mem::replace(&mut product, 1.0));
                }
            }
        }
        2.0 * (sum + libm::log(product))
    }
}

impl<'a> Step<'a> {
    fn new(groups: &'a Groups, design: &'a Design) -> Self {
        let size = groups.covariates.len() + design.columns;
        let [weights, residuals, scratch] = [(); 3].map(|()| vec![0.0; groups.sizes.len()]);
        let information = Symmetric::new(size);
        Self { groups, design, information, change: vec![0.0; size], weights, residuals, scratch }
    }

    /// Finds the step from these log odds, and returns the deviance that it should gain.
    #[inline(always)]
    fn solve(&mut self, log_odds: &[f64]) -> f64 {
        let Groups { cells, sizes, cases, covariates } = self.groups;
        let outputs = self.weights.iter_mut().zip(&mut self.residuals);
        for ((weight, residual), ((&value, &size), &cases)) in outputs.zip(log_odds.iter().zip(sizes).zip(cases)) {
            let tail = decay(value.abs());
            let likelier = 1.0 / (1.0 + tail);
            let rarer = size * tail * likelier;
            *weight = rarer * likelier;
            *residual = if value < 0.0 { cases - rarer } else { cases - size + rarer };
        }

        self.information.clear();
        self.change.fill(0.0);
        let first = covariates.len();
        for (j, covariate) in covariates.iter().enumerate() {
            self.change[j] = dot(&self.residuals, covariate);
            for (product, (weight, value)) in self.scratch.iter_mut().zip(self.weights.iter().zip(covariate)) {
                *product = weight * value;
            }
            for (k, earlier) in covariates[..=j].iter().enumerate() {
                self.information.add(j, k, dot(&self.scratch, earlier));
            }
            for (cell, row) in cells.iter().zip(&self.design.rows) {
                let sum = dot(&self.weights[cell.clone()], &covariate[cell.clone()]);
                row.iter().for_each(|&(column, value)| self.information.add(first + column, j, value * sum));
            }
        }
        for (cell, row) in cells.iter().zip(&self.design.rows).filter(|(cell, _)| !cell.is_empty()) {
            let pairs = self.weights[cell.clone()].iter().zip(&self.residuals[cell.clone()]);
            let (weight, residual) = pairs.fold((0.0, 0.0), |sums, (w, r)| (sums.0 + w, sums.1 + r));
            row.iter().for_each(|&(column, value)| self.change[first + column] += value * residual);
            self.information.add_product(first, row, weight);
        }
        self.information.factor();
        self.information.solve(&mut self.change)
    }

    /// Moves the log odds along the step, and returns the share of it that was safe to take.
    #[inline(always)]
    fn take(&mut self, log_odds: &mut [f64]) -> f64 {
        let (of_covariates, of_design) = self.change.split_at(self.groups.covariates.len());
        for (cell, row) in self.groups.cells.iter().zip(&self.design.rows) {
            self.scratch[cell.clone()].fill(row.iter().map(|&(column, value)| value * of_design[column]).sum());
        }
        for (covariate, change) in self.groups.covariates.iter().zip(of_covariates) {
            self.scratch.iter_mut().zip(covariate).for_each(|(shift, value)| *shift += change * value);
        }
        // A weight grows at most by the factor e^shift, which makes ln(1 + shift) / shift of any step safe.
        let inward = self.scratch.iter().zip(&*log_odds).map(|(&shift, &value)| {
            if (shift * value < 0.0) & (value.abs() > SAFE_MOVE) { shift.abs().to_bits() } else { 0 }
        });
        let furthest = f64::from_bits(inward.max().unwrap_or_default());
        let length = if furthest > SAFE_MOVE { libm::log(1.0 + furthest).max(SAFE_MOVE) / furthest } else { 1.0 };
        log_odds.iter_mut().zip(&self.scratch).for_each(|(value, shift)| *value += length * shift);
        length
    }
}

/// `e^-x` for `x` of 0 or more, to rounding. Unlike a library's, it has no branch and so vectorises.
#[inline(always)]
fn decay(x: f64) -> f64 {
    /// Adding this rounds to a whole number, which is left in the lowest bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    const TAYLOR: [f64; 13] = {
        let (mut terms, mut i) = ([1.0; 13], 1);
        while i < terms.len() {
            terms[i] = terms[i - 1] / i as f64;
            i += 1;
        }
        terms
    };
    let x = if x < 200.0 { -x } else { -200.0 };
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f64::consts::LN_2;
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    power * TAYLOR.iter().rev().fold(0.0, |sum, term| sum * rest + term)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decay_is_the_exponential() {
        for x in (0..4000).map(|i| f64::from(i) * 0.0371) {
            assert!((decay(x) / (-x).exp() - 1.0).abs() < 1e-13, "{x}");
        }
    }
}
