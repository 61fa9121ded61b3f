//! The tests of a variant against an exposure that three levels cannot hold: a number, or many categories.
//!
//! The exposure joins the fit, and the terms tested are its columns times the variant's genotypes. Association is the
//! joint test of the variant and its interaction, given the exposure.

use std::sync::OnceLock;

use genotypes::{Cohort, VariantIndex};
use stats::{
    FTest, Test,
    inference::{Design, Effects, Estimate, Groups},
    logistic::Fit,
};

use super::{
    Adjustment,
    lens::Lens,
    normal::{Squares, f_test},
};
use crate::{Exposure, Interaction, Outcome, Tested, Variable};

/// The fit with each exposure in it, once that is needed.
pub(super) type ExposedFits = Vec<OnceLock<Adjustment>>;

pub(super) struct ExposedTests {
    pub association: Tested,
    pub interaction: Interaction,
    pub additive: Option<Estimate>,
}

/// The terms of one variant and one exposure, for every sample of the cohort.
struct Terms {
    copies: Variable,
    /// The allele count times each of the exposure's columns, and then the heterozygotes' flag times each.
    products: Vec<Variable>,
}

impl Terms {
    /// The factors are centred, so that the products are nearly independent of them.
    fn new(cohort: &Cohort, variant: VariantIndex, exposure: &Exposure, fitted: &[u32]) -> Self {
        let calls = search::cells(cohort, &[variant]);
        let [zero, one, two, _] = cohort.member(variant).counts.pooled().map(f64::from);
        let coded = |coding: [f64; 3]| -> Variable {
            let mean = (coding[1] * one + coding[2] * two) / (zero + one + two);
            calls.iter().map(|&call| coding.get(usize::from(call)).map_or(0.0, |value| value - mean)).collect()
        };
        let codings = [coded([0.0, 1.0, 2.0]), coded([0.0, 1.0, 0.0])];
        let mean = |column: &Variable| fitted.iter().map(|&at| column[at as usize]).sum::<f64>() / fitted.len() as f64;
        let centred = Vec::from_iter(exposure.columns.iter().map(|column| (column, mean(column))));
        let times = |coding: &Variable, &(column, mean): &(&Variable, f64)| {
            coding.iter().zip(column).map(|(genotype, value)| genotype * (value - mean)).collect()
        };
        let products = codings.iter().flat_map(|coding| centred.iter().map(|column| times(coding, column)));
        Self { products: products.collect(), copies: codings[0].clone() }
    }

    fn additive(&self) -> &[Variable] {
        &self.products[..self.products.len() / 2]
    }
}

impl Adjustment {
    /// `None` unless the last of two members is such an exposure. A logistic model gives score tests unless `is_exact`.
    pub(super) fn exposed(&self, cohort: &Cohort, members: &[VariantIndex], is_exact: bool) -> Option<ExposedTests> {
        let &[variant, last] = members else { return None };
        let at = self.outcome.exposures.iter().position(|exposure| exposure.variant == last)?;
        let exposure = &self.outcome.exposures[at];
        let fit = self.exposed_fits[at].get().unwrap_or_else(|| {
            // Not inside the lock, since the fit is parallel and its thread may take up another row meanwhile.
            let fit = self.with_columns(&exposure.columns);
            self.exposed_fits[at].get_or_init(|| fit)
        });
        let terms = Terms::new(cohort, variant, exposure, fit.order());
        Some(match is_exact && !self.is_linear {
            true => fit.likelihood_ratios(cohort, variant, &terms),
            false => fit.lens(cohort, &[variant]).tests_of(&terms),
        })
    }

    fn with_columns(&self, more: &[Variable]) -> Self {
        let own = (0..self.terms)
            .map(|term| self.in_cohort_order((0..self.samples()).map(|at| self.row(at)[term]), f64::NAN));
        let own = Vec::from_iter(own);
        let outcome = Outcome { exposures: Default::default(), ..self.outcome.clone() };
        Self::fit(&outcome, &Vec::from_iter(own.iter().chain(more)))
    }

    fn likelihood_ratios(&self, cohort: &Cohort, variant: VariantIndex, terms: &Terms) -> ExposedTests {
        let calls = search::cells(cohort, &[variant]);
        let samples = self.by_cell(1, &calls).concat();
        let of_samples =
            |column: &Variable| Vec::from_iter(samples.iter().map(|&at| column[self.samples[at as usize] as usize]));
        let mut groups = Groups {
            cells: (0..samples.len()).map(|sample| sample..sample + 1).collect(),
            sizes: vec![1.0; samples.len()],
            outcomes: of_samples(&self.outcome.values),
            covariates: self.columns_of(&samples),
        };
        let start = Vec::from_iter(samples.iter().map(|&at| self.predictor[at as usize]));
        let additive = (terms.products.len() == 2).then(|| {
            let (copies, product) = (of_samples(&terms.copies), of_samples(&terms.products[0]));
            let rows = copies.iter().zip(product).map(|(&copies, product)| vec![(0, 1.0), (1, copies), (2, product)]);
            groups.last_estimate(&Design { columns: 3, rows: rows.collect() }, &start)
        });

        groups.cells = std::iter::once(0..samples.len()).collect();
        let design = Effects::Intercept.design(0);
        let mut model = |columns: &[Variable], from: &[f64]| {
            groups.covariates.truncate(self.terms);
            groups.covariates.extend(columns.iter().map(of_samples));
            let mut fit = groups.at(from.to_vec());
            let score = groups.improve(design, &mut fit);
            (fit, score, groups.independent(design).into_iter().filter(|&is| is).count() as u32)
        };
        let heterozygotes = calls.iter().map(|&call| f64::from(call == 1)).collect();
        let columns = [&[terms.copies.clone(), heterozygotes][..], &terms.products].concat();
        let none = model(&[], &start);
        let lower = model(&columns[..2], &none.0.log_odds);
        let mut test = |smaller: &(Fit, f64, u32), count: usize| {
            let (fit, pearson, rank) = model(&columns[..count], &smaller.0.log_odds);
            Test { g: (smaller.0.deviance - fit.deviance).max(0.0), pearson, df: rank.saturating_sub(smaller.2) }
        };
        ExposedTests {
            association: test(&none, columns.len()).into(),
            interaction: [test(&lower, columns.len()), test(&lower, 2 + terms.additive().len())].into(),
            additive: additive.flatten(),
        }
    }
}

impl Lens {
    /// For a lens on one variant.
    fn tests_of(&self, terms: &Terms) -> ExposedTests {
        let (full, left) = self.gain(&terms.products);
        let (product, _) = self.gain(terms.additive());
        let own = self.association();
        let joint = Squares { sum: full.sum + own.sum, df: full.df + own.df };
        let test = |squares: Squares, columns: &[Variable]| -> Tested {
            if !self.is_linear() {
                return Test { g: squares.sum, pearson: squares.sum, df: squares.df }.into();
            }
            let [hypothesis, robust] = self.plain_and_robust(columns);
            f_test(squares, left, FTest { hypothesis, robust, f: 0.0, df: squares.df, residual_df: left.df })
        };
        let with_copies = [std::slice::from_ref(&terms.copies), &terms.products].concat();
        ExposedTests {
            association: test(joint, &with_copies),
            interaction: Interaction { full: test(full, &terms.products), product: test(product, terms.additive()) },
            additive: (terms.products.len() == 2).then(|| self.last_estimate(&with_copies[..2])).flatten(),
        }
    }
}
