//! `mi`: the mutual information of the cell and the class, in nats.

use super::{Formula, Tuning};
use crate::{
    Table,
    association::g,
    screen::{Bound, Lanes, Sieve, deviance},
};

pub(super) struct Mi;

impl Formula for Mi {
    type Table = Table;

    const NAME: &str = "mi";
    const COLUMNS: &[&str] = &["mi"];
    const SCREEN_COST: [f64; 4] = [0.07; 4];

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        Some(g(table.cells(), table.totals()) / (2.0 * f64::from(table.samples())))
    }

    fn values(table: &Table, tuning: &Tuning) -> Vec<Option<f64>> {
        vec![Self::key(table, tuning)]
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        Bound::on_key(deviance::of_association(sieve.tables) / (sieve.tables.samples() * 2.0))
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        sieve.keep(sieve.g(), sieve.cutoff() * sieve.tables.samples() * 2.0);
    }
}
