//! One search of either kind, from its options to its candidates.

use std::{sync::Arc, time::Instant};

use genotypes::{Cohort, Counts, VariantIndex};
use model::{Map, NullModel};
use runtime::Silent;
use search::{
    Goal, Shortlist, Spacing,
    heuristics::{Effort, Heuristic, Search},
};
use stats::{Score, TraitKind};
use tables::{Fingerprint, Metadata, Searched};

use super::{Kept, Pools, Request, Scoring, Shard, exhaustive::Exhaustive, options::MOST_ROWS};
use crate::{
    Checkpoint, Context, Error, Result,
    budget::{Needs, too_many_hits},
    checkpoint,
    forecast::{Forecast, TRIAL},
    input::{heap_bytes, packed_bytes},
    units::bytes,
};

/// What each score of a kept row takes, from its list to its file.
const ROW_SECONDS: f64 = 3.5e-6;
/// The variants that are enough to time the exhaustive search.
const TRIAL_VARIANTS: usize = 2048;

/// What the lists may always take beyond their `--top`, so that no budget fails on a few hits.
const FEW_HITS: u64 = 8 << 20;

enum Work {
    Exhaustive(Exhaustive),
    Heuristic { heuristic: Heuristic, seed: u64 },
}

/// In bytes. That of the search is beyond the least that it can do with.
struct Shares {
    genotypes: u64,
    search: u64,
    lists: u64,
}

pub(crate) struct Planned {
    work: Work,
    goal: Goal,
    searched: Searched,
    metadata: Metadata,
}

impl Planned {
    /// Plans a search from the variants' counts alone, and refuses one that is out of reach. `metadata` is the input's.
    pub fn new(
        request: Request,
        pools: Pools,
        counts: impl Fn(VariantIndex) -> Counts,
        (null, map): (&NullModel, &Map),
        mut metadata: Metadata,
        context: &Context,
    ) -> Result<Self> {
        request.check(pools.with.is_some(), false)?;
        let kind = if null.is_quantitative() { TraitKind::Quantitative } else { TraitKind::CaseControl };
        let mut settings = Scoring { score: request.scoring.scores(kind)?, ..request.scoring.clone() };
        if !null.outcome().exposures.is_empty() {
            if settings.order > 2 {
                return Err(Error::input(
                    "above pairs, --env takes only exposures of up to three categories; recode the others",
                ));
            }
            // The search sees only three levels of such an exposure, so the test must have every variant.
            settings.top = MOST_ROWS;
        }
        let settings = &settings;
        let response = null.response();
        let scores = match response {
            None => settings.score.clone(),
            Some(_) if request.is_for_maxima && settings.heuristic().is_none() => {
                request.scoring.scores(TraitKind::Quantitative)?
            }
            Some(_) => with_residual_lists(&settings.score, null),
        };
        let response = response.filter(|_| scores.iter().any(|score| score.needs_response()));
        let space = pools.space(settings.order, counts);
        let spacing = settings.min_distance.map(|least| spacing(least, &pools, map)).transpose()?;
        let [combinations, unfiltered_combinations] = pools.sizes(settings.order, spacing.as_ref());
        let alpha = request.alpha.filter(|_| scores.iter().any(|score| score.tests_interaction()));
        let budget =
            settings.heuristic().map(|heuristic| settings.evaluations.unwrap_or(heuristic.default_evaluations()));
        let mut searched = Searched {
            order: settings.order,
            combinations,
            unfiltered_combinations,
            evaluated: budget.map_or(combinations, |budget| combinations.min(budget.into())),
            variants: pools.variants,
            with: pools.with,
            alpha,
            seed: budget.map(|_| context.seed),
            residuals: response.as_ref().map(|response| Fingerprint::of_values(response.values())),
            ..Searched::default()
        };
        let residuals = response.as_ref().map(|response| Fingerprint::of_sequence(response.values()));
        searched.digest = checkpoint::digest(&(metadata.fingerprint, settings, &searched, residuals));
        searched.shard = request.shard.map(Shard::get);
        metadata.record("score", settings);

        let goal = Goal {
            response: response.map(Arc::new),
            spacing: spacing.map(Arc::new),
            ..settings.goal(scores, alpha, combinations)
        };
        let work = match settings.heuristic() {
            Some(heuristic) => Work::Heuristic { heuristic, seed: context.seed },
            None => Work::Exhaustive(Exhaustive::new(space, &goal, searched.shard)),
        };
        let planned = Self { work, goal, searched, metadata };
        planned.check_reach(context).map(|()| planned)
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn check_reach(&self, context: &Context) -> Result<()> {
        match self.work {
            Work::Exhaustive(ref exhaustive) => exhaustive.check_reach(&self.searched, context),
            Work::Heuristic { heuristic, seed } => match self.search(heuristic, seed).memory() {
                needed if needed > context.memory => Err(Error::input(format!(
                    "the search needs {} to remember what it has scored, and {} are allowed; lower --evaluations, or \
                     raise --memory",
                    bytes(needed),
                    bytes(context.memory)
                ))),
                _ => Ok(()),
            },
        }
    }

    /// The variants whose calls the search needs, which in a dry run may be a sample.
    pub fn variants(&self, context: &Context) -> Vec<VariantIndex> {
        match &self.work {
            Work::Exhaustive(exhaustive) => {
                let variants = exhaustive.variants();
                let step = if context.dry_run { variants.len().div_ceil(TRIAL_VARIANTS).max(1) } else { 1 };
                variants.into_iter().step_by(step).collect()
            }
            Work::Heuristic { .. } => self.searched.variants.kept.clone(),
        }
    }

    /// The variants that are held during the whole search, of which `cohort` may have only a sample.
    fn held_variants(&self, cohort: &Cohort) -> usize {
        let searched = match &self.work {
            Work::Exhaustive(exhaustive) => exhaustive.variants().len(),
            Work::Heuristic { .. } => self.searched.variants.kept.len(),
        };
        cohort.members().len().max(searched)
    }

    /// The size of their packed genotypes.
    pub fn packed_bytes(&self, cohort: &Cohort) -> u64 {
        packed_bytes(cohort.sizes(), self.held_variants(cohort))
    }

    /// The most that the lists take for their `--top`, and for hits beyond it.
    pub fn list_bytes(&self) -> [u64; 2] {
        self.goal.most_bytes(self.searched.evaluated)
    }

    /// The most rows, in the same two parts.
    pub fn most_rows(&self) -> [u64; 2] {
        self.goal.most_rows(self.searched.evaluated)
    }

    /// Divides the memory, and fails if `--top` does not fit.
    fn shares(&self, cohort: &Cohort, context: &Context) -> Result<Shares> {
        let variants = self.held_variants(cohort);
        let packed = packed_bytes(cohort.sizes(), variants);
        let [for_top, _] = self.list_bytes();
        Needs::default().with_rows(for_top.saturating_sub(FEW_HITS)).beside_genotypes(packed).reserve(context)?;
        let genotypes = heap_bytes(cohort.sizes(), variants, context.memory);
        let spare = context.memory.saturating_sub(genotypes + for_top);
        let search = match self.work {
            Work::Exhaustive(ref exhaustive) => exhaustive.useful_memory(packed, context).min(spare / 2),
            Work::Heuristic { heuristic, seed } => self.search(heuristic, seed).memory(),
        };
        Ok(Shares { genotypes, search, lists: for_top + spare.saturating_sub(search) + FEW_HITS })
    }

    /// The search's time, and the memory of its genotypes, its kernel and its lists without hits.
    pub fn forecast(&self, cohort: &Cohort, context: &Context) -> Result<Forecast> {
        let shares = self.shares(cohort, context)?;
        let seconds = match self.work {
            Work::Exhaustive(ref exhaustive) => exhaustive.seconds(cohort, &self.goal, &self.searched, context)?,
            Work::Heuristic { heuristic, seed } => trial_seconds(self.search(heuristic, seed), cohort, &self.goal),
        };
        let seconds = seconds + ROW_SECONDS * (self.expected_rows() * self.goal.scores.len() as u64) as f64;
        Ok(Forecast { seconds, memory: shares.genotypes + shares.search + self.list_bytes()[0] })
    }

    pub fn searched(&self) -> &Searched {
        &self.searched
    }

    /// About how many rows it will keep, since the lists overlap.
    pub fn expected_rows(&self) -> u64 {
        (self.goal.top as u128 * (2 + 2 * self.goal.scores.len() as u128) / 4).min(self.searched.evaluated) as u64
    }

    /// The cohort holds at least [`Planned::variants`]. Only an exhaustive search is saved, and only a heuristic has an effort.
    pub fn run<'a>(
        &'a self,
        cohort: &'a Cohort,
        checkpoint: Option<&Checkpoint>,
        context: &Context,
    ) -> Result<(Kept<'a>, Effort)> {
        let shares = self.shares(cohort, context)?;
        let shortlist = Shortlist::within(self.goal.clone(), shares.lists.try_into().unwrap_or(usize::MAX));
        let mut searched = self.searched.clone();
        let mut effort = Effort::default();
        match self.work {
            Work::Exhaustive(ref exhaustive) => {
                exhaustive.run(cohort, &shortlist, &searched, checkpoint, shares.search, context)?
            }
            Work::Heuristic { heuristic, seed } => {
                let search = self.search(heuristic, seed);
                context.progress.start("Searching", Some(search.budget()));
                effort = search.run(cohort, &shortlist, context.progress);
                context.progress.finish();
                context.proceed()?;
                searched.evaluated = effort.evaluations.into();
            }
        }
        if shortlist.has_given_up() {
            // The genotypes and the kernel would take two thirds of any more.
            return Err(too_many_hits(3 * self.list_bytes()[1], context));
        }
        searched.overflowed = shortlist.is_overflowing();
        let metadata = Metadata { searched: Some(searched), ..self.metadata.clone() };
        Ok((Kept { ranking: shortlist.ranking(), cohort, scores: &self.goal.scores, metadata }, effort))
    }

    fn search(&self, heuristic: Heuristic, seed: u64) -> Search<'_> {
        let Searched { order, variants, evaluated, .. } = &self.searched;
        Search { heuristic, order: *order, variants: &variants.kept, evaluations: *evaluated as u64, seed }
    }
}

fn spacing(least: u64, pools: &Pools, map: &Map) -> Result<Spacing> {
    let pooled = [&pools.variants].into_iter().chain(&pools.with).flat_map(|pool| pool.unfiltered());
    let end = pooled.max().map_or(0, |last| last.0 + 1);
    let sites = Vec::from_iter((0..end).map(|index| map.place(VariantIndex(index))));
    if end > 0 && sites.iter().all(Option::is_none) {
        return Err(Error::input("--min-distance needs chromosomes and positions, and the variants have none"));
    }
    Ok(Spacing { least, sites })
}

/// The scores of classes cannot see a null model, so each of their tests gets a twin on its residuals.
fn with_residual_lists(scores: &[Score], null: &NullModel) -> Vec<Score> {
    let mut twins = Vec::from_iter(scores.iter().filter_map(|score| score.on_residuals()));
    if twins.is_empty() && !null.covariates().is_empty() && !scores.iter().any(|score| score.needs_response()) {
        twins.push(Score::Residual);
    }
    [scores, &twins].concat()
}

/// Times runs with ever larger budgets, and scales the last.
fn trial_seconds(search: Search, cohort: &Cohort, goal: &Goal) -> f64 {
    let mut trial = Search { evaluations: 1 << 12, ..search };
    loop {
        trial.evaluations = search.budget().min(4 * trial.evaluations);
        let started = Instant::now();
        trial.run(cohort, &Shortlist::new(goal.clone()), &Silent);
        let seconds = started.elapsed().as_secs_f64();
        if seconds > TRIAL || trial.evaluations == search.budget() {
            return seconds * search.budget() as f64 / trial.evaluations.max(1) as f64;
        }
    }
}
