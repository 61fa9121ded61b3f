//! A call as one byte, before it is packed: a two-bit code, the reason why it is missing, or a pair of letters.

use fearless_simd::dispatch;
use genotypes::{Call, pack_calls};
use runtime::simd;

use crate::reader::{Rule, Tally};

pub type Token = u8;

pub const TWO: Token = Call::Two as u8;
pub const MISSING: Token = Call::Missing as u8;
pub const ONE: Token = Call::One as u8;
pub const ZERO: Token = Call::Zero as u8;
pub const UNCERTAIN: Token = 4;
pub const HALF: Token = 5;
pub const POLYPLOID: Token = 6;
/// Not a genotype.
pub const INVALID: Token = 7;
/// Tokens from here on are two letters of an [`Alphabet`](super::Alphabet), one in each half.
pub const LETTERS: Token = 16;

/// What to say of an [`INVALID`] value.
pub const EXPECTED: &str = "is not a genotype; write 0, 1, 2, a dosage between them, letters such as AG, or NA";

/// PLINK 2's `--hard-call-threshold` of 0.1, as it applies it: to a dosage rounded to 1/16384.
const THRESHOLD: f32 = 1638.5 / 16384.0;

/// Copies of the counted allele. -9 is missing to PLINK, and -1 to Glow and sgkit.
#[inline(always)]
pub fn of_copies(copies: i64) -> Token {
    let token = if copies == -9 || copies == -1 { MISSING } else { INVALID };
    let token = if copies == 0 { ZERO } else { token };
    let token = if copies == 1 { ONE } else { token };
    if copies == 2 { TWO } else { token }
}

/// A dosage from 0 to 2. Written as selects, so that loops over it vectorise.
#[inline(always)]
pub fn of_dosage(dosage: f32) -> Token {
    let near = |copies: f32| (dosage - copies).abs() < THRESHOLD;
    let token = if (dosage > 0.0) & (dosage < 2.0) { UNCERTAIN } else { INVALID };
    let token = if dosage.is_nan() | (dosage == -9.0) | (dosage == -1.0) { MISSING } else { token };
    let token = if (dosage > -0.01) & near(0.0) { ZERO } else { token };
    let token = if near(1.0) { ONE } else { token };
    if (dosage < 2.01) & near(2.0) { TWO } else { token }
}

/// An allele of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allele {
    Unknown,
    Reference,
    /// Any ALT allele: they are pooled.
    Alternate,
}

impl Allele {
    /// By its index at its site, where REF is 0.
    pub fn numbered(index: usize) -> Self {
        if index == 0 { Self::Reference } else { Self::Alternate }
    }
}

/// A diploid call. Written as selects, so that loops over it vectorise.
#[inline(always)]
pub fn of_pair(is_unknown: [bool; 2], is_alternate: [bool; 2]) -> Token {
    let token = if is_alternate[0] | is_alternate[1] { ONE } else { ZERO };
    let token = if is_alternate[0] & is_alternate[1] { TWO } else { token };
    let token = if is_unknown[0] | is_unknown[1] { HALF } else { token };
    if is_unknown[0] & is_unknown[1] { MISSING } else { token }
}

/// The probability of each haploid or diploid genotype of a site, in the order of VCF: 0/0, 0/1, 1/1, 0/2 and so on.
pub fn of_probabilities(probabilities: impl Iterator<Item = f32>, alleles: usize) -> Token {
    let (mut count, mut total, mut no_alternate, mut one_alternate) = (0, 0.0, 0.0, 0.0);
    let (mut next_with_reference, mut allele) = (0, 0);
    for probability in probabilities {
        if count == next_with_reference {
            *(if count == 0 { &mut no_alternate } else { &mut one_alternate }) += probability;
            allele += 1;
            next_with_reference += allele;
        }
        (count, total) = (count + 1, total + probability);
    }
    match count {
        _ if total == 0.0 || total.is_nan() => MISSING,
        _ if total > 1.1 => INVALID,
        _ if count == alleles => of_dosage(2.0 - 2.0 * no_alternate / total),
        _ if count == alleles * (alleles + 1) / 2 => of_dosage(2.0 - (2.0 * no_alternate + one_alternate) / total),
        _ => POLYPLOID,
    }
}

/// A call of any ploidy. A haploid one is homozygous.
#[inline(always)]
pub fn of_alleles(mut alleles: impl Iterator<Item = Allele>) -> Token {
    let first = alleles.next().unwrap_or(Allele::Unknown);
    let pair = [first, alleles.next().unwrap_or(first)];
    let token = of_pair(pair.map(|allele| allele == Allele::Unknown), pair.map(|allele| allele == Allele::Alternate));
    if token != MISSING && alleles.next().is_some() { POLYPLOID } else { token }
}

/// All bits that any token has.
#[inline(always)]
pub fn union(tokens: &[Token]) -> Token {
    tokens.iter().fold(0, |all, token| all | token)
}

/// Makes every token a two-bit code, and counts those that a rule made missing. Fails with the place of one that
/// is not a call.
#[inline(always)]
pub fn settle(tokens: &mut [Token], tally: &Tally) -> Result<(), usize> {
    if union(tokens) <= ZERO {
        return Ok(());
    }
    if tokens.iter().fold(0, |most, &token| token.max(most)) >= INVALID {
        return Err(tokens.iter().position(|&token| token >= INVALID).unwrap_or(0));
    }
    for (kind, rule) in [(UNCERTAIN, Rule::UncertainDosage), (HALF, Rule::HalfCall), (POLYPLOID, Rule::Polyploid)] {
        tally.add(rule, tokens.iter().map(|&token| u32::from(token == kind)).sum::<u32>() as usize);
    }
    tokens.iter_mut().for_each(|token| *token = if *token > ZERO { MISSING } else { *token });
    Ok(())
}

/// [`settle`]s one variant's tokens and packs them into `row`.
pub fn pack(tokens: &mut [Token], tally: &Tally, row: &mut [u8]) -> Result<(), usize> {
    dispatch!(simd::level(), _ => {
        settle(tokens, tally)?;
        // SAFETY: `Call` is a `u8` with the values 0 to 3, and `settle` leaves no others.
        pack_calls(unsafe { std::slice::from_raw_parts(tokens.as_ptr().cast::<Call>(), tokens.len()) }, row);
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dosage_within_a_tenth_of_a_whole_number_is_that_call() {
        let dosages = [0.1, 0.101, 0.5, 0.899, 0.9, 1.1, 1.101, 1.9, 2.0, 2.1, -0.05, -9.0, f32::NAN];
        let expected =
            [ZERO, UNCERTAIN, UNCERTAIN, UNCERTAIN, ONE, ONE, UNCERTAIN, TWO, TWO, INVALID, INVALID, MISSING, MISSING];
        assert_eq!(dosages.map(of_dosage), expected);
    }
}
