//! Gathers the hits that are one signal, seen through linked variants, under the best of them.

use foldhash::HashMap;
use genotypes::{Cohort, VariantIndex};
use rayon::prelude::*;
use search::{Combination, count};
use tables::results::{Row, Verdict};

use super::map::Map;

/// How far along a chromosome linkage is sought, in members of hits.
const WINDOW: usize = 200;

/// For each member of a hit, the members that can stand in for it: itself, and those in LD with it. They ascend.
type Proxies = HashMap<VariantIndex, Vec<VariantIndex>>;

/// Numbers the clumps of `hits`, which come best first. A hit joins the best lead with its verdict whose members
/// pair off with its own at `r2` or more.
pub fn assign(hits: &mut [&mut Row], members: &[VariantIndex], cohort: &Cohort, map: &Map, r2: f64) {
    let proxies = proxies(members, cohort, map, r2);
    let mut leads: Vec<(Combination, Verdict)> = Vec::new();
    let mut leads_near: HashMap<VariantIndex, Vec<usize>> = HashMap::default();
    for hit in hits {
        let members = hit.combination.members();
        let near = members.iter().map(|member| leads_near.get(member).map_or(&[][..], Vec::as_slice));
        let fits =
            |&&lead: &&usize| leads[lead].1 == hit.verdict && pair_off(members, leads[lead].0.members(), 0, &proxies);
        let joined = near.min_by_key(|leads| leads.len()).and_then(|leads| leads.iter().find(fits).copied());
        hit.clump = Some((joined.unwrap_or(leads.len()) as u32 + 1, joined.is_none()));
        if joined.is_none() {
            for &proxy in members.iter().flat_map(|member| &proxies[member]) {
                leads_near.entry(proxy).or_default().push(leads.len());
            }
            leads.push((hit.combination, hit.verdict));
        }
    }
}

fn proxies(members: &[VariantIndex], cohort: &Cohort, map: &Map, r2: f64) -> Proxies {
    let mut members = members.to_vec();
    members.sort_unstable_by_key(|&member| map.place(member));
    let linked = members.par_iter().enumerate().flat_map_iter(|(at, &first)| {
        let later = members[at + 1..].iter().take(WINDOW).copied();
        let later = later.take_while(move |&second| map.chromosome(second) == map.chromosome(first));
        let pairs = later.map(move |second| [first, second]);
        pairs.filter(|&pair| stats::r2(&count(cohort, &Combination::new(pair))) >= Some(r2))
    });
    let mut proxies: Proxies = members.iter().map(|&member| (member, vec![member])).collect();
    for [first, second] in linked.collect::<Vec<_>>() {
        proxies.entry(first).or_default().push(second);
        proxies.entry(second).or_default().push(first);
    }
    proxies.values_mut().for_each(|proxies| proxies.sort_unstable());
    proxies
}

/// Whether each of `members` has a proxy of its own in `lead`, outside the set bits of `taken`.
fn pair_off(members: &[VariantIndex], lead: &[VariantIndex], taken: u8, proxies: &Proxies) -> bool {
    let Some((first, rest)) = members.split_first() else { return true };
    let is_free_proxy = |&at: &usize| taken >> at & 1 == 0 && proxies[first].binary_search(&lead[at]).is_ok();
    (0..lead.len()).filter(is_free_proxy).any(|at| pair_off(rest, lead, taken | 1 << at, proxies))
}
