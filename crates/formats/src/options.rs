//! What a user can say about genotype files that the files do not say themselves.

use std::path::PathBuf;

use samples::TraitOptions;

use crate::{Array, calls::Threshold};

/// The options of `Input::open`. Messages name them by the flags given here.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub traits: TraitOptions,
    /// `--layout`: what a row of a genotype table is.
    pub layout: Option<Layout>,
    /// `--ignore-columns`: columns of a genotype table that hold no genotypes.
    pub ignore_columns: Vec<String>,
    /// `--sample-file`: the sample file of BGEN files, where it is not `NAME.sample` beside each.
    pub sample_file: Option<PathBuf>,
    /// `--hard-call-threshold`.
    pub threshold: Threshold,
    /// `--memory`, in bytes.
    pub memory: Option<u64>,
    /// Genotypes in memory, which a path may name.
    pub array: Option<Array>,
}

impl ReadOptions {
    /// Reading a line takes a few times its length.
    pub(crate) fn most_line_bytes(&self) -> usize {
        self.memory.map_or(u64::MAX, |memory| memory / 4).clamp(8 << 20, 256 << 20) as usize
    }

    /// Whether the user has said, with `none`, that all columns but those named hold genotypes.
    pub(crate) fn ignores_no_other_column(&self) -> bool {
        self.ignore_columns.iter().any(|name| name == "none")
    }
}

/// What one row of a genotype table is. On the command line: `samples`, `variants` or `calls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Samples,
    Variants,
    Calls,
}
