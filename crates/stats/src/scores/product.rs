//! `product`: the 1-df test of the product of the members' allele counts.

use super::{Formula, Tuning, test_key, test_values};
use crate::{
    Table, product,
    screen::{Lanes, Sieve, apart, lower_order},
};

pub(super) struct Product;

impl Formula for Product {
    type Table = Table;

    const NAME: &str = "product";
    const COLUMNS: &[&str] = &["product_g", "product_df", "product_neglog10p"];
    const SCREEN_COST: [f64; 4] = [0.12, 0.3, 0.96, 1.92];
    const TESTS_INTERACTION: bool = true;

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        test_key(product(table))
    }

    fn values(table: &Table, _: &Tuning) -> Vec<Option<f64>> {
        test_values(product(table))
    }

    fn most_df(_: usize) -> usize {
        1
    }

    #[inline(always)]
    fn screen<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Option<()> {
        let limit = sieve.critical_on_one_df();
        sieve.keep(sieve.g, limit)?;
        sieve.live = apart!(limit, lower_order::still_reaching(sieve.tables, limit, sieve.live));
        Some(())
    }
}
