//! `lr`: G over the cells that hold more than one sample.

use super::{Formula, Tuning};
use crate::{
    Table,
    association::log_likelihood,
    screen::{Bound, Lanes, Sieve, deviance},
};

pub(super) struct Lr;

impl Formula for Lr {
    type Table = Table;

    const NAME: &str = "lr";
    const COLUMNS: &[&str] = &["lr"];
    const SCREEN_COST: [f64; 4] = [0.07; 4];

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        let ln_shares = table.totals().map(|class| libm::log(f64::from(class.max(1)) / f64::from(table.samples())));
        let term =
            |&[u, a]: &[u32; 2]| log_likelihood([u, a]) - f64::from(u) * ln_shares[0] - f64::from(a) * ln_shares[1];
        Some((2.0 * table.cells().iter().filter(|[u, a]| u + a > 1).map(term).sum::<f64>()).max(0.0))
    }

    fn values(table: &Table, tuning: &Tuning) -> Vec<Option<f64>> {
        vec![Self::key(table, tuning)]
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        Bound::on_key(deviance::of_association(sieve.tables))
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        sieve.keep(sieve.g(), sieve.cutoff());
    }
}
