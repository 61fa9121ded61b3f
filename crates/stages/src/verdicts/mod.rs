//! The test stage: tests each candidate, and calls it an interaction only once it has survived the usual causes of a
//! false one.

mod adjustment;
mod clump;
mod components;
mod confounders;
mod judge;
mod list;
mod map;
mod null;
mod options;
mod origin;
mod permutations;
mod phantom;
mod replication;
mod sample;
mod summary;

use rayon::prelude::*;
use stats::inference::Covariates;
use tables::{Candidates, Output, results::Results};

use self::{adjustment::Adjustment, permutations::Search, replication::Replication};
pub use self::{
    options::{AssociationTest, Judging, Options},
    summary::summarise,
};
use crate::{
    Context, Error, Genotypes, Paths, Result, Summary,
    input::{distinct, summarise_samples},
    score::Scoring,
    units::counted,
};

impl Options {
    pub fn paths(&self) -> Paths {
        let paths = Paths::default().reading_input(&self.input).reading(&self.settings.covar);
        paths.reading_tables([&self.candidates]).writing_table(&self.out)
    }
}

fn thinned<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    let count = items.len().min(most);
    (0..count).map(|i| items[i * items.len() / count]).collect()
}

/// The combinations in the random sample for the QQ plot: where a test is quick, and where it is not.
const SAMPLE_SIZES: [usize; 2] = [5000, 1000];

/// Tests the candidates and writes the results table. It reads only the variants that it needs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    let genotypes = Genotypes::open(&options.input, &options.out)?;
    let tester = Tester::new(&options.settings, &genotypes)?;
    if !context.dry_run {
        Output::check(&options.out)?;
    }
    let mut summary = summarise_samples(&genotypes.metadata());
    let (candidates, replication) = origin::read(options, &genotypes, context)?;
    if context.dry_run {
        let (count, out) = (counted(candidates.rows.len(), "candidate"), options.out.display());
        summary.say(format!("Would test {count} and write {out}"));
        return Ok(summary);
    }
    let scoring = Scoring::stored(&candidates.metadata);
    let results = tester.test(candidates, &scoring, replication.as_ref(), context)?;
    results.table().write(&options.out)?;
    summary.extend(summarise(&results));
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}

/// The stage with its options checked and its covariates read, which `scan` does before it searches.
pub struct Tester<'a> {
    settings: &'a Judging,
    genotypes: &'a Genotypes,
    adjustment: Option<Adjustment>,
}

impl<'a> Tester<'a> {
    pub fn new(settings: &'a Judging, genotypes: &'a Genotypes) -> Result<Self> {
        if settings.covar.is_some() && settings.assoc_test == AssociationTest::ModifiedG {
            return Err(Error::usage("--assoc-test modified-g takes no covariates; leave out one of it and --covar"));
        }
        Ok(Self { settings, genotypes, adjustment: Adjustment::read(settings, genotypes)? })
    }

    /// Tests candidates that came from these genotypes, by a search with this `scoring`.
    pub fn judge(&self, candidates: Candidates, scoring: &Scoring, context: &Context) -> Result<Results> {
        self.test(candidates, scoring, None, context)
    }

    fn test(
        &self,
        mut candidates: Candidates,
        scoring: &Scoring,
        replication: Option<&Replication>,
        context: &Context,
    ) -> Result<Results> {
        let searched = candidates.searched();
        let size = SAMPLE_SIZES[usize::from(searched.order > 3 || self.adjustment.is_some())];
        let sample = sample::draw(searched, size, context.seed);
        let combinations = candidates.rows.iter().map(|row| &row.combination);
        let members = combinations.clone().chain(&sample).flat_map(|combination| combination.members());
        let cohort = self.genotypes.load_each(members.copied(), context)?;
        let (mut rows, mut testing) = self.give_verdicts(&cohort, combinations.copied(), searched, context)?;
        testing.qq = self.calibration(&cohort, sample, context)?;
        if self.settings.permutations > 0 && !rows.is_empty() {
            let search = if replication.is_some() { Search::List } else { Search::Space };
            testing.permutations = Some(self.permute(&candidates, scoring, search, &mut rows, context)?);
        }
        if let Some(replication) = replication {
            rows.iter_mut().for_each(|row| replication.orient(row));
            testing.not_found = Some(replication.not_found.clone());
        }

        testing.notes = self.notes().to_vec();
        candidates.metadata.record("test", self.settings);
        // A list has the alleles of its own cohort, and a table of candidates has the map as it was.
        if replication.is_none() {
            candidates
                .variants
                .iter_mut()
                .for_each(|(&index, variant)| *variant = cohort.member(index).variant.clone());
        }
        Ok(Results::new(candidates, rows, testing))
    }

    fn notes(&self) -> &[String] {
        self.adjustment.as_ref().map_or(&[], |adjustment| &adjustment.notes)
    }

    fn covariates(&self) -> Option<&Covariates> {
        self.adjustment.as_ref().map(|adjustment| &adjustment.covariates)
    }
}

/// Works through the items in parallel, with progress, until the user interrupts.
fn each<T: Send, U: Send>(
    task: &str,
    items: &mut [T],
    context: &Context,
    work: impl Fn(&mut T) -> U + Sync,
) -> Result<Vec<U>> {
    const CHUNK: usize = 16;
    context.progress.start(task, Some(items.len() as u64));
    let chunks = items.par_chunks_mut(CHUNK).map(|chunk| {
        let done: Result<Vec<U>> = chunk.iter_mut().map(|item| context.proceed().map(|()| work(item))).collect();
        context.progress.advance(chunk.len() as u64);
        done
    });
    let chunks: Result<Vec<Vec<U>>> = chunks.collect();
    context.progress.finish();
    Ok(chunks?.into_iter().flatten().collect())
}
