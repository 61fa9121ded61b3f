//! Seeded cohorts.

use genotypes::{Class, Cohort, Counts, Trait, VariantIndex};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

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
