//! One variant's tests, and the thresholds that it must meet by itself.

use genotypes::{Cohort, Counts, Member};
use model::Outcome;
use rayon::prelude::*;
use search::Response;
use stats::{HardyWeinberg, NegLog10P};
use tables::{Assessment, Reason};

use super::Criteria;
use crate::{Genotypes, input::Selection};

pub struct Assessor<'a> {
    settings: &'a Criteria,
    selection: &'a Selection,
    hardy_weinberg: HardyWeinberg,
    pub single_locus: SingleLocus,
}

impl<'a> Assessor<'a> {
    pub fn new(settings: &'a Criteria, genotypes: &'a Genotypes) -> Self {
        Self {
            settings,
            selection: genotypes.selection(),
            hardy_weinberg: HardyWeinberg::new(genotypes.sizes()[0]),
            single_locus: SingleLocus::new(&Outcome::of(genotypes.classes())),
        }
    }

    /// `calls` holds the members, if the test [needs that](SingleLocus::needs_calls).
    pub fn assess(&self, members: &[Member], calls: Option<&Cohort>) -> Vec<Assessment> {
        let assess = |member| self.assess_one(member, self.single_locus.test(member, calls));
        members.par_iter().with_min_len(64).map(assess).collect()
    }

    fn assess_one(&self, member: &Member, test: Assessment) -> Assessment {
        let (counts, settings) = (&member.counts, self.settings);
        let hwe_neglog10p = self.hardy_weinberg.neglog10p(called(counts)[0]);
        let out_of_equilibrium = |p| hwe_neglog10p.is_some_and(|found| found > NegLog10P::from_p(p).0);
        let failures = [
            (Reason::MaxMissing, settings.max_missing.is_some_and(|most| tables::missing_rate(counts) > most)),
            (Reason::MinMaf, settings.min_maf.is_some_and(|least| counts.frequency() < Some(least))),
            (Reason::HardyWeinberg, settings.hwe.is_some_and(out_of_equilibrium)),
            (Reason::MaxP, settings.max_p.is_some_and(|max_p| !passes(test.neglog10p, max_p))),
        ];
        let failure = failures.into_iter().find_map(|(reason, failed)| failed.then_some(reason));
        Assessment { hwe_neglog10p, reason: self.selection.reason(member).or(failure), ..test }
    }
}

/// The test of a variant's three genotypes against the trait: G for classes, and F for a measurement.
pub struct SingleLocus(Option<Response>);

impl SingleLocus {
    pub fn new(outcome: &Outcome) -> Self {
        Self(outcome.is_quantitative.then(|| Response::new(&outcome.values)))
    }

    pub fn needs_calls(&self) -> bool {
        self.0.is_some()
    }

    /// Gives `statistic`, `df` and `neglog10p`, unless it lacks the calls that it needs.
    pub fn test(&self, member: &Member, calls: Option<&Cohort>) -> Assessment {
        let (statistic, df, neglog10p) = match (&self.0, calls) {
            (None, _) if member.counts.called() > 0 => {
                let [controls, cases] = called(&member.counts);
                let test = stats::single_locus(controls, cases);
                (test.g, test.df, test.plain_neglog10p())
            }
            (Some(response), Some(cohort)) if member.counts.called() > 0 => {
                let test = response.sums(cohort, &[member.index]).association();
                (test.f, test.df, test.plain_neglog10p())
            }
            _ => return Assessment::default(),
        };
        Assessment { statistic: Some(statistic), df: Some(df), neglog10p: neglog10p.map(|p| p.0), ..Default::default() }
    }
}

/// A variant that cannot be tested passes only a threshold of 1.
pub fn passes(neglog10p: Option<f64>, max_p: f64) -> bool {
    neglog10p.unwrap_or(0.0) >= NegLog10P::from_p(max_p).0
}

fn called(counts: &Counts) -> [[u32; 3]; 2] {
    counts.0.map(|[zero, one, two, _]| [zero, one, two])
}
