//! The merge stage: joins the shards of a search, or of its permutations, into the table that one run would have written.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Instant,
};

use genotypes::VariantIndex;
use rayon::prelude::*;
use schemars::JsonSchema;
use search::Shortlist;
use serde::{Deserialize, Serialize};
use tables::{Candidates, Kind, Output, Permutations, Reader, Table};

use crate::{
    Context, Error, Forecast, Paths, Result, Summary,
    budget::{CANDIDATE, Needs},
    score::{self, Scoring},
    units::{bytes, counted},
    verdicts,
};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The table of every shard, in any order
    #[arg(required = true)]
    pub parts: Vec<PathBuf>,
    /// The table to write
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
    let started = Instant::now();
    options.paths().guard()?;
    let (first, others) = options.parts.split_first().ok_or_else(|| Error::usage("no shard is given"))?;
    if !context.dry_run {
        Output::check(&options.out)?;
    }
    let reader = Reader::open(first)?;
    let is_tested = reader.head.metadata.as_ref().is_some_and(|metadata| metadata.kind == Kind::Results);
    let mut memory = Needs::of_rows(reader.rows() * if is_tested { 3 * reader.row_bytes() } else { CANDIDATE });
    memory.reserve(context).map_err(|error| if is_tested { error } else { too_many_rows(options, context) })?;
    let forecast = |needs: Needs| Forecast { seconds: 1.3 * started.elapsed().as_secs_f64(), memory: needs.total() };
    let table = Table::read(first)?;
    if is_tested {
        let mut summary = join_permutations(&table, options, context)?;
        summary.extend(if context.dry_run { forecast(memory).summary(context) } else { Summary::default() });
        return Ok(summary);
    }
    let part = Candidates::from_table(&table)?;
    drop(table);
    let unknown = || Error::file(first, "has options or a score that this release lacks; score it again");
    let scoring: Scoring = part.metadata.recorded("score").ok_or_else(unknown)?;
    let mut merger = Merger::new(first, part, &scoring)?;
    context.progress.start("Merging", Some(others.len() as u64));
    // A few parts at a time, so that the memory does not grow with their number.
    let mut left = others;
    while !left.is_empty() {
        let (readers, needs) = open_some(left, merger.merged.rows.len() as u64, context)?;
        if readers.is_empty() {
            return Err(too_many_rows(options, context));
        }
        let paths = left.split_off(..readers.len()).unwrap_or_default();
        memory = std::cmp::max_by_key(memory, needs, Needs::total);
        let read = |reader: Reader| Candidates::from_table(&reader.first(usize::MAX)?);
        for (path, part) in paths.iter().zip(readers.into_par_iter().map(read).collect::<Vec<_>>()) {
            merger.add(path, part?)?;
        }
        context.progress.advance(paths.len() as u64);
        context.proceed()?;
    }
    let merged = merger.finish()?;
    context.progress.finish();

    let shards = counted(options.parts.len(), "shard");
    let mut summary = Summary::default();
    summary.count("shards", options.parts.len());
    if context.dry_run {
        summary
            .say(format!("Would merge {shards} and write {}", options.out.display()))
            .extend(forecast(memory).summary(context));
        return Ok(summary);
    }
    merged.write(&options.out)?;
    summary.extend(score::summarise(&merged, merged.rows.len())).extend(score::best(&merged));
    summary.say(format!("Wrote {} from {shards}", options.out.display()));
    Ok(summary)
}

/// Opens as many of the first parts as fit in memory beside the rows that are `held`.
fn open_some(paths: &[PathBuf], mut held: u64, context: &Context) -> Result<(Vec<Reader>, Needs)> {
    let paths = &paths[..paths.len().min(2 * context.threads())];
    let mut readers = Vec::new();
    for reader in paths.par_iter().map(|path| Reader::open(path)).collect::<Vec<_>>() {
        let reader = reader?;
        if Needs::of_rows((held + reader.rows()) * CANDIDATE).reserve(context).is_err() {
            break;
        }
        held += reader.rows();
        readers.push(reader);
    }
    Ok((readers, Needs::of_rows(held * CANDIDATE)))
}

/// How many rows stay is not known until the end, so this asks for room for all.
fn too_many_rows(options: &Options, context: &Context) -> Error {
    let rows: u64 = options.parts.iter().filter_map(|path| Some(Reader::open(path).ok()?.rows())).sum();
    let [allowed, enough] = [context.memory, Needs::of_rows(rows * CANDIDATE).total()].map(bytes);
    Error::input(format!(
        "the shards have more rows than the {allowed} of --memory can hold; raise it, to {enough} at most"
    ))
}

/// The shards of a test have the same rows, and differ in their permutations.
fn join_permutations(first: &Table, options: &Options, context: &Context) -> Result<Summary> {
    let mut seen = BTreeMap::new();
    let mut parts: Vec<Permutations> = Vec::new();
    let mut alpha = 0.0;
    for path in &options.parts {
        let testing = Reader::open(path)?.head.expect(&[Kind::Results])?.findings.test.clone().unwrap_or_default();
        let Some((part, shard)) = testing.permutations.and_then(|part| part.shard.map(|shard| (part, shard))) else {
            return Err(Error::file(path, "is no shard; merge joins the tables of score --shard, or of test --shard"));
        };
        if parts
            .first()
            .is_some_and(|other| other.digest != part.digest || other.shard.is_none_or(|of| of[1] != shard[1]))
        {
            let message = format!("is not of the same test as {}", first.path.display());
            return Err(Error::file(
                path,
                format!("{message}. Test every shard with the same command, seed and files"),
            ));
        }
        admit(&mut seen, shard, path)?;
        alpha = testing.alpha;
        parts.push(part);
    }
    check_complete(&seen, parts[0].shard.map_or(1, |shard| shard[1]))?;
    let joined = verdicts::join_permutations(first, &parts)?;
    let shards = counted(parts.len(), "shard");
    let mut summary = Summary::default();
    summary.count("shards", parts.len());
    if context.dry_run {
        summary.say(format!("Would merge {shards} and write {}", options.out.display()));
        return Ok(summary);
    }
    joined.write(&options.out)?;
    let all = joined.metadata.iter().flat_map(|metadata| &metadata.findings.test).flat_map(|of| &of.permutations);
    summary.lines.extend(all.map(|permutations| verdicts::of_permutations(permutations, alpha)));
    summary.say(format!("Wrote {} from {shards}", options.out.display()));
    Ok(summary)
}

/// Fails if the shard has been seen before.
fn admit(seen: &mut BTreeMap<u32, PathBuf>, [number, count]: [u32; 2], name: &Path) -> Result<()> {
    let Some(earlier) = seen.insert(number, name.to_owned()) else { return Ok(()) };
    Err(Error::file(name, format!("is shard {number}/{count}, and so is {}; give each shard once", earlier.display())))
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
    Err(Error::input(format!("the parts lack {number}: {}. Run each with --shard, and merge again", names.join(", "))))
}
