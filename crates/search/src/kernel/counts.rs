//! How some sets of samples fall on a panel.

use fearless_simd::prelude::*;

use super::{
    Shape,
    lanes::{Floats, vectorized},
    lists::STEP,
    panel::{Panel, Slot, VECTORS},
    samples::Samples,
    sets::Sets,
    sum::{Sink, sum, sum_levels},
};
use crate::space::Entry;

/// For one vector of partners, what falls in the low plane, the high plane and, with missing calls, both.
pub(super) type ByPlane<S, const P: usize> = [Floats<S>; P];

pub(super) struct PanelCounts<S: Simd> {
    /// For each vector, sheet, set, measure and plane.
    counts: Vec<Floats<S>>,
    /// The entries of one vector.
    stride: usize,
}

impl<S: Simd> PanelCounts<S> {
    /// With room for this many sets.
    pub fn new(simd: S, shape: Shape, sets: usize) -> Self {
        Self { counts: vec![Floats::all(simd, 0.0); VECTORS * sets * shape.counts_of_set()], stride: 0 }
    }

    /// Counts one chunk, from this slot of the panel on. Chunks are counted in order.
    pub fn add_chunk(
        &mut self,
        simd: S,
        shape: Shape,
        samples: &Samples,
        chunk: usize,
        sets: &Sets,
        (panel, slot): (&Panel<S>, Slot),
    ) {
        self.stride = sets.sizes.len() * shape.counts_of_set();
        match (shape.planes(), shape.has_levels) {
            (2, false) => vectorized!(simd, self.add::<2, false>(shape, samples, chunk, sets, panel, slot)),
            (2, true) => vectorized!(simd, self.add::<2, true>(shape, samples, chunk, sets, panel, slot)),
            (_, false) => vectorized!(simd, self.add::<3, false>(shape, samples, chunk, sets, panel, slot)),
            (_, true) => vectorized!(simd, self.add::<3, true>(shape, samples, chunk, sets, panel, slot)),
        }
    }

    /// As [`Sets::restore`], for the counts of one vector.
    #[inline(always)]
    pub fn restore<const P: usize>(&mut self, shape: Shape, pivot: &Entry, without: &Self, vector: usize) {
        let measures = shape.measures();
        let base = usize::from(pivot.base);
        let [first, second, _] = pivot.counted_genotypes().map(usize::from);
        let counts = self.counts[vector * self.stride..][..self.stride].as_chunks_mut::<P>().0;
        let wholes = without.of_vector::<P>(vector);
        for set in 0..shape.sheets() * without.stride / shape.counts_of_set() {
            for measure in 0..measures {
                let at = |genotype: usize| (3 * set + genotype) * measures + measure;
                let mut rest = wholes[set * measures + measure];
                for genotype in [first, second] {
                    subtract(&mut rest, &counts[at(genotype)]);
                }
                if shape.has_missing {
                    subtract(&mut rest, &counts[at(base)]);
                }
                counts[at(base)] = rest;
            }
        }
    }

    /// For each sheet, set and measure.
    #[inline(always)]
    pub fn of_vector<const P: usize>(&self, vector: usize) -> &[ByPlane<S, P>] {
        self.counts[vector * self.stride..][..self.stride].as_chunks().0
    }

    #[inline(always)]
    fn add<const P: usize, const LEVELS: bool>(
        &mut self,
        shape: Shape,
        samples: &Samples,
        at: usize,
        sets: &Sets,
        panel: &Panel<S>,
        slot: Slot,
    ) {
        let chunk = &samples.chunks[at];
        let last = chunk.rungs.last().expect("a chunk has a sample");
        let mut carries = [[panel.sheets[0][0][0]; P]; STEP];
        for (sheet, rows) in panel.sheets.iter().enumerate() {
            let rows = &rows[chunk.rows.start..];
            assert!(rows.len() >= usize::from(last.first_row) + 64 * last.words.len());
            for (listed, &set) in sets.listed.iter().enumerate() {
                let list = sets.lists.get(listed * samples.chunks.len() + at);
                let counts = &mut self.counts[(sheet * sets.sizes.len() + set) * shape.measures() * P..];
                let mut sink = Sink { counts, stride: self.stride, from: slot.vector };
                let class = (chunk.class as usize * P, !chunk.is_first_of_class);
                // SAFETY: a list holds rows of its chunk's rungs, which the assertion covers.
                unsafe {
                    match LEVELS {
                        true => sum_levels::<S, P>(rows, list, &mut sink, class, (shape.classes() * P, at > 0)),
                        false => sum::<S, P>(rows, list, &mut carries, &mut sink, class),
                    }
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn subtract<S: Simd, const P: usize>(counts: &mut ByPlane<S, P>, part: &ByPlane<S, P>) {
    for plane in 0..P {
        counts[plane] = counts[plane] - part[plane];
    }
}
