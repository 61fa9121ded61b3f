//! An upper bound on the guarded score, in half the time. It counts each difference between the classes twice,
//! which is the most that the guard allows, and so needs no dependence within a class.

use std::hint::black_box;

use super::{ALIKE, DOSAGE, direct, faces};
use crate::{
    screen::{Lanes, Tables, apart},
    table::{for_each_member, order_of, stride},
};

#[inline(always)]
pub(super) fn guarded_at_most<L: Lanes, const N: usize>(tables: &Tables<L, N>) -> L {
    if const { N == 9 } {
        of_strata::<L, N, 1>(tables)
    } else if const { N == 27 } {
        of_strata::<L, N, 3>(tables)
    } else if const { N == 81 } {
        of_strata::<L, N, 9>(tables)
    } else {
        of_strata::<L, N, 27>(tables)
    }
}

/// `STRATA` is N / 9.
#[inline(always)]
fn of_strata<L: Lanes, const N: usize, const STRATA: usize>(tables: &Tables<L, N>) -> L {
    let m = tables.samples();
    let pairs = order_of(N) * (order_of(N) - 1) / 2;
    // Left to itself the compiler would start on the direct term and on several faces at once, and run out of registers.
    let (direct, strata) = match N {
        9 => (direct(&tables.cells, tables.totals), 1),
        _ => (apart!(m, direct(&tables.cells, tables.totals)), black_box(STRATA).min(STRATA)),
    };
    let mut terms = [m.splat(0.0); STRATA];
    let mut divisors = [m * pairs as f64; STRATA];
    let mut sizes = [m; STRATA];
    for_each_member!(N, fast => {
        for_each_member!(N, slow => {
            if slow < fast {
                let faces = &const { &faces::<N>() }[fast * fast.saturating_sub(1) / 2 + slow];
                for stratum in 0..strata {
                    let face = Face { first: faces[stratum][0], strides: [stride(N, slow), stride(N, fast)] };
                    let [size, minus_weight, dependence] = between_classes(tables, face);
                    terms[stratum] = dependence.negative_mul_add(minus_weight, terms[stratum]);
                    sizes[stratum] = size;
                }
                add_least_sizes(&sizes, &mut divisors);
            }
        });
    });
    let direct = direct * (m * pairs as f64);
    let mut score = m.splat(0.0);
    for (stratum, term) in terms.into_iter().enumerate() {
        let share = divisors[first_alike(stratum)].rough_recip();
        score = term.mul_add(m.constant(2.0 * DOSAGE * DOSAGE), direct).mul_add(share, score);
    }
    // The margin covers the rough weights and divisors.
    score * (1.0 + 2.0 * L::ROUGHNESS)
}

/// Strata that are alike share the least divisor that any order of the members could give them. The first holds it.
#[inline(always)]
fn add_least_sizes<L: Lanes, const STRATA: usize>(sizes: &[L; STRATA], divisors: &mut [L; STRATA]) {
    let mut least = *sizes;
    for stratum in (0..STRATA).rev() {
        match first_alike(stratum) {
            first if first < stratum => least[first] = least[first].min(sizes[stratum]),
            _ => divisors[stratum] = divisors[stratum] + least[stratum],
        }
    }
}

#[inline(always)]
fn first_alike(stratum: usize) -> usize {
    ALIKE[stratum].trailing_zeros() as usize
}

/// A face's size, and the part of its term that differs between the classes: as minus a weight, and a dependence.
#[inline(always)]
fn between_classes<L: Lanes, const N: usize>(tables: &Tables<L, N>, face: Face) -> [L; 3] {
    let controls = Corner::of(tables, face, 0);
    let cases = Corner::of(tables, face, 1);
    let minus_odds = cases.samples * controls.minus_inverse;
    let mut differences = cases.covariances;
    for (difference, of_controls) in differences.iter_mut().zip(controls.covariances) {
        *difference = of_controls.mul_add(minus_odds, *difference);
    }
    // With x and y at one and two copies, a member's kernel gives at most `DOSAGE` times 3 (x + y)² + (x − y)².
    let [a, b, c, d] = differences;
    let [sum, first, second, both] = [(a + b) + (c + d), (a + b) - (c + d), (a - b) + (c - d), (a - b) - (c - d)];
    let tripled = sum * 3.0;
    let dependence = first.mul_add(first, second * second).mul_add(a.splat(3.0), tripled.mul_add(tripled, both * both));
    let size = controls.samples + cases.samples;
    [size, (minus_odds * size).rough_recip(), dependence]
}

/// Nine cells. Strides that the compiler knows spare an address for each.
#[derive(Clone, Copy)]
struct Face {
    first: usize,
    strides: [usize; 2],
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
    fn of<const N: usize>(tables: &Tables<L, N>, face: Face, class: usize) -> Self {
        let mut counts = [tables.squares; 9];
        for (at, count) in counts.iter_mut().enumerate() {
            let cell = face.first + at / 3 * face.strides[0] + at % 3 * face.strides[1];
            // SAFETY: a face holds cells of its table.
            *count = unsafe { tables.cells.get_unchecked(cell) }[class];
        }
        let [a, b, c, d, e, f, g, h, i] = counts;
        let rows = [d + e + f, g + h + i];
        let columns = [b + e + h, c + f + i];
        let samples = if N == 9 { tables.totals[class] + 1e-9 } else { ((a + 1e-9) + (b + c)) + (rows[0] + rows[1]) };
        let minus_inverse = a.splat(-1.0) / samples;
        let mut covariances = [e, f, h, i];
        for (at, covariance) in covariances.iter_mut().enumerate() {
            *covariance = (rows[at / 2] * minus_inverse).mul_add(columns[at % 2], *covariance);
        }
        Self { samples, minus_inverse, covariances }
    }
}
