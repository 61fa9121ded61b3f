//! A scan's stages in a row, up to its report.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stats::TraitKind;
use tables::{Candidates, Kind, Metadata, Table, Variants};

use super::folder::{Produced, Rows, VariantSink};
use crate::{
    Checkpoint, Context, Genotypes, Result, Summary,
    budget::{Needs, tested_bytes},
    filter,
    fit::{self, Fitted, Fitter},
    input::Terms,
    report::Stored,
    score::{self, Pooling, Prepared, Request},
    verdicts::{self, Tester},
};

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

impl Analysis {
    fn request(&self) -> Request<'_> {
        Request { alpha: Some(self.test.alpha), ..Request::of(&self.score) }
    }

    /// Fails on options that do not go together, before any file is read.
    pub fn check(&self) -> Result<()> {
        self.request().check(self.sets.with.is_some(), !self.model.covariates.env.is_empty())?;
        self.test.check(&self.model)
    }

    pub(super) fn check_trait(&self, kind: TraitKind) -> Result<()> {
        self.score.scores(kind)?;
        self.test.check_trait(kind)
    }

    /// Filters the genotypes, fits the null model and plans the search. Also returns the variants table's metadata.
    pub(super) fn prepare(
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
pub(super) fn analyse_within<'a>(
    genotypes: &mut Genotypes,
    covariates: Terms,
    analysis: &Analysis,
    (variants, folder): (VariantSink, &Path),
    checkpoints: [Option<&Checkpoint>; 2],
    context: &'a Context,
) -> Result<Produced<'a>> {
    let order = analysis.score.order;
    let (prepared, fitted, filtered) = analysis.prepare(genotypes, covariates, variants, context)?;
    check_room(&prepared, context)?;
    let kept = prepared.run(checkpoints[0], context)?;
    let tester = Tester { checkpoint: checkpoints[1], ..Tester::new(&analysis.test, genotypes) };
    let left = &Needs::default().with(genotypes.resident_bytes(context), "the genotypes").reserve(context)?;
    let rows = kept.rows();
    let whole = Needs::default().with_rows(tested_bytes(order, rows, rows));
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

/// Fails before the search if its `--top` could not be kept, or tested afterwards.
pub(super) fn check_room(prepared: &Prepared, context: &Context) -> Result<()> {
    let planned = prepared.planned();
    let tests = verdicts::least_bytes(planned.searched().order, planned.most_rows()[0]);
    let needs = Needs::default().with_rows(tests.max(planned.list_bytes()[0]));
    needs.beside_genotypes(prepared.packed_bytes()).reserve(context).map(drop)
}
