//! Regressions on groups of samples: a group's mean or log odds are its cell's row of a [`Design`] plus its covariates.

use std::ops::Range;

use fearless_simd::dispatch;
use runtime::simd;

use super::{
    Estimate,
    design::Design,
    symmetric::{Symmetric, dot},
};
use crate::logistic::{Fit, Outcomes, Subspace};

/// Log odds at which a group is as good as certain of its class.
const CERTAIN: f64 = 30.0;
/// The most log odds by which a cell may ask to be moved in a step. One that an earlier fit has left all but weightless
/// would otherwise ask for so many that no fraction of the step gained anything, and the fit would end early.
const LONGEST_MOVE: f64 = 1e4;

/// Samples grouped by cell, and within a cell by their covariates.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    /// The groups of each cell.
    pub cells: Vec<Range<usize>>,
    pub sizes: Vec<f64>,
    /// Each group's cases, or the sum of its measurements.
    pub outcomes: Vec<f64>,
    /// A value per group for each covariate.
    pub covariates: Vec<Vec<f64>>,
}

/// The weighted least-squares problem of one Newton step. Covariates come first, and then the design's columns.
struct Step<'a> {
    groups: &'a Groups,
    design: &'a Design,
    information: Symmetric,
    /// The gradient, and once solved the change in each coefficient.
    change: Vec<f64>,
    longest_move: f64,
}

impl Groups {
    /// The state of a fit at these log odds.
    pub fn at(&self, log_odds: Vec<f64>) -> Fit {
        dispatch!(simd::level(), _ => Fit::at(self.counts(), log_odds))
    }

    /// Moves `fit` to the best of those that differ from it by `design` and the covariates. Returns the score
    /// statistic of where it was.
    pub fn improve(&self, design: &Design, fit: &mut Fit) -> f64 {
        let mut step = Step { longest_move: LONGEST_MOVE, ..Step::new(self, design) };
        let score = self.settled(design, fit).map(|settled| {
            let mut target = fit.log_odds.clone();
            dispatch!(simd::level(), _ => step.aim(fit, &mut target));
            std::mem::replace(fit, self.at(settled)).promised_gain(&target)
        });
        let first = dispatch!(simd::level(), _ => fit.improve(self.counts(), &mut step));
        score.unwrap_or(first)
    }

    /// Each group's mean in the linear model of `design` and the covariates.
    pub fn least_squares(&self, design: &Design) -> Vec<f64> {
        let mut means = vec![0.0; self.sizes.len()];
        let mut step = Step::new(self, design);
        dispatch!(simd::level(), _ => {
            step.solve(&self.sizes, &self.outcomes);
            step.add_to(&mut means);
        });
        means
    }

    /// The design's last coefficient in a logistic fit from the log odds `start`, unless it is redundant or infinite.
    pub fn last_estimate(&self, design: &Design, start: &[f64]) -> Option<Estimate> {
        /// Under separation the fit stops where the variance is in the millions.
        const INFINITE_VARIANCE: f64 = 1e4;
        let mut fit = self.at(start.to_vec());
        self.improve(design, &mut fit);
        let moves = fit.log_odds.iter().zip(start).zip(&fit.weights);
        let weighted: Vec<f64> = moves.map(|((to, from), weight)| (to - from) * weight).collect();
        let mut step = Step::new(self, design);
        dispatch!(simd::level(), _ => step.solve(&fit.weights, &weighted));
        let last = step.change.len() - 1;
        let variance = step.information.inverse_pivots()[last];
        let estimate = Estimate { value: step.change[last], standard_error: variance.sqrt() };
        (variance > 0.0 && variance < INFINITE_VARIANCE).then_some(estimate)
    }

    /// For each covariate and then each column of the design, whether it adds to those before it.
    pub fn independent(&self, design: &Design) -> Vec<bool> {
        let mut step = Step::new(self, design);
        dispatch!(simd::level(), _ => step.solve(&self.sizes, &self.sizes));
        step.information.inverse_pivots().iter().map(|&inverse| inverse > 0.0).collect()
    }

    fn counts(&self) -> Outcomes<'_> {
        Outcomes { sizes: &self.sizes, cases: &self.outcomes }
    }

    /// A cell of one class with a term of its own ends at infinite log odds, which would take a step for each unit.
    /// Gives the log odds with such cells at their end, if there are any.
    fn settled(&self, design: &Design, fit: &Fit) -> Option<Vec<f64>> {
        let mut log_odds = None;
        for cell in self.cells.iter().filter(|cell| design.columns >= self.cells.len() && !cell.is_empty()) {
            let cases = &self.outcomes[cell.clone()];
            let shift = if *cases == self.sizes[cell.clone()] {
                CERTAIN
            } else if cases.iter().all(|&cases| cases == 0.0) {
                -CERTAIN
            } else {
                continue;
            };
            let values: &mut Vec<f64> = log_odds.get_or_insert_with(|| fit.log_odds.clone());
            values[cell.clone()].iter_mut().for_each(|value| *value += shift);
        }
        log_odds
    }
}

impl<'a> Step<'a> {
    fn new(groups: &'a Groups, design: &'a Design) -> Self {
        let size = groups.covariates.len() + design.columns;
        Self { groups, design, information: Symmetric::new(size), change: vec![0.0; size], longest_move: f64::INFINITY }
    }

    #[inline(always)]
    fn solve(&mut self, weights: &[f64], residuals: &[f64]) {
        let Groups { cells, covariates, .. } = self.groups;
        let first = covariates.len();
        self.information.clear();
        self.information.add_products(covariates, weights);
        self.change.fill(0.0);
        for (j, covariate) in covariates.iter().enumerate() {
            self.change[j] = dot(residuals, covariate);
            for (cell, row) in cells.iter().zip(&self.design.rows) {
                let sum = dot(&weights[cell.clone()], &covariate[cell.clone()]);
                row.iter().for_each(|&(column, value)| self.information.add(first + column, j, value * sum));
            }
        }
        for (cell, row) in cells.iter().zip(&self.design.rows).filter(|(cell, _)| !cell.is_empty()) {
            let residual: f64 = residuals[cell.clone()].iter().sum();
            row.iter().for_each(|&(column, value)| self.change[first + column] += value * residual);
            let weight: f64 = weights[cell.clone()].iter().sum();
            self.information.add_product(first, row, weight.max(residual.abs() / self.longest_move));
        }
        self.information.factor();
        self.information.solve(&mut self.change);
    }

    /// Adds the solved change to each group's value.
    #[inline(always)]
    fn add_to(&self, values: &mut [f64]) {
        let (of_covariates, of_design) = self.change.split_at(self.groups.covariates.len());
        for (cell, shift) in self.groups.cells.iter().zip(self.design.predict(of_design)) {
            values[cell.clone()].iter_mut().for_each(|value| *value += shift);
        }
        for (covariate, change) in self.groups.covariates.iter().zip(of_covariates) {
            values.iter_mut().zip(covariate).for_each(|(value, covariate)| *value += change * covariate);
        }
    }
}

impl Subspace for Step<'_> {
    #[inline(always)]
    fn aim(&mut self, fit: &Fit, target: &mut [f64]) {
        self.solve(&fit.weights, &fit.residuals);
        target.copy_from_slice(&fit.log_odds);
        self.add_to(target);
    }
}
