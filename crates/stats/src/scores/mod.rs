//! The list of scores. Each is a [`Formula`] in a file of its own.

mod bayes;
mod bdeu;
mod g;
mod gini;
mod hsic;
mod interaction;
mod je;
mod js;
mod k2;
mod least_squares;
mod lr;
mod mi;
mod names;
mod product;

pub use names::TraitKind;

use crate::{
    Tabulated, Test,
    screen::{Bound, Lanes, Sieve, apart},
    tabulated::TableKind,
};

/// All that the program knows of a score.
pub(crate) trait Formula {
    type Table: TableKind;

    /// What `--score` takes.
    const NAME: &str;
    /// Its columns in the candidates table.
    const COLUMNS: &[&str];
    /// The nanoseconds that its screen takes for each cell of a combination, at each order from 2.
    const SCREEN_COST: [f64; 4];
    const TESTS_INTERACTION: bool = false;

    /// What it ranks a table with samples by; higher is better. `None` keeps the table off its list.
    fn key(table: &Self::Table, tuning: &Tuning) -> Option<f64>;

    /// One value for each column, of a table with samples.
    fn values(table: &Self::Table, tuning: &Tuning) -> Vec<Option<f64>>;

    /// The key, from the values.
    fn key_of(values: &[Option<f64>], _: &Tuning) -> Option<f64> {
        values[values.len() - 1]
    }

    /// The most degrees of freedom, where the key is a p-value.
    fn most_df(_order: usize) -> usize {
        0
    }

    /// A close bound on each lane's key. An infinite one is correct, and slow.
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L>;

    /// Drops most lanes whose key cannot reach the cut-off, where there is a cheaper way than by the close bound.
    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        let bound = bound_apart::<Self, L, N>(sieve);
        sieve.keep_bounded(bound);
    }
}

/// [`Formula::bound`], compiled once for all its callers.
#[inline(always)]
fn bound_apart<F: Formula + ?Sized, L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
    apart!(sieve.tables.squares, F::bound(sieve))
}

/// Declares [`Score`], and `with_formula!(score, F => body)`, which evaluates the body with that score's type as `F`.
macro_rules! scores {
    ($($(#[$doc:meta])* $group:ident { $($variant:ident => $formula:ty,)* })*) => {
        /// A way to rank combinations.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Score {
            $($($variant,)*)*
        }

        impl Score {
            $($(#[$doc])* pub const $group: &[Self] = &[$(Self::$variant),*];)*
        }

        macro_rules! with_formula {
            ($score:expr, $alias:ident => $body:expr) => {
                match $score {
                    $($(Score::$variant => {
                        type $alias = $formula;
                        $body
                    })*)*
                }
            };
        }
    };
}

scores! {
    /// All scores of classes.
    ALL {
        Interaction => interaction::Interaction,
        Product => product::Product,
        K2 => k2::K2,
        Gini => gini::Gini,
        HsicCr => hsic::HsicCr,
        G => g::G,
        Mi => mi::Mi,
        Lr => lr::Lr,
        Js => js::Js,
        Bdeu => bdeu::Bdeu,
        Je => je::Je,
        Bayes => bayes::Bayes,
    }
    /// Those of a quantitative trait.
    QUANTITATIVE {
        InteractionF => least_squares::Interaction,
        ProductF => least_squares::Product,
        AssociationF => least_squares::Association,
    }
    /// Those of the residuals of a case-control trait.
    RESIDUAL {
        Residual => least_squares::Residual,
        ResidualProduct => least_squares::ResidualProduct,
    }
}

/// What a user can change about the scores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// Whether scores that reward dependence between members are guarded against linkage disequilibrium.
    pub ld_guard: bool,
    /// BDeu's equivalent sample size, above 0.
    pub bdeu_sample_size: f64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { ld_guard: true, bdeu_sample_size: 1.0 }
    }
}

/// One of a score's output columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: &'static str,
    /// Whether its values are whole numbers.
    pub integer: bool,
}

impl Score {
    /// The name that `--score` takes.
    pub fn name(self) -> &'static str {
        with_formula!(self, F => F::NAME)
    }

    pub fn columns(self) -> impl ExactSizeIterator<Item = Column> {
        with_formula!(self, F => F::COLUMNS).iter().map(|&name| Column { name, integer: name.ends_with("_df") })
    }

    /// Whether it is a formula of a response's [`Sums`](crate::Sums), and not of a table of classes.
    pub fn needs_response(self) -> bool {
        with_formula!(self, F => <F as Formula>::Table::IS_OF_RESPONSE)
    }

    /// Whether its key is the p-value of an interaction, so that its list grows to hold all that are significant.
    pub fn tests_interaction(self) -> bool {
        with_formula!(self, F => F::TESTS_INTERACTION)
    }

    /// One value for each column, `None` where it does not exist. Panics without the score's kind of table, which has
    /// order 2 or more.
    pub fn values(self, tables: &dyn Tabulated, tuning: &Tuning) -> Vec<Option<f64>> {
        let values = with_formula!(self, F => TableKind::of(tables).map(|table| F::values(table, tuning)));
        values.unwrap_or_else(|| vec![None; self.columns().len()])
    }

    /// What the score ranks a combination by; higher is better. `None` keeps it off the score's list.
    pub fn key(self, tables: &dyn Tabulated, tuning: &Tuning) -> Option<f64> {
        with_formula!(self, F => F::key(TableKind::of(tables)?, tuning))
    }

    /// [`Score::key`], from the values of the score's columns.
    pub fn key_of(self, values: &[Option<f64>], tuning: &Tuning) -> Option<f64> {
        with_formula!(self, F => F::key_of(values, tuning))
    }

    /// The nanoseconds that its screen takes for each cell of a combination.
    pub fn screen_cost(self, order: usize) -> f64 {
        with_formula!(self, F => F::SCREEN_COST)[order - 2]
    }

    pub(crate) fn most_df(self, order: usize) -> usize {
        with_formula!(self, F => F::most_df(order))
    }

    /// Sifts each vector of a tray, and returns the lanes that pass in any.
    pub(crate) fn sift<L: Lanes, const N: usize>(self, tray: &mut Sieve<L, N>, passed: &mut [u32]) -> u32 {
        with_formula!(self, F => apart!(tray.tables.squares, {
            let mut any = 0;
            for (at, passed) in passed.iter_mut().enumerate() {
                let mut sieve = tray.of_vector(at);
                F::sift(&mut sieve);
                *passed = sieve.live;
                any |= sieve.live;
            }
            any
        }))
    }

    pub(crate) fn bound<L: Lanes, const N: usize>(self, sieve: &mut Sieve<L, N>) -> Bound<L> {
        with_formula!(self, F => bound_apart::<F, L, N>(sieve))
    }
}

/// The columns of a test: its G, its df and its p-value.
fn test_values(test: Test) -> Vec<Option<f64>> {
    vec![Some(test.g), Some(f64::from(test.df)), test_key(test)]
}

fn test_key(test: Test) -> Option<f64> {
    test.neglog10p().map(|p| p.0)
}
