//! `k2`, of Cooper and Herskovits: minus the log marginal likelihood of the trait, with a flat prior on each cell's risk.

use std::f64::consts::TAU;

use super::{Formula, Tuning};
use crate::{
    Table,
    logs::ln_factorial,
    screen::{Lanes, Sieve, Tables, apart, deviance},
};

/// e² − 1, rounded up.
const STEEPEST: f64 = 6.3891;

pub(super) struct K2;

impl Formula for K2 {
    type Table = Table;

    const NAME: &str = "k2";
    const COLUMNS: &[&str] = &["k2", "k2_gain"];
    const SCREEN_COST: [f64; 4] = [0.09; 4];

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        Some(k2(table)[1])
    }

    fn values(table: &Table, _: &Tuning) -> Vec<Option<f64>> {
        k2(table).map(Some).into()
    }

    #[inline(always)]
    fn screen<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Option<()> {
        let tables = sieve.tables;
        sieve.keep(sieve.g * 0.5 - penalty::<L, N, false>(tables), sieve.cutoff)?;
        let close = apart!(sieve.g, deviance::of_association(tables) * 0.5 - penalty::<L, N, true>(tables));
        sieve.keep(close, sieve.cutoff)
    }
}

/// K2, and its gain over the pooled table.
fn k2(table: &Table) -> [f64; 2] {
    let cell = |&[u, a]: &[u32; 2]| ln_factorial(u + a + 1) - ln_factorial(u) - ln_factorial(a);
    let k2: f64 = table.cells().iter().map(cell).sum();
    [k2, cell(&table.totals()) - k2]
}

/// A lower bound on G/2 less K2's gain: by real logarithms if `CLOSE`, and otherwise by rough ones.
///
/// Write x! = (x/e)^x √s(x). Each cell then takes ½ ln[(n+1)² s(n) / (s(a) s(u))] from the gain, and the pooled table
/// gives the same back. By Stirling, s(x) lies between 2πx + 1 and (e² − 1) x + 1.
#[inline(always)]
fn penalty<L: Lanes, const N: usize, const CLOSE: bool>(tables: &Tables<L, N>) -> L {
    let pooled = ratio(tables.totals, STEEPEST, TAU);
    // The margin covers the pooled table's rough logarithm, and the rough reciprocal in every ratio.
    let mut sum = pooled.constant(-L::ROUGH_LN_ERROR - L::ROUGHNESS * (N + 1) as f64) - pooled.rough_ln();
    for &[first, second, third] in tables.cells.as_chunks::<3>().0 {
        // Capping a product that overflows only lowers the bound.
        let ratios = [ratio(first, TAU, STEEPEST), ratio(second, TAU, STEEPEST), ratio(third, TAU, STEEPEST)];
        let product = (ratios[0] * ratios[1] * ratios[2]).min(sum.splat(1e37));
        sum = sum + if CLOSE { product.ln() } else { product.rough_ln() };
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
