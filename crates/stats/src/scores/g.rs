//! `g`: the test of association.

use super::{Formula, Tuning, test_key, test_values};
use crate::{
    Table, association,
    screen::{Bound, Lanes, Sieve, boxes::association_df, deviance},
    table::cell_count,
};

pub(super) struct G;

impl Formula for G {
    type Table = Table;

    const NAME: &str = "g";
    const COLUMNS: &[&str] = &["assoc_g", "assoc_df", "assoc_neglog10p"];
    const SCREEN_COST: [f64; 4] = [0.1; 4];

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        test_key(association(table))
    }

    fn values(table: &Table, _: &Tuning) -> Vec<Option<f64>> {
        test_values(association(table))
    }

    fn most_df(order: usize) -> usize {
        cell_count(order) - 1
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        Bound { value: deviance::of_association(sieve.tables), df: Some(association_df(&sieve.tables.sizes())) }
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        let classes = sieve.classes();
        let g = classes.statistic;
        let df = association_df(&classes.sizes);
        sieve.keep(g, sieve.critical(df, N - 1));
    }
}
