//! How some sets of samples fall on a panel.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{
    Pass,
    lanes::{Floats, vectorized},
    panel::{Panel, Slot, VECTORS},
    sets::Sets,
    shape::Shape,
    sum::{Measure, SCRATCH, Sink, sum, sum_levels},
};

/// For one vector of partners, what falls in the low plane, the high plane and, with missing calls, both.
pub(super) type ByPlane<S, const P: usize> = [Floats<S>; P];

pub(super) struct PanelCounts<S: Simd> {
    /// For each measure, vector, set and plane, with the sets in the order of [`Sets::sizes`].
    counts: Vec<Floats<S>>,
}

impl<S: Simd> PanelCounts<S> {
    /// With room for this many sets on every sheet.
    pub fn new(simd: S, shape: Shape, sets: usize) -> Self {
        Self { counts: vec![Floats::all(simd, 0.0); VECTORS * sets * shape.counts_of_set()] }
    }

    /// One for each of these vectors, and within it for each set.
    #[inline(always)]
    pub fn get<const P: usize>(&self, measure: usize, vectors: &Range<usize>, sets: usize) -> &[ByPlane<S, P>] {
        self.counts[(measure * VECTORS + vectors.start) * sets * P..][..vectors.len() * sets * P].as_chunks().0
    }

    #[inline(always)]
    pub fn get_mut<const P: usize>(
        &mut self,
        measure: usize,
        vectors: &Range<usize>,
        sets: usize,
    ) -> &mut [ByPlane<S, P>] {
        self.counts[(measure * VECTORS + vectors.start) * sets * P..][..vectors.len() * sets * P].as_chunks_mut().0
    }
}

/// One thread's means of counting.
pub(super) struct Counter<'a, S: Simd> {
    simd: S,
    pass: Pass<'a>,
    scratch: Vec<S::u32s>,
}

impl<'a, S: Simd> Counter<'a, S> {
    pub fn new(simd: S, pass: Pass<'a>) -> Self {
        Self { simd, pass, scratch: vec![S::u32s::splat(simd, 0); SCRATCH * pass.shape.planes()] }
    }

    /// Counts one chunk of some sets, from this slot of the panel on. Chunks are counted in order.
    pub fn count(&mut self, counts: &mut PanelCounts<S>, sets: &Sets, chunk: usize, panel: &Panel<S>, slot: Slot) {
        with_planes!(self.pass.shape, P => match self.pass.shape.has_levels {
            false => vectorized!(self.simd, self.count_as::<P, false>(counts, sets, chunk, panel, slot)),
            true => vectorized!(self.simd, self.count_as::<P, true>(counts, sets, chunk, panel, slot)),
        })
    }

    #[inline(always)]
    fn count_as<const P: usize, const LEVELS: bool>(
        &mut self,
        counts: &mut PanelCounts<S>,
        sets: &Sets,
        at: usize,
        panel: &Panel<S>,
        slot: Slot,
    ) {
        let Pass { shape, samples, .. } = self.pass;
        let scratch = self.scratch.as_chunks_mut::<P>().0.first_chunk_mut().expect("it has room for every plane");
        let chunk = &samples.chunks[at];
        let last = chunk.rungs.last().expect("a chunk has a sample");
        let stride = sets.sizes.len() * P;
        let class = Measure { start: chunk.class as usize * VECTORS * stride, adds: !chunk.is_first_of_class };
        let levels = Measure { start: shape.classes() * VECTORS * stride, adds: at > 0 };
        for (sheet, rows) in panel.sheets.iter().enumerate() {
            let rows = &rows[chunk.rows.start..];
            assert!(rows.len() >= usize::from(last.first_row) + 64 * last.words.len());
            for (listed, &set) in sets.listed.iter().enumerate() {
                let list = sets.lists.get(listed * samples.chunks.len() + at);
                let counts = &mut counts.counts[(set + sheet * sets.strata) * P..];
                let mut sink = Sink { counts, stride, from: slot.vector };
                // SAFETY: a list holds rows of its chunk's rungs, which the assertion covers.
                unsafe {
                    match LEVELS {
                        true => sum_levels::<S, P>(rows, list, scratch, &mut sink, class, levels),
                        false => sum::<S, P>(rows, list, scratch, &mut sink, class),
                    }
                }
            }
        }
    }
}
