//! Searches that score only part of a space.
//!
//! Each is seeded, sees nothing but the cohort, and offers what it scores to a [`Shortlist`] as the exhaustive scan
//! does. Given a budget of the whole space, each gives the exhaustive result.

mod ant;
mod beam;
mod cuckoo;
mod explorer;
mod harmony;
mod visits;

use std::collections::HashMap;

use genotypes::{Cohort, VariantIndex};
use runtime::Progress;

use crate::{Combination, Shortlist, binomial};
use explorer::Explorer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heuristic {
    /// FHSA-SED, with this many harmonies in each of its two memories.
    Harmony { memory: usize },
    /// After MACOED.
    Ant,
    /// After CSE.
    Cuckoo,
    /// Uniform draws without repeats: what any other search has to beat.
    Random,
    /// The best of a lower order, extended by every variant.
    Beam,
}

/// One run of a heuristic.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    pub heuristic: Heuristic,
    pub order: usize,
    /// The variants to combine, in file order.
    pub variants: &'a [VariantIndex],
    /// The most combinations to score.
    pub evaluations: u64,
    pub seed: u64,
}

/// What a run did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    pub evaluations: u64,
    /// For each combination that entered a list, the evaluation that met it, from 1. The beam does not keep count.
    pub met_at: HashMap<Combination, u64>,
}

impl Heuristic {
    /// Whether it is guided by scores of cases and controls, and so cannot search a quantitative trait.
    pub fn needs_classes(self) -> bool {
        !matches!(self, Self::Random | Self::Beam)
    }

    /// The budget where none is given: FHSA-SED's on real data, or for the beam what the kernel scores in seconds.
    pub fn default_evaluations(self) -> u64 {
        if self == Self::Beam { 1_000_000_000 } else { 3_000_000 }
    }
}

impl Search<'_> {
    /// The most that [`Search::run`] scores, and reports to [`Progress::advance`].
    pub fn budget(&self) -> u64 {
        binomial(self.variants.len(), self.order).min(self.evaluations.into()) as u64
    }

    /// The heap that a run takes at most, beside the cohort and the shortlist, in bytes.
    pub fn memory(&self) -> u64 {
        match self.heuristic {
            Heuristic::Beam => beam::memory(self),
            _ => visits::memory(self.budget(), binomial(self.variants.len(), self.order)),
        }
    }

    /// Searches until the budget is spent or the user interrupts. Only the beam uses more than one thread.
    pub fn run(&self, cohort: &Cohort, shortlist: &Shortlist, progress: &dyn Progress) -> Effort {
        if self.budget() == 0 {
            return Effort::default();
        }
        let explore = |walk: &dyn Fn(&mut Explorer) -> Option<()>| {
            let mut explorer = Explorer::new(self, cohort, shortlist, progress);
            walk(&mut explorer);
            explorer.finish()
        };
        match self.heuristic {
            Heuristic::Harmony { memory } => explore(&|explorer| harmony::search(explorer, memory)),
            Heuristic::Ant => explore(&ant::search),
            Heuristic::Cuckoo => explore(&cuckoo::search),
            Heuristic::Random => explore(&|explorer| {
                loop {
                    explorer.visit_any()?;
                }
            }),
            Heuristic::Beam => beam::search(self, cohort, shortlist, progress),
        }
    }
}
