//! Filter, score, test and report in a row, on genotypes that are read once if they fit in memory.

mod folder;
mod traits;

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stats::TraitKind;
use tables::{Candidates, Kind, Metadata, Table, Variants, resolved};

use self::folder::{Produced, REPORT, Rows, file_names};
pub use self::folder::{VariantSink, save};
use crate::{
    Checkpoint, Checkpoints, Context, Genotypes, Input, Paths, Result, Summary,
    budget::{Needs, tested_bytes},
    filter,
    fit::{self, Fitted, Fitter},
    input::Terms,
    report::{self, Reporter, Stored},
    score::{self, Pooling, Prepared, Request},
    verdicts::{self, Tester},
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

    /// Tests the candidates in memory, given the null model, the variants table's metadata and what has been said.
    fn conclude(
        &self,
        tester: &Tester,
        candidates: Candidates,
        (fitted, filtered, mut summary): (Fitted, Metadata, Summary),
        context: &Context,
    ) -> Result<Scan> {
        let results = tester.judge(candidates.clone(), &self.score, fitted, context)?;
        summary.extend(fit::summarise(&results.testing().fit, tester.genotypes.kind()));
        summary.extend(score::summarise(&candidates, candidates.rows.len()));
        summary.extend(verdicts::summarise(&results, Default::default()));
        let results = context.during("Tabulating the results", || results.table());
        Ok(Scan { filtered, candidates, results, summary })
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
    let candidates = prepared.run(checkpoints[0], context)?.candidates(context);
    let tester = Tester { checkpoint: checkpoints[1], ..Tester::new(&analysis.test, genotypes) };
    analysis.conclude(&tester, candidates, (fitted, filtered, prepared.into_summary()), context)
}

/// As [`analyse`], but rows that do not fit in memory go through their files in `folder`.
fn analyse_within<'a>(
    genotypes: &mut Genotypes,
    covariates: Terms,
    analysis: &Analysis,
    (variants, folder): (VariantSink, &Path),
    checkpoints: [Option<&Checkpoint>; 2],
    context: &'a Context,
) -> Result<Produced<'a>> {
    let order = analysis.score.order;
    let (prepared, fitted, filtered) = analysis.prepare(genotypes, covariates, variants, context)?;
    check_room_to_test(&prepared, context)?;
    let kept = prepared.run(checkpoints[0], context)?;
    let tester = Tester { checkpoint: checkpoints[1], ..Tester::new(&analysis.test, genotypes) };
    let left = &Needs::default().with(genotypes.resident_bytes(context), "the genotypes").reserve(context)?;
    let whole = Needs::default().with_rows(tested_bytes(order, kept.rows(), kept.rows()));
    if whole.total() <= left.memory {
        let candidates = kept.candidates(context);
        let so_far = (fitted, filtered, prepared.into_summary());
        return analysis.conclude(&tester, candidates, so_far, &whole.reserve(left)?).map(Produced::held);
    }

    let [candidates, results] = [Kind::Candidates, Kind::Results].map(|kind| folder.join(kind.file_name()));
    let [scored, _] = kept.write(&candidates, context)?;
    let mut summary = prepared.into_summary();
    let tested = tester.test_file(&candidates, order, fitted, left)?;
    summary
        .extend(fit::summarise(&tested.held.testing().fit, genotypes.kind()))
        .extend(scored)
        .extend(tested.summary());
    tested.write(&results, context)?;
    Ok(Produced { filtered, summary, rows: Rows::Written(Box::new(Stored::open(&results, context)?)) })
}

/// Fails before the search if its `--top` could not be tested afterwards.
fn check_room_to_test(prepared: &Prepared, context: &Context) -> Result<()> {
    let [rows, _] = prepared.planned().most_rows();
    let needs = verdicts::least_needs(prepared.planned().searched().order, rows);
    needs.beside_genotypes(prepared.packed_bytes()).reserve(context).map(drop)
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
        check_room_to_test(&prepared, within)?;
        let spent = started.elapsed().as_secs_f64();
        let search = prepared.forecast(within)?;
        let (searched, rows) = (prepared.planned().searched(), prepared.planned().expected_rows());
        let tester = Tester::new(&analysis.test, &genotypes);
        let tests = tester.forecast(searched, rows, &[], Some(&analysis.score), fitted, within)?;
        let mut summary = prepared.summary();
        summary.extend(score::intention(searched));
        let [for_top, for_hits] = prepared.planned().most_rows().map(|rows| tested_bytes(searched.order, rows, rows));
        let forecast = search.plus(spent + tests.seconds, needs.most() + tests.memory);
        // Rows take no more than the budget leaves.
        let forecast = forecast.plus(0.0, for_top.min(context.memory.saturating_sub(forecast.memory)));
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
