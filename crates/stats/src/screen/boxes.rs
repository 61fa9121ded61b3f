//! Degrees of freedom, from the cells that are occupied.
//!
//! Choose one or two copies for each member: that cell is the *corner* of a box of 2^k cells, down to no copies. If all
//! are occupied, the box holds an interaction contrast that no other box has.

use super::Lanes;
use crate::table::{order_of, stride};

/// The occupied cells less one.
#[inline(always)]
pub(crate) fn association_df<L: Lanes, const N: usize>(sizes: &[L; N]) -> L {
    (count_occupied(sizes) - 1.0).at_least(0.0)
}

/// A lower bound on the interaction's df.
#[inline(always)]
pub(crate) fn least_interaction_df<L: Lanes, const N: usize>(sizes: &[L; N]) -> L {
    count_occupied(&least_sizes(sizes)[..1 << order_of(N)])
}

/// The size of each box's smallest cell, in the first 2^k entries.
#[inline(always)]
pub(super) fn least_sizes<L: Lanes, const N: usize>(sizes: &[L; N]) -> [L; N] {
    let mut least = *sizes;
    // Each pass turns the three genotypes of the slowest member left into its two choices.
    for member in 0..order_of(N) {
        let stride = stride(N, member);
        for chosen in 0..1 << member {
            for rest in 0..stride {
                let from = 3 * stride * chosen + rest;
                let to = 2 * stride * chosen + rest;
                let zero = least[from];
                [least[to], least[to + stride]] = [zero.min(least[from + stride]), zero.min(least[from + 2 * stride])];
            }
        }
    }
    least
}

/// The corner of a box, as [`least_sizes`] numbers them.
#[inline(always)]
pub(super) fn corner<const N: usize>(number: usize) -> usize {
    (0..order_of(N)).map(|member| (1 + (number >> (order_of(N) - 1 - member) & 1)) * stride(N, member)).sum()
}

#[inline(always)]
fn count_occupied<L: Lanes>(sizes: &[L]) -> L {
    let one = sizes[0].splat(1.0);
    let mut occupied = one.splat(0.0);
    for size in sizes {
        occupied = occupied + size.min(one);
    }
    occupied
}
