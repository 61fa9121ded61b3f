//! A measurement with a floor or a ceiling, such as a limit of detection. Effects that add beyond the limit interact
//! on every scale of the values that were seen.

use std::f64::consts::{FRAC_2_PI, SQRT_2};

use genotypes::{Cohort, VariantIndex};
use search::UNCALLED;
use stats::inference::dot;

use crate::{Variable, adjustment::Adjustment};

/// The share of the samples that must have the least value, or the greatest, for it to be a limit.
const PILE: f64 = 0.02;
/// Rounds of expectation and maximisation, which is slow where most samples are at a limit.
const ROUNDS: usize = 60;

pub(super) struct Censored {
    /// In an order that does not depend on the files'.
    samples: Vec<Sample>,
    ranks: Variable,
}

#[derive(Clone, Copy)]
struct Sample {
    place: usize,
    /// What the null model predicts of its rank.
    predicted: f64,
    /// The rank that its true value lies beyond, and −1 for below or 1 for above.
    limit: Option<(f64, f64)>,
}

impl Censored {
    /// From a trait's normal ranks and their null model. `None` if it has no limit.
    pub fn new(ranks: &[f64], fit: &Adjustment) -> Option<Self> {
        let limit = |side: f64| {
            let extreme = ranks.iter().copied().max_by(|a, b| (side * a).total_cmp(&(side * b)))?;
            let others = || ranks.iter().copied().filter(|&rank| rank != extreme);
            let next = others().max_by(|a, b| (side * a).total_cmp(&(side * b)))?;
            let piled = ranks.len() - others().count();
            (piled > 1 && piled as f64 >= PILE * ranks.len() as f64).then_some((extreme, (next, side)))
        };
        let limits = Vec::from_iter([-1.0, 1.0].into_iter().filter_map(limit));
        let predicted = fit.predictor();
        let sample = |&place: &u32| {
            let place = place as usize;
            let limit = limits.iter().find(|limit| limit.0 == ranks[place]).map(|limit| limit.1);
            Sample { place, predicted: predicted[place], limit }
        };
        (!limits.is_empty()).then(|| Self { samples: fit.order().iter().map(sample).collect(), ranks: ranks.to_vec() })
    }

    /// The ranks, with each at a limit replaced by its expected value beyond it if the members do not interact. Testing
    /// these is the score test of Tobin's model.
    pub fn uncensored(&self, cohort: &Cohort, members: &[VariantIndex]) -> Variable {
        let cells = search::cells(cohort, members);
        let samples = Vec::from_iter(self.samples.iter().filter(|sample| cells[sample.place] != UNCALLED));
        let cells = Vec::from_iter(samples.iter().map(|sample| usize::from(cells[sample.place])));
        let predicted = Vec::from_iter(samples.iter().map(|sample| sample.predicted));
        let mut values = self.ranks.clone();
        let mut residuals = Vec::from_iter(samples.iter().map(|sample| values[sample.place]));
        // The sum of the variances of the values beyond a limit.
        let mut unseen = 0.0;
        for _ in 0..ROUNDS {
            take_slope(&mut residuals, &predicted);
            take_lower_order(&mut residuals, &cells, members.len());
            let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
            let deviation = ((squares + unseen) / samples.len() as f64).sqrt().max(f64::EPSILON);
            unseen = 0.0;
            for (sample, residual) in samples.iter().zip(&mut residuals) {
                let Some((limit, side)) = sample.limit else { continue };
                let mean = values[sample.place] - *residual;
                let [excess, variance] = normal_tail(side * (limit - mean) / deviation);
                *residual = side * deviation * excess;
                values[sample.place] = mean + *residual;
                unseen += variance * deviation * deviation;
            }
        }
        values
    }
}

/// The mean and the variance of a standard normal value, given that it is above `bound`.
fn normal_tail(bound: f64) -> [f64; 2] {
    // Further out, both parts of the quotient underflow.
    let bound = bound.min(30.0);
    let mean = FRAC_2_PI.sqrt() * libm::exp(-bound * bound / 2.0) / libm::erfc(bound / SQRT_2);
    [mean, 1.0 + mean * (bound - mean)]
}

fn take_slope(residuals: &mut [f64], column: &[f64]) {
    let slope = dot(residuals, column) / dot(column, column).max(f64::MIN_POSITIVE);
    residuals.iter_mut().zip(column).for_each(|(residual, own)| *residual -= slope * own);
}

/// For each member in turn, takes their mean from the samples that agree at all the others.
fn take_lower_order(residuals: &mut [f64], cells: &[usize], order: usize) {
    let count = stats::cell_count(order);
    for stride in (0..order).map(stats::cell_count) {
        let lines = Vec::from_iter((0..count).map(|cell| cell - cell / stride % 3 * stride));
        let mut sums = vec![(0.0, 0.0); count];
        for (residual, &cell) in residuals.iter().zip(cells) {
            let (sum, size) = &mut sums[lines[cell]];
            *sum += residual;
            *size += 1.0;
        }
        for (residual, &cell) in residuals.iter_mut().zip(cells) {
            let (sum, size) = sums[lines[cell]];
            *residual -= sum / size;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tail_has_the_moments_of_a_truncated_normal() {
        // The half-normal's are √(2/π) and 1 − 2/π; those above 2 are from a table.
        for (bound, expected) in [(0.0, [0.797_885, 0.363_380]), (2.0, [2.373_216, 0.114_279]), (-9.0, [0.0, 1.0])] {
            let found = super::normal_tail(bound);
            assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6), "{found:?}");
        }
    }
}
