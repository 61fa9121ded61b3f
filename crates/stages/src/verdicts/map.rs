//! The polymorphic variants along their chromosomes, with the strength of each one's own association.

use std::ops::Range;

use foldhash::HashMap;
use genotypes::{Member, VariantIndex};
use rayon::prelude::*;

use crate::filter::single_locus;

/// The suspects of a member: its neighbours on either side,
const NEIGHBOURS: usize = 5;
/// the strongest within some variants of it, which a stronger locus further along the chromosome would hide,
const STRONGEST_NEARBY: usize = 3;
const NEARBY: usize = 50;
/// the strongest of its chromosome,
const STRONGEST_OF_CHROMOSOME: usize = 10;
/// and the strongest of all, because among relatives a variant is tagged across chromosomes.
const STRONGEST_OF_ALL: usize = 3;

/// A variant's rank along the genome.
pub type Place = usize;

pub struct Map {
    /// At each place, the variant and its single-locus G.
    variants: Vec<(VariantIndex, f32)>,
    /// By variant index.
    places: Vec<u32>,
    /// Each chromosome's places, and its strongest variants.
    chromosomes: Vec<(Range<Place>, Vec<VariantIndex>)>,
    strongest: Vec<VariantIndex>,
}

impl Map {
    /// Variants without a chromosome share one, and one without a position stays behind the variant before it.
    pub fn new(members: &[Member]) -> Self {
        let mut seen: HashMap<Option<&str>, (usize, i64)> = HashMap::default();
        let mut loci = Vec::with_capacity(members.len());
        for member in members.iter().filter(|member| member.counts.is_polymorphic()) {
            let next = seen.len();
            let locus = seen.entry(member.variant.chrom.as_deref()).or_insert((next, 0));
            locus.1 = member.variant.pos.filter(|&position| position > 0).unwrap_or(locus.1);
            loci.push((*locus, member));
        }
        loci.sort_by_key(|locus| locus.0);
        let strength = |member: &Member| single_locus(&member.counts).g.unwrap_or_default() as f32;
        let variants: Vec<_> = loci.par_iter().map(|(_, member)| (member.index, strength(member))).collect();
        let mut places = vec![0; members.last().map_or(0, |member| member.index.0 as usize + 1)];
        variants.iter().zip(0..).for_each(|(variant, place)| places[variant.0.0 as usize] = place);
        let mut end = 0;
        let chromosomes = loci.chunk_by(|a, b| a.0.0 == b.0.0).map(|loci| {
            end += loci.len();
            (end - loci.len()..end, strongest(&variants[end - loci.len()..end], STRONGEST_OF_CHROMOSOME))
        });
        Self { chromosomes: chromosomes.collect(), strongest: strongest(&variants, STRONGEST_OF_ALL), places, variants }
    }

    /// The place of a polymorphic variant.
    pub fn place(&self, variant: VariantIndex) -> Place {
        self.places[variant.0 as usize] as Place
    }

    /// The number of the chromosome that holds a polymorphic variant.
    pub fn chromosome(&self, variant: VariantIndex) -> usize {
        self.chromosomes.partition_point(|(places, _)| places.end <= self.place(variant))
    }

    /// The variants that a member might be tagging, itself among them.
    pub fn suspects(&self, member: VariantIndex) -> Vec<VariantIndex> {
        let (place, (places, of_chromosome)) = (self.place(member), &self.chromosomes[self.chromosome(member)]);
        let within =
            |reach| &self.variants[place.saturating_sub(reach).max(places.start)..places.end.min(place + reach + 1)];
        let neighbours = within(NEIGHBOURS).iter().map(|variant| variant.0).collect();
        [neighbours, strongest(within(NEARBY), STRONGEST_NEARBY), of_chromosome.clone(), self.strongest.clone()]
            .concat()
    }
}

fn strongest(variants: &[(VariantIndex, f32)], count: usize) -> Vec<VariantIndex> {
    let mut variants = variants.to_vec();
    if variants.len() > count {
        variants.select_nth_unstable_by(count, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    }
    variants.iter().take(count).map(|variant| variant.0).collect()
}
