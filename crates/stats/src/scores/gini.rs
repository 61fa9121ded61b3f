//! `gini`: Gini's impurity, (2/m) Σ a u / n. It is ranked by Pearson's X², which does not shrink with m.

use super::{Formula, Tuning};
use crate::{
    Table,
    association::pearson,
    screen::{Bound, Lanes, Sieve},
};

pub(super) struct Gini;

impl Formula for Gini {
    type Table = Table;

    const NAME: &str = "gini";
    const COLUMNS: &[&str] = &["gini", "chi2"];
    const SCREEN_COST: [f64; 4] = [0.05; 4];

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        let totals = table.totals();
        (!totals.contains(&0)).then(|| pearson(table.cells(), totals))
    }

    fn values(table: &Table, tuning: &Tuning) -> Vec<Option<f64>> {
        let impurity = |&[u, a]: &[u32; 2]| f64::from(a) * f64::from(u) / f64::from((u + a).max(1));
        let gini = 2.0 * table.cells().iter().map(impurity).sum::<f64>() / f64::from(table.samples());
        vec![Some(gini), Self::key(table, tuning)]
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        Bound::on_key(sieve.pearson())
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        sieve.keep(sieve.pearson(), sieve.cutoff());
    }
}
