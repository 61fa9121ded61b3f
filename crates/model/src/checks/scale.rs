//! Effects that add on one scale interact on every other.

use genotypes::Cohort;
use search::Combination;
use stats::{NegLog10P, inference::interaction_on_scale};

use super::censoring::Censored;
use crate::{Cells, Checked, Inflation, NullModel, Outcome, Variable, adjustment::Adjustment};

/// The powers of the odds that are tried: from near the log odds, past a liability threshold, to adding risks.
const POWERS: [f64; 7] = [0.05, 0.1, 0.15, 0.25, 0.4, 0.65, 1.0];
/// A scale of the odds accounts for a table if it leaves this share of G, and no more than chance could at this level.
const ODDS_SHARE: f64 = 0.4;
const EXPLAINED: f64 = 0.01;
/// Or if it leaves so little that the rest may be the scale's being only nearly right.
const SLIGHT_SHARE: f64 = 0.15;
/// Another scale of a measurement accounts for a hit if it leaves less than this share of its −log10 p.
const VALUES_SHARE: f64 = 0.5;

/// The other scales of a trait.
pub(super) struct Scales<'a> {
    null: &'a NullModel,
    /// For a measurement, the null model of its normal ranks and, if it is positive, of its logarithm.
    fits: Vec<Adjustment>,
    censored: Option<Censored>,
}

impl<'a> Scales<'a> {
    pub fn new(null: &'a NullModel) -> Self {
        if !null.is_quantitative() {
            return Self { null, fits: Vec::new(), censored: None };
        }
        let values = &null.outcome.values;
        let logarithms =
            values.iter().all(|&value| value > 0.0).then(|| values.iter().map(|&value| libm::log(value)).collect());
        let ranks = stats::normal_ranks(values);
        let fits = Vec::from_iter([ranks.clone()].into_iter().chain(logarithms).map(|values| refit(null, values)));
        Self { null, censored: Censored::new(&ranks, &fits[0]), fits }
    }

    /// The share of a hit's χ² that is left on the scale that accounts for it, if one does. `adjusted` is the hit
    /// given the null model and its genomic `control`.
    pub fn share_left(
        &self,
        cohort: &Cohort,
        hit: Combination,
        cells: &Cells,
        adjusted: Checked,
        control: Inflation,
    ) -> Option<f64> {
        if let Cells::Classes(table) = cells {
            let test = stats::interaction(table);
            let least = POWERS.map(|power| interaction_on_scale(table, power)).into_iter().fold(test.g, f64::min);
            let is_chance = NegLog10P::of_chi_square(least, test.df.max(1)) < NegLog10P::from_p(EXPLAINED);
            let share = least / test.g;
            return (share < SLIGHT_SHARE || share < ODDS_SHARE && is_chance).then_some(share);
        }
        let on_scale = |fit: &Adjustment| Checked::of(&fit.evidence(cohort, &[hit])[0].interaction(), control);
        let uncensored = self.censored.as_ref().map(|seen| refit(self.null, seen.uncensored(cohort, hit.members())));
        let tests = self.fits.iter().chain(&uncensored).filter_map(on_scale);
        let weakest = tests.map(|checked| checked.neglog10p.0).reduce(f64::min)?;
        (weakest < VALUES_SHARE * adjusted.neglog10p.0)
            .then(|| NegLog10P(weakest).chi_square(adjusted.df) / adjusted.chi2)
    }
}

fn refit(null: &NullModel, values: Variable) -> Adjustment {
    Adjustment::fit(&Outcome { values, ..null.outcome.clone() }, &null.variables())
}
