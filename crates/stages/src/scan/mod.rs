//! Filter, score, test and report in a row, on genotypes that are read once if they fit in memory.

mod traits;

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use arrow_array::RecordBatch;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stats::TraitKind;
use tables::{Candidates, Kind, Metadata, Output, Staging, Table, Variants, Writer, resolved};

use crate::{
    Checkpoint, Checkpoints, Context, Genotypes, Input, Paths, Result, Summary,
    budget::{Needs, SEARCHED_VARIANT, tested_row},
    filter,
    fit::{self, Fitted, Fitter},
    input::Terms,
    report::{self, Rendered, Reporter},
    score::{self, Pooling, Prepared, Request},
    verdicts::{self, Tester},
};

pub(crate) const FINDINGS: &str = "findings.parquet";
const REPORT: &str = "report.html";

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

/// All that decides the rows of a scan, apart from its input.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Analysis {
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: filter::Criteria,
    #[command(flatten)]
    #[serde(flatten)]
    pub score: score::Scoring,
    #[command(flatten)]
    #[serde(flatten)]
    pub sets: score::Sets,
    #[command(flatten)]
    #[serde(flatten)]
    pub model: fit::Modelling,
    #[command(flatten)]
    #[serde(flatten)]
    pub test: verdicts::Judging,
}

/// What a scan found.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The metadata of the variants table, whose rows have gone to the caller.
    pub filtered: Metadata,
    pub candidates: Candidates,
    pub results: Table,
    pub summary: Summary,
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

impl Analysis {
    fn request(&self) -> Request<'_> {
        Request { alpha: Some(self.test.alpha), ..Request::of(&self.score) }
    }

    /// Fails on options that do not go together, before any file is read.
    pub fn check(&self) -> Result<()> {
        self.request().check(self.sets.with.is_some(), !self.model.covariates.env.is_empty())?;
        self.test.check(&self.model)
    }

    fn check_trait(&self, kind: TraitKind) -> Result<()> {
        self.score.scores(kind)?;
        self.test.check_trait(kind)
    }

    /// Filters the genotypes, fits the null model and plans the search. Also returns the variants table's metadata.
    fn prepare(
        &self,
        genotypes: &mut Genotypes,
        covariates: Terms,
        variants: VariantSink,
        context: &Context,
    ) -> Result<(Prepared, Fitted, Metadata)> {
        self.check_trait(genotypes.kind())?;
        genotypes.expose(&self.model.covariates, context)?;
        let mut pooling = Pooling::new(&self.sets, self.filter.max_p, &genotypes.input().lent)?;
        let fitter = Fitter::of_terms(&self.model, covariates, genotypes, context)?;
        if genotypes.suits_one_pass(self.score.order, context) {
            genotypes.make_resident(context)?;
        }
        let filtered = filter::sift(genotypes, &self.filter, context, |members, assessments| {
            members
                .iter()
                .zip(assessments)
                .for_each(|(member, row)| _ = pooling.add(member, row, genotypes.selection()));
            variants(Variants::batch(genotypes.kind(), members, assessments))
        })?;
        let mut pooled = pooling.finish(genotypes)?;
        pooled.metadata.record("filter", &self.filter);
        let (prepared, fitted) = Prepared::of_pools(genotypes, pooled, fitter, self.request(), context)?;
        Ok((prepared, fitted, filtered))
    }
}

/// Filters, fits, scores and tests. The variants table may be large, so its rows go to `variants` as they are made.
/// The checkpoints are those of the search and of the permutations.
pub fn analyse(
    genotypes: &mut Genotypes,
    covariates: Terms,
    analysis: &Analysis,
    variants: VariantSink,
    checkpoints: [Option<&Checkpoint>; 2],
    context: &Context,
) -> Result<Scan> {
    let (prepared, fitted, filtered) = analysis.prepare(genotypes, covariates, variants, context)?;
    let mut summary = prepared.summary();
    let (candidates, _) = prepared.run(checkpoints[0], context)?;
    let tester = Tester { checkpoint: checkpoints[1], ..Tester::new(&analysis.test, genotypes) };
    let results = tester.judge(candidates.clone(), &analysis.score, fitted, context)?;
    summary.extend(fit::summarise(&results.testing().fit, genotypes.kind()));
    summary.extend(score::summarise(&candidates)).extend(verdicts::summarise(&results, Default::default()));
    Ok(Scan { filtered, candidates, results: context.during("Tabulating the results", || results.table()), summary })
}

/// The files of the folder appear together at the end; until then, those of an earlier scan stay as they are.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    options.analysis.check()?;
    let files = options.input.open_within(context.memory)?;
    match traits::several(options, &files)? {
        Some(traits) => traits::run(options, files, traits, context),
        None => Ok(scan_into(Genotypes::of_files(&options.input, files, &options.out)?, options, context)?.0),
    }
}

/// Scans one trait into its folder. Also returns the results, unless this is a dry run.
fn scan_into(mut genotypes: Genotypes, options: &Options, context: &Context) -> Result<(Summary, Option<Table>)> {
    let started = Instant::now();
    let analysis = &options.analysis;
    let reporter = Reporter::new(&options.report)?;
    let is_checked = !analysis.test.no_phantom_check;
    let needs = Needs::of(&genotypes, SEARCHED_VARIANT).with_model(&analysis.model, &genotypes, is_checked, context);
    let needs =
        needs.with_rows(analysis.score.most_rows(&genotypes, &analysis.model)?, tested_row(analysis.score.order));
    let within = &needs.reserve(context)?;
    let covariates = context.during("Reading covariates", || genotypes.covariates(&analysis.model.covariates))?;
    if context.dry_run {
        let (prepared, fitted, _) = analysis.prepare(&mut genotypes, covariates, &mut |_| Ok(()), within)?;
        let spent = started.elapsed().as_secs_f64();
        let search = prepared.forecast(within)?;
        let (searched, rows) = (prepared.planned().searched(), prepared.planned().expected_rows());
        let tester = Tester::new(&analysis.test, &genotypes);
        let tests = tester.forecast(searched, rows, &[], Some(&analysis.score), fitted, within)?;
        let mut summary = prepared.summary();
        summary.extend(score::intention(searched));
        summary.extend(search.plus(spent + tests.seconds, needs.most() + tests.memory).summary(context));
        summary.extend(needs.caveat()).say("Hits add the time that they take to check");
        return Ok((summary, None));
    }
    let beside = |kind: Kind| Checkpoint::beside(&options.out.join(kind.file_name()), &options.checkpoints);
    let checkpoints = [Kind::Candidates, Kind::Results].map(beside);
    let mut results = None;
    let summary = save(&options.out, genotypes.kind(), &reporter, |variants| {
        let checkpoints = checkpoints.each_ref().map(Option::as_ref);
        let scan = analyse(&mut genotypes, covariates, analysis, variants, checkpoints, within)?;
        results = Some(scan.results.clone());
        Ok(scan)
    })?;
    checkpoints.into_iter().flatten().for_each(Checkpoint::remove);
    Ok((summary, results))
}

/// Takes the next rows of a variants table.
pub type VariantSink<'a> = &'a mut (dyn FnMut(RecordBatch) -> Result<()> + Send);

/// Claims a folder, and fills it with the scan that `produce` gives.
pub fn save(
    out: &Path,
    kind: TraitKind,
    reporter: &Reporter,
    produce: impl FnOnce(VariantSink) -> Result<Scan>,
) -> Result<Summary> {
    let staging = Staging::new(out, "scan")?;
    let (mut summary, rendered) =
        stage(staging.folder(), kind, reporter, produce).map_err(|error| error.unstaged(&staging))?;
    traits::remove_earlier(out, &[])?;
    staging.commit(&file_names(), &report::NETWORK_FILES)?;
    summary.extend(reporter.save_extras(&rendered)?);
    summary.say(format!("Wrote {} to {}", file_names().join(", "), out.display()));
    Ok(summary)
}

fn stage(
    folder: &Path,
    kind: TraitKind,
    reporter: &Reporter,
    produce: impl FnOnce(VariantSink) -> Result<Scan>,
) -> Result<(Summary, Rendered)> {
    let path = |kind: Kind| folder.join(kind.file_name());
    let no_rows = Variants::batch(kind, &[], &[]);
    let mut writer = Writer::create(&path(Kind::Variants), no_rows.schema())?;
    let mut markers = Vec::new();
    let scan = produce(&mut |rows| {
        markers.push(report::marker_columns(&rows));
        Ok(writer.write(&rows)?)
    })?;
    writer.finish(&scan.filtered)?;
    let markers = Table::of_batches(&report::marker_columns(&no_rows).schema(), &markers, scan.filtered);
    let write =
        || scan.candidates.write(&path(Kind::Candidates)).and_then(|()| scan.results.write(&path(Kind::Results)));
    let (written, rendered) = rayon::join(write, || reporter.render(Some(&markers), &scan.results));
    written?;
    let rendered = rendered?;
    Output::write(&folder.join(REPORT), &rendered.page)?;
    Ok((scan.summary, rendered))
}

fn file_names() -> [String; 4] {
    [Kind::Variants.file_name(), Kind::Candidates.file_name(), Kind::Results.file_name(), REPORT.to_owned()]
}
