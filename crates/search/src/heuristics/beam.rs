//! The beam: scan a lower order in full, extend the best by every variant, and so climb to the order asked for.
//! There it swaps members: each of the best combinations drops one, and is extended again.
//!
//! All of it runs on the panel kernel. It finds what has some effect at a lower order, and nothing that has none.

use std::collections::HashSet;

use genotypes::Cohort;
use runtime::{Progress, Silent};
use stats::{Score, single_locus};

use super::{Effort, Search};
use crate::{Combination, Goal, Limits, Plan, Response, Shortlist, Space, binomial, extend};

/// The most combinations that are carried from one order to the next.
const WIDEST: u64 = 2_000_000;
/// The swaps get one part in this many of the last order's budget, in so many rounds.
const SWAP_SHARE: u64 = 8;
const SWAP_ROUNDS: u64 = 4;
/// About how many evaluations lie between two reports of progress.
const BATCH: usize = 1 << 25;

struct Beam<'a> {
    search: &'a Search<'a>,
    cohort: &'a Cohort,
    progress: &'a dyn Progress,
    spent: u64,
}

pub(super) fn memory(search: &Search) -> u64 {
    let width = (search.budget() / search.variants.len().max(1) as u64).min(WIDEST);
    width * 8 * size_of::<Combination>() as u64
}

pub(super) fn search(search: &Search, cohort: &Cohort, shortlist: &Shortlist, progress: &dyn Progress) -> Effort {
    let mut beam = Beam { search, cohort, progress, spent: 0 };
    let size = |order| binomial(search.variants.len(), order);
    if size(search.order) <= search.evaluations.into() {
        beam.scan(search.order, shortlist);
    } else {
        let start = (2..search.order).rfind(|&order| size(order) <= u128::from(search.evaluations) * 3 / 4);
        let prefixes = beam.climb(start.unwrap_or(1), shortlist.goal());
        beam.extend(&prefixes, shortlist);
        beam.swap(prefixes.into_iter().collect(), shortlist);
    }
    Effort { evaluations: beam.spent, ..Effort::default() }
}

impl Beam<'_> {
    /// The best combinations one order below the search's. Each step up has an equal share of the budget.
    fn climb(&mut self, start: usize, goal: &Goal) -> Vec<Combination> {
        let scanned = if start > 1 { binomial(self.search.variants.len(), start) as u64 } else { 0 };
        let width =
            (self.affordable(self.search.evaluations - scanned) / (self.search.order - start) as u64).min(WIDEST);
        let mut best = Vec::new();
        for order in start..self.search.order {
            let width = if order + 1 == self.search.order { width - width / SWAP_SHARE } else { width } as usize;
            if order == 1 {
                best = self.best_variants(width, goal);
                continue;
            }
            let list = Shortlist::new(goal.with_top(&[self.guide(goal)], width.max(1)));
            if order == start {
                self.scan(order, &list);
            } else {
                self.extend(&best, &list);
            }
            best = list.list(0).into_iter().take(width).map(|(combination, _)| combination).collect();
        }
        best
    }

    /// Extends the subsets of the best combinations that have not been extended yet.
    fn swap(&mut self, mut extended: HashSet<Combination>, shortlist: &Shortlist) {
        for rounds_left in (1..=SWAP_ROUNDS).rev() {
            let width = self.affordable(self.search.evaluations - self.spent).div_ceil(rounds_left);
            let lists: Vec<_> = (0..shortlist.goal().scores.len()).map(|list| shortlist.list(list)).collect();
            let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
            let best = (0..longest).flat_map(|rank| lists.iter().filter_map(move |list| list.get(rank)));
            let subsets = best.flat_map(|(combination, _)| {
                let members = combination.members();
                members.iter().map(move |&dropped| Combination::new(members.iter().copied().filter(|&m| m != dropped)))
            });
            let prefixes: Vec<_> = subsets.filter(|&subset| extended.insert(subset)).take(width as usize).collect();
            self.extend(&prefixes, shortlist);
        }
    }

    /// How many combinations these evaluations extend.
    fn affordable(&self, evaluations: u64) -> u64 {
        evaluations / self.search.variants.len() as u64
    }

    /// The response that guides the search, where the trait has no classes.
    fn quantitative<'a>(&self, goal: &'a Goal) -> Option<&'a Response> {
        goal.response.as_deref().filter(|_| self.cohort.sizes()[1] == 0)
    }

    /// What ranks the lower orders, whatever ranks the result: the interaction test would miss their main effects.
    fn guide(&self, goal: &Goal) -> Score {
        if self.quantitative(goal).is_some() { Score::AssociationF } else { Score::Bayes }
    }

    /// By the single-locus G, or by the sum of squares that each explains.
    fn best_variants(&self, width: usize, goal: &Goal) -> Vec<Combination> {
        let strength = |index| match self.quantitative(goal) {
            Some(response) => response.sums(self.cohort, &[index]).association().hypothesis,
            None => {
                let [[controls @ .., _], [cases @ .., _]] = self.cohort.member(index).counts.0;
                single_locus(controls, cases).g
            }
        };
        let ranked = |&index| (strength(index), Combination::new([index]));
        let mut ranked: Vec<_> = self.search.variants.iter().map(ranked).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().take(width).map(|(_, variant)| variant).collect()
    }

    fn scan(&mut self, order: usize, list: &Shortlist) {
        let variants = self.search.variants.iter().map(|&index| (index, self.cohort.member(index).counts));
        let plan = Plan::new(Space::all(order, variants), &list.goal().scores);
        let size = plan.space().size() as u64;
        let batches = size.div_ceil(BATCH as u64);
        for batch in (0..batches).take_while(|_| !self.progress.interrupted()) {
            plan.run(self.cohort, plan.shard(batch, batches), list, Limits::default(), &Silent);
            self.spend(size / batches + u64::from(batch < size % batches));
        }
    }

    fn extend(&mut self, prefixes: &[Combination], list: &Shortlist) {
        let variants = self.search.variants;
        for batch in prefixes.chunks((BATCH / variants.len()).max(1024)).take_while(|_| !self.progress.interrupted()) {
            extend(self.cohort, batch, variants, list);
            self.spend((batch.len() * (variants.len() - batch[0].order())) as u64);
        }
    }

    fn spend(&mut self, evaluations: u64) {
        self.spent += evaluations;
        self.progress.advance(evaluations);
    }
}
