//! What further columns would do to a combination's tests, to first order and without a fit.

use std::ops::Range;

use fearless_simd::dispatch;
use genotypes::{Cohort, VariantIndex};
use runtime::simd;
use stats::inference::{Estimate, Symmetric, dot};

use super::{
    Adjustment, RESIDUAL, WEIGHT,
    normal::{CovariateSums, Decomposition, Normal, Squares},
};
use crate::Variable;

/// The samples called at every member of a combination, by cell, under a fit.
pub(crate) struct Lens {
    is_linear: bool,
    /// Each one's place in the cohort.
    samples: Vec<u32>,
    cells: Vec<Range<usize>>,
    weights: Vec<f64>,
    residuals: Vec<f64>,
    covariates: Vec<Vec<f64>>,
    normal: Normal,
    parts: Decomposition,
}

/// Score statistics, each as a χ².
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    /// What the columns add to the covariates and the whole table.
    pub own_effect: Squares,
    /// The interaction, given the columns too.
    pub full: Squares,
    pub product: Squares,
}

impl Adjustment {
    /// With no members there is one cell, of every sample.
    pub fn lens(&self, cohort: &Cohort, members: &[VariantIndex]) -> Lens {
        let lists = self.by_cell(members.len(), &search::cells(cohort, members));
        let mut end = 0;
        let cells = Vec::from_iter(lists.iter().map(|list| {
            end += list.len();
            end - list.len()..end
        }));
        let sorted = lists.concat();
        let lane = |lane: usize| Vec::from_iter(sorted.iter().map(|&sample| self.moments[sample as usize][lane]));
        let normal = self.sum_by_cell(cohort, &[members])[0].normal(self);
        Lens {
            is_linear: self.is_linear,
            samples: sorted.iter().map(|&sample| self.samples[sample as usize]).collect(),
            cells,
            weights: lane(WEIGHT),
            residuals: lane(RESIDUAL),
            covariates: self.columns_of(&sorted),
            parts: normal.decompose(),
            normal,
        }
    }
}

impl Lens {
    /// The tests with these columns among the covariates. With none, they are the tests as they stand.
    pub fn with(&self, columns: &[Variable]) -> View {
        let parts = self.extended(columns).decompose();
        let dispersion = if self.is_linear { parts.left.sum / f64::from(parts.left.df.max(1)) } else { 1.0 };
        // Samples that tie under the fit may come in any order. Rounding keeps that from deciding between two blocks.
        let chi2 =
            |squares: Squares| Squares { sum: (squares.sum / dispersion * 1e5).round().max(0.0) / 1e5, ..squares };
        View { own_effect: chi2(self.added(&parts)), full: chi2(parts.interaction), product: chi2(parts.product) }
    }

    pub(super) fn is_linear(&self) -> bool {
        self.is_linear
    }

    pub(super) fn association(&self) -> Squares {
        self.parts.association
    }

    /// What some columns add to the covariates and the table, and what is left then.
    pub(super) fn gain(&self, columns: &[Variable]) -> (Squares, Squares) {
        let parts = self.extended(columns).decompose();
        (self.added(&parts), parts.left)
    }

    /// The coefficient of the last of some columns, beside the others and the covariates but not the table.
    pub(super) fn last_estimate(&self, columns: &[Variable]) -> Option<Estimate> {
        self.extended(columns).last_covariate(self.is_linear)
    }

    /// The residuals' sum of squares along some columns, and the χ² that lets each sample have its own variance.
    pub(super) fn plain_and_robust(&self, columns: &[Variable]) -> [f64; 2] {
        let columns = self.gathered(columns);
        let squares = Vec::from_iter(self.residuals.iter().map(|residual| residual * residual));
        [&self.weights, &squares].map(|weights| {
            let mut products = Symmetric::new(columns.len());
            products.add_products(&columns, weights);
            products.factor();
            products.solve(&mut Vec::from_iter(columns.iter().map(|column| dot(column, &self.residuals))))
        })
    }

    fn added(&self, parts: &Decomposition) -> Squares {
        Squares {
            sum: (parts.explained.sum - self.parts.explained.sum).max(0.0),
            df: parts.explained.df.saturating_sub(self.parts.explained.df),
        }
    }

    fn gathered(&self, columns: &[Variable]) -> Vec<Vec<f64>> {
        columns.iter().map(|column| self.samples.iter().map(|&sample| column[sample as usize]).collect()).collect()
    }

    fn extended(&self, columns: &[Variable]) -> Normal {
        /// Samples taken at a time, so that each column comes from memory once.
        const STRIP: usize = 512;
        let columns = &self.gathered(columns);
        let all = Vec::from_iter(self.covariates.iter().chain(columns));
        let mut normal = self.normal.clone();
        let first = normal.covariates.len();
        dispatch!(simd::level(), _ => {
            for (at, column) in columns.iter().enumerate() {
                let mut by_cell = Vec::with_capacity(self.cells.len());
                for cell in &self.cells {
                    by_cell.push(dot(&self.weights[cell.clone()], &column[cell.clone()]));
                }
                let gradient = dot(&self.residuals, column);
                normal.covariates.push(CovariateSums { products: vec![0.0; first + at + 1], by_cell, gradient });
            }
            let mut weighted = [0.0; STRIP];
            for (weights, start) in self.weights.chunks(STRIP).zip((0..).step_by(STRIP)) {
                for (sums, column) in normal.covariates[first..].iter_mut().zip(columns) {
                    for ((product, weight), value) in weighted.iter_mut().zip(weights).zip(&column[start..]) {
                        *product = weight * value;
                    }
                    for (sum, other) in sums.products.iter_mut().zip(&all) {
                        *sum += dot(&weighted[..weights.len()], &other[start..start + weights.len()]);
                    }
                }
            }
        });
        normal
    }
}
