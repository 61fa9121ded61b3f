//! `bdeu`: the log marginal likelihood of the trait, with a prior of fixed total weight spread evenly over the cells.

use super::{Formula, Tuning};
use crate::{
    Real, Table,
    screen::{Bound, Lanes, Sieve},
    table::{on_reals, totals},
};

pub(super) struct Bdeu;

impl Formula for Bdeu {
    type Table = Table;

    const NAME: &str = "bdeu";
    const COLUMNS: &[&str] = &["bdeu", "bdeu_gain"];
    const SCREEN_COST: [f64; 4] = [1.0; 4];

    fn key(table: &Table, tuning: &Tuning) -> Option<f64> {
        Some(on_reals!(table, cells => bdeu(cells, tuning.bdeu_sample_size))[1])
    }

    fn values(table: &Table, tuning: &Tuning) -> Vec<Option<f64>> {
        on_reals!(table, cells => bdeu(cells, tuning.bdeu_sample_size)).map(Some).into()
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        let size = sieve.tuning().bdeu_sample_size;
        // Terms as large as n ln n cancel, and each cell takes six values of a series that is good to 3e-5.
        let margin = (sieve.tables.samples() + size) * 3e-5 + 5e-4 * N as f64;
        Bound::on_key(bdeu(&sieve.tables.cells, size)[1] + margin)
    }
}

/// BDeu with this equivalent sample size, and its gain over the pooled table.
#[inline(always)]
fn bdeu<R: Real>(cells: &[[R; 2]], sample_size: f64) -> [R; 2] {
    let score = log_marginal(cells, sample_size);
    [score, score - log_marginal(&[totals(cells)], sample_size)]
}

#[inline(always)]
fn log_marginal<R: Real>(cells: &[[R; 2]], sample_size: f64) -> R {
    let zero = cells[0][0].constant(0.0);
    let weight = sample_size / cells.len() as f64;
    let empty = ln_beta([zero; 2], weight);
    let mut sum = zero;
    for &cell in cells {
        sum = sum + (ln_beta(cell, weight) - empty);
    }
    sum
}

#[inline(always)]
fn ln_beta<R: Real>([u, a]: [R; 2], weight: f64) -> R {
    (u + weight / 2.0).ln_gamma() + (a + weight / 2.0).ln_gamma() - (u + a + weight).ln_gamma()
}
