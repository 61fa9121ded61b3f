//! Effect sizes with their standard errors.

use crate::{NegLog10P, Table};

/// An effect on a quantitative trait, or the natural logarithm of an odds ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub standard_error: f64,
}

impl Estimate {
    /// The log odds of some controls and cases, smoothed so that a count of 0 has one too.
    pub fn of_odds(counts: [u32; 2]) -> Self {
        let [controls, cases] = counts.map(|count| f64::from(count) + 0.5);
        Self { value: libm::log(cases / controls), standard_error: (1.0 / cases + 1.0 / controls).sqrt() }
    }

    /// The Wald test against no effect.
    pub fn neglog10p(self) -> NegLog10P {
        NegLog10P::of_chi_square((self.value / self.standard_error).powi(2), 1)
    }

    /// The effect of the other allele.
    pub fn reversed(self) -> Self {
        Self { value: -self.value, ..self }
    }

    /// The difference from an independent estimate.
    pub fn less(self, other: Self) -> Self {
        Self { value: self.value - other.value, standard_error: self.standard_error.hypot(other.standard_error) }
    }

    /// The mean of two independent estimates, each weighted by its precision.
    pub fn combined(self, other: Self) -> Self {
        let [ours, theirs] = [self, other].map(|estimate| estimate.standard_error.powi(-2));
        Self {
            value: (self.value * ours + other.value * theirs) / (ours + theirs),
            standard_error: (ours + theirs).sqrt().recip(),
        }
    }
}

/// Each cell against the first, which holds no counted allele, with Woolf's standard error.
/// `None` where one of the four counts is 0.
pub fn cell_log_odds_ratios(table: &Table) -> impl Iterator<Item = Option<Estimate>> {
    let reference = table.cells()[0];
    table.cells().iter().enumerate().map(move |(i, cell)| {
        let counts = [cell[1], reference[0], cell[0], reference[1]].map(f64::from);
        let variance: f64 = if i == 0 { 0.0 } else { counts.iter().map(|count| 1.0 / count).sum() };
        let ratio = counts[0] * counts[1] / (counts[2] * counts[3]);
        (!counts.contains(&0.0)).then(|| Estimate { value: libm::log(ratio), standard_error: variance.sqrt() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_without_both_classes_has_no_odds_ratio() {
        let table = Table::new(vec![[50, 50], [20, 40], [0, 9]]);
        let ratios = Vec::from_iter(cell_log_odds_ratios(&table).map(|ratio| Some(ratio?.value)));
        assert_eq!(ratios, [Some(0.0), Some(std::f64::consts::LN_2), None]);
    }

    #[test]
    fn the_more_precise_estimate_weighs_more() {
        let found = Estimate { value: 1.0, standard_error: 0.3 }.combined(Estimate { value: 2.0, standard_error: 0.4 });
        assert!((found.value - 1.36).abs() < 1e-12 && (found.standard_error - 0.24).abs() < 1e-12);
    }
}
