//! Why a model or a design cannot be simulated.

use std::ops::RangeBounds;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{what} is {value}, but must be {allowed}")]
    OutOfRange { what: &'static str, value: f64, allowed: &'static str },
    #[error("the table has {0} values, but must have one for each combination of genotypes: 3, 9, 27, 81 or 243")]
    TableSize(usize),
    #[error("{mafs} minor allele frequencies were given for {order} causal variants; give one, or one for each")]
    Frequencies { mafs: usize, order: usize },
    #[error("the penetrance table gives {0}; use values between 0 and 1")]
    OneClass(&'static str),
    #[error(
        "this model reaches a heritability of {reached:.3} at most, not {asked}; lower the heritability, or change the \
         minor allele frequency or the prevalence"
    )]
    Heritability { asked: f64, reached: f64 },
    #[error(
        "{causal} causal variants need {needed} variants or more (with LD, each lies in a block of its own); ask for more \
         variants"
    )]
    TooFewVariants { causal: usize, needed: usize },
}

/// Refuses a value outside `range`, NaN included. `allowed` is the range in words.
pub(crate) fn require(
    what: &'static str,
    value: f64,
    range: impl RangeBounds<f64>,
    allowed: &'static str,
) -> Result<(), Error> {
    range.contains(&value).then_some(()).ok_or(Error::OutOfRange { what, value, allowed })
}

pub(crate) fn require_maf(maf: f64) -> Result<(), Error> {
    require("a minor allele frequency", maf, 1e-6..=0.5, "from 0.000001 to 0.5")
}

pub(crate) fn require_odds_ratio(what: &'static str, ratio: f64) -> Result<(), Error> {
    require(what, ratio, 1e-3..=1e3, "from 0.001 to 1,000")
}

pub(crate) fn require_share(what: &'static str, value: f64) -> Result<(), Error> {
    require(what, value, f64::MIN_POSITIVE..1.0, "above 0 and below 1")
}
