//! `k2`, of Cooper and Herskovits: minus the log marginal likelihood of the trait, with a flat prior on each cell's risk.

use std::f64::consts::{FRAC_2_PI, TAU};

use super::{Formula, Tuning};
use crate::{
    Table,
    logs::ln_factorial,
    screen::{Bound, Lanes, Sieve, Tables, deviance},
};

/// e² − 1, rounded up.
const STEEPEST: f64 = 6.3891;

pub(super) struct K2;

impl Formula for K2 {
    type Table = Table;

    const NAME: &str = "k2";
    const COLUMNS: &[&str] = &["k2", "k2_gain"];
    const SCREEN_COST: [f64; 4] = [0.08; 4];

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        Some(k2(table)[1])
    }

    fn values(table: &Table, _: &Tuning) -> Vec<Option<f64>> {
        k2(table).map(Some).into()
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        Bound::on_key(deviance::of_association(sieve.tables) * 0.5 - close_penalty(sieve.tables))
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        let pooled = pooled_penalty(sieve.tables);
        let classes = sieve.classes();
        let half_g = classes.statistic * 0.5;
        let gain = half_g + pooled - rough_penalty(&classes.sizes);
        sieve.keep(gain, sieve.cutoff());
        // Small cells are often of one class, and then lose more than their sizes tell.
        if N > 9 && sieve.live != 0 {
            sieve.keep(half_g - close_penalty(sieve.tables), sieve.cutoff());
        }
    }
}

/// K2, and its gain over the pooled table.
fn k2(table: &Table) -> [f64; 2] {
    let cell = |&[u, a]: &[u32; 2]| ln_factorial(u + a + 1) - ln_factorial(u) - ln_factorial(a);
    let k2: f64 = table.cells().iter().map(cell).sum();
    [k2, cell(&table.totals()) - k2]
}

/// A lower bound on G/2 less K2's gain.
///
/// Write x! = (x/e)^x √s(x). Each cell then takes ½ ln[(n+1)² s(n) / (s(a) s(u))] from the gain, and the pooled table
/// gives the same back. By Stirling, s(x) lies between 2πx + 1 and (e² − 1) x + 1.
#[inline(always)]
fn close_penalty<L: Lanes, const N: usize>(tables: &Tables<L, N>) -> L {
    // The margin covers the rough reciprocal in every ratio.
    let mut sum = tables.squares.constant(-L::ROUGHNESS * N as f64);
    for &[first, second, third] in tables.cells.as_chunks().0 {
        let product = ratio(first, TAU, STEEPEST) * ratio(second, TAU, STEEPEST) * ratio(third, TAU, STEEPEST);
        sum = sum + product.min(product.splat(f32::MAX)).ln();
    }
    sum * 0.5 - pooled_penalty(tables)
}

/// An upper bound on what the pooled table gives back. The margin covers its rough logarithm and reciprocal.
#[inline(always)]
fn pooled_penalty<L: Lanes, const N: usize>(tables: &Tables<L, N>) -> L {
    (ratio(tables.totals, STEEPEST, TAU).rough_ln() + (L::ROUGH_LN_ERROR + L::ROUGHNESS)) * 0.5
}

/// A lower bound on what cells of these sizes take. Each takes least with equal classes: ½ ln[(2/π) (n + 3/2)].
#[inline(always)]
fn rough_penalty<L: Lanes, const N: usize>(sizes: &[L; N]) -> L {
    let mut sum = sizes[0].constant(N as f64 * FRAC_2_PI.ln());
    for &[first, second, third] in sizes.as_chunks().0 {
        sum = sum + ((first + 1.5) * (second + 1.5) * (third + 1.5)).rough_ln();
    }
    sum * 0.5
}

/// (n+1)² s(n) / (s(a) s(u)), with these slopes for s above and below the line.
#[inline(always)]
fn ratio<L: Lanes>([u, a]: [L; 2], above: f64, below: f64) -> L {
    let one = u.splat(1.0);
    let slope = u.constant(below);
    let next = u + a + 1.0;
    let numerator = next * next * next.mul_add(u.constant(above), u.constant(1.0 - above));
    numerator * (u.mul_add(slope, one) * a.mul_add(slope, one)).rough_recip()
}
