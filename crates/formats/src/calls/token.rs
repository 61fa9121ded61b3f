//! A call as one byte, before it is packed: a two-bit code, the reason why it is missing, or a pair of letters.

use genotypes::Call;

pub type Token = u8;

pub const TWO: Token = Call::Two as u8;
pub const MISSING: Token = Call::Missing as u8;
pub const ONE: Token = Call::One as u8;
pub const ZERO: Token = Call::Zero as u8;
pub const UNCERTAIN: Token = 4;
pub const HALF: Token = 5;
pub const POLYPLOID: Token = 6;
/// Missing, as Glow and sgkit write it, unless the table is coded -1/0/1.
pub const MINUS_ONE: Token = 7;
/// The dosage 0.5, unless the table is coded 0/0.5/1.
pub const HALFWAY: Token = 8;
/// Not a genotype.
pub const INVALID: Token = 15;
/// Tokens from here on are pairs of letters.
pub const LETTERS: Token = 16;

/// What to say of an [`INVALID`] value.
pub const EXPECTED: &str = "is not a genotype; write 0, 1, 2, a dosage between them, letters such as AG, or NA, \
                            or leave the column out with --ignore-columns";

/// Copies of the counted allele. -9 is missing to PLINK.
#[inline(always)]
pub fn of_copies(copies: i64) -> Token {
    let token = if copies == -9 { MISSING } else { INVALID };
    let token = if copies == -1 { MINUS_ONE } else { token };
    let token = if copies == 0 { ZERO } else { token };
    let token = if copies == 1 { ONE } else { token };
    if copies == 2 { TWO } else { token }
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

#[inline(always)]
pub fn first_invalid(tokens: &[Token]) -> Option<usize> {
    memchr::memchr(INVALID, tokens)
}
