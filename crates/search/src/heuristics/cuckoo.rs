//! A cuckoo search after the description of CSE (Aflakparast et al. 2014), for any order, ranked by K2.

use rand::RngExt;
use stats::Score;

use super::explorer::Explorer;
use crate::numbering::Picks;

const NESTS: usize = 30;
/// The worst quarter of the nests is abandoned each round.
const KEPT: usize = NESTS - NESTS / 4;
/// Flights go between groups of this many neighbouring variants.
const GROUP: usize = 5;

/// Runs until the budget is spent.
pub(super) fn search(explorer: &mut Explorer) -> Option<()> {
    let mut nests: Vec<(f64, Picks)> = Vec::new();
    loop {
        while nests.len() < NESTS {
            let visit = explorer.visit_any()?;
            nests.push((explorer.key(Score::K2), visit));
        }
        for cuckoo in 0..NESTS {
            let mut picks = nests[cuckoo].1;
            picks[..explorer.order()].iter_mut().for_each(|pick| *pick = fly(explorer, *pick));
            let visit = explorer.visit(picks)?;
            let key = explorer.key(Score::K2);
            let host = explorer.rng.random_range(0..NESTS);
            if key > nests[host].0 {
                nests[host] = (key, visit);
            }
        }
        nests.sort_by(|a, b| b.0.total_cmp(&a.0));
        nests.truncate(KEPT);
    }
}

/// A Lévy flight of exponent 1.5: it passes s groups or more with probability (1 + s)^−1.5, and lands on any variant
/// of the group that it reaches. The variants lie on a ring.
fn fly(explorer: &mut Explorer, pick: usize) -> usize {
    let variants = explorer.variants();
    let draw = explorer.rng.random_range(-1.0..1.0f64);
    if draw * draw > 0.125 {
        return pick;
    }
    let groups = variants.div_ceil(GROUP);
    let length = ((draw * draw).cbrt().recip() - 1.0) as usize % groups;
    let group = (pick / GROUP + if draw < 0.0 { groups - length } else { length }) % groups;
    explorer.rng.random_range(group * GROUP..variants.min((group + 1) * GROUP))
}
