//! Genotypes written as text: numbers, `AG`, `A/G`, `0|1`, IUPAC's `R`, and the `H` of a cross.

use std::{collections::BTreeSet, sync::Mutex};

use genotypes::{CompactString, Variant};
use samples::{
    Result, Roster,
    error::{fail, quote},
    text::{compact, is_missing, parse_number},
};

use super::{
    dosage::{self, Threshold},
    rules::Rules,
    token::{self, HALF, INVALID, LETTERS, MISSING, ONE, TWO, Token, ZERO},
};

/// The alleles that need no look-up.
const FIXED: &[u8] = b"ACGT012B-";
/// The unordered pairs of this many alleles fill the tokens from [`LETTERS`] on.
const MOST_ALLELES: usize = 21;
/// The code of an allele that was not read.
const UNKNOWN: u8 = u8::MAX;
/// The single letters that stand for a heterozygote.
const HETEROZYGOTES: [&[u8; 3]; 7] = [b"RAG", b"YCT", b"SCG", b"WAT", b"KGT", b"MAC", b"HAB"];

/// Numbers the alleles of one variant, or of several, so that a call fits in a [`Token`].
#[derive(Debug, Default)]
pub struct Alphabet {
    others: Mutex<Vec<CompactString>>,
    /// In a `.ped` file every word but 0 is an allele.
    is_of_ped: bool,
}

/// A pair of letters that a variant has.
struct Spelt {
    token: Token,
    samples: usize,
    alleles: [CompactString; 2],
}

impl Spelt {
    fn copies(&self, allele: &str) -> usize {
        self.alleles.iter().filter(|own| *own == allele).count()
    }
}

/// A token that cannot be read beside a variant's others, and why.
type Misfit = (Token, String);

impl Alphabet {
    pub fn of_ped() -> Self {
        Self { is_of_ped: true, ..Self::default() }
    }

    /// Any cell of a genotype table. A dosage that is no whole number also goes to `on_dosage`.
    #[inline(always)]
    pub fn token(&self, cell: &[u8], threshold: Threshold, on_dosage: impl FnOnce(f32)) -> Token {
        match cell {
            &[digit @ b'0'..=b'2'] | &[digit @ b'0'..=b'2', b'.', b'0'] => token::of_copies(i64::from(digit - b'0')),
            b"NA" => MISSING,
            _ => self.letters(cell).unwrap_or_else(|number| {
                if dosage::is_between_calls(number, 0.0) {
                    on_dosage(number);
                }
                threshold.cell(number)
            }),
        }
    }

    /// The token of a cell, or else the number that it is.
    fn letters(&self, cell: &[u8]) -> Result<Token, f32> {
        let is_letter = |byte: &u8| b"ACGTIDBN-".contains(&byte.to_ascii_uppercase());
        let allele = |allele: &[u8]| match allele {
            b"." | b"?" | b"N" | b"n" => Some(UNKNOWN),
            [] => None,
            _ if allele.iter().all(is_letter) || matches!(allele, [b'0'..=b'9']) => self.code(allele),
            _ if allele.eq_ignore_ascii_case(b"ins") || allele.eq_ignore_ascii_case(b"del") => self.code(allele),
            _ => None,
        };
        let heterozygote = |letter: &u8| HETEROZYGOTES.iter().find(|code| code[0] == letter.to_ascii_uppercase());
        Ok(match cell {
            b"00" | b"0 0" | b"NC" | b"NoCall" | b"No Call" | b"---" | b"??" | b"None" => MISSING,
            [a, b] if is_letter(a) && is_letter(b) && !cell.eq_ignore_ascii_case(b"na") => {
                pair(allele(&[*a]), allele(&[*b]))
            }
            [a, b'0'] | [b'0', a] if is_letter(a) && *a != b'-' => HALF,
            [a] if is_letter(a) => pair(allele(cell), allele(cell)),
            [a] if let Some(code) = heterozygote(a) => pair(allele(&code[1..2]), allele(&code[2..])),
            _ => match str::from_utf8(cell) {
                Ok(text) if let Some(number) = parse_number(text) => return Err(number as f32),
                Ok(text) if is_missing(text) => MISSING,
                Ok(text) if let Some((a, b)) = text.split_once(['/', '|', ' ', ':', '_']) => {
                    pair(allele(a.as_bytes()), allele(b.as_bytes()))
                }
                _ => INVALID,
            },
        })
    }

    /// Two columns of a `.ped` file.
    #[inline]
    pub fn ped_token(&self, alleles: [&[u8]; 2]) -> Token {
        let [a, b] =
            alleles.map(|allele| if matches!(allele, b"0" | b".") { Some(UNKNOWN) } else { self.code(allele) });
        pair(a, b)
    }

    #[inline]
    fn code(&self, allele: &[u8]) -> Option<u8> {
        if let Some(code) = FIXED.iter().position(|&fixed| [fixed] == allele) {
            return Some(code as u8);
        }
        let mut others = self.others.lock().expect("no holder panics");
        let allele = compact(allele);
        let known = others.iter().position(|other| *other == allele);
        let code = Some(FIXED.len() + known.unwrap_or(others.len())).filter(|&code| code < MOST_ALLELES)?;
        others.extend(known.is_none().then_some(allele));
        Some(code as u8)
    }

    fn name(&self, code: usize) -> CompactString {
        let other = || self.others.lock().expect("no holder panics")[code - FIXED.len()].clone();
        FIXED.get(code..=code).map_or_else(other, compact)
    }

    /// [`Rules::pack`], for tokens that may be letters but are not [`INVALID`].
    pub fn pack(
        &self,
        tokens: &mut [Token],
        variant: &mut Variant,
        rules: &Rules,
        roster: &Roster,
        row: &mut [u8],
    ) -> Result<()> {
        if token::union(tokens) >= LETTERS {
            match self.meanings(tokens, variant) {
                Ok(meanings) => tokens.iter_mut().for_each(|token| *token = meanings[usize::from(*token)]),
                Err((misfit, cause)) => {
                    let sample = roster.describe(tokens.iter().position(|&token| token == misfit).unwrap_or(0));
                    let place = variant.pos.filter(|_| variant.id.is_empty()).map(|pos| format!("at {pos}"));
                    fail!(&roster.path, "variant {}, {sample}: {cause}", place.unwrap_or(quote(&variant.id)))
                }
            }
        }
        rules.pack(tokens, row).expect("each token is a call");
        Ok(())
    }

    /// What each token means in this variant. All alleles but REF, or without one the commonest, are counted.
    fn meanings(&self, tokens: &[Token], variant: &mut Variant) -> Result<[Token; 256], Misfit> {
        let mut counts = [0; 256];
        tokens.iter().for_each(|&token| counts[usize::from(token)] += 1);
        let codes = (0..MOST_ALLELES).flat_map(|high| (0..=high).map(move |low| [low, high]));
        let seen = codes.zip(LETTERS..).filter(|&(_, token)| counts[usize::from(token)] > 0);
        let spelt = |(codes, token): ([usize; 2], Token)| Spelt {
            token,
            samples: counts[usize::from(token)],
            alleles: codes.map(|code| self.name(code)),
        };
        let mut calls: Vec<Spelt> = seen.map(spelt).collect();
        let numbers = [ONE, TWO, token::UNCERTAIN, token::HALFWAY];
        let number = numbers.into_iter().find(|&token| counts[usize::from(token)] > 0);
        let mut meanings: [Token; 256] = std::array::from_fn(|token| token as Token);
        for unknown in self.unknown_alleles(&calls, variant, number.is_some())? {
            for call in calls.extract_if(.., |call| call.copies(unknown) > 0) {
                meanings[usize::from(call.token)] = if call.copies(unknown) == 2 { MISSING } else { HALF };
            }
        }
        settle_case(&mut calls)?;
        let alleles = alleles_of(&calls);
        if let Some(b) = calls.iter().find(|call| call.copies("B") > 0 && !self.is_of_ped)
            && let Some(other) = alleles.iter().find(|allele| !["A", "B", "b"].contains(allele))
        {
            return Err((b.token, format!("B or H stands beside {}; a cross has only A, H, B and NA", quote(other))));
        }
        let copies = |allele: &str| calls.iter().map(|call| call.samples * call.copies(allele)).sum::<usize>();
        let rank = |allele: &&str| (*allele != "0", variant.other_allele.as_deref() != Some(allele), !copies(allele));
        let Some(reference) = alleles.iter().copied().min_by_key(rank) else { return Ok(meanings) };
        // Among VCF's 0/1, a lone 0 or 1 is a haploid call. Among letters, 0 is missing and no other number is a call.
        if reference == "0" {
            meanings[usize::from(ONE)] = TWO;
        } else if let Some(number) = number {
            return Err((number, "a number stands among letters; use one kind".to_owned()));
        } else {
            meanings[usize::from(ZERO)] = MISSING;
        }
        for call in &calls {
            meanings[usize::from(call.token)] = token::of_copies(2 - call.copies(reference) as i64);
        }
        if variant.other_allele.is_none() || !alleles.iter().all(|allele| is_index(allele)) {
            let mut others: Vec<&str> = alleles.iter().copied().filter(|&allele| allele != reference).collect();
            others.sort_by_key(|allele| std::cmp::Reverse(copies(allele)));
            let named = [variant.allele.take(), variant.other_allele.replace(reference.into())];
            let unseen = named.into_iter().flatten().find(|name| name != reference);
            variant.allele = if others.is_empty() { unseen } else { Some(others.join(",").into()) };
        }
        Ok(meanings)
    }

    /// Which of 0 and a dash stand for an allele that was not read.
    fn unknown_alleles(&self, calls: &[Spelt], variant: &Variant, has_numbers: bool) -> Result<Vec<&str>, Misfit> {
        let mut named = [&variant.allele, &variant.other_allele].into_iter().flatten();
        let has_deletion =
            self.is_of_ped || (!has_numbers && named.any(|names| names.split(',').any(|name| name == "-")));
        if let Some(call) = calls.iter().find(|call| call.copies("-") == 1 && !has_deletion) {
            let cause = "could hold a deletion or an unknown allele; write D for the one and N for the other";
            return Err((call.token, format!("{} {cause}", quote(call.alleles.join("/")))));
        }
        // Beside letters, or beside only 1/2, 0/0 is PLINK's missing call and not VCF's REF.
        let alleles = alleles_of(calls);
        let has_letters = alleles.iter().any(|&allele| allele != "-" && !is_index(allele));
        let is_plink = alleles.iter().filter(|allele| is_index(allele)).count() > 2
            && calls.iter().all(|call| call.copies("0") != 1);
        Ok([(!has_deletion).then_some("-"), (has_letters || is_plink).then_some("0")].into_iter().flatten().collect())
    }
}

fn is_index(allele: &str) -> bool {
    allele.bytes().all(|byte| byte.is_ascii_digit())
}

fn alleles_of(calls: &[Spelt]) -> BTreeSet<&str> {
    calls.iter().flat_map(|call| &call.alleles).map(CompactString::as_str).collect()
}

/// Letter case tells alleles apart only where nothing else does, as in `Aa`.
fn settle_case(calls: &mut [Spelt]) -> Result<(), Misfit> {
    let alleles = Vec::from_iter(alleles_of(calls));
    if !matches!(alleles[..], [a, b] if a.eq_ignore_ascii_case(b)) {
        calls.iter_mut().flat_map(|call| &mut call.alleles).for_each(|allele| *allele = allele.to_ascii_uppercase());
    } else if calls.iter().all(|call| call.alleles[0] == call.alleles[1]) {
        let cause = "may be two alleles or one; give each allele a letter of its own";
        return Err((calls[1].token, format!("{} and {} {cause}", quote(alleles[0]), quote(alleles[1]))));
    }
    Ok(())
}

/// `None` is no allele at all.
#[inline]
fn pair(a: Option<u8>, b: Option<u8>) -> Token {
    match a.zip(b).map(|(a, b)| (a.min(b), a.max(b))) {
        Some((UNKNOWN, UNKNOWN)) => MISSING,
        Some((_, UNKNOWN)) => HALF,
        Some((low, high)) => LETTERS + low + (u16::from(high) * u16::from(high + 1) / 2) as u8,
        None => INVALID,
    }
}
