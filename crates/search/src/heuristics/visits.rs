//! The numbers visited so far, and the nearest that is not.

use foldhash::HashMap;

/// A sparse bit set in levels: a bit of the next level is set when a whole word of this one is. It takes memory in
/// proportion to the visits, and finds a gap in a few steps even when nearly everything is visited.
#[derive(Default)]
pub(super) struct Visits {
    levels: Vec<HashMap<u128, u64>>,
}

/// The bytes that this many visits take at most: an entry, in a table that is half full while it doubles.
pub(super) fn memory(visits: u64, size: u128) -> u64 {
    (size.div_ceil(64).min(visits.into()) as u64).saturating_mul(3 * size_of::<(u128, u64)>() as u64)
}

impl Visits {
    /// Whether the number is new.
    pub fn insert(&mut self, mut number: u128) -> bool {
        for level in 0.. {
            if level == self.levels.len() {
                self.levels.push(HashMap::default());
            }
            let word = self.levels[level].entry(number / 64).or_default();
            let bit = 1 << (number % 64);
            if *word & bit != 0 {
                return false;
            }
            *word |= bit;
            if *word != !0 {
                break;
            }
            number /= 64;
        }
        true
    }

    /// The first unvisited number from `start` on, going up or down. Only downwards can there be none.
    pub fn gap(&self, start: u128, upwards: bool) -> Option<u128> {
        self.gap_in(0, start, upwards)
    }

    fn gap_in(&self, level: usize, start: u128, upwards: bool) -> Option<u128> {
        let word = self.levels.get(level).and_then(|words| words.get(&(start / 64))).copied().unwrap_or(0);
        let first = start / 64 * 64;
        let bit = (start % 64) as u32;
        let open = !word & if upwards { !0 << bit } else { !0 >> (63 - bit) };
        if open != 0 {
            return Some(first + u128::from(if upwards { open.trailing_zeros() } else { open.ilog2() }));
        }
        let next = if upwards { start / 64 + 1 } else { (start / 64).checked_sub(1)? };
        let next = self.gap_in(level + 1, next, upwards)?;
        self.gap_in(level, next * 64 + if upwards { 0 } else { 63 }, upwards)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(40) })]

        #[test]
        fn gaps_are_those_of_a_plain_walk(runs in vec((0..9000usize, 0..9000usize), 0..5), starts in vec(0..12_000usize, 20)) {
            let mut visits = Visits::default();
            let mut plain = vec![false; 20_000];
            for number in runs.into_iter().flat_map(|(start, length)| start.saturating_sub(1000)..start + length) {
                prop_assert_eq!(visits.insert(number as u128), !std::mem::replace(&mut plain[number], true));
            }
            for start in starts {
                let up = (start..).find(|&at| !plain[at]);
                let down = (0..=start).rfind(|&at| !plain[at]);
                prop_assert_eq!(visits.gap(start as u128, true), up.map(|at| at as u128));
                prop_assert_eq!(visits.gap(start as u128, false), down.map(|at| at as u128));
            }
        }
    }
}
