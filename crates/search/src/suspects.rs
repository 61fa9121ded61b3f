//! Combinations that a screen could not stop. They get their exact scores late and best first, so that the cut-off
//! rises past most of them.

use genotypes::{Cohort, VariantIndex};
use stats::MAX_ORDER;

use crate::{Combination, Shortlist, list::Ranked};

/// How many wait for each entry of a list. A longer wait spares exact scores, but leaves the screens a lower cut-off.
const FOR_CHEAP_SCORES: usize = 4;
const FOR_DEAR_SCORES: usize = 12;
pub(crate) const MOST_SUSPECTS: usize = 1 << 14;

/// In any order. The entries past the search's order mean nothing.
pub(crate) type Members = [VariantIndex; MAX_ORDER];

/// One thread's suspects for one list.
pub(crate) struct Suspects<'a> {
    cohort: &'a Cohort,
    shortlist: &'a Shortlist,
    list: usize,
    order: usize,
    /// Each with an upper bound as its key.
    waiting: Vec<Ranked>,
    room: usize,
}

impl<'a> Suspects<'a> {
    pub fn new(cohort: &'a Cohort, shortlist: &'a Shortlist, list: usize, order: usize) -> Self {
        let score = shortlist.goal().scores[list];
        let for_each =
            if score.tests_interaction() || score.needs_response() { FOR_DEAR_SCORES } else { FOR_CHEAP_SCORES };
        let room = shortlist.goal().top.saturating_mul(for_each).clamp(256, MOST_SUSPECTS);
        Self { cohort, shortlist, list, order, waiting: Vec::new(), room }
    }

    pub fn add(&mut self, members: Members, bound: f64) {
        let members = &members[..self.order];
        // A prefix that is extended by every variant also meets its own members.
        if (1..members.len()).any(|at| members[..at].contains(&members[at])) {
            return;
        }
        let combination = Combination::new(members.iter().copied());
        if !self.shortlist.goal().admits(&combination) {
            return;
        }
        self.waiting.push(Ranked { key: bound, combination });
        if self.waiting.len() == self.room {
            self.score_until(self.room / 4);
        }
    }

    /// Scores all that may still enter the list.
    pub fn settle(&mut self) {
        self.score_until(0);
    }

    /// Scores the best, until no more than so many others reach the cut-off.
    fn score_until(&mut self, most_left: usize) {
        let Self { cohort, shortlist, list, .. } = *self;
        let goal = shortlist.goal();
        self.waiting.sort_unstable_by(|a, b| b.key.total_cmp(&a.key));
        let mut left = &self.waiting[..];
        loop {
            left = &left[..left.partition_point(|suspect| suspect.key >= shortlist.cutoff(list))];
            let Some((best, rest)) = left.split_first().filter(|_| left.len() > most_left) else { break };
            left = rest;
            if shortlist.would_take(list, best) {
                let key = goal.scores[list].key(&goal.tables(cohort, best.combination), &goal.tuning);
                shortlist.offer_key(list, best.combination, key);
            }
        }
        self.waiting = left.to_vec();
    }
}
