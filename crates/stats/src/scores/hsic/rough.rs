//! An upper bound on the guarded score, in half the time. It counts each difference between the classes twice, which
//! is the most that the guard allows, and so needs no dependence within a class.

use super::{ALIKE, DOSAGE, TRAIT, UNLIKE, dependence, direct, faces};
use crate::{
    screen::{Lanes, Tables},
    table::order_of,
};

#[inline(always)]
pub(super) fn guarded_at_most<L: Lanes, const N: usize>(tables: &Tables<L, N>) -> L {
    let m = tables.totals[0] + tables.totals[1];
    let zero = m.splat(0.0);
    let pairs = order_of(N) * (order_of(N) - 1) / 2;
    let direct = m * direct_at_most(tables) * pairs as f64;
    let mut score = zero;
    for (first, alike) in ALIKE[..N / 9].iter().enumerate() {
        // Strata that are alike share the least divisor that any order of the members could give them.
        let alike = if N > 27 { alike & ((1 << (N / 9)) - 1) } else { 1 << first };
        if N > 27 && alike.trailing_zeros() as usize != first {
            continue;
        }
        let mut terms = zero;
        let mut sizes = m * pairs as f64;
        for faces in &const { faces::<N>() }[..pairs] {
            let mut least = m;
            let mut left = alike;
            while left != 0 {
                let [size, weight, dependence] = between_classes(tables, &faces[left.trailing_zeros() as usize]);
                terms = dependence.mul_add(weight, terms);
                least = least.min(size);
                left &= left - 1;
            }
            sizes = sizes + least;
        }
        // The margin covers the rough weights.
        let terms = terms * (2.0 * DOSAGE * DOSAGE * (1.0 + L::ROUGHNESS));
        score = score + direct.mul_add(zero.splat(alike.count_ones() as f32), terms) / sizes;
    }
    score
}

/// The direct term with the kernel's greatest eigenvalue in its place, which is that of a main effect. Above triples
/// that would leave too many in doubt.
#[inline(always)]
fn direct_at_most<L: Lanes, const N: usize>(tables: &Tables<L, N>) -> L {
    if N > 27 {
        return direct(&tables.cells, tables.totals);
    }
    let [controls, cases] = tables.totals;
    let m = controls + cases;
    let odds = cases * controls.per_count();
    let mut squares = [m.splat(0.0); 3];
    for cells in tables.cells.as_chunks::<3>().0 {
        for (sum, &[u, a]) in squares.iter_mut().zip(cells) {
            let excess = u.negative_mul_add(odds, a);
            *sum = excess.mul_add(excess, *sum);
        }
    }
    let eigenvalue = (1.0 - UNLIKE) * (1.0 + 2.0 * UNLIKE).powi(order_of(N) as i32 - 1);
    let scale = controls * (m * (m - 1.0)).per_count();
    (squares[0] + squares[1] + squares[2]) * (scale * scale) * (TRAIT * eigenvalue)
}

/// A stratum's size, and the part of its term that differs between the classes: as a weight, and a [`dependence`].
#[inline(always)]
fn between_classes<L: Lanes, const N: usize>(tables: &Tables<L, N>, face: &[usize; 9]) -> [L; 3] {
    let controls = Corner::of(tables, face, 0);
    let cases = Corner::of(tables, face, 1);
    let ratio = cases.samples * controls.minus_inverse;
    let mut differences = cases.covariances;
    for (difference, of_controls) in differences.iter_mut().zip(controls.covariances) {
        *difference = of_controls.mul_add(ratio, *difference);
    }
    // From one and two copies to the dosage and the heterozygote.
    let [one_one, one_two, two_one, two_two] = differences;
    let two = ratio.splat(2.0);
    let first = two_one.mul_add(two, one_one);
    let second = one_two.mul_add(two, one_one);
    let both = two_two.mul_add(two, one_two).mul_add(two, first);
    let size = controls.samples + cases.samples;
    [size, controls.samples * (cases.samples * size).rough_recip(), dependence([both, first, second, one_one])]
}

/// One class's four cells of a face at which both members have one or two copies.
struct Corner<L> {
    /// n, which is never quite 0, and −1/n.
    samples: L,
    minus_inverse: L,
    /// n times each cell's share less the product of its margins.
    covariances: [L; 4],
}

impl<L: Lanes> Corner<L> {
    #[inline(always)]
    fn of<const N: usize>(tables: &Tables<L, N>, face: &[usize; 9], class: usize) -> Self {
        let mut counts = [tables.squares; 9];
        for at in 0..9 {
            // SAFETY: a face holds cells of its table.
            counts[at] = unsafe { tables.cells.get_unchecked(face[at]) }[class];
        }
        let [a, b, c, d, e, f, g, h, i] = counts;
        let rows = [d + e + f, g + h + i];
        let columns = [b + e + h, c + f + i];
        let samples = if N == 9 { tables.totals[class] + 1e-9 } else { (a + b + c + 1e-9) + (rows[0] + rows[1]) };
        let minus_inverse = a.splat(-1.0) / samples;
        let mut covariances = [e, f, h, i];
        for (at, covariance) in covariances.iter_mut().enumerate() {
            *covariance = (rows[at / 2] * minus_inverse).mul_add(columns[at % 2], *covariance);
        }
        Self { samples, minus_inverse, covariances }
    }
}
