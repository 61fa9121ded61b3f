//! Readers and writers of genotype files.
//!
//! [`Input::open`] makes one [`Source`] of any genotype files. Each format is a `Reader`, listed in `detect.rs`.

mod array;
mod array_reader;
mod bgen;
mod bgzf;
mod calls;
mod columnar;
mod delimited;
mod detect;
mod files;
mod input;
mod layout;
mod matrix;
mod options;
mod order;
mod overlap;
mod place;
mod plink;
mod reader;
mod records;
mod scatter;
mod source;
mod spill;
mod stored;
mod take;
mod vcf;
mod write;

pub use array::Array;
pub use calls::Threshold;
pub use files::{declared_autosomes, files_of};
pub use input::Input;
pub use options::{Layout, ReadOptions};
pub use order::SampleOrder;
pub use samples::{Error, Result};
pub use source::{Source, Wanted};
pub use write::{OutputFormat, Writer};
