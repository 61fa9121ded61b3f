//! What the members between anchor and partner determine. A bundle's first layer has its shared members, and each of
//! the others adds one of its pivots.
//!
//! Each stratum is counted whole once. For each anchor only its carriers are counted, so the work follows its rarer
//! genotypes and not the cohort. A pivot gets the same saving: its base is what its carriers leave of the first layer.

use fearless_simd::prelude::*;
use genotypes::VariantIndex;

use super::{
    Anchor, Bundle, Pass, Place,
    complete::{Roles, restore},
    counts::{Counter, PanelCounts},
    lanes::vectorized,
    panel::{Panel, VECTORS},
    sets::Sets,
    strata::Strata,
};
use crate::space::Entry;

pub(super) struct Layer<S: Simd> {
    /// The pivot, if there is one, is the last.
    pub members: Vec<VariantIndex>,
    pub pivot: Option<Entry>,
    pub first_partner: Place,
    strata: Strata,
    pub sets: Sets,
    /// For each panel, the counts of the whole strata.
    pub wholes: Vec<PanelCounts<S>>,
    /// The carriers of each anchor of the batch that it goes with.
    pub carriers: Vec<Sets>,
    /// The squares of a response that its members' missing calls take away, at most.
    pub lost_squares: f32,
}

/// One thread's layers, each kept from bundle to bundle while its members stay the same.
pub(super) struct Layers<'a, S: Simd> {
    simd: S,
    pass: Pass<'a>,
    panels: &'a [Panel<S>],
    layers: Vec<Layer<S>>,
    /// Room for lists that a shorter batch has left unused.
    spare: Vec<Sets>,
    /// An anchor's samples of each counted genotype, end to end.
    parts: Vec<u64>,
}

impl<'a, S: Simd> Layers<'a, S> {
    pub fn new(simd: S, pass: Pass<'a>, panels: &'a [Panel<S>]) -> Self {
        let parts = vec![0; pass.shape.counted_genotypes() * pass.samples.everyone.len()];
        Self { simd, pass, panels, layers: Vec::new(), spare: Vec::new(), parts }
    }

    /// Gives the bundle its layers, with their whole strata counted.
    pub fn count_strata(&mut self, bundle: &Bundle, counter: &mut Counter<S>) {
        let pivots = bundle.pivots.iter().map(|pivot| (Some(pivot.entry), pivot.first_partner));
        let first = (None, bundle.anchors[0].first_partner);
        for (at, (pivot, first_partner)) in [first].into_iter().chain(pivots).enumerate() {
            if at == self.layers.len() {
                self.layers.push(self.blank());
            }
            let members = Vec::from_iter(bundle.shared.iter().copied().chain(pivot.map(|pivot| pivot.index)));
            let layer = &mut self.layers[at];
            if layer.members != members || layer.first_partner > first_partner {
                layer.members = members;
                layer.pivot = pivot;
                layer.first_partner = first_partner;
                self.count_layer(at, counter);
            }
        }
    }

    /// Lists the carriers of a batch that follows `done` of the bundle's anchors, and returns the bundle's layers.
    pub fn list_carriers(&mut self, bundle: &Bundle, batch: &[Anchor], done: usize) -> &[Layer<S>] {
        let Pass { shape, samples, .. } = self.pass;
        let layers = &mut self.layers[..=bundle.pivots.len()];
        let ends = [bundle.anchors.len()].into_iter().chain(bundle.pivots.iter().map(|pivot| pivot.anchors));
        for (layer, end) in layers.iter_mut().zip(ends) {
            let anchors = end.saturating_sub(done).min(batch.len());
            self.spare.extend(layer.carriers.drain(anchors.min(layer.carriers.len())..));
            layer.carriers.resize_with(anchors, || self.spare.pop().unwrap_or_default());
        }
        let [first, with_pivots @ ..] = &mut *layers else { panic!("a bundle has a layer") };
        for (at, Anchor { entry, .. }) in batch.iter().enumerate() {
            for (part, genotype) in self.parts.chunks_exact_mut(samples.everyone.len()).zip(entry.counted_genotypes()) {
                vectorized!(self.simd, samples.having(entry.index, genotype, part));
            }
            first.carriers[at].fill(self.simd, shape, samples, &self.parts, &first.strata);
            for layer in &mut *with_pivots {
                if let (Some(sets), Some(pivot)) = (layer.carriers.get_mut(at), &layer.pivot) {
                    sets.fill(self.simd, shape, samples, &self.parts, &layer.strata);
                    sets.restore(pivot, &first.carriers[at]);
                }
            }
        }
        layers
    }

    fn blank(&self) -> Layer<S> {
        let shape = self.pass.shape;
        Layer {
            members: Vec::new(),
            pivot: None,
            first_partner: Place(usize::MAX),
            strata: Strata::default(),
            sets: Sets::default(),
            wholes: self.panels.iter().map(|_| PanelCounts::new(self.simd, shape, shape.strata())).collect(),
            carriers: Vec::new(),
            lost_squares: 0.0,
        }
    }

    fn count_layer(&mut self, at: usize, counter: &mut Counter<S>) {
        let simd = self.simd;
        let Pass { shape, samples, .. } = self.pass;
        let (earlier, [layer, ..]) = self.layers.split_at_mut(at) else { panic!("the layer is there") };
        let pivot = layer.pivot.as_ref().zip(earlier.first());
        layer.lost_squares = layer.members.iter().map(|&member| samples.lost_squares(member)).sum();
        layer.strata = match pivot {
            Some((pivot, first)) => first.strata.with_pivot(samples, pivot, shape.has_missing),
            None => Strata::new(samples, &layer.members),
        };
        layer.sets.fill(simd, shape, samples, &samples.everyone, &layer.strata);
        if let Some((pivot, first)) = pivot {
            layer.sets.restore(pivot, &first.sets);
        }
        for (at, panel) in self.panels.iter().enumerate().filter(|(_, panel)| layer.first_partner < panel.places.end) {
            let whole = &mut layer.wholes[at];
            let slot = panel.slot_from(layer.first_partner);
            for chunk in 0..samples.chunks.len() {
                counter.count(whole, &layer.sets, chunk, panel, slot);
            }
            if let Some((pivot, first)) = pivot {
                let sets = first.sets.sizes.len();
                let vectors = &(slot.vector..VECTORS);
                for measure in 0..shape.measures() {
                    with_planes!(shape, P => vectorized!(simd, {
                        let without = first.wholes[at].get::<P>(measure, vectors, sets);
                        restore(whole.get_mut(measure, vectors, 3 * sets), without, Roles::of(pivot), shape.has_missing);
                    }));
                }
            }
        }
    }
}
