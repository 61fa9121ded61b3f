//! Null traits for permutations: a plain shuffle, or one that keeps the cohort's lower-order effects.

use genotypes::{Class, Cohort, VariantIndex};
use rand::{RngExt, SeedableRng, distr::Open01};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use search::{Combination, binomial};
use stats::{
    NegLog10P,
    inference::{Covariates, UNCALLED},
};

use super::{
    adjustment::{cells, regression},
    thinned,
};
use crate::{Context, Result, filter::single_locus};

/// The most variants, and the most rows, that are tried as effects.
const MOST_TRIED: usize = 500;
/// The model stops growing at this many terms, or at a tenth of the smaller class.
const MOST_TERMS: usize = 200;
/// The variants whose genotypes tell the samples apart.
const SIGNATURE: usize = 1000;

/// A logistic model of the trait with no interaction of the order that was searched.
#[derive(Clone)]
pub struct Null {
    /// Each sample with its log odds, in an order that does not depend on the file's.
    samples: Vec<(usize, f64)>,
    cases: usize,
    /// The members of each effect in the model.
    pub effects: Vec<Vec<VariantIndex>>,
}

impl Null {
    /// No effect at all, so that a draw is a shuffle. `cohort` holds the `variants`.
    pub fn shuffle(cohort: &Cohort, variants: &[VariantIndex]) -> Self {
        let [controls, cases] = cohort.sizes();
        let mut signatures: Vec<(u64, usize)> =
            (0..controls + cases).map(|at| (u64::from(at >= controls), at)).collect();
        for variant in thinned(variants, SIGNATURE) {
            for ((signature, _), genotype) in signatures.iter_mut().zip(cells(cohort, &[variant])) {
                *signature = (signature.rotate_left(23) ^ u64::from(genotype)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            }
        }
        signatures.sort_unstable();
        Self { samples: signatures.into_iter().map(|(_, sample)| (sample, 0.0)).collect(), cases, effects: Vec::new() }
    }

    /// Adds, by forward selection, each of the `variants` with a significant effect of its own and, above pairs, each
    /// significant part of the `best` combinations.
    pub fn with_effects(
        &self,
        cohort: &Cohort,
        variants: &[VariantIndex],
        best: impl Iterator<Item = Combination>,
        alpha: f64,
        context: &Context,
    ) -> Result<Self> {
        let threshold = |order| Some(NegLog10P::bonferroni(alpha, binomial(variants.len(), order)));
        let strength = |variant: VariantIndex| single_locus(&cohort.member(variant).counts).neglog10p.map(NegLog10P);
        let significant = variants.iter().copied().filter(|&variant| strength(variant) >= threshold(1));
        let mut singles: Vec<_> = significant.map(|variant| (strength(variant).unwrap_or_default(), variant)).collect();
        singles.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
        // Past the strongest, the rest are spread out, so that one large peak cannot crowd out the other loci.
        let (strongest, rest) = singles.split_at(singles.len().min(MOST_TRIED / 2));
        let singles = strongest.iter().copied().chain(thinned(rest, MOST_TRIED / 2));
        let mut untried: Vec<Vec<VariantIndex>> = singles.map(|(_, variant)| vec![variant]).collect();
        for row in best.take(MOST_TRIED).filter(|row| row.order() > 2) {
            let without = |left_out| row.members().iter().copied().filter(|member| member != left_out).collect();
            untried.extend(row.members().iter().map(without));
        }

        let (mut null, mut columns) = (self.clone(), Vec::new());
        let mut model = Covariates::new(&columns, cohort.sizes());
        while columns.len() < MOST_TERMS.min(cohort.sizes()[0].min(cohort.sizes()[1]) / 10) {
            context.proceed()?;
            let tested = untried
                .into_par_iter()
                .map(|effect| (regression(&model, cohort, &effect).association().neglog10p(), effect));
            let mut passing: Vec<_> = tested.filter(|(p, effect)| *p >= threshold(effect.len())).collect();
            // Single variants come first, or a pair would enter for the effect of one member.
            passing.sort_by(|a, b| {
                a.1.len().cmp(&b.1.len()).then(b.0.unwrap_or_default().0.total_cmp(&a.0.unwrap_or_default().0))
            });
            untried = passing.into_iter().map(|(_, effect)| effect).collect();
            let Some(effect) = untried.first() else { break };
            let cells = cells(cohort, effect);
            let occupied = (1..3u8.pow(effect.len() as u32)).chain([UNCALLED]).filter(|cell| cells.contains(cell));
            columns.extend(occupied.map(|cell| cells.iter().map(|&own| f64::from(own == cell)).collect()));
            model = Covariates::new(&columns, cohort.sizes());
            null.effects.push(untried.remove(0));
        }
        let mut log_odds = vec![0.0; self.samples.len()];
        model.log_odds().for_each(|(sample, value)| log_odds[sample] = value);
        null.samples.iter_mut().for_each(|(sample, value)| *value = log_odds[*sample]);
        Ok(null)
    }

    /// The class of each of the cohort's samples under null trait `number`. The cases are those with the highest
    /// liability, log odds plus logistic noise, so there are as many as in the real trait.
    pub fn draw(&self, seed: u64, number: u32) -> Vec<Class> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(number.into());
        let liability = |&(sample, log_odds): &(usize, f64)| {
            let uniform: f64 = random.sample(Open01);
            (log_odds + (uniform / (1.0 - uniform)).ln(), sample)
        };
        let mut liabilities: Vec<_> = self.samples.iter().map(liability).collect();
        liabilities.select_nth_unstable_by(self.cases, |a, b| b.0.total_cmp(&a.0));
        let mut classes = vec![Class::Control; liabilities.len()];
        liabilities[..self.cases].iter().for_each(|&(_, sample)| classes[sample] = Class::Case);
        classes
    }
}
