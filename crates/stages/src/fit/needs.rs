//! The memory of a null model, and of the checks against it.

use std::fs;

use super::Modelling;
use crate::{Context, Genotypes, budget::Needs};

// Bytes for each sample, as measured.
const FITTED_SAMPLE: u64 = 350;
/// A column of the covariates, as it is read and as it is fitted with and without the background.
const COLUMN: u64 = 60;
/// The principal components and the polygenic score, as they are computed and as they are fitted.
const BACKGROUND: u64 = 800;
/// In each thread's pass, and for each term in its refit.
const IN_THREAD: [u64; 2] = [150, 10];
/// A term in the check of a hit, of which a region adds so many.
const CHECKED_TERM: u64 = 40;
const BLOCK_TERMS: u64 = 40;
/// The characters in a cell of a covariate table, at a guess on the low side.
const CELL: u64 = 6;

/// What one check of a hit holds.
pub fn check_bytes(samples: usize, terms: u64) -> u64 {
    samples as u64 * (FITTED_SAMPLE + CHECKED_TERM * (terms + BLOCK_TERMS))
}

impl Needs {
    /// Adds the null model and, if they are `checked`, the checks of hits against it.
    pub fn with_model(self, model: &Modelling, genotypes: &Genotypes, is_checked: bool, context: &Context) -> Self {
        let samples = genotypes.samples().len();
        let threads = context.threads() as u64;
        let tables = model.covariates.covar.iter().chain(&model.null_model);
        let stored: u64 = tables.filter_map(|path| fs::metadata(path).ok()).map(|file| file.len()).sum();
        // A table is read whole, whichever of its columns are fitted.
        let columns = stored / CELL / samples as u64 + 3 * model.condition.len() as u64;
        let named = model.covariates.covar_name.len() as u64;
        let terms = if named > 0 { named } else { columns };
        let background = if model.no_structure_check { 0 } else { BACKGROUND };
        let of_threads = threads * (IN_THREAD[0] + IN_THREAD[1] * terms);
        let each = FITTED_SAMPLE + COLUMN * columns.max(terms) + background + of_threads;
        let check = if is_checked { check_bytes(samples, terms) } else { 0 };
        self.with(samples as u64 * each, "the null model")
            .with(check, "the checks of hits")
            .with_possible(threads * check)
    }
}
