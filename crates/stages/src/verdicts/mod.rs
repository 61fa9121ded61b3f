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

use tables::Output;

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
}

/// Tests the candidates and writes the results table. It holds only the variants that it needs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    options.settings.check(&options.model)?;
    if options.shard.is_some() && options.settings.permutations == 0 {
        return Err(Error::usage("--shard divides the permutations; give --permutations too"));
    }
    let mut genotypes = Genotypes::open(&options.input, &options.out, context)?;
    options.settings.check_trait(genotypes.kind())?;
    if !context.dry_run {
        Output::check(&options.out)?;
        genotypes.hold_if_sequential(context)?;
    }
    let fitter = Fitter::new(&options.model, &genotypes, context)?;
    let mut summary = summarise_samples(&genotypes.metadata());
    let mut offered = origin::read(options, &genotypes, context)?;
    if context.dry_run {
        let count = counted(offered.candidates.rows.len(), "candidate");
        summary.say(format!("Would test {count} and write {}", options.out.display()));
        return Ok(summary);
    }

    let (map, seen) = filter::survey(&genotypes, context)?;
    let fitted = fitter.finish(&genotypes, map, &seen, context)?;
    offered.confirm(&options.candidates, &seen, &fitted, &genotypes, context)?;
    let checkpoint = Checkpoint::beside(&options.out, &options.checkpoints);
    let tester =
        Tester { shard: options.shard, checkpoint: checkpoint.as_ref(), ..Tester::new(&options.settings, &genotypes) };
    let results = tester.test(offered, fitted, context)?;
    results.table().write(&options.out)?;
    checkpoint.into_iter().for_each(Checkpoint::remove);
    summary.extend(fit::summarise(&results.testing().fit, genotypes.kind())).extend(summarise(&results));
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}
