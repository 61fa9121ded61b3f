//! Sets of samples to count, each listed chunk by chunk.

use fearless_simd::prelude::*;

use super::{
    Shape,
    lanes::vectorized,
    lists::{Lists, RUN_STEP, STEP},
    samples::Samples,
    strata::Strata,
};
use crate::space::Entry;

/// What is summed over a set: its controls, its cases if the cohort has any, and then its levels if there are any.
pub(super) type ByMeasure = [f32; 3];

#[derive(Default)]
pub(super) struct Sets {
    /// For each set that is not known to be empty, a list for each chunk.
    pub lists: Lists,
    /// Where each of those sets' first face is among the sizes.
    pub listed: Vec<usize>,
    pub strata: usize,
    /// For each part, sheet and stratum. A set has the same size on every sheet.
    pub sizes: Vec<ByMeasure>,
}

impl Sets {
    /// Lists each of some parts of the samples, which lie end to end, within each stratum.
    pub fn fill<S: Simd>(&mut self, simd: S, shape: Shape, samples: &Samples, parts: &[u64], strata: &Strata) {
        self.lists.clear();
        self.listed.clear();
        self.sizes.clear();
        self.strata = strata.count;
        let step = if shape.has_levels { RUN_STEP } else { STEP };
        let words = samples.everyone.len();
        vectorized!(simd, {
            for part in (0..parts.len()).step_by(words).map(|start| &parts[start..][..words]) {
                let first = self.sizes.len();
                for stratum in 0..strata.count {
                    let mut size = ByMeasure::default();
                    if strata.empty != Some(stratum % 3) {
                        self.listed.push(self.sizes.len());
                        for chunk in &samples.chunks {
                            let sets = [part, strata.get(stratum, words)];
                            let totals = self.lists.push(simd, chunk, sets, step);
                            size[chunk.class as usize] += totals.samples as f32;
                            size[shape.classes()] += totals.levels as f32;
                        }
                    }
                    self.sizes.push(size);
                }
                for _ in 1..shape.sheets() {
                    self.sizes.extend_from_within(first..first + strata.count);
                }
            }
        });
    }

    /// Gives the sets of a pivot's base their true sizes, from the same sets without the pivot.
    pub fn restore(&mut self, pivot: &Entry, without: &Self) {
        for ([none, one, two], whole) in self.sizes.as_chunks_mut().0.iter_mut().zip(&without.sizes) {
            let base = std::array::from_fn(|at| whole[at] - none[at] - one[at] - two[at]);
            *[none, one, two][usize::from(pivot.base)] = base;
        }
    }
}
