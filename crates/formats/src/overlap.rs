//! Variants that stand in more than one file of a cohort.

use std::hash::BuildHasher;

use foldhash::{HashMap, quality::FixedState};
use genotypes::Variant;

/// The file in which each variant was first met, by a hash of its ID and by one of its place.
#[derive(Default)]
pub struct Overlap(HashMap<u64, u32>);

impl Overlap {
    /// The earlier file that has the variant too, if there is one.
    pub fn meet(&mut self, variant: &Variant, file: usize) -> Option<usize> {
        let hasher = FixedState::default();
        let id = (!matches!(&*variant.id, "" | ".")).then(|| hasher.hash_one(&variant.id));
        let mut alleles = [&variant.allele, &variant.other_allele];
        alleles.sort();
        let chrom = variant.chrom.as_deref().map(|chrom| chrom.trim_start_matches("chr"));
        let place = chrom.zip(variant.pos).map(|place| hasher.hash_one((place, alleles)));
        let firsts = id.into_iter().chain(place).map(|key| *self.0.entry(key).or_insert(file as u32) as usize);
        firsts.min().filter(|&first| first < file)
    }
}
