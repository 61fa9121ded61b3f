//! Whether a table's effects add up on another scale than the log odds.

use super::{Effects, Regression, Symmetric};
use crate::{Table, association::log_likelihood};

const MOST_STEPS: usize = 40;
const MOST_HALVINGS: i32 = 20;
/// The deviance is compared with thresholds of tens, so it need not be known closely.
const TOLERANCE: f64 = 1e-3;

/// The deviance of the model in which the lower-order terms add up to the odds raised to `power`, which is above 0.
/// Towards 0 that is the interaction's own G, and at 1 the risks of a rare disease add.
pub fn interaction_on_scale(table: &Table, power: f64) -> f64 {
    let design = Effects::LowerOrder.design(table.order());
    let groups = Regression::of(table).groups;
    let occupied = || design.rows.iter().zip(&groups.cells).filter(|(_, group)| !group.is_empty()).map(|cell| cell.0);
    let fit_at = |scaled: &[f64]| groups.at(scaled.iter().map(|&value| libm::log(value) / power).collect());

    let [controls, cases] = table.totals().map(|class| f64::from(class.max(1)));
    let mut scaled = vec![libm::pow(cases / controls, power); groups.sizes.len()];
    let mut fit = fit_at(&scaled);
    for _ in 0..MOST_STEPS {
        // Fisher's scoring, where the log odds change by 1 / (power × scaled) for each unit on the scale.
        let mut information = Symmetric::new(design.columns);
        let mut change = vec![0.0; design.columns];
        for (group, row) in occupied().enumerate() {
            let slope = 1.0 / (power * scaled[group]);
            information.add_product(0, row, fit.weights[group] * slope * slope);
            row.iter().for_each(|&(column, value)| change[column] += value * fit.residuals[group] * slope);
        }
        information.factor();
        information.solve(&mut change);
        let shifts =
            Vec::from_iter(occupied().map(|row| row.iter().map(|&(at, value)| value * change[at]).sum::<f64>()));
        let step = (0..MOST_HALVINGS).find_map(|halvings| {
            let trial = Vec::from_iter(scaled.iter().zip(&shifts).map(|(from, by)| from + by * 0.5f64.powi(halvings)));
            let next = trial.iter().all(|&value| value > 0.0).then(|| fit_at(&trial))?;
            (next.deviance <= fit.deviance).then_some((trial, next))
        });
        let Some((trial, next)) = step else { break };
        let gain = fit.deviance - next.deviance;
        (scaled, fit) = (trial, next);
        if gain < TOLERANCE {
            break;
        }
    }
    (fit.deviance + 2.0 * table.cells().iter().map(|&cell| log_likelihood(cell)).sum::<f64>()).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interaction;

    #[test]
    fn odds_that_add_interact_on_every_scale_but_their_own() {
        let table = Table::new((0..9).map(|cell| [4000, 1000 + 900 * (cell / 3) + 1500 * (cell % 3)]).collect());
        let g = interaction(&table).g;
        assert!(interaction_on_scale(&table, 1.0) < 0.01);
        assert!((1.0..g / 2.0).contains(&interaction_on_scale(&table, 0.5)));
        assert!((interaction_on_scale(&table, 1e-3) / g - 1.0).abs() < 0.01);
    }
}
