//! From candidates to results.

use genotypes::{Cohort, VariantIndex};
use model::{Judge, Judged, Recoding, Rules};
use search::Combination;
use stats::NegLog10P;
use tables::{Candidates, Check, Permutations, Results, Searched, Testing};

use super::{
    AssociationTest, Judging, matching::is_recoded_without_alleles, origin::Offered, permutations::Permuter,
    replication::Replication, sample, warnings,
};
use crate::{
    Checkpoint, Context, Genotypes, Result,
    fit::{Fitted, check_bytes},
    score::{Scoring, Shard},
};

pub struct Tester<'a> {
    pub settings: &'a Judging,
    pub genotypes: &'a Genotypes,
    /// The part of the permutations to do.
    pub shard: Option<Shard>,
    /// Where to save the permutations as they are done.
    pub checkpoint: Option<&'a Checkpoint>,
}

impl<'a> Tester<'a> {
    pub fn new(settings: &'a Judging, genotypes: &'a Genotypes) -> Self {
        Self { settings, genotypes, shard: None, checkpoint: None }
    }

    /// Tests candidates that came from these genotypes, by a search with this `scoring`.
    pub fn judge(
        &self,
        candidates: Candidates,
        scoring: &Scoring,
        fitted: Fitted,
        context: &Context,
    ) -> Result<Results> {
        self.test(
            Offered { candidates, scoring: scoring.clone(), stored: None, set_aside: 0, replication: None },
            fitted,
            context,
        )
    }

    /// Also diagnoses the null model, which decides the genomic control.
    pub(super) fn rules(
        &self,
        searched: &Searched,
        rows: u64,
        fitted: &mut Fitted,
        context: &Context,
    ) -> Result<Rules> {
        let threshold = |tests: u128| NegLog10P::bonferroni(self.settings.alpha, tests.max(1));
        let one_check = check_bytes(self.genotypes.samples().len(), fitted.null.terms() as u64);
        Ok(Rules {
            threshold: threshold(searched.combinations),
            association_threshold: threshold(searched.unfiltered_combinations),
            tests: searched.combinations,
            control: fitted.diagnose(self.genotypes, context)?,
            is_modified_g: self.settings.assoc_test == AssociationTest::ModifiedG,
            checks_blocks: !self.settings.no_phantom_check,
            clump_r2: self.settings.clump_r2,
            rows,
            refits_best: true,
            checks_at_once: 1 + (context.memory / 3 / one_check) as usize,
        })
    }

    pub(super) fn test(&self, offered: Offered, mut fitted: Fitted, context: &Context) -> Result<Results> {
        let Offered { mut candidates, scoring, stored, set_aside, replication } = offered;
        let searched = candidates.searched().clone();
        let rules = self.rules(&searched, candidates.rows.len() as u64 + set_aside, &mut fitted, context)?;
        let judge = Judge { null: &fitted.null, map: &fitted.map, rules, progress: context.progress };

        let sample = sample::draw(&searched, sample::size(&searched, &fitted.null), context.seed);
        let combinations = Vec::from_iter(candidates.rows.iter().map(|row| row.combination));
        let members = combinations.iter().chain(&sample).flat_map(Combination::members);
        let cohort = self.genotypes.load_each(members.copied(), context)?;
        let mut rows = judge.measure(&cohort, &combinations)?;
        if let Some(replication) = &replication {
            replication.compare(&mut rows, &rules)?;
        }
        judge.check(&*self.genotypes.load_each(judge.suspects(&rows), context)?, &mut rows)?;

        let mut testing = Testing {
            alpha: self.settings.alpha,
            tests: searched.combinations as f64,
            interaction_threshold: rules.threshold.0,
            assoc_threshold: rules.association_threshold.0,
            fit: fitted.account.clone(),
            genomic_control: rules.control,
            phantom_check: self.phantom_check(&rows),
            warnings: warnings::about(&rows, &candidates, &cohort, &fitted, replication.is_some()),
            // With no rows a shard has nothing to permute, and can still be merged.
            permutations: self.shard.map(|shard| Permutations { shard: Some(shard.get()), ..Default::default() }),
            not_found: replication.as_ref().map(|replication| replication.not_found.clone()),
            keeps_coding: true,
            qq: calibration(&judge, &cohort, &sample)?,
        };
        if self.settings.permutations > 0 && !rows.is_empty() {
            let scoring = replication.is_none().then_some(&scoring);
            let Self { settings, genotypes, shard, checkpoint } = *self;
            let permuter =
                Permuter { settings, genotypes, shard, checkpoint, judge: &judge, candidates: &candidates, scoring };
            testing.permutations = Some(permuter.run(&mut rows, context)?);
        }

        orient(&mut candidates, &mut rows, &cohort, replication.as_ref());
        candidates.metadata.record("fit", &fitted.modelling);
        candidates.metadata.record("test", self.settings);
        Ok(Results { stored, ..Results::new(candidates, rows, testing) })
    }

    fn phantom_check(&self, rows: &[Judged]) -> Check {
        match self.settings.no_phantom_check {
            true => Check::Off,
            false if rows.iter().any(|row| row.verdict.is_hit()) => Check::Done,
            false => Check::NoHits,
        }
    }
}

/// The p-values of a random sample, ascending.
fn calibration(judge: &Judge, cohort: &Cohort, sample: &[Combination]) -> Result<Vec<f32>> {
    let tests = judge.null.test(cohort, sample, judge.progress)?;
    let mut values = Vec::from_iter(tests.iter().filter_map(|test| Some(test.full.neglog10p?.0 as f32)));
    values.sort_by(f32::total_cmp);
    Ok(values)
}

/// Gives the variants the present map, and makes the rows count the other allele of those that are turned.
pub(super) fn orient(
    candidates: &mut Candidates,
    rows: &mut [Judged],
    cohort: &Cohort,
    replication: Option<&Replication>,
) {
    let is_turned = |variant: VariantIndex| match replication {
        Some(replication) => replication.is_turned(variant),
        None => is_recoded_without_alleles(cohort.member(variant)),
    };
    for (&index, variant) in &mut candidates.variants {
        variant.clone_from(&cohort.member(index).variant);
        if is_turned(index) {
            std::mem::swap(&mut variant.allele, &mut variant.other_allele);
        }
    }
    for row in rows.iter_mut().filter(|row| row.combination.members().iter().copied().any(is_turned)) {
        let members = row.combination.members().iter().enumerate();
        row.recode(&Vec::from_iter(members.map(|(from, &member)| Recoding { from, is_turned: is_turned(member) })));
    }
}
