//! Combinations that a screen could not stop. They get their exact scores late and best first, so that the cut-off
//! rises past most of them.

use genotypes::Cohort;

use crate::{Combination, Shortlist, list::Ranked, measured::Measured};

/// The most that wait for each entry of a list, and in all.
const FOR_EACH: usize = 16;
pub(crate) const MOST_SUSPECTS: usize = 1 << 15;

/// One thread's suspects for one list.
pub(crate) struct Suspects<'a> {
    cohort: &'a Cohort,
    shortlist: &'a Shortlist,
    list: usize,
    /// Each with an upper bound as its key.
    waiting: Vec<Ranked>,
    room: usize,
}

impl<'a> Suspects<'a> {
    pub fn new(cohort: &'a Cohort, shortlist: &'a Shortlist, list: usize) -> Self {
        let room = shortlist.goal().top.saturating_mul(FOR_EACH).clamp(256, MOST_SUSPECTS);
        Self { cohort, shortlist, list, waiting: Vec::new(), room }
    }

    pub fn add(&mut self, combination: Combination, bound: f64) {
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
                let key = goal.scores[list].key(&Measured::new(cohort, goal, best.combination), &goal.tuning);
                shortlist.offer_key(list, best.combination, key);
            }
        }
        self.waiting = left.to_vec();
    }
}
