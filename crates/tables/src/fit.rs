//! The null model's table, which has a row for each sample.

use genotypes::Sample;
use model::{Background, Covariate, NullModel, Variable};

use crate::{Columns, Fit, FittedCovariate, Kind, Metadata, Result, Table};

/// A null model as its table holds it. Every variable has a value for each of the `samples`.
#[derive(Clone, Debug)]
pub struct SavedModel {
    pub metadata: Metadata,
    pub fit: Fit,
    pub samples: Vec<Sample>,
    pub values: Variable,
    pub covariates: Vec<Covariate>,
    pub background: Background,
}

fn term_column(label: &str) -> String {
    format!("covariate:{label}")
}

fn component_column(component: usize) -> String {
    format!("component_{}", component + 1)
}

impl SavedModel {
    /// The table of a model of these samples.
    pub fn table(null: &NullModel, fit: &Fit, samples: &[&Sample], metadata: Metadata) -> Table {
        let mut columns = Columns::default();
        columns
            .texts("fid", samples.iter().map(|sample| sample.family.as_ref()))
            .texts("iid", samples.iter().map(|sample| sample.id.as_ref()));
        let mut add = |name: &str, variable: &Variable| _ = columns.floats(name, variable.iter().copied().map(Some));
        add("trait", &null.outcome().values);
        add("residual", &null.residuals());
        for covariate in null.covariates() {
            covariate.labels.iter().zip(&covariate.columns).for_each(|(label, term)| add(&term_column(label), term));
        }
        let background = null.background();
        background.components.iter().enumerate().for_each(|(at, component)| add(&component_column(at), component));
        background.polygenic.iter().for_each(|polygenic| add("polygenic", polygenic));
        let mut metadata = Metadata { kind: Kind::NullModel, ..metadata };
        metadata.findings.fit = Some(fit.clone());
        Table::new(columns.to_batch(), metadata)
    }

    pub fn from_table(table: &Table) -> Result<Self> {
        let metadata = table.expect(&[Kind::NullModel])?.clone();
        let fit = metadata.findings.fit.clone().ok_or_else(|| table.error("records no fit; run fit again"))?;
        let variable = |name: &str| -> Result<Variable> {
            Ok(table.floats(name)?.iter().map(|value| value.unwrap_or(f64::NAN)).collect())
        };
        let covariate = |(name, fitted): (&String, &FittedCovariate)| -> Result<Covariate> {
            let columns = fitted.terms.iter().map(|label| variable(&term_column(label))).collect::<Result<_>>()?;
            Ok(Covariate { name: name.clone(), labels: fitted.terms.clone(), columns })
        };
        let sample = |(family, id): (Option<&str>, Option<&str>)| Sample {
            family: family.map(Into::into),
            id: id.map(Into::into),
            sex: None,
        };
        Ok(Self {
            samples: table.texts("fid")?.iter().zip(&table.texts("iid")?).map(sample).collect(),
            values: variable("trait")?,
            covariates: fit.covariates.iter().zip(&fit.fitted).map(covariate).collect::<Result<_>>()?,
            background: Background {
                components: (0..fit.components).map(|at| variable(&component_column(at))).collect::<Result<_>>()?,
                by_exposure: Vec::new(),
                polygenic: fit.heritability.map(|_| variable("polygenic")).transpose()?,
                heritability: fit.heritability.unwrap_or_default(),
            },
            metadata,
            fit,
        })
    }
}
