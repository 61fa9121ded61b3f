//! One score's view of a vector of tables.

use super::{Bound, Lanes, Screen, Tables, apart, chords::Chords, fit::Fit, levels};
use crate::Tuning;

/// What the first score to need it works out for all.
pub(super) struct Shared<L, const N: usize> {
    has_classes: bool,
    /// Of the rarer class's excess over the cohort's share. Its statistic is G.
    classes: Fit<L, N>,
    pearson: L,
    has_levels: bool,
    /// Its statistic is the sum of squares between cells.
    levels: Fit<L, N>,
    least_variance: L,
}

impl<L: Lanes, const N: usize> Shared<L, N> {
    pub fn new(zero: L) -> Self {
        Self {
            has_classes: false,
            classes: Fit::new(zero),
            pearson: zero,
            has_levels: false,
            levels: Fit::new(zero),
            least_variance: zero,
        }
    }

    #[inline(always)]
    pub fn forget(&mut self) {
        self.has_classes = false;
        self.has_levels = false;
    }
}

pub(crate) struct Sieve<'a, L, const N: usize> {
    pub tables: &'a Tables<L, N>,
    /// A bit for each lane that is still in doubt.
    pub live: u32,
    pub tuning: &'a Tuning,
    screen: &'a Screen,
    chords: &'a Chords,
    shared: &'a mut Shared<L, N>,
}

impl<'a, L: Lanes, const N: usize> Sieve<'a, L, N> {
    #[inline(always)]
    pub(super) fn new(
        tables: &'a Tables<L, N>,
        live: u32,
        screen: &'a Screen,
        tuning: &'a Tuning,
        chords: &'a Chords,
        shared: &'a mut Shared<L, N>,
    ) -> Self {
        Self { tables, live, tuning, screen, chords, shared }
    }

    #[inline(always)]
    pub fn cutoff(&self) -> L {
        self.tables.squares.constant(self.screen.cutoff)
    }

    /// The χ² that has the cut-off's p-value on each lane's df.
    #[inline(always)]
    pub fn critical(&self, df: L) -> L {
        df.look_up(&self.screen.critical, self.screen.most_df)
    }

    /// The least of those.
    #[inline(always)]
    pub fn critical_on_one_df(&self) -> L {
        self.tables.squares.splat(self.screen.critical[1])
    }

    /// Keeps the lanes where the bound reaches the limit. `None` once there are none.
    #[inline(always)]
    pub fn keep(&mut self, bound: L, limit: L) -> Option<()> {
        self.live &= bound.reaching(limit);
        if self.live == 0 { None } else { Some(()) }
    }

    /// Keeps the lanes whose key may reach the cut-off.
    #[inline(always)]
    pub fn keep_bounded(&mut self, bound: Bound<L>) -> Option<()> {
        match bound.df {
            Some(df) => self.keep(bound.value, self.critical(df)),
            None => self.keep(bound.value, self.cutoff()),
        }
    }

    /// An upper bound on Pearson's X².
    #[inline(always)]
    pub fn pearson(&mut self) -> L {
        if self.shared.has_classes { self.shared.pearson } else { self.chords.pearson(self.tables) }
    }

    /// The cells' sizes, and an upper bound on G.
    #[inline(always)]
    pub fn classes(&mut self) -> &Fit<L, N> {
        let shared = &mut *self.shared;
        if !std::mem::replace(&mut shared.has_classes, true) {
            apart!(self.tables.squares, shared.pearson = self.chords.start(self.tables, &mut shared.classes));
        }
        &shared.classes
    }

    /// Keeps the lanes whose G may reach the limit.
    #[inline(always)]
    pub fn keep_association(&mut self, limit: L) -> Option<()> {
        let g = self.classes().statistic;
        self.keep(g, limit)
    }

    /// Keeps the lanes whose G may reach the limit, less what lower-order terms explain.
    #[inline(always)]
    pub fn keep_interaction(&mut self, limit: L) -> Option<()> {
        self.keep_association(limit)?;
        self.live = self.shared.classes.unexplained_reaching(self.chords.worth_of_squares, limit, self.live);
        Some(())
    }

    /// The cells' sizes, and an upper bound on the levels' sum of squares between cells.
    #[inline(always)]
    pub fn levels(&mut self) -> &Fit<L, N> {
        let shared = &mut *self.shared;
        if !std::mem::replace(&mut shared.has_levels, true) {
            apart!(self.tables.squares, shared.least_variance = levels::start(self.tables, &mut shared.levels));
        }
        &shared.levels
    }

    /// Keeps the lanes whose response's likelihood ratio may reach the limit, with or without what lower-order terms
    /// explain.
    #[inline(always)]
    pub fn keep_response(&mut self, limit: L, beyond_lower_order: bool) -> Option<()> {
        let between = self.levels().statistic;
        let limit = levels::least_squares(limit, self.shared.least_variance);
        self.keep(between, limit)?;
        if beyond_lower_order {
            self.live = self.shared.levels.unexplained_reaching(1.0, limit, self.live);
        }
        Some(())
    }

    /// An upper bound on the response's likelihood ratio, from one on a sum of squares of its levels.
    #[inline(always)]
    pub fn likelihood_ratio(&mut self, squares: L) -> L {
        self.levels();
        levels::likelihood_ratio(squares, self.shared.least_variance)
    }
}
