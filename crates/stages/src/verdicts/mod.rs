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

use stats::MAX_ORDER;
use tables::{Kind, Output, Reader, Table, is_parquet};

pub use self::{
    options::{AssociationTest, Judging, Options},
    summary::summarise,
    tester::Tester,
};
use self::{
    origin::Offered,
    parts::{Parts, Tested, held_bytes},
};
pub(crate) use self::{parts::least_bytes, permutations::join as join_permutations, summary::of_permutations};
use crate::{
    Checkpoint, Context, Error, Genotypes, Paths, Result, Summary,
    budget::{MAPPED_VARIANT, Needs, SEARCHED_VARIANT},
    filter,
    fit::{self, Fitted, Fitter},
    input::summarise_samples,
    units::counted,
};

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

    /// What the stage needs and, where the candidates are to be tested in parts, those.
    fn plan(&self, genotypes: &Genotypes, context: &Context) -> Result<(Needs, Option<Parts>)> {
        let reader = is_parquet(&self.candidates).then(|| Reader::open(&self.candidates)).transpose()?;
        let metadata = reader.as_ref().and_then(|reader| reader.head.metadata.as_ref());
        let order = metadata.and_then(|metadata| metadata.searched.as_ref()).map_or(2, |searched| searched.order);
        let is_searched = metadata.is_some_and(|metadata| metadata.kind == Kind::Candidates);
        let needs = match self.settings.permutations {
            0 => Needs::of(genotypes, MAPPED_VARIANT),
            _ => Needs::of(genotypes, SEARCHED_VARIANT).with_search(order.clamp(2, MAX_ORDER), genotypes, 2),
        };
        let needs = needs.with_model(&self.model, genotypes, !self.settings.no_phantom_check, context);
        Ok(match reader {
            None => (needs.with_rows(list::most_bytes(&self.candidates)), None),
            Some(reader) if self.only_leads => (needs.with_rows(3 * reader.rows() * reader.row_bytes()), None),
            Some(reader) if is_searched => Parts::plan(needs, reader, order, context),
            Some(reader) => (needs.with_rows(held_bytes(order, reader.rows())), None),
        })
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
        return dry_run(genotypes, options, parts.map(|parts| parts.reader), &needs, started, context);
    }
    Output::check(&options.out)?;
    let checkpoint = Checkpoint::beside(&options.out, &options.checkpoints);
    let (tested, mut summary) = test(&mut genotypes, options, parts, checkpoint.as_ref(), within)?;
    tested.write(&options.out, within)?;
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
    let (tested, summary) = test(&mut genotypes, options, None, checkpoint, context)?;
    Ok((tested.held.table(), summary))
}

fn test(
    genotypes: &mut Genotypes,
    options: &Options,
    parts: Option<Parts>,
    checkpoint: Option<&Checkpoint>,
    context: &Context,
) -> Result<(Tested, Summary)> {
    let (offered, fitted) = prepare(genotypes, options, parts.as_ref().map(|parts| &parts.reader), context)?;
    let tester = Tester { shard: options.shard, checkpoint, ..Tester::new(&options.settings, genotypes) };
    let tested = tester.test_all(offered, parts, fitted, context)?;
    let mut summary = summarise_samples(&genotypes.metadata());
    summary.extend(fit::summarise(&tested.held.testing().fit, genotypes.kind())).extend(tested.summary());
    Ok((tested, summary))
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
    summary.extend(forecast.plus(spent, needs.most()).within(context).summary(context));
    Ok(summary)
}
