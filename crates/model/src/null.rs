//! The null model: everything about the trait that is not an interaction.

use genotypes::Cohort;
use runtime::Progress;
use search::{Combination, Response};

use crate::{
    Background, Covariate, Error, Exposure, Interaction, Map, Outcome, Result, Variable,
    adjustment::{Adjustment, Evidence},
    background,
    batches::in_batches,
};

/// A fit takes time as the square of its terms.
const MOST_TERMS: usize = 500;
const FEWEST_SAMPLES_PER_TERM: usize = 5;
/// A fit that leaves less than this share of the trait's variance has been given the trait.
const NOTHING_LEFT: f64 = 1e-9;

/// A linear or logistic model of the covariates and, where the data show one, the genetic background.
#[derive(Clone, Debug)]
pub struct NullModel {
    pub(crate) outcome: Outcome,
    covariates: Vec<Covariate>,
    background: Background,
    /// The fit of the covariates alone.
    pub(crate) given: Adjustment,
    /// That with the background too, if there is one.
    whole: Option<Adjustment>,
}

impl NullModel {
    /// The model of the covariates alone. Samples that lack one are left out of every test.
    pub fn new(outcome: Outcome, covariates: Vec<Covariate>) -> Result<Self> {
        let variables = Vec::from_iter(covariates.iter().flat_map(|covariate| &covariate.columns));
        let is_complete = |sample: &usize| variables.iter().all(|variable| variable[*sample].is_finite());
        let complete =
            Vec::from_iter((0..outcome.values.len()).filter(is_complete).map(|sample| outcome.values[sample]));
        if !variables.is_empty() && complete.iter().all(|&value| value == complete[0]) {
            let known = |of: &&Covariate| of.columns.iter().take(1).flatten().filter(|value| value.is_finite()).count();
            let emptiest = covariates.iter().min_by_key(known).map(|covariate| covariate.name.clone());
            return Err(Error::TooFewComplete { emptiest: emptiest.unwrap_or_default() });
        }
        if variables.len() > MOST_TERMS.min(complete.len() / FEWEST_SAMPLES_PER_TERM) {
            return Err(Error::TooManyTerms { terms: variables.len(), most: MOST_TERMS, samples: complete.len() });
        }
        let given = Adjustment::fit(&outcome, &variables);
        if given.separated() == given.samples() || given.unexplained() < NOTHING_LEFT {
            return Err(Error::TraitIsCovariate);
        }
        Ok(Self { outcome, covariates, background: Background::default(), given, whole: None })
    }

    /// Whether a background is worth looking for. For plain classes, the map's own tests can rule one out.
    pub fn may_have_background(&self, map: &Map) -> bool {
        let strengths = Vec::from_iter(map.panel().iter().map(|&variant| map.strength(variant)));
        self.is_quantitative() || self.given.terms() > 0 || background::is_inflated(&strengths)
    }

    /// Adds the background that the data show, if they show one. `cohort` holds the map's panel.
    pub fn fit_background(self, cohort: &Cohort, map: &Map, progress: &dyn Progress) -> Result<Self> {
        let background =
            Background::fit(&self.outcome, &self.covariate_variables(), &self.given, cohort, map, progress)?;
        Ok(self.with_background(background))
    }

    /// Lets the exposures' effects differ by ancestry, and has some of them tested by their own columns.
    pub fn with_exposures(mut self, exposures: Vec<Exposure>) -> Self {
        if exposures.is_empty() {
            return self;
        }
        let mut background = std::mem::take(&mut self.background);
        background.cross_with(&Vec::from_iter(exposures.iter().flat_map(|exposure| &exposure.columns)));
        self.outcome.exposures = exposures.into_iter().filter(|exposure| !exposure.fits_levels).collect();
        self.given = Adjustment::fit(&self.outcome, &self.covariate_variables());
        self.with_background(background)
    }

    /// Adds a background that was fitted before.
    pub fn with_background(mut self, background: Background) -> Self {
        self.background = background;
        self.whole = (!self.background.is_empty()).then(|| Adjustment::fit(&self.outcome, &self.variables()));
        self
    }

    /// What rows are measured against, fitted to another trait of the same samples. Those are put as a cohort of that
    /// trait holds them: the controls first, and otherwise as they were.
    pub fn refitted(&self, drawn: &Outcome) -> Self {
        let mut samples = Vec::from_iter(0..drawn.values.len());
        samples.sort_by_key(|&sample| !drawn.is_quantitative && drawn.values[sample] > 0.0);
        let in_order = |variable: &Variable| Vec::from_iter(samples.iter().map(|&sample| variable[sample]));
        let variables = if self.is_quantitative() { self.variables() } else { self.covariate_variables() };
        let variables = Vec::from_iter(variables.into_iter().map(in_order));
        let exposure = |of: &Exposure| Exposure { columns: of.columns.iter().map(in_order).collect(), ..*of };
        let exposures = drawn.exposures.iter().map(exposure).collect();
        let outcome = Outcome { values: in_order(&drawn.values), exposures, ..*drawn };
        let given = Adjustment::fit(&outcome, &Vec::from_iter(&variables));
        Self { outcome, covariates: Vec::new(), background: Background::default(), given, whole: None }
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub fn is_quantitative(&self) -> bool {
        self.outcome.is_quantitative
    }

    /// Whether the trait has classes and nothing is fitted, so that a table of counts says it all.
    pub fn is_plain(&self) -> bool {
        !self.is_quantitative() && !self.fit().needs_refits()
    }

    /// The number of columns fitted.
    pub fn terms(&self) -> usize {
        self.fit().terms()
    }

    pub fn covariates(&self) -> &[Covariate] {
        &self.covariates
    }

    pub fn background(&self) -> &Background {
        &self.background
    }

    /// The number of controls, then of cases, that have every covariate. A quantitative trait has only the first.
    pub fn sizes(&self) -> [usize; 2] {
        self.given.sizes()
    }

    /// The number of samples whose class the covariates give away. They add nothing to any test.
    pub fn separated(&self) -> usize {
        self.given.separated()
    }

    /// The labels of the terms that are constant, or a sum of those before them.
    pub fn redundant(&self) -> Vec<&str> {
        let labels = Vec::from_iter(self.covariates.iter().flat_map(|covariate| &covariate.labels));
        self.given.redundant.iter().map(|&term| labels[term].as_str()).collect()
    }

    /// Each sample's trait less its fit, and 0 for one that lacks a covariate.
    pub fn residuals(&self) -> Variable {
        self.fit().residuals()
    }

    /// What a search ranks on. `None` for a plain model.
    pub fn response(&self) -> Option<Response> {
        (!self.is_plain()).then(|| Response::new(&self.residuals()))
    }

    /// The two tests of each combination given the whole model, from one pass.
    pub fn test(
        &self,
        cohort: &Cohort,
        combinations: &[Combination],
        progress: &dyn Progress,
    ) -> Result<Vec<Interaction>> {
        test_each("Testing a random sample", self.fit(), cohort, combinations, progress)
    }

    /// The fit of the whole model.
    pub(crate) fn fit(&self) -> &Adjustment {
        self.whole.as_ref().unwrap_or(&self.given)
    }

    /// The fit that a row's own tests are given. Those of classes keep their meaning: given the covariates alone.
    pub(crate) fn measuring_fit(&self) -> &Adjustment {
        if self.is_quantitative() { self.fit() } else { &self.given }
    }

    pub(crate) fn covariate_variables(&self) -> Vec<&Variable> {
        self.covariates.iter().flat_map(|covariate| &covariate.columns).collect()
    }

    pub(crate) fn variables(&self) -> Vec<&Variable> {
        self.covariate_variables().into_iter().chain(self.background.variables()).collect()
    }
}

/// The two tests of each combination given a fit, from one pass.
pub(crate) fn test_each(
    task: &str,
    fit: &Adjustment,
    cohort: &Cohort,
    combinations: &[Combination],
    progress: &dyn Progress,
) -> Result<Vec<Interaction>> {
    in_batches(task, combinations, Adjustment::BATCH, progress, |batch| {
        fit.evidence(cohort, batch).iter().map(Evidence::interaction).collect()
    })
}
