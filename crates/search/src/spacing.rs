//! A least distance between the members of a combination.

use genotypes::VariantIndex;

use crate::Combination;

/// A chromosome's number, and a position on it.
pub type Site = (u32, i64);

#[derive(Clone, Debug, PartialEq)]
pub struct Spacing {
    /// In bases.
    pub least: u64,
    /// By variant index. A variant without a site is close to none.
    pub sites: Vec<Option<Site>>,
}

impl Spacing {
    pub fn admits(&self, combination: &Combination) -> bool {
        let members = combination.members();
        (1..members.len()).all(|at| members[..at].iter().all(|&earlier| !self.are_close(earlier, members[at])))
    }

    /// The number of combinations of these variants that it admits.
    pub fn count(&self, order: usize, variants: &[VariantIndex]) -> u128 {
        self.ways(order, variants, &[])[0]
    }

    /// [`Spacing::count`], with one member from `variants` and all others from `with`. Both ascend, and may overlap.
    pub fn count_between(&self, order: usize, variants: &[VariantIndex], with: &[VariantIndex]) -> u128 {
        let outside = |these: &[VariantIndex], those: &[VariantIndex]| -> Vec<VariantIndex> {
            these.iter().copied().filter(|variant| those.binary_search(variant).is_err()).collect()
        };
        let [within, with_one_more] = self.ways(order, with, &outside(variants, with));
        within - self.count(order, &outside(with, variants)) + with_one_more
    }

    /// The admitted combinations of `plain` variants alone, and those with just one of the `marked`.
    fn ways(&self, order: usize, plain: &[VariantIndex], marked: &[VariantIndex]) -> [u128; 2] {
        let mut all = Vec::from_iter(plain.iter().map(|&v| (v, false)).chain(marked.iter().map(|&v| (v, true))));
        all.sort_by_key(|&(variant, _)| self.site(variant));
        // For each number of variants from the first: the ways to choose as many members as have been reached.
        let mut ways = vec![[1u128, 0]; all.len() + 1];
        for _ in 0..order {
            let mut longer = vec![[0, 0]];
            let mut far = 0;
            for (at, &(variant, is_marked)) in all.iter().enumerate() {
                while far < at && !self.are_close(all[far].0, variant) {
                    far += 1;
                }
                let ending_here = if is_marked { [0, ways[far][0]] } else { ways[far] };
                longer.push([0, 1].map(|marks| ending_here[marks].saturating_add(longer[at][marks])));
            }
            ways = longer;
        }
        ways[all.len()]
    }

    fn site(&self, variant: VariantIndex) -> Option<Site> {
        *self.sites.get(variant.0 as usize)?
    }

    fn are_close(&self, first: VariantIndex, second: VariantIndex) -> bool {
        self.site(first).zip(self.site(second)).is_some_and(|(a, b)| a.0 == b.0 && a.1.abs_diff(b.1) < self.least)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Space;

    #[test]
    fn the_counts_are_those_of_going_through_every_combination() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for order in (2..=5).cycle().take(40) {
            let mut site = || random.random_bool(0.8).then(|| (random.random_range(0..3), random.random_range(0..20)));
            let spacing = Spacing { sites: (0..14).map(|_| site()).collect(), least: 5 };
            let [variants, with] =
                [0.4, 0.8].map(|share| Vec::from_iter((0..14).map(VariantIndex).filter(|_| random.random_bool(share))));
            let uncounted =
                |pool: &[VariantIndex]| Vec::from_iter(pool.iter().map(|&variant| (variant, Default::default())));
            let admitted = |space: Space| {
                (0..space.size()).filter(|&rank| spacing.admits(&space.combination(rank))).count() as u128
            };
            assert_eq!(spacing.count(order, &with), admitted(Space::all(order, uncounted(&with))));
            let between = Space::between(order, uncounted(&variants), uncounted(&with));
            assert_eq!(spacing.count_between(order, &variants, &with), admitted(between));
        }
    }
}
