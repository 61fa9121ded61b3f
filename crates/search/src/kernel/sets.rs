//! Sets of samples to count, each listed chunk by chunk.

use fearless_simd::prelude::*;

use super::{Shape, lanes::vectorized, lists::Lists, samples::Samples, strata::Strata};
use crate::space::Entry;

/// What is summed over a set: its controls, its cases if the cohort has any, and then its levels if there are any.
pub(super) type ByMeasure = [f32; 3];

#[derive(Default)]
pub(super) struct Sets {
    /// For each set that is not known to be empty, a list for each chunk.
    pub lists: Lists,
    /// The numbers of those sets.
    pub listed: Vec<usize>,
    pub sizes: Vec<ByMeasure>,
}

impl Sets {
    /// Lists each of some sets of samples, which lie end to end, within each stratum.
    pub fn fill<S: Simd>(&mut self, simd: S, shape: Shape, samples: &Samples, parts: &[u64], strata: &Strata) {
        self.lists.clear();
        self.listed.clear();
        self.sizes.clear();
        vectorized!(simd, {
            for part in parts.chunks_exact(samples.everyone.len()) {
                for stratum in strata.each(samples) {
                    let mut size = ByMeasure::default();
                    if strata.empty != Some(self.sizes.len() % 3) {
                        self.listed.push(self.sizes.len());
                        for chunk in &samples.chunks {
                            let (length, levels) = self.lists.push(simd, chunk, [part, stratum], shape.has_levels);
                            size[chunk.class as usize] += length as f32;
                            size[shape.classes()] += levels as f32;
                        }
                    }
                    self.sizes.push(size);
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
