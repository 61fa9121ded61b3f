//! `hsic-cr` in closed form, and its guard against linkage disequilibrium.
//!
//! A stratum is one choice of genotypes for the members outside a pair. With T the direct term, the score is the sum
//! over strata of (m T + mean over pairs of Σ_class n B) / (m + mean over pairs of the stratum's size).

mod rough;

use super::{Formula, Tuning, bound_apart};
use crate::{
    Real, Table,
    linkage::Moments,
    screen::{Bound, Lanes, Sieve},
    table::{for_each_line, for_each_member, line_cells, on_reals, order_of, stride, totals},
};

/// e^−1, the one-hot kernel between two genotypes that differ.
const UNLIKE: f64 = 0.367_879_441_171_442_33;
/// 2 (1 − e^−½), from the trait's centred kernel.
const TRAIT: f64 = 0.786_938_680_574_733_2;
/// e^−5 and e^−20, the dosage kernel at one and at two copies apart.
const KAPPA: [f64; 2] = [0.006_737_946_999_085_467, 2.061_153_622_438_558e-9];
/// On vectors that sum to 0 the dosage kernel is diagonal in the dosage and the heterozygote, with these weights.
const DOSAGE: f64 = (1.0 - KAPPA[1]) / 2.0;
const HETEROZYGOTE: f64 = (3.0 - 4.0 * KAPPA[0] + KAPPA[1]) / 2.0;
/// Two members count as linked from this m r² on.
const LINKED: f64 = 20.0;

/// The most pairs of members, and strata of each.
const PAIRS: usize = 10;
const STRATA: usize = 27;
/// For each stratum, a bit for each that holds the same genotypes in some order.
const ALIKE: [u32; STRATA] = {
    /// The number of ones and of twos among a stratum's genotypes.
    const fn kind(stratum: usize) -> usize {
        if stratum == 0 { 0 } else { kind(stratum / 3) + [0, 1, 4][stratum % 3] }
    }
    let mut alike = [0; STRATA];
    let mut at = 0;
    while at < STRATA * STRATA {
        alike[at / STRATA] |= ((kind(at / STRATA) == kind(at % STRATA)) as u32) << (at % STRATA);
        at += 1;
    }
    alike
};

pub(super) struct HsicCr;

impl Formula for HsicCr {
    type Table = Table;

    const NAME: &str = "hsic-cr";
    const COLUMNS: &[&str] = &["hsic_cr", "hsic_cr_guarded"];
    const SCREEN_COST: [f64; 4] = [0.12, 0.22, 0.4, 0.8];

    fn key(table: &Table, tuning: &Tuning) -> Option<f64> {
        Some(on_reals!(table, cells => hsic_cr(cells, tuning.ld_guard)))
    }

    fn values(table: &Table, _: &Tuning) -> Vec<Option<f64>> {
        on_reals!(table, cells => [false, true].map(|guarded| Some(hsic_cr(cells, guarded)))).into()
    }

    fn key_of(values: &[Option<f64>], tuning: &Tuning) -> Option<f64> {
        values[usize::from(tuning.ld_guard)]
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        Bound::on_key(with_margin::<L, N>(hsic_cr(&sieve.tables.cells, sieve.tuning().ld_guard)))
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        let bound = match sieve.tuning().ld_guard {
            true => with_margin::<L, N>(rough::guarded_at_most(sieve.tables)),
            false => bound_apart::<Self, L, N>(sieve).value,
        };
        sieve.keep(bound, sieve.cutoff());
    }
}

/// Covariances are differences of products, which lose digits: the margin covers large scores, and those near 0.
#[inline(always)]
fn with_margin<L: Lanes, const N: usize>(score: L) -> L {
    score * 1.002 + 1e-9 * N as f64
}

/// The paper's score, or the guarded one.
#[inline(always)]
fn hsic_cr<R: Real, const N: usize>(cells: &[[R; 2]; N], guarded: bool) -> R {
    let [controls, cases] = totals(cells);
    let m = controls + cases;
    let zero = cases.constant(0.0);
    let pairs = order_of(N) * (order_of(N) - 1) / 2;
    let faces = &const { faces::<N>() }[..pairs];
    let mut unlinked = [zero; PAIRS];
    if guarded {
        for (unlinked, faces) in unlinked.iter_mut().zip(faces) {
            *unlinked = is_unlinked(cells, &faces[..N / 9]);
        }
    }
    let direct = m * direct(cells, [controls, cases]);
    let mut score = zero;
    for stratum in 0..N / 9 {
        let mut sizes = zero;
        let mut terms = zero;
        for (&unlinked, faces) in unlinked.iter().zip(faces) {
            let [size, term] = pair_term(cells, &faces[stratum], guarded, unlinked);
            sizes = sizes + if R::EXACT { size } else { least_size(cells, faces, stratum, size) };
            terms = terms + term;
        }
        score = score + (direct * pairs as f64 + terms * (DOSAGE * DOSAGE)) / (m * pairs as f64 + sizes).at_least(1.0);
    }
    score
}

/// For each pair of members and each stratum, its nine cells.
const fn faces<const N: usize>() -> [[[usize; 9]; STRATA]; PAIRS] {
    let mut faces = [[[0; 9]; STRATA]; PAIRS];
    let mut pair = 0;
    let mut first = 0;
    let mut second = 1;
    while second < order_of(N) {
        let slow = stride(N, first);
        let fast = stride(N, second);
        let mut at = 0;
        while at < N {
            let corner = line_cells(line_cells(at / 9, fast)[0], slow)[0];
            faces[pair][at / 9][at % 9] = corner + at % 9 / 3 * slow + at % 3 * fast;
            at += 1;
        }
        pair += 1;
        first += 1;
        if first == second {
            first = 0;
            second += 1;
        }
    }
    faces
}

/// T, the dependence between the cell and the trait.
#[inline(always)]
fn direct<R: Real, const N: usize>(cells: &[[R; 2]; N], [controls, cases]: [R; 2]) -> R {
    // The excesses on this scale are A U (P − Q) / (m (m − 1)), whose quadratic form is T up to the trait's constant.
    let m = controls + cases;
    let scale = controls * (m * (m - 1.0)).per_count();
    let odds = cases * controls.per_count();
    // The kernel's square root, applied along a member, takes that member out of the form.
    let own = 1.0 - UNLIKE;
    let spread = m.constant((((1.0 + 2.0 * UNLIKE) / own).sqrt() - 1.0) / 3.0);
    let mut spread_out = [m; N];
    for_each_member!(N, member => {
        if member + 2 < order_of(N) {
            for_each_line!(N, member, line => {
                let mut values = [m; 3];
                for (value, cell) in values.iter_mut().zip(line) {
                    *value = if member == 0 { excess(cells[cell], odds) } else { spread_out[cell] };
                }
                let sum = values[0] + values[1] + values[2];
                for (value, cell) in values.into_iter().zip(line) {
                    spread_out[cell] = sum.mul_add(spread, value);
                }
            });
        }
    });
    // For the last two it is a sum of squares: of the cells, of the rows and columns, and of the whole.
    let mut squares = [m.constant(0.0); 3];
    for &(mut face) in spread_out.as_chunks::<9>().0 {
        if N == 9 {
            for (value, &cell) in face.iter_mut().zip(cells) {
                *value = excess(cell, odds);
            }
        }
        let [a, b, c, d, e, f, g, h, i] = face;
        let rows = [a + b + c, d + e + f, g + h + i];
        let whole = rows[0] + rows[1] + rows[2];
        squares[0] = squares[0] + (squares_of([a, b, c]) + squares_of([d, e, f]) + squares_of([g, h, i]));
        squares[1] = squares[1] + (squares_of(rows) + squares_of([a + d + g, b + e + h, c + f + i]));
        squares[2] = whole.mul_add(whole, squares[2]);
    }
    let unlike = m.constant(UNLIKE / own);
    let form = squares[2].mul_add(unlike, squares[1]).mul_add(unlike, squares[0]);
    form * (scale * scale * (TRAIT * own.powi(order_of(N) as i32)))
}

/// A cell's cases beyond those that its controls have at these odds.
#[inline(always)]
fn excess<R: Real>([controls, cases]: [R; 2], odds: R) -> R {
    controls.negative_mul_add(odds, cases)
}

#[inline(always)]
fn squares_of<R: Real>([first, second, third]: [R; 3]) -> R {
    first.mul_add(first, second.mul_add(second, third * third))
}

/// 1 where a pair of members is unlinked over all samples, and otherwise 0.
#[inline(always)]
fn is_unlinked<R: Real, const N: usize>(cells: &[[R; 2]; N], faces: &[[usize; 9]]) -> R {
    let mut counts = [cells[0][0].constant(0.0); 9];
    for face in faces {
        for (count, &cell) in counts.iter_mut().zip(face) {
            *count = *count + (cells[cell][0] + cells[cell][1]);
        }
    }
    let pooled = Moments::of(counts);
    let [squared_covariance, variances] = pooled.correlation();
    let m = pooled.samples();
    // In lanes a close call counts as unlinked, which scores higher.
    let limit = if R::EXACT { variances * LINKED } else { variances * (1.05 * LINKED) + m };
    (squared_covariance * m).if_below(limit, m.constant(1.0))
}

/// A stratum's size, and its Σ_class n B for one pair of members, in units of `DOSAGE`².
#[inline(always)]
fn pair_term<R: Real, const N: usize>(cells: &[[R; 2]; N], face: &[usize; 9], guarded: bool, unlinked: R) -> [R; 2] {
    let mut counts = [[unlinked; 9]; 2];
    for at in 0..9 {
        [counts[0][at], counts[1][at]] = cells[face[at]];
    }
    let controls = Moments::of(counts[0]);
    let cases = Moments::of(counts[1]);
    let u = controls.samples();
    let a = cases.samples();
    let of_controls = controls.scaled_covariances();
    let of_cases = cases.scaled_covariances();
    let control_scale = (u * u).per_count();
    let case_scale = (a * a).per_count();
    let within = dependence(of_controls) * unbiased(u, control_scale) + dependence(of_cases) * unbiased(a, case_scale);
    // Linkage is the same in both classes, so it cancels from their difference.
    let mut differences = of_cases;
    for at in 0..4 {
        differences[at] = of_controls[at] * control_scale - of_cases[at] * case_scale;
    }
    let between = dependence(differences) * (a * u * (u + a).per_count());
    let term = if guarded { (within - between).at_least(0.0).min(between).mul_add(unlinked, between) } else { within };
    [u + a, term]
}

/// The HSIC of two genotypes from their covariances, in units of `DOSAGE`² and before its n/(n−1) factors.
#[inline(always)]
fn dependence<R: Real>([both, first, second, neither]: [R; 4]) -> R {
    let ratio = both.constant(HETEROZYGOTE / DOSAGE);
    let mixed = first.mul_add(first, second * second);
    let scaled = neither * ratio;
    mixed.mul_add(ratio, both.mul_add(both, scaled * scaled))
}

/// What turns the [`dependence`] of scaled covariances into n B: (n/(n−1))² n / n⁴, where `scale` is 1/n².
#[inline(always)]
fn unbiased<R: Real>(n: R, scale: R) -> R {
    n * scale * ((n - 1.0) * (n - 1.0)).per_count()
}

/// From order 4 on, which strata share a divisor depends on the order of the members, and a screen does not see them
/// in file order. It takes the least size that any order could put in this stratum's place.
#[inline(always)]
fn least_size<R: Real, const N: usize>(cells: &[[R; 2]; N], faces: &[[usize; 9]], stratum: usize, mut least: R) -> R {
    for (other, face) in faces[..if N > 27 { N / 9 } else { 0 }].iter().enumerate() {
        if other != stratum && ALIKE[stratum] >> other & 1 == 1 {
            let mut size = least.constant(0.0);
            for &cell in face {
                size = size + (cells[cell][0] + cells[cell][1]);
            }
            least = least.min(size);
        }
    }
    least
}
