//! One combination's logistic tests, given whatever covariates its groups of samples carry.

use super::{Effects, Estimate, Groups};
use crate::{Table, Test, logistic::Fit};

/// The samples called at every member of a combination, ready for logistic fits.
#[derive(Clone, Debug)]
pub struct Regression {
    pub order: usize,
    pub groups: Groups,
    /// Log odds from which fits start. What the covariates cannot express of them is an offset.
    pub start: Vec<f64>,
}

impl Regression {
    /// A combination without covariates.
    pub fn of(table: &Table) -> Self {
        let counts =
            table.cells().iter().map(|&[controls, cases]| [f64::from(controls + cases), f64::from(cases), 0.0]);
        Self::of_cells(table.order(), counts)
    }

    /// From each cell's size, cases and offset, which need not be whole numbers.
    pub fn of_cells(order: usize, cells: impl IntoIterator<Item = [f64; 3]>) -> Self {
        let mut regression = Self { order, groups: Groups::default(), start: Vec::new() };
        for [size, cases, offset] in cells {
            let first = regression.start.len();
            if size > 0.0 {
                regression.groups.sizes.push(size);
                regression.groups.outcomes.push(cases);
                regression.start.push(offset);
            }
            regression.groups.cells.push(first..regression.start.len());
        }
        regression
    }

    /// The saturated model against the covariates alone.
    pub fn association(&self) -> Test {
        let df = self.independent_terms()[1..].iter().filter(|&&is| is).count();
        self.extend(self.fit(Effects::Intercept), Effects::Saturated, df)
    }

    /// The saturated model, and that with the product of the allele counts, against every lower-order term.
    pub fn interaction_and_product(&self) -> [Test; 2] {
        let highest = &self.independent_terms()[Effects::LowerOrder.design(self.order).columns..];
        let df = highest.iter().filter(|&&is| is).count();
        let lower = self.fit(Effects::LowerOrder);
        let interaction = self.extend(lower.clone(), Effects::Saturated, df);
        let product = match (highest[0], df) {
            (true, 1) => interaction,
            (has_product, _) => self.extend(lower, Effects::Product, has_product.into()),
        };
        [interaction, product]
    }

    /// The coefficient of the product of the allele counts, beside the counts themselves.
    pub fn additive(&self) -> Option<Estimate> {
        self.groups.last_estimate(Effects::Additive.design(self.order), &self.start)
    }

    pub fn fit(&self, effects: Effects) -> Fit {
        let mut fit = self.groups.at(self.start.clone());
        self.groups.improve(effects.design(self.order), &mut fit);
        fit
    }

    /// For each term of [`Effects::Nested`], whether it adds to the covariates and the terms before it.
    fn independent_terms(&self) -> Vec<bool> {
        self.groups.independent(Effects::Nested.design(self.order)).split_off(self.groups.covariates.len())
    }

    /// The likelihood-ratio statistic of a `larger` model, with the score statistic in the place of Pearson's.
    fn extend(&self, mut fit: Fit, larger: Effects, df: usize) -> Test {
        let deviance = fit.deviance;
        let pearson = if df > 0 { self.groups.improve(larger.design(self.order), &mut fit) } else { 0.0 };
        Test { g: (deviance - fit.deviance).max(0.0), pearson, df: df as u32 }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::{association, interaction_and_product};

    /// A table with empty cells and cells of one class.
    fn sparse_table(random: &mut ChaCha8Rng, cells: usize) -> Table {
        let absent = random.random_range(0.0..0.5);
        let most = [3, 20, 5000][random.random_range(0..3)];
        let mut count = || random.random_range(1..most) * u32::from(!random.random_bool(absent));
        Table::new((0..cells).map(|_| [count(), count()]).collect())
    }

    /// The two solve for different things: a model's coefficients, and the contrasts that it holds at 0.
    #[test]
    fn without_covariates_the_fits_are_the_tests_of_the_table_however_sparse() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for (cells, tables) in [(9, 3000), (27, 300), (81, 20), (243, 2)] {
            for table in (0..tables).map(|_| sparse_table(&mut random, cells)) {
                let regression = Regression::of(&table);
                let found = regression.interaction_and_product().into_iter().chain([regression.association()]);
                for (found, expected) in
                    found.zip(interaction_and_product(&table).into_iter().chain([association(&table)]))
                {
                    let close = |a: f64, b: f64| (a - b).abs() < 1e-3 + 2e-4 * b;
                    // Above G, X² may rest on fitted counts near 0, and no p-value uses it.
                    let [ours, theirs] = [found, expected].map(|test| test.pearson.min(test.g));
                    let agree = found.df == expected.df && close(found.g, expected.g) && close(ours, theirs);
                    assert!(agree, "{found:?} is not {expected:?} for {table:?}");
                }
            }
        }
    }

    /// The cells of an expanded model come with such rounding.
    #[test]
    fn a_trace_of_the_other_class_in_a_separated_cell_changes_no_test() {
        let mut random = ChaCha8Rng::seed_from_u64(2);
        for (cells, tables) in [(9, 2000), (27, 1000), (81, 100), (243, 4)] {
            for table in (0..tables).map(|_| sparse_table(&mut random, cells)) {
                let blurred = |&[controls, cases]: &[u32; 2]| {
                    let size = f64::from(controls + cases);
                    [size, f64::from(cases).clamp(1e-16 * size, (1.0 - 2e-16) * size), 0.0]
                };
                let found = Regression::of_cells(table.order(), table.cells().iter().map(blurred));
                for (found, expected) in found.interaction_and_product().iter().zip(interaction_and_product(&table)) {
                    let is_close = (found.g - expected.g).abs() < 1e-3 + 2e-4 * expected.g;
                    assert!(is_close, "{found:?} is not {expected:?} for {table:?}");
                }
            }
        }
    }

    #[test]
    fn an_infinite_odds_ratio_is_none() {
        let table = Table::new(vec![[50, 50], [20, 20], [0, 0], [20, 20], [0, 9], [0, 0], [0, 0], [0, 0], [0, 0]]);
        assert_eq!(Regression::of(&table).additive(), None);
    }
}
