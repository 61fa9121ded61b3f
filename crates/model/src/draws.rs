//! Null traits for permutations, drawn from the null model. Those for the interaction test keep the cohort's
//! lower-order effects too.

use genotypes::{Cohort, VariantIndex};
use rand::{RngExt, SeedableRng, distr::Open01, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use runtime::Progress;
use search::{Combination, UNCALLED, binomial};
use stats::{NegLog10P, logistic::risk};

use crate::{Map, NullModel, Outcome, Result, error::proceed, map::thinned};

/// The most variants, and the most rows, that are tried as effects.
const MOST_TRIED: usize = 1000;
/// The variants whose genotypes tell apart the samples that the model does not.
const SIGNATURE: usize = 256;
/// The Newton steps that an effect enters with. Each is fitted beside the others as they stand, so they all take as
/// many turns again.
const SWEEPS: usize = 3;

/// A model of the trait with no interaction of the order that was searched.
#[derive(Clone)]
pub struct Draws {
    outcome: Outcome,
    /// The samples that the null model fits, in an order that does not depend on the files'.
    samples: Vec<usize>,
    /// The mean or log odds of each of those.
    predictor: Vec<f64>,
    /// The members of each effect in the model.
    pub effects: Vec<Vec<VariantIndex>>,
}

impl Draws {
    /// The null model alone. `cohort` holds the `variants`.
    pub fn new(null: &NullModel, cohort: &Cohort, variants: &[VariantIndex]) -> Self {
        let values = &null.outcome.values;
        let mut signatures = vec![0u64; values.len()];
        for variant in thinned(variants, SIGNATURE) {
            for (signature, genotype) in signatures.iter_mut().zip(search::cells(cohort, &[variant])) {
                *signature = (signature.rotate_left(23) ^ u64::from(genotype)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            }
        }
        let fitted = null.fit().predictor();
        let mut samples = Vec::from_iter(null.fit().order().iter().map(|&sample| sample as usize));
        let key = |sample: usize| (fitted[sample].to_bits(), values[sample].to_bits(), signatures[sample]);
        samples.sort_by_key(|&sample| key(sample));
        let predictor = samples.iter().map(|&sample| fitted[sample]).collect();
        Self { outcome: null.outcome.clone(), samples, predictor, effects: Vec::new() }
    }

    /// Adds each of the `variants` that has a significant effect beside those before it and, above pairs, each such
    /// part of the `best` combinations.
    pub fn with_effects(
        &self,
        cohort: &Cohort,
        map: &Map,
        variants: &[VariantIndex],
        best: impl Iterator<Item = Combination>,
        alpha: f64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let threshold = |order| NegLog10P::bonferroni(alpha, binomial(variants.len(), order));
        let mut singles =
            Vec::from_iter(variants.iter().copied().filter(|&variant| map.strength(variant) >= threshold(1).0));
        singles.sort_by(|&a, &b| map.strength(b).total_cmp(&map.strength(a)));
        // Past the strongest, the rest are spread out, so that one large peak cannot crowd out the other loci.
        let (strongest, rest) = singles.split_at(singles.len().min(MOST_TRIED / 2));
        let singles = strongest.iter().copied().chain(thinned(rest, MOST_TRIED / 2)).map(|variant| vec![variant]);
        // Single variants come first, or a pair would enter for the effect of one member.
        let mut tried = Vec::from_iter(singles);
        for row in best.take(MOST_TRIED / 2).filter(|row| row.order() > 2) {
            let without = |left_out| row.members().iter().copied().filter(|member| member != left_out).collect();
            tried.extend(row.members().iter().map(without));
        }

        let mut draws = self.clone();
        progress.start("Fitting lower-order effects", Some(tried.len() as u64));
        for members in tried {
            proceed(progress)?;
            progress.advance(1);
            let effect = draws.effect(cohort, &members);
            if effect.neglog10p() >= threshold(members.len()) {
                draws.add(&effect);
                (1..SWEEPS).for_each(|_| draws.add(&draws.effect(cohort, &members)));
                draws.effects.push(members);
            }
        }
        for members in (1..SWEEPS).flat_map(|_| draws.effects.clone()).collect::<Vec<_>>() {
            draws.add(&draws.effect(cohort, &members));
        }
        progress.finish();
        Ok(draws)
    }

    /// Null trait `number`. A measurement is its fit with another sample's residual. The cases are those with the
    /// highest liability, log odds plus logistic noise, so there are as many as in the real trait.
    pub fn draw(&self, seed: u64, number: u32) -> Outcome {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(number.into());
        let mut drawn = self.outcome.clone();
        let fits = || self.samples.iter().copied().zip(&self.predictor);
        if drawn.is_quantitative {
            let mut residuals = Vec::from_iter(fits().map(|(sample, fit)| drawn.values[sample] - fit));
            residuals.shuffle(&mut random);
            fits().zip(residuals).for_each(|((sample, fit), residual)| drawn.values[sample] = fit + residual);
            return drawn;
        }
        let liability = |(sample, log_odds): (usize, &f64)| {
            let uniform: f64 = random.sample(Open01);
            (log_odds + libm::log(uniform / (1.0 - uniform)), sample)
        };
        let mut liabilities = Vec::from_iter(fits().map(liability));
        let cases = self.samples.iter().filter(|&&sample| drawn.values[sample] > 0.0).count();
        liabilities.select_nth_unstable_by(cases, |a, b| b.0.total_cmp(&a.0));
        liabilities.iter().enumerate().for_each(|(rank, &(_, sample))| drawn.values[sample] = f64::from(rank < cases));
        drawn
    }

    fn effect(&self, cohort: &Cohort, members: &[VariantIndex]) -> Shifts {
        let all = search::cells(cohort, members);
        let cells = Vec::from_iter(self.samples.iter().map(|&sample| all[sample]));
        let mut sums = vec![[0.0; 2]; usize::from(UNCALLED) + 1];
        let mut squares = 0.0;
        for ((&sample, &fit), &cell) in self.samples.iter().zip(&self.predictor).zip(&cells) {
            let mean = if self.outcome.is_quantitative { fit } else { risk(fit) };
            let residual = self.outcome.values[sample] - mean;
            let [sum, weight] = &mut sums[usize::from(cell)];
            *sum += residual;
            *weight += if self.outcome.is_quantitative { 1.0 } else { mean * (1.0 - mean) };
            squares += residual * residual;
        }
        let dispersion = if self.outcome.is_quantitative { squares / cells.len() as f64 } else { 1.0 };
        Shifts { cells, sums, dispersion, is_linear: self.outcome.is_quantitative }
    }

    fn add(&mut self, effect: &Shifts) {
        let shifts = Vec::from_iter(effect.sums.iter().map(|&[sum, weight]| effect.shift(sum, weight)));
        self.predictor.iter_mut().zip(&effect.cells).for_each(|(fit, &cell)| *fit += shifts[usize::from(cell)]);
    }
}

/// What the cells of some variants have in common with the residuals.
struct Shifts {
    cells: Vec<u8>,
    /// Each cell's residuals and their variance.
    sums: Vec<[f64; 2]>,
    dispersion: f64,
    is_linear: bool,
}

impl Shifts {
    fn neglog10p(&self) -> NegLog10P {
        let occupied = || self.sums.iter().filter(|sums| sums[1] > 0.0);
        let chi2 = occupied().map(|[sum, weight]| sum * sum / weight).sum::<f64>() / self.dispersion;
        NegLog10P::of_chi_square(chi2, (occupied().count() as u32).max(2) - 1)
    }

    /// One Newton step for a cell, which in log odds is kept short enough not to overshoot.
    fn shift(&self, sum: f64, weight: f64) -> f64 {
        const LONGEST_STEP: f64 = 1.5;
        let step = sum / weight.max(f64::MIN_POSITIVE);
        if self.is_linear { step } else { step.clamp(-LONGEST_STEP, LONGEST_STEP) }
    }
}
