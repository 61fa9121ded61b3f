//! One seeded cohort. Any stretch of its variants can be drawn alone, so it streams and needs no order of work.

use std::collections::HashMap;
use std::ops::Range;

use genotypes::{Block, Class, Cohort, Packer, Trait, Variant, VariantIndex, format_compact, row_bytes};
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Beta, StandardNormal};
use rayon::prelude::*;

use crate::bits::{SAMPLES_PER_WORD, bernoulli, copies_at, lanes, write_calls};
use crate::model::copies;
use crate::{Design, Error, Model};

const CHROMOSOMES: usize = 22;
const BASES_BETWEEN_VARIANTS: usize = 100;

/// A cohort with its truth. Its samples are the controls, then the cases.
#[derive(Clone, Debug)]
pub struct Simulation {
    design: Design,
    groups: Vec<Group>,
    /// The model's variants, then those with main effects.
    planted: Vec<VariantIndex>,
    order: usize,
    /// By LD block.
    causes: HashMap<usize, (VariantIndex, Cause)>,
    block_seed: u64,
    /// Of a quantitative trait.
    values: Option<Vec<f64>>,
}

/// Consecutive samples of one class and population.
#[derive(Clone, Debug)]
struct Group {
    samples: Range<usize>,
    class: Class,
    population: usize,
}

#[derive(Clone, Debug)]
enum Cause {
    Model { maf: f64, haplotypes: Vec<u64> },
    MainEffect { effect: f64 },
}

impl Simulation {
    pub fn new(model: &Model, design: &Design, seed: u64) -> Result<Self, Error> {
        design.check(model)?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let groups = groups(design);
        let members = model.mafs().iter().zip(draw_causal(model, &groups, &mut rng));
        let mut causes: Vec<Cause> = members.map(|(&maf, haplotypes)| Cause::Model { maf, haplotypes }).collect();
        if let Some(effects) = design.main_effects {
            causes.extend(vec![Cause::MainEffect { effect: effects.effect }; effects.count]);
        }
        let blocks = index::sample(&mut rng, design.blocks(), causes.len()).into_vec();
        let planted: Vec<VariantIndex> =
            blocks.iter().map(|&block| VariantIndex(rng.random_range(variants_of(design, block)) as u32)).collect();
        let causes = blocks.into_iter().zip(planted.iter().copied().zip(causes)).collect();
        let block_seed = rng.next_u64();
        let mut simulation =
            Self { design: design.clone(), groups, planted, order: model.order(), causes, block_seed, values: None };
        simulation.values = model.is_quantitative().then(|| simulation.draw_values(model, &mut rng));
        Ok(simulation)
    }

    /// Each sample's trait: the mean of its cell, the effects of its other variants and its population, and noise.
    fn draw_values(&self, model: &Model, rng: &mut impl Rng) -> Vec<f64> {
        let haplotypes = |index: &VariantIndex| {
            let block = index.0 as usize / self.block_length();
            self.draw_origin(block, &mut self.generator(block)).1
        };
        let causal = Vec::from_iter(self.causal().iter().map(haplotypes));
        let shift = self.design.populations.map_or(0.0, |populations| populations.effect);
        let mut values = Vec::from_iter(self.populations().enumerate().map(|(sample, population)| {
            let cell = causal.iter().fold(0, |cell, words| 3 * cell + copies_at(words, sample));
            model.table()[cell] + shift * population as f64 + rng.sample::<f64, _>(StandardNormal)
        }));
        let effect = self.design.main_effects.map_or(0.0, |effects| effects.effect);
        for words in self.main_effects().iter().map(haplotypes) {
            values
                .iter_mut()
                .enumerate()
                .for_each(|(sample, value)| *value += effect * copies_at(&words, sample) as f64);
        }
        values
    }

    /// The model's variants, in the order of its table.
    pub fn causal(&self) -> &[VariantIndex] {
        &self.planted[..self.order]
    }

    pub fn main_effects(&self) -> &[VariantIndex] {
        &self.planted[self.order..]
    }

    pub fn variants(&self) -> usize {
        self.design.variants
    }

    pub fn samples(&self) -> usize {
        self.design.controls + self.design.cases
    }

    /// Stretches that start and end at multiples of this are drawn without waste.
    pub fn block_length(&self) -> usize {
        self.design.block_length()
    }

    /// The trait, of either kind.
    pub fn classes(&self) -> Trait {
        if let Some(values) = &self.values {
            return Trait::Values(values.iter().copied().map(Some).collect());
        }
        Trait::Classes(self.groups.iter().flat_map(|group| group.samples.clone().map(|_| Some(group.class))).collect())
    }

    /// Each sample's population, 0 or 1.
    pub fn populations(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().flat_map(|group| group.samples.clone().map(|_| group.population))
    }

    /// The LD blocks are shared evenly among the chromosomes. The counted allele, A, is the minor one in the population.
    pub fn variant(&self, index: VariantIndex) -> Variant {
        let length = self.design.blocks().div_ceil(CHROMOSOMES) * self.design.block_length();
        let at = index.0 as usize;
        Variant {
            id: format_compact!("snp{}", at + 1),
            chrom: Some(format_compact!("{}", at / length + 1)),
            pos: Some(((at % length + 1) * BASES_BETWEEN_VARIANTS) as i64),
            allele: Some("A".into()),
            other_allele: Some("G".into()),
            info: None,
        }
    }

    /// Draws a stretch of variants. The calls are the same however the cohort is cut into stretches.
    pub fn block(&self, variants: Range<usize>) -> Block<'static> {
        let (length, bytes) = (self.design.block_length(), row_bytes(self.samples()));
        let first = variants.start / length;
        let drawn = first * length..variants.end.next_multiple_of(length).min(self.design.variants);
        let mut rows = vec![0; drawn.len() * bytes];
        let blocks = rows.par_chunks_mut(length * bytes).with_min_len((1 << 18) / (length * bytes) + 1);
        blocks.enumerate().for_each(|(block, rows)| self.draw_block(first + block, rows));
        rows.drain(..(variants.start - drawn.start) * bytes);
        rows.truncate(variants.len() * bytes);
        Block {
            first: VariantIndex(variants.start as u32),
            variants: variants.map(|at| self.variant(VariantIndex(at as u32))).collect(),
            samples: self.samples(),
            rows: rows.into(),
        }
    }

    /// The whole cohort in memory.
    pub fn cohort(&self) -> Cohort {
        let (block, packer) = (self.block(0..self.design.variants), Packer::new(&self.classes()));
        let stride = Cohort::words_per_variant(packer.sizes());
        let mut words = vec![0; block.variants.len() * stride];
        let members = words.chunks_mut(stride).enumerate().map(|(i, planes)| {
            let member = packer.member(block.index(i), block.variants[i].clone(), block.row(i));
            packer.pack(&member, block.row(i), planes);
            member
        });
        let members = members.collect();
        Cohort::new(packer.sizes(), members, words)
    }

    fn generator(&self, block: usize) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.block_seed.wrapping_add(block as u64))
    }

    /// The frequencies and the haplotypes of the variant that a block starts from: the causal one, if it has one.
    fn draw_origin(&self, block: usize, rng: &mut impl Rng) -> ([f64; 2], Vec<u64>) {
        let odds_ratio = match self.causes.get(&block) {
            Some((_, Cause::Model { maf, haplotypes })) => return ([*maf; 2], haplotypes.clone()),
            Some((_, Cause::MainEffect { effect })) => *effect,
            None => 1.0,
        };
        let frequencies = self.draw_frequencies(rng);
        let mut haplotypes = vec![0; self.samples().div_ceil(SAMPLES_PER_WORD)];
        self.redraw(&mut haplotypes, None, frequencies, odds_ratio, rng);
        (frequencies, haplotypes)
    }

    /// Draws one variant, and walks outwards from there: along the way a haplotype keeps its allele with probability
    /// r, and otherwise draws it afresh.
    fn draw_block(&self, block: usize, rows: &mut [u8]) {
        let rng = &mut self.generator(block);
        let (frequencies, start) = self.draw_origin(block, rng);
        let bytes = row_bytes(self.samples());
        let origin = self.causes.get(&block).map_or(0, |(index, _)| index.0 as usize % self.design.block_length());
        let (before, rest) = rows.split_at_mut(origin * bytes);
        let (own, after) = rest.split_at_mut(bytes);
        write_calls(&start, self.design.missing, own, rng);
        if let Some(linkage) = self.design.linkage {
            let mut walk = |rows: &mut dyn Iterator<Item = &mut [u8]>| {
                let mut haplotypes = start.clone();
                for row in rows {
                    self.redraw(&mut haplotypes, Some(linkage.r2.sqrt()), frequencies, 1.0, rng);
                    write_calls(&haplotypes, self.design.missing, row, rng);
                }
            };
            walk(&mut before.rchunks_mut(bytes));
            walk(&mut after.chunks_mut(bytes));
        }
    }

    /// An allele's frequency in each population.
    fn draw_frequencies(&self, rng: &mut impl Rng) -> [f64; 2] {
        let maf = rng.random_range(self.design.maf_range[0]..=self.design.maf_range[1]);
        let Some(populations) = self.design.populations else { return [maf; 2] };
        let weight = (1.0 - populations.fst) / populations.fst;
        let drift = Beta::new(maf * weight, (1.0 - maf) * weight).expect("the design was checked");
        [rng.sample(drift), rng.sample(drift)]
    }

    /// Draws each allele afresh, unless it is kept. `odds_ratio` raises the allele's odds in cases.
    fn redraw(&self, words: &mut [u64], keep: Option<f64>, frequencies: [f64; 2], odds_ratio: f64, rng: &mut impl Rng) {
        for group in &self.groups {
            let (p, ratio) = (frequencies[group.population], [1.0, odds_ratio][group.class as usize]);
            let chance = p * ratio / (1.0 - p + p * ratio);
            for (word, lanes) in lanes(group.samples.clone()) {
                let fresh = lanes & !keep.map_or(0, |keep| bernoulli(keep, lanes, rng));
                words[word] = words[word] & !fresh | bernoulli(chance, fresh, rng);
            }
        }
    }
}

fn variants_of(design: &Design, block: usize) -> Range<usize> {
    block * design.block_length()..design.variants.min((block + 1) * design.block_length())
}

fn groups(design: &Design) -> Vec<Group> {
    // The first population's share of the controls, then of any cases.
    let shares = design.populations.map_or([1.0; 2], |populations| [0.5, 1.0 / (1.0 + populations.effect)]);
    let classes = [(Class::Control, 0, design.controls), (Class::Case, design.controls, design.cases)];
    let split = |(class, start, size): (Class, usize, usize)| {
        let middle = start + (size as f64 * shares[class as usize]).round() as usize;
        [(0, start..middle), (1, middle..start + size)].map(|(population, samples)| Group {
            samples,
            class,
            population,
        })
    };
    classes.into_iter().flat_map(split).filter(|group| !group.samples.is_empty()).collect()
}

/// The haplotypes of each of the model's variants, with every sample's cell drawn from P(cell | class).
fn draw_causal(model: &Model, groups: &[Group], rng: &mut impl Rng) -> Vec<Vec<u64>> {
    let samples = groups.last().map_or(0, |group| group.samples.end);
    let mut variants = vec![vec![0; samples.div_ceil(SAMPLES_PER_WORD)]; model.order()];
    for group in groups {
        let cells = WeightedIndex::new(model.weights_given(group.class)).expect("a model has both classes");
        for sample in group.samples.clone() {
            let cell = rng.sample(&cells);
            for (variant, words) in variants.iter_mut().enumerate() {
                let alleles =
                    [0b00, 0b01 << u32::from(rng.random::<bool>()), 0b11][copies(cell, variant, model.order())];
                words[sample / SAMPLES_PER_WORD] |= alleles << (sample % SAMPLES_PER_WORD * 2);
            }
        }
    }
    variants
}

#[cfg(test)]
mod tests;
