//! The filter stage: quality control and the single-locus test, a row per variant.

mod assess;
mod census;
mod pruning;

use std::{path::PathBuf, time::Instant};

use formats::Wanted;
use genotypes::{Cohort, Member};
use model::{Map, Outcome, Survey};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Assessment, GROUP_ROWS, Kind, Metadata, Pool, Variants, Writer};

pub(crate) use self::census::Census;
use self::{assess::Assessor, pruning::Pruner};
pub use self::{assess::SingleLocus, census::summarise};
use crate::{
    Context, Forecast, Genotypes, Input, Paths, Result, Summary,
    budget::{Needs, reading_bytes},
    forecast,
    options::{self, level, proportion},
};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Options {
    /// The variants table to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: Criteria,
    #[command(flatten)]
    #[serde(flatten)]
    pub input: Input,
}

/// What decides whether a variant is kept.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Filter")]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Criteria {
    /// Drop variants whose single-locus p-value is above this. Pure interactions have no single-locus effect
    #[arg(long, value_name = "P", value_parser = level)]
    pub max_p: Option<f64>,
    /// Drop variants whose minor allele frequency is below this
    #[arg(long, visible_alias = "maf", value_name = "F", value_parser = proportion)]
    pub min_maf: Option<f64>,
    /// Drop variants whose share of missing calls is above this
    #[arg(long, visible_alias = "geno", value_name = "F", value_parser = proportion)]
    pub max_missing: Option<f64>,
    /// Drop variants whose exact Hardy-Weinberg p-value, in controls or with a quantitative trait in all, is below this
    #[arg(long, value_name = "P", value_parser = level)]
    pub hwe: Option<f64>,
    /// Drop variants whose r² with a kept variant shortly before them is above this
    #[arg(long, value_name = "R2", value_parser = proportion)]
    pub prune_r2: Option<f64>,
    /// How many variants back --prune-r2 looks
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub prune_window: u32,
}

options::default_from_clap!(Criteria);

impl Options {
    pub fn paths(&self) -> Paths {
        Paths::default().reading_input(&self.input).writing_table(&self.out)
    }
}

/// Streams the genotypes and writes the variants table. Its memory does not grow with the number of variants.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let started = Instant::now();
    options.paths().guard()?;
    let genotypes = Genotypes::open(&options.input, &options.out, context)?;
    let needs = Needs::of(&genotypes, 0);
    needs.reserve(context)?;
    if context.dry_run {
        let opening = started.elapsed().as_secs_f64();
        let tabulate = |members: &[Member], rows: &[Assessment]| {
            Variants::batch(genotypes.kind(), members, rows);
            Ok(())
        };
        let seconds =
            forecast::seconds_of(context, |trial| sift(&genotypes, &options.settings, trial, tabulate).map(drop))?;
        let forecast = Forecast { seconds: opening + seconds, memory: needs.most() + reading_bytes(context) };
        return Ok(genotypes.dry_run("filter", &options.out, forecast, context));
    }
    let mut writer = Writer::create(&options.out, Variants::batch(genotypes.kind(), &[], &[]).schema())?;
    let write = |members: &[Member], rows: &[Assessment]| {
        Ok(writer.write(&Variants::batch(genotypes.kind(), members, rows))?)
    };
    let metadata = sift(&genotypes, &options.settings, context, write)?;
    writer.finish(&metadata)?;
    let mut summary = summarise(&metadata);
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}

/// Hands every variant with its assessment to `sink`, a row group at a time. Returns the metadata of their table.
pub fn sift(
    genotypes: &Genotypes,
    settings: &Criteria,
    context: &Context,
    mut sink: impl FnMut(&[Member], &[Assessment]) -> Result<()> + Send,
) -> Result<Metadata> {
    let mut census = Census::default();
    let mut record = |members: &[Member], assessments: &[Assessment]| {
        members.iter().zip(assessments).for_each(|(member, assessment)| census.add(member, assessment.reason));
        sink(members, assessments)
    };
    let assessor = Assessor::new(settings, genotypes);
    let mut pruner = Pruner::new(settings);
    if let Some(cohort) = genotypes.resident() {
        context.progress.start("Filtering variants", Some(genotypes.variants_of(cohort).len() as u64));
        for members in genotypes.variants_of(cohort).chunks(GROUP_ROWS) {
            let mut assessments = assessor.assess(members, Some(cohort));
            pruner.iter_mut().for_each(|pruner| pruner.prune(cohort, members, &mut assessments));
            record(members, &assessments)?;
            context.progress.advance(members.len() as u64);
            context.proceed()?;
        }
        context.progress.finish();
    } else {
        let (mut members, mut assessments) = (Vec::new(), Vec::new());
        genotypes.pass(Wanted::All, context, |mut counted| {
            let calls = assessor.single_locus.needs_calls().then(|| counted.cohort());
            let mut fresh = assessor.assess(&counted.members, calls.as_ref());
            pruner.iter_mut().for_each(|pruner| pruner.prune_block(&counted, genotypes.sizes(), &mut fresh));
            members.append(&mut counted.members);
            assessments.append(&mut fresh);
            if members.len() >= GROUP_ROWS {
                record(&members, &assessments)?;
                members.clear();
                assessments.clear();
            }
            Ok(())
        })?;
        record(&members, &assessments)?;
    }
    let mut metadata = Metadata { kind: Kind::Variants, ..census.metadata(genotypes)? };
    metadata.record("filter", settings);
    Ok(metadata)
}

/// The variants that the filter keeps, the map of all, and the metadata of their table.
pub fn select(genotypes: &Genotypes, settings: &Criteria, context: &Context) -> Result<(Pool, Map, Metadata)> {
    let mut pool = Pool { max_p: settings.max_p, ..Pool::default() };
    let mut survey = Survey::default();
    let metadata = sift(genotypes, settings, context, |members, assessments| {
        for (member, row) in members.iter().zip(assessments) {
            pool.add(member.index, row.reason);
            survey.add(member, row.neglog10p, genotypes.selection().tells_sex(&member.variant));
        }
        Ok(())
    })?;
    Ok((pool, survey.finish(), metadata))
}

/// The map of every variant, and the metadata of a stage that has seen them all and filtered none.
pub fn survey(genotypes: &Genotypes, context: &Context) -> Result<(Map, Metadata)> {
    let (_, map, mut metadata) = select(genotypes, &Criteria::default(), context)?;
    metadata.options.remove("filter");
    Ok((map, metadata))
}

/// What `pool` would have been under another trait, whose `cohort` holds all of [`Pool::unfiltered`].
pub fn reselect(cohort: &Cohort, outcome: &Outcome, pool: &Pool) -> Pool {
    let Some(max_p) = pool.max_p else { return pool.clone() };
    let single_locus = SingleLocus::new(outcome);
    let passes = |&index: &_| assess::passes(single_locus.test(cohort.member(index), Some(cohort)).neglog10p, max_p);
    let (kept, above_max_p) = pool.unfiltered().into_par_iter().partition(passes);
    Pool { kept, above_max_p, max_p: pool.max_p }
}
