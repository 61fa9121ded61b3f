//! What a genotype file says about a variant, apart from its calls.

use compact_str::CompactString;

/// The most variants in a cohort, so that an index from a damaged file cannot ask for all memory.
pub const MOST_VARIANTS: u32 = 1 << 28;

/// A variant's place in the input, counted from 0 across all files of the cohort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariantIndex(pub u32);

/// A variant's name, place and alleles. What the file does not give is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variant {
    pub id: CompactString,
    pub chrom: Option<CompactString>,
    pub pos: Option<i64>,
    /// The allele whose copies the calls count.
    pub allele: Option<CompactString>,
    pub other_allele: Option<CompactString>,
    /// The quality of imputed calls, from 0 to 1.
    pub info: Option<f32>,
}

impl Variant {
    /// A variant of which only the name is known.
    pub fn named(id: impl Into<CompactString>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    /// Whether two records of one variant give it different IDs, or different positions where both have one.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.id != other.id || self.pos.zip(other.pos).is_some_and(|(ours, theirs)| ours != theirs)
    }
}
