//! From combinations to verdicts.

use genotypes::{Cohort, VariantIndex};
use rayon::prelude::*;
use runtime::Progress;
use search::Combination;
use stats::inference::{false_discovery, modified_g};

use crate::{
    Cells, Checked, Inflation, Interaction, Judged, Map, Measures, NullModel, Result, Rules, Verdict,
    adjustment::Adjustment,
    batches::in_batches,
    checked::strength,
    checks::{Checks, Entered, STRUCTURE},
    clump::Clumper,
    error::proceed,
    judged::{is_near, ranking, sorted_by},
    null::test_each,
};

/// The multiplications that go to exact logistic fits of the best rows, beyond those whose verdict is in doubt: about
/// a second's worth. In a small cohort, where one pass is least exact, that is every row.
const REFIT_BUDGET: f64 = 5e9;
/// The most of the best rows that are refitted, where not all can be.
pub const MOST_REFITTED: usize = 10_000;
/// The most clumps that are searched for a local cause once the background has explained them.
const MOST_NAMED: usize = 100;

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub null: &'a NullModel,
    pub map: &'a Map,
    pub rules: Rules,
    pub progress: &'a dyn Progress,
}

impl Judge<'_> {
    /// Rows with their measures alone, from one pass. Those of a logistic model are then nearly exact.
    pub fn glance(&self, cohort: &Cohort, combinations: &[Combination]) -> Result<Vec<Judged>> {
        let fit = self.null.measuring_fit();
        let order = combinations.first().map_or(0, Combination::order);
        in_batches("Testing", combinations, Adjustment::BATCH, self.progress, |batch| {
            let measures = fit.evidence(cohort, batch).into_iter().map(|evidence| evidence.measures(order));
            batch.iter().zip(measures).map(|(&combination, measures)| self.row(combination, measures)).collect()
        })
    }

    /// Tests combinations of one order, whose members `cohort` holds, against the null model.
    pub fn measure(&self, cohort: &Cohort, combinations: &[Combination]) -> Result<Vec<Judged>> {
        let null = self.null;
        let fit = null.measuring_fit();
        let order = combinations.first().map_or(0, Combination::order);
        let mut rows = self.glance(cohort, combinations)?;
        if fit.needs_refits() {
            let places = self.worth_refitting(&rows, self.refitted(order));
            let exact =
                |&at: &usize| self.row(combinations[at], fit.exact_evidence(cohort, combinations[at]).measures(order));
            let refitted =
                in_batches("Refitting", &places, 1, self.progress, |batch| batch.iter().map(exact).collect())?;
            places.into_iter().zip(refitted).for_each(|(at, row)| rows[at] = row);
        }
        if !std::ptr::eq(fit, null.fit()) {
            let rough = test_each("Testing given the background", null.fit(), cohort, combinations, self.progress)?;
            let pairs = Vec::from_iter(rows.iter().zip(rough));
            let control = self.rules.control;
            let settle = |&(row, rough): &(&Judged, Interaction)| match self.is_in_doubt(row, &rough, control) {
                true => null.fit().exact_evidence(cohort, row.combination).interaction(),
                false => rough,
            };
            let settled = in_batches("Refitting", &pairs, Adjustment::BATCH, self.progress, |batch| {
                batch.iter().map(settle).collect()
            })?;
            rows.iter_mut().zip(settled).for_each(|(row, tests)| row.given_null = tests);
        }
        rows.par_iter_mut().for_each(|row| {
            row.adjusted = row.better_of(&row.given_null, self.rules.control);
            row.decide(row.adjusted, Some(STRUCTURE.into()), &self.rules);
        });

        let ranking = ranking(&rows);
        let best = Vec::from_iter(ranking.iter().map_while(|&at| rows[at].measures.interaction.full.neglog10p));
        for (&at, q) in ranking.iter().zip(false_discovery(&best, self.rules.tests)) {
            rows[at].false_discovery = Some(q);
        }
        Ok(rows)
    }

    /// The variants whose calls [`Judge::check`] needs, with repeats.
    pub fn suspects(&self, rows: &[Judged]) -> Vec<VariantIndex> {
        let members = hit_members(rows);
        if self.rules.checks_blocks {
            members.into_iter().flat_map(|member| self.map.suspects(member)).collect()
        } else {
            members
        }
    }

    /// Tests the hits given the blocks that matter, and numbers their clumps.
    pub fn check(&self, cohort: &Cohort, rows: &mut [Judged]) -> Result<()> {
        let members = hit_members(rows);
        if members.is_empty() {
            return Ok(());
        }
        let mut clumper = Clumper::new(cohort, self.map, members, self.rules.clump_r2);
        if self.rules.checks_blocks {
            let checks = Checks::new(self.null, cohort, self.map, &self.rules);
            self.check_blocks(&checks, &mut clumper, rows)?;
            self.name_local_causes(&checks, &mut clumper, rows)?;
        }
        let findings = clumps(&mut clumper, rows, |row| row.checked.filter(|_| row.verdict == Verdict::Interaction));
        let others = clumps(&mut clumper, rows, |row| row.unchecked.filter(|_| row.verdict == Verdict::Confounded));
        for (clump, number) in findings.into_iter().chain(others).zip(1..) {
            clump.iter().for_each(|&at| rows[at].clump = Some((number, at == clump[0])));
        }
        Ok(())
    }

    /// A follower that outlives its lead is a signal of its own, and is checked in the next round.
    fn check_blocks(&self, checks: &Checks, clumper: &mut Clumper, rows: &mut [Judged]) -> Result<()> {
        let standing = (0..rows.len()).filter(|&at| rows[at].verdict == Verdict::Interaction);
        let mut unsettled: Vec<(Vec<usize>, Vec<Entered>)> = vec![(standing.collect(), Vec::new())];
        while !unsettled.is_empty() {
            let mut round = Vec::new();
            for (places, survived) in unsettled.drain(..) {
                let clumps = clumps_among(clumper, rows, places.into_iter(), |row| row.checked);
                round.extend(clumps.into_iter().map(|clump| (clump, survived.clone())));
            }
            // Neighbours in turn share their regions' fits.
            round.sort_by_key(|(clump, _)| rows[clump[0]].combination);
            let check = |(clump, survived): &(Vec<usize>, Vec<Entered>)| {
                let (findings, entered) =
                    checks.clump(&Vec::from_iter(clump.iter().map(|&at| &rows[at])), survived.clone());
                let stands = |at: usize| strength(findings[at].checked) >= self.rules.threshold.0;
                let outliving =
                    Vec::from_iter((1..clump.len()).filter(|&at| !stands(0) && stands(at)).map(|at| clump[at]));
                (findings, (!outliving.is_empty()).then_some((outliving, entered)))
            };
            let checked = self.few_at_once("Checking hits", &round, check)?;
            for ((clump, _), (findings, outliving)) in round.iter().zip(checked) {
                for (&at, finding) in clump.iter().zip(findings) {
                    rows[at].decide(finding.checked, finding.cause, &self.rules);
                }
                unsettled.extend(outliving);
            }
        }
        Ok(())
    }

    /// Blames the background where it took most of a hit, unless a locus would have done as much.
    fn name_local_causes(&self, checks: &Checks, clumper: &mut Clumper, rows: &mut [Judged]) -> Result<()> {
        let is_background = |row: &Judged| {
            let [unchecked, adjusted, checked] = [row.unchecked, row.adjusted, row.checked].map(strength);
            row.verdict == Verdict::Confounded && unchecked - adjusted > adjusted - checked
        };
        rows.iter_mut().filter(|row| is_background(row)).for_each(|row| row.explained_by = Some(STRUCTURE.into()));
        if self.null.background().polygenic.is_none() {
            return Ok(());
        }
        let mut clumps = clumps(clumper, rows, |row| row.unchecked.filter(|_| is_background(row)));
        clumps.truncate(MOST_NAMED);
        let cause = |clump: &Vec<usize>| checks.behind_background(&rows[clump[0]]);
        let causes = self.few_at_once("Naming causes", &clumps, cause)?;
        for (clump, cause) in clumps.iter().zip(causes).filter(|named| named.1.is_some()) {
            clump.iter().for_each(|&at| rows[at].explained_by.clone_from(&cause));
        }
        Ok(())
    }

    fn row(&self, combination: Combination, mut measures: Measures) -> Judged {
        if let (true, Cells::Classes(table)) = (self.rules.is_modified_g, &measures.cells) {
            measures.association = modified_g(table).into();
        }
        // A pair's few terms leave its tests no more than their size.
        let overfit = match &measures.cells {
            Cells::Classes(table) if table.order() > 2 => stats::overfit(table),
            _ => 1.0,
        };
        Judged {
            combination,
            overfit,
            given_null: measures.interaction,
            unchecked: Checked::of(&measures.interaction, Inflation::NONE.times(overfit)),
            adjusted: None,
            checked: None,
            false_discovery: None,
            verdict: Verdict::Untestable,
            explained_by: None,
            clump: None,
            family_wise: [None; 2],
            discovery: None,
            measures,
        }
    }

    /// The number of the best rows that are refitted.
    fn refitted(&self, order: usize) -> usize {
        match (REFIT_BUDGET / self.null.measuring_fit().refit_cost(order)) as usize {
            all if all as u64 >= self.rules.rows => all,
            some if self.rules.refits_best => some.clamp(1, MOST_REFITTED),
            _ => 0,
        }
    }

    /// The time that the refits of the best rows would take, from those of a few combinations.
    pub fn refit_seconds(&self, cohort: &Cohort, combinations: &[Combination]) -> f64 {
        let fit = self.null.measuring_fit();
        let Some(first) = combinations.first().filter(|_| fit.needs_refits()) else { return 0.0 };
        let count = self.refitted(first.order()).min(self.rules.rows as usize);
        let tried = &combinations[..combinations.len().min(count.div_ceil(16))];
        let started = std::time::Instant::now();
        tried.par_iter().for_each(|&tried| drop(fit.exact_evidence(cohort, tried).measures(tried.order())));
        started.elapsed().as_secs_f64() * count as f64 / tried.len().max(1) as f64
    }

    /// Maps a few items at a time, as many as there is memory for.
    fn few_at_once<T: Sync, U: Send>(&self, task: &str, items: &[T], work: impl Fn(&T) -> U + Sync) -> Result<Vec<U>> {
        let at_once = self.rules.checks_at_once;
        let step = if at_once < rayon::current_num_threads() { at_once } else { usize::MAX };
        self.progress.start(task, Some(items.len() as u64));
        let each = |item: &T| {
            proceed(self.progress)?;
            let done = work(item);
            self.progress.advance(1);
            Ok(done)
        };
        let groups: Result<Vec<Vec<U>>> =
            items.chunks(step).map(|group| group.par_iter().map(each).collect()).collect();
        self.progress.finish();
        Ok(groups?.into_iter().flatten().collect())
    }

    /// The `best` rows, and those whose verdict could depend on a refit.
    fn worth_refitting(&self, rows: &[Judged], best: usize) -> Vec<usize> {
        let is_doubtful = |row: &Judged| {
            let association = row.measures.association.neglog10p.unwrap_or_default().0;
            let tests = &row.measures.interaction;
            self.is_in_doubt(row, tests, Inflation::NONE)
                || self.is_in_doubt(row, tests, self.rules.control)
                || (association / self.rules.association_threshold.0 - 1.0).abs() < 0.02
        };
        let ranked = sorted_by(rows, 0..rows.len(), |row| strength(row.unchecked)).into_iter().enumerate();
        ranked.filter(|&(rank, at)| rank < best || is_doubtful(&rows[at])).map(|(_, at)| at).collect()
    }

    fn is_in_doubt(&self, row: &Judged, tests: &Interaction, control: Inflation) -> bool {
        is_near(strength(row.better_of(tests, control)), self.rules.threshold.0)
    }
}

/// Once each.
fn hit_members(rows: &[Judged]) -> Vec<VariantIndex> {
    let hits = rows.iter().filter(|row| row.verdict.is_hit());
    let members: foldhash::HashSet<_> = hits.flat_map(|row| row.combination.members()).copied().collect();
    members.into_iter().collect()
}

/// The clumps of the rows that have a `signal`, by their places.
fn clumps(clumper: &mut Clumper, rows: &[Judged], signal: impl Fn(&Judged) -> Option<Checked>) -> Vec<Vec<usize>> {
    clumps_among(clumper, rows, (0..rows.len()).filter(|&at| signal(&rows[at]).is_some()), &signal)
}

fn clumps_among(
    clumper: &mut Clumper,
    rows: &[Judged],
    places: impl Iterator<Item = usize>,
    signal: impl Fn(&Judged) -> Option<Checked>,
) -> Vec<Vec<usize>> {
    let places = sorted_by(rows, places, |row| strength(signal(row)));
    let signal = |&at: &usize| (rows[at].combination, signal(&rows[at]).map_or(0.0, |checked| checked.chi2));
    let clumps = clumper.clumps(&Vec::from_iter(places.iter().map(signal)));
    clumps.into_iter().map(|clump| clump.into_iter().map(|at| places[at]).collect()).collect()
}
