//! `js`: the Jensen-Shannon divergence between the cells of cases and of controls, in bits.

use std::f64::consts::LN_2;

use super::{Formula, Tuning};
use crate::{
    Real, Table,
    screen::{Bound, Lanes, Sieve},
    table::{on_reals, order_of, totals},
};

pub(super) struct Js;

impl Formula for Js {
    type Table = Table;

    const NAME: &str = "js";
    const COLUMNS: &[&str] = &["js"];
    const SCREEN_COST: [f64; 4] = [0.4; 4];

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        (!table.totals().contains(&0)).then(|| on_reals!(table, cells => divergence(cells)))
    }

    fn values(table: &Table, tuning: &Tuning) -> Vec<Option<f64>> {
        vec![Self::key(table, tuning)]
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        // The margin covers the error of the logarithms, in entropies that grow with the order.
        Bound::on_key(divergence(&sieve.tables.cells) + L::LN_ERROR * 2.0 * order_of(N) as f64)
    }
}

#[inline(always)]
fn divergence<R: Real>(cells: &[[R; 2]]) -> R {
    let [controls, cases] = totals(cells);
    let per_control = controls.per_count();
    let per_case = cases.per_count();
    let mut sum = cases.constant(0.0);
    for &[u, a] in cells {
        let q = u * per_control;
        let p = a * per_case;
        sum = sum + (p.x_ln_x() + q.x_ln_x() - ((p + q) * 0.5).x_ln_x() * 2.0);
    }
    (sum * (0.5 / LN_2)).at_least(0.0)
}
