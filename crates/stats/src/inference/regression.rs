//! One combination's logistic tests, given whatever covariates its groups of samples carry.

use super::{LEVELS, OddsRatio, design::Model, groups::Groups};
use crate::{Table, Test, logistic::Fit};

/// The samples called at every member of a combination, ready for logistic fits.
#[derive(Clone, Debug)]
pub struct Regression {
    pub(super) order: usize,
    pub(super) groups: Groups,
    /// Log odds that do not depend on the genotypes, from which fits start.
    pub(super) start: Vec<f64>,
    /// How many of the covariates, at their end, stand for a third variant.
    pub(super) third_columns: usize,
}

impl Regression {
    /// A combination without covariates.
    pub fn of(table: &Table) -> Self {
        Self::of_levels(table.order(), table.cells(), 1)
    }

    /// `counts` holds, for each cell, the controls and cases at each of the `levels` of a factor.
    pub(super) fn of_levels(order: usize, counts: &[[u32; 2]], levels: usize) -> Self {
        let room = || Vec::with_capacity(counts.len());
        let mut groups = Groups { sizes: room(), cases: room(), ..Groups::default() };
        let mut of_group = Vec::with_capacity(counts.len());
        for cell in counts.chunks(levels) {
            let first = of_group.len();
            for (level, &[controls, cases]) in cell.iter().enumerate().filter(|(_, counts)| **counts != [0, 0]) {
                groups.sizes.push(f64::from(controls + cases));
                groups.cases.push(f64::from(cases));
                of_group.push(level as u8);
            }
            groups.cells.push(first..of_group.len());
        }
        let mut regression = Self { order, groups, start: vec![0.0; of_group.len()], third_columns: 0 };
        regression.add_factor(&of_group);
        regression
    }

    /// Adds a covariate for each level, above the first, that some group has.
    pub(super) fn add_factor(&mut self, levels: &[u8]) {
        let indicator = |level| levels.iter().map(|&has| f64::from(has == level)).collect();
        let present = (1..LEVELS as u8).filter(|level| levels.contains(level));
        self.third_columns = present.clone().count();
        self.groups.covariates.extend(present.map(indicator));
    }

    /// The controls and cases of each cell.
    pub fn table(&self) -> Table {
        let Groups { cells, sizes, cases, .. } = &self.groups;
        let sums =
            cells.iter().map(|cell| [sizes, cases].map(|counts| counts[cell.clone()].iter().sum::<f64>() as u32));
        Table::new(sums.map(|[size, cases]| [size - cases, cases]).collect())
    }

    /// The saturated model against the covariates alone.
    pub fn association(&self) -> Test {
        self.saturated_against(self, Model::Intercept)
    }

    /// The saturated model against that of every lower-order term.
    pub fn interaction(&self) -> Test {
        self.saturated_against(self, Model::LowerOrder)
    }

    /// What the third variant adds to the saturated model.
    pub fn third_variant(&self) -> Test {
        let mut without = self.clone();
        without.groups.covariates.truncate(self.groups.covariates.len() - self.third_columns);
        self.saturated_against(&without, Model::Saturated)
    }

    /// The coefficient of the product of the allele counts, beside the counts themselves.
    pub fn additive_odds_ratio(&self) -> Option<OddsRatio> {
        let fit = self.fit(Model::Additive, self.start.clone());
        let [log, variance] = self.groups.last_coefficient(Model::Additive.design(self.order), &fit, &self.start);
        // Under separation the estimate is infinite, and the fit stops where the variance is in the millions.
        (variance > 0.0 && variance < 1e4).then(|| OddsRatio { log, standard_error: variance.sqrt() })
    }

    pub(super) fn fit(&self, model: Model, start: Vec<f64>) -> Fit {
        let mut fit = self.groups.at(start);
        self.groups.improve(model.design(self.order), &mut fit);
        fit
    }

    fn rank(&self, model: Model) -> usize {
        self.groups.independent(model.design(self.order)).iter().filter(|&&is| is).count()
    }

    /// The likelihood-ratio statistic against a `smaller` model of the same groups, with the score statistic in the
    /// place of Pearson's.
    fn saturated_against(&self, other: &Self, smaller: Model) -> Test {
        let df = self.rank(Model::Saturated).saturating_sub(other.rank(smaller)) as u32;
        if df == 0 {
            return Test { g: 0.0, pearson: 0.0, df };
        }
        let mut fit = other.fit(smaller, self.start.clone());
        let deviance = fit.deviance;
        let pearson = self.groups.improve(Model::Saturated.design(self.order), &mut fit);
        Test { g: (deviance - fit.deviance).max(0.0), pearson, df }
    }
}
