//! Close upper bounds on G, the deviance of a table from some odds.
//!
//! The best-fitting odds of a model have its least deviance, so any others in the model give a bound.

use super::{
    Lanes, NEAR_ZERO, Sieve, Tables, apart,
    fit::{SWEEPS, TINY},
    product::beyond_product,
};
use crate::table::{for_each_line, order_of};

/// Keeps the odds of a line that lacks a class finite.
const SMOOTHING: f32 = 0.02;

#[inline(always)]
pub(crate) fn of_association<L: Lanes, const N: usize>(tables: &Tables<L, N>) -> L {
    let [controls, cases] = tables.totals;
    against(&tables.cells, &[cases / controls; N])
}

/// It may be rougher where no lane in doubt reaches the `limit` anyway.
#[inline(always)]
pub(crate) fn of_interaction<L: Lanes, const N: usize>(sieve: &Sieve<L, N>, limit: L) -> L {
    fit_lower_order(sieve, limit).0
}

/// As [`of_interaction`], for the product term alone.
#[inline(always)]
pub(crate) fn of_product<L: Lanes, const N: usize>(sieve: &Sieve<L, N>, limit: L) -> L {
    let tables = sieve.tables;
    let (whole, odds) = fit_lower_order(sieve, limit);
    let sizes = tables.sizes();
    let mut weights = sizes;
    let mut residuals = sizes;
    for cell in 0..N {
        let spared = (odds[cell] + 1.0).rough_recip();
        let cases = sizes[cell] * odds[cell] * spared;
        weights[cell] = cases * spared + TINY;
        residuals[cell] = tables.cells[cell][1] - cases;
    }
    let mut smoothed = tables.cells;
    let mut least = whole.splat(0.0);
    for ([u, a], beyond) in smoothed.iter_mut().zip(beyond_product(&weights, &residuals)) {
        *u = *u + beyond;
        *a = *a - beyond;
        least = least.min(u.min(*a));
    }
    // Negative counts are no table.
    whole.or_less(against(&smoothed, &odds) + least.if_below(least.splat(0.0), least.splat(f32::INFINITY)))
}

/// A bound on the interaction's G, and odds without the interaction.
#[inline(always)]
fn fit_lower_order<L: Lanes, const N: usize>(sieve: &Sieve<L, N>, limit: L) -> (L, [L; N]) {
    apart!(limit, {
        let Tables { cells, totals, .. } = sieve.tables;
        let mut odds = [(totals[1] + 0.5) / (totals[0] + 0.5); N];
        let mut g = limit;
        for sweep in 1..=SWEEPS {
            for member in 0..order_of(N) {
                fit_margin(cells, member, &mut odds);
            }
            // With a rare class the sieve passes so many that one sweep stops whole vectors of them.
            if sweep == SWEEPS || sweep == 1 && sieve.has_rare_class() {
                g = against(cells, &odds);
                if g.reaching(limit) & sieve.live == 0 {
                    break;
                }
            }
        }
        (g, odds)
    })
}

/// Scales the odds of each line of three cells towards its own cases and controls. However rough the factor, the three
/// share it, so the model stays without the interaction.
#[inline(always)]
fn fit_margin<L: Lanes, const N: usize>(cells: &[[L; 2]; N], member: usize, odds: &mut [L; N]) {
    let smoothing = odds[0].splat(SMOOTHING);
    for_each_line!(N, member, line => {
        let mut seen = [smoothing; 2];
        let mut fitted = [smoothing; 2];
        for cell in line {
            let [u, a] = cells[cell];
            let controls = (u + a) * (odds[cell] + 1.0).rough_recip();
            seen = [seen[0] + u, seen[1] + a];
            fitted = [fitted[0] + controls, controls.mul_add(odds[cell], fitted[1])];
        }
        let factor = seen[1] * fitted[0] * (seen[0] * fitted[1]).rough_recip();
        for cell in line {
            odds[cell] = odds[cell] * factor;
        }
    });
}

/// G against these odds, with a margin for rounding alone.
#[inline(always)]
fn against<L: Lanes, const N: usize>(cells: &[[L; 2]; N], odds: &[L; N]) -> L {
    apart!(odds[0], {
        let mut sum = odds[0].splat(0.0);
        let mut m = sum;
        for (&[u, a], &odds) in cells.iter().zip(odds) {
            let per_control = (odds + 1.0) / (u + a).at_least(1.0);
            let ratios = [u.at_least(TINY) * per_control, a.at_least(TINY) * per_control / odds];
            // Odds of 0 or infinity have no logarithm. Their product with 0 is NaN, which passes.
            sum = sum + u.mul_add(ratios[0].ln(), a * ratios[1].ln()) + (ratios[0] + ratios[1]) * 0.0;
            m = m + (u + a);
        }
        // The margins cover the rounding of a long sum, and the error of the logarithm that each sample is counted by.
        sum * 2.0002 + m * (2.0 * L::LN_ERROR) + NEAR_ZERO
    })
}
