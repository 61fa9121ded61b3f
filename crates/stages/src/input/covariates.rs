//! From `--covar` to the numeric terms of a fit.

use std::path::PathBuf;

use genotypes::{Sample, Trait};
use rayon::prelude::*;
pub use samples::{Covariate, CovariateValues, Encoded, MOST_TERMS, Term};
use samples::{Covariates, Fit, MissingValues};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Input;
use crate::{Error, Result, options::suggestion};

/// Which covariates to fit, and how.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct CovariateOptions {
    /// A table of covariates, joined by sample ID. Words, and up to ten whole numbers, are categories
    #[arg(long, value_name = "FILE")]
    pub covar: Option<PathBuf>,
    /// The columns of --covar to use [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub covar_name: Vec<String>,
    /// Columns of --covar whose numbers name categories, such as a site or a batch
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub categorical: Vec<String>,
    /// Columns of --covar whose few whole numbers are amounts, such as a number of children
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub continuous: Vec<String>,
    /// Test every variant against these exposures: columns of --covar or of the trait's table
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub env: Vec<String>,
}

/// The user's covariates, as numbers.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub covariates: Vec<Encoded>,
    /// Lines for the summary on samples that did not match, and on categories that look like slips.
    pub notes: Vec<String>,
}

impl Terms {
    pub fn iter(&self) -> impl Iterator<Item = &Term> {
        self.covariates.iter().flat_map(|covariate| &covariate.terms)
    }
}

impl CovariateOptions {
    /// Reads `--covar`, if it is given. `samples` are those of the genotypes, and `analysed` has their trait.
    pub fn read(&self, input: &Input, samples: &[Sample], analysed: &Trait) -> Result<Terms> {
        let Some(path) = &self.covar else {
            if self.covar_name.is_empty() && self.fitted_names().all(|(_, name)| is_in(&self.env, name)) {
                return Ok(Terms::default());
            }
            let options = "--covar-name, --categorical and --continuous";
            return Err(Error::usage(format!("{options} name columns of --covar, which is not given")));
        };
        let missing = MissingValues::new(&input.missing_value);
        let table =
            Covariates::read(input.lent.named(path), &self.covar_name, samples, input.id_column.as_deref(), &missing)?;
        let covariates = self.encode(&table.columns, analysed, &missing).map_err(|cause| Error::file(path, cause))?;
        Ok(Terms { covariates, notes: table.notes })
    }

    /// The terms of columns in memory, each with a value for every sample of the genotypes.
    pub fn terms_of(&self, input: &Input, columns: &[Covariate], analysed: &Trait) -> Result<Terms> {
        let covariates = self.encode(columns, analysed, &MissingValues::new(&input.missing_value));
        Ok(Terms { covariates: covariates.map_err(Error::input)?, notes: Vec::new() })
    }

    fn encode(&self, columns: &[Covariate], analysed: &Trait, missing: &MissingValues) -> Result<Vec<Encoded>, String> {
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        let is_known = |name: &str| is_in(&names, name) || is_in(&self.env, name);
        if let Some((option, name)) = self.fitted_names().find(|(_, name)| !is_known(name)) {
            return Err(format!("{option} names {name}, which is no covariate{}", suggestion(name, &names)));
        }
        let analysed: Vec<usize> = analysed.analysed().collect();
        let encode = |column: &Covariate| column.encode(self.fit_of(&column.name)?, &analysed, missing);
        // In order, so that the first fault is the one that is named.
        columns.par_iter().map(encode).collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn fit_of(&self, name: &str) -> Result<Fit, String> {
        match [&self.categorical, &self.continuous].map(|names| is_in(names, name)) {
            [true, true] => Err(format!("both --categorical and --continuous name {name}; choose one")),
            [true, _] => Ok(Fit::Categorical),
            [_, true] => Ok(Fit::Continuous),
            _ => Ok(Fit::ByValues),
        }
    }

    /// Each name whose fit an option gives, after that option.
    fn fitted_names(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let categorical = self.categorical.iter().map(|name| ("--categorical", name));
        categorical.chain(self.continuous.iter().map(|name| ("--continuous", name)))
    }
}

fn is_in(names: &[impl AsRef<str>], name: &str) -> bool {
    names.iter().any(|other| other.as_ref().trim().eq_ignore_ascii_case(name.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A column `x` of 30 samples, of which the last is not analysed.
    fn terms(value: fn(u32) -> f64, options: CovariateOptions) -> Result<Terms> {
        let values = CovariateValues::Numeric((0..30).map(|at| (at > 0).then(|| value(at))).collect());
        let analysed = Trait::Values((0..30).map(|at| (at < 29).then_some(1.0)).collect());
        options.terms_of(&Input::default(), &[Covariate { name: "x".into(), values }], &analysed)
    }

    #[test]
    fn a_few_whole_numbers_are_categories_unless_called_continuous() {
        let batch = |at| if at == 29 { 7.0 } else { f64::from(at % 3 + 1) };
        let found = terms(batch, CovariateOptions::default()).unwrap();
        assert_eq!(found.covariates[0].fitted_as, "3 categories");
        assert_eq!(Vec::from_iter(found.iter().map(|term| &term.label)), ["x=2", "x=3"]);
        let second = &found.covariates[0].terms[0].values;
        assert!(second[0].is_nan() && second[1..5] == [1.0, 0.0, 0.0, 1.0]);

        let found = terms(batch, CovariateOptions { continuous: vec!["X".into()], ..Default::default() }).unwrap();
        assert_eq!(found.covariates[0].fitted_as, "a number");
        assert_eq!(found.covariates[0].terms[0].values[1..4], [2.0, 3.0, 1.0]);
        assert_eq!(terms(f64::from, CovariateOptions::default()).unwrap().covariates[0].fitted_as, "a number");
    }

    #[test]
    fn a_code_stops_the_run_unless_the_numbers_name_categories() {
        let site = |at| [1.0, 2.0, 99.0][at as usize % 3];
        assert!(terms(site, CovariateOptions::default()).unwrap_err().to_string().contains("--missing-value 99"));
        let found = terms(site, CovariateOptions { categorical: vec!["x".into()], ..Default::default() });
        assert_eq!(found.unwrap().covariates[0].fitted_as, "3 categories");
    }
}
