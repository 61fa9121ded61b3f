//! From a file's packed rows to counts and class-sorted bit planes.

use fearless_simd::dispatch;
use runtime::simd;

use crate::{Call, Class, Cohort, Counts, Member, Trait, Variant, VariantIndex, pack_calls, row_bytes};

const EVEN_BITS: u64 = 0x5555_5555_5555_5555;
/// Words of 32 calls handled at a time: enough to vectorise, few enough for the stack.
const BATCH: usize = 32;

/// Counts and repacks rows under one trait.
#[derive(Clone, Debug)]
pub struct Packer {
    samples: usize,
    sizes: [usize; 2],
    /// For each class and word of a row, the lower bit of each of that class's calls.
    masks: [Vec<u64>; 2],
    /// For each class and batch of words, how to gather those bits.
    gathers: [Vec<Gather>; 2],
}

/// A parallel bit extract that vectorises on any machine: step `s` moves the marked bits down by `2^s`.
#[derive(Clone, Debug)]
struct Gather {
    moves: [[u64; BATCH]; 6],
}

impl Gather {
    fn new(masks: &[u64]) -> Self {
        let mut moves = [[0; BATCH]; 6];
        for (word, mask) in masks.iter().enumerate() {
            for (target, mut at) in (0..64).filter(|bit| mask >> bit & 1 == 1).enumerate() {
                let distance = at - target;
                for step in (0..6).filter(|step| distance >> step & 1 == 1) {
                    moves[step][word] |= 1 << at;
                    at -= 1 << step;
                }
            }
        }
        Self { moves }
    }

    #[inline(always)]
    fn apply(&self, words: &mut [u64; BATCH]) {
        for (step, moves) in self.moves.iter().enumerate() {
            for (word, moving) in words.iter_mut().zip(moves) {
                *word = *word & !moving | (*word & moving) >> (1 << step);
            }
        }
    }
}

impl Packer {
    pub fn new(classes: &Trait) -> Self {
        let samples = classes.len();
        let masks = Class::BOTH.map(|class| {
            let mut masks = vec![0; (samples / 32 + 1).next_multiple_of(BATCH)];
            classes.samples(class).for_each(|sample| masks[sample / 32] |= 1 << (sample % 32 * 2));
            masks
        });
        let gathers = masks.each_ref().map(|masks| masks.chunks(BATCH).map(Gather::new).collect());
        Self { samples, sizes: classes.sizes(), masks, gathers }
    }

    /// The number of controls, then of cases.
    pub fn sizes(&self) -> [usize; 2] {
        self.sizes
    }

    /// Counts a row, and turns the variant so that it counts the minor allele.
    pub fn member(&self, index: VariantIndex, mut variant: Variant, row: &[u8]) -> Member {
        assert_eq!(row.len(), row_bytes(self.samples));
        let mut counts = dispatch!(simd::level(), _ => self.count(row));
        let flipped = counts.counts_major(&variant);
        if flipped {
            counts = counts.flipped();
            std::mem::swap(&mut variant.allele, &mut variant.other_allele);
        }
        Member { index, variant, counts, flipped }
    }

    /// Writes the planes of the member's row to `out`, which is [`Cohort::words_per_variant`] long.
    pub fn pack(&self, member: &Member, row: &[u8], out: &mut [u64]) {
        assert_eq!((row.len(), out.len()), (row_bytes(self.samples), Cohort::words_per_variant(self.sizes)));
        let (controls, cases) = out.split_at_mut(2 * self.sizes[0].div_ceil(64));
        for (class, out) in [controls, cases].into_iter().enumerate() {
            dispatch!(simd::level(), _ => self.pack_class(class, member.flipped, row, out));
        }
    }

    #[inline(always)]
    fn count(&self, row: &[u8]) -> Counts {
        let (words, rest) = row.as_chunks::<8>();
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        let mut counts = Counts::default();
        for (class, masks) in self.masks.iter().enumerate() {
            let (mut lower, mut upper, mut both) = (0, 0, 0);
            for (words, masks) in [(words, &masks[..]), (&[last][..], &masks[words.len()..])] {
                for (word, mask) in words.iter().zip(masks) {
                    let word = u64::from_le_bytes(*word);
                    lower += u64::from((word & mask).count_ones());
                    upper += u64::from((word >> 1 & mask).count_ones());
                    both += u64::from((word & word >> 1 & mask).count_ones());
                }
            }
            let two = self.sizes[class] as u64 + both - lower - upper;
            counts.0[class] = [both, upper - both, two, lower - both].map(|count| count as u32);
        }
        counts
    }

    #[inline(always)]
    fn pack_class(&self, class: usize, flipped: bool, row: &[u8], out: &mut [u64]) {
        let (low, high) = out.split_at_mut(out.len() / 2);
        let (masks, _) = self.masks[class].as_chunks::<BATCH>();
        let (mut pending, mut bits, mut written) = ([0u128; 2], 0, 0);
        for ((bytes, masks), gather) in row.chunks(8 * BATCH).zip(masks).zip(&self.gathers[class]) {
            let mut words = [[0; 8]; BATCH];
            words.as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
            let mut planes = [[0; BATCH]; 2];
            for i in 0..BATCH {
                let word = u64::from_le_bytes(words[i]);
                let (lower, upper) = (word & EVEN_BITS, word >> 1 & EVEN_BITS);
                planes[0][i] = (lower ^ upper) & masks[i];
                planes[1][i] = if flipped { lower } else { !upper } & masks[i];
            }
            gather.apply(&mut planes[0]);
            gather.apply(&mut planes[1]);
            for i in 0..BATCH {
                pending[0] |= u128::from(planes[0][i]) << bits;
                pending[1] |= u128::from(planes[1][i]) << bits;
                bits += masks[i].count_ones();
                if bits >= 64 {
                    (low[written], high[written]) = (pending[0] as u64, pending[1] as u64);
                    (pending, bits, written) = ([pending[0] >> 64, pending[1] >> 64], bits - 64, written + 1);
                }
            }
        }
        if bits > 0 {
            (low[written], high[written]) = (pending[0] as u64 | !0 << bits, pending[1] as u64 | !0 << bits);
        }
    }
}

impl Cohort {
    /// A cohort from allele copies (3 is missing), one slice per variant. The variants are named `snp0`, `snp1`, …
    pub fn from_copies(classes: &Trait, variants: &[impl AsRef<[u8]>]) -> Self {
        let packer = Packer::new(classes);
        let stride = Self::words_per_variant(packer.sizes());
        let (mut members, mut words) = (Vec::new(), vec![0; variants.len() * stride]);
        let mut row = vec![0; row_bytes(classes.len())];
        for (i, copies) in variants.iter().enumerate() {
            let calls: Vec<Call> = copies.as_ref().iter().map(|&copies| Call::from_copies(copies)).collect();
            pack_calls(&calls, &mut row);
            let member = packer.member(VariantIndex(i as u32), Variant::named(format!("snp{i}")), &row);
            packer.pack(&member, &row, &mut words[i * stride..][..stride]);
            members.push(member);
        }
        Self::new(packer.sizes(), members, words)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(200) })]

        #[test]
        fn planes_hold_minor_copies_of_controls_then_cases(samples in vec((0..3usize, 0..4u8), 0..2500)) {
            let classes = Trait::Classes(samples.iter().map(|&(class, _)| Class::BOTH.get(class).copied()).collect());
            let cohort = Cohort::from_copies(&classes, &[samples.iter().map(|&(_, call)| call).collect::<Vec<_>>()]);
            let member = &cohort.members()[0];
            let turned = |call: u8| if member.flipped && call < 3 { 2 - call } else { call };
            let of = |class| samples.iter().filter(move |sample| sample.0 == class).map(|sample| turned(sample.1));

            prop_assert!(cohort.calls(member.index).genotypes().eq(of(0).chain(of(1))));
            let counts = [0, 1].map(|class| [0, 1, 2, 3].map(|call| of(class).filter(|&c| c == call).count() as u32));
            prop_assert_eq!(member.counts, Counts(counts));
            prop_assert!(member.counts.frequency().unwrap_or(0.0) <= 0.5);
        }
    }

    #[test]
    fn the_minor_allele_at_one_half_is_the_same_whichever_the_file_counts() {
        let classes = Trait::Classes(vec![Some(Class::Control), Some(Class::Case)]);
        let cohort = Cohort::from_copies(&classes, &[[0, 2], [2, 0]]);
        assert_eq!(cohort.members()[0].counts, cohort.members()[1].counts);
    }
}
