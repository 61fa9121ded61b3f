//! A search's state in a hidden file beside its output, from which the same command goes on.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use genotypes::{Class, Cohort, VariantIndex};
use rayon::prelude::*;
use search::{Combination, Shortlist, Units};
use serde::{Deserialize, Serialize};
use tables::Output;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Checkpoints;
use crate::Result;

#[derive(Serialize, Deserialize)]
struct State {
    /// Of the program's version, the options, the shard and every call. Any other search starts afresh.
    digest: String,
    next_unit: u128,
    /// Their scores are computed again, so that nothing is trusted but which combinations are still in the running.
    combinations: Vec<Vec<u32>>,
}

pub struct Checkpoint {
    path: PathBuf,
    pub interval: Duration,
    calls: OnceLock<u64>,
}

impl Checkpoint {
    /// `None` where the options turn checkpoints off.
    pub fn beside(out: &Path, options: &Checkpoints) -> Option<Self> {
        let interval = Duration::from_secs_f64(options.checkpoint_every);
        (!interval.is_zero()).then(|| Self {
            path: tables::hidden_beside(out, "checkpoint"),
            interval,
            calls: OnceLock::new(),
        })
    }

    /// Fills the shortlist from the saved state of this same search, if there is one, and returns the units left.
    pub fn restore(&self, search: &str, cohort: &Cohort, units: &Units, shortlist: &Shortlist) -> Option<Units> {
        let state: State = serde_json::from_slice(&fs::read(&self.path).ok()?).ok()?;
        let valid = |members: &Vec<u32>| {
            (2..=stats::MAX_ORDER).contains(&members.len())
                && members.is_sorted_by(|a, b| a < b)
                && members.iter().all(|&index| cohort.contains(VariantIndex(index)))
        };
        let usable = state.digest == self.digest(search, cohort, units)
            && (units.start..=units.end).contains(&state.next_unit)
            && state.combinations.iter().all(valid);
        usable.then(|| {
            state.combinations.par_iter().for_each(|members| {
                let combination = Combination::new(members.iter().copied().map(VariantIndex));
                shortlist.offer(combination, &search::count(cohort, &combination));
            });
            state.next_unit..units.end
        })
    }

    pub fn save(
        &self,
        search: &str,
        cohort: &Cohort,
        units: &Units,
        left: &Units,
        shortlist: &Shortlist,
    ) -> Result<()> {
        let indices = |combination: Combination| combination.members().iter().map(|index| index.0).collect();
        let combinations = shortlist.ranks().into_keys().map(indices).collect();
        let state = State { digest: self.digest(search, cohort, units), next_unit: left.start, combinations };
        Ok(Output::write(&self.path, serde_json::to_vec(&state).expect("the state is plain data"))?)
    }

    /// For when the output is in place. A file left behind would do no harm.
    pub fn remove(self) {
        let _ = fs::remove_file(&self.path);
        Output::sweep(&self.path);
    }

    /// A fingerprint sees only each variant's counts; a resumed search must have the very same calls.
    fn digest(&self, search: &str, cohort: &Cohort, units: &Units) -> String {
        let of_variant = |index: VariantIndex| {
            let planes = Class::BOTH.map(|class| cohort.calls(index).planes(class));
            let planes = planes.iter().flat_map(|planes| [planes.low, planes.high]);
            planes.fold(index.0.into(), |hash, plane| xxh3_64_with_seed(bytemuck::cast_slice(plane), hash))
        };
        let all = || cohort.members().par_iter().map(|member| of_variant(member.index)).reduce(|| 0, u64::wrapping_add);
        format!("{search} {units:?} {:016x}", self.calls.get_or_init(all))
    }
}
