//! Runs a plan's units on all threads.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Instant,
};

use fearless_simd::Level;
use genotypes::{Cohort, VariantIndex};
use runtime::{Progress, Silent, simd};

use crate::{
    Candidate, Combination, Goal, Plan, Shortlist, Space, Units,
    kernel::{Job, Jobs, Pass},
    plan::{Band, PANEL, panel_bytes},
    queue::Queue,
    space::Entry,
};

/// Prefixes that go by before panels are rebuilt, where memory holds only part of a band.
const PREFIXES_PER_REBUILD: u128 = 4096;

/// What a run may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Heap for the run itself, in bytes; see [`Plan::memory`].
    pub memory: Option<usize>,
    /// The run returns soon after this, having done at least some work.
    pub until: Option<Instant>,
}

/// Scores a whole space.
pub fn exhaustive(cohort: &Cohort, space: Space, goal: Goal) -> Vec<Candidate> {
    let (plan, shortlist) = (Plan::new(space, &goal.scores), Shortlist::new(goal));
    plan.run(cohort, plan.units(), &shortlist, Limits::default(), &Silent);
    shortlist.candidates(cohort)
}

/// Scores each prefix, all of one order, joined with each of the partners that it does not hold.
pub fn extend(cohort: &Cohort, prefixes: &[Combination], partners: &[VariantIndex], shortlist: &Shortlist) {
    let entry = |&index: &VariantIndex| Entry::new(index, &cohort.member(index).counts);
    let mut parts: Vec<(Vec<VariantIndex>, Entry)> = Vec::with_capacity(prefixes.len());
    for members in prefixes.iter().map(Combination::members) {
        let anchor = members.iter().map(entry).min_by_key(|entry| entry.carriers).expect("a prefix has a member");
        parts.push((members.iter().copied().filter(|&member| member != anchor.index).collect(), anchor));
    }
    parts.sort_by(|a, b| a.0.cmp(&b.0));
    let job = |same: &[(Vec<_>, Entry)]| Job {
        shared: same[0].0.clone(),
        pivots: Vec::new(),
        anchors: same.iter().map(|&(_, anchor)| (anchor, 0)).collect(),
    };
    let jobs: Vec<Job> = parts.chunk_by(|a, b| a.0 == b.0).flat_map(|same| same.chunks(32)).map(job).collect();
    let has_missing = parts.iter().map(|part| part.1).chain(partners.iter().map(entry)).any(|entry| entry.has_missing);
    let Some(order) = prefixes.first().map(|prefix| prefix.order() + 1) else { return };
    for partners in partners.chunks(Band::width(cohort.sizes())) {
        let pass = Pass { level: simd::level(), cohort, order, has_missing, partners, shortlist };
        pass.run(&Listed { jobs: &jobs, taken: AtomicUsize::new(0) });
    }
}

struct Listed<'a> {
    jobs: &'a [Job],
    taken: AtomicUsize,
}

impl Jobs for Listed<'_> {
    fn next(&self, run: &mut dyn FnMut(&Job)) -> bool {
        self.jobs.get(self.taken.fetch_add(1, Relaxed)).map(run).is_some()
    }
}

impl Plan {
    /// What [`Plan::run`] reports to [`Progress::advance`] over a range, in all, but for rounding.
    pub fn work(&self, units: &Units) -> u64 {
        (self.nominal_seconds(units) * 1e7) as u64
    }

    /// Offers a range's combinations to the shortlist, on the current thread pool. The cohort holds at least
    /// [`Plan::variants`] of that range. Stops early when interrupted or out of time, and returns the units still to do.
    pub fn run(
        &self,
        cohort: &Cohort,
        units: Units,
        shortlist: &Shortlist,
        limits: Limits,
        progress: &dyn Progress,
    ) -> Units {
        self.run_at(simd::level(), cohort, units, shortlist, limits, progress)
    }

    /// [`Plan::run`] on a given instruction set.
    pub fn run_at(
        &self,
        level: Level,
        cohort: &Cohort,
        units: Units,
        shortlist: &Shortlist,
        limits: Limits,
        progress: &dyn Progress,
    ) -> Units {
        let (order, entries) = (self.space.order(), &self.space.entries);
        let has_missing = entries.iter().any(|entry| entry.has_missing);
        let for_panels =
            limits.memory.unwrap_or(usize::MAX).saturating_sub(rayon::current_num_threads() * self.worker_bytes());
        let width = (for_panels / panel_bytes(cohort.sizes()).max(1)).clamp(1, 1 << 16) * PANEL;
        for (band, mut ranks) in self.pieces(&units) {
            while !ranks.is_empty() {
                let first = band.partners.start.max(self.space.unrank(order - 1, ranks.start)[order - 2] + 1);
                let whole = band.partners.end - first <= width;
                let step =
                    ranks.start..if whole { ranks.end } else { ranks.end.min(ranks.start + PREFIXES_PER_REBUILD) };
                for end in (first + 1..=band.partners.end).rev().step_by(width) {
                    let positions = first.max(end.saturating_sub(width))..end;
                    // Only in the last pass over these prefixes does each one that is done complete a unit.
                    let is_last = positions.start == first;
                    let partners: Vec<_> = entries[positions.clone()].iter().map(|entry| entry.index).collect();
                    let until = limits.until.filter(|_| is_last);
                    let queue = Queue::new(self, step.clone(), positions, until, progress);
                    Pass { level, cohort, order, has_missing, partners: &partners, shortlist }.run(&queue);
                    ranks.start = if is_last { queue.first_undone() } else { step.start };
                    if progress.interrupted() || until.is_some_and(|until| Instant::now() > until) {
                        return band.units.start + ranks.start..units.end;
                    }
                }
            }
        }
        units.end..units.end
    }
}
