//! One variant's tests, and the thresholds that it must meet by itself.

use genotypes::{Counts, Member};
use rayon::prelude::*;
use stats::{HardyWeinberg, NegLog10P};
use tables::{Assessment, Reason};

use super::Criteria;
use crate::input::Selection;

pub struct Assessor<'a> {
    settings: &'a Criteria,
    selection: &'a Selection,
    hardy_weinberg: HardyWeinberg,
}

impl<'a> Assessor<'a> {
    pub fn new(settings: &'a Criteria, selection: &'a Selection, [controls, _]: [usize; 2]) -> Self {
        Self { settings, selection, hardy_weinberg: HardyWeinberg::new(controls) }
    }

    pub fn assess(&self, members: &[Member]) -> Vec<Assessment> {
        members.par_iter().with_min_len(64).map(|member| self.assess_one(member)).collect()
    }

    fn assess_one(&self, member: &Member) -> Assessment {
        let (counts, settings) = (&member.counts, self.settings);
        let hwe_neglog10p = self.hardy_weinberg.neglog10p(called(counts)[0]);
        let test = single_locus(counts);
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

/// The G-test of a variant's three genotypes against the trait: `g`, `df` and `neglog10p`.
pub fn single_locus(counts: &Counts) -> Assessment {
    if counts.called() == 0 {
        return Assessment::default();
    }
    let [controls, cases] = called(counts);
    let test = stats::single_locus(controls, cases);
    Assessment {
        g: Some(test.g),
        df: Some(test.df),
        neglog10p: test.plain_neglog10p().map(|p| p.0),
        ..Default::default()
    }
}

/// A variant that cannot be tested passes only a threshold of 1.
pub fn passes(neglog10p: Option<f64>, max_p: f64) -> bool {
    neglog10p.unwrap_or(0.0) >= NegLog10P::from_p(max_p).0
}

fn called(counts: &Counts) -> [[u32; 3]; 2] {
    counts.0.map(|[zero, one, two, _]| [zero, one, two])
}
