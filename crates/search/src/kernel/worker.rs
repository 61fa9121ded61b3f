//! One thread's part of a pass: count, complete the tables, screen, and score what passes.

use std::ops::Range;

use fearless_simd::prelude::*;
use genotypes::VariantIndex;
use stats::{
    Table, Tabulated,
    screen::{Screens, Tables},
};

use super::{
    Anchor, Bundle, Bundles, GROUP, Pass,
    complete::{Counted, complete},
    counter::{PanelCounts, Sets},
    lanes::{Floats, vectorized},
    layers::{Layer, Layers},
    panel::{Chunk, Panel, SampleRow, Slot, VECTORS},
};
use crate::{Combination, measured::Measured, space::Entry};

/// The bytes of panel rows, or of counts, that the second-level cache can be trusted with.
const CACHE: usize = 600 << 10;

/// `N` is the number of cells. `P` is the number of planes, and of an anchor's genotypes to count: 2, or 3 with missing.
pub(super) struct Worker<'a, S: Simd, const N: usize, const P: usize> {
    simd: S,
    pass: Pass<'a>,
    chunks: &'a [Chunk],
    panels: &'a [Panel<S>],
    screens: Screens,
    passed: Vec<u32>,
    /// The counts of as many anchors as go through the chunks together: without a pivot, and with one.
    counts: [Vec<PanelCounts<S, P>>; 2],
}

impl<'a, S: Simd, const N: usize, const P: usize> Worker<'a, S, N, P> {
    const STRATA: usize = N / 9;

    pub fn new(simd: S, pass: Pass<'a>, chunks: &'a [Chunk], panels: &'a [Panel<S>]) -> Self {
        let goal = pass.shortlist.goal();
        let sizes = pass.cohort.sizes();
        // A panel that outgrows the cache is read chunk by chunk, for several anchors at a time.
        let together = match (sizes[0] + sizes[1]) * size_of::<SampleRow<S>>() > CACHE {
            true => (CACHE / (VECTORS * Self::STRATA * P * 2 * P * size_of::<Floats<S>>())).clamp(1, GROUP),
            false => 1,
        };
        let counts = |anchors| (0..anchors).map(|_| PanelCounts::new(simd, P * Self::STRATA)).collect();
        Self {
            simd,
            pass,
            chunks,
            panels,
            screens: Screens::new(&goal.scores, goal.tuning, pass.shape.order, sizes),
            passed: vec![0; goal.scores.len()],
            counts: [counts(together), counts(if N > 9 { together } else { 0 })],
        }
    }

    pub fn work(mut self, bundles: &dyn Bundles) {
        let mut layers = Layers::new(self.simd, self.pass, self.chunks, self.panels);
        while bundles.next(&mut |bundle| self.run(bundle, &mut layers)) {}
    }

    fn run(&mut self, bundle: &Bundle, layers: &mut Layers<S, P>) {
        layers.count_strata(bundle);
        let together = self.counts[0].len();
        let size = (self.pass.shape.batch_size() / (1 + bundle.pivots.len())).max(together);
        for (batch, done) in bundle.anchors.chunks(size).zip((0..).step_by(size)) {
            let layers = layers.list_carriers(bundle, batch, done);
            for (at, panel) in self.panels.iter().enumerate() {
                let live = batch.partition_point(|anchor| anchor.first_partner < panel.places.end);
                for start in (0..live).step_by(together) {
                    for layer in layers.iter().filter(|layer| layer.first_partner < panel.places.end) {
                        self.count_and_screen(
                            layer,
                            at,
                            batch,
                            start..layer.carriers.len().min(live).min(start + together),
                        );
                    }
                }
            }
        }
    }

    /// PanelCounts a group of a batch's anchors against a panel, and screens them unless the layer still lacks a pivot.
    fn count_and_screen(&mut self, layer: &Layer<S, P>, at: usize, batch: &[Anchor], group: Range<usize>) {
        let simd = self.simd;
        let panel = &self.panels[at];
        let slot = |anchor: usize| panel.slot_from(batch[anchor].first_partner.max(layer.first_partner));
        for chunk in 0..self.chunks.len() {
            for (counts, anchor) in self.counts[usize::from(layer.pivot.is_some())].iter_mut().zip(group.clone()) {
                if group.len() > 1 && chunk + 1 < self.chunks.len() {
                    panel.prefetch(chunk + 1, anchor - group.start, group.len());
                }
                counts.add_chunk(simd, &layer.carriers[anchor], self.chunks, chunk, panel, slot(anchor));
            }
        }
        if layer.members.len() + 2 == self.pass.shape.order {
            for (counts, anchor) in group.enumerate() {
                let entry = &batch[anchor].entry;
                let sets = &layer.carriers[anchor];
                vectorized!(simd, self.screen(layer, (at, slot(anchor)), entry, sets, counts));
            }
        }
    }

    /// Screens one anchor's tables with every partner of a panel, from a slot on.
    #[inline(always)]
    fn screen(
        &mut self,
        layer: &Layer<S, P>,
        (panel, first_slot): (usize, Slot),
        anchor: &Entry,
        carriers: &Sets,
        counts: usize,
    ) {
        let lanes = S::f32s::LEN;
        let zero = Floats::all(self.simd, 0.0);
        let sets = P * Self::STRATA;
        let mut tables = Tables { cells: [[zero; 2]; N], totals: [zero; 2] };
        self.raise_cutoffs();
        for vector in first_slot.vector..VECTORS {
            let [without, with] = &mut self.counts;
            let counted = match &layer.pivot {
                Some(pivot) if N > 9 => {
                    with[counts].restore(pivot, &without[counts], vector, sets / 3);
                    &with[counts]
                }
                _ => &without[counts],
            };
            let whole = Counted {
                sizes: &layer.sets.sizes[..Self::STRATA],
                counts: layer.wholes[panel].of_vector(vector, Self::STRATA),
            };
            let parts = Counted { sizes: &carriers.sizes[..sets], counts: counted.of_vector(vector, sets) };
            complete(self.simd, &mut tables, anchor, whole, parts);
            let live = ((1 << lanes) - 1) & (!0 << if vector == first_slot.vector { first_slot.lane } else { 0 });
            let passed = self.screens.pass(&tables, live, &mut self.passed);
            if passed != 0 {
                self.score(&tables, passed, &layer.members, anchor.index, (panel, vector));
            }
        }
    }

    #[inline(always)]
    fn raise_cutoffs(&mut self) {
        for list in 0..self.passed.len() {
            self.screens.raise(list, self.pass.shortlist.cutoff(list));
        }
    }

    /// Scores the tables in some lanes exactly.
    #[inline(never)]
    fn score(
        &mut self,
        tables: &Tables<Floats<S>, N>,
        passed: u32,
        between: &[VariantIndex],
        anchor: VariantIndex,
        (panel, vector): (usize, usize),
    ) {
        let shortlist = self.pass.shortlist;
        for lane in (0..S::f32s::LEN).filter(|lane| passed >> lane & 1 == 1) {
            let partner = self.pass.partners[self.panels[panel].place_of(Slot { vector, lane }).0];
            if partner == anchor || between.contains(&partner) {
                continue;
            }
            let members = || between.iter().copied().chain([anchor, partner]);
            let combination = Combination::new(members());
            let axes: Vec<_> = combination.members().iter().flat_map(|&m| members().position(|own| own == m)).collect();
            let cells = tables.cells.iter().map(|cell| cell.map(|count| count.0.as_slice()[lane] as u32));
            let table = Table::new(cells.collect()).margin(&axes);
            let measured = Measured::new(self.pass.cohort, shortlist.goal(), combination);
            for (list, score) in shortlist.goal().scores.iter().enumerate() {
                if self.passed[list] >> lane & 1 == 1 {
                    let tables: &dyn Tabulated = if score.needs_response() { &measured } else { &table };
                    shortlist.offer_key(list, combination, score.key(tables, &shortlist.goal().tuning));
                }
            }
        }
        self.raise_cutoffs();
    }
}
