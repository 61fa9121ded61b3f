//! Estimates with their 95% confidence intervals.

use model::{CellMean, Cells};

/// The 97.5% point of the normal distribution.
const NORMAL: f64 = 1.959_963_984_540_054;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub value: f64,
    /// The low end and the high, where there is a standard error.
    pub ends: Option<[f64; 2]>,
}

impl Interval {
    /// Wald's interval of a coefficient.
    pub fn of_slope(value: f64, standard_error: Option<f64>) -> Self {
        Self::around(value, standard_error.map(|error| NORMAL * error))
    }

    /// The standard error is that of the ratio's logarithm.
    pub fn of_ratio(value: f64, standard_error: Option<f64>) -> Self {
        let factor = standard_error.map(|error| libm::exp(NORMAL * error));
        Self { value, ends: factor.map(|factor| [value / factor, value * factor]) }
    }

    /// Wilson's interval of a proportion. `None` with no trial.
    pub fn of_share(successes: f64, trials: f64) -> Option<Self> {
        let extra = NORMAL * NORMAL;
        let centre = (successes + extra / 2.0) / (trials + extra);
        let reach = NORMAL * (successes * (trials - successes) / trials + extra / 4.0).sqrt() / (trials + extra);
        let value = successes / trials;
        let ends = [(centre - reach).max(0.0).min(value), (centre + reach).min(1.0).max(value)];
        (trials > 0.0).then_some(Self { value, ends: Some(ends) })
    }

    /// Each cell's mean, or its odds ratio against the first cell.
    pub fn of_cells(cells: &Cells) -> Vec<Option<Self>> {
        if let Cells::Values(means) = cells {
            return means.iter().map(Self::of_mean).collect();
        }
        let ratios = cells.log_odds_ratios().into_iter().enumerate();
        let ratios = ratios.map(|(cell, ratio)| {
            ratio.map(|ratio| Self::of_ratio(libm::exp(ratio.value), (cell > 0).then_some(ratio.standard_error)))
        });
        ratios.collect()
    }

    /// Student's, since a cell may have few samples.
    fn of_mean(cell: &CellMean) -> Option<Self> {
        let error = cell.standard_error.filter(|_| cell.samples > 1);
        Some(Self::around(cell.mean?, error.map(|error| error * distrs::StudentsT::ppf(0.975, cell.samples - 1))))
    }

    fn around(value: f64, reach: Option<f64>) -> Self {
        Self { value, ends: reach.map(|reach| [value - reach, value + reach]) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends(cells: Cells) -> Vec<Option<String>> {
        let text = |[low, high]: [f64; 2]| format!("{low:.3} {high:.3}");
        Interval::of_cells(&cells).into_iter().map(|interval| interval?.ends.map(text)).collect()
    }

    #[test]
    fn a_mean_has_students_interval() {
        // The tables give t = 2.776 on 4 df.
        let cell = |samples, standard_error| CellMean { samples, mean: Some(10.0), standard_error };
        assert_eq!(ends(Cells::Values(vec![cell(5, Some(1.0)), cell(1, None)])), [Some("7.224 12.776".into()), None]);
    }

    #[test]
    fn a_share_has_wilsons_interval() {
        // scipy.stats.binomtest(81, 263).proportion_ci(method="wilson")
        let [low, high] = Interval::of_share(81.0, 263.0).unwrap().ends.unwrap();
        assert_eq!(format!("{low:.4} {high:.4}"), "0.2553 0.3662");
        assert_eq!(Interval::of_share(0.0, 0.0), None);
    }

    #[test]
    fn a_ratio_has_woolfs_interval_and_the_reference_has_none() {
        // 2 × exp(±1.96 √(1/50 + 1/50 + 1/20 + 1/40))
        let table = stats::Table::new(vec![[50, 50], [20, 40], [0, 9]]);
        assert_eq!(ends(Cells::Classes(table)), [None, Some("1.029 3.888".into()), None]);
    }
}
