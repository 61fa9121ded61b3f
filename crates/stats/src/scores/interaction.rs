//! `interaction`: the test of the highest-order term.

use super::{Formula, Tuning, test_key, test_values};
use crate::{
    Table, interaction,
    screen::{Lanes, Sieve, apart, lower_order},
    table::order_of,
};

pub(super) struct Interaction;

impl Formula for Interaction {
    type Table = Table;

    const NAME: &str = "interaction";
    const COLUMNS: &[&str] = &["interaction_g", "interaction_df", "interaction_neglog10p"];
    const SCREEN_COST: [f64; 4] = [0.12, 0.3, 0.96, 1.92];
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
    fn screen<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Option<()> {
        let tables = sieve.tables;
        let g = sieve.g;
        sieve.keep(g, sieve.critical_on_one_df())?;
        let limit = sieve.critical(lower_order::least_interaction_df(&tables.cells));
        sieve.keep(g, limit)?;
        // What fewer members explain is no interaction. Above order 3 that leaves too much to be worth it.
        for member in (0..if N <= 27 { order_of(N) } else { 0 }).rev() {
            sieve.keep(g - sieve.chords.least_without(&tables.cells, member), limit)?;
        }
        sieve.live = apart!(g, lower_order::still_reaching(tables, limit, sieve.live));
        Some(())
    }
}
