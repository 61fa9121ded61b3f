//! What a report keeps of all the rows, in a space that does not grow with their number.

use foldhash::HashMap;

use crate::{Genome, Row, Verdict, plot::map::Map, row::Rank};

/// The strongest rows come first, and so do their causes.
const MOST_CAUSES: usize = 10_000;

#[derive(Debug, Default)]
pub struct Overview {
    pub genome: Genome,
    pub(crate) map: Map,
    /// By verdict.
    counts: [usize; Verdict::ALL.len()],
    findings: usize,
    /// The confounded rows, by what explains them.
    pub(crate) causes: HashMap<String, usize>,
    /// The rows that go against their discovery, and those that go with it.
    pub(crate) directions: [usize; 2],
    /// The most notable rows so far, among others.
    ranks: Vec<Rank>,
}

impl Overview {
    pub fn new(genome: Genome) -> Self {
        Self { genome, ..Self::default() }
    }

    /// How many rows of this order a report takes in full: more than its table has room for.
    pub fn most_notable(order: usize) -> usize {
        600_000 / (stats::cell_count(order) + 21)
    }

    pub fn add(&mut self, row: &Row) {
        self.counts[row.verdict as usize] += 1;
        self.findings += usize::from(row.is_finding());
        if let Some(cause) = row.explained_by {
            if let Some(count) = self.causes.get_mut(cause) {
                *count += 1;
            } else if self.causes.len() < MOST_CAUSES {
                self.causes.insert(cause.to_owned(), 1);
            }
        }
        if let Some(concordant) = row.concordant {
            self.directions[usize::from(concordant)] += 1;
        }
        self.map.add(row, &self.genome);
        self.ranks.push(row.rank());
        let most = Self::most_notable(row.members.len());
        if self.ranks.len() == 2 * most {
            self.keep(most);
        }
    }

    /// The numbers of the rows to take in full, ascending.
    pub fn notable(&mut self, order: usize) -> Vec<usize> {
        self.keep(Self::most_notable(order));
        let mut numbers = Vec::from_iter(self.ranks.iter().map(|rank| rank.number));
        numbers.sort_unstable();
        numbers
    }

    fn keep(&mut self, most: usize) {
        if self.ranks.len() > most {
            self.ranks.select_nth_unstable(most);
            self.ranks.truncate(most);
        }
    }

    pub fn rows(&self) -> usize {
        self.counts.iter().sum()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.counts[verdict as usize]
    }

    /// The leads whose verdict is `interaction`.
    pub fn findings(&self) -> usize {
        self.findings
    }

    pub(crate) fn significant(&self) -> usize {
        Verdict::ALL.into_iter().filter(|verdict| verdict.is_significant()).map(|verdict| self.count(verdict)).sum()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn every_lead_is_kept_and_then_the_strongest_followers(
            draws in prop::collection::vec((0..50u8, 0.0..40.0f64), 5000..9000),
        ) {
            let mut overview = Overview::default();
            for (number, &(kind, level)) in draws.iter().enumerate() {
                let verdict = if kind == 0 { Verdict::Confounded } else { Verdict::Interaction };
                let row = Row::between(&["a", "b", "c", "d", "e"], verdict);
                overview.add(&Row { number, is_follower: kind > 1, checked: Some(level), ..row });
            }
            let (mut expected, mut followers): (Vec<usize>, Vec<usize>) =
                (0..draws.len()).partition(|&at| draws[at].0 <= 1);
            followers.sort_by(|&a, &b| draws[b].1.total_cmp(&draws[a].1));
            expected.extend(followers);
            expected.truncate(Overview::most_notable(5));
            expected.sort_unstable();
            prop_assert_eq!(overview.notable(5), expected);
            prop_assert_eq!(overview.findings(), draws.iter().filter(|draw| draw.0 == 1).count());
        }
    }
}
