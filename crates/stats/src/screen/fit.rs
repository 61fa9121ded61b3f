//! Least squares on the lower-order terms, a member at a time.
//!
//! Taking its mean from each line of three cells keeps a fit within those terms, however rough the mean. Where members
//! are unlinked, doing so once along each member all but finishes the fit.

use super::{Lanes, apart};
use crate::table::{for_each_line, for_each_member, order_of};

/// Added to every size, so that an empty cell needs no case of its own.
pub(super) const TINY: f64 = 1e-12;
/// Sweeps over all members for a close fit.
pub(super) const SWEEPS: usize = 3;

#[derive(Clone)]
pub(crate) struct Fit<L, const N: usize> {
    /// With [`TINY`].
    pub sizes: [L; N],
    /// What the fit leaves of each cell's sum.
    pub(super) left: [L; N],
    /// Σ sum² / size, before the fit.
    pub(super) squares: L,
    /// Upper bounds on the statistic of association, and on what the fit leaves of it.
    pub statistic: L,
    pub(super) unexplained: L,
}

impl<L: Lanes, const N: usize> Fit<L, N> {
    pub(super) fn new(zero: L) -> Self {
        Self { sizes: [zero; N], left: [zero; N], squares: zero, statistic: zero, unexplained: zero }
    }

    /// Each square that it explains is worth at least so much of the statistic.
    #[inline(always)]
    pub(super) fn take_first_sweep(&mut self, worth: f32) {
        // For a triple, two members leave too few in doubt to pay for the third.
        let steps = if N == 27 { 2 } else { order_of(N) };
        let mut explained = self.statistic.splat(0.0);
        for_each_member!(N, step => {
            // The kernel's rarest member is last but one, and the others' table explains most.
            let member = (2 * order_of(N) - 2 - step) % order_of(N);
            if step < steps {
                explained = explained + centre_lines(&self.sizes, &mut self.left, member, step + 1 < steps);
            }
        });
        // A rough mean explains a little less than it claims.
        self.unexplained = self.statistic - explained * (explained.splat(worth) * (1.0 - 2.0 * L::ROUGHNESS));
    }
}

/// Takes a close fit from the sums of cells with these weights, which are above 0.
#[inline(always)]
pub(super) fn take_lower_order<L: Lanes, const N: usize>(weights: &[L; N], sums: &mut [L; N]) {
    apart!(weights[0], {
        for step in 0..SWEEPS * order_of(N) {
            centre_lines(weights, sums, step % order_of(N), true);
        }
    })
}

/// The sum of squares that the weighted means of the lines along a member explain. It may also take them from the sums.
#[inline(always)]
fn centre_lines<L: Lanes, const N: usize>(weights: &[L; N], sums: &mut [L; N], member: usize, takes: bool) -> L {
    let mut explained = weights[0].splat(0.0);
    for_each_line!(N, member, [first, second, third] => {
        let sum = sums[first] + sums[second] + sums[third];
        let mean = sum * (weights[first] + weights[second] + weights[third]).rough_recip();
        explained = explained + sum * mean;
        for cell in [first, second, third].into_iter().filter(|_| takes) {
            sums[cell] = weights[cell].negative_mul_add(mean, sums[cell]);
        }
    });
    explained
}
