//! Whether two cohorts show an interaction the same way round.

use stats::inference::{Effects, Estimate, Groups};

use crate::{Cells, Measures};

/// An estimate within this many standard errors of 0 has no direction.
const DIRECTED: f64 = 2.0;

/// What is known of a combination in the cohort that found it, counting the same alleles as in this one.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub cells: Option<Cells>,
    pub additive: Option<Estimate>,
}

/// A combination in this cohort, beside the cohort that found it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Discovery {
    pub additive: Option<Estimate>,
    /// Over both cohorts.
    pub combined: Option<Estimate>,
    /// `None` where either cohort shows no direction.
    pub concordant: Option<bool>,
}

impl Discovery {
    pub(crate) fn new(theirs: &Effect, ours: &Measures) -> Self {
        let both = theirs.additive.zip(ours.additive);
        let directed = both.filter(|(theirs, _)| theirs.value.abs() > DIRECTED * theirs.standard_error);
        let agreement = match &theirs.cells {
            Some(cells) => agreement(cells, &ours.cells),
            None => directed.map(|(theirs, ours)| theirs.value * ours.value),
        };
        Self {
            additive: theirs.additive,
            combined: both.map(|(theirs, ours)| theirs.combined(ours)),
            concordant: agreement.map(|agreement| agreement > 0.0),
        }
    }
}

/// The correlation between two cohorts' cells, once each has lost its own lower-order effects: 1 for the same pattern,
/// and −1 for its opposite. `None` where either has no interaction in the cells that both have.
fn agreement(first: &Cells, second: &Cells) -> Option<f64> {
    let (first, second) = (effects(first), effects(second));
    // A cell counts as much as the difference between the cohorts could be known there.
    let weight = |(a, b): (&[f64; 2], &[f64; 2])| a[1] * b[1] / (a[1] + b[1]).max(f64::MIN_POSITIVE);
    let weights = Vec::from_iter(first.iter().zip(&second).map(weight));
    let [first, second] = [first, second].map(|cells| beyond_lower_order(&cells, &weights));
    let product = |a: &[f64], b: &[f64]| weights.iter().zip(a).zip(b).map(|((w, a), b)| w * a * b).sum::<f64>();
    let spread = (product(&first, &first) * product(&second, &second)).sqrt();
    (spread > 1e-12).then(|| product(&first, &second) / spread)
}

/// Each cell's mean or smoothed log odds, and its weight.
fn effects(cells: &Cells) -> Vec<[f64; 2]> {
    match cells {
        Cells::Values(cells) => cells.iter().map(|cell| [cell.mean.unwrap_or_default(), cell.samples.into()]).collect(),
        Cells::Classes(table) => Vec::from_iter(table.cells().iter().map(|&counts| {
            let odds = Estimate::of_odds(counts);
            [odds.value, if counts == [0, 0] { 0.0 } else { odds.standard_error.powi(-2) }]
        })),
    }
}

fn beyond_lower_order(cells: &[[f64; 2]], weights: &[f64]) -> Vec<f64> {
    let groups = Groups {
        cells: (0..cells.len()).map(|cell| cell..cell + 1).collect(),
        sizes: weights.to_vec(),
        outcomes: cells.iter().zip(weights).map(|(cell, weight)| cell[0] * weight).collect(),
        covariates: Vec::new(),
    };
    let fitted = groups.least_squares(Effects::LowerOrder.design(cells.len().ilog(3) as usize));
    cells.iter().zip(fitted).map(|(cell, fit)| cell[0] - fit).collect()
}

#[cfg(test)]
mod tests {
    use stats::Table;

    use super::*;

    #[test]
    fn a_checkerboard_agrees_with_itself_whatever_the_main_effects_and_not_with_its_opposite() {
        let table = |odd: u32, even: u32, main: u32| {
            let cases = |cell: u32| [even, odd][cell as usize % 2] * main.pow(cell / 3);
            Cells::Classes(Table::new((0..9).map(|cell| [1000, cases(cell)]).collect()))
        };
        assert!(agreement(&table(200, 100, 1), &table(300, 100, 3)).unwrap() > 0.999);
        assert!(agreement(&table(200, 100, 1), &table(100, 200, 3)).unwrap() < -0.999);
        assert_eq!(agreement(&table(200, 100, 1), &table(100, 100, 1)), None);
    }
}
