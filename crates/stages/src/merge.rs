//! The merge stage: joins the shards of a search into the table that the whole search would have written.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use genotypes::VariantIndex;
use rayon::prelude::*;
use schemars::JsonSchema;
use search::Shortlist;
use serde::{Deserialize, Serialize};
use tables::{Candidates, Output};

use crate::{
    Context, Error, Paths, Result, Summary,
    score::{self, Scoring},
    units::counted,
};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The table of every shard, in any order
    #[arg(required = true)]
    pub parts: Vec<PathBuf>,
    /// The candidates table to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
}

impl Options {
    pub fn paths(&self) -> Paths {
        Paths::default().reading_tables(&self.parts).writing_table(&self.out)
    }
}

/// Refuses a shard that is missing, repeated or of another search.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    let (first, others) = options.parts.split_first().ok_or_else(|| Error::usage("no shard is given"))?;
    if !context.dry_run {
        Output::check(&options.out)?;
    }
    let part = Candidates::read(first)?;
    let scoring = Scoring::stored(&part.metadata);
    let mut merger = Merger::new(first, part, &scoring)?;
    // A few parts at a time, so that the memory does not grow with their number.
    for paths in others.chunks(8 * context.threads()) {
        let parts: Vec<_> = paths.par_iter().map(|path| Candidates::read(path)).collect();
        for (path, part) in paths.iter().zip(parts) {
            merger.add(path, part?)?;
        }
        context.proceed()?;
    }
    let merged = merger.finish()?;

    let shards = counted(options.parts.len(), "shard");
    let mut summary = Summary::default();
    summary.count("shards", options.parts.len());
    if context.dry_run {
        summary.say(format!("Would merge {shards} and write {}", options.out.display()));
        return Ok(summary);
    }
    merged.write(&options.out)?;
    summary.extend(score::summarise(&merged)).extend(score::best(&merged));
    summary.say(format!("Wrote {} from {shards}", options.out.display()));
    Ok(summary)
}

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
        let goal = scoring.goal(part.searched().alpha, part.searched().combinations);
        if goal.scores != part.scores || goal.top == 0 {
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
        let [number, count] = shard_of(&part);
        if let Some(earlier) = self.seen.insert(number, name.to_owned()) {
            let repeat = format!("is shard {number}/{count}, and so is {}", earlier.display());
            return Err(Error::file(name, format!("{repeat}; give each shard once")));
        }
        self.merged.rows.append(&mut part.rows);
        self.merged.variants.extend(part.variants);
        self.merged.metadata.members.extend(part.metadata.members);
        self.merged.metadata.searched.as_mut().expect("candidates come from a search").overflowed |=
            part.metadata.searched.is_some_and(|searched| searched.overflowed);
        if self.merged.rows.len() > 8 * self.sifted {
            self.sift();
        }
        Ok(())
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

fn check_complete(seen: &BTreeMap<u32, PathBuf>, count: u32) -> Result<()> {
    const NAMED: usize = 10;
    let mut missing = (1..=count).filter(|number| !seen.contains_key(number));
    let mut names: Vec<String> = missing.by_ref().take(NAMED).map(|number| format!("{number}/{count}")).collect();
    if names.is_empty() {
        return Ok(());
    }
    names.extend(missing.next().map(|_| "…".to_owned()));
    let number = counted((count as usize).saturating_sub(seen.len()), "shard");
    Err(Error::input(format!(
        "the parts lack {number}: {}. Score each with --shard, and merge again",
        names.join(", ")
    )))
}
