//! What is asked of a combination beyond its scores: regressions on its cells and covariates, effect sizes, other
//! scales, corrections for many tests, and FHSA-SED's modified G-test.

mod additive;
mod design;
mod estimate;
mod groups;
mod modified_g;
mod multiple;
mod regression;
mod scale;
mod symmetric;

pub use additive::additive_g;
pub use design::{Design, Effects};
pub use estimate::{Estimate, cell_log_odds_ratios};
pub use groups::Groups;
pub use modified_g::modified_g;
pub use multiple::{false_discovery, family_wise};
pub use regression::Regression;
pub use scale::interaction_on_scale;
pub use symmetric::{Symmetric, dot};
