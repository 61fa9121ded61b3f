//! What the members between anchor and partner determine. A bundle's first layer has its shared members, and each of the
//! others adds one of its pivots.

use fearless_simd::prelude::*;
use genotypes::VariantIndex;

use super::{
    Anchor, Bundle, Pass, Place,
    counter::{PanelCounts, Sets, Strata},
    lanes::vectorized,
    panel::{Chunk, Panel, VECTORS},
};
use crate::space::Entry;

pub(super) struct Layer<S: Simd, const P: usize> {
    /// The pivot, if there is one, is the last.
    pub members: Vec<VariantIndex>,
    pub pivot: Option<Entry>,
    pub first_partner: Place,
    strata: Strata,
    pub sets: Sets,
    /// For each panel, the counts of the whole strata.
    pub wholes: Vec<PanelCounts<S, P>>,
    /// The carriers of each anchor of the batch that it goes with.
    pub carriers: Vec<Sets>,
}

/// One thread's layers, each kept from bundle to bundle while its members stay the same.
pub(super) struct Layers<'a, S: Simd, const P: usize> {
    simd: S,
    pass: Pass<'a>,
    chunks: &'a [Chunk],
    panels: &'a [Panel<S>],
    layers: Vec<Layer<S, P>>,
    /// Room for lists that a shorter batch has left unused.
    spare: Vec<Sets>,
}

impl<'a, S: Simd, const P: usize> Layers<'a, S, P> {
    pub fn new(simd: S, pass: Pass<'a>, chunks: &'a [Chunk], panels: &'a [Panel<S>]) -> Self {
        Self { simd, pass, chunks, panels, layers: Vec::new(), spare: Vec::new() }
    }

    /// Gives the bundle its layers, with their whole strata counted.
    pub fn count_strata(&mut self, bundle: &Bundle) {
        let pivots = bundle.pivots.iter().map(|pivot| (Some(pivot.entry), pivot.first_partner));
        for (at, (pivot, first_partner)) in
            [(None, bundle.anchors[0].first_partner)].into_iter().chain(pivots).enumerate()
        {
            if at == self.layers.len() {
                self.layers.push(self.blank());
            }
            let members = Vec::from_iter(bundle.shared.iter().copied().chain(pivot.map(|pivot| pivot.index)));
            let layer = &mut self.layers[at];
            if layer.members != members || layer.first_partner > first_partner {
                layer.members = members;
                layer.pivot = pivot;
                layer.first_partner = first_partner;
                self.count_layer(at);
            }
        }
    }

    /// Lists the carriers of a batch that follows `done` of the bundle's anchors, and returns the bundle's layers.
    pub fn list_carriers(&mut self, bundle: &Bundle, batch: &[Anchor], done: usize) -> &[Layer<S, P>] {
        let ends = [bundle.anchors.len()].into_iter().chain(bundle.pivots.iter().map(|pivot| pivot.anchors));
        for (at, end) in ends.enumerate() {
            let (earlier, [layer, ..]) = self.layers.split_at_mut(at) else { panic!("the bundle has no layers") };
            let anchors = end.saturating_sub(done).min(batch.len());
            self.spare.extend(layer.carriers.drain(anchors.min(layer.carriers.len())..));
            layer.carriers.resize_with(anchors, || self.spare.pop().unwrap_or_default());
            let among = (self.pass.cohort, self.chunks, &layer.strata);
            for (at, (sets, Anchor { entry, .. })) in layer.carriers.iter_mut().zip(batch).enumerate() {
                sets.fill_with_carriers(self.simd, among, entry.index, &entry.counted_genotypes()[..P]);
                if let Some(pivot) = &layer.pivot {
                    sets.restore(pivot, &earlier[0].carriers[at]);
                }
            }
        }
        &self.layers[..=bundle.pivots.len()]
    }

    fn blank(&self) -> Layer<S, P> {
        let strata = self.pass.shape.strata();
        Layer {
            members: Vec::new(),
            pivot: None,
            first_partner: Place(usize::MAX),
            strata: Strata::default(),
            sets: Sets::default(),
            wholes: self.panels.iter().map(|_| PanelCounts::new(self.simd, strata)).collect(),
            carriers: Vec::new(),
        }
    }

    fn count_layer(&mut self, at: usize) {
        let simd = self.simd;
        let cohort = self.pass.cohort;
        let chunks = self.chunks;
        let (earlier, [layer, ..]) = self.layers.split_at_mut(at) else { panic!("the bundle has no layers") };
        let pivot = layer.pivot.as_ref().zip(earlier.first());
        layer.strata = match pivot {
            Some((pivot, shared)) => shared.strata.with_pivot(cohort, chunks, pivot, P == 3),
            None => Strata::new(cohort, chunks, &layer.members),
        };
        layer.sets.fill_with_strata(simd, chunks, &layer.strata);
        if let Some((pivot, shared)) = pivot {
            layer.sets.restore(pivot, &shared.sets);
        }
        for (at, panel) in self.panels.iter().enumerate().filter(|(_, panel)| layer.first_partner < panel.places.end) {
            let whole = &mut layer.wholes[at];
            let slot = panel.slot_from(layer.first_partner);
            (0..chunks.len()).for_each(|chunk| whole.add_chunk(simd, &layer.sets, chunks, chunk, panel, slot));
            if let Some((pivot, shared)) = pivot {
                vectorized!(simd, {
                    for vector in slot.vector..VECTORS {
                        whole.restore(pivot, &shared.wholes[at], vector, shared.sets.sizes.len());
                    }
                });
            }
        }
    }
}
