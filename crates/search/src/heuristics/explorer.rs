//! What the one-at-a-time searches share: the budget, the rule that nothing is scored twice, and the scoring itself.

use genotypes::Cohort;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use runtime::Progress;
use stats::{Score, Table};

use super::{Effort, Search, visits::Visits};
use crate::{
    Combination, Shortlist, binomial,
    measured::Measured,
    numbering::{Numbering, Picks},
};

/// The furthest that a repeated combination jumps before it settles on the nearest new one.
const BANDWIDTH: f64 = 10.0;
/// Evaluations between two reports of progress.
const BATCH: u64 = 4096;

pub(super) struct Explorer<'a> {
    pub rng: Xoshiro256PlusPlus,
    search: &'a Search<'a>,
    cohort: &'a Cohort,
    shortlist: &'a Shortlist,
    progress: &'a dyn Progress,
    numbering: Numbering,
    visits: Visits,
    size: u128,
    /// What the bandwidth loses with each evaluation.
    narrowing: f64,
    budget: u64,
    effort: Effort,
    /// The latest visit's tables, and its key under each of the shortlist's scores.
    latest: Measured<'a>,
    keys: Vec<Option<f64>>,
}

impl<'a> Explorer<'a> {
    pub fn new(search: &'a Search, cohort: &'a Cohort, shortlist: &'a Shortlist, progress: &'a dyn Progress) -> Self {
        let size = binomial(search.variants.len(), search.order);
        Self {
            rng: Xoshiro256PlusPlus::seed_from_u64(search.seed),
            search,
            cohort,
            shortlist,
            progress,
            numbering: Numbering::all(search.variants.len(), search.order),
            visits: Visits::default(),
            size,
            narrowing: BANDWIDTH / size as f64,
            budget: search.budget(),
            effort: Effort::default(),
            latest: shortlist.goal().tables(cohort, Combination::new([])),
            keys: vec![None; shortlist.goal().scores.len()],
        }
    }

    pub fn order(&self) -> usize {
        self.search.order
    }

    pub fn variants(&self) -> usize {
        self.search.variants.len()
    }

    pub fn remaining(&self) -> u64 {
        self.budget - self.effort.evaluations
    }

    pub fn any_pick(&mut self) -> usize {
        self.rng.random_range(0..self.search.variants.len())
    }

    /// Scores a proposal, or if it has been scored a new combination near it. Members may come in any order, and a
    /// repeated one is replaced at random. Returns the picks scored, ascending, or `None` once the budget is spent.
    pub fn visit(&mut self, mut picks: Picks) -> Option<Picks> {
        self.proceed()?;
        for member in 1..self.order() {
            while picks[..member].contains(&picks[member]) {
                picks[member] = self.any_pick();
            }
        }
        picks[..self.order()].sort_unstable();
        let number = self.numbering.number(&picks[..self.order()]);
        if !self.visits.insert(number) {
            let neighbour = self.neighbour(number);
            self.visits.insert(neighbour);
            picks = self.numbering.picks(self.order(), neighbour);
        }
        Some(self.evaluate(picks))
    }

    /// Scores these ascending picks unless they have been scored. `None` once the budget is spent.
    pub fn visit_exactly(&mut self, picks: Picks) -> Option<()> {
        self.proceed()?;
        if self.visits.insert(self.numbering.number(&picks[..self.order()])) {
            self.evaluate(picks);
        }
        Some(())
    }

    /// Scores a uniform choice of the combinations not yet scored. `None` once the budget is spent.
    pub fn visit_any(&mut self) -> Option<Picks> {
        self.proceed()?;
        loop {
            let number = self.rng.random_range(0..self.size);
            if self.visits.insert(number) {
                return Some(self.evaluate(self.numbering.picks(self.order(), number)));
            }
        }
    }

    /// The table of the latest visit.
    pub fn table(&self) -> &Table {
        self.latest.counts()
    }

    /// The key of the latest visit under a score that guides the search. Higher is better.
    pub fn key(&self, score: Score) -> f64 {
        let goal = self.shortlist.goal();
        let listed = goal.scores.iter().position(|&listed| listed == score);
        let key = listed.map_or_else(|| score.key(&self.latest, &goal.tuning), |list| self.keys[list]);
        key.unwrap_or(f64::NEG_INFINITY)
    }

    pub fn finish(self) -> Effort {
        self.progress.advance(self.effort.evaluations % BATCH);
        self.effort
    }

    fn proceed(&self) -> Option<()> {
        (self.remaining() > 0).then_some(())
    }

    /// FHSA-SED's local search: a random step, shorter as the space fills up, and on to the first unvisited number.
    fn neighbour(&mut self, number: u128) -> u128 {
        let bandwidth = BANDWIDTH - self.narrowing * self.effort.evaluations as f64;
        let draw = self.rng.random_range(-1.0..1.0f64);
        let step = u128::from(1 + (draw.abs() * bandwidth) as u32);
        let upwards = draw >= 0.0;
        let start = if upwards { (number + step).min(self.size - 1) } else { number.saturating_sub(step) };
        let gap = |upwards| self.visits.gap(start, upwards).filter(|&gap| gap < self.size);
        gap(upwards).or_else(|| gap(!upwards)).expect("the budget is no larger than the space")
    }

    fn evaluate(&mut self, picks: Picks) -> Picks {
        let combination = Combination::new(picks[..self.order()].iter().map(|&pick| self.search.variants[pick]));
        let goal = self.shortlist.goal();
        self.latest = goal.tables(self.cohort, combination);
        self.effort.evaluations += 1;
        for (list, score) in goal.scores.iter().enumerate() {
            let key = score.key(&self.latest, &goal.tuning);
            if key.is_some_and(|key| key >= self.shortlist.cutoff(list)) {
                self.shortlist.offer_key(list, combination, key);
                self.effort.met_at.insert(combination, self.effort.evaluations);
            }
            self.keys[list] = key;
        }
        if self.effort.evaluations.is_multiple_of(BATCH) {
            self.progress.advance(BATCH);
            if self.progress.interrupted() {
                self.budget = self.effort.evaluations;
            }
        }
        picks
    }
}
