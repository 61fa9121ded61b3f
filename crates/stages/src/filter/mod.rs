//! The filter stage: quality control and the single-locus G-test, a row per variant.

mod assess;
mod pruning;
mod tally;

use std::path::{Path, PathBuf};

use formats::Wanted;
use genotypes::{Cohort, Member};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Assessment, Kind, Metadata, Pool, Reason, Variants, Writer};

pub use self::assess::single_locus;
pub(crate) use self::tally::{Tally, summarise};
use self::{assess::Assessor, pruning::Pruner};
use crate::{
    Context, Genotypes, Input, Result, Summary,
    input::Selection,
    options::{self, level, proportion},
};

/// The variants in a row group of the table, which is as many as the stage holds at a time.
const GROUP_ROWS: usize = 1 << 15;

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Options {
    /// The variants table to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    #[serde(flatten)]
    pub input: Input,
}

/// What decides whether a variant is kept.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Filter")]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Settings {
    /// Drop variants whose single-locus p-value is above this. Pure interactions have no single-locus effect
    #[arg(long, value_name = "P", value_parser = level)]
    pub max_p: Option<f64>,
    /// Drop variants whose minor allele frequency is below this
    #[arg(long, visible_alias = "maf", value_name = "F", value_parser = proportion)]
    pub min_maf: Option<f64>,
    /// Drop variants whose share of missing calls is above this
    #[arg(long, visible_alias = "geno", value_name = "F", value_parser = proportion)]
    pub max_missing: Option<f64>,
    /// Drop variants whose exact Hardy-Weinberg p-value in controls is below this
    #[arg(long, value_name = "P", value_parser = level)]
    pub hwe: Option<f64>,
    /// Drop variants whose r² with a kept variant shortly before them is above this
    #[arg(long, value_name = "R2", value_parser = proportion)]
    pub prune_r2: Option<f64>,
    /// How many variants back --prune-r2 looks
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub prune_window: u32,
}

options::default_from_clap!(Settings);

/// Streams the genotypes and writes the variants table. Its memory does not grow with the number of variants.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let genotypes = Genotypes::open(&options.input, &options.out)?;
    if context.dry_run {
        return Ok(genotypes.dry_run("filter", &options.out));
    }
    let metadata = sift(&genotypes, &options.settings, Some(&options.out), context, |_, _| {})?;
    let mut summary = summarise(&metadata);
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}

/// Shows `each` every variant with its fate, and writes the table to `out`. Returns the table's metadata.
pub(crate) fn sift(
    genotypes: &Genotypes,
    settings: &Settings,
    out: Option<&Path>,
    context: &Context,
    mut each: impl FnMut(&Member, Option<Reason>) + Send,
) -> Result<Metadata> {
    let mut writer = out.map(|out| Writer::create(out, Variants::batch(&[], &[]).schema())).transpose()?;
    let mut tally = Tally::default();
    let mut record = |members: &[Member], assessments: &[Assessment]| {
        for (member, assessment) in members.iter().zip(assessments) {
            tally.add(member, assessment.reason);
            each(member, assessment.reason);
        }
        writer.iter_mut().try_for_each(|writer| writer.write(&Variants::batch(members, assessments)))
    };
    let assessor = Assessor::new(settings, genotypes.selection(), genotypes.sizes());
    let mut pruner = Pruner::new(settings);
    if let Some(cohort) = genotypes.resident() {
        context.progress.start("Filtering variants", Some(cohort.members().len() as u64));
        for members in cohort.members().chunks(GROUP_ROWS) {
            let mut assessments = assessor.assess(members);
            pruner.iter_mut().for_each(|pruner| pruner.prune(cohort, members, &mut assessments));
            record(members, &assessments)?;
            context.progress.advance(members.len() as u64);
            context.proceed()?;
        }
        context.progress.finish();
    } else {
        let (mut members, mut assessments) = (Vec::new(), Vec::new());
        genotypes.pass(Wanted::All, context, |mut counted| {
            let mut fresh = assessor.assess(&counted.members);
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
    let mut metadata = Metadata { kind: Kind::Variants, ..tally.metadata(genotypes)? };
    metadata.record("filter", settings);
    writer.into_iter().try_for_each(|writer| writer.finish(&metadata))?;
    Ok(metadata)
}

/// The variants of a cohort in memory that the filter keeps.
pub fn select(cohort: &Cohort, settings: &Settings) -> Pool {
    let mut pool = Pool { max_p: settings.max_p, ..Pool::default() };
    let mut assessments = Assessor::new(settings, &Selection::default(), cohort.sizes()).assess(cohort.members());
    if let Some(mut pruner) = Pruner::new(settings) {
        pruner.prune(cohort, cohort.members(), &mut assessments);
    }
    cohort.members().iter().zip(assessments).for_each(|(member, row)| pool.add(member.index, row.reason));
    pool
}

/// What `pool` would have been under the trait of `cohort`, which holds all of [`Pool::unfiltered`].
pub fn reselect(cohort: &Cohort, pool: &Pool) -> Pool {
    let Some(max_p) = pool.max_p else { return pool.clone() };
    let passes = |&index: &_| assess::passes(single_locus(&cohort.member(index).counts).neglog10p, max_p);
    let (kept, above_max_p) = pool.unfiltered().into_par_iter().partition(passes);
    Pool { kept, above_max_p, max_p: pool.max_p }
}
