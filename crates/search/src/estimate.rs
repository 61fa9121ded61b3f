//! How long a search will take, from a short one like it.

use std::{hint::black_box, time::Instant};

use genotypes::Cohort;
use runtime::Silent;

use crate::{Goal, Limits, Plan, Shortlist, Space, Units};

/// The least nominal core-seconds of the trial, and the least units, so that building its panels does not dominate.
const TRIAL_SECONDS: f64 = 0.03;
const TRIAL_UNITS: u128 = 256;
const TRIAL_VARIANTS: usize = 2048;
/// Core-seconds to put one call into a panel.
const PANEL_CALL: f64 = 0.2e-9;
/// How many times as many combinations get their exact scores for the margin that levels need.
const ROUNDING_MARGIN: f64 = 3.0;

impl Plan {
    /// The seconds that a range will take on the current thread pool, from a short run on some of the cohort's variants.
    pub fn estimate_seconds(&self, cohort: &Cohort, goal: &Goal, units: &Units) -> f64 {
        let members = cohort.members();
        let threads = rayon::current_num_threads() as f64;
        let spread = members.iter().step_by(members.len().div_ceil(TRIAL_VARIANTS).max(1));
        let trial = Self::new(Space::all(self.space.order(), spread.map(|m| (m.index, m.counts))), &goal.scores);
        let nominal = self.nominal_seconds(units);
        if trial.units().is_empty() || units.is_empty() {
            return nominal / threads;
        }
        let partners: usize = self.pieces(units).map(|(band, _)| self.width(band)).sum();
        let panels = PANEL_CALL * (partners * self.shape.sheets()) as f64 * cohort.sizes().iter().sum::<usize>() as f64;
        // A list of length k takes about k (1 + ln(n/k)) of n combinations at some time. Scoring late spares half.
        let combinations = self.space.size() as f64 * nominal / self.nominal_seconds(&self.units());
        let listed = combinations.min(goal.top as f64);
        let margin = if self.shape.has_levels { ROUNDING_MARGIN } else { 1.0 };
        let scored = (margin * listed * (2.0 + (combinations / listed).ln() / 2.0)).min(combinations);
        nominal * trial.pace(cohort, goal) + (panels + scored * trial.exact_seconds(cohort, goal)) / threads
    }

    /// The seconds that one nominal core-second takes, once the cut-offs have risen.
    fn pace(&self, cohort: &Cohort, goal: &Goal) -> f64 {
        let pieces = (self.nominal_seconds(&self.units()) / TRIAL_SECONDS).max(1.0) as u64;
        let Units { start, end } = self.shard(pieces / 2, pieces);
        let units = start..end.max(start.saturating_add(TRIAL_UNITS)).min(self.units().end);
        let shortlist = Shortlist::new(goal.with_top(&goal.scores, 1));
        let time = |_| {
            let clock = Instant::now();
            self.run(cohort, units.clone(), &shortlist, Limits::default(), &Silent);
            clock.elapsed().as_secs_f64()
        };
        (0..2).map(time).fold(f64::INFINITY, f64::min) / self.nominal_seconds(&units).max(1e-9)
    }

    /// The seconds to give one table all its exact scores.
    fn exact_seconds(&self, cohort: &Cohort, goal: &Goal) -> f64 {
        let combinations: Vec<_> = (0..16).map(|at| self.space.combination(self.space.size() / 16 * at)).collect();
        let time = |_| {
            let clock = Instant::now();
            for &combination in &combinations {
                let tables = goal.tables(cohort, combination);
                goal.scores.iter().for_each(|score| drop(black_box(score.values(&tables, &goal.tuning))));
            }
            clock.elapsed().as_secs_f64() / combinations.len() as f64
        };
        (0..2).map(time).fold(f64::INFINITY, f64::min)
    }
}
