//! Readers and writers of genotype, trait and list files.
//!
//! [`Input::open`] makes one [`Source`] of any genotype files. Each format is a `Reader`, listed in `detect.rs`.

mod bgen;
mod bgzf;
mod calls;
mod columnar;
mod companions;
mod delimited;
mod detect;
mod error;
mod file;
mod input;
mod layout;
mod natural;
mod options;
mod order;
mod place;
mod plink;
mod reader;
mod records;
mod samples;
mod scatter;
mod source;
mod spill;
mod stored;
mod take;
mod text;
mod vcf;
mod write;

pub use companions::files_of;
pub use error::{Error, Result};
pub use file::stream;
pub use input::Input;
pub use options::{Layout, ReadOptions};
pub use order::SampleOrder;
pub use samples::{
    Covariate, CovariateValues, Covariates, Encoded, Fit, IdList, MOST_TERMS, MissingValues, Phenotype, Term,
    TraitType, lack_of_variation, normal_ranks,
};
pub use source::{Source, Wanted};
pub use text::{TextRow, TextTable, is_missing, parse_number};
pub use write::{OutputFormat, Writer};
