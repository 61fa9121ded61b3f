//! What every genotype format looks like to the rest of the program.

use std::ops::ControlFlow;

use genotypes::{Block, Sample, VariantIndex};
use samples::Result;

/// The variants that a reader's caller needs.
#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    All,
    /// In ascending order. A reader skips the others as far as its format lets it, and may yield some of them.
    Only(&'a [VariantIndex]),
}

/// An open genotype file, or several that make one cohort.
pub trait Source: Send + Sync {
    fn samples(&self) -> &[Sample];

    /// The number of variants, where the format tells it without a pass over the calls.
    fn variant_count(&self) -> Option<usize>;

    /// Streams blocks of a few megabytes to `sink`, in file order, until it breaks. May be called again.
    fn read(&self, wanted: Wanted<'_>, sink: &mut (dyn FnMut(Block<'_>) -> ControlFlow<()> + Send)) -> Result<()>;
}
