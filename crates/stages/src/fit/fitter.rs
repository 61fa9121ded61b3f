//! Fits the null model in two steps: the covariates before any search, so that a fault in them shows at once, and the
//! background once every variant has been seen.

use std::path::PathBuf;

use model::{Covariate, Diagnosis, Exposure, Inflation, Map, NullModel, Outcome};
use tables::{Check, Fingerprint, Fit, FittedCovariate, Metadata};

use super::{Modelling, conditions, saved};
use crate::{
    Context, Error, Genotypes, Result,
    input::{Encoded, Terms},
    units::counted,
};

/// The model of the covariates alone, or a whole one that was saved.
#[derive(Clone)]
pub struct Fitter {
    null: NullModel,
    account: Fit,
    /// A saved model's file, and the fingerprint of its genotypes.
    saved: Option<(PathBuf, Fingerprint)>,
    modelling: Modelling,
}

/// What a search and its tests stand on.
#[derive(Clone)]
pub struct Fitted {
    pub map: Map,
    pub null: NullModel,
    pub account: Fit,
    pub modelling: Modelling,
}

impl Fitter {
    pub fn new(modelling: &Modelling, genotypes: &Genotypes, context: &Context) -> Result<Self> {
        Self::of_terms(
            modelling,
            context.during("Reading covariates", || genotypes.covariates(&modelling.covariates))?,
            genotypes,
            context,
        )
    }

    /// [`Fitter::new`], with covariates that are no file.
    pub fn of_terms(modelling: &Modelling, terms: Terms, genotypes: &Genotypes, context: &Context) -> Result<Self> {
        let analysed = Vec::from_iter(genotypes.classes().analysed());
        let in_cohort = |encoded: Encoded| {
            let columns = encoded.terms.iter().map(|term| analysed.iter().map(|&at| term.values[at]).collect());
            let labels = encoded.terms.iter().map(|term| term.label.clone()).collect();
            (Covariate { columns: columns.collect(), name: encoded.name, labels }, encoded.fitted_as)
        };
        let conditions = conditions::read(&modelling.condition, genotypes, context)?;
        let conditions = conditions.into_iter().map(|covariate| (covariate, "a genotype".to_owned()));
        let (covariates, fitted_as): (Vec<_>, Vec<_>) =
            terms.covariates.into_iter().map(in_cohort).chain(conditions).unzip();
        let outcome = Outcome::of(genotypes.classes());

        if let Some(path) = &modelling.null_model {
            let model = saved::read(path, genotypes, &outcome, &covariates, modelling)?;
            let null = NullModel::new(outcome, model.covariates).map_err(|error| Error::file(path, error))?;
            return Ok(Self {
                null: null.with_background(model.background),
                account: model.fit,
                saved: Some((path.clone(), model.metadata.fingerprint)),
                modelling: modelling.clone(),
            });
        }
        let null =
            context.during("Fitting the covariates", || NullModel::new(outcome, covariates)).map_err(|error| {
                let message = format!("{error}; choose the covariates with --covar-name");
                modelling.covariates.covar.as_ref().map_or(Error::input(&error), |path| Error::file(path, message))
            })?;
        let describe =
            |(covariate, fitted_as): (&Covariate, _)| FittedCovariate { fitted_as, terms: covariate.labels.clone() };
        let account = Fit {
            samples: null.sizes().map(|size| size as u64),
            covariates: null.covariates().iter().map(|covariate| covariate.name.clone()).collect(),
            fitted: null.covariates().iter().zip(fitted_as).map(describe).collect(),
            notes: terms.notes.into_iter().chain(notes(&null)).collect(),
            structure_check: if modelling.no_structure_check { Check::Off } else { Check::Unrelated },
            ..Fit::default()
        };
        Ok(Self { null, account, saved: None, modelling: modelling.clone() })
    }

    /// Whether the user has asked for anything to be fitted.
    pub(crate) fn has_terms(&self) -> bool {
        !self.null.covariates().is_empty() || self.saved.is_some()
    }

    /// For a search whose scores know no null model.
    pub(crate) fn without_background(mut self) -> Self {
        self.account.structure_check = Check::Off;
        self
    }

    /// Adds the background. `map` and `metadata` come from a pass over every variant.
    pub fn finish(self, genotypes: &Genotypes, mut map: Map, metadata: &Metadata, context: &Context) -> Result<Fitted> {
        let Self { mut null, mut account, saved, modelling } = self;
        if let Some((path, fingerprint)) = saved {
            if fingerprint != metadata.fingerprint {
                return Err(Error::file(&path, "was fitted to other genotypes or another trait; run fit again"));
            }
        } else if account.structure_check != Check::Off {
            if null.may_have_background(&map) {
                let cohort = genotypes.load_each(map.panel().iter().copied(), context)?;
                null = null.fit_background(&cohort, &map, context.progress)?;
            }
            let background = null.background();
            account.components = background.components.len();
            account.heritability = background.polygenic.as_ref().map(|_| background.heritability);
            account.structure_check = match background.is_empty() {
                true if !map.can_show_background() => Check::TooFewVariants,
                true => Check::Unrelated,
                false => Check::Done,
            };
        }
        let mut exposures = Vec::new();
        for (exposure, member) in genotypes.exposures() {
            map.add_exposure(member.index);
            exposures.push(Exposure {
                variant: member.index,
                columns: exposure.columns.clone(),
                fits_levels: exposure.fits_levels,
            });
        }
        Ok(Fitted { map, null: null.with_exposures(exposures), account, modelling })
    }
}

impl Fitted {
    /// Adds λ and the duplicated samples to the account. Returns what the tests are to be divided by.
    pub fn diagnose(&mut self, genotypes: &Genotypes, context: &Context) -> Result<Inflation> {
        let cohort = genotypes.load_each(Diagnosis::variants(&self.map), context)?;
        let diagnosis = Diagnosis::new(&self.null, &cohort, &self.map, context.progress)?;
        let analysed = Vec::from_iter(genotypes.classes().analysed());
        let name = |&sample: &usize| match &genotypes.samples()[analysed[sample]].id {
            Some(id) => id.to_string(),
            None => format!("sample {}", analysed[sample] + 1),
        };
        let mut duplicates =
            Vec::from_iter(diagnosis.duplicates.iter().map(|set| Vec::from_iter(set.iter().map(name))));
        duplicates.iter_mut().for_each(|set| set.sort());
        duplicates.sort();
        self.account.duplicates = duplicates;
        self.account.inflation = diagnosis.inflation;
        Ok(if self.account.structure_check == Check::Off { Inflation::NONE } else { diagnosis.control })
    }

    /// Tells one model's residuals from another's, whatever the order of the samples.
    pub(crate) fn residuals_fingerprint(&self) -> Option<Fingerprint> {
        self.null.response().map(|response| Fingerprint::of_values(response.values()))
    }
}

/// What the fit made of the covariates that the user may not expect.
fn notes(null: &NullModel) -> Vec<String> {
    let mut notes = Vec::new();
    let lacking = null.outcome().values.len() - null.sizes().iter().sum::<usize>();
    if lacking > 0 {
        notes.push(format!("Left out of the tests for a missing covariate: {}", counted(lacking, "sample")));
    }
    if !null.redundant().is_empty() {
        notes.push(format!(
            "Left out as constant or collinear with earlier covariates: {}",
            null.redundant().join(", ")
        ));
    }
    if null.separated() > 0 {
        let samples = counted(null.separated(), "sample");
        notes.push(format!("The covariates alone give the class of {samples}; those add nothing to any test"));
    }
    notes
}
