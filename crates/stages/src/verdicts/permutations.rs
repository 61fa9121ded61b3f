//! Family-wise p-values from the best of the whole search, filter included, under traits drawn from the null model.

use std::time::Instant;

use genotypes::{Cohort, VariantIndex};
use model::{Draws, Judge, Judged, Outcome, ranking};
use search::Combination;
use stats::{NegLog10P, Score, inference::family_wise};
use tables::{Candidates, Columns, Fingerprint, Permutations, Table};

use super::Judging;
use crate::{
    Checkpoint, Context, Error, Genotypes, Result, checkpoint, filter,
    input::{distinct, relabelled},
    score::{Planned, Pools, Request, Scoring, Shard, calls_digest},
};

/// Where no list ranks by a test itself, its best is sought among this many of a list that nearly does.
const NEAR_BEST: usize = 20;

pub(super) struct Permuter<'a> {
    pub settings: &'a Judging,
    pub genotypes: &'a Genotypes,
    pub shard: Option<Shard>,
    pub checkpoint: Option<&'a Checkpoint>,
    pub judge: &'a Judge<'a>,
    pub candidates: &'a Candidates,
    /// That of the search to repeat. `None` for a list from elsewhere, whose tests are repeated.
    pub scoring: Option<&'a Scoring>,
}

/// The variants that some trait's search could draw on, with their calls.
struct Pooled<'a> {
    pools: Pools,
    variants: &'a [VariantIndex],
    cohort: &'a Cohort,
}

impl Permuter<'_> {
    /// Gives each row its family-wise p-values.
    pub fn run(&self, rows: &mut [Judged], context: &Context) -> Result<Permutations> {
        let Self { judge, candidates, .. } = self;
        let searched = candidates.searched();
        let pools = Pools { variants: searched.variants.clone(), with: searched.with.clone() };
        let pooled = [&pools.variants].into_iter().chain(&pools.with).flat_map(|pool| pool.unfiltered());
        let variants = distinct(pooled.chain(candidates.members()));
        let cohort = self.genotypes.load_each(variants.iter().copied(), context)?;
        let pooled = Pooled { pools, variants: &variants, cohort: &cohort };

        let plain = Draws::new(judge.null, &cohort, &variants);
        let best = ranking(rows).into_iter().map(|at| rows[at].combination);
        let with_effects =
            plain.with_effects(&cohort, judge.map, &variants, best, self.settings.alpha, context.progress)?;
        let name = |effect: &Vec<VariantIndex>| {
            Vec::from_iter(effect.iter().map(|&member| cohort.member(member).variant.id.as_str())).join(" x ")
        };
        let both = |number: u32| -> Result<[f64; 2]> {
            let maxima =
                |draws: &Draws, scores| self.maxima(&pooled, &draws.draw(context.seed, number), scores, context);
            if with_effects.effects.is_empty() {
                return maxima(&plain, &[Score::Interaction, Score::G]);
            }
            Ok([maxima(&with_effects, &[Score::Interaction])?[0], maxima(&plain, &[Score::G])?[1]])
        };

        let digest = self.digest(context);
        let found =
            self.repeat(|| format!("{digest} {:?} {:016x}", self.shard, calls_digest(&cohort)), both, context)?;
        let [interaction, association] = [0, 1].map(|test| ascending(found.iter().map(|maxima| maxima[test])));
        for row in rows {
            let tests = [(row.measures.interaction.full, &interaction), (row.measures.association, &association)];
            row.family_wise = tests.map(|(test, maxima)| test.neglog10p.map(|observed| family_wise(observed, maxima)));
        }
        let kept_effects = with_effects.effects.iter().map(name).collect();
        Ok(Permutations { interaction, association, kept_effects, shard: self.shard.map(Shard::get), digest })
    }

    /// The maxima of each of this shard's permutations, from checkpoint to checkpoint.
    fn repeat(
        &self,
        digest: impl Fn() -> String,
        maxima: impl Fn(u32) -> Result<[f64; 2]>,
        context: &Context,
    ) -> Result<Vec<[f64; 2]>> {
        let Self { settings, shard, checkpoint, .. } = self;
        let [number, count] = shard.map_or([1, 1], Shard::get);
        let numbers = (number - 1..settings.permutations).step_by(count as usize);
        // As bits, which text keeps exactly.
        let mut found: Vec<[u64; 2]> = checkpoint.and_then(|checkpoint| checkpoint.load(&digest)).unwrap_or_default();
        if !found.is_empty() {
            context.progress.note(&format!("Resuming from a checkpoint, with {} permutations done", found.len()));
        }
        context.progress.start("Permuting", Some(numbers.len().saturating_sub(found.len()) as u64));
        let mut saved = Instant::now();
        for number in numbers.skip(found.len()) {
            let done = context.proceed().and_then(|()| maxima(number));
            found.extend(done.as_ref().map(|maxima| maxima.map(f64::to_bits)));
            let is_interrupted = matches!(done, Err(Error::Interrupted));
            if let Some(checkpoint) = checkpoint.filter(|due| is_interrupted || saved.elapsed() >= due.interval) {
                checkpoint.save(&digest(), &found)?;
                saved = Instant::now();
            }
            done?;
            context.progress.advance(1);
        }
        context.progress.finish();
        Ok(found.into_iter().map(|maxima| maxima.map(f64::from_bits)).collect())
    }

    /// The best interaction and the best association that a search by these scores finds under a drawn trait.
    fn maxima(&self, pooled: &Pooled, drawn: &Outcome, scores: &[Score], context: &Context) -> Result<[f64; 2]> {
        let null = self.judge.null.refitted(drawn);
        let scratch = self.genotypes.scratch();
        let by_class =
            (!drawn.is_quantitative).then(|| relabelled(pooled.cohort, pooled.variants, drawn, scratch, context));
        let by_class = by_class.transpose()?;
        let cohort = by_class.as_ref().unwrap_or(pooled.cohort);
        let unseen = context.unseen();
        let quiet =
            Context { seed: self.candidates.searched().seed.unwrap_or(context.seed), progress: &unseen, ..*context };

        let search = |scoring: &Scoring| -> Result<Candidates> {
            let reselect = |pool| filter::reselect(cohort, null.outcome(), pool);
            let pools =
                Pools { variants: reselect(&pooled.pools.variants), with: pooled.pools.with.as_ref().map(reselect) };
            let is_exact = null.is_plain() && !self.judge.rules.is_modified_g;
            let scoring = for_maxima(scoring, scores, is_exact);
            let request = Request { is_for_maxima: true, ..Request::of(&scoring) };
            let planned = Planned::new(
                request,
                pools,
                |index| cohort.member(index).counts,
                (&null, self.judge.map),
                Default::default(),
                &quiet,
            )?;
            Ok(planned.run(cohort, None, &quiet)?.0.candidates(&quiet))
        };
        let found = self.scoring.map(search).transpose()?;
        let combinations: Vec<Combination> =
            found.as_ref().unwrap_or(self.candidates).rows.iter().map(|row| row.combination).collect();
        let rows = Judge { null: &null, progress: &unseen, ..*self.judge }.glance(cohort, &combinations)?;
        let tests = rows.iter().map(|row| [row.measures.interaction.full, row.measures.association]);
        Ok(tests.fold([0.0; 2], |best, tests| [0, 1].map(|at| tests[at].neglog10p.unwrap_or_default().0.max(best[at]))))
    }

    fn digest(&self, context: &Context) -> String {
        let metadata = &self.candidates.metadata;
        let listed = self.candidates.rows.iter().filter(|_| self.scoring.is_none());
        let rows = listed.flat_map(|row| row.combination.members()).map(|index| f64::from(index.0));
        let inputs = [
            metadata.fingerprint,
            Fingerprint::of_sequence(rows),
            Fingerprint::of_sequence(self.judge.null.residuals()),
        ];
        checkpoint::digest(&(inputs, &metadata.searched, self.settings, context.seed))
    }
}

/// A search for the best by these scores. A heuristic is steered by its own, so it is rerun as it was.
pub(super) fn for_maxima(scoring: &Scoring, scores: &[Score], is_exact: bool) -> Scoring {
    match scoring.heuristic() {
        Some(_) => scoring.clone(),
        None => Scoring { score: scores.to_vec(), top: if is_exact { 1 } else { NEAR_BEST }, ..scoring.clone() },
    }
}

fn ascending(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values
}

/// A results table with the permutations of all of its shards, its own among them.
pub(crate) fn join(results: &Table, parts: &[Permutations]) -> Result<Table> {
    let interaction = ascending(parts.iter().flat_map(|part| &part.interaction).copied());
    let association = ascending(parts.iter().flat_map(|part| &part.association).copied());
    let all = Permutations { interaction, association, shard: None, ..parts[0].clone() };
    let rows = with_family_wise(results, &all)?.to_batch();
    let mut metadata = results.expect(&[tables::Kind::Results])?.clone();
    metadata.findings.test.iter_mut().for_each(|testing| testing.permutations = Some(all.clone()));
    Ok(Table::new(rows, metadata))
}

/// The columns of some results, with the family-wise p-values that these permutations give.
pub(super) fn with_family_wise(results: &Table, permutations: &Permutations) -> Result<Columns> {
    let mut columns = Columns::of(&results.rows);
    for (test, maxima) in [("interaction", &permutations.interaction), ("assoc", &permutations.association)] {
        let observed = results.floats(&format!("{test}_neglog10p"))?;
        let permuted = observed.iter().map(|observed| Some(family_wise(NegLog10P(observed?), maxima).0));
        columns.floats(&format!("{test}_perm_neglog10p"), permuted);
    }
    Ok(columns)
}
