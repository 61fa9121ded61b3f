//! The options of the test stage.

use std::path::PathBuf;

use clap::value_parser;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Input, options, score::DEFAULT_ALPHA};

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
    /// Replicate only the lead rows with the verdict `interaction`
    #[arg(long)]
    pub only_leads: bool,
    /// Correct a list for this many tests, and not for its length: for one that was chosen on these same samples
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub tests: Option<u64>,
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: Judging,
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
    /// A table of covariates, joined by sample ID. A column of words is categorical
    #[arg(long, value_name = "FILE")]
    pub covar: Option<PathBuf>,
    /// The columns of --covar to use [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub covar_name: Vec<String>,
    /// Columns of --covar whose numbers name categories, such as a site or a batch
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub categorical: Vec<String>,
    /// Add family-wise p-values from this many repeats of the whole search on null traits
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=1_000_000))]
    pub permutations: u32,
    /// The test of a combination's association
    #[arg(long, value_name = "TEST", value_enum, default_value_t, ignore_case = true)]
    pub assoc_test: AssociationTest,
    /// Do not test hits again given their members' neighbours and linked variants
    #[arg(long)]
    pub no_phantom_check: bool,
    /// Do not test hits again given the cohort's principal components
    #[arg(long)]
    pub no_structure_check: bool,
    /// Hits whose members have at least this r² with those of a better hit join its clump
    #[arg(long, value_name = "R2", default_value_t = 0.1, value_parser = options::level)]
    pub clump_r2: f64,
}

options::default_from_clap!(Judging);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AssociationTest {
    /// The smaller of G and Pearson's X², which holds in sparse tables
    #[default]
    Robust,
    /// FHSA-SED's test: G over the cells of three samples or more
    ModifiedG,
}
