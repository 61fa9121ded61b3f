//! Samples and what is known of them: their IDs, traits and covariates, and how files are joined on them.

mod covariates;
mod list;
mod matching;
pub(crate) mod names;
mod numbers;
mod phenotype;
mod ranks;
mod roster;
mod table;
mod terms;

pub use covariates::{Covariate, CovariateValues, Covariates};
pub use list::IdList;
pub(crate) use matching::label;
pub(crate) use names::is_id_name;
pub use numbers::{MissingValues, spell_measurement};
pub use phenotype::{Phenotype, TraitType, lack_of_variation};
pub use ranks::normal_ranks;
pub(crate) use roster::{Field, Roster};
pub use terms::{Encoded, Fit, MOST_TERMS, Term};
