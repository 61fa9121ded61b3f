//! What the test stage asks of a combination beyond its table: logistic tests given covariates or a third variant,
//! odds ratios, the false discovery rate, and FHSA-SED's modified G-test.

mod additive;
mod covariates;
mod design;
mod groups;
mod modified_g;
mod multiple;
mod odds;
mod regression;
mod symmetric;
#[cfg(test)]
mod tests;
mod third;

pub use additive::additive_g;
pub use covariates::{Covariates, UNCALLED};
pub use modified_g::modified_g;
pub use multiple::{false_discovery, family_wise};
pub use odds::{OddsRatio, cell_odds_ratios};
pub use regression::Regression;
pub use third::Conditioner;

/// The levels of a third variant as a factor. A missing call is one, so that no sample is lost to it.
pub const LEVELS: usize = 4;
