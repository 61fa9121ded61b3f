//! Joins the candidates of a search's shards.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use genotypes::VariantIndex;
use search::Shortlist;
use tables::Candidates;

use super::{admit, check_complete};
use crate::{Error, Result, score::Scoring, units::counted};

/// The shards so far. Each comes with a name for messages.
pub struct Merger {
    merged: Candidates,
    shortlist: Shortlist,
    first: PathBuf,
    /// The name of each shard, by its number.
    seen: BTreeMap<u32, PathBuf>,
    /// The rows that the last sifting left.
    sifted: usize,
}

impl Merger {
    /// `scoring` is that of the search.
    pub fn new(name: &Path, part: Candidates, scoring: &Scoring) -> Result<Self> {
        let goal = scoring.goal(part.scores.clone(), part.searched().alpha, part.searched().combinations);
        if !part.scores.starts_with(&scoring.scores(part.metadata.samples.trait_kind())?) || goal.top == 0 {
            return Err(Error::file(name, "is not as score wrote it; score it again"));
        }
        Ok(Self {
            shortlist: Shortlist::new(goal),
            first: name.to_owned(),
            seen: BTreeMap::from([(shard_of(&part)[0], name.to_owned())]),
            sifted: part.rows.len(),
            merged: part,
        })
    }

    pub fn add(&mut self, name: &Path, mut part: Candidates) -> Result<()> {
        if let Some(difference) = difference(&part, &self.merged) {
            let message = format!("is not of the same search as {}: {difference}", self.first.display());
            return Err(Error::file(name, format!("{message}. Score every shard with the same command and files")));
        }
        admit(&mut self.seen, shard_of(&part), name)?;
        self.merged.rows.append(&mut part.rows);
        self.merged.variants.extend(part.variants);
        self.merged.metadata.members.extend(part.metadata.members);
        self.merged.metadata.searched.as_mut().expect("candidates come from a search").overflowed |=
            part.metadata.searched.is_some_and(|searched| searched.overflowed);
        if self.merged.rows.len() > 2 * self.sifted {
            self.sift();
        }
        Ok(())
    }

    /// The rows that it holds.
    pub fn rows(&self) -> usize {
        self.merged.rows.len()
    }

    pub fn finish(mut self) -> Result<Candidates> {
        check_complete(&self.seen, shard_of(&self.merged)[1])?;
        self.sift();
        let mut merged = self.merged;
        let members = merged.members();
        merged.metadata.members.retain(|&index, _| members.binary_search(&VariantIndex(index)).is_ok());
        if let Some(searched) = &mut merged.metadata.searched {
            searched.shard = None;
            searched.overflowed |= self.shortlist.is_overflowing();
        }
        Ok(merged)
    }

    fn sift(&mut self) {
        self.merged.rows = self.shortlist.merge(std::mem::take(&mut self.merged.rows));
        self.sifted = self.merged.rows.len();
    }
}

/// A whole search is the only shard of one.
fn shard_of(part: &Candidates) -> [u32; 2] {
    part.searched().shard.unwrap_or([1, 1])
}

/// What tells the search of a part from that of the others.
fn difference(part: &Candidates, others: &Candidates) -> Option<String> {
    let (ours, theirs) = (&part.metadata, &others.metadata);
    let count = |part| shard_of(part)[1];
    let is_moved = |(index, variant): (_, &genotypes::Variant)| {
        others.variants.get(index).is_some_and(|other| variant.conflicts_with(other))
    };
    Some(if ours.fingerprint != theirs.fingerprint {
        "their genotypes or traits differ".to_owned()
    } else if ours.program_version != theirs.program_version {
        format!("epistream {} wrote this one, and {} that one", ours.program_version, theirs.program_version)
    } else if ours.map.conflicts_with(&theirs.map) || part.variants.iter().any(is_moved) {
        "their variants have other IDs or positions".to_owned()
    } else if count(part) != count(others) {
        format!("this is one of {}, and that is one of {}", counted(count(part), "shard"), count(others))
    } else if part.searched().digest != others.searched().digest || part.scores != others.scores {
        let options = ours.options.get("score").and_then(|options| options.as_object()).into_iter().flatten();
        let differing = options.into_iter().find(|(key, value)| theirs.options["score"][key] != **value);
        let otherwise = "their variants, null models or --alpha differ";
        differing.map_or(otherwise.to_owned(), |(key, _)| format!("their --{key} differs"))
    } else {
        return None;
    })
}
