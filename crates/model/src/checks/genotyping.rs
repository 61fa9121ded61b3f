//! Wrong calls at one of two linked variants fill cells that should be nearly empty. If they are commoner in one
//! class, those cells look like an interaction.

use genotypes::{Cohort, VariantIndex};
use search::Combination;
use stats::{NegLog10P, inference::Estimate};

use crate::{Map, map::r2};

const LINKED: f64 = 0.25;
/// One member is out of Hardy-Weinberg equilibrium at the first level, and the other is in it at the second.
const FAILED: f64 = 1e-5;
const SOUND: f64 = 1e-3;

/// Whether two linked members disagree on the equilibrium within a class. Inbreeding and structure upset both.
pub(super) fn is_miscalled(cohort: &Cohort, map: &Map, hit: &Combination) -> bool {
    let members = Vec::from_iter(hit.members().iter().copied().filter(|&member| !map.is_exposure(member)));
    let fails_beside = |failed: VariantIndex, sound: VariantIndex| {
        let disagree = |class: usize| {
            departure(cohort, failed, class) > NegLog10P::from_p(FAILED)
                && departure(cohort, sound, class) < NegLog10P::from_p(SOUND)
        };
        (0..2).any(disagree) && r2(cohort, failed, sound) >= LINKED
    };
    members.iter().any(|&failed| members.iter().any(|&sound| fails_beside(failed, sound)))
}

/// The χ² test of the equilibrium in one class.
fn departure(cohort: &Cohort, variant: VariantIndex, class: usize) -> NegLog10P {
    let [zero, one, two, _] = cohort.member(variant).counts.0[class];
    stats::inbreeding([zero, one, two]).map_or(NegLog10P(0.0), Estimate::neglog10p)
}
