//! `je`: the entropy of the cells among cases, in nats. Lower is better.

use super::{Formula, Tuning};
use crate::{
    Real, Table,
    screen::{Bound, Lanes, Sieve},
    table::{on_reals, order_of, totals},
};

pub(super) struct Je;

impl Formula for Je {
    type Table = Table;

    const NAME: &str = "je";
    const COLUMNS: &[&str] = &["je"];
    const SCREEN_COST: [f64; 4] = [0.09; 4];

    fn key(table: &Table, tuning: &Tuning) -> Option<f64> {
        Self::key_of(&Self::values(table, tuning), tuning)
    }

    fn values(table: &Table, _: &Tuning) -> Vec<Option<f64>> {
        vec![(table.totals()[1] > 0).then(|| on_reals!(table, cells => entropy(cells)))]
    }

    fn key_of(values: &[Option<f64>], _: &Tuning) -> Option<f64> {
        values[0].map(|entropy| 0.0 - entropy)
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        // The margin covers the error of the logarithms, in an entropy that grows with the order.
        Bound::on_key(entropy(&sieve.tables.cells) * -1.0 + L::LN_ERROR * 2.0 * order_of(N) as f64)
    }
}

#[inline(always)]
fn entropy<R: Real>(cells: &[[R; 2]]) -> R {
    let per_case = totals(cells)[1].per_count();
    let mut sum = per_case.constant(0.0);
    for &[_, a] in cells {
        sum = sum - (a * per_case).x_ln_x();
    }
    sum.at_least(0.0)
}
