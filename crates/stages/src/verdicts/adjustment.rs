//! From `--covar` to the numeric columns of the logistic tests.

use std::path::Path;

use formats::{Covariate, CovariateValues};
use genotypes::{Class, Cohort, VariantIndex};
use stats::inference::{Covariates, Regression, UNCALLED};

use super::Judging;
use crate::{
    Error, Genotypes, Result,
    options::suggestion,
    units::{counted, grouped},
};

/// A fit takes time as the square of its columns.
const MOST_COLUMNS: usize = 500;

/// The user's covariates.
pub struct Adjustment {
    pub names: Vec<String>,
    /// A value for each control and then each case; NaN where there is none.
    pub columns: Vec<Vec<f64>>,
    pub covariates: Covariates,
    /// What the user should know about them, in sentences.
    pub notes: Vec<String>,
}

impl Adjustment {
    pub fn read(settings: &Judging, genotypes: &Genotypes) -> Result<Option<Self>> {
        let Some(path) = &settings.covar else {
            return match settings.covar_name.is_empty() && settings.categorical.is_empty() {
                true => Ok(None),
                false => {
                    Err(Error::usage("--covar-name and --categorical name columns of --covar, which is not given"))
                }
            };
        };
        let table = formats::Covariates::read(path, &settings.covar_name, genotypes.samples())?;
        let names: Vec<String> = table.columns.iter().map(|column| column.name.clone()).collect();
        let is_among = |name: &str, names: &[String]| names.iter().any(|other| other.eq_ignore_ascii_case(name));
        if let Some(name) = settings.categorical.iter().find(|name| !is_among(name, &names)) {
            let message = format!("--categorical names {name}, which is no covariate{}", suggestion(name, &names));
            return Err(Error::file(path, message));
        }

        let samples: Vec<usize> =
            Class::BOTH.into_iter().flat_map(|class| genotypes.classes().samples(class)).collect();
        let (mut labels, mut columns) = (Vec::new(), Vec::new());
        for covariate in &table.columns {
            let categorical = is_among(&covariate.name, &settings.categorical);
            for (label, column) in encode(path, covariate, categorical, &samples)? {
                labels.push(label);
                columns.push(column);
            }
        }
        let complete = (0..samples.len()).filter(|&at| columns.iter().all(|column| column[at].is_finite())).count();
        if complete > 0 && columns.len() > MOST_COLUMNS.min(complete / 5) {
            return Err(Error::file(
                path,
                format!(
                    "the covariates make {}, and the limit is {MOST_COLUMNS} or a fifth of the {} that have them all; \
                 choose fewer with --covar-name",
                    counted(columns.len(), "term"),
                    counted(complete, "sample")
                ),
            ));
        }
        let covariates = Covariates::new(&columns, genotypes.sizes());
        let mut adjustment = Self { names, columns, covariates, notes: table.notes };
        adjustment.review(path, &labels, genotypes.sizes())?;
        Ok(Some(adjustment))
    }

    /// Refuses covariates that leave nothing to test, and notes what the others leave out.
    fn review(&mut self, path: &Path, labels: &[String], sizes: [usize; 2]) -> Result<()> {
        let [controls, cases] = self.covariates.sizes();
        let (used, separated) = (controls + cases, self.covariates.separated);
        let choose = "choose the covariates with --covar-name";
        if controls == 0 || cases == 0 {
            let known = |column: &Vec<f64>| column.iter().filter(|value| value.is_finite()).count();
            let emptiest = self.columns.iter().zip(labels).min_by_key(|(column, _)| known(column));
            let emptiest = emptiest.map_or("", |(_, label)| label.split('=').next().unwrap_or(label));
            let class = if cases == 0 { "case" } else { "control" };
            return Err(Error::file(
                path,
                format!("no {class} has every covariate, and {emptiest} is absent most; {choose}"),
            ));
        }
        if separated == used {
            let cause = "the covariates tell every case from every control, so is the trait among them?";
            return Err(Error::file(path, format!("{cause} If so, {choose}")));
        }
        let lost = sizes[0] + sizes[1] - used;
        if lost > 0 {
            self.notes.push(format!("Left out of the tests for a missing covariate: {}", counted(lost, "sample")));
        }
        if !self.covariates.redundant.is_empty() {
            let redundant: Vec<&str> = self.covariates.redundant.iter().map(|&column| &labels[column][..]).collect();
            self.notes
                .push(format!("Left out as constant or collinear with earlier covariates: {}", redundant.join(", ")));
        }
        if separated > 0 {
            self.notes.push(format!(
                "The covariates alone give the class of {} of the {}; those add nothing to any test, and the tests \
                 hold on the rest",
                grouped(separated),
                counted(used, "sample")
            ));
        }
        Ok(())
    }
}

/// One labelled column for a number, and one for each level after the first of a category.
fn encode(path: &Path, covariate: &Covariate, categorical: bool, samples: &[usize]) -> Result<Vec<(String, Vec<f64>)>> {
    let name = &covariate.name;
    let (values, words): (Vec<f64>, _) = match &covariate.values {
        CovariateValues::Numeric(values) => (samples.iter().map(|&at| values[at].unwrap_or(f64::NAN)).collect(), None),
        CovariateValues::Categorical { levels, codes } => {
            (samples.iter().map(|&at| codes[at].map_or(f64::NAN, f64::from)).collect(), Some(levels))
        }
    };
    let mut levels: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    if !(categorical || words.is_some()) || levels.len() < 2 {
        return Ok(vec![(name.clone(), values)]);
    }
    if levels.len() > MOST_COLUMNS.min(samples.len() / 5) {
        let count = grouped(levels.len());
        return Err(Error::file(
            path,
            format!("{name} has {count} categories, too many to fit; leave it out with --covar-name"),
        ));
    }
    let indicator = |&level: &f64| {
        let label = words.map_or_else(|| level.to_string(), |words| words[level as usize].clone());
        let column = values.iter().map(|&value| if value.is_finite() { f64::from(value == level) } else { value });
        (format!("{name}={label}"), column.collect())
    };
    Ok(levels[1..].iter().map(indicator).collect())
}

/// Each sample's cell in the table of these members, or [`UNCALLED`].
pub fn cells(cohort: &Cohort, members: &[VariantIndex]) -> Vec<u8> {
    let mut cells = vec![0; cohort.sizes().iter().sum()];
    for &member in members {
        let (controls, cases) = cells.split_at_mut(cohort.sizes()[0]);
        for (class, cells) in Class::BOTH.into_iter().zip([controls, cases]) {
            let planes = cohort.calls(member).planes(class);
            for ((cells, low), high) in cells.chunks_mut(64).zip(planes.low).zip(planes.high) {
                for (bit, cell) in cells.iter_mut().enumerate() {
                    let copies = (low >> bit & 1) as u8 + 2 * (high >> bit & 1) as u8;
                    *cell = if copies == 3 || *cell == UNCALLED { UNCALLED } else { 3 * *cell + copies };
                }
            }
        }
    }
    cells
}

/// These members of the cohort, given the covariates.
pub fn regression(covariates: &Covariates, cohort: &Cohort, members: &[VariantIndex]) -> Regression {
    covariates.regression(members.len(), &cells(cohort, members), None)
}
