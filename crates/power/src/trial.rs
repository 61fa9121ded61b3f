//! One simulated cohort through every analysis. The truth is consulted only here, once a search has ended.

use std::time::Instant;

use foldhash::HashMap;
use model::{Judged, Verdict};
use search::Combination;
use simulate::Simulation;
use stages::{
    Context, Genotypes, Result, filter,
    fit::{Fitter, Modelling},
    input::packed_bytes,
    score::{self, Pools, Request},
    verdicts::{Judging, Tester},
};
use stats::NegLog10P;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    rows::{ANY_SCORE, Size},
    study::{Analysis, Experiment, Setting},
    tally::{Mean, Share, Tally},
};

/// The heap that a variant's name and counts take, twice over.
const BYTES_PER_VARIANT: u64 = 400;
/// And a sample's trait, with what the null model holds of it.
const BYTES_PER_SAMPLE: u64 = 300;

/// The heap that a cohort takes while it is drawn.
pub fn memory(setting: &Setting) -> u64 {
    let Size { variants, cases, controls } = setting.size();
    let per_item = BYTES_PER_VARIANT * variants as u64 + BYTES_PER_SAMPLE * (cases + controls) as u64;
    2 * packed_bytes([controls, cases], variants) + per_item
}

/// A tally for each list of each analysis, in order.
pub fn run(experiment: &Experiment, setting: &Setting, replicate: u64, context: &Context) -> Result<Vec<Tally>> {
    // A cohort depends on what it is, not on its place in the study, so experiments can share cohorts.
    let identity = (&setting.options, replicate);
    let seed = xxh3_64_with_seed(&serde_json::to_vec(&identity).expect("these are plain data"), context.seed);
    let simulation = Simulation::new(&setting.model, &setting.design, seed)?;
    let genotypes = Genotypes::of_cohort(simulation.cohort(), simulation.classes());
    let planted = Combination::new(simulation.causal().iter().copied());
    // A search must not draw the numbers that placed the causal variants.
    let context = Context { seed: xxh3_64_with_seed(b"search", seed), ..*context };
    let mut tallies = Vec::new();
    for analysis in &experiment.analyses {
        context.proceed()?;
        tallies.extend(analysis.run(&genotypes, analysis.order(setting), planted, &context)?);
    }
    Ok(tallies)
}

impl Analysis {
    pub fn order(&self, setting: &Setting) -> usize {
        if self.follows_model { setting.model.order().max(2) } else { self.options.score.order }
    }

    /// The name of each score, and last that of their union if there are several.
    pub fn lists(&self) -> Vec<&'static str> {
        let scores = &self.scores;
        scores.iter().map(|score| score.name()).chain((scores.len() > 1).then_some(ANY_SCORE)).collect()
    }

    fn run(&self, genotypes: &Genotypes, order: usize, planted: Combination, context: &Context) -> Result<Vec<Tally>> {
        let options = &self.options;
        let settings = score::Scoring { order, score: self.scores.clone(), ..options.score.clone() };
        let alpha = (!options.no_test).then_some(options.test.alpha);
        let (pool, map, seen) = filter::select(genotypes, &options.filter, context)?;
        let no_structure_check = options.no_structure_check || options.no_test;
        let fitter = Fitter::new(&Modelling { no_structure_check, ..Modelling::default() }, genotypes, context)?;
        let fitted = fitter.finish(genotypes, map, &seen, context)?;
        let started = Instant::now();
        let request = Request { alpha, ..Request::of(&settings) };
        let (candidates, effort) = score::search(genotypes, &Pools::of(pool), &fitted, request, context)?;
        let seconds = started.elapsed().as_secs_f64();

        // The threshold of a larger search is this one's at a lower level.
        let combinations = candidates.searched().combinations.max(1) as f64;
        let share = options.tests.map_or(1.0, |tests| (combinations / tests).min(1.0));
        let judging = Judging { alpha: options.test.alpha * share, ..options.test.clone() };
        let judge = |_| Tester::new(&judging, genotypes).judge(candidates.clone(), &settings, fitted, context);
        let results = alpha.map(judge).transpose()?;
        let results: HashMap<Combination, &Judged> =
            results.iter().flat_map(|results| &results.rows).map(|row| (row.combination, row)).collect();
        let searched = candidates.searched();
        let threshold = NegLog10P::bonferroni(judging.alpha, searched.unfiltered_combinations.max(1));
        let passes = |row: &&Judged| row.measures.association.neglog10p >= Some(threshold);
        let (findable, evaluations) = (planted.order() == order, searched.evaluated as f64);
        let (lists, met_at) = (self.lists().len(), effort.met_at.get(&planted));

        let tally = |list: usize| {
            let rank = |ranks: &[Option<u32>]| {
                if list < settings.score.len() { ranks[list] } else { ranks.iter().flatten().min().copied() }
            };
            let listed = candidates.rows.iter().filter_map(|row| Some((row.combination, rank(&row.ranks)?)));
            let (truth, others): (Vec<_>, Vec<_>) = listed.partition(|&(combination, _)| combination == planted);
            let rank = truth.first().map(|&(_, rank)| rank);
            let [truth, others]: [Vec<&Judged>; 2] =
                [truth, others].map(|listed| listed.iter().filter_map(|row| results.get(&row.0).copied()).collect());
            let once = |applies: bool, outcome: bool| Share::of(applies.then_some(outcome));
            let called = |rows: &[&Judged]| rows.iter().any(|row| row.verdict == Verdict::Interaction);
            // A search records its meetings for all of its lists together.
            let counts_meetings = findable && list + 1 == lists && !effort.met_at.is_empty();
            Tally {
                cohorts: 1,
                first: once(findable, rank == Some(1)),
                screened: once(findable && settings.top > 1, rank.is_some()),
                tested: once(findable && alpha.is_some(), truth.iter().any(passes)),
                interaction: once(findable && alpha.is_some(), called(&truth)),
                met: once(counts_meetings, met_at.is_some()),
                fwer: once(alpha.is_some(), called(&others)),
                unchecked_fwer: once(alpha.is_some(), others.iter().any(|row| row.verdict.is_hit())),
                tpr: Share::of(truth.iter().map(passes)),
                spc: Share::of(others.iter().map(|row| !passes(row))),
                evaluations: Mean::of(Some(evaluations)),
                evaluations_to_truth: Mean::of(met_at.filter(|_| counts_meetings).map(|&at| at as f64)),
                seconds: Mean::of(Some(seconds)),
            }
        };
        Ok((0..lists).map(tally).collect())
    }
}
