//! The best combinations so far under each score, shared among threads.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use genotypes::Cohort;
use rayon::prelude::*;
use stats::{NegLog10P, Score, Tabulated, Tuning};

use crate::{
    Combination, Response, Spacing,
    list::{List, Ranked},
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

/// A combination that is on at least one list.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub combination: Combination,
    /// The number of samples called at every member.
    pub samples: u32,
    /// The columns of each score of the goal, one after another.
    pub values: Vec<Option<f64>>,
    /// For each score, the rank on its list, from 1.
    pub ranks: Vec<Option<u32>>,
}

impl Candidate {
    fn keys<'a>(&'a self, goal: &'a Goal) -> impl Iterator<Item = Option<f64>> + 'a {
        goal.scores.iter().scan(&self.values[..], |values, score| {
            let own = values.split_off(..score.columns().len())?;
            Some(score.key_of(own, &goal.tuning))
        })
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
}

impl Shortlist {
    pub fn new(goal: Goal) -> Self {
        let list = |score: &Score| {
            let significant = goal.significant.filter(|_| score.tests_interaction()).map_or(f64::INFINITY, |p| p.0);
            let list = List::new(goal.top, significant, goal.most_significant);
            Shared { cutoff: AtomicU64::new(list.cutoff().to_bits()), list: Mutex::new(list) }
        };
        Self { lists: goal.scores.iter().map(list).collect(), goal }
    }

    pub fn goal(&self) -> &Goal {
        &self.goal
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
        let mut locked = self.lists[list].lock();
        locked.offer(Ranked { key, combination });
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
    pub fn ranks(&self) -> BTreeMap<Combination, Vec<Option<u32>>> {
        let mut ranks = BTreeMap::new();
        for (at, list) in self.lists.iter().enumerate() {
            for (rank, entry) in (1..).zip(list.lock().entries()) {
                ranks.entry(entry.combination).or_insert_with(|| vec![None; self.lists.len()])[at] = Some(rank);
            }
        }
        ranks
    }

    /// The result: every combination on any list with all scores, sorted by the first score, best first.
    pub fn candidates(&self, cohort: &Cohort) -> Vec<Candidate> {
        let measure = |(combination, ranks)| {
            let tables = self.goal.tables(cohort, combination);
            let values = self.goal.scores.iter().flat_map(|score| score.values(&tables, &self.goal.tuning)).collect();
            Candidate { combination, samples: tables.counts().samples(), values, ranks }
        };
        self.sorted(self.ranks().into_par_iter().map(measure).collect())
    }

    /// Offers the candidates of searches with this goal, and gives the result that one search of it all would have.
    pub fn merge(&self, mut parts: Vec<Candidate>) -> Vec<Candidate> {
        for candidate in &parts {
            for (list, key) in candidate.keys(&self.goal).enumerate() {
                self.offer_key(list, candidate.combination, key);
            }
        }
        let mut ranks = self.ranks();
        parts.retain_mut(|part| ranks.remove(&part.combination).map(|ranks| part.ranks = ranks).is_some());
        self.sorted(parts)
    }

    fn sorted(&self, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        candidates.sort_by_cached_key(|candidate| Ranked {
            key: candidate.keys(&self.goal).next().flatten().unwrap_or(f64::NEG_INFINITY),
            combination: candidate.combination,
        });
        candidates
    }
}
