//! `interaction`: the test of the highest-order term.

use super::{Formula, Tuning, test_key, test_values};
use crate::{
    Table, interaction,
    screen::{Bound, Lanes, Sieve, boxes::least_interaction_df, deviance},
    table::order_of,
};

pub(super) struct Interaction;

impl Formula for Interaction {
    type Table = Table;

    const NAME: &str = "interaction";
    const COLUMNS: &[&str] = &["interaction_g", "interaction_df", "interaction_neglog10p"];
    const SCREEN_COST: [f64; 4] = [0.14, 0.18, 0.3, 0.6];
    const TESTS_INTERACTION: bool = true;

    fn key(table: &Table, _: &Tuning) -> Option<f64> {
        test_key(interaction(table))
    }

    fn values(table: &Table, _: &Tuning) -> Vec<Option<f64>> {
        test_values(interaction(table))
    }

    fn most_df(order: usize) -> usize {
        1 << order
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        let df = least_interaction_df(&sieve.tables.sizes());
        Bound { value: deviance::of_interaction(sieve, sieve.critical(df, Self::most_df(order_of(N)))), df: Some(df) }
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        let g = sieve.unexplained_g();
        // Few pairs reach even the limit on one df, so the others' df are not needed.
        if N == 9 && g.reaching(sieve.critical_on_one_df()) == 0 {
            sieve.live = 0;
            return;
        }
        let df = least_interaction_df(&sieve.classes().sizes);
        sieve.keep(g, sieve.critical(df, Self::most_df(order_of(N))));
    }
}
