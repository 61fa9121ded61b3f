//! What is asked of a search, and whether its options go together.

use super::{Scoring, Shard};
use crate::{Error, Result};

/// What is asked of a search, apart from its variants.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub scoring: &'a Scoring,
    /// With this, every significant interaction is kept.
    pub alpha: Option<f64>,
    pub shard: Option<Shard>,
    /// Whether only the best of each test given the null model is wanted, as in a permutation.
    pub is_for_maxima: bool,
}

impl<'a> Request<'a> {
    /// The whole search, for the best of each score alone.
    pub fn of(scoring: &'a Scoring) -> Self {
        Self { scoring, alpha: None, shard: None, is_for_maxima: false }
    }

    /// Fails on options that do not go together, before any file is read.
    pub fn check(&self, has_partners: bool, has_exposures: bool) -> Result<()> {
        let settings = self.scoring;
        let fault = match settings.heuristic() {
            _ if !(2..=stats::MAX_ORDER).contains(&settings.order) => "--order is from 2 to 5",
            _ if settings.top == 0 => "--top is 1 or more",
            None if settings.evaluations.is_some() => {
                "--evaluations is the budget of a heuristic; choose one with --search"
            }
            _ if has_partners && has_exposures => {
                "--env takes the place of --with; choose the variants with --variants"
            }
            Some(_) if has_exposures => "--env needs the exhaustive search; leave out --search",
            Some(_) if has_partners => {
                "--with needs the exhaustive search; leave out --search, or give --variants alone"
            }
            Some(_) if self.shard.is_some() => "only the exhaustive search has shards; leave out --search or --shard",
            _ => return Ok(()),
        };
        Err(Error::usage(fault))
    }
}
