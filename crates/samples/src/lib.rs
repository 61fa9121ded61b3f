//! What is known of samples: their IDs, traits and covariates, and how files are joined on them.
//!
//! Such files are tables, so the readers of [`text`] and [`columnar`] tables are here. Genotype files use them too.

pub mod columnar;
mod covariates;
pub mod error;
pub mod file;
mod frame;
mod join;
mod list;
mod matching;
mod named;
pub mod natural;
mod numbers;
mod phenotype;
mod roster;
mod terms;
pub mod text;

pub use covariates::{Covariate, CovariateValues, Covariates};
pub use error::{Error, Result};
pub use frame::Frame;
pub use join::{Joined, read_roster};
pub use list::{listed_samples, listed_variants};
pub use matching::label;
pub use named::Named;
pub use numbers::{FEW_VALUES, MissingValues, spell_measurement};
pub use phenotype::{Phenotype, TraitOptions, TraitType, lack_of_variation};
pub use roster::{FAM_COLUMNS, Field, Roster, check_sample_count};
pub use terms::{Encoded, Fit, MOST_TERMS, Term};
pub use text::names;
