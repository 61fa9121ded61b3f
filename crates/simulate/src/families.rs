//! Models of any order in which the log risk, the log odds or the mean follows an exponent e of the genotypes.

use crate::Model;
use crate::error::{Error, require_odds_ratio, require_share};
use crate::model::{cell_weights, cells, copies, hardy_weinberg, heritability, mean, per_variant};

/// The rule for a cell's exponent e. At order 2 the first three are the shapes of the DME models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// The number of minor alleles, where every member has one.
    Multiplicative,
    /// 1 where every member has a minor allele.
    Threshold,
    /// 1 where an odd number of members have a minor allele.
    Xor,
    /// The product of the members' numbers of minor alleles: the interaction term of a regression.
    Product,
}

impl Family {
    fn exponent(self, genotypes: impl Iterator<Item = usize> + Clone) -> f64 {
        let all_carry = usize::from(genotypes.clone().all(|g| g > 0));
        (match self {
            Self::Multiplicative => all_carry * genotypes.sum::<usize>(),
            Self::Threshold => all_carry,
            Self::Xor => genotypes.filter(|&g| g > 0).count() % 2,
            Self::Product => genotypes.product(),
        }) as f64
    }

    fn exponents(self, order: usize) -> Vec<f64> {
        (0..cells(order)).map(|cell| self.exponent((0..order).map(|v| copies(cell, v, order)))).collect()
    }

    /// f = α (1 + θ)^e, solved for a heritability and a prevalence.
    pub fn model(self, order: usize, mafs: &[f64], asked: f64, prevalence: f64) -> Result<Model, Error> {
        let mafs = per_variant(mafs, order)?;
        require_share("the heritability", asked)?;
        require_share("the prevalence", prevalence)?;
        let weights = cell_weights(&mafs);
        let exponents = self.exponents(order);
        let table = |log_risk: f64| -> Vec<f64> {
            let relative: Vec<f64> = exponents.iter().map(|e| (e * log_risk).exp()).collect();
            let baseline = prevalence / mean(&weights, &relative);
            relative.iter().map(|risk| baseline * risk).collect()
        };

        // Both the heritability and the highest penetrance rise with θ, so bisect for whichever limit comes first.
        let log_risk = highest([0.0, 20.0], |log_risk| {
            let penetrance = table(log_risk);
            penetrance.iter().all(|&f| f <= 1.0) && heritability(&weights, &penetrance) <= asked
        });
        let model = Model::new(&mafs, table(log_risk))?;
        let reached = model.heritability();
        if reached < asked * (1.0 - 1e-6) { Err(Error::Heritability { asked, reached }) } else { Ok(model) }
    }

    /// f / (1 − f) = α · `odds_ratio`^e, solved for a prevalence.
    pub fn of_odds_ratio(self, order: usize, mafs: &[f64], odds_ratio: f64, prevalence: f64) -> Result<Model, Error> {
        let mafs = per_variant(mafs, order)?;
        require_odds_ratio("the odds ratio", odds_ratio)?;
        require_share("the prevalence", prevalence)?;
        let (weights, exponents) = (cell_weights(&mafs), self.exponents(order));
        let table = |baseline: f64| -> Vec<f64> {
            exponents.iter().map(|e| 1.0 / (1.0 + (-baseline - e * odds_ratio.ln()).exp())).collect()
        };
        Model::new(&mafs, table(highest([-300.0, 300.0], |baseline| mean(&weights, &table(baseline)) <= prevalence)))
    }

    /// Means that are linear in e.
    pub fn of_means(self, order: usize, mafs: &[f64], heritability: f64) -> Result<Model, Error> {
        Model::of_pattern(&per_variant(mafs, order)?, &self.exponents(order), heritability)
    }

    /// The same without its lower-order effects, so that `share` of the variance is the interaction's alone.
    pub fn of_interaction(self, order: usize, mafs: &[f64], share: f64) -> Result<Model, Error> {
        let mafs = per_variant(mafs, order)?;
        let mut pattern = self.exponents(order);
        for (variant, &maf) in mafs.iter().enumerate() {
            for first in (0..cells(order)).filter(|&cell| copies(cell, variant, order) == 0) {
                let line = [0, 1, 2].map(|g| first + g * cells(order - 1 - variant));
                let centre = mean(&hardy_weinberg(maf), &line.map(|cell| pattern[cell]));
                line.into_iter().for_each(|cell| pattern[cell] -= centre);
            }
        }
        Model::of_pattern(&mafs, &pattern, share)
    }
}

/// The highest value in a range at which something holds that holds at all lower ones.
fn highest([mut low, mut high]: [f64; 2], holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..80 {
        let middle = f64::midpoint(low, high);
        *(if holds(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::published;

    #[test]
    fn pairs_give_the_tables_of_the_dme_models() {
        let cases = [
            (Family::Multiplicative, 0.2, 0.005, "DME-3"),
            (Family::Threshold, 0.2, 0.02, "DME-7"),
            (Family::Xor, 0.1, 0.02, "DME-10"),
        ];
        for (family, maf, heritability, name) in cases {
            let (solved, expected) = (family.model(2, &[maf], heritability, 0.1).unwrap(), published(name).unwrap());
            assert!(solved.table().iter().zip(expected.table()).all(|(a, b)| (a - b).abs() < 1e-6), "{name}");
        }
    }

    #[test]
    fn an_odds_ratio_is_that_of_each_step_of_the_product() {
        let model = Family::Product.of_odds_ratio(2, &[0.3, 0.1], 1.5, 0.05).unwrap();
        let odds = |cell: usize| model.table()[cell] / (1.0 - model.table()[cell]);
        let expected = [1.0, 1.0, 1.0, 1.0, 1.5, 2.25, 1.0, 2.25, 5.0625];
        assert!((0..9).all(|cell| (odds(cell) / odds(0) - expected[cell]).abs() < 1e-9), "{model:?}");
        assert!((model.prevalence().unwrap() - 0.05).abs() < 1e-9);
    }

    #[test]
    fn an_interaction_alone_has_its_share_and_no_lower_order_effect() {
        for family in [Family::Multiplicative, Family::Threshold, Family::Xor, Family::Product] {
            for order in 2..=4 {
                let model = family.of_interaction(order, &[0.1, 0.5, 0.3, 0.2][..order], 0.02).unwrap();
                assert!((model.heritability() - 0.02).abs() < 1e-12 && model.largest_lower_order_effect() < 1e-9);
            }
        }
        // β (g₁ − 1)(g₂ − 1) has the variance β²/4 at a frequency of one half, and 1 is half of 1 + 1.
        let model = Family::Product.of_interaction(2, &[0.5], 0.5).unwrap();
        assert_eq!(model.table(), [2.0, 0.0, -2.0, 0.0, 0.0, 0.0, -2.0, 0.0, 2.0]);
    }

    #[test]
    fn a_heritability_out_of_reach_is_refused() {
        // One sample in 10,000 is at risk, and at most all of those are cases.
        let error = Family::Threshold.model(4, &[0.05], 0.2, 0.1).unwrap_err();
        assert!(matches!(error, Error::Heritability { reached, .. } if reached < 1e-3));
    }
}
