//! What a checkpoint holds of an exhaustive search.

use std::sync::OnceLock;

use genotypes::{Class, Cohort, VariantIndex};
use rayon::prelude::*;
use search::{Combination, Shortlist, Units};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Checkpoint, Result};

#[derive(Serialize, Deserialize)]
struct State {
    next_unit: u128,
    /// The members of one combination after another. Their scores are computed again, so that nothing is trusted but
    /// which are still in the running.
    members: Vec<u32>,
}

pub struct Resumable<'a> {
    pub checkpoint: &'a Checkpoint,
    /// The search's own digest.
    pub search: &'a str,
    pub order: usize,
    pub cohort: &'a Cohort,
    pub units: &'a Units,
    pub digest: OnceLock<String>,
}

impl Resumable<'_> {
    /// Fills the shortlist from the saved state of this same search, if there is one, and returns the units left.
    pub fn restore(&self, shortlist: &Shortlist) -> Option<Units> {
        let state: State = self.checkpoint.load(|| self.digest().to_owned())?;
        let is_valid = |members: &[u32]| {
            members.len() == self.order
                && members.is_sorted_by(|a, b| a < b)
                && members.iter().all(|&index| self.cohort.contains(VariantIndex(index)))
        };
        let is_usable = (self.units.start..=self.units.end).contains(&state.next_unit)
            && state.members.chunks(self.order).all(is_valid);
        is_usable.then(|| {
            state.members.par_chunks(self.order).for_each(|members| {
                shortlist.measure(self.cohort, Combination::new(members.iter().copied().map(VariantIndex)));
            });
            state.next_unit..self.units.end
        })
    }

    pub fn save(&self, left: &Units, shortlist: &Shortlist) -> Result<()> {
        let combinations = shortlist.combinations();
        let members = combinations.iter().flat_map(Combination::members).map(|index| index.0).collect();
        self.checkpoint.save(self.digest(), &State { next_unit: left.start, members })
    }

    fn digest(&self) -> &str {
        self.digest.get_or_init(|| format!("{} {:?} {:016x}", self.search, self.units, calls_digest(self.cohort)))
    }
}

/// A fingerprint sees only each variant's counts; resumed work must have the very same calls.
pub(crate) fn calls_digest(cohort: &Cohort) -> u64 {
    let of_variant = |index: VariantIndex| {
        let planes = Class::BOTH.map(|class| cohort.calls(index).planes(class));
        let planes = planes.iter().flat_map(|planes| [planes.low, planes.high]);
        planes.fold(index.0.into(), |hash, plane| xxh3_64_with_seed(bytemuck::cast_slice(plane), hash))
    };
    cohort.members().par_iter().map(|member| of_variant(member.index)).reduce(|| 0, u64::wrapping_add)
}
