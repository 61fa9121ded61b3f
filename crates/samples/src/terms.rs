//! From covariates to the numeric columns of a fit.

use crate::{
    covariates::{Covariate, CovariateValues},
    error::quote,
    numbers::{FEW_VALUES, MissingValues},
    text::parse_number,
};

/// A fit takes time as the square of its columns.
pub const MOST_TERMS: usize = 500;

/// How the user wants a covariate fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// Words and a few whole numbers as categories, and other numbers as they are.
    ByValues,
    Categorical,
    Continuous,
}

/// One covariate, ready for a fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoded {
    pub name: String,
    /// For the summary: `a number`, or `3 categories`.
    pub fitted_as: String,
    /// One for a number, and one for each category after the first.
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// `age`, or `site=ely`.
    pub label: String,
    /// A value for every sample of the genotypes; NaN where there is none.
    pub values: Vec<f64>,
}

impl Covariate {
    /// The categories are those of the `analysed` samples. The error lacks only the name of a file.
    pub fn encode(&self, fit: Fit, analysed: &[usize], missing: &MissingValues) -> Result<Encoded, String> {
        let name = quote(&self.name);
        let (values, words): (Vec<Option<f64>>, _) = match &self.values {
            CovariateValues::Numeric(values) => (values.clone(), None),
            CovariateValues::Categorical { levels, .. } if fit == Fit::Continuous => {
                let word = levels.iter().find(|level| parse_number(level).is_none()).map(quote);
                return Err(format!("--continuous names {name}, which holds {}", word.unwrap_or_default()));
            }
            CovariateValues::Categorical { levels, codes } => {
                (codes.iter().map(|code| code.map(f64::from)).collect(), Some(levels))
            }
        };
        if words.is_none() && fit != Fit::Categorical {
            missing.check_codes(&self.name, &values)?;
        }
        let mut levels: Vec<f64> = analysed.iter().filter_map(|&sample| values[sample]).collect();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        // Two values give the same fit either way.
        let is_few = (3..=FEW_VALUES).contains(&levels.len()) && levels.iter().all(|level| level.fract() == 0.0);
        let has_categories = words.is_some() || fit == Fit::Categorical || (fit == Fit::ByValues && is_few);
        let term = |label: String, of_value: &dyn Fn(f64) -> f64| Term {
            label,
            values: values.iter().map(|value| value.map_or(f64::NAN, of_value)).collect(),
        };
        let encoded = |fitted_as: String, terms| Ok(Encoded { name: self.name.clone(), fitted_as, terms });
        if !has_categories || levels.len() < 2 {
            let fitted_as = if levels.len() < 2 { "a constant" } else { "a number" };
            return encoded(fitted_as.to_owned(), vec![term(self.name.clone(), &|value| value)]);
        }
        if levels.len() > MOST_TERMS.min(analysed.len() / 5) {
            let or_number = if words.is_none() { ", or fit it as a number with --continuous" } else { "" };
            let count = levels.len();
            return Err(format!(
                "{name} has {count} categories, too many to fit; leave it out with --covar-name{or_number}"
            ));
        }
        let indicator = |&level: &f64| {
            let spelt = words.map_or_else(|| level.to_string(), |words| words[level as usize].clone());
            term(format!("{}={spelt}", self.name), &|value| f64::from(value == level))
        };
        encoded(format!("{} categories", levels.len()), levels[1..].iter().map(indicator).collect())
    }
}
