//! The options of every stage that reads genotypes.

use std::path::PathBuf;

use formats::{ReadOptions, Threshold};
use samples::{MissingValues, TraitOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Lent;
use crate::{Error, Result, options::proportion};

pub(super) const HUMAN_AUTOSOMES: u32 = 22;

/// Which genotypes and trait to read, and which samples and variants of them to use.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Input")]
#[serde(default, rename_all = "kebab-case")]
pub struct Input {
    /// Genotype files or folders: Parquet, Arrow, PLINK, VCF, BCF, BGEN or text. Several are one cohort
    #[arg(required = true, help_heading = None::<&str>)]
    pub genotypes: Vec<PathBuf>,
    /// A table with the trait, joined by sample ID [default: the trait in the genotype files]
    #[arg(long, value_name = "FILE")]
    pub pheno: Option<PathBuf>,
    /// The trait's column. `scan` also takes several columns of --pheno, as A,B or `all`
    #[arg(long = "trait", value_name = "COLUMN")]
    #[serde(rename = "trait")]
    pub trait_column: Option<String>,
    /// The trait's value in cases, where it is not plain from the values
    #[arg(long, value_name = "VALUE")]
    pub case: Option<String>,
    /// What the trait is, where it has three to ten different numbers
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    pub trait_type: Option<TraitType>,
    /// Replace a quantitative trait by its normal ranks
    #[arg(long, value_name = "HOW", ignore_case = true)]
    pub transform: Option<Transform>,
    /// What stands for no value in the trait and covariates, such as -999. `none` says that no other number does
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    pub missing_value: Vec<String>,
    /// Use only the samples in this list
    #[arg(long, value_name = "FILE")]
    pub keep: Option<PathBuf>,
    /// Leave out the samples in this list
    #[arg(long, value_name = "FILE")]
    pub remove: Option<PathBuf>,
    /// Use only the samples of one sex. Only then are variants on X and Y searched
    #[arg(long, ignore_case = true)]
    pub sex: Option<Sex>,
    /// Use only the variants in this list of IDs
    #[arg(long, value_name = "FILE")]
    pub extract: Option<PathBuf>,
    /// Leave out the variants in this list of IDs
    #[arg(long, value_name = "FILE")]
    pub exclude: Option<PathBuf>,
    /// Use only these chromosomes, such as 1-4,22
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub chr: Vec<String>,
    /// A dosage further than this from 0, 1 or 2 is missing. At 0.5 each becomes its nearest call
    #[arg(long, value_name = "D", default_value_t = 0.5, value_parser = up_to_half)]
    pub hard_call_threshold: f64,
    /// Leave out imputed variants whose INFO score is below this
    #[arg(long, value_name = "R2", value_parser = proportion)]
    pub min_info: Option<f64>,
    /// The species' number of autosomes. The next two chromosome numbers mean X and Y. A ##chrSet line replaces 22
    #[arg(long, value_name = "N", default_value_t = HUMAN_AUTOSOMES, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub autosomes: u32,
    /// What a row of a genotype table is, where its columns do not tell
    #[arg(long, ignore_case = true)]
    pub layout: Option<Layout>,
    /// The column of sample IDs, in a genotype table and in --pheno
    #[arg(long, value_name = "COLUMN")]
    pub id_column: Option<String>,
    /// Columns of a genotype table that hold no genotypes. `none` says that all others do
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub ignore_columns: Vec<String>,
    /// The sample file of BGEN files [default: NAME.sample beside each]
    #[arg(long, value_name = "FILE")]
    pub sample_file: Option<PathBuf>,
    /// Data in memory, which any option of the stage may name in the place of a file.
    #[arg(skip)]
    #[serde(skip)]
    pub lent: Lent,
}

fn up_to_half(text: &str) -> Result<f64, &'static str> {
    proportion(text).ok().filter(|&distance| distance <= 0.5).ok_or("write a number from 0 to 0.5")
}

impl Default for Input {
    fn default() -> Self {
        Self::of(Vec::<PathBuf>::new())
    }
}

impl Input {
    /// These files, with the trait that they hold.
    pub fn of(genotypes: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { genotypes: genotypes.into_iter().map(Into::into).collect(), ..crate::options::defaults() }
    }

    /// Opens the genotype files. A line that `memory` bytes could not hold is refused.
    pub fn open_within(&self, memory: u64) -> Result<formats::Input> {
        if self.genotypes.is_empty() {
            return Err(Error::usage("no genotype file is given"));
        }
        Ok(formats::Input::open(&self.genotypes, &ReadOptions { memory: Some(memory), ..self.read_options() })?)
    }

    pub fn trait_options(&self) -> TraitOptions {
        TraitOptions {
            pheno: self.pheno.clone(),
            id_column: self.id_column.clone(),
            trait_column: self.trait_column.clone(),
            case: self.case.clone(),
            trait_type: self.trait_type.map(|trait_type| match trait_type {
                TraitType::Binary => samples::TraitType::Binary,
                TraitType::Quantitative => samples::TraitType::Quantitative,
            }),
            missing_values: MissingValues::new(&self.missing_value),
            frames: self.lent.frames.clone(),
        }
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        ReadOptions {
            traits: self.trait_options(),
            threshold: Threshold::new(self.hard_call_threshold),
            memory: None,
            layout: self.layout.map(|layout| match layout {
                Layout::Samples => formats::Layout::Samples,
                Layout::Variants => formats::Layout::Variants,
                Layout::Calls => formats::Layout::Calls,
            }),
            ignore_columns: self.ignore_columns.clone(),
            sample_file: self.sample_file.clone(),
            array: self.lent.array.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TraitType {
    /// Cases and controls. Negative numbers beside the two classes mean unknown
    Binary,
    Quantitative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Transform {
    Rank,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    Samples,
    Variants,
    Calls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sex {
    Female,
    Male,
}
