//! The fit stage: the null model, which holds everything about the trait that is not an interaction.

mod conditions;
mod fitter;
mod needs;
mod saved;
mod summary;

use std::{path::PathBuf, time::Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Output, SavedModel};

pub(crate) use self::needs::check_bytes;
pub use self::{
    fitter::{Fitted, Fitter},
    summary::summarise,
};
use crate::{
    Context, Forecast, Genotypes, Input, Paths, Result, Summary,
    budget::{MAPPED_VARIANT, Needs},
    filter,
    input::{CovariateOptions, heap_bytes, summarise_samples},
};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The null model to write: a table with a row for each sample
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    pub model: Modelling,
    #[command(flatten)]
    #[serde(flatten)]
    pub input: Input,
}

/// What the null model holds.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Null model")]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Modelling {
    #[command(flatten)]
    #[serde(flatten)]
    pub covariates: CovariateOptions,
    /// Variants whose genotypes are fitted too, by ID
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub condition: Vec<String>,
    /// Leave out the genetic background: principal components, kinship and genomic control
    #[arg(long)]
    pub no_structure_check: bool,
    /// A table from `fit`, in place of fitting again
    #[arg(long, value_name = "FILE")]
    pub null_model: Option<PathBuf>,
}

impl Modelling {
    pub(crate) fn paths(&self, paths: Paths) -> Paths {
        paths.reading(&self.covariates.covar).reading_tables(&self.null_model)
    }
}

impl Options {
    pub fn paths(&self) -> Paths {
        self.model.paths(Paths::default().reading_input(&self.input)).writing_table(&self.out)
    }
}

/// Fits the null model, and saves it for `--null-model`.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let started = Instant::now();
    options.paths().guard()?;
    let mut genotypes = Genotypes::open(&options.input, &options.out, context)?;
    let needs = Needs::of(&genotypes, MAPPED_VARIANT).with_model(&options.model, &genotypes, false, context);
    let within = &needs.reserve(context)?;
    if !context.dry_run {
        Output::check(&options.out)?;
    }
    genotypes.hold_if_sequential(within)?;
    let fitter = Fitter::new(&options.model, &genotypes, within)?;
    let (map, mut metadata) = filter::survey(&genotypes, within)?;
    let mut fitted = fitter.finish(&genotypes, map, &metadata, within)?;
    fitted.diagnose(&genotypes, within)?;
    if context.dry_run {
        // Only the fit itself shows whether there is a background, which is most of its cost.
        let planes = heap_bytes(genotypes.sizes(), metadata.variants_read as usize, within.memory);
        let forecast = Forecast { seconds: started.elapsed().as_secs_f64(), memory: needs.most() + planes };
        return Ok(genotypes.dry_run("fit the null model on", &options.out, forecast, context));
    }

    let mut summary = summarise_samples(&metadata);
    metadata.record("fit", &options.model);
    SavedModel::table(&fitted.null, &fitted.account, &genotypes.analysed(), metadata).write(&options.out)?;
    summary.extend(summarise(&fitted.account, genotypes.kind())).say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}
