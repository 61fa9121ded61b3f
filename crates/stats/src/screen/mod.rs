//! Screens: upper bounds on each score's key, for a vector of tables at a time.
//!
//! A screen may pass a table that misses the cut-off, but never stops one that reaches it. The dearer ones come in
//! tiers, each run only while some lane is still in doubt. Members may be in any order.

pub(crate) mod deviance;
pub(crate) mod lower_order;

use crate::{NegLog10P, Real, Score, Tuning};
use deviance::Chords;

/// A vector of `f32`, one table to a lane.
pub trait Lanes: Real {
    /// A bound on the relative error of [`Lanes::rough_recip`], and of a short sum of rounded terms.
    const ROUGHNESS: f64;
    /// Bounds on the absolute errors of [`Real::ln`] near 1, and of [`Lanes::rough_ln`].
    const LN_ERROR: f64 = 1e-6;
    const ROUGH_LN_ERROR: f64 = 0.06;

    fn splat(self, value: f32) -> Self;
    fn rough_recip(self) -> Self;
    /// A lower bound on ln.
    fn rough_ln(self) -> Self;
    /// `table[lane]`, for lanes that hold whole numbers.
    fn look_up(self, table: &[f32; 256]) -> Self;
    /// A bit for each lane that is not below `cutoff`, which includes NaN.
    fn reaching(self, cutoff: Self) -> u32;
    /// Calls `work` as a function of its own that has the instruction set enabled.
    fn apart<T>(self, work: impl FnOnce() -> T) -> T;
}

/// Evaluates an expression [`Lanes::apart`], with all that it calls inlined.
macro_rules! apart {
    ($lanes:expr, $work:expr) => {
        $lanes.apart(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use apart;

/// A vector of tables, as in [`crate::Table`], with each one's controls and cases in all.
pub struct Tables<L, const N: usize> {
    pub cells: [[L; 2]; N],
    pub totals: [L; 2],
}

impl<L: Lanes, const N: usize> Tables<L, N> {
    #[inline(always)]
    pub(crate) fn samples(&self) -> L {
        self.totals[0] + self.totals[1]
    }
}

/// The screens of several scores, which share their first tier.
#[derive(Clone, Debug)]
pub struct Screens {
    screens: Vec<Screen>,
    tuning: Tuning,
    chords: Chords,
}

#[derive(Clone, Debug)]
struct Screen {
    score: Score,
    /// The most degrees of freedom of a score that ranks by p, and otherwise 0.
    most_df: usize,
    cutoff: f64,
    /// For each df, the G that has the cut-off's p-value.
    critical: [f32; 256],
}

impl Screens {
    /// For tables of this order from a cohort with this many controls and cases. All pass until cut-offs are raised.
    pub fn new(scores: &[Score], tuning: Tuning, order: usize, sizes: [usize; 2]) -> Self {
        let screen = |&score: &Score| Screen {
            score,
            most_df: score.most_df(order),
            cutoff: f64::NEG_INFINITY,
            critical: [0.0; 256],
        };
        Self { screens: scores.iter().map(screen).collect(), tuning, chords: Chords::new(sizes) }
    }

    /// Tells the `at`th screen that keys below `cutoff` are no longer wanted.
    #[inline]
    pub fn raise(&mut self, at: usize, cutoff: f64) {
        let screen = &mut self.screens[at];
        // Inverting the χ² tail for every df is worth it only after a real rise.
        if cutoff > screen.cutoff + if screen.most_df > 0 { 0.02 } else { 0.0 } {
            screen.cutoff = cutoff;
            for df in 1..=screen.most_df {
                screen.critical[df] = NegLog10P(cutoff).chi_square(df as u32) as f32;
            }
            screen.critical[0] = screen.critical[1];
        }
    }

    /// Sets `passed` to the lanes of `live` that pass each screen, and returns those that pass any.
    #[inline(always)]
    pub fn pass<L: Lanes, const N: usize>(&self, tables: &Tables<L, N>, live: u32, passed: &mut [u32]) -> u32 {
        let [pearson, g] = self.chords.bounds(tables);
        let mut any = 0;
        for (screen, passed) in self.screens.iter().zip(passed) {
            let cutoff = g.constant(screen.cutoff);
            let Self { tuning, chords, .. } = self;
            let mut sieve = Sieve { tables, live, cutoff, pearson, g, tuning, chords, critical: &screen.critical };
            screen.score.screen(&mut sieve);
            *passed = sieve.live;
            any |= sieve.live;
        }
        any
    }
}

/// One score's view of a vector of tables, whose lanes it drops tier by tier.
pub(crate) struct Sieve<'a, L, const N: usize> {
    pub tables: &'a Tables<L, N>,
    /// A bit for each lane that is still in doubt.
    pub live: u32,
    pub cutoff: L,
    /// Upper bounds on the whole table's X² and G.
    pub pearson: L,
    pub g: L,
    pub tuning: &'a Tuning,
    pub chords: &'a Chords,
    critical: &'a [f32; 256],
}

impl<L: Lanes, const N: usize> Sieve<'_, L, N> {
    /// Keeps the lanes where the bound reaches the limit. `None` once there are none.
    #[inline(always)]
    pub fn keep(&mut self, bound: L, limit: L) -> Option<()> {
        self.live &= bound.reaching(limit);
        if self.live == 0 { None } else { Some(()) }
    }

    /// Keeps the lanes whose G may reach the limit.
    #[inline(always)]
    pub fn keep_association(&mut self, limit: L) -> Option<()> {
        self.keep(self.g, limit)?;
        self.keep(apart!(limit, deviance::of_association(self.tables)), limit)
    }

    /// The G that has the cut-off's p-value on each lane's df.
    #[inline(always)]
    pub fn critical(&self, df: L) -> L {
        df.look_up(self.critical)
    }

    /// The least of those.
    #[inline(always)]
    pub fn critical_on_one_df(&self) -> L {
        self.cutoff.splat(self.critical[1])
    }
}
