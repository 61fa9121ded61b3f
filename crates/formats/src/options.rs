//! What a user can say about genotype files that the files do not say themselves.

use std::path::PathBuf;

use crate::{MissingValues, TraitType};

/// The options of [`Input::open`](crate::Input::open). Messages name them by the flags given here.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// `--pheno`: a table with the trait. Without it the trait comes from the genotype files.
    pub pheno: Option<PathBuf>,
    /// `--trait`: the trait's column.
    pub trait_column: Option<String>,
    /// `--case`: the trait's value in cases.
    pub case: Option<String>,
    /// `--trait-type`: what the trait is, where its values do not tell.
    pub trait_type: Option<TraitType>,
    pub missing_values: MissingValues,
    /// `--layout`: what a row of a genotype table is.
    pub layout: Option<Layout>,
    /// `--id-column`: the column of sample IDs, in a genotype table and in `pheno`.
    pub id_column: Option<String>,
    /// `--ignore-columns`: columns of a genotype table that hold no genotypes.
    pub ignore_columns: Vec<String>,
    /// `--sample-file`: the sample file of BGEN files, where it is not `NAME.sample` beside each.
    pub sample_file: Option<PathBuf>,
}

/// What one row of a genotype table is. On the command line: `samples`, `variants` or `calls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Samples,
    Variants,
    Calls,
}
