//! Combinations as numbers, such that neighbouring numbers mostly differ in one member.

use stats::MAX_ORDER;

/// The ways to choose `k` of `n`, exactly; `u128::MAX` where that is more.
pub fn binomial(n: usize, k: usize) -> u128 {
    let step = |ways: u128, i: usize| Some(ways.checked_mul(n.saturating_sub(i) as u128)? / (i as u128 + 1));
    (0..k).try_fold(1, step).unwrap_or(u128::MAX)
}

/// Ascending indices into a list of variants. The entries past the number of members mean nothing.
pub(crate) type Picks = [usize; MAX_ORDER];

/// The colexicographic order, in which the first pick runs fastest.
#[derive(Clone, Debug)]
pub(crate) struct Numbering {
    firsts: usize,
    /// `ways[members - 2][end]` is [`Numbering::ways`].
    ways: Vec<Vec<u128>>,
}

impl Numbering {
    /// Numbers every choice of up to `order` of the variants.
    pub fn all(variants: usize, order: usize) -> Self {
        Self::new(variants, order, variants, 0)
    }

    /// Numbers the choices whose first pick is below `firsts`, and whose others are from `others` on.
    pub fn new(variants: usize, order: usize, firsts: usize, others: usize) -> Self {
        let mut numbering = Self { firsts, ways: Vec::new() };
        for members in 2..=order {
            let mut ways = vec![0u128; variants + 1];
            for last in others..variants {
                ways[last + 1] = ways[last].saturating_add(numbering.ways(members - 1, last));
            }
            numbering.ways.push(ways);
        }
        numbering
    }

    /// The ways to pick a combination's first `members`, all below `end`; `u128::MAX` where that is more.
    pub fn ways(&self, members: usize, end: usize) -> u128 {
        if members == 1 { end.min(self.firsts) as u128 } else { self.ways[members - 2][end] }
    }

    pub fn number(&self, picks: &[usize]) -> u128 {
        (1..).zip(picks).map(|(members, &pick)| self.ways(members, pick)).sum()
    }

    /// The choice of so many members that has this number.
    pub fn picks(&self, members: usize, mut number: u128) -> Picks {
        let mut picks = Picks::default();
        for (pick, ways) in picks[1..members].iter_mut().zip(&self.ways).rev() {
            *pick = ways.partition_point(|&ways| ways <= number) - 1;
            number -= ways[*pick];
        }
        picks[0] = number as usize;
        picks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_is_one_ascending_choice() {
        let numbering = Numbering::all(9, 4);
        for number in 0..126 {
            let picks = &numbering.picks(4, number)[..4];
            assert!(picks.is_sorted_by(|a, b| a < b) && picks[3] < 9);
            assert_eq!(numbering.number(picks), number);
        }
    }
}
