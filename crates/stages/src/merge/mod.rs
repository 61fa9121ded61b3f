//! The merge stage: joins the shards of a search, or of its permutations, into the table that one run would have written.

mod merger;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Instant,
};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Candidates, Kind, Output, Permutations, Reader, Table};

pub use self::merger::Merger;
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
    let table = reader.first(usize::MAX)?;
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
        let (readers, needs) = open_some(left, merger.rows() as u64, context)?;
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
