//! The genetic background: what ancestry and kinship predict of the trait.

mod components;
mod kinship;
mod matrix;

use std::f64::consts::LN_10;

use genotypes::{Cohort, VariantIndex};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use runtime::Progress;
use search::Response;
use stats::NegLog10P;

use self::matrix::Matrix;
use crate::{
    Map, Outcome, Result, Variable,
    adjustment::Adjustment,
    map::{FEWEST_VARIANTS, r2},
};

/// How many standard deviations above chance the single-locus tests must lie.
const INFLATED: f64 = 2.5;
/// The most independent variants that one locus spans.
const LOCUS: usize = 20;
/// A component that does not predict the trait at this level confounds nothing.
const RELATED: f64 = 0.01;
/// A variant is independent if none of the last few kept on its chromosome has this r² with it.
const LINKED: f64 = 0.2;
const LOOK_BACK: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Background {
    /// The principal components that predict the trait.
    pub components: Vec<Variable>,
    /// Each of those times each column of the exposures, whose effects may differ by ancestry.
    pub by_exposure: Vec<Variable>,
    /// Each sample's trait as its kinship with all the others predicts it.
    pub polygenic: Option<Variable>,
    /// The share of the remaining variance that kinship accounts for.
    pub heritability: f64,
}

impl Background {
    pub fn is_empty(&self) -> bool {
        self.components.is_empty() && self.polygenic.is_none()
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.components.iter().chain(&self.by_exposure).chain(&self.polygenic)
    }

    /// A sample that lacks a column has 0 there, and is in no test of that exposure.
    pub(crate) fn cross_with(&mut self, columns: &[&Variable]) {
        let times = |component: &Variable, column: &Variable| {
            component
                .iter()
                .zip(column)
                .map(|(score, value)| if value.is_nan() { 0.0 } else { score * value })
                .collect()
        };
        let crossed =
            self.components.iter().flat_map(|component| columns.iter().map(|column| times(component, column)));
        self.by_exposure = crossed.collect();
    }

    /// `cohort` holds the map's panel, and `given` is the fit of the `covariates`.
    pub(crate) fn fit(
        outcome: &Outcome,
        covariates: &[&Variable],
        given: &Adjustment,
        cohort: &Cohort,
        map: &Map,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let residuals = Response::new(&given.residuals());
        let strengths = |variants: &[VariantIndex]| -> Vec<f64> {
            let test = |&variant: &VariantIndex| residuals.sums(cohort, &[variant]).association().plain_neglog10p();
            variants.par_iter().map(|variant| test(variant).unwrap_or_default().0).collect()
        };
        if !is_inflated(&strengths(map.panel())) {
            return Ok(Self::default());
        }
        // One locus lifts many tests, and is no background.
        let independent = independent(cohort, map, map.panel());
        if !is_inflated(&without_strongest_stretch(strengths(&independent))) {
            return Ok(Self::default());
        }

        // The same cohort gives the same model in every shard, whatever its seed.
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut components = components::leading(&Matrix::new(cohort, &independent), &mut random, progress)?;
        let everyone = given.lens(cohort, &[]);
        components.retain(|component| {
            everyone.with(std::slice::from_ref(component)).own_effect.neglog10p() >= NegLog10P::from_p(RELATED)
        });
        let fixed = Adjustment::fit(outcome, &Vec::from_iter(covariates.iter().copied().chain(&components)));
        let kinship = kinship::fit(&Matrix::new(cohort, map.panel()), &fixed, &mut random, progress)?;
        let heritability = kinship.as_ref().map_or(0.0, |kinship| kinship.heritability);
        Ok(Self {
            components,
            by_exposure: Vec::new(),
            polygenic: kinship.map(|kinship| kinship.polygenic),
            heritability,
        })
    }
}

/// Whether single-locus tests, given as −log10 p, are too strong all over. A few strong ones do not make them so.
pub(crate) fn is_inflated(strengths: &[f64]) -> bool {
    const DEVIATION: f64 = 0.835_941;
    let count = strengths.len() as f64;
    count > 0.0 && excess(strengths) > INFLATED * DEVIATION * count.sqrt()
}

/// The sum of −ln p above its mean under the null, where it is exponential, once it is cut at a cap.
fn excess(strengths: &[f64]) -> f64 {
    const CAP: f64 = 3.0;
    const MEAN: f64 = 0.950_213;
    strengths.iter().map(|strength| (strength * LN_10).min(CAP) - MEAN).sum()
}

/// Nothing is left of too few.
fn without_strongest_stretch(mut strengths: Vec<f64>) -> Vec<f64> {
    if strengths.len() < FEWEST_VARIANTS {
        return Vec::new();
    }
    let length = (strengths.len() / 3).min(LOCUS);
    let excesses = strengths.windows(length).map(excess).enumerate();
    let start = excesses.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |strongest| strongest.0);
    strengths.drain(start..start + length);
    strengths
}

/// Thins variants in the order of the genome until no near two are in LD.
pub(crate) fn independent(cohort: &Cohort, map: &Map, variants: &[VariantIndex]) -> Vec<VariantIndex> {
    let chromosomes = variants.par_chunk_by(|&a, &b| map.chromosome(a) == map.chromosome(b));
    let thin = |chromosome: &[VariantIndex]| {
        let mut kept: Vec<VariantIndex> = Vec::new();
        for &variant in chromosome {
            if kept.iter().rev().take(LOOK_BACK).all(|&earlier| r2(cohort, earlier, variant) < LINKED) {
                kept.push(variant);
            }
        }
        kept
    };
    chromosomes.flat_map_iter(thin).collect()
}
