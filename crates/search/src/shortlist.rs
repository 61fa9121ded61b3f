//! The best combinations so far under each score, shared among threads.

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use genotypes::Cohort;
use rayon::prelude::*;
use stats::{NegLog10P, Score, Tabulated, Tuning};

use crate::{
    Candidate, Combination, Ranking, Response, Spacing,
    list::{ENTRY_BYTES, LEADER_BYTES, List, Ranked},
    measured::Measured,
};

/// Which combinations a search keeps.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    /// One list is kept for each. The first sorts the result.
    pub scores: Vec<Score>,
    pub tuning: Tuning,
    /// What the scores that [need one](Score::needs_response) are taken of. Merging needs none.
    pub response: Option<Arc<Response>>,
    /// Combinations that this does not admit are on no list.
    pub spacing: Option<Arc<Spacing>>,
    /// The length of each list, at least 1.
    pub top: usize,
    /// The list of each [test of interaction](Score::tests_interaction) grows past `top` to hold all that reach this…
    pub significant: Option<NegLog10P>,
    /// …up to this many. Past that it also keeps the best of each small region, for as many regions.
    pub most_significant: usize,
}

impl Goal {
    /// The best `top` of each score, with default tuning.
    pub fn top(scores: &[Score], top: usize) -> Self {
        Self {
            scores: scores.to_vec(),
            tuning: Tuning::default(),
            response: None,
            spacing: None,
            top,
            significant: None,
            most_significant: top,
        }
    }

    /// The most rows that it keeps of so many combinations for its `top`, and the most that significant ones add.
    pub fn most_rows(&self, combinations: u128) -> [u64; 2] {
        let rows = combinations.min(self.top as u128 * self.scores.len() as u128);
        let hits = (combinations - rows).min(2 * (self.growing_lists() * self.most_significant) as u128);
        [rows as u64, hits as u64]
    }

    /// The most heap of its lists, in those two parts.
    pub fn most_bytes(&self, combinations: u128) -> [u64; 2] {
        let entries = |length: usize| combinations.min(length as u128) as usize;
        let for_top = self.scores.len() * entries(self.top) * ENTRY_BYTES;
        let for_hits = self.growing_lists() * entries(self.most_significant) * (ENTRY_BYTES + LEADER_BYTES);
        [for_top as u64, for_hits as u64]
    }

    fn growing_lists(&self) -> usize {
        self.scores.iter().filter(|score| self.significant.is_some() && score.tests_interaction()).count()
    }

    pub(crate) fn tables<'a>(&'a self, cohort: &'a Cohort, combination: Combination) -> Measured<'a> {
        Measured::new(cohort, self.response.as_deref(), combination)
    }

    pub(crate) fn admits(&self, combination: &Combination) -> bool {
        self.spacing.as_ref().is_none_or(|spacing| spacing.admits(combination))
    }

    /// Whether the cohort gives a candidate its samples and, within a share `tolerance`, its keys by the first two
    /// scores that can be taken.
    pub fn gives(&self, cohort: &Cohort, candidate: &Candidate, tolerance: f64) -> bool {
        let tables = self.tables(cohort, candidate.combination);
        let agrees = |(score, stored): (&Score, Option<f64>)| match (score.key(&tables, &self.tuning), stored) {
            (Some(key), Some(stored)) => (key - stored).abs() <= tolerance * (1.0 + stored.abs()),
            _ => true,
        };
        let known = |(score, _): &(&Score, _)| self.response.is_some() || !score.needs_response();
        tables.counts().samples() == candidate.samples
            && self.scores.iter().zip(candidate.keys(self)).filter(known).take(2).all(agrees)
    }

    /// The best `top` of other scores, with the same tuning and response.
    pub(crate) fn with_top(&self, scores: &[Score], top: usize) -> Self {
        Self {
            tuning: self.tuning,
            response: self.response.clone(),
            spacing: self.spacing.clone(),
            ..Self::top(scores, top)
        }
    }
}

/// A list, and the bits of its cut-off for reading without the lock.
#[derive(Debug)]
struct Shared {
    list: Mutex<List>,
    cutoff: AtomicU64,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, List> {
        self.list.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What it holds depends only on the set of combinations offered: not on their order, nor on repeats.
#[derive(Debug)]
pub struct Shortlist {
    goal: Goal,
    lists: Vec<Shared>,
    /// The heap that the lists take, and that they may take.
    bytes: AtomicUsize,
    room: usize,
}

impl Shortlist {
    pub fn new(goal: Goal) -> Self {
        Self::within(goal, usize::MAX)
    }

    /// One that [gives up](Shortlist::has_given_up) once it takes more than so many bytes.
    pub fn within(goal: Goal, room: usize) -> Self {
        let list = |score: &Score| {
            let significant = goal.significant.filter(|_| score.tests_interaction()).map_or(f64::INFINITY, |p| p.0);
            let list = List::new(goal.top, significant, goal.most_significant);
            Shared { cutoff: AtomicU64::new(list.cutoff().to_bits()), list: Mutex::new(list) }
        };
        Self { lists: goal.scores.iter().map(list).collect(), goal, bytes: 0.into(), room }
    }

    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Whether it has outgrown its room. It then takes no more, and what it holds is of no use.
    pub fn has_given_up(&self) -> bool {
        self.bytes.load(Relaxed) > self.room
    }

    /// The lowest key that could still enter the list of the goal's `list`th score.
    #[inline]
    pub fn cutoff(&self, list: usize) -> f64 {
        f64::from_bits(self.lists[list].cutoff.load(Relaxed))
    }

    /// Scores a combination exactly, and offers it to every list.
    pub fn measure(&self, cohort: &Cohort, combination: Combination) {
        self.offer(combination, &self.goal.tables(cohort, combination));
    }

    /// [`Shortlist::measure`], from the tables that the goal's scores need.
    pub fn offer(&self, combination: Combination, tables: &dyn Tabulated) {
        for (list, score) in self.goal.scores.iter().enumerate() {
            self.offer_key(list, combination, score.key(tables, &self.goal.tuning));
        }
    }

    /// Offers a combination to the list of the goal's `list`th score, with its [`Score::key`].
    pub(crate) fn offer_key(&self, list: usize, combination: Combination, key: Option<f64>) {
        let Some(key) = key.filter(|&key| key >= self.cutoff(list) && self.goal.admits(&combination)) else { return };
        if self.has_given_up() {
            return;
        }
        let mut locked = self.lists[list].lock();
        let before = locked.bytes();
        locked.offer(Ranked { key, combination });
        // A full list that keeps its length leaves this line of the cache to its readers.
        if locked.bytes() > before {
            self.bytes.fetch_add(locked.bytes() - before, Relaxed);
        }
        self.lists[list].cutoff.store(locked.cutoff().to_bits(), Relaxed);
    }

    /// Whether the list of the goal's `list`th score would take this entry now.
    pub(crate) fn would_take(&self, list: usize, entry: &Ranked) -> bool {
        self.lists[list].lock().would_take(entry)
    }

    /// Whether significant interactions have filled a list, so that some may be left out.
    pub fn is_overflowing(&self) -> bool {
        self.lists.iter().any(|list| list.lock().is_overflowing())
    }

    /// Every combination on any list, once and in order. Measuring these into a new shortlist restores this one.
    pub fn combinations(&self) -> Vec<Combination> {
        let mut combinations = Vec::new();
        for list in &self.lists {
            combinations.extend(list.lock().entries().map(|entry| entry.combination));
        }
        combinations.par_sort_unstable();
        combinations.dedup();
        combinations
    }

    /// The list of the goal's `list`th score with its keys, best first.
    pub fn list(&self, list: usize) -> Vec<(Combination, f64)> {
        self.lists[list].lock().entries().map(|entry| (entry.combination, entry.key)).collect()
    }

    /// Every combination on any list, with its rank on each.
    pub fn ranking(&self) -> Ranking {
        Ranking::new(self.goal.clone(), &Vec::from_iter(self.lists.iter().map(Shared::lock)))
    }

    /// The result: every combination on any list with all scores, sorted by the first score, best first.
    pub fn candidates(&self, cohort: &Cohort) -> Vec<Candidate> {
        self.ranking().candidates(cohort)
    }

    /// Offers the candidates of searches with this goal, and gives the result that one search of it all would have.
    pub fn merge(&self, parts: Vec<Candidate>) -> Vec<Candidate> {
        for candidate in &parts {
            for (list, key) in candidate.keys(&self.goal).enumerate() {
                self.offer_key(list, candidate.combination, key);
            }
        }
        self.ranking().choose(parts)
    }
}
