//! The variants under analysis, as minor-allele copies in bit planes with the classes apart.

use crate::{Class, Counts, Variant, VariantIndex};

/// A variant as a cohort knows it: `variant.allele` is the minor allele, and `counts` count that one.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub index: VariantIndex,
    pub variant: Variant,
    pub counts: Counts,
    /// Whether the file counts the other allele.
    pub flipped: bool,
}

/// One variant's calls in one class, a bit per sample: the genotype is `low + 2 * high`, and 3 is missing.
/// The spare bits of the last word read as missing.
#[derive(Clone, Copy, Debug)]
pub struct Planes<'a> {
    pub low: &'a [u64],
    pub high: &'a [u64],
}

/// One variant's calls.
#[derive(Clone, Copy, Debug)]
pub struct Calls<'a> {
    words: &'a [u64],
    sizes: [usize; 2],
}

impl<'a> Calls<'a> {
    #[inline(always)]
    pub fn planes(&self, class: Class) -> Planes<'a> {
        let (controls, cases) = self.words.split_at(2 * self.sizes[0].div_ceil(64));
        let words = [controls, cases][class as usize];
        let (low, high) = words.split_at(words.len() / 2);
        Planes { low, high }
    }

    /// Minor-allele copies, or 3 for a missing call: each control, then each case.
    pub fn genotypes(self) -> impl Iterator<Item = u8> + 'a {
        Class::BOTH.into_iter().flat_map(move |class| {
            let Planes { low, high } = self.planes(class);
            let bit = |plane: &[u64], sample: usize| (plane[sample / 64] >> (sample % 64) & 1) as u8;
            (0..self.sizes[class as usize]).map(move |sample| bit(low, sample) + 2 * bit(high, sample))
        })
    }
}

/// Some or all variants of an input, in file order. The planes may live on the heap or in a mapped file.
pub struct Cohort {
    sizes: [usize; 2],
    members: Vec<Member>,
    words: Box<dyn AsRef<[u64]> + Send + Sync>,
}

impl Cohort {
    /// `words` holds what [`Packer::pack`] wrote for each member, and the members' indices ascend.
    pub fn new(sizes: [usize; 2], members: Vec<Member>, words: impl AsRef<[u64]> + Send + Sync + 'static) -> Self {
        assert_eq!(words.as_ref().len(), members.len() * Self::words_per_variant(sizes));
        assert!(members.is_sorted_by(|a, b| a.index < b.index));
        Self { sizes, members, words: Box::new(words) }
    }

    pub fn words_per_variant(sizes: [usize; 2]) -> usize {
        2 * (sizes[0].div_ceil(64) + sizes[1].div_ceil(64))
    }

    /// The number of controls, then of cases.
    pub fn sizes(&self) -> [usize; 2] {
        self.sizes
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn contains(&self, index: VariantIndex) -> bool {
        self.row(index).is_some()
    }

    /// Panics if the cohort does not hold the variant.
    pub fn member(&self, index: VariantIndex) -> &Member {
        &self.members[self.row(index).expect("the variant is in the cohort")]
    }

    /// Panics if the cohort does not hold the variant.
    #[inline]
    pub fn calls(&self, index: VariantIndex) -> Calls<'_> {
        let row = self.row(index).expect("the variant is in the cohort");
        let stride = Self::words_per_variant(self.sizes);
        Calls { words: &(*self.words).as_ref()[row * stride..][..stride], sizes: self.sizes }
    }

    #[inline]
    fn row(&self, index: VariantIndex) -> Option<usize> {
        // A cohort of every variant, the usual case, needs no search.
        match self.members.get(index.0 as usize) {
            Some(member) if member.index == index => Some(index.0 as usize),
            _ => self.members.binary_search_by_key(&index, |member| member.index).ok(),
        }
    }
}
