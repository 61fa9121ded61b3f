//! Runs a plan's units on all threads.

use std::time::Instant;

use fearless_simd::Level;
use genotypes::Cohort;
use runtime::{Progress, Silent, simd};

use crate::{
    Candidate, Goal, Plan, Shortlist, Space, Units,
    cost::PROGRESS_UNIT,
    kernel::{Pass, Place, Samples, WIDEST_PANEL},
    queue::Queue,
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
    let plan = Plan::new(space, &goal.scores);
    let shortlist = Shortlist::new(goal);
    plan.run(cohort, plan.units(), &shortlist, Limits::default(), &Silent);
    shortlist.candidates(cohort)
}

impl Plan {
    /// What [`Plan::run`] reports to [`Progress::advance`] over a range, in all, but for rounding.
    pub fn work(&self, units: &Units) -> u64 {
        (self.nominal_seconds(units) * 1e9 / PROGRESS_UNIT) as u64
    }

    /// Offers a range's combinations to the shortlist, on the current thread pool. The cohort holds at least
    /// [`Plan::variants`] of that range. Stops early when interrupted, out of time or out of room, and returns the units
    /// still to do.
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
    pub(crate) fn run_at(
        &self,
        level: Level,
        cohort: &Cohort,
        units: Units,
        shortlist: &Shortlist,
        limits: Limits,
        progress: &dyn Progress,
    ) -> Units {
        let fits = |panels| self.bytes(panels, rayon::current_num_threads()) <= limits.memory.unwrap_or(usize::MAX);
        let width = WIDEST_PANEL * (1..=self.most_panels()).rfind(|&panels| fits(panels)).unwrap_or(1);
        let shape = self.shape;
        let samples = &Samples::new(cohort, shortlist.goal(), shape);
        for (band, mut ranks) in self.pieces(&units) {
            let partners = self.partners(band);
            while !ranks.is_empty() {
                let first = self.place_after(band, self.last_of_prefix(ranks.start));
                let cuts = Place::cuts(first..Place(partners.len()), width);
                let most = if cuts.len() == 1 { u128::MAX } else { PREFIXES_PER_REBUILD };
                let step = ranks.start..ranks.end.min(ranks.start.saturating_add(most));
                for places in cuts {
                    // Only in the last pass over these prefixes does each one that is done complete a unit.
                    let is_last = places.start == first;
                    let until = limits.until.filter(|_| is_last);
                    let queue = Queue::new(self, band, step.clone(), places.clone(), until, progress);
                    Pass { level, samples, shape, partners: &partners, shortlist }.run(places, &queue);
                    ranks.start = if is_last { queue.first_undone() } else { step.start };
                    let is_late = until.is_some_and(|until| Instant::now() > until);
                    if is_late || progress.interrupted() || shortlist.has_given_up() {
                        return band.units.start + ranks.start..units.end;
                    }
                }
            }
        }
        units.end..units.end
    }
}
