//! What a search should keep: every combination counted sample by sample, scored, and sorted.

use std::collections::{BTreeSet, HashSet};

use genotypes::{Cohort, VariantIndex};
use stats::{
    Table, Tabulated, cell_count,
    screen::{Lanes, Tables},
};

use crate::{Combination, Goal, Shortlist, UNCALLED, cells, count, kernel::Samples};

/// Every ascending choice of `order` of the variants.
pub fn subsets(variants: u32, order: usize) -> Vec<Vec<u32>> {
    (0..order).fold(vec![vec![]], |shorter, _| {
        let longer =
            |set: Vec<u32>| (set.last().map_or(0, |last| last + 1)..variants).map(move |v| [&set[..], &[v]].concat());
        shorter.into_iter().flat_map(longer).collect()
    })
}

pub fn combination(set: &[u32]) -> Combination {
    Combination::new(set.iter().copied().map(VariantIndex))
}

pub struct Expected {
    pub goal: Goal,
    /// For each score, its combinations and their keys, best first.
    pub lists: Vec<Vec<(Combination, f64)>>,
}

impl Expected {
    pub fn of(cohort: &Cohort, sets: impl IntoIterator<Item = Vec<u32>>, goal: &Goal) -> Self {
        let calls: Vec<Vec<u8>> =
            cohort.members().iter().map(|member| cohort.calls(member.index).genotypes().collect()).collect();
        let mut lists = vec![Vec::new(); goal.scores.len()];
        for set in sets {
            let table = table(cohort, &calls, &set);
            let sums = goal.response.as_ref().map(|response| response.sums(cohort, combination(&set).members()));
            for (list, score) in lists.iter_mut().zip(&goal.scores) {
                let tables: &dyn Tabulated = if score.needs_response() { sums.as_ref().unwrap() } else { &table };
                list.extend(score.key(tables, &goal.tuning).map(|key| (combination(&set), key)));
            }
        }
        for (list, &score) in lists.iter_mut().zip(&goal.scores) {
            list.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            let threshold = goal
                .significant
                .filter(|_| ["interaction", "product", "residual", "residual-product"].contains(&score.name()));
            let significant = list.iter().filter(|entry| threshold.is_some_and(|least| entry.1 >= least.0)).count();
            let mut tiles = HashSet::new();
            let tile = |combination: Combination| Vec::from_iter(combination.members().iter().map(|m| m.0 / 32));
            let leaders = (0..significant).filter(|&rank| tiles.insert(tile(list[rank].0))).take(goal.most_significant);
            let best = 0..significant.min(goal.most_significant).max(goal.top).min(list.len());
            *list = BTreeSet::from_iter(best.chain(leaders)).into_iter().map(|rank| list[rank]).collect();
        }
        Self { goal: goal.clone(), lists }
    }

    pub fn assert_is(&self, found: &Shortlist) {
        for (list, expected) in self.lists.iter().enumerate() {
            assert!(!expected.is_empty(), "nothing has a {}", self.goal.scores[list]);
            assert_eq!(&found.list(list), expected, "{}", self.goal.scores[list]);
        }
    }
}

/// Also holds the crate's own ways of counting one combination against it.
fn table(cohort: &Cohort, calls: &[Vec<u8>], set: &[u32]) -> Table {
    let cell_of = |sample: usize| {
        let mut copies = set.iter().map(|&member| calls[member as usize][sample]);
        copies.try_fold(0, |cell, copies| (copies < 3).then_some(3 * cell + copies)).unwrap_or(UNCALLED)
    };
    let of_samples: Vec<u8> = (0..calls[0].len()).map(cell_of).collect();
    let mut counts = vec![[0; 2]; cell_count(set.len())];
    for (sample, &cell) in of_samples.iter().enumerate().filter(|(_, cell)| **cell != UNCALLED) {
        counts[usize::from(cell)][usize::from(sample >= cohort.sizes()[0])] += 1;
    }
    let table = Table::new(counts);
    assert_eq!(cells(cohort, combination(set).members()), of_samples);
    assert_eq!(count(cohort, &combination(set)), table);
    table
}

/// Holds one lane of the kernel's tables, whose axes are these members, against their samples.
pub fn check_lane<L: Lanes, const N: usize>(
    samples: &Samples,
    axes: &[VariantIndex],
    tables: &Tables<L, N>,
    lane: usize,
) {
    let mut counts = [[0.0; 2]; N];
    let mut levels = [0.0; N];
    let mut squares = 0.0;
    for (sample, cell) in cells(samples.cohort, axes).into_iter().enumerate().filter(|(_, cell)| *cell != UNCALLED) {
        counts[usize::from(cell)][usize::from(sample >= samples.cohort.sizes()[0])] += 1.0;
        levels[usize::from(cell)] += samples.levels[sample] as f32;
        squares += samples.squares.get(sample).map_or(0.0, |&square| f64::from(square));
    }
    let own = |vector: L| vector.lanes()[lane];
    assert_eq!(tables.cells.map(|cell| cell.map(own)), counts);
    assert_eq!(tables.totals.map(own), [0, 1].map(|class| counts.iter().map(|cell| cell[class]).sum()));
    assert_eq!(tables.levels.map(own), levels);
    assert!(f64::from(own(tables.squares)) <= squares);
}
