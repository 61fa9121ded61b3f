//! The test stage: tests each candidate against the null model, and calls it an interaction only once it has survived
//! everything that could fake one.

mod list;
mod matching;
mod options;
mod origin;
mod permutations;
mod replication;
mod sample;
mod summary;
mod tester;
mod warnings;

use tables::{Output, Table};

pub use self::{
    options::{AssociationTest, Judging, Options},
    summary::summarise,
    tester::Tester,
};
pub(crate) use self::{permutations::join as join_permutations, summary::of_permutations};
use crate::{
    Checkpoint, Context, Error, Genotypes, Paths, Result, Summary, filter,
    fit::{self, Fitter},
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
}

/// Tests the candidates and writes the results table.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    let genotypes = options.open(context)?;
    if context.dry_run {
        Fitter::new(&options.model, &genotypes, context)?;
        let count = counted(origin::read(options, &genotypes, context)?.candidates.rows.len(), "candidate");
        let mut summary = summarise_samples(&genotypes.metadata());
        summary.say(format!("Would test {count} and write {}", options.out.display()));
        return Ok(summary);
    }
    Output::check(&options.out)?;
    let checkpoint = Checkpoint::beside(&options.out, &options.checkpoints);
    let (results, mut summary) = analyse(genotypes, options, checkpoint.as_ref(), context)?;
    results.write(&options.out)?;
    checkpoint.into_iter().for_each(Checkpoint::remove);
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}

/// Fits the null model and tests the candidates. It holds only the variants that it needs.
pub fn analyse(
    mut genotypes: Genotypes,
    options: &Options,
    checkpoint: Option<&Checkpoint>,
    context: &Context,
) -> Result<(Table, Summary)> {
    genotypes.hold_if_sequential(context)?;
    let fitter = Fitter::new(&options.model, &genotypes, context)?;
    let mut summary = summarise_samples(&genotypes.metadata());
    let mut offered = origin::read(options, &genotypes, context)?;
    let (map, seen) = filter::survey(&genotypes, context)?;
    let fitted = fitter.finish(&genotypes, map, &seen, context)?;
    offered.confirm(&options.candidates, &seen, &fitted, &genotypes, context)?;
    let tester = Tester { shard: options.shard, checkpoint, ..Tester::new(&options.settings, &genotypes) };
    let results = tester.test(offered, fitted, context)?;
    summary.extend(fit::summarise(&results.testing().fit, genotypes.kind())).extend(summarise(&results));
    Ok((results.table(), summary))
}
