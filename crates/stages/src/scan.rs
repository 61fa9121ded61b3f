//! Filter, score, test and report in a row, on genotypes that are read once if they fit in memory.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use arrow_array::RecordBatch;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Candidates, Kind, Metadata, Output, Staging, Table, Variants, Writer};

use crate::{
    Context, Genotypes, Input, Paths, Result, Summary, filter,
    report::{self, Rendered, Reporter},
    score::{self, Checkpoint, Pooling, Prepared, Request},
    verdicts::{self, Tester},
};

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
    pub checkpoints: score::Checkpoints,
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
        let Analysis { sets, test, .. } = &self.analysis;
        let paths = Paths::default().reading_input(&self.input).reading(&test.covar);
        self.report.paths(sets.paths(paths)).writing(file_names().map(|name| self.out.join(name)))
    }
}

impl Analysis {
    fn request(&self) -> Request<'_> {
        Request { alpha: Some(self.test.alpha), ..Request::of(&self.score) }
    }

    /// Filters the genotypes and plans the search. Also returns the metadata of the variants table.
    fn prepare(
        &self,
        genotypes: &mut Genotypes,
        mut variants: impl FnMut(RecordBatch) -> Result<()> + Send,
        context: &Context,
    ) -> Result<(Prepared, Metadata)> {
        let mut pooling = Pooling::new(&self.sets, self.filter.max_p)?;
        if genotypes.suits_one_pass(self.score.order, context) {
            genotypes.make_resident(context)?;
        }
        let filtered = filter::sift(genotypes, &self.filter, context, |members, assessments| {
            members.iter().zip(assessments).for_each(|(member, row)| _ = pooling.add(member, row.reason));
            variants(Variants::batch(members, assessments))
        })?;
        let mut pooled = pooling.finish(genotypes)?;
        pooled.metadata.record("filter", &self.filter);
        Ok((Prepared::of_pools(genotypes, pooled, self.request(), context)?, filtered))
    }
}

/// Filters, scores and tests. The variants table may be large, so its rows go to `variants` as they are made.
pub fn analyse(
    genotypes: &mut Genotypes,
    analysis: &Analysis,
    variants: impl FnMut(RecordBatch) -> Result<()> + Send,
    checkpoint: Option<&Checkpoint>,
    context: &Context,
) -> Result<Scan> {
    // A fault in the last stage's own inputs must not wait for the end of the search.
    Tester::new(&analysis.test, genotypes)?;
    let (prepared, filtered) = analysis.prepare(genotypes, variants, context)?;
    let mut summary = prepared.summary();
    let (candidates, _) = prepared.run(checkpoint, context)?;
    let results = Tester::new(&analysis.test, genotypes)?.judge(candidates.clone(), &analysis.score, context)?;
    summary.extend(score::summarise(&candidates)).extend(verdicts::summarise(&results));
    Ok(Scan { filtered, candidates, results: results.table(), summary })
}

/// The files of the folder appear together at the end; until then, those of an earlier scan stay as they are.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let started = Instant::now();
    let analysis = &options.analysis;
    options.paths().guard()?;
    analysis.request().check(analysis.sets.with.is_some())?;
    let mut genotypes = Genotypes::open(&options.input, &options.out)?;
    let reporter = Reporter::new(&options.report)?;
    if context.dry_run {
        Tester::new(&analysis.test, &genotypes)?;
        let (prepared, _) = analysis.prepare(&mut genotypes, |_| Ok(()), context)?;
        let mut summary = prepared.summary();
        summary.extend(prepared.forecast(started.elapsed().as_secs_f64(), context)?);
        summary.say("The time leaves out the tests, which grow with the number of hits, and any permutations");
        return Ok(summary);
    }
    let checkpoint = Checkpoint::beside(&options.out.join(Kind::Candidates.file_name()), &options.checkpoints);
    let summary = save(&options.out, &reporter, |variants| {
        analyse(&mut genotypes, analysis, variants, checkpoint.as_ref(), context)
    })?;
    checkpoint.into_iter().for_each(Checkpoint::remove);
    Ok(summary)
}

/// Takes the next rows of a variants table.
pub type VariantSink<'a> = &'a mut (dyn FnMut(RecordBatch) -> Result<()> + Send);

/// Claims a folder, and fills it with the scan that `produce` gives.
pub fn save(out: &Path, reporter: &Reporter, produce: impl FnOnce(VariantSink) -> Result<Scan>) -> Result<Summary> {
    let staging = Staging::new(out, "scan")?;
    let (mut summary, rendered) =
        stage(staging.folder(), reporter, produce).map_err(|error| error.unstaged(&staging))?;
    staging.commit(&file_names(), &report::NETWORK_FILES)?;
    summary.extend(reporter.save_networks(&rendered)?);
    summary.say(format!("Wrote {} to {}", file_names().join(", "), out.display()));
    Ok(summary)
}

fn stage(
    folder: &Path,
    reporter: &Reporter,
    produce: impl FnOnce(VariantSink) -> Result<Scan>,
) -> Result<(Summary, Rendered)> {
    let path = |kind: Kind| folder.join(kind.file_name());
    let no_rows = Variants::batch(&[], &[]);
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
