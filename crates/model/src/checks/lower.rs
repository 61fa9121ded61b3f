//! Interactions of lower order that a hit's members only tag. How well they tag may differ with the other members'
//! genotypes, as it does between families, and that looks like an interaction of them all.

use genotypes::VariantIndex;
use search::Response;

use super::Checks;

/// The −log10 p at which some of the members interact among themselves.
const INTERACTING: f64 = 3.0;
/// The sizes of the sets that are tried. A larger one has too many cells to fit for each hit.
const SIZES: std::ops::RangeInclusive<u32> = 2..=3;
/// How often each member of a set gives way to its best neighbour.
const ROUNDS: usize = 2;

/// For each set of the members that interacts, the set among them and the `suspects` near them that does so most.
pub(super) fn tagged(members: &[VariantIndex], suspects: &[VariantIndex], checks: &Checks) -> Vec<Vec<VariantIndex>> {
    let Checks { cohort, map, null, .. } = checks;
    let strength = |set: &[VariantIndex]| {
        let residuals = checks.residuals.get_or_init(|| Response::new(&null.residuals()));
        residuals.sums(cohort, set).interaction().plain_neglog10p().unwrap_or_default().0
    };
    let climb = |mut set: Vec<VariantIndex>| {
        let mut best = Some(strength(&set)).filter(|&own| own >= INTERACTING)?;
        for at in (0..set.len()).cycle().take(ROUNDS * set.len()) {
            for &neighbour in suspects {
                if map.are_near(set[at], neighbour) && !set.contains(&neighbour) {
                    let mut tried = set.clone();
                    tried[at] = neighbour;
                    let found = strength(&tried);
                    if found > best {
                        (set, best) = (tried, found);
                    }
                }
            }
        }
        Some(set)
    };
    let chosen = |bits: u32| Vec::from_iter((0..members.len()).filter(|at| bits >> at & 1 == 1).map(|at| members[at]));
    let all = (1 << members.len()) - 1;
    (1..all).filter(|bits: &u32| SIZES.contains(&bits.count_ones())).map(chosen).filter_map(climb).collect()
}
