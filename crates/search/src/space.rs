//! The set of combinations that a search covers.

use std::{
    collections::BTreeMap,
    ops::{Index, Range},
};

use genotypes::{Counts, VariantIndex};
use stats::MAX_ORDER;

use crate::{Combination, masks::MISSING, numbering::Numbering};

/// Where a variant stands in a space's line-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position(pub usize);

impl Position {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// Every position of a range.
    pub fn each(range: Range<Self>) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (range.start.0..range.end.0).map(Self)
    }
}

/// A variant with what the kernel needs to know before it sees the calls.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub index: VariantIndex,
    /// The commonest genotype, whose cells the kernel gets by subtraction.
    pub base: u8,
    /// The samples with any other genotype, or none.
    pub carriers: u32,
    pub has_missing: bool,
}

impl Entry {
    pub fn new(index: VariantIndex, counts: &Counts) -> Self {
        let pooled = counts.pooled();
        let base = (0..3).rev().max_by_key(|&genotype| pooled[genotype]).unwrap_or(0);
        Self {
            index,
            base: base as u8,
            carriers: pooled.iter().sum::<u32>() - pooled[base],
            has_missing: pooled[3] > 0,
        }
    }

    /// The genotypes of its carriers: the two that are not its base, and last the missing calls.
    #[inline(always)]
    pub fn counted_genotypes(&self) -> [u8; 3] {
        [[1, 2, MISSING], [0, 2, MISSING], [0, 1, MISSING]][usize::from(self.base)]
    }
}

/// Combinations of one order. Variants are lined up so that a combination is any ascending choice of positions whose
/// first is below `firsts` and whose others are from `others` on.
#[derive(Clone, Debug)]
pub struct Space {
    order: usize,
    entries: Vec<Entry>,
    numbering: Numbering,
    pub(crate) firsts: Position,
    pub(crate) others: Position,
    /// The number of controls, then of cases.
    pub(crate) sizes: [usize; 2],
}

impl Space {
    /// Every combination of `order` of the variants.
    pub fn all(order: usize, variants: impl IntoIterator<Item = (VariantIndex, Counts)>) -> Self {
        let variants: Vec<_> = variants.into_iter().collect();
        Self::lined_up(order, [Vec::new(), variants, Vec::new()])
    }

    /// Every combination with one member from `variants` and all others from `with`. The sets may overlap.
    pub fn between(
        order: usize,
        variants: impl IntoIterator<Item = (VariantIndex, Counts)>,
        with: impl IntoIterator<Item = (VariantIndex, Counts)>,
    ) -> Self {
        let mut with: BTreeMap<_, _> = with.into_iter().collect();
        let variants: BTreeMap<_, _> = variants.into_iter().collect();
        let (both, only) = variants.into_iter().partition(|(index, _)| with.remove(index).is_some());
        let mut groups: [Vec<_>; 3] = [only, both, with.into_iter().collect()];
        // Pairs are the same either way round, and the kernel is quickest with the larger set in its lanes.
        if order == 2 && groups[0].len() > groups[2].len() {
            groups.swap(0, 2);
        }
        Self::lined_up(order, groups)
    }

    /// `groups` are the variants that can only be first, those that can be anywhere, and those that cannot be first.
    fn lined_up(order: usize, groups: [Vec<(VariantIndex, Counts)>; 3]) -> Self {
        assert!((2..=MAX_ORDER).contains(&order), "the order is from 2 to {MAX_ORDER}");
        let counts = groups.iter().flatten().next().map_or_else(Counts::default, |&(_, counts)| counts);
        let mut entries = Vec::with_capacity(groups.iter().map(Vec::len).sum());
        for group in &groups {
            let start = entries.len();
            entries.extend(group.iter().map(|(index, counts)| Entry::new(*index, counts)));
            // A combination costs what its first member has carriers.
            entries[start..].sort_unstable_by_key(|entry| (entry.carriers, entry.index));
        }
        let sizes = counts.0.map(|class| class.iter().sum::<u32>() as usize);
        let others = groups[0].len();
        let firsts = others + groups[1].len();
        let numbering = Numbering::new(entries.len(), order, firsts, others);
        Self { order, entries, numbering, firsts: Position(firsts), others: Position(others), sizes }
    }

    pub fn order(&self) -> usize {
        self.order
    }

    /// The number of combinations.
    pub fn size(&self) -> u128 {
        self.ways(self.order, self.end())
    }

    /// Every variant that takes part, in file order.
    pub fn variants(&self) -> Vec<VariantIndex> {
        self.indices([Position(0)..self.end()])
    }

    /// The combination numbered `rank`, which is below [`Space::size`]. Each has one number, so a uniform rank gives a
    /// uniform combination.
    pub fn combination(&self, rank: u128) -> Combination {
        Combination::new(self.unrank(self.order, rank).into_iter().map(|position| self[position].index))
    }

    /// The position after the last.
    pub(crate) fn end(&self) -> Position {
        Position(self.entries.len())
    }

    pub(crate) fn samples(&self) -> usize {
        self.sizes[0] + self.sizes[1]
    }

    /// Whether any variant misses a call.
    pub(crate) fn has_missing(&self) -> bool {
        self.entries.iter().any(|entry| entry.has_missing)
    }

    /// The ways to choose a combination's first `members`, all below `end`.
    pub(crate) fn ways(&self, members: usize, end: Position) -> u128 {
        self.numbering.ways(members, end.0)
    }

    /// The choice of a combination's first `members` that is numbered `rank`.
    pub(crate) fn unrank(&self, members: usize, rank: u128) -> Vec<Position> {
        self.numbering.picks(members, rank)[..members].iter().copied().map(Position).collect()
    }

    /// The variants at some ranges of positions, once each and in file order.
    pub(crate) fn indices(&self, ranges: impl IntoIterator<Item = Range<Position>>) -> Vec<VariantIndex> {
        let mut used = vec![false; self.entries.len()];
        ranges.into_iter().for_each(|range| used[range.start.0..range.end.0].fill(true));
        let mut indices: Vec<_> =
            self.entries.iter().zip(used).filter(|(_, used)| *used).map(|(e, _)| e.index).collect();
        indices.sort_unstable();
        indices
    }
}

impl Index<Position> for Space {
    type Output = Entry;

    fn index(&self, position: Position) -> &Entry {
        &self.entries[position.0]
    }
}
