//! Bounds for the interaction test: on its G, from any model without the interaction, and on its df.

use super::{Lanes, Tables, deviance};
use crate::table::{lines, order_of, stride};

/// Sweeps of the fit before a lane that is still in doubt goes to the exact test.
const SWEEPS: usize = 3;

/// The lanes of `live` whose interaction G may reach `limit`.
#[inline(always)]
pub(crate) fn still_reaching<L: Lanes, const N: usize>(tables: &Tables<L, N>, limit: L, mut live: u32) -> u32 {
    let mut odds = [(tables.totals[1] + 0.5) / (tables.totals[0] + 0.5); N];
    for sweep in 0..SWEEPS {
        for member in 0..order_of(N) {
            fit_margin(&tables.cells, member, &mut odds);
        }
        if sweep == 0 {
            live &= deviance::loose(tables, &odds).reaching(limit);
        }
        if live != 0 {
            live &= deviance::close(tables, &odds).reaching(limit);
        }
        if live == 0 {
            break;
        }
    }
    live
}

/// Scales the odds of each line of three cells towards its own cases and controls. However rough the factor, the three
/// share it, so the model stays without the interaction.
#[inline(always)]
fn fit_margin<L: Lanes, const N: usize>(cells: &[[L; 2]; N], member: usize, odds: &mut [L; N]) {
    let smoothing = odds[0].splat(0.02);
    for &line in lines::<N>(member) {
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
    }
}

/// The occupied cells less one.
#[inline(always)]
pub(crate) fn association_df<L: Lanes, const N: usize>(cells: &[[L; 2]; N]) -> L {
    let one = cells[0][0].splat(1.0);
    let mut occupied = one.splat(-1.0);
    for &[u, a] in cells {
        occupied = occupied + (u + a).min(one);
    }
    occupied
}

/// A lower bound on the interaction's df. Choose one or two copies for each member: the box of cells from there down to
/// no copies, if all are occupied, holds a contrast that no other box has.
#[inline(always)]
pub(crate) fn least_interaction_df<L: Lanes, const N: usize>(cells: &[[L; 2]; N]) -> L {
    let one = cells[0][0].splat(1.0);
    let mut least = [one; N];
    for (least, &[u, a]) in least.iter_mut().zip(cells) {
        *least = u + a;
    }
    // Each pass turns the three genotypes of the slowest member left into its two choices.
    for member in 0..order_of(N) {
        let stride = stride(N, member);
        for chosen in 0..1 << member {
            for rest in 0..stride {
                let from = 3 * stride * chosen + rest;
                let to = 2 * stride * chosen + rest;
                let zero = least[from];
                let one = least[from + stride];
                let two = least[from + 2 * stride];
                [least[to], least[to + stride]] = [zero.min(one), zero.min(two)];
            }
        }
    }
    let mut boxes = one.splat(0.0);
    for least in &least[..1 << order_of(N)] {
        boxes = boxes + least.min(one);
    }
    boxes
}
