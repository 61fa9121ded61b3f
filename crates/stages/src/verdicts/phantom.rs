//! The phantom check. Two variants that together tag a third, causal one look like an interaction.

use fearless_simd::dispatch;
use foldhash::HashMap;
use genotypes::{Calls, Class, Cohort, Planes, VariantIndex};
use runtime::simd;
use search::{Combination, count};
use stats::{
    Test,
    inference::{Conditioner, Covariates, LEVELS},
};

use super::{adjustment::cells, distinct, map::Map};

/// Of the suspects that look likeliest to first order, this many are fitted,
const FITTED_SUSPECTS: usize = 6;
/// and the best of those again with the covariates, which takes far longer.
const ADJUSTED_SUSPECTS: usize = 3;

/// The variants that each member of a hit might be tagging.
pub struct Suspects(HashMap<VariantIndex, Vec<VariantIndex>>);

impl Suspects {
    pub fn new(map: &Map, members: &[VariantIndex]) -> Self {
        Self(members.iter().map(|&member| (member, map.suspects(member))).collect())
    }

    /// With repeats, and the members too.
    pub fn variants(&self) -> impl Iterator<Item = VariantIndex> {
        self.0.values().flatten().copied()
    }

    /// The suspect that, as a factor in both models, leaves the interaction the smallest G.
    pub fn likeliest(&self, cohort: &Cohort, hit: &Combination, covariates: Option<&Covariates>) -> Option<Suspect> {
        let members = hit.members();
        let suspects = members.iter().flat_map(|member| &self.0[member]).filter(|suspect| !members.contains(suspect));
        let (masks, conditioner) = (CellMasks::new(cohort, members), Conditioner::new(&count(cohort, hit)));
        let split = |suspect| dispatch!(simd::level(), _ => masks.split(cohort.calls(suspect)));
        let mut ranked: Vec<_> =
            distinct(suspects.copied()).into_iter().map(|variant| (variant, split(variant))).collect();
        keep_least(&mut ranked, FITTED_SUSPECTS, |(_, split)| -conditioner.first_order_loss(split));
        keep_least(&mut ranked, if covariates.is_some() { ADJUSTED_SUSPECTS } else { 1 }, |(_, split)| {
            conditioner.rough_g(split)
        });
        let adjusted = covariates.map(|covariates| (covariates, cells(cohort, members)));
        let fitted = ranked.into_iter().map(|(variant, split)| {
            let given = match &adjusted {
                Some((covariates, own)) => covariates.regression(members.len(), own, Some(&levels(cohort, variant))),
                None => conditioner.given(&split),
            };
            (variant, given.interaction(), given)
        });
        let (variant, interaction, given) = fitted.min_by(|a, b| a.1.g.total_cmp(&b.1.g))?;
        Some(Suspect { variant, interaction, own_effect: given.third_variant() })
    }
}

/// Keeps the items with the smallest keys, and among equals the first.
fn keep_least<T>(items: &mut Vec<T>, count: usize, key: impl Fn(&T) -> f64) {
    let mut keyed: Vec<_> = items.drain(..).map(|item| (key(&item), item)).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    items.extend(keyed.into_iter().take(count).map(|(_, item)| item));
}

/// A third variant beside a hit.
pub struct Suspect {
    pub variant: VariantIndex,
    /// The hit's interaction, given the variant.
    pub interaction: Test,
    /// The variant's association, given the hit's whole table.
    pub own_effect: Test,
}

/// Each sample's level of a third variant.
pub fn levels(cohort: &Cohort, variant: VariantIndex) -> Vec<u8> {
    cells(cohort, &[variant]).into_iter().map(|cell| cell.min(LEVELS as u8 - 1)).collect()
}

/// For each class and each cell of a combination, a bit for each sample in it.
struct CellMasks([Vec<Vec<u64>>; 2]);

impl CellMasks {
    fn new(cohort: &Cohort, members: &[VariantIndex]) -> Self {
        Self(Class::BOTH.map(|class| {
            let everyone = vec![!0; cohort.sizes()[class as usize].div_ceil(64)];
            members.iter().fold(vec![everyone], |cells, &member| {
                let Planes { low, high } = cohort.calls(member).planes(class);
                let with = |cell: &[u64], [not_low, not_high]: [u64; 2]| {
                    let words = cell.iter().zip(low.iter().zip(high));
                    words.map(|(cell, (low, high))| cell & (low ^ not_low) & (high ^ not_high)).collect()
                };
                cells.iter().flat_map(|cell| [[!0, !0], [0, !0], [!0, 0]].map(|copies| with(cell, copies))).collect()
            })
        }))
    }

    /// Each cell's controls and cases at each level of a third variant.
    #[inline(always)]
    fn split(&self, third: Calls) -> Vec<[u32; 2]> {
        let mut counts = vec![[0; 2]; self.0[0].len() * LEVELS];
        for class in Class::BOTH {
            let Planes { low, high } = third.planes(class);
            for (cell, counts) in self.0[class as usize].iter().zip(counts.chunks_exact_mut(LEVELS)) {
                let [mut all, mut lows, mut highs, mut both] = [0u64; 4];
                for (cell, (low, high)) in cell.iter().zip(low.iter().zip(high)) {
                    all += u64::from(cell.count_ones());
                    lows += u64::from((cell & low).count_ones());
                    highs += u64::from((cell & high).count_ones());
                    both += u64::from((cell & low & high).count_ones());
                }
                for (count, level) in
                    counts.iter_mut().zip([all + both - lows - highs, lows - both, highs - both, both])
                {
                    count[class as usize] = level as u32;
                }
            }
        }
        counts
    }
}
