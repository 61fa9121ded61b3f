//! The trait and the covariates of the samples analysed, in the order of their cohort.

use std::sync::Arc;

use genotypes::{Cohort, Trait, VariantIndex};
use search::UNCALLED;

/// A value for each sample of a cohort. NaN is a value that the sample lacks.
pub type Variable = Vec<f64>;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Measurements, or 0 for a control and 1 for a case.
    pub values: Variable,
    pub is_quantitative: bool,
    /// Those that are tested by their own columns.
    pub exposures: Arc<[Exposure]>,
}

impl Outcome {
    pub fn of(known: &Trait) -> Self {
        let values = known.analysed().filter_map(|sample| known.value(sample)).collect();
        Self { values, is_quantitative: known.is_quantitative(), exposures: Arc::default() }
    }
}

/// An exposure with its columns. A cohort holds three levels of it as a variant, after all the real ones.
#[derive(Clone, Debug)]
pub struct Exposure {
    pub variant: VariantIndex,
    pub columns: Vec<Variable>,
    /// Whether the three levels say it all.
    pub fits_levels: bool,
}

/// One of the user's covariates: a column for a number, or one for each category but the first.
#[derive(Clone, Debug, Default)]
pub struct Covariate {
    pub name: String,
    /// Each column's name, for messages.
    pub labels: Vec<String>,
    pub columns: Vec<Variable>,
}

impl Covariate {
    /// A flag for each genotype but the first. A missing call is one, so that no sample is lost to it.
    pub fn of_variant(cohort: &Cohort, variant: VariantIndex) -> Self {
        let member = cohort.member(variant);
        let calls = search::cells(cohort, &[variant]);
        let [_, one, two, missing] = member.counts.pooled();
        let genotypes = [("1", 1, one), ("2", 2, two), ("missing", UNCALLED, missing)];
        let flag = |(label, genotype, _): (&str, u8, u32)| {
            (format!("{}={label}", member.variant.id), calls.iter().map(|&call| f64::from(call == genotype)).collect())
        };
        let (labels, columns) = genotypes.into_iter().filter(|genotype| genotype.2 > 0).map(flag).unzip();
        Self { name: member.variant.id.to_string(), labels, columns }
    }
}
