//! Gathers the hits that are one signal, seen through linked variants, under the best of them.

use foldhash::HashMap;
use genotypes::{Cohort, VariantIndex};
use rayon::prelude::*;
use search::Combination;

use crate::{
    Map,
    map::{chance_r2, r2},
};

/// How far along a chromosome linkage is sought, in members of hits on either side.
const WINDOW: usize = 2500;
/// A weaker r² is no linkage, however many samples show it.
const FAINTEST: f64 = 0.002;
/// How many standard deviations a hit may lie above what its linkage to a lead accounts for.
const MARGIN: f64 = 3.0;

/// A hit: its members, and the χ² of its interaction.
pub(crate) type Signal = (Combination, f64);

/// The r² of each variant with a lead's member, where there is any.
type Links = HashMap<VariantIndex, f64>;

pub(crate) struct Clumper<'a> {
    cohort: &'a Cohort,
    map: &'a Map,
    /// The members of all hits, in the order of the genome.
    members: Vec<VariantIndex>,
    links: HashMap<VariantIndex, Links>,
    least_r2: f64,
}

impl<'a> Clumper<'a> {
    /// `members` are those of every hit, once each.
    pub fn new(cohort: &'a Cohort, map: &'a Map, mut members: Vec<VariantIndex>, least_r2: f64) -> Self {
        members.sort_unstable_by_key(|&member| map.rank(member));
        Self { cohort, map, members, links: HashMap::default(), least_r2 }
    }

    /// Sorts hits, which come best first, into clumps. Each lists the places of its hits, its lead first.
    pub fn clumps(&mut self, hits: &[Signal]) -> Vec<Vec<usize>> {
        let mut clumps: Vec<Vec<usize>> = Vec::new();
        let mut clumps_near: HashMap<VariantIndex, Vec<usize>> = HashMap::default();
        for (at, hit) in hits.iter().enumerate() {
            let members = hit.0.members();
            let near = members.iter().map(|member| clumps_near.get(member).map_or(&[][..], Vec::as_slice));
            let fewest = near.min_by_key(|clumps| clumps.len()).unwrap_or_default();
            if let Some(&clump) = fewest.iter().find(|&&clump| self.is_copy(hit, &hits[clumps[clump][0]])) {
                clumps[clump].push(at);
                continue;
            }
            for &member in members {
                self.link(member);
                // A hit has a χ² of tens, so linkage too faint to give it a part of that need not be looked at.
                let faintest = self.least_r2.min(MARGIN * MARGIN / hit.1);
                let linked = self.links[&member].iter().filter(|link| *link.1 >= faintest);
                linked.for_each(|(&proxy, _)| clumps_near.entry(proxy).or_default().push(clumps.len()));
            }
            clumps.push(vec![at]);
        }
        clumps
    }

    /// Whether the members pair off with the lead's, each closely or all closely enough to account for the hit.
    fn is_copy(&self, hit: &Signal, lead: &Signal) -> bool {
        let shared = |least: f64| self.best_pairing(hit.0.members(), lead.0.members(), 0, least);
        let faint = shared(FAINTEST);
        faint > 0.0 && (hit.1.sqrt() <= (lead.1 * faint).sqrt() + MARGIN || shared(self.least_r2) > 0.0)
    }

    /// The greatest product of r² when each of `members` takes a member of `lead` outside the set bits of `taken`.
    fn best_pairing(&self, members: &[VariantIndex], lead: &[VariantIndex], taken: u8, least: f64) -> f64 {
        let Some((first, rest)) = members.split_first() else { return 1.0 };
        let with = |at: usize| {
            let r2 = self.links[&lead[at]].get(first).filter(|&&r2| r2 >= least)?;
            Some(r2 * self.best_pairing(rest, lead, taken | 1 << at, least))
        };
        (0..lead.len()).filter(|at| taken >> at & 1 == 0).filter_map(with).fold(0.0, f64::max)
    }

    fn link(&mut self, member: VariantIndex) {
        let Self { cohort, map, members, .. } = self;
        let floor = FAINTEST.max(chance_r2(cohort)).min(self.least_r2);
        self.links.entry(member).or_insert_with(|| {
            let at = members.partition_point(|&other| map.rank(other) < map.rank(member));
            let near =
                members[at.saturating_sub(WINDOW)..members.len().min(at + WINDOW + 1)].par_iter().with_min_len(256);
            let near = near.filter(|&&other| map.chromosome(other) == map.chromosome(member));
            near.map(|&other| (other, r2(cohort, member, other))).filter(|link| link.1 >= floor).collect()
        });
    }
}
