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
mod lr;
mod mi;

use std::{fmt, str::FromStr};

use crate::{
    Table, Test,
    screen::{Lanes, Sieve},
};

/// All that the program knows of a score.
pub(crate) trait Formula {
    /// What `--score` takes.
    const NAME: &str;
    /// Its columns in the candidates table.
    const COLUMNS: &[&str];
    /// The nanoseconds that its screen takes for each cell of a combination, at each order from 2.
    const SCREEN_COST: [f64; 4];

    /// What it ranks a table with samples by; higher is better. `None` keeps the table off its list.
    fn key(table: &Table, tuning: &Tuning) -> Option<f64>;

    /// One value for each column, of a table with samples.
    fn values(table: &Table, tuning: &Tuning) -> Vec<Option<f64>>;

    /// The key, from the values.
    fn key_of(values: &[Option<f64>], _: &Tuning) -> Option<f64> {
        values[values.len() - 1]
    }

    /// The most degrees of freedom, where the key is a p-value.
    fn most_df(_order: usize) -> usize {
        0
    }

    /// Drops the lanes whose key cannot reach the cut-off. To drop none is correct, and slow.
    fn screen<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Option<()>;
}

/// Declares [`Score`], and `with_formula!(score, F => body)`, which evaluates the body with that score's type as `F`.
macro_rules! scores {
    ($($variant:ident => $formula:ty,)*) => {
        /// A way to rank combinations.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Score {
            $($variant,)*
        }

        impl Score {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        macro_rules! with_formula {
            ($score:expr, $alias:ident => $body:expr) => {
                match $score {
                    $(Score::$variant => {
                        type $alias = $formula;
                        $body
                    })*
                }
            };
        }
    };
}

scores! {
    Interaction => interaction::Interaction,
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
    pub const DEFAULT: &[Self] = &[Self::Interaction, Self::K2, Self::Gini, Self::HsicCr];

    /// The name that `--score` takes.
    pub fn name(self) -> &'static str {
        with_formula!(self, F => F::NAME)
    }

    pub fn columns(self) -> impl ExactSizeIterator<Item = Column> {
        with_formula!(self, F => F::COLUMNS).iter().map(|&name| Column { name, integer: name.ends_with("_df") })
    }

    pub fn rank_column(self) -> String {
        format!("{}_rank", self.name().replace('-', "_"))
    }

    /// One value for each column, `None` where it does not exist. The table has order 2 or more.
    pub fn values(self, table: &Table, tuning: &Tuning) -> Vec<Option<f64>> {
        match table.samples() {
            0 => vec![None; self.columns().len()],
            _ => with_formula!(self, F => F::values(table, tuning)),
        }
    }

    /// What the score ranks a table by; higher is better. `None` keeps the table off the score's list.
    pub fn key(self, table: &Table, tuning: &Tuning) -> Option<f64> {
        (table.samples() > 0).then(|| with_formula!(self, F => F::key(table, tuning)))?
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

    #[inline(always)]
    pub(crate) fn screen<L: Lanes, const N: usize>(self, sieve: &mut Sieve<L, N>) -> Option<()> {
        with_formula!(self, F => F::screen(sieve))
    }
}

/// The columns of a test: its G, its df and its p-value.
fn test_values(test: Test) -> Vec<Option<f64>> {
    vec![Some(test.g), Some(f64::from(test.df)), test_key(test)]
}

fn test_key(test: Test) -> Option<f64> {
    test.neglog10p().map(|p| p.0)
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Score {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|score| score.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|score| score.name()).collect();
            format!("there is no score `{text}`; choose from {}", names.join(", "))
        })
    }
}
