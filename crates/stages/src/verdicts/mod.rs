//! The test stage: tests each candidate against the null model, and calls it an interaction only once it has survived
//! everything that could fake one.

mod forecast;
mod list;
mod matching;
mod options;
mod origin;
mod parts;
mod permutations;
mod replication;
mod sample;
mod summary;
mod tester;
mod warnings;

use std::time::Instant;

use tables::{Kind, Output, Reader, Results, Table, is_parquet};

pub use self::{
    options::{AssociationTest, Judging, Options},
    summary::summarise,
    tester::Tester,
};
use self::{origin::Offered, parts::Finished};
pub(crate) use self::{permutations::join as join_permutations, summary::of_permutations};
use crate::{
    Checkpoint, Context, Error, Genotypes, Paths, Result, Summary,
    budget::{MAPPED_VARIANT, Needs, SEARCHED_VARIANT, tested_row},
    filter,
    fit::{self, Fitted, Fitter},
    input::summarise_samples,
    units::counted,
};

/// What is held of a row that waits in a file: its p-value and its q-value.
const WAITING_ROW: u64 = 32;

impl Options {
    pub fn paths(&self) -> Paths {
        let paths = self.model.paths(Paths::default().reading_input(&self.input));
        paths.reading_tables([&self.candidates]).writing_table(&self.out)
    }

    /// Checks the options, and opens the genotypes.
    pub fn open(&self, context: &Context) -> Result<Genotypes> {
        self.settings.check(&self.model)?;
        if self.shard.is_some() && self.settings.permutations == 0 {
            return Err(Error::usage("--shard divides the permutations; give --permutations too"));
        }
        let mut genotypes = Genotypes::open(&self.input, &self.out, context)?;
        self.settings.check_trait(genotypes.kind())?;
        genotypes.expose(&self.model.covariates, context).map(|()| genotypes)
    }

    /// What the stage needs and, where the candidates are to be tested in parts, their table and the memory for rows.
    fn plan(&self, genotypes: &Genotypes, context: &Context) -> Result<(Needs, Option<(Reader, u64)>)> {
        let per_variant = if self.settings.permutations > 0 { SEARCHED_VARIANT } else { MAPPED_VARIANT };
        let needs = Needs::of(genotypes, per_variant);
        let needs = needs.with_model(&self.model, genotypes, !self.settings.no_phantom_check, context);
        if !is_parquet(&self.candidates) {
            return Ok((needs, None));
        }
        let reader = Reader::open(&self.candidates)?;
        let metadata = reader.head.metadata.clone().unwrap_or_default();
        let each = tested_row(metadata.searched.map_or(2, |searched| searched.order));
        let each = if self.only_leads { 3 * reader.row_bytes() } else { each };
        let whole = needs.clone().with_rows([reader.rows(), 0], each);
        let is_small = whole.total() <= context.memory || reader.rows() <= parts::FEWEST_HELD;
        if is_small || self.only_leads || metadata.kind != Kind::Candidates {
            return Ok((whole, None));
        }
        let needs = needs.with_rows([reader.rows(), 0], WAITING_ROW).with_rows([1, 0], reader.streaming_bytes());
        let rows = (context.memory.saturating_sub(needs.total()) * 2 / 3 / each).max(parts::FEWEST_HELD);
        Ok((needs.with_rows([rows, 0], each), Some((reader, rows * each))))
    }
}

/// Tests the candidates and writes the results table.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let started = Instant::now();
    options.paths().guard()?;
    let mut genotypes = options.open(context)?;
    let (needs, parts) = options.plan(&genotypes, context)?;
    let within = &needs.reserve(context)?;
    if context.dry_run {
        return dry_run(genotypes, options, parts.map(|parts| parts.0), &needs, started, context);
    }
    Output::check(&options.out)?;
    let checkpoint = Checkpoint::beside(&options.out, &options.checkpoints);
    let (results, finished, mut summary) = test(&mut genotypes, options, parts, checkpoint.as_ref(), within)?;
    match finished {
        Some(finished) => finished.write(&results, &options.out, within)?,
        None => context.during("Writing the results", || results.table().write(&options.out))?,
    }
    checkpoint.into_iter().for_each(Checkpoint::remove);
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}

/// Fits the null model and tests the candidates, all in memory. Of the genotypes it holds only those that it needs.
pub fn analyse(
    mut genotypes: Genotypes,
    options: &Options,
    checkpoint: Option<&Checkpoint>,
    context: &Context,
) -> Result<(Table, Summary)> {
    let (results, _, summary) = test(&mut genotypes, options, None, checkpoint, context)?;
    Ok((results.table(), summary))
}

fn test(
    genotypes: &mut Genotypes,
    options: &Options,
    parts: Option<(Reader, u64)>,
    checkpoint: Option<&Checkpoint>,
    context: &Context,
) -> Result<(Results, Option<Finished>, Summary)> {
    let (mut offered, mut fitted) = prepare(genotypes, options, parts.as_ref().map(|parts| &parts.0), context)?;
    let tester = Tester { shard: options.shard, checkpoint, ..Tester::new(&options.settings, genotypes) };
    let mut finished = None;
    if let Some((reader, room)) = parts {
        let (held, others) = tester.set_aside(&reader, options, &mut fitted, room, context)?;
        let map = offered.candidates.metadata.map;
        offered = origin::of_own_search(held, options)?;
        offered.candidates.metadata.map = map;
        offered.set_aside = reader.rows() - offered.candidates.rows.len() as u64;
        finished = Some(others);
    }
    let results = tester.test(offered, fitted, context)?;
    let mut summary = summarise_samples(&genotypes.metadata());
    summary.extend(fit::summarise(&results.testing().fit, genotypes.kind()));
    summary.extend(summarise(&results, finished.as_ref().map(|finished| finished.verdicts).unwrap_or_default()));
    Ok((results, finished, summary))
}

/// Reads the candidates, or of a table that is to be tested in `parts` none of the rows, and fits the null model.
fn prepare(
    genotypes: &mut Genotypes,
    options: &Options,
    parts: Option<&Reader>,
    context: &Context,
) -> Result<(Offered, Fitted)> {
    genotypes.hold_if_sequential(context)?;
    let fitter = Fitter::new(&options.model, genotypes, context)?;
    let mut offered = match parts {
        Some(reader) => origin::of_table(reader.head.clone(), options, genotypes, context)?,
        None => origin::read(options, genotypes, context)?,
    };
    let (map, seen) = filter::survey(genotypes, context)?;
    let fitted = fitter.finish(genotypes, map, &seen, context)?;
    offered.candidates.metadata.map = seen.map;
    context
        .during("Confirming the candidates", || offered.confirm(&options.candidates, &fitted, genotypes, context))?;
    Ok((offered, fitted))
}

fn dry_run(
    mut genotypes: Genotypes,
    options: &Options,
    parts: Option<Reader>,
    needs: &Needs,
    started: Instant,
    context: &Context,
) -> Result<Summary> {
    let within = &needs.reserve(context)?;
    let (offered, fitted) = prepare(&mut genotypes, options, parts.as_ref(), within)?;
    let spent = started.elapsed().as_secs_f64();
    let rows = parts.map_or(offered.candidates.rows.len() as u64, |reader| reader.rows());
    let tester = Tester { shard: options.shard, ..Tester::new(&options.settings, &genotypes) };
    let known = Vec::from_iter(offered.candidates.rows.iter().map(|row| row.combination));
    let scoring = offered.replication.is_none().then_some(&offered.scoring);
    let forecast = tester.forecast(offered.candidates.searched(), rows, &known, scoring, fitted, within)?;
    let mut summary = summarise_samples(&genotypes.metadata());
    summary.say(format!("Would test {} and write {}", counted(rows, "candidate"), options.out.display()));
    summary.extend(forecast.plus(spent, needs.most()).summary(context));
    Ok(summary)
}
