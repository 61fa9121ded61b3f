//! Reads `--null-model`, and puts its samples in the order of the cohort.

use std::path::Path;

use foldhash::HashMap;
use genotypes::Sample;
use model::{Covariate, Outcome, Variable};
use tables::{SavedModel, Table};

use super::Modelling;
use crate::{Error, Genotypes, Result};

/// `covariates` are those that the options name beside the model. If there are any, they must be its own.
pub fn read(
    path: &Path,
    genotypes: &Genotypes,
    outcome: &Outcome,
    covariates: &[Covariate],
    modelling: &Modelling,
) -> Result<SavedModel> {
    let mut model = SavedModel::from_table(&Table::read(path)?)?;
    genotypes.check_origin(path, &model.metadata, [])?;
    let refusal = |cause: &str| Error::file(path, format!("{cause}; run fit again, with these files and options"));

    let rows = rows_of(&genotypes.analysed(), &model.samples).ok_or_else(|| refusal("has other samples"))?;
    let terms = model.covariates.iter_mut().flat_map(|covariate| &mut covariate.columns);
    let background = model.background.components.iter_mut().chain(&mut model.background.polygenic);
    for variable in terms.chain(background).chain([&mut model.values]) {
        *variable = rows.iter().map(|&row| variable[row]).collect();
    }

    if model.values != outcome.values {
        return Err(refusal("gives the samples another trait"));
    }
    if !covariates.is_empty() && !bits(covariates).eq(bits(&model.covariates)) {
        return Err(refusal("has other covariates than --covar and --condition give"));
    }
    if modelling.no_structure_check && !model.background.is_empty() {
        return Err(refusal("has a background, which --no-structure-check leaves out"));
    }
    if modelling.no_structure_check {
        model.fit.structure_check = tables::Check::Off;
    }
    Ok(model)
}

/// The row of each of `ours`. Where either side has no IDs, the order decides.
fn rows_of(ours: &[&Sample], theirs: &[Sample]) -> Option<Vec<usize>> {
    if ours.len() != theirs.len() {
        return None;
    }
    if ours
        .iter()
        .zip(theirs)
        .all(|(a, b)| a.id.is_none() || b.id.is_none() || (&a.family, &a.id) == (&b.family, &b.id))
    {
        return Some((0..ours.len()).collect());
    }
    let by_id: HashMap<_, _> = theirs.iter().enumerate().map(|(row, sample)| (&sample.id, row)).collect();
    if by_id.len() == theirs.len() {
        return ours.iter().map(|sample| by_id.get(&sample.id).copied()).collect();
    }
    let by_both: HashMap<_, _> = theirs.iter().enumerate().map(|(row, of)| ((&of.family, &of.id), row)).collect();
    ours.iter().map(|sample| by_both.get(&(&sample.family, &sample.id)).copied()).collect()
}

/// Every value, with all missing ones alike.
fn bits(covariates: &[Covariate]) -> impl Iterator<Item = Option<u64>> {
    let variables = covariates.iter().flat_map(|covariate| &covariate.columns);
    variables.flat_map(|variable: &Variable| variable.iter().map(|value| (!value.is_nan()).then(|| value.to_bits())))
}
