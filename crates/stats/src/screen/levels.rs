//! Bounds on the tests of a response, from its levels.
//!
//! A test's sum of squares H is the squared length of the response along one direction. Rounding at random moves the
//! response along that direction by more than t steps with a chance of at most exp(−2t²), by Hoeffding's inequality.
//! With W the sum of squares within cells, F's p-value is at least the χ² tail at the likelihood ratio m ln(1 + H/W),
//! and so at m H/W.

use super::{
    Lanes, NEAR_ZERO, Tables,
    fit::{Fit, TINY, take_lower_order},
    product::beyond_product,
};

/// The t at which that chance, for H and for W together, is below 1e-12.
const ROUNDING: f64 = 3.8;

/// Starts a fit to the levels, with a bound on their squares between cells as its statistic.
#[inline(always)]
pub(super) fn start<L: Lanes, const N: usize>(tables: &Tables<L, N>, fit: &mut Fit<L, N>) {
    for cell in 0..N {
        fit.sizes[cell] = tables.cells[cell][0] + tables.cells[cell][1] + TINY;
        fit.left[cell] = tables.levels[cell];
    }
    fit.statistic = squares(&fit.sizes, &tables.levels);
}

/// Upper bounds on m H and a lower one on W, from bounds on the levels' H and on their squares between cells.
#[inline(always)]
pub(crate) fn likelihood_ratio<L: Lanes, const N: usize>(tables: &Tables<L, N>, hypothesis: L, between: L) -> [L; 2] {
    [before_rounding(hypothesis) * tables.samples(), (tables.squares - before_rounding(between)).at_least(0.0)]
}

/// A close bound on the levels' H for the interaction, or for the product term alone.
#[inline(always)]
pub(crate) fn interaction<L: Lanes, const N: usize>(fit: &Fit<L, N>, product_alone: bool) -> L {
    let mut left = fit.left;
    take_lower_order(&fit.sizes, &mut left);
    let whole = squares(&fit.sizes, &left);
    if !product_alone {
        return whole;
    }
    let beyond = beyond_product(&fit.sizes, &left);
    for (left, beyond) in left.iter_mut().zip(beyond) {
        *left = *left - beyond;
    }
    whole.or_less(squares(&fit.sizes, &left))
}

#[inline(always)]
fn before_rounding<L: Lanes>(squares: L) -> L {
    let root = squares.sqrt() + ROUNDING;
    root * root
}

/// An upper bound on Σ sum² / size.
#[inline(always)]
fn squares<L: Lanes, const N: usize>(sizes: &[L; N], sums: &[L; N]) -> L {
    // Three sums, so that no addition waits for the one before.
    let mut squares = [sums[0].splat(0.0); 3];
    for (sizes, sums) in sizes.as_chunks::<3>().0.iter().zip(sums.as_chunks::<3>().0) {
        for at in 0..3 {
            squares[at] = sums[at].mul_add(sums[at] * sizes[at].rough_recip(), squares[at]);
        }
    }
    (squares[0] + squares[1] + squares[2]) * (1.0 + L::ROUGHNESS) + NEAR_ZERO
}
