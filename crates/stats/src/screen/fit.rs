//! Least squares on the lower-order terms, a member at a time.
//!
//! Taking its mean from each line of three cells keeps a fit within those terms, however rough the mean. Where members
//! are unlinked, doing so once along each member all but finishes the fit.

use super::{Lanes, apart};
use crate::table::{lines, order_of};

/// Added to every size, so that an empty cell needs no case of its own.
pub(super) const TINY: f64 = 1e-12;
/// Sweeps over all members for a close fit.
pub(super) const SWEEPS: usize = 3;

/// A fit that goes on only while some lane is in doubt.
pub(crate) struct Fit<L, const N: usize> {
    /// With [`TINY`].
    pub sizes: [L; N],
    /// What the fit leaves of each cell's sum.
    pub(super) left: [L; N],
    /// An upper bound on the statistic of association.
    pub statistic: L,
    /// The sum of squares that the fit has taken, and the members that it has still to go along.
    explained: L,
    members_left: usize,
}

impl<L: Lanes, const N: usize> Fit<L, N> {
    pub(super) fn new(zero: L) -> Self {
        Self { sizes: [zero; N], left: [zero; N], statistic: zero, explained: zero, members_left: 0 }
    }

    /// For when `sizes` and `left` are those of new tables.
    #[inline(always)]
    pub(super) fn restart(&mut self, statistic: L) {
        self.statistic = statistic;
        self.explained = statistic.splat(0.0);
        self.members_left = order_of(N);
    }

    /// The lanes of `live` whose statistic still reaches the limit, when each square explained is worth so much of it.
    #[inline(always)]
    pub(super) fn unexplained_reaching(&mut self, worth: f32, limit: L, mut live: u32) -> u32 {
        apart!(limit, {
            // A rough mean explains a little less than it claims.
            let worth = limit.splat(worth) * (1.0 - 2.0 * L::ROUGHNESS);
            for member in (0..order_of(N)).rev() {
                if member < self.members_left {
                    self.explained = self.explained + centre_lines(&self.sizes, &mut self.left, member);
                    self.members_left = member;
                }
                live &= (self.statistic - self.explained * worth).reaching(limit);
                if live == 0 {
                    break;
                }
            }
            live
        })
    }
}

/// Takes a close fit from the sums of cells with these weights, which are above 0.
#[inline(always)]
pub(super) fn take_lower_order<L: Lanes, const N: usize>(weights: &[L; N], sums: &mut [L; N]) {
    apart!(weights[0], {
        for step in 0..SWEEPS * order_of(N) {
            centre_lines(weights, sums, step % order_of(N));
        }
    })
}

/// Takes its weighted mean from each line along a member, and returns the sum of squares that those means explain.
#[inline(always)]
fn centre_lines<L: Lanes, const N: usize>(weights: &[L; N], sums: &mut [L; N], member: usize) -> L {
    let mut explained = weights[0].splat(0.0);
    for &[first, second, third] in lines::<N>(member) {
        let sum = sums[first] + sums[second] + sums[third];
        let mean = sum * (weights[first] + weights[second] + weights[third]).rough_recip();
        explained = explained + sum * mean;
        for cell in [first, second, third] {
            sums[cell] = weights[cell].negative_mul_add(mean, sums[cell]);
        }
    }
    explained
}
