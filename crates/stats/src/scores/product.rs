//! `product`: the 1-df test of the product of the members' allele counts.

use super::{Formula, Tuning, test_key, test_values};
use crate::{
    Table, product,
    screen::{Bound, Lanes, Sieve, deviance},
};

pub(super) struct Product;

impl Formula for Product {
    type Table = Table;

    const NAME: &str = "product";
    const COLUMNS: &[&str] = &["product_g", "product_df", "product_neglog10p"];
    const SCREEN_COST: [f64; 4] = [0.08, 0.5, 1.0, 2.0];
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
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        let limit = sieve.critical_on_one_df();
        Bound { value: deviance::of_product(sieve, limit), df: Some(limit.splat(1.0)) }
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        let g = sieve.unexplained_g();
        sieve.keep(g, sieve.critical_on_one_df());
    }
}
