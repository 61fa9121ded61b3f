//! The score stage: every combination is scored, and the best of each score are kept.

mod exhaustive;
mod kept;
mod options;
mod planned;
mod pools;
mod prepared;
mod request;
mod resume;

use std::time::Instant;

use formats::Wanted;
use search::heuristics::Effort;
pub use stats::Score;
use tables::{Candidates, Output, Searched};

pub use self::{
    kept::Kept,
    options::{DEFAULT_ALPHA, EVERY_VARIANT, Method, Options, Scoring, Sets, Shard, score_names},
    pools::Pools,
    prepared::Prepared,
    request::Request,
};
pub(crate) use self::{
    planned::Planned,
    pools::{Pooled, Pooling},
    resume::calls_digest,
};
use crate::{
    Checkpoint, Context, Genotypes, Result, Summary,
    fit::{self, Fitted, Fitter},
    units::{combination_noun, counted, grouped},
};

impl Options {
    fn request(&self) -> Request<'_> {
        Request { alpha: Some(self.alpha), shard: self.shard, ..Request::of(&self.settings) }
    }

    /// Checks the options, and opens the genotypes.
    pub fn open(&self, context: &Context) -> Result<Genotypes> {
        self.request().check(self.sets.with.is_some(), !self.model.covariates.env.is_empty())?;
        let mut genotypes = Genotypes::open(&self.input, &self.out, context)?;
        genotypes.expose(&self.model.covariates, context).map(|()| genotypes)
    }
}

/// Searches the genotypes and writes the candidates table.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let started = Instant::now();
    options.paths().guard()?;
    let genotypes = options.open(context)?;
    let needs = options.settings.needs(&genotypes)?.with_model(&options.model, &genotypes, false, context);
    let within = &needs.reserve(context)?;
    if !context.dry_run {
        Output::check(&options.out)?;
    }
    let (prepared, mut summary) = prepare(genotypes, options, within)?;
    if context.dry_run {
        let spent = started.elapsed().as_secs_f64();
        let forecast = prepared.forecast(within)?.plus(spent, needs.most());
        summary.extend(intention(prepared.planned().searched()));
        summary.extend(forecast.summary_with_hits(prepared.planned().list_bytes()[1], context));
        return Ok(summary);
    }
    let checkpoint = Checkpoint::beside(&options.out, &options.checkpoints);
    let [scored, best] = prepared.run(checkpoint.as_ref(), within)?.write(&options.out, context)?;
    summary.extend(scored).extend(best);
    checkpoint.into_iter().for_each(Checkpoint::remove);
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}

/// Fits the null model and searches.
pub fn analyse(
    genotypes: Genotypes,
    options: &Options,
    checkpoint: Option<&Checkpoint>,
    context: &Context,
) -> Result<(Candidates, Summary)> {
    let (prepared, mut summary) = prepare(genotypes, options, context)?;
    let candidates = prepared.run(checkpoint, context)?.candidates(context);
    summary.extend(summarise(&candidates, candidates.rows.len())).extend(best(&candidates));
    Ok((candidates, summary))
}

/// Takes the genotypes, so that their files are closed before the search.
fn prepare(genotypes: Genotypes, options: &Options, context: &Context) -> Result<(Prepared, Summary)> {
    let scores = options.settings.scores(genotypes.kind())?;
    let mut fitter = Fitter::new(&options.model, &genotypes, context)?;
    let is_used = fitter.has_terms() || scores.iter().any(|score| score.needs_response() || score.tests_interaction());
    if !is_used {
        fitter = fitter.without_background();
    }
    let (prepared, fitted) = Prepared::new(&genotypes, &options.sets, fitter, options.request(), context)?;
    let mut summary = prepared.summary();
    if is_used {
        summary.extend(fit::summarise(&fitted.account, genotypes.kind()));
    }
    Ok((prepared, summary))
}

/// Searches some pools of variants, with all genotypes in hand. The effort tells when a heuristic met each candidate.
pub fn search(
    genotypes: &Genotypes,
    pools: &Pools,
    fitted: &Fitted,
    request: Request,
    context: &Context,
) -> Result<(Candidates, Effort)> {
    let cohort = genotypes.load(Wanted::All, context)?;
    let counts = |index| cohort.member(index).counts;
    let planned =
        Planned::new(request, pools.clone(), counts, (&fitted.null, &fitted.map), genotypes.metadata(), context)?;
    let (kept, effort) = planned.run(&cohort, None, context)?;
    Ok((kept.candidates(context), effort))
}

/// What was scored, and that so many rows were kept.
pub(crate) fn summarise(candidates: &Candidates, rows: usize) -> Summary {
    let (searched, mut summary) = (candidates.searched(), Summary::default());
    let scores: Vec<_> = candidates.scores.iter().map(|score| score.name()).collect();
    if searched.combinations == 0 {
        let needed = format!("a {} needs {} different variants", combination_noun(searched.order), searched.order);
        summary.say(format!("Warning: nothing was searched, since {needed} and too few are left"));
    } else {
        summary.say(format!("Scored {} by {}; kept {}", scope(searched), scores.join(", "), grouped(rows)));
    }
    if searched.overflowed {
        summary
            .say("Warning: more interactions are significant than were kept; raise --max-significant to keep them all");
    }
    summary.count("combinations", searched.combinations).count("evaluated", searched.evaluated);
    summary.count("candidates", rows);
    summary
}

/// What a dry run would score.
pub(crate) fn intention(searched: &Searched) -> Summary {
    let mut summary = Summary::default();
    summary.say(format!("Would score {}", scope(searched))).count("combinations", searched.combinations);
    summary
}

/// The first row.
pub(crate) fn best(candidates: &Candidates) -> Summary {
    let mut summary = Summary::default();
    if let (Some(row), Some(score)) = (candidates.rows.first(), candidates.scores.first()) {
        let ids: Vec<&str> =
            row.combination.members().iter().map(|index| candidates.variants[index].id.as_str()).collect();
        summary.say(format!("Best by {score}: {}", ids.join(" x ")));
    }
    summary
}

/// `4,950 pairs`, or the part of them that a shard or a heuristic scores.
fn scope(searched: &Searched) -> String {
    let all = counted(searched.combinations, combination_noun(searched.order));
    match searched.shard {
        Some([number, count]) => format!("shard {number}/{count} of {all}"),
        None if searched.evaluated < searched.combinations => format!("{} of {all}", grouped(searched.evaluated)),
        None => all,
    }
}
