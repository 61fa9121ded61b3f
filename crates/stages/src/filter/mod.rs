//! The filter stage: quality control and the single-locus G-test, a row per variant.

mod assess;
mod census;
mod pruning;

use std::path::PathBuf;

use formats::Wanted;
use genotypes::{Cohort, Member};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Assessment, GROUP_ROWS, Kind, Metadata, Pool, Variants, Writer};

pub use self::assess::single_locus;
pub(crate) use self::census::{Census, summarise};
use self::{assess::Assessor, pruning::Pruner};
use crate::{
    Context, Genotypes, Input, Paths, Result, Summary,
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

options::default_from_clap!(Criteria);

impl Options {
    pub fn paths(&self) -> Paths {
        Paths::default().reading_input(&self.input).writing_table(&self.out)
    }
}

/// Streams the genotypes and writes the variants table. Its memory does not grow with the number of variants.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    let genotypes = Genotypes::open(&options.input, &options.out)?;
    if context.dry_run {
        return Ok(genotypes.dry_run("filter", &options.out));
    }
    let mut writer = Writer::create(&options.out, Variants::batch(&[], &[]).schema())?;
    let write = |members: &[Member], rows: &[Assessment]| Ok(writer.write(&Variants::batch(members, rows))?);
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
    let mut metadata = Metadata { kind: Kind::Variants, ..census.metadata(genotypes)? };
    metadata.record("filter", settings);
    Ok(metadata)
}

/// The variants that the filter keeps.
pub fn select(genotypes: &Genotypes, settings: &Criteria, context: &Context) -> Result<Pool> {
    let mut pool = Pool { max_p: settings.max_p, ..Pool::default() };
    sift(genotypes, settings, context, |members, assessments| {
        members.iter().zip(assessments).for_each(|(member, row)| pool.add(member.index, row.reason));
        Ok(())
    })?;
    Ok(pool)
}

/// What `pool` would have been under the trait of `cohort`, which holds all of [`Pool::unfiltered`].
pub fn reselect(cohort: &Cohort, pool: &Pool) -> Pool {
    let Some(max_p) = pool.max_p else { return pool.clone() };
    let passes = |&index: &_| assess::passes(single_locus(&cohort.member(index).counts).neglog10p, max_p);
    let (kept, above_max_p) = pool.unfiltered().into_par_iter().partition(passes);
    Pool { kept, above_max_p, max_p: pool.max_p }
}
