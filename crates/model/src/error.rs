//! Why a model could not be fitted.

use runtime::Progress;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("too few samples have every covariate for the trait to vary, and {emptiest} is absent most")]
    TooFewComplete { emptiest: String },
    #[error(
        "the covariates make {terms} terms, and the limit is {most} or a fifth of the {samples} samples that have them all"
    )]
    TooManyTerms { terms: usize, most: usize, samples: usize },
    #[error("the covariates tell every sample's trait, so the trait may be among them")]
    TraitIsCovariate,
    #[error("interrupted")]
    Interrupted,
}

/// Fails if the user has asked for the work to stop.
pub(crate) fn proceed(progress: &dyn Progress) -> Result<()> {
    if progress.interrupted() { Err(Error::Interrupted) } else { Ok(()) }
}
