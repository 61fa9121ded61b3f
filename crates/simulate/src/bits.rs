//! Alleles drawn 64 at a time. A word holds 32 samples, with one bit for each of a sample's two haplotypes.

use std::ops::Range;

use rand::Rng;

pub const SAMPLES_PER_WORD: usize = 32;
const FIRST_HAPLOTYPES: u64 = 0x5555_5555_5555_5555;

/// Sets each bit of `lanes` with probability `chance`.
///
/// Every lane compares a uniform number of its own with `chance`, from the highest binary digit down. Each random
/// word settles half of the open lanes, so about seven words settle all 64.
#[inline]
pub fn bernoulli(chance: f64, mut lanes: u64, rng: &mut impl Rng) -> u64 {
    let (mut digits, mut below) = ((chance * 2f64.powi(64)) as u64, 0);
    while lanes != 0 && digits != 0 {
        let settled = lanes & rng.next_u64();
        below |= settled & (digits >> 63).wrapping_neg();
        (lanes, digits) = (lanes & !settled, digits << 1);
    }
    below
}

/// The words that a range of samples touches, each with those samples' bits.
pub fn lanes(samples: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (samples.start / SAMPLES_PER_WORD..samples.end.div_ceil(SAMPLES_PER_WORD)).map(move |word| {
        let before = |sample: usize| {
            let bits = 2 * sample.saturating_sub(word * SAMPLES_PER_WORD).min(SAMPLES_PER_WORD);
            ((1u128 << bits) - 1) as u64
        };
        (word, before(samples.end) & !before(samples.start))
    })
}

/// A sample's copies of the allele.
pub fn copies_at(haplotypes: &[u64], sample: usize) -> usize {
    (haplotypes[sample / SAMPLES_PER_WORD] >> (sample % SAMPLES_PER_WORD * 2) & 0b11).count_ones() as usize
}

/// Writes haplotypes as a packed row of calls, each of them missing with probability `missing`.
pub fn write_calls(haplotypes: &[u64], missing: f64, row: &mut [u8], rng: &mut impl Rng) {
    for (word, bytes) in haplotypes.iter().zip(row.chunks_mut(8)) {
        let lost = bernoulli(missing, FIRST_HAPLOTYPES, rng);
        let (zero, not_two) = (!(word | word >> 1) & FIRST_HAPLOTYPES, !(word & word >> 1) & FIRST_HAPLOTYPES);
        let calls = zero | lost | (not_two & !lost) << 1;
        bytes.copy_from_slice(&calls.to_le_bytes()[..bytes.len()]);
    }
}

#[cfg(test)]
mod tests {
    use genotypes::{Call, call_at};
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn bits_are_set_at_the_asked_rate_and_only_in_their_lanes() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for chance in [0.0, 0.003, 0.25, 0.37, 0.9, 1.0] {
            let words: Vec<u64> = (0..20_000).map(|_| bernoulli(chance, !0 << 14, &mut rng)).collect();
            let rate = words.iter().map(|word| f64::from(word.count_ones())).sum::<f64>() / 1e6;
            assert!((rate - chance).abs() <= 4.0 * (chance * (1.0 - chance) / 1e6).sqrt(), "{rate} for {chance}");
            assert!(words.iter().all(|word| word.trailing_zeros() >= 14));
        }
    }

    #[test]
    fn two_haplotypes_make_a_call() {
        let mut row = [0];
        write_calls(&[0b11_10_01_00], 0.0, &mut row, &mut Xoshiro256PlusPlus::seed_from_u64(1));
        assert_eq!([0, 1, 2, 3].map(|sample| call_at(&row, sample)), [Call::Zero, Call::One, Call::One, Call::Two]);
    }

    #[test]
    fn lanes_cover_a_range_across_words() {
        assert!(lanes(31..65).eq([(0, 0b11 << 62), (1, !0), (2, 0b11)]));
    }
}
