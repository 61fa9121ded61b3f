//! The one pass over the samples that tests a combination against a fixed fit: sums by cell.

use fearless_simd::dispatch;
use genotypes::{Cohort, VariantIndex};
use rayon::prelude::*;
use runtime::simd;

use super::{
    Adjustment, COUNT, LANES, Lanes, RESIDUAL, SQUARED_RESIDUAL, WEIGHT,
    normal::{CovariateSums, Normal},
    summands::{Aligned, Tally},
};

/// The samples of one task.
const STRIP: usize = 1024;

pub(super) struct Totals {
    order: usize,
    /// For each cell, and last for the samples that miss a call: their moments, and then their weighted covariates.
    sums: Vec<Aligned>,
    stride: usize,
    uncalled: Products,
}

/// The weighted products of some samples' covariates with each other and with the residuals.
struct Products {
    /// A padded row for each covariate, and then one for the residuals.
    rows: Vec<Lanes>,
}

impl Products {
    fn new(adjustment: &Adjustment) -> Self {
        Self { rows: vec![[0.0; LANES]; (adjustment.terms + 1) * adjustment.terms.div_ceil(LANES)] }
    }

    #[inline(always)]
    fn add(&mut self, adjustment: &Adjustment, sample: usize) {
        let row = adjustment.padded_row(sample);
        let moments = &adjustment.moments[sample];
        let factors = adjustment.row(sample).iter().map(|value| value * moments[WEIGHT]).chain([moments[RESIDUAL]]);
        for (sums, factor) in self.rows.chunks_exact_mut(row.len().max(1)).zip(factors) {
            add_scaled(sums, row, factor);
        }
    }

    fn row(&self, adjustment: &Adjustment, at: usize) -> &[f64] {
        let width = adjustment.terms.div_ceil(LANES);
        self.rows[at * width..][..width].as_flattened()
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [Lanes], values: &[Lanes], factor: f64) {
    for (sums, values) in sums.iter_mut().zip(values) {
        *sums = std::array::from_fn(|lane| sums[lane] + factor * values[lane]);
    }
}

impl Adjustment {
    /// The sums of several combinations of one order.
    pub(super) fn sum_by_cell(&self, cohort: &Cohort, combinations: &[&[VariantIndex]]) -> Vec<Totals> {
        let stride = self.summands.stride;
        let finish = |tally: Tally| {
            let mut uncalled = Products::new(self);
            if self.terms > 0 {
                let mut samples = Vec::from_iter(tally.uncalled(stride).filter_map(|place| self.ranks[place]));
                samples.sort_unstable();
                dispatch!(simd::level(), _ => for &sample in &samples {
                    uncalled.add(self, sample as usize);
                });
            }
            Totals { order: combinations[0].len(), sums: tally.sums, stride, uncalled }
        };
        self.summands.tally(cohort, combinations).into_iter().map(finish).collect()
    }

    /// The lower triangle of the covariates' weighted products over all samples, row by row.
    pub(super) fn weighted_products(&self) -> Vec<f64> {
        let strips = (0..self.samples()).into_par_iter().step_by(STRIP).map(|start| {
            let mut products = Products::new(self);
            dispatch!(simd::level(), _ => for sample in start..self.samples().min(start + STRIP) {
                products.add(self, sample);
            });
            Vec::from_iter((0..self.terms).flat_map(|at| &products.row(self, at)[..=at]).copied())
        });
        let add = |sums: Vec<f64>, strip: Vec<f64>| sums.iter().zip(strip).map(|(sum, more)| sum + more).collect();
        strips.collect::<Vec<_>>().into_iter().reduce(add).unwrap_or_default()
    }
}

impl Totals {
    /// Each cell's moments.
    pub fn moments(&self) -> impl Iterator<Item = &Lanes> + Clone {
        self.sums.iter().step_by(self.stride).take(stats::cell_count(self.order)).map(|moments| &moments.0)
    }

    pub fn normal(&self, adjustment: &Adjustment) -> Normal {
        let lane = |lane: usize| self.moments().map(move |moments| moments[lane]);
        let cells = self.sums.chunks_exact(self.stride).take(stats::cell_count(self.order));
        let covariate = |at: usize| {
            let over_all = &adjustment.products[at * (at + 1) / 2..][..=at];
            CovariateSums {
                products: over_all
                    .iter()
                    .zip(self.uncalled.row(adjustment, at))
                    .map(|(all, lost)| all - lost)
                    .collect(),
                by_cell: cells.clone().map(|sums| sums[1 + at / LANES].0[at % LANES]).collect(),
                // Over all samples, the fit has left the residuals nothing in common with a covariate.
                gradient: -self.uncalled.row(adjustment, adjustment.terms)[at],
            }
        };
        Normal {
            order: self.order,
            samples: lane(COUNT).sum(),
            squared_residuals: lane(SQUARED_RESIDUAL).sum(),
            weights: lane(WEIGHT).collect(),
            residuals: lane(RESIDUAL).collect(),
            covariates: (0..adjustment.terms).map(covariate).collect(),
        }
    }
}
