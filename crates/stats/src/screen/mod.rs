//! Screens: upper bounds on each score's key, for a vector of tables at a time.
//!
//! A screen may pass a table that misses the cut-off, but never stops one that reaches it. It has two steps. Every
//! table is *sifted* by cheap bounds. The few that pass are gathered into full vectors and *bounded* closely. Members
//! may be in any order.

pub(crate) mod boxes;
mod chords;
pub(crate) mod deviance;
mod fit;
pub(crate) mod levels;
pub(crate) mod product;
mod sieve;

use crate::{NegLog10P, Real, Score, Tuning, table::order_of};
use sieve::Shared;
pub(crate) use sieve::Sieve;

/// Covers the rounding of a statistic so near 0 that a relative margin does not.
const NEAR_ZERO: f64 = 1e-3;
/// The cells of a tray of vectors, which stay in the first-level cache.
const TRAY_CELLS: usize = 108;
/// The rise in −log10 p that is worth inverting the χ² tail for every df.
const REAL_RISE: f64 = 0.02;

/// A vector of `f32`, one table to a lane.
pub trait Lanes: Real {
    /// A bound on the relative error of [`Lanes::rough_recip`], and of a short sum of rounded terms.
    const ROUGHNESS: f64;
    /// Bounds on the absolute errors of [`Real::ln`] near 1, and of [`Lanes::rough_ln`].
    const LN_ERROR: f64 = 1e-6;
    const ROUGH_LN_ERROR: f64 = 0.06;

    fn splat(self, value: f32) -> Self;
    fn lanes(&self) -> &[f32];
    fn lanes_mut(&mut self) -> &mut [f32];
    fn rough_recip(self) -> Self;
    /// A lower bound on ln.
    fn rough_ln(self) -> Self;
    /// `table[lane]`, for lanes that hold whole numbers from 0 to `most`.
    fn look_up(self, table: &[f32; 256], most: usize) -> Self;
    /// A bit for each lane that is not below `cutoff`, which includes NaN.
    fn reaching(self, cutoff: Self) -> u32;
    /// `other` where it is less, which NaN is not.
    fn or_less(self, other: Self) -> Self;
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

/// A vector of tables.
#[derive(Clone)]
pub struct Tables<L, const N: usize> {
    /// The controls and cases of each cell, as in [`crate::Table`], and of all cells.
    pub cells: [[L; 2]; N],
    pub totals: [L; 2],
    /// Each cell's sum of levels: of a response less a constant, in steps, and rounded at random to a whole number.
    pub levels: [L; N],
    /// A lower bound on the sum of the squares of those values before they were rounded.
    pub squares: L,
}

impl<L: Lanes, const N: usize> Tables<L, N> {
    pub fn new(zero: L) -> Self {
        Self { cells: [[zero; 2]; N], totals: [zero; 2], levels: [zero; N], squares: zero }
    }

    /// Copies what a score reads of one table into a lane.
    #[inline(always)]
    pub fn copy_lane(&mut self, to: usize, source: &Self, from: usize, score: Score) {
        let copy = |own: &mut [L], source: &[L]| {
            own.iter_mut().zip(source).for_each(|(own, source)| own.lanes_mut()[to] = source.lanes()[from]);
        };
        copy(self.cells.as_flattened_mut(), source.cells.as_flattened());
        copy(&mut self.totals, &source.totals);
        if score.needs_response() {
            copy(&mut self.levels, &source.levels);
            self.squares.lanes_mut()[to] = source.squares.lanes()[from];
        }
    }

    #[inline(always)]
    pub(crate) fn samples(&self) -> L {
        self.totals[0] + self.totals[1]
    }

    #[inline(always)]
    pub(crate) fn sizes(&self) -> [L; N] {
        let mut sizes = [self.squares; N];
        for (size, &[u, a]) in sizes.iter_mut().zip(&self.cells) {
            *size = u + a;
        }
        sizes
    }
}

/// An upper bound on each lane's key; or, for a score that ranks by p, on a χ² statistic with at least so many df.
#[derive(Clone, Copy)]
pub(crate) struct Bound<L> {
    pub value: L,
    pub df: Option<L>,
}

impl<L> Bound<L> {
    #[inline(always)]
    pub fn on_key(value: L) -> Self {
        Self { value, df: None }
    }
}

/// The screens of several scores, which share what they can.
pub struct Screens<L, const N: usize> {
    screens: Vec<Screen>,
    shared: Shared<L, N>,
}

struct Screen {
    score: Score,
    /// The most degrees of freedom of a score that ranks by p, and otherwise 0.
    most_df: usize,
    cutoff: f64,
    /// For each df, the χ² that has the cut-off's p-value; or first the cut-off itself, where that is no p-value.
    critical: [f32; 256],
}

impl<L: Lanes, const N: usize> Screens<L, N> {
    /// The most vectors to sift at a time.
    pub const TRAY: usize = if N < TRAY_CELLS { TRAY_CELLS / N } else { 1 };

    /// For tables from a cohort with this many controls and cases. All pass until cut-offs are raised.
    pub fn new(scores: &[Score], tuning: Tuning, sizes: [usize; 2], zero: L) -> Self {
        let screen = |&score: &Score| Screen {
            score,
            most_df: score.most_df(order_of(N)),
            cutoff: f64::NEG_INFINITY,
            critical: [f32::NEG_INFINITY; 256],
        };
        Self { screens: scores.iter().map(screen).collect(), shared: Shared::new(tuning, sizes, Self::TRAY, zero) }
    }

    /// Tells the `at`th screen that keys below `cutoff` are no longer wanted.
    #[inline(always)]
    pub fn raise(&mut self, at: usize, cutoff: f64) {
        if cutoff > self.screens[at].cutoff {
            self.screens[at].raise(cutoff);
        }
    }

    /// `first_live` has a bit for each lane in use of the first vector. `doubt` is told the lanes that each screen cannot stop: the
    /// screen, the vector, and a bit for each.
    #[inline(always)]
    pub fn sift(&mut self, tray: &[Tables<L, N>], first_live: u32, mut doubt: impl FnMut(usize, usize, u32)) {
        self.shared.forget();
        let mut passed = [0; TRAY_CELLS / 9];
        let passed = &mut passed[..tray.len()];
        for (at, screen) in self.screens.iter().enumerate() {
            if screen.score.sift(&mut Sieve::new(tray, first_live, screen, &mut self.shared), passed) != 0 {
                (0..tray.len())
                    .filter(|&vector| passed[vector] != 0)
                    .for_each(|vector| doubt(at, vector, passed[vector]));
            }
        }
    }

    /// Calls `suspect` with each lane of `live` that may reach the `at`th cut-off, and an upper bound on its key.
    pub fn bound(&mut self, at: usize, tables: &Tables<L, N>, live: u32, mut suspect: impl FnMut(usize, f64)) {
        self.shared.forget();
        let screen = &self.screens[at];
        let mut sieve = Sieve::new(std::slice::from_ref(tables), live, screen, &mut self.shared);
        let bound = screen.score.bound(&mut sieve);
        apart!(tables.squares, sieve.keep_bounded(bound));
        for (lane, &value) in bound.value.lanes().iter().enumerate().filter(|(lane, _)| sieve.live >> lane & 1 == 1) {
            let value = if value.is_nan() { f64::INFINITY } else { f64::from(value) };
            let p_value = |df: L| NegLog10P::of_chi_square(value, (df.lanes()[lane] as u32).max(1)).0;
            suspect(lane, bound.df.map_or(value, p_value));
        }
    }
}

impl Screen {
    fn raise(&mut self, cutoff: f64) {
        if self.most_df == 0 || cutoff > self.cutoff + REAL_RISE {
            self.cutoff = cutoff;
            for df in 1..=self.most_df {
                self.critical[df] = NegLog10P(cutoff).chi_square(df as u32) as f32;
            }
            // A lower bound of no df may still hide one.
            self.critical[0] = if self.most_df > 0 { self.critical[1] } else { cutoff as f32 };
        }
    }
}
