//! Puts each hit through the phantom check and then the structure check.

use genotypes::{Member, VariantIndex};
use stats::{NegLog10P, Test, inference::Covariates};
use tables::results::{Check, Row, STRUCTURE, Verdict};

use super::{
    Tester,
    adjustment::cells,
    components, each,
    map::Map,
    phantom::{Suspects, levels},
    thinned,
};
use crate::{Context, Result};

/// A hit that loses less than this share of its −log10 p, or less than this much of it, has not been explained,
/// though it may have slipped under the threshold.
const TRIVIAL_SHARE: f64 = 0.1;
const TRIVIAL_LOSS: f64 = 0.5;
/// A variant near a true interaction tags some of its cells, and so takes a part of it. To explain a hit, a variant
/// must take this share, or else predict the trait beyond the hit's table at this level.
const DECISIVE_SHARE: f64 = 0.5;
const OWN_EFFECT: f64 = 1e-3;

const COMPONENTS: usize = 10;
/// With fewer variants the components are those variants, and not the cohort's structure.
const FEWEST_VARIANTS: usize = 200;
/// Enough to resolve an Fst of 0.001, far below any that fakes an interaction.
const MOST_VARIANTS: usize = 5000;
const LOWEST_FREQUENCY: f64 = 0.01;
/// Components that do not predict the trait at this level confound nothing.
const RELATED: f64 = 0.05;

/// What the checks need to know of the whole cohort.
pub struct Survey {
    pub map: Map,
    /// The variants for the principal components.
    panel: Vec<VariantIndex>,
}

impl Survey {
    pub fn new(members: &[Member]) -> Self {
        let common = |member: &&Member| {
            let counts = &member.counts;
            counts.is_polymorphic()
                && counts.frequency() >= Some(LOWEST_FREQUENCY)
                && counts.called() > counts.missing()
        };
        let panel: Vec<_> = members.iter().filter(common).map(|member| member.index).collect();
        Self { map: Map::new(members), panel: thinned(&panel, MOST_VARIANTS) }
    }
}

/// A row whose interaction passed the threshold.
struct Hit<'a> {
    row: &'a mut Row,
    threshold: NegLog10P,
    /// A variant that weakened it, but not enough.
    accomplice: Option<VariantIndex>,
}

impl Hit<'_> {
    /// Records the interaction's test given a confounder, and returns the share of −log10 p lost, unless trivial.
    fn weaken(&mut self, given: Test) -> Option<f64> {
        let [before, after] = [self.row.interaction.neglog10p, given.neglog10p()].map(Option::unwrap_or_default);
        if self.row.checked.is_none_or(|earlier| after < earlier) {
            self.row.checked = Some(after);
        }
        let loss = before.0 - after.0;
        (loss > TRIVIAL_LOSS.max(TRIVIAL_SHARE * before.0)).then(|| loss / before.0)
    }

    /// Blames the confounder if the hit misses the threshold given it.
    fn blame(&mut self, confounder: &str, given: Test) {
        if given.neglog10p() < Some(self.threshold) {
            (self.row.verdict, self.row.explained_by) = (Verdict::Confounded, Some(confounder.into()));
        }
    }
}

impl Tester<'_> {
    /// Returns what became of the phantom check, and of the structure check. `members` are those of the rows.
    pub(super) fn check(
        &self,
        rows: &mut [&mut Row],
        members: &[VariantIndex],
        survey: &Survey,
        threshold: NegLog10P,
        context: &Context,
    ) -> Result<[Check; 2]> {
        let mut hits: Vec<Hit> = rows.iter_mut().map(|row| Hit { row, threshold, accomplice: None }).collect();
        let mut checks = [Check::Off; 2];
        if !self.settings.no_phantom_check {
            checks[0] = self.check_phantoms(&mut hits, &Suspects::new(&survey.map, members), context)?;
        }
        hits.retain(|hit| hit.row.verdict == Verdict::Interaction);
        if !self.settings.no_structure_check {
            checks[1] = self.check_structure(&mut hits, &survey.panel, context)?;
        }
        Ok(checks)
    }

    fn check_phantoms(&self, hits: &mut [Hit], suspects: &Suspects, context: &Context) -> Result<Check> {
        let cohort = self.genotypes.load_each(suspects.variants(), context)?;
        each("Checking for phantoms", hits, context, |hit| {
            let Some(suspect) = suspects.likeliest(&cohort, &hit.row.combination, self.covariates()) else { return };
            let has_own_effect = suspect.own_effect.neglog10p() >= Some(NegLog10P::from_p(OWN_EFFECT));
            if hit.weaken(suspect.interaction).is_some_and(|share| has_own_effect || share > DECISIVE_SHARE) {
                hit.accomplice = Some(suspect.variant);
                hit.blame(&cohort.member(suspect.variant).variant.id, suspect.interaction);
            }
        })?;
        Ok(Check::Done)
    }

    fn check_structure(&self, hits: &mut [Hit], panel: &[VariantIndex], context: &Context) -> Result<Check> {
        if hits.is_empty() {
            return Ok(Check::NoHits);
        }
        if panel.len() < FEWEST_VARIANTS {
            return Ok(Check::TooFewVariants);
        }
        let of_hits = hits.iter().flat_map(|hit| hit.row.combination.members().iter().chain(&hit.accomplice));
        let cohort = self.genotypes.load_each(of_hits.chain(panel).copied(), context)?;
        let mut columns = self.adjustment.as_ref().map_or_else(Vec::new, |adjustment| adjustment.columns.clone());
        columns.extend(components::leading(&cohort, panel, COMPONENTS, context)?);
        let covariates = Covariates::new(&columns, cohort.sizes());

        let (g, df) = self.covariates().map_or((0.0, 0), |own| (own.test.g, own.test.df));
        let gain = Test { g: covariates.test.g - g, pearson: 0.0, df: covariates.test.df.saturating_sub(df) };
        if gain.plain_neglog10p() < Some(NegLog10P::from_p(RELATED)) {
            return Ok(Check::Unrelated);
        }
        each("Checking for structure", hits, context, |hit| {
            let (members, third) =
                (hit.row.combination.members(), hit.accomplice.map(|variant| levels(&cohort, variant)));
            let given = covariates.regression(members.len(), &cells(&cohort, members), third.as_deref()).interaction();
            if hit.weaken(given).is_some() {
                hit.blame(STRUCTURE, given);
            }
        })?;
        Ok(Check::Done)
    }
}
