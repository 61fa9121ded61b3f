//! From a finished search's lists to its rows.

use std::ops::Deref;

use genotypes::Cohort;
use rayon::prelude::*;

use crate::{
    Combination, Goal,
    list::{List, Ranked},
};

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
    pub(crate) fn keys<'a>(&'a self, goal: &'a Goal) -> impl Iterator<Item = Option<f64>> + 'a {
        goal.scores.iter().scan(&self.values[..], |values, score| {
            let own = values.split_off(..score.columns().len())?;
            Some(score.key_of(own, &goal.tuning))
        })
    }
}

/// Where a combination stands on one list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    combination: Combination,
    list: u32,
    rank: u32,
}

/// The combinations on any list. They take far less memory than their [`Candidate`]s, which can be had a part at a time.
pub struct Ranking {
    goal: Goal,
    /// Sorted, so that those of one combination are together.
    standings: Vec<Standing>,
}

impl Ranking {
    pub(crate) fn new(goal: Goal, lists: &[impl Deref<Target = List>]) -> Self {
        let mut standings = Vec::with_capacity(lists.iter().map(|list| list.entries().count()).sum());
        for (entries, list) in lists.iter().map(|list| list.entries()).zip(0..) {
            standings.extend(entries.zip(1..).map(|(entry, rank)| Standing {
                combination: entry.combination,
                list,
                rank,
            }));
        }
        standings.par_sort_unstable();
        Self { goal, standings }
    }

    pub fn rows(&self) -> usize {
        self.by_combination().count()
    }

    /// Every row with all scores, sorted by the first score, best first.
    pub fn candidates(&self, cohort: &Cohort) -> Vec<Candidate> {
        self.measure(cohort, &Vec::from_iter(self.by_combination()))
    }

    /// [`Ranking::candidates`], so many at a time. There is at least one part.
    pub fn parts<'a>(&'a self, cohort: &'a Cohort, size: usize) -> impl Iterator<Item = Vec<Candidate>> + 'a {
        let mut rows = Vec::with_capacity(self.rows());
        rows.extend(self.by_combination().map(|standings| (0.0, standings)));
        if rows.len() > size {
            let Goal { scores, tuning, .. } = &self.goal;
            rows.par_iter_mut().for_each(|(key, standings)| {
                let tables = self.goal.tables(cohort, standings[0].combination);
                *key = scores[0].key(&tables, tuning).unwrap_or(f64::NEG_INFINITY);
            });
            rows.par_sort_unstable_by_key(|&(key, standings)| Ranked { key, combination: standings[0].combination });
        }
        (0..rows.len().max(1))
            .step_by(size)
            .map(move |start| self.measure(cohort, &Vec::from_iter(rows[start..].iter().take(size).map(|row| row.1))))
    }

    /// Those of some candidates that are on a list, once each, with their ranks and in order.
    pub(crate) fn choose(&self, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        candidates.retain_mut(|candidate| {
            let later = &self.standings[self.standings.partition_point(|of| of.combination < candidate.combination)..];
            let own = later.iter().take_while(|of| of.combination == candidate.combination).count();
            candidate.ranks = self.ranks(&later[..own]);
            own > 0
        });
        self.sort(&mut candidates);
        candidates.dedup_by_key(|candidate| candidate.combination);
        candidates
    }

    fn by_combination(&self) -> impl Iterator<Item = &[Standing]> {
        self.standings.chunk_by(|a, b| a.combination == b.combination)
    }

    fn measure(&self, cohort: &Cohort, rows: &[&[Standing]]) -> Vec<Candidate> {
        let Goal { scores, tuning, .. } = &self.goal;
        let columns = scores.iter().map(|score| score.columns().len()).sum();
        let measure = |standings: &&[Standing]| {
            let combination = standings[0].combination;
            let tables = self.goal.tables(cohort, combination);
            let mut values = Vec::with_capacity(columns);
            values.extend(scores.iter().flat_map(|score| score.values(&tables, tuning)));
            Candidate { combination, samples: tables.counts().samples(), values, ranks: self.ranks(standings) }
        };
        let mut candidates: Vec<Candidate> = rows.par_iter().map(measure).collect();
        self.sort(&mut candidates);
        candidates
    }

    fn ranks(&self, standings: &[Standing]) -> Vec<Option<u32>> {
        let mut ranks = vec![None; self.goal.scores.len()];
        standings.iter().for_each(|standing| ranks[standing.list as usize] = Some(standing.rank));
        ranks
    }

    fn sort(&self, candidates: &mut [Candidate]) {
        candidates.sort_by_cached_key(|candidate| Ranked {
            key: candidate.keys(&self.goal).next().flatten().unwrap_or(f64::NEG_INFINITY),
            combination: candidate.combination,
        });
    }
}
