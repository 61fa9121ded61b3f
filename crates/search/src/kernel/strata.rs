//! The sets of samples that the members between anchor and partner define, one for each choice of their genotypes.

use genotypes::VariantIndex;

use super::samples::Samples;
use crate::{masks::MISSING, space::Entry};

#[derive(Default)]
pub(super) struct Strata {
    /// A bit for each sample, stratum after stratum.
    words: Vec<u64>,
    pub count: usize,
    /// The last member's genotype whose strata are known to be empty.
    pub empty: Option<usize>,
}

impl Strata {
    /// The first member varies slowest. A sample that misses a call is in no stratum.
    pub fn new(samples: &Samples, members: &[VariantIndex]) -> Self {
        let whole = Self { words: samples.everyone.clone(), count: 1, empty: None };
        members.iter().fold(whole, |strata, &member| strata.split(samples, member, [0, 1, 2]))
    }

    /// Splits each stratum by a pivot, whose missing calls take the place of its base.
    pub fn with_pivot(&self, samples: &Samples, pivot: &Entry, has_missing: bool) -> Self {
        let genotypes = [0, 1, 2].map(|genotype| if genotype == pivot.base { MISSING } else { genotype });
        let empty = (!has_missing).then_some(pivot.base.into());
        Self { empty, ..self.split(samples, pivot.index, genotypes) }
    }

    /// One stratum, when each has this many words.
    #[inline(always)]
    pub fn get(&self, stratum: usize, words: usize) -> &[u64] {
        &self.words[stratum * words..][..words]
    }

    fn split(&self, samples: &Samples, member: VariantIndex, genotypes: [u8; 3]) -> Self {
        let parts = genotypes.map(|genotype| {
            let mut set = vec![0; samples.everyone.len()];
            samples.having(member, genotype, &mut set);
            set
        });
        let mut words = Vec::with_capacity(3 * self.words.len());
        for stratum in self.words.chunks_exact(samples.everyone.len()) {
            for part in &parts {
                words.extend(stratum.iter().zip(part).map(|(stratum, part)| stratum & part));
            }
        }
        Self { words, count: 3 * self.count, empty: None }
    }
}
