//! Filter, score, test and report in a row, on genotypes that are read once if they fit in memory.

mod analysis;
mod folder;
mod traits;

use std::{path::PathBuf, time::Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Kind, resolved};

pub use self::{
    analysis::{Analysis, Scan, analyse},
    folder::{VariantSink, save},
};
use self::{
    analysis::{analyse_within, check_room},
    folder::{REPORT, file_names},
};
use crate::{
    Checkpoint, Checkpoints, Context, Genotypes, Input, Paths, Result, Summary,
    budget::tested_bytes,
    report::{self, Reporter},
    score,
    verdicts::Tester,
};

pub(crate) const FINDINGS: &str = "findings.parquet";

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The folder for variants.parquet, candidates.parquet, results.parquet and report.html
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    pub input: Input,
    #[command(flatten)]
    #[serde(flatten)]
    pub analysis: Analysis,
    #[command(flatten)]
    #[serde(flatten)]
    pub checkpoints: Checkpoints,
    #[command(flatten)]
    #[serde(flatten)]
    pub report: report::Extras,
}

impl Options {
    pub fn paths(&self) -> Paths {
        let Analysis { sets, model, .. } = &self.analysis;
        let paths = model.paths(Paths::default().reading_input(&self.input));
        // An earlier scan's networks are removed from the folder, unless this one's take their place.
        let is_replaced = self.report.networks.as_deref().map(resolved) == Some(resolved(&self.out));
        let stale = report::NETWORK_FILES.into_iter().filter(|_| !is_replaced).map(str::to_owned);
        let names = file_names().into_iter().chain(stale).chain(traits::SHARED_FILES.map(str::to_owned));
        self.report.paths(sets.paths(paths)).writing(names.map(|name| self.out.join(name)))
    }
}

/// The files of the folder appear together at the end; until then, those of an earlier scan stay as they are.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    options.analysis.check()?;
    let files = options.input.open_within(context.memory)?;
    match traits::several(options, &files)? {
        Some(traits) => traits::run(options, files, traits, context),
        None => scan_into(Genotypes::of_files(&options.input, files, &options.out)?, options, context),
    }
}

/// Scans one trait into its folder.
fn scan_into(mut genotypes: Genotypes, options: &Options, context: &Context) -> Result<Summary> {
    let started = Instant::now();
    let analysis = &options.analysis;
    let reporter = Reporter::new(&options.report)?;
    let is_checked = !analysis.test.no_phantom_check;
    let needs = analysis.score.needs(&genotypes)?.with_model(&analysis.model, &genotypes, is_checked, context);
    let within = &needs.reserve(context)?;
    let covariates = context.during("Reading covariates", || genotypes.covariates(&analysis.model.covariates))?;
    if context.dry_run {
        let (prepared, fitted, _) = analysis.prepare(&mut genotypes, covariates, &mut |_| Ok(()), within)?;
        check_room(&prepared, within)?;
        let spent = started.elapsed().as_secs_f64();
        let search = prepared.forecast(within)?;
        let (searched, rows) = (prepared.planned().searched(), prepared.planned().expected_rows());
        let tester = Tester::new(&analysis.test, &genotypes);
        let tests = tester.forecast(searched, rows, &[], Some(&analysis.score), fitted, within)?;
        let mut summary = prepared.summary();
        summary.extend(score::intention(searched));
        let [for_top, for_hits] = prepared.planned().most_rows().map(|rows| tested_bytes(searched.order, rows, rows));
        let forecast = search.plus(spent + tests.seconds, needs.most() + tests.memory + for_top);
        summary.extend(forecast.summary_with_hits(for_hits, context)).say("Hits add the time that they take to check");
        return Ok(summary);
    }
    let beside = |kind: Kind| Checkpoint::beside(&options.out.join(kind.file_name()), &options.checkpoints);
    let checkpoints = [Kind::Candidates, Kind::Results].map(beside);
    let summary = folder::fill(&options.out, genotypes.kind(), &reporter, |variants, folder| {
        let checkpoints = checkpoints.each_ref().map(Option::as_ref);
        analyse_within(&mut genotypes, covariates, analysis, (variants, folder), checkpoints, within)
    })?;
    checkpoints.into_iter().flatten().for_each(Checkpoint::remove);
    Ok(summary)
}
