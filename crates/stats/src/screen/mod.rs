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

use crate::{NegLog10P, Real};
pub(crate) use sieve::{Shared, Sieve};

/// Covers the rounding of a statistic so near 0 that a relative margin does not.
const NEAR_ZERO: f64 = 1e-3;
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

    /// Copies one table into a lane.
    #[inline(always)]
    pub fn copy_lane(&mut self, to: usize, source: &Self, from: usize, with_levels: bool) {
        let copy = |own: &mut [L], source: &[L]| {
            own.iter_mut().zip(source).for_each(|(own, source)| own.lanes_mut()[to] = source.lanes()[from]);
        };
        copy(self.cells.as_flattened_mut(), source.cells.as_flattened());
        copy(&mut self.totals, &source.totals);
        if with_levels {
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

/// One score's cut-off, as its bounds see it.
pub(crate) struct Screen {
    /// The most degrees of freedom of a score that ranks by p, and otherwise 0.
    most_df: usize,
    pub cutoff: f64,
    /// For each df, the χ² that has the cut-off's p-value; or first the cut-off itself, where that is no p-value.
    critical: [f32; 256],
}

impl Screen {
    pub fn new(most_df: usize) -> Self {
        Self { most_df, cutoff: f64::NEG_INFINITY, critical: [f32::NEG_INFINITY; 256] }
    }

    pub fn raise(&mut self, cutoff: f64) {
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
