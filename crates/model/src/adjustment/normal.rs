//! The normal equations of a combination's cells beside some covariates. For a linear model they give its exact tests,
//! and for a logistic one the score tests at the null fit.

use crate::{Statistic, Tested};
use stats::{
    FTest, NegLog10P,
    inference::{Effects, Estimate, Symmetric},
};

/// Weighted sums over the samples called at every member.
#[derive(Clone, Debug)]
pub(super) struct Normal {
    pub order: usize,
    pub samples: f64,
    pub squared_residuals: f64,
    /// Of each cell.
    pub weights: Vec<f64>,
    pub residuals: Vec<f64>,
    pub covariates: Vec<CovariateSums>,
}

#[derive(Clone, Debug)]
pub(super) struct CovariateSums {
    /// Its product with each earlier covariate, and with itself.
    pub products: Vec<f64>,
    pub by_cell: Vec<f64>,
    /// Its product with the residuals.
    pub gradient: f64,
}

/// A sum of squares with its degrees of freedom.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Squares {
    pub sum: f64,
    pub df: u32,
}

impl Squares {
    /// The p-value of a sum that is a χ²; 1 with no df.
    pub fn neglog10p(self) -> NegLog10P {
        if self.df == 0 { NegLog10P(0.0) } else { NegLog10P::of_chi_square(self.sum, self.df) }
    }
}

/// What each set of terms adds to those before it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Decomposition {
    pub association: Squares,
    pub interaction: Squares,
    pub product: Squares,
    /// Of the covariates and the cells together.
    pub explained: Squares,
    pub left: Squares,
}

impl Normal {
    pub fn decompose(&self) -> Decomposition {
        let (information, gradient) = self.factored(Effects::Nested);
        let gains = information.gains(gradient);
        let over = |terms: std::ops::Range<usize>| Squares {
            sum: gains[terms.clone()].iter().sum(),
            df: information.inverse_pivots()[terms].iter().filter(|&&inverse| inverse > 0.0).count() as u32,
        };
        let intercept = self.covariates.len();
        let product = intercept + Effects::LowerOrder.design(self.order).columns;
        let explained = over(0..gains.len());
        Decomposition {
            association: over(intercept + 1..gains.len()),
            interaction: over(product..gains.len()),
            product: over(product..product + 1),
            explained,
            left: Squares {
                sum: (self.squared_residuals - explained.sum).max(0.0),
                df: (self.samples as u32).saturating_sub(explained.df),
            },
        }
    }

    /// The coefficient of the product of the allele counts beside the counts. A linear model estimates its own variance.
    pub fn additive(&self, is_linear: bool) -> Option<Estimate> {
        let design = Effects::Additive;
        self.estimate(design, self.covariates.len() + design.design(self.order).columns - 1, is_linear)
    }

    /// The coefficient of the last covariate, beside the others and no effect of the cells.
    pub fn last_covariate(&self, is_linear: bool) -> Option<Estimate> {
        self.estimate(Effects::Intercept, self.covariates.len() - 1, is_linear)
    }

    fn estimate(&self, effects: Effects, term: usize, is_linear: bool) -> Option<Estimate> {
        let (information, mut coefficients) = self.factored(effects);
        let explained = information.solve(&mut coefficients);
        let rank = information.inverse_pivots().iter().filter(|&&inverse| inverse > 0.0).count();
        let dispersion =
            if is_linear { (self.squared_residuals - explained) / (self.samples - rank as f64) } else { 1.0 };
        let mut unit = Vec::from_iter((0..coefficients.len()).map(|other| f64::from(other == term)));
        let variance = information.solve(&mut unit) * dispersion;
        let is_fitted = information.inverse_pivots()[term] > 0.0 && variance > 0.0 && variance.is_finite();
        is_fitted.then(|| Estimate { value: coefficients[term], standard_error: variance.sqrt() })
    }

    /// The same cells, as if the covariates were known and not fitted.
    pub fn without_covariates(&self) -> Self {
        Self { weights: self.weights.clone(), residuals: self.residuals.clone(), covariates: Vec::new(), ..*self }
    }

    /// The covariates come first, and then the effects.
    fn factored(&self, effects: Effects) -> (Symmetric, Vec<f64>) {
        let design = effects.design(self.order);
        let first = self.covariates.len();
        let mut information = Symmetric::new(first + design.columns);
        let mut gradient = vec![0.0; first + design.columns];
        for (at, covariate) in self.covariates.iter().enumerate() {
            gradient[at] = covariate.gradient;
            covariate.products.iter().enumerate().for_each(|(earlier, &sum)| information.add(at, earlier, sum));
            for (row, sum) in design.rows.iter().zip(&covariate.by_cell) {
                row.iter().for_each(|&(column, value)| information.add(first + column, at, value * sum));
            }
        }
        for (cell, row) in design.rows.iter().enumerate().filter(|&(cell, _)| self.weights[cell] > 0.0) {
            information.add_product(first, row, self.weights[cell]);
            row.iter().for_each(|&(column, value)| gradient[first + column] += value * self.residuals[cell]);
        }
        information.factor();
        (information, gradient)
    }
}

/// `of_residuals` is the same test with the covariates taken as known. Its robust χ² is scaled to the exact sum.
pub(super) fn f_test(tested: Squares, left: Squares, of_residuals: FTest) -> Tested {
    let ratio = |above: f64, below: f64| if below > 0.0 { above / below } else { 0.0 };
    let test = FTest {
        hypothesis: tested.sum,
        f: ratio(tested.sum * f64::from(left.df), left.sum * f64::from(tested.df)),
        df: tested.df,
        residual_df: left.df,
        robust: of_residuals.robust * ratio(tested.sum, of_residuals.hypothesis),
    };
    let statistic = Statistic::Variance { f: test.f, residual_df: test.residual_df, robust_chi2: test.robust };
    Tested { statistic, df: test.df, neglog10p: test.neglog10p() }
}
