//! The polymorphic variants along their chromosomes, with the strength of each one's own association.

use std::{f64::consts::LOG10_2, ops::Range};

use foldhash::HashMap;
use genotypes::{CompactString, Member, VariantIndex};
use stats::NegLog10P;

/// The variants on either side of a member that are its region, at the least.
const NEAR: usize = 45;
/// Regions start and end at multiples of this, so that those of neighbouring hits are the same.
const GRID: usize = 16;
/// Beyond those, the strongest of each of some stretches is a suspect, since imputed variants lie very close,
const STRETCHES: usize = 10;
const STRETCH: usize = 200;
/// as are the strongest of its chromosome,
const STRONGEST_OF_CHROMOSOME: usize = 10;
/// and the strongest of all, because among relatives a variant is tagged across chromosomes.
const STRONGEST_OF_ALL: usize = 3;

/// Enough variants to resolve an Fst of 0.001, far below any that fakes an interaction.
const PANEL: usize = 5000;
/// With fewer independent variants, a component is one of those variants.
pub(crate) const FEWEST_VARIANTS: usize = 10;
/// A variant of the panel has this minor allele frequency and this many minor alleles, and few missing calls.
const LOWEST_FREQUENCY: f64 = 0.01;
const FEWEST_ALLELES: f64 = 10.0;
const MOST_MISSING: f64 = 0.2;

#[derive(Clone, Copy, Debug)]
struct Locus {
    chromosome: u32,
    position: i64,
    /// Whether the file gives both.
    is_placed: bool,
    index: VariantIndex,
    /// The −log10 p of the single-locus test.
    strength: f32,
    suits_panel: bool,
}

/// A [`Map`] in the making. It is shown every variant in file order, whatever a filter makes of it.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    loci: Vec<Locus>,
    /// Each chromosome's number, and the last position seen on it.
    chromosomes: HashMap<Option<CompactString>, (u32, i64)>,
}

impl Survey {
    /// Variants without a chromosome share one, and one without a position stays behind the variant before it.
    pub fn add(&mut self, member: &Member, neglog10p: Option<f64>, tells_sex: bool) {
        let counts = &member.counts;
        if !counts.is_polymorphic() {
            return;
        }
        let next = self.chromosomes.len() as u32;
        let (chromosome, position) = self.chromosomes.entry(member.variant.chrom.clone()).or_insert((next, 0));
        let own = member.variant.pos.filter(|&position| position > 0);
        *position = own.unwrap_or(*position);
        let called = f64::from(counts.called());
        let missing = f64::from(counts.missing());
        let is_common = counts.frequency() >= Some(LOWEST_FREQUENCY.max(FEWEST_ALLELES / (2.0 * called)));
        self.loci.push(Locus {
            chromosome: *chromosome,
            position: *position,
            is_placed: own.is_some() && member.variant.chrom.as_ref().is_some_and(|chrom| chrom != "0"),
            index: member.index,
            strength: neglog10p.unwrap_or_default() as f32,
            suits_panel: is_common && !tells_sex && missing <= MOST_MISSING * (called + missing),
        });
    }

    pub fn finish(self) -> Map {
        let mut loci = self.loci;
        let mut ranks = vec![0; loci.last().map_or(0, |locus| locus.index.0 as usize + 1)];
        loci.sort_unstable_by_key(|locus| (locus.chromosome, locus.position, locus.index));
        loci.iter().zip(0..).for_each(|(locus, rank)| ranks[locus.index.0 as usize] = rank);
        let mut end = 0;
        let chromosomes = loci.chunk_by(|a, b| a.chromosome == b.chromosome).map(|own| {
            end += own.len();
            (own[0].chromosome, (end - own.len()..end, strongest(own, STRONGEST_OF_CHROMOSOME)))
        });
        let mut strengths = Vec::from_iter(loci.iter().map(|locus| locus.strength));
        let middle = strengths.len() / 2;
        let median = (middle > 0).then(|| *strengths.select_nth_unstable_by(middle, f32::total_cmp).1);
        let inflation = (f64::from(median.unwrap_or_default()) / LOG10_2).max(1.0);
        let common = Vec::from_iter(loci.iter().filter(|locus| locus.suits_panel).map(|locus| locus.index));
        Map {
            chromosomes: chromosomes.collect(),
            strongest: strongest(&loci, STRONGEST_OF_ALL),
            panel: thinned(&common, PANEL),
            peak: inflation * NegLog10P::bonferroni(0.05, loci.len().max(1) as u128).0,
            exposures: Vec::new(),
            ranks,
            loci,
        }
    }
}

/// The methods that take a variant need a polymorphic one.
#[derive(Clone, Debug, Default)]
pub struct Map {
    loci: Vec<Locus>,
    /// By variant index, its rank along the genome.
    ranks: Vec<u32>,
    /// Each chromosome's ranks, and its strongest variants.
    chromosomes: HashMap<u32, (Range<usize>, Vec<VariantIndex>)>,
    strongest: Vec<VariantIndex>,
    panel: Vec<VariantIndex>,
    /// The strength that is significant over the genome, allowing for the inflation of all.
    peak: f64,
    exposures: Vec<VariantIndex>,
}

impl Map {
    /// Common variants, evenly spread and in the order of the genome, from which the background is fitted.
    pub fn panel(&self) -> &[VariantIndex] {
        &self.panel
    }

    /// Adds an exposure, which comes after every variant, as a chromosome of its own.
    pub fn add_exposure(&mut self, index: VariantIndex) {
        let rank = self.loci.len();
        let chromosome = u32::MAX - self.exposures.len() as u32;
        self.exposures.push(index);
        self.ranks.resize(index.0 as usize, 0);
        self.ranks.push(rank as u32);
        self.chromosomes.insert(chromosome, (rank..rank + 1, Vec::new()));
        self.loci.push(Locus { chromosome, position: 0, is_placed: false, index, strength: 0.0, suits_panel: false });
    }

    pub fn is_exposure(&self, variant: VariantIndex) -> bool {
        self.exposures.contains(&variant)
    }

    /// The number of the variant's chromosome and its position, if it has both.
    pub fn place(&self, variant: VariantIndex) -> Option<(u32, i64)> {
        let locus = self.loci.get(*self.ranks.get(variant.0 as usize)? as usize)?;
        (locus.index == variant && locus.is_placed).then_some((locus.chromosome, locus.position))
    }

    /// Whether the panel is large enough to tell a background from its own variants.
    pub fn can_show_background(&self) -> bool {
        self.panel.len() >= FEWEST_VARIANTS
    }

    pub(crate) fn rank(&self, variant: VariantIndex) -> usize {
        self.ranks[variant.0 as usize] as usize
    }

    pub(crate) fn chromosome(&self, variant: VariantIndex) -> u32 {
        self.loci[self.rank(variant)].chromosome
    }

    /// The −log10 p of the variant's own association.
    pub fn strength(&self, variant: VariantIndex) -> f64 {
        self.loci[self.rank(variant)].strength.into()
    }

    /// Whether a variant of its region has an effect that stands out from the genome's.
    pub(crate) fn is_near_peak(&self, variant: VariantIndex) -> bool {
        self.within(variant, NEAR).iter().any(|locus| f64::from(locus.strength) >= self.peak)
    }

    /// The variants around this one, itself among them, in the order of the genome.
    pub(crate) fn region(&self, variant: VariantIndex) -> Vec<VariantIndex> {
        self.within(variant, NEAR).iter().map(|locus| locus.index).collect()
    }

    /// Whether the regions of two variants meet.
    pub(crate) fn are_near(&self, first: VariantIndex, second: VariantIndex) -> bool {
        self.chromosome(first) == self.chromosome(second)
            && self.rank(first).abs_diff(self.rank(second)) <= 2 * NEAR + GRID
    }

    /// The variants that this one might be tagging, with repeats.
    pub(crate) fn suspects(&self, variant: VariantIndex) -> Vec<VariantIndex> {
        let stretches = self.within(variant, STRETCHES * STRETCH).chunks(STRETCH);
        let of_chromosome = &self.chromosomes[&self.chromosome(variant)].1;
        let mut suspects = self.region(variant);
        suspects.extend(stretches.flat_map(|stretch| strongest(stretch, 1)));
        suspects.extend(of_chromosome.iter().chain(&self.strongest));
        suspects
    }

    fn within(&self, variant: VariantIndex, reach: usize) -> &[Locus] {
        let rank = self.rank(variant);
        let ranks = &self.chromosomes[&self.chromosome(variant)].0;
        let start = rank.saturating_sub(reach) / GRID * GRID;
        let end = (rank + reach + 1).next_multiple_of(GRID);
        &self.loci[start.max(ranks.start)..end.min(ranks.end)]
    }
}

fn strongest(loci: &[Locus], count: usize) -> Vec<VariantIndex> {
    let mut best: Vec<&Locus> = Vec::with_capacity(count + 1);
    for locus in loci {
        if best.get(count - 1).is_none_or(|weakest| locus.strength > weakest.strength) {
            best.insert(best.partition_point(|other| other.strength >= locus.strength), locus);
            best.truncate(count);
        }
    }
    best.into_iter().map(|locus| locus.index).collect()
}

/// At most `most` of the items, evenly spaced.
pub(crate) fn thinned<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    let count = items.len().min(most);
    (0..count).map(|i| items[i * items.len() / count]).collect()
}

/// The squared correlation of two variants' allele counts.
pub(crate) fn r2(cohort: &genotypes::Cohort, first: VariantIndex, second: VariantIndex) -> f64 {
    if first == second {
        return 1.0;
    }
    stats::r2(&search::count(cohort, &search::Combination::new([first, second]))).unwrap_or_default()
}

/// The most r² that chance gives two variants of this cohort.
pub(crate) fn chance_r2(cohort: &genotypes::Cohort) -> f64 {
    const CHI2: f64 = 10.0;
    CHI2 / cohort.sizes().iter().sum::<usize>() as f64
}
