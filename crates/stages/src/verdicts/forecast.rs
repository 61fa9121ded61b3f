//! What the tests and the permutations will take, from a trial of each on the cohort itself.

use std::time::Instant;

use model::{Judge, Judged, Rules};
use search::Combination;
use stats::{NegLog10P, Score};
use tables::Searched;

use super::{Tester, permutations::for_maxima, sample};
use crate::{
    Context, Result,
    fit::Fitted,
    forecast::Forecast,
    input::heap_bytes,
    score::{Planned, Pools, Request, Scoring, Shard},
};

/// The rows that each thread tests in a trial.
const TRIAL_ROWS: usize = 64;
/// The seconds that a cell of a row takes to reach its file.
const WRITING: f64 = 0.4e-6;

impl Tester<'_> {
    /// For so many `rows`, of which some may be `known`. `scoring` is that of their search, if they came from one.
    /// The time that hits take to check is known only of those that the trial meets.
    pub fn forecast(
        &self,
        searched: &Searched,
        rows: u64,
        known: &[Combination],
        scoring: Option<&Scoring>,
        mut fitted: Fitted,
        context: &Context,
    ) -> Result<Forecast> {
        let mut clock = Instant::now();
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
        let rules = self.rules(searched, rows, &mut fitted, context)?;
        let judge = Judge { null: &fitted.null, map: &fitted.map, rules, progress: context.progress };
        let size = TRIAL_ROWS * context.threads();
        let mut tried = Vec::from_iter(known.iter().copied().step_by(known.len().div_ceil(size).max(1)));
        if tried.is_empty() {
            tried = sample::draw(searched, size, context.seed);
        }
        let cohort = self.genotypes.load_each(tried.iter().flat_map(Combination::members).copied(), context)?;
        let mut seconds = lap();

        let mut judged: Vec<Judged> =
            Judge { rules: Rules { rows: u64::MAX, refits_best: false, ..rules }, ..judge }.measure(&cohort, &tried)?;
        let per_row = lap() / tried.len().max(1) as f64;
        let sampled = sample::size(searched, &fitted.null).min(searched.combinations as usize);
        seconds += per_row * (rows as f64 + sampled as f64);
        seconds += WRITING * (rows * (16 + stats::cell_count(searched.order) as u64)) as f64;
        seconds += judge.refit_seconds(&cohort, &tried);
        lap();
        judge.check(&*self.genotypes.load_each(judge.suspects(&judged), context)?, &mut judged)?;
        // Many hits share a clump, and so a check.
        seconds += lap() * (rows as f64 / tried.len().max(1) as f64).sqrt();

        let variants = self.genotypes.variant_count().unwrap_or_default();
        let tests = Forecast { seconds, memory: heap_bytes(cohort.sizes(), variants, context.memory) };
        let [number, count] = self.shard.map_or([1, 1], Shard::get);
        let permutations = (number - 1..self.settings.permutations).step_by(count as usize).len() as f64;
        if permutations == 0.0 {
            return Ok(tests);
        }
        let refit = fitted.null.refitted(fitted.null.outcome());
        let fitting = lap();
        let search = match scoring {
            Some(scoring) => self.forecast_search(searched, scoring, &Fitted { null: refit, ..fitted }, context)?,
            None => Forecast { seconds: per_row * rows as f64, memory: 0 },
        };
        Ok(tests.plus(permutations * (fitting + search.seconds), search.memory))
    }

    /// The searches of one permutation.
    fn forecast_search(
        &self,
        searched: &Searched,
        scoring: &Scoring,
        fitted: &Fitted,
        context: &Context,
    ) -> Result<Forecast> {
        let started = Instant::now();
        let mut members = self.genotypes.members(context)?.into_owned();
        members.extend(self.genotypes.exposures().map(|(_, member)| member));
        let pools = Pools { variants: searched.variants.clone(), with: searched.with.clone() };
        let scoring = for_maxima(scoring, &[Score::Interaction, Score::G], true);
        let request = Request { is_for_maxima: true, ..Request::of(&scoring) };
        let counts = |index: genotypes::VariantIndex| members[index.0 as usize].counts;
        let planned = Planned::new(request, pools, counts, (&fitted.null, &fitted.map), Default::default(), context)?;
        let cohort = self.genotypes.load_each(planned.variants(context), context)?;
        // A drawn trait's classes are packed as the cohort's were.
        let packing = started.elapsed().as_secs_f64() / 2.0;
        let search = planned.forecast(&cohort, context)?.plus(packing, 0);
        let threshold = NegLog10P::bonferroni(self.settings.alpha, searched.variants.kept.len().max(1) as u128);
        let has_effects = searched.variants.kept.iter().any(|&variant| fitted.map.strength(variant) >= threshold.0);
        Ok(search.plus(if has_effects { 0.8 * search.seconds } else { 0.0 }, 0))
    }
}
