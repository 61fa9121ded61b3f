//! One thread's part of a pass: count, complete the tables, and give them to its judge.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{
    Anchor, Bundle, Bundles, GROUP, Pass,
    complete::{Counted, Roles, complete, restore},
    counts::{Counter, PanelCounts},
    judge::{Judge, Origin},
    lanes::{Floats, vectorized},
    layers::{Layer, Layers},
    panel::{Panel, SampleRow, Slot, VECTORS},
    sets::Sets,
};
use crate::space::Entry;

/// The bytes of panel rows, or of counts, that the second-level cache can be trusted with.
const CACHE: usize = 600 << 10;
/// The fewest anchors that read enough of a chunk's rows for it to be worth fetching them all.
const WORTH_PREFETCHING: usize = 8;
/// Covers the rounding of a response's sum of squares, from which nearly all may be taken away.
const SQUARES_KEPT: f64 = 1.0 - 1e-6;

/// `N` is the number of cells.
pub(super) struct Worker<'a, S: Simd, const N: usize> {
    simd: S,
    pass: Pass<'a>,
    panels: &'a [Panel<S>],
    /// The counts of the anchors that go through the chunks together, in the first layer and in one with a pivot.
    without_pivot: Vec<PanelCounts<S>>,
    with_pivot: Vec<PanelCounts<S>>,
    counter: Counter<'a, S>,
    judge: Judge<'a, S, N>,
}

impl<'a, S: Simd, const N: usize> Worker<'a, S, N> {
    pub fn new(simd: S, pass: Pass<'a>, panels: &'a [Panel<S>]) -> Self {
        let shape = pass.shape;
        let sets = shape.counted_genotypes() * shape.strata();
        // A panel that outgrows the cache is read chunk by chunk, for several anchors at a time.
        let together = match shape.samples() * size_of::<SampleRow<S>>() > CACHE {
            true => (CACHE / (VECTORS * sets * shape.counts_of_set() * size_of::<Floats<S>>())).clamp(1, GROUP),
            false => 1,
        };
        let counts = |anchors| (0..anchors).map(|_| PanelCounts::new(simd, shape, sets)).collect();
        let with_pivot = counts(if shape.has_pivots() { together } else { 0 });
        Self {
            simd,
            pass,
            panels,
            without_pivot: counts(together),
            with_pivot,
            counter: Counter::new(simd, pass),
            judge: Judge::new(simd, pass),
        }
    }

    pub fn work(mut self, bundles: &dyn Bundles) {
        let mut layers = Layers::new(self.simd, self.pass, self.panels);
        while !self.pass.shortlist.has_given_up() && bundles.next(&mut |bundle| self.run(bundle, &mut layers)) {}
        self.judge.finish();
    }

    fn run(&mut self, bundle: &Bundle, layers: &mut Layers<S>) {
        layers.count_strata(bundle, &mut self.counter);
        let together = self.without_pivot.len();
        let size = (self.pass.shape.batch_size() / (1 + bundle.pivots.len())).max(together);
        for (batch, done) in bundle.anchors.chunks(size).zip((0..).step_by(size)) {
            let layers = layers.list_carriers(bundle, batch, done);
            let lost = Vec::from_iter(batch.iter().map(|anchor| self.pass.samples.lost_squares(anchor.entry.index)));
            for (at, panel) in self.panels.iter().enumerate() {
                let live = batch.partition_point(|anchor| anchor.first_partner < panel.places.end);
                for start in (0..live).step_by(together) {
                    for layer in layers.iter().filter(|layer| layer.first_partner < panel.places.end) {
                        let group = start..layer.carriers.len().min(live).min(start + together);
                        self.count_and_screen(layer, at, batch, &lost, group);
                    }
                }
            }
        }
    }

    /// Counts a group of a batch's anchors against a panel, and screens them unless the layer still lacks a pivot.
    fn count_and_screen(&mut self, layer: &Layer<S>, at: usize, batch: &[Anchor], lost: &[f32], group: Range<usize>) {
        let Pass { shape, samples, .. } = self.pass;
        let panel = &self.panels[at];
        let slot = |anchor: usize| panel.slot_from(batch[anchor].first_partner.max(layer.first_partner));
        let counts = if layer.pivot.is_some() { &mut self.with_pivot } else { &mut self.without_pivot };
        for chunk in 0..samples.chunks.len() {
            for (counts, anchor) in counts.iter_mut().zip(group.clone()) {
                if let Some(next) = samples.chunks.get(chunk + 1).filter(|_| group.len() >= WORTH_PREFETCHING) {
                    panel.prefetch(next, anchor - group.start, group.len());
                }
                self.counter.count(counts, &layer.carriers[anchor], chunk, panel, slot(anchor));
            }
        }
        if layer.members.len() + 1 == shape.prefix_members() {
            for (in_group, anchor) in group.enumerate() {
                let squares = samples.all_squares * SQUARES_KEPT - f64::from(layer.lost_squares + lost[anchor]);
                let prefix = Prefix {
                    layer,
                    anchor: &batch[anchor].entry,
                    carriers: &layer.carriers[anchor],
                    in_group,
                    squares,
                };
                self.screen(&prefix, at, slot(anchor));
            }
        }
    }

    /// Screens one prefix's tables with every partner of a panel, from a slot on.
    fn screen(&mut self, prefix: &Prefix<S>, at: usize, first_slot: Slot) {
        let origin = Origin { between: &prefix.layer.members, anchor: prefix.anchor.index, panel: &self.panels[at] };
        self.judge.raise_cutoffs();
        let mut slot = first_slot;
        while slot.vector < VECTORS {
            let vectors = slot.vector..VECTORS.min(slot.vector + self.judge.tables.len());
            with_planes!(self.pass.shape, P => vectorized!(self.simd, self.complete::<P>(prefix, at, &vectors)));
            self.judge.sift(vectors.clone(), slot.lane, origin);
            slot = Slot { vector: vectors.end, lane: 0 };
        }
    }

    /// Gives the judge the tables of some vectors of a panel.
    #[inline(always)]
    fn complete<const P: usize>(&mut self, prefix: &Prefix<S>, panel: usize, vectors: &Range<usize>) {
        let shape = self.pass.shape;
        let Prefix { layer, carriers, in_group, .. } = *prefix;
        let faces = N / 9;
        let sets = faces * if P == 3 { shape.counted_genotypes() } else { 2 };
        let anchor = Roles::of(prefix.anchor);
        let tables = &mut self.judge.tables[..vectors.len()];
        for measure in 0..shape.measures().min(3) {
            let counts = match layer.pivot.as_ref().filter(|_| N > 9) {
                Some(pivot) => {
                    let with = self.with_pivot[in_group].get_mut::<P>(measure, vectors, sets);
                    let without = self.without_pivot[in_group].get(measure, vectors, sets / 3);
                    restore(with, without, Roles::of(pivot), shape.has_missing);
                    with
                }
                None => self.without_pivot[in_group].get::<P>(measure, vectors, sets),
            };
            let mut strata =
                Counted { sizes: &layer.sets.sizes[..faces], counts: layer.wholes[panel].get(measure, vectors, faces) };
            let mut carriers = Counted { sizes: &carriers.sizes[..sets], counts };
            if measure < shape.classes() {
                let class = measure & 1;
                for tables in &mut *tables {
                    let strata = strata.next();
                    let carriers = carriers.next();
                    let total = complete(&mut tables.cells, |cell| &mut cell[class], measure, anchor, strata, carriers);
                    tables.totals[class] = total;
                }
            } else {
                for (tables, &lost) in tables.iter_mut().zip(&self.panels[panel].lost_squares[vectors.start..]) {
                    complete(&mut tables.levels, |cell| cell, measure, anchor, strata.next(), carriers.next());
                    tables.squares = Floats::all(self.simd, prefix.squares as f32) - lost;
                }
            }
        }
    }
}

/// A prefix that has been counted against a panel.
struct Prefix<'a, S: Simd> {
    layer: &'a Layer<S>,
    anchor: &'a Entry,
    carriers: &'a Sets,
    /// Which of the group's counts are its own.
    in_group: usize,
    /// A lower bound on the squares of a response, over the samples that are called at its members.
    squares: f64,
}
