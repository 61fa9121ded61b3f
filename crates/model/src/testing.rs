//! Small cohorts with a quantitative trait, for tests.

use genotypes::{Cohort, Trait, VariantIndex};
use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::Outcome;

pub fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub struct People {
    /// For each variant and sample, the copies of an allele, or 3 for a missing call.
    copies: Vec<Vec<u8>>,
    values: Vec<f64>,
}

impl People {
    /// Samples take turns at these `homes`, whose frequencies are unrelated. A few calls are missing.
    pub fn in_populations(seed: u64, samples: usize, variants: usize, homes: &[usize]) -> Self {
        let mut random = random(seed);
        let mut variant = || {
            let frequencies = Vec::from_iter(homes.iter().map(|_| random.random_range(0.1..0.9)));
            let call = |sample: usize| match random.random_bool(0.03) {
                true => 3,
                false => (0..2).filter(|_| random.random_bool(frequencies[homes[sample % homes.len()]])).count() as u8,
            };
            (0..samples).map(call).collect()
        };
        Self { copies: (0..variants).map(|_| variant()).collect(), values: vec![0.0; samples] }
    }

    /// Half of the trait's variance is additive.
    pub fn in_sibships(seed: u64, families: usize, size: usize, variants: usize) -> Self {
        let mut random = random(seed);
        let mut values = Vec::from_iter((0..families * size).map(|_| random.sample::<f64, _>(StandardNormal)));
        let mut copies = Vec::new();
        for _ in 0..variants {
            let mut calls = Vec::new();
            for _ in 0..families {
                let parents: [[bool; 2]; 2] = random.random();
                calls.extend(
                    (0..size)
                        .map(|_| parents.iter().filter(|own| own[usize::from(random.random::<bool>())]).count() as u8),
                );
            }
            let effect = random.sample::<f64, _>(StandardNormal) * (2.0 / variants as f64).sqrt();
            values.iter_mut().zip(&calls).for_each(|(value, &call)| *value += effect * f64::from(call));
            copies.push(calls);
        }
        Self { copies, values }
    }

    pub fn cohort(&self) -> Cohort {
        Cohort::from_copies(&Trait::Values(self.values.iter().copied().map(Some).collect()), &self.copies)
    }

    pub fn outcome(&self) -> Outcome {
        Outcome { values: self.values.clone(), is_quantitative: true, ..Outcome::default() }
    }

    pub fn variants(&self) -> Vec<VariantIndex> {
        (0..self.copies.len() as u32).map(VariantIndex).collect()
    }

    /// A row for each sample, and a column of mean 0 and variance 1 for each variant.
    pub fn standardised(&self) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.values.len(), self.copies.len());
        for (mut column, calls) in matrix.column_iter_mut().zip(&self.copies) {
            let called = Vec::from_iter(calls.iter().filter(|&&call| call < 3).map(|&call| f64::from(call)));
            let mean = called.iter().sum::<f64>() / called.len() as f64;
            column
                .iter_mut()
                .zip(calls)
                .for_each(|(entry, &call)| *entry = if call < 3 { f64::from(call) - mean } else { 0.0 });
            column *= (calls.len() as f64).sqrt() / column.norm();
        }
        matrix
    }
}
