//! The best combinations so far under each score, shared among threads.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use genotypes::Cohort;
use rayon::prelude::*;
use stats::{NegLog10P, Score, Table, Tuning};

use crate::{Combination, count};

/// Which combinations a search keeps.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    /// One list is kept for each. The first sorts the result.
    pub scores: Vec<Score>,
    pub tuning: Tuning,
    /// The length of each list, at least 1.
    pub top: usize,
    /// The list of [`Score::Interaction`] grows past `top` to hold every combination that reaches this p-value…
    pub significant: Option<NegLog10P>,
    /// …up to this length.
    pub most_significant: usize,
}

impl Goal {
    /// The best `top` of each score, with default tuning.
    pub fn top(scores: &[Score], top: usize) -> Self {
        Self { scores: scores.to_vec(), tuning: Tuning::default(), top, significant: None, most_significant: top }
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
    /// For each score, the place on its list, from 1.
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

/// Sorts best first, and by members among equals.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Ranked {
    key: f64,
    combination: Combination,
}

impl Eq for Ranked {}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.total_cmp(&self.key).then_with(|| self.combination.cmp(&other.combination))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Debug)]
struct List {
    entries: Mutex<BTreeSet<Ranked>>,
    /// The bits of the lowest key that could still enter.
    cutoff: AtomicU64,
    /// The key from which the list grows past `top`, and its greatest length.
    significant: f64,
    longest: usize,
}

impl List {
    fn entries(&self) -> MutexGuard<'_, BTreeSet<Ranked>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What it holds depends only on the set of combinations offered: not on their order, nor on repeats.
#[derive(Debug)]
pub struct Shortlist {
    goal: Goal,
    lists: Vec<List>,
}

impl Shortlist {
    pub fn new(goal: Goal) -> Self {
        let list = |&score: &Score| {
            let significant = goal.significant.filter(|_| score == Score::Interaction);
            List {
                entries: Mutex::default(),
                cutoff: AtomicU64::new(f64::NEG_INFINITY.to_bits()),
                significant: significant.map_or(f64::INFINITY, |threshold| threshold.0),
                longest: significant.map_or(goal.top, |_| goal.most_significant.max(goal.top)),
            }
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

    /// Scores a combination and offers it to every list.
    pub fn offer(&self, combination: Combination, table: &Table) {
        for (list, score) in self.goal.scores.iter().enumerate() {
            self.offer_key(list, combination, score.key(table, &self.goal.tuning));
        }
    }

    /// Offers a combination to the list of the goal's `list`th score, with its [`Score::key`].
    pub fn offer_key(&self, list: usize, combination: Combination, key: Option<f64>) {
        let Some(key) = key.filter(|&key| key >= self.cutoff(list)) else { return };
        let list = &self.lists[list];
        let mut entries = list.entries();
        entries.insert(Ranked { key, combination });
        while let Some(&Ranked { key: worst, .. }) = entries.last().filter(|_| entries.len() >= self.goal.top) {
            if entries.len() <= if worst < list.significant { self.goal.top } else { list.longest } {
                let cutoff = if entries.len() < list.longest { worst.min(list.significant) } else { worst };
                list.cutoff.store(cutoff.to_bits(), Relaxed);
                break;
            }
            entries.pop_last();
        }
    }

    /// Whether significant interactions have filled their list, so that some may be left out.
    pub fn is_overflowing(&self) -> bool {
        let overflows = |list: &List| {
            let entries = list.entries();
            entries.len() >= list.longest && entries.last().is_some_and(|worst| worst.key >= list.significant)
        };
        self.lists.iter().any(overflows)
    }

    /// The list of the goal's `list`th score with its keys, best first.
    pub fn list(&self, list: usize) -> Vec<(Combination, f64)> {
        self.lists[list].entries().iter().map(|entry| (entry.combination, entry.key)).collect()
    }

    /// Every combination on any list, with its rank on each. Offering these to a new shortlist restores this one.
    pub fn ranks(&self) -> BTreeMap<Combination, Vec<Option<u32>>> {
        let mut ranks = BTreeMap::new();
        for (at, list) in self.lists.iter().enumerate() {
            for (rank, entry) in (1..).zip(list.entries().iter()) {
                ranks.entry(entry.combination).or_insert_with(|| vec![None; self.lists.len()])[at] = Some(rank);
            }
        }
        ranks
    }

    /// The result: every combination on any list with all scores, sorted by the first score, best first.
    pub fn candidates(&self, cohort: &Cohort) -> Vec<Candidate> {
        let measure = |(combination, ranks)| {
            let table = count(cohort, &combination);
            let values = self.goal.scores.iter().flat_map(|score| score.values(&table, &self.goal.tuning)).collect();
            Candidate { combination, samples: table.samples(), values, ranks }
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
