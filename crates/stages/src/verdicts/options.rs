//! The options of the test stage.

use std::path::PathBuf;

use clap::value_parser;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use stats::TraitKind;

use crate::{
    Checkpoints, Error, Input, Result,
    fit::Modelling,
    options,
    score::{DEFAULT_ALPHA, Shard},
};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// A table from `score` or `merge`. To replicate: another cohort's results, or a list with the IDs of one
    /// combination on each line
    #[arg(long, value_name = "FILE")]
    pub candidates: PathBuf,
    /// The results table to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Test only the findings: the lead rows with the verdict `interaction`
    #[arg(long)]
    pub only_leads: bool,
    /// Correct a list for this many tests, and not for its length: for one that was chosen on these same samples
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub tests: Option<u64>,
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: Judging,
    /// Do the Ith of N equal parts of the permutations, counting from 1; `merge` joins the parts
    #[arg(long, value_name = "I/N")]
    #[schemars(with = "Option<String>")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    #[serde(flatten)]
    pub checkpoints: Checkpoints,
    #[command(flatten)]
    #[serde(flatten)]
    pub model: Modelling,
    #[command(flatten)]
    #[serde(flatten)]
    pub input: Input,
}

/// How candidates are tested and judged.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Test")]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Judging {
    /// The family-wise error rate, over the whole space searched
    #[arg(long, value_name = "A", default_value_t = DEFAULT_ALPHA, value_parser = options::level)]
    pub alpha: f64,
    /// Add family-wise p-values from this many repeats of the whole search on null traits
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=1_000_000))]
    pub permutations: u32,
    /// The test of a combination's association
    #[arg(long, value_name = "TEST", value_enum, default_value_t, ignore_case = true)]
    pub assoc_test: AssociationTest,
    /// Do not test hits again given the variants, regions, scales and modifiers that could fake them
    #[arg(long)]
    pub no_phantom_check: bool,
    /// Hits whose members have at least this r² with those of a better hit join its clump
    #[arg(long, value_name = "R2", default_value_t = 0.1, value_parser = options::level)]
    pub clump_r2: f64,
}

options::default_from_clap!(Judging);

impl Judging {
    /// Fails on options that do not go together, before any file is read.
    pub fn check(&self, model: &Modelling) -> Result<()> {
        if model.covariates.covar.is_some() && self.assoc_test == AssociationTest::ModifiedG {
            return Err(Error::usage("--assoc-test modified-g takes no covariates; leave out one of it and --covar"));
        }
        Ok(())
    }

    pub fn check_trait(&self, kind: TraitKind) -> Result<()> {
        if kind == TraitKind::Quantitative && self.assoc_test == AssociationTest::ModifiedG {
            return Err(Error::usage("--assoc-test modified-g needs cases and controls; leave it out for this trait"));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AssociationTest {
    /// The smaller of G and Pearson's X², which holds in sparse tables
    #[default]
    Robust,
    /// FHSA-SED's test: G over the cells of three samples or more
    ModifiedG,
}
