//! Wrong calls that are commoner in one class look like an interaction in two ways: at one of two linked variants they
//! fill cells that should be nearly empty, and at any two they can come together, in the samples of one batch.

use genotypes::{Cohort, VariantIndex};
use search::Combination;
use stats::{NegLog10P, inference::Estimate};

use crate::{Map, map::r2};

const LINKED: f64 = 0.25;
/// One member is out of Hardy-Weinberg equilibrium at the first level, and the other is in it at the second.
const FAILED: f64 = 1e-5;
const SOUND: f64 = 1e-3;
/// The standard errors by which heterozygotes must stand out even from the homozygote that they are nearer to.
const OVERDOMINANT: f64 = 1.0;
/// A batch is a small part of a class, so what it does to each member is this many times what it does to their table.
const OWN_TO_JOINT: f64 = 2.0;

/// `chi2` is that of the hit's interaction.
pub(super) fn is_miscalled(cohort: &Cohort, map: &Map, hit: &Combination, chi2: f64) -> bool {
    let members = Vec::from_iter(hit.members().iter().copied().filter(|&member| !map.is_exposure(member)));
    let is_faulty = |first, second| {
        fails_beside(cohort, first, second) || first < second && share_a_batch(cohort, [first, second], chi2)
    };
    members.iter().any(|&first| members.iter().any(|&second| is_faulty(first, second)))
}

/// Whether two linked members disagree on the equilibrium within a class. Inbreeding and structure upset both.
fn fails_beside(cohort: &Cohort, failed: VariantIndex, sound: VariantIndex) -> bool {
    let departure = |variant: VariantIndex, class: usize| {
        let [zero, one, two, _] = cohort.member(variant).counts.0[class];
        stats::inbreeding([zero, one, two]).map_or(NegLog10P(0.0), Estimate::neglog10p)
    };
    let disagree = |class: usize| {
        departure(failed, class) > NegLog10P::from_p(FAILED) && departure(sound, class) < NegLog10P::from_p(SOUND)
    };
    (0..2).any(disagree) && r2(cohort, failed, sound) >= LINKED
}

/// Whether one class has far too many heterozygotes at each of two variants, and those are the same samples.
fn share_a_batch(cohort: &Cohort, pair: [VariantIndex; 2], chi2: f64) -> bool {
    let excess = |variant: VariantIndex, sign: f64| {
        let [controls, cases] = cohort.member(variant).counts.0;
        let odds = |genotype: usize| Estimate::of_odds([controls[genotype], cases[genotype]]);
        let [a, b] =
            [0, 2].map(|homozygote| odds(1).less(odds(homozygote))).map(|of| sign * of.value / of.standard_error);
        a.min(b) > OVERDOMINANT && a.max(b).powi(2) > OWN_TO_JOINT * chi2
    };
    let together = || {
        let table = search::count(cohort, &Combination::new(pair));
        let odds = |cell: usize| Estimate::of_odds(table.cells()[cell]).value;
        odds(4) - odds(3) - odds(1) + odds(0)
    };
    let has_classes = cohort.sizes()[1] > 0;
    has_classes
        && [1.0, -1.0].iter().any(|&sign| pair.iter().all(|&variant| excess(variant, sign)) && sign * together() > 0.0)
}
