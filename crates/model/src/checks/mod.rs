//! Tests hits again, given everything besides the null model that could fake them.
//!
//! The blocks are chosen for the lead of a clump, and its followers are tested given the same. So a thousand copies of
//! a signal cost one choice, and identical genotypes get one verdict.

mod blocks;
mod censoring;
mod genotyping;
mod lower;
mod memo;
mod region;
mod scale;
mod selection;

use std::sync::OnceLock;

use genotypes::{Cohort, CompactString};
use rayon::prelude::*;
use search::Response;

pub(crate) use self::selection::Entered;
use self::{blocks::Terms, memo::Memo, region::Region, scale::Scales, selection::Selection};
use crate::{
    Checked, Inflation, Interaction, Judged, Map, NullModel, Rules, Variable,
    adjustment::{Adjustment, Evidence},
    checked::strength,
    judged::is_near,
};

/// The values of `explained_by` that name no variant, region or covariate.
pub const STRUCTURE: &str = "structure";
pub const SCALE: &str = "scale";
pub const GENOTYPING: &str = "genotyping";

/// Blocks that take less than this share of a hit's −log10 p, or less than this much of it, have not explained it,
/// though it might slip under the threshold.
const TRIVIAL_SHARE: f64 = 0.1;
const TRIVIAL_LOSS: f64 = 0.5;
/// Blocks only stand for causes. Where they leave less than this share of a hit, a rest that would pass is
/// discounted in proportion, as what they would have taken had they been the causes themselves.
const REMNANT_SHARE: f64 = 0.3;
/// Kinship soaks up a strong locus too. The locus is named if it alone takes this share of what kinship does.
const LOCAL_SHARE: f64 = 0.75;

pub(crate) struct Checks<'a> {
    null: &'a NullModel,
    cohort: &'a Cohort,
    map: &'a Map,
    control: Inflation,
    threshold: f64,
    scales: Scales<'a>,
    residuals: OnceLock<Response>,
    components: Memo<Region, Vec<Variable>>,
    /// By the number of the null model's variables in them, and their blocks.
    fits: Memo<(usize, Vec<Terms>), Adjustment>,
}

/// What the checks leave of a hit.
pub(crate) struct Finding {
    pub checked: Option<Checked>,
    /// The block that took most.
    pub cause: Option<CompactString>,
}

impl<'a> Checks<'a> {
    /// `cohort` holds the suspects of every hit's members.
    pub fn new(null: &'a NullModel, cohort: &'a Cohort, map: &'a Map, rules: &Rules) -> Self {
        let (control, threshold) = (rules.control, rules.threshold.0);
        let recent = rules.checks_at_once.min(rayon::current_num_threads());
        Self {
            null,
            cohort,
            map,
            control,
            threshold,
            scales: Scales::new(null),
            residuals: OnceLock::new(),
            components: Memo::new(recent),
            fits: Memo::new(recent),
        }
    }

    /// Checks a clump of hits that pass given the null model, its lead first. The choice of blocks starts from those
    /// that the lead has already survived, and ends with those that are returned.
    pub fn clump(&self, hits: &[&Judged], survived: Vec<Entered>) -> (Vec<Finding>, Vec<Entered>) {
        let lead = hits[0].combination;
        let mut selection = Selection::new(self, self.null.variables().len(), survived);
        selection.extend(&lead);
        let greatest = selection.entered.iter().max_by(|a, b| a.taken.total_cmp(&b.taken)).map(|block| &block.name);
        let on_scale =
            |adjusted| self.scales.share_left(self.cohort, lead, &hits[0].measures.cells, adjusted, self.control);
        let left = hits[0].adjusted.and_then(on_scale);
        let retest = |hits: &[&Judged], are_followers: bool| -> Vec<Finding> {
            let tests = greatest.map(|_| self.retest(selection.fit(), hits, are_followers)).unwrap_or_default();
            let finding = |(at, hit): (usize, &&Judged)| self.finding(hit, tests.get(at).zip(greatest), left);
            hits.par_iter().enumerate().map(finding).collect()
        };
        let mut findings = retest(&hits[..1], false);
        // Blocks that leave the lead as it was would do the same to its copies.
        match greatest.is_some() && findings[0].cause.as_ref() == greatest {
            true => findings.extend(retest(&hits[1..], true)),
            false => findings.par_extend(hits[1..].par_iter().map(|hit| self.finding(hit, None, left))),
        }
        (findings, selection.entered)
    }

    /// The local cause of a hit that kinship has taken most of, if it has one.
    pub fn behind_background(&self, hit: &Judged) -> Option<CompactString> {
        if !hit.combination.members().iter().any(|&member| self.map.is_near_peak(member)) {
            return None;
        }
        // The polygenic score is the last variable.
        let mut selection = Selection::new(self, self.null.variables().len() - 1, Vec::new());
        selection.extend(&hit.combination);
        let taken: f64 = selection.entered.iter().map(|block| block.taken).sum();
        let greatest = selection.entered.into_iter().max_by(|a, b| a.taken.total_cmp(&b.taken))?;
        (taken >= LOCAL_SHARE * (strength(hit.unchecked) - strength(hit.adjusted))).then_some(greatest.name)
    }

    /// A lead is refitted if it may stand, and a follower if its verdict is in doubt.
    fn retest(&self, fit: &Adjustment, hits: &[&Judged], are_followers: bool) -> Vec<Interaction> {
        let settle = |(hit, evidence): (&&Judged, Evidence)| {
            let rough = evidence.interaction();
            let level = strength(hit.better_of(&rough, self.control));
            let is_doubtful = is_near(if are_followers { level } else { level.min(self.threshold) }, self.threshold);
            let exact = || fit.exact_evidence(self.cohort, hit.combination).interaction();
            if fit.needs_refits() && is_doubtful { exact() } else { rough }
        };
        let test = |batch: &[&Judged]| -> Vec<Interaction> {
            let combinations = Vec::from_iter(batch.iter().map(|hit| hit.combination));
            batch.iter().zip(fit.evidence(self.cohort, &combinations)).map(settle).collect()
        };
        hits.par_chunks(Adjustment::BATCH).flat_map_iter(test).collect()
    }

    /// `given_blocks` is the hit's test given the blocks that entered, with the name of the greatest. `left` is the
    /// share of its lead that is left on another scale, if one accounts for that.
    fn finding(
        &self,
        hit: &Judged,
        given_blocks: Option<(&Interaction, &CompactString)>,
        left: Option<f64>,
    ) -> Finding {
        let Some(adjusted) = hit.adjusted else { return Finding { checked: None, cause: None } };
        if genotyping::is_miscalled(self.cohort, self.map, &hit.combination, adjusted.chi2) {
            return Finding { checked: Some(adjusted.annulled()), cause: Some(GENOTYPING.into()) };
        }
        let loss = |tests: &Interaction| adjusted.neglog10p.0 - strength(hit.better_of(tests, self.control));
        let given_blocks =
            given_blocks.filter(|given| loss(given.0) > TRIVIAL_LOSS.max(TRIVIAL_SHARE * adjusted.neglog10p.0));
        let tests = given_blocks.map_or(&hit.given_null, |given| given.0);
        let remnant = adjusted.neglog10p.0 - loss(tests);
        let believed =
            if remnant < self.threshold { 1.0 } else { (remnant / adjusted.neglog10p.0 / REMNANT_SHARE).min(1.0) };
        let control = self.control.times(1.0 / (believed * left.unwrap_or(1.0)).max(1e-9));
        let checked = hit.better_of(tests, control).unwrap_or(adjusted.annulled());
        // A locus that accounts for a hit often leaves a table that some scale fits too.
        let by_blocks = given_blocks.filter(|given| left.is_none() || loss(given.0) > adjusted.neglog10p.0 / 2.0);
        let cause = by_blocks.map(|given| given.1.clone()).or(left.map(|_| SCALE.into()));
        Finding { checked: Some(checked), cause }
    }
}
