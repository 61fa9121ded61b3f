//! Runs the kernel on prefixes of the caller's choice.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use genotypes::{Cohort, VariantIndex};
use runtime::simd;

use crate::{
    Combination, Shortlist,
    kernel::{Anchor, Bundle, Bundles, GROUP, Partner, Pass, Place, Samples, Shape},
    space::Entry,
};

/// Scores each prefix, all of one order, joined with each of the partners that it does not hold.
pub fn extend(cohort: &Cohort, prefixes: &[Combination], partners: &[VariantIndex], shortlist: &Shortlist) {
    let Some(order) = prefixes.first().map(|prefix| prefix.order() + 1) else { return };
    let mut members = prefixes.iter().flat_map(Combination::members).chain(partners);
    let has_missing = members.any(|&index| cohort.member(index).counts.missing() > 0);
    let shape = Shape::new(order, cohort.sizes(), has_missing, &shortlist.goal().scores);
    let samples = &Samples::new(cohort, shortlist.goal(), shape);
    let partners = &Vec::from_iter(partners.iter().map(|&last| Partner { lead: None, last }));
    let bundles = bundles(cohort, prefixes);
    for places in Place::cuts(Place(0)..Place(partners.len()), shape.band_width()) {
        let listed = Listed { bundles: &bundles, taken: AtomicUsize::new(0) };
        Pass { level: simd::level(), samples, shape, partners, shortlist }.run(places, &listed);
    }
}

/// Takes each prefix's rarest member as its anchor, and bundles those that share the others.
fn bundles(cohort: &Cohort, prefixes: &[Combination]) -> Vec<Bundle> {
    let part = |prefix: &Combination| {
        let entries = prefix.members().iter().map(|&index| Entry::new(index, &cohort.member(index).counts));
        let entry = entries.min_by_key(|entry| entry.carriers).expect("a prefix has a member");
        let shared: Vec<_> = prefix.members().iter().copied().filter(|&member| member != entry.index).collect();
        (shared, Anchor { entry, first_partner: Place(0) })
    };
    let mut parts: Vec<_> = prefixes.iter().map(part).collect();
    parts.sort_by(|a, b| a.0.cmp(&b.0));
    let bundle = |same: &[(Vec<_>, Anchor)]| Bundle {
        shared: same[0].0.clone(),
        pivots: Vec::new(),
        anchors: same.iter().map(|part| part.1).collect(),
    };
    parts.chunk_by(|a, b| a.0 == b.0).flat_map(|same| same.chunks(GROUP)).map(bundle).collect()
}

struct Listed<'a> {
    bundles: &'a [Bundle],
    taken: AtomicUsize,
}

impl Bundles for Listed<'_> {
    fn next(&self, run: &mut dyn FnMut(&Bundle)) -> bool {
        self.bundles.get(self.taken.fetch_add(1, Relaxed)).map(run).is_some()
    }
}
