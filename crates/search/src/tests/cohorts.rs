//! Seeded cohorts.

use genotypes::{Class, Cohort, Counts, Member, Trait, VariantIndex};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::Space;

/// Rare and common alleles, some linked, some with main effects, and missing calls in every other variant.
pub fn random_cohort(seed: u64, variants: usize, samples: usize, case_share: f64, missing: f64) -> Cohort {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let is_case: Vec<bool> =
        (0..samples).map(|sample| sample == 0 || sample > 1 && rng.random_bool(case_share)).collect();
    let mut copies: Vec<Vec<u8>> = Vec::new();
    for variant in 0..variants {
        let frequency = 0.01 + 0.7 * rng.random::<f64>().powi(2);
        let linked = variant > 0 && rng.random_bool(0.2);
        let effect = if rng.random_bool(0.1) { 1.4 } else { 1.0 };
        let call = |sample: usize| match () {
            _ if variant % 2 == 1 && rng.random_bool(missing) => 3,
            _ if linked && rng.random_bool(0.9) => copies[variant - 1][sample],
            _ => {
                (0..2).map(|_| u8::from(rng.random_bool(frequency * if is_case[sample] { effect } else { 1.0 }))).sum()
            }
        };
        let calls = (0..samples).map(call).collect();
        copies.push(calls);
    }
    Cohort::from_copies(
        &Trait::Classes(is_case.iter().map(|&case| Some(Class::BOTH[usize::from(case)])).collect()),
        &copies,
    )
}

pub fn variants(cohort: &Cohort, range: std::ops::Range<usize>) -> Vec<(VariantIndex, Counts)> {
    cohort.members()[range].iter().map(|member| (member.index, member.counts)).collect()
}

pub fn whole(cohort: &Cohort, order: usize) -> Space {
    Space::all(order, variants(cohort, 0..cohort.members().len()))
}

/// The same calls, of samples without classes that come in this order.
pub fn without_classes(cohort: &Cohort, samples: &[usize]) -> Cohort {
    let reordered = |member: &Member| {
        let calls: Vec<u8> = cohort.calls(member.index).genotypes().collect();
        samples.iter().map(|&sample| calls[sample]).collect()
    };
    let copies: Vec<Vec<u8>> = cohort.members().iter().map(reordered).collect();
    Cohort::from_copies(&Trait::Values(vec![Some(0.0); samples.len()]), &copies)
}

#[derive(Clone, Copy, Debug)]
pub enum Noise {
    Normal,
    Lognormal,
    Outliers,
    /// Three values, far from 0.
    Coarse,
}

/// A value for each sample: noise, a main effect of the first variant, and an interaction of the next two.
pub fn random_values(seed: u64, cohort: &Cohort, noise: Noise) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let calls = |index| cohort.calls(VariantIndex(index)).genotypes().map(|copies| f64::from(copies % 3));
    let value = |(sample, (main, (first, second))): (usize, (f64, (f64, f64)))| {
        let normal = 0.8 * main + 0.3 * first * second + rng.sample::<f64, _>(StandardNormal);
        match noise {
            Noise::Normal => normal,
            Noise::Lognormal => normal.exp(),
            Noise::Outliers => normal * if sample % 97 == 5 { 60.0 } else { 1.0 },
            Noise::Coarse => 1000.0 + normal.round().clamp(-1.0, 1.0),
        }
    };
    calls(0).zip(calls(1).zip(calls(2))).enumerate().map(value).collect()
}
