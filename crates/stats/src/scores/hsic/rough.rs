//! An upper bound on the guarded score, in a third of the time. It counts each difference between the classes twice,
//! which is the most that the guard allows, and so needs no dependence within a class.

use super::{ALIKE, DOSAGE, PAIRS, direct, faces};
use crate::{
    screen::{Lanes, Tables, apart},
    table::{for_each_member, order_of, stride},
};

#[inline(always)]
pub(super) fn guarded_at_most<L: Lanes, const N: usize>(tables: &Tables<L, N>) -> L {
    let m = tables.samples();
    let pairs = order_of(N) * (order_of(N) - 1) / 2;
    // Above pairs, the compiler would keep the cells that it has read here, and run out of registers below.
    let direct = match N {
        9 => direct(&tables.cells, tables.totals),
        _ => apart!(m, direct(&tables.cells, tables.totals)),
    };
    let mut of_direct = m.splat(0.0);
    let mut of_pairs = m.splat(0.0);
    for (first, alike) in ALIKE[..N / 9].iter().enumerate() {
        // Strata that are alike share the least divisor that any order of the members could give them.
        let alike = if N > 27 { alike & ((1 << (N / 9)) - 1) } else { 1 << first };
        if N > 27 && alike.trailing_zeros() as usize != first {
            continue;
        }
        let mut terms = Terms { squares: [m.splat(0.0); 3], least_sizes: [m; PAIRS] };
        terms.add(tables, first);
        let mut others = alike & (alike - 1);
        while N > 27 && others != 0 {
            terms.add(tables, others.trailing_zeros() as usize);
            others &= others - 1;
        }
        let mut divisor = m * pairs as f64;
        for &size in &terms.least_sizes[..pairs] {
            divisor = divisor + size;
        }
        let share = divisor.rough_recip();
        of_pairs = terms.sum().mul_add(share, of_pairs);
        of_direct = share.mul_add(m.splat(alike.count_ones() as f32), of_direct);
    }
    // The margin covers the rough weights and divisors.
    let margin = 1.0 + 2.0 * L::ROUGHNESS;
    direct.mul_add(of_direct * (m * (pairs as f64 * margin)), of_pairs * (2.0 * DOSAGE * DOSAGE * margin))
}

/// The differences between the classes, over some strata and every pair of members.
///
/// With x and y at one and two copies, the dosage kernel's form is at most 3 (x + y)² + (x − y)², in units of `DOSAGE`.
struct Terms<L> {
    /// Minus the weighted squares that have the factor 3 twice, once and not at all.
    squares: [L; 3],
    /// For each pair of members.
    least_sizes: [L; PAIRS],
}

impl<L: Lanes> Terms<L> {
    #[inline(always)]
    fn add<const N: usize>(&mut self, tables: &Tables<L, N>, stratum: usize) {
        for_each_member!(N, fast => {
            for_each_member!(N, slow => {
                if slow < fast {
                    let pair = fast * fast.saturating_sub(1) / 2 + slow;
                    let first = const { &faces::<N>() }[pair][stratum][0];
                    let size = self.add_face(tables, Face { first, strides: [stride(N, slow), stride(N, fast)] });
                    self.least_sizes[pair] = if N > 27 { self.least_sizes[pair].min(size) } else { size };
                }
            });
        });
    }

    /// Returns the face's size.
    #[inline(always)]
    fn add_face<const N: usize>(&mut self, tables: &Tables<L, N>, face: Face) -> L {
        let controls = Corner::of(tables, face, 0);
        let cases = Corner::of(tables, face, 1);
        let minus_odds = cases.samples * controls.minus_inverse;
        let mut differences = cases.covariances;
        for (difference, of_controls) in differences.iter_mut().zip(controls.covariances) {
            *difference = of_controls.mul_add(minus_odds, *difference);
        }
        let [a, b, c, d] = differences;
        let [sum, first, second, both] = [(a + b) + (c + d), (a + b) - (c + d), (a - b) + (c - d), (a - b) - (c - d)];
        let size = controls.samples + cases.samples;
        let minus_weight = (minus_odds * size).rough_recip();
        let squares = [sum * sum, first.mul_add(first, second * second), both * both];
        for (total, square) in self.squares.iter_mut().zip(squares) {
            *total = square.mul_add(minus_weight, *total);
        }
        size
    }

    #[inline(always)]
    fn sum(&self) -> L {
        let [twice, once, never] = self.squares;
        twice.mul_add(twice.splat(-9.0), once.mul_add(once.splat(-3.0), never * -1.0))
    }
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
