//! A contingency table in, a score or test out. No I/O, no threads.
//!
//! [`Score`] lists the scores. Their exact values are computed in `f64` with `libm`, so that every machine gives the
//! same bits.

mod association;
mod bisection;
mod chi_square;
mod contrasts;
mod f_test;
mod hardy_weinberg;
pub mod inference;
mod interaction;
mod linkage;
pub mod logistic;
pub mod logs;
mod ranks;
mod real;
mod scores;
pub mod screen;
mod screens;
mod sums;
mod table;
mod tabulated;

pub use association::{association, single_locus};
pub use bisection::first_where;
pub use chi_square::{NegLog10P, Test};
pub use f_test::FTest;
pub use hardy_weinberg::{HardyWeinberg, inbreeding};
pub use interaction::{interaction, interaction_and_product, overfit, product};
pub use linkage::r2;
pub use ranks::normal_ranks;
pub use real::Real;
pub use scores::{Column, Score, TraitKind, Tuning};
pub use screens::Screens;
pub use sums::{CellSums, Sums};
pub use table::{MAX_ORDER, Table, cell_count};
pub use tabulated::Tabulated;
