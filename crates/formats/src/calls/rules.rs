//! The rules that turn tokens into calls, and how often each applied.

use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use fearless_simd::dispatch;
use genotypes::{Call, pack_calls};
use runtime::simd;
use samples::{Result, error::fail};

use super::{
    dosage::{self, Moments, Threshold},
    token::{HALF, HALFWAY, INVALID, MINUS_ONE, MISSING, POLYPLOID, TWO, Token, UNCERTAIN, ZERO},
};

/// A rule that changed what a file says.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    HalfCall,
    UncertainDosage,
    Polyploid,
    Multiallelic,
    Unnamed,
    Repeated,
}

const MEANINGS: [&str; 6] = [
    "half-calls read as missing",
    "dosages further from a call than --hard-call-threshold, read as missing",
    "calls of more than two alleles, read as missing",
    "multiallelic variants, with their ALT alleles pooled",
    "variants without an ID, named by their place",
    "variants that an earlier file has too",
];

/// Codings that have no 2: the token that shows each, and what to say of it.
const OTHER_CODINGS: [(Token, &str); 2] = [
    (MINUS_ONE, "-1, 0 and 1; add 1 to each, or write NA if -1 means missing"),
    (HALFWAY, "0, 0.5 and 1; double each"),
];

/// How many rows or columns of a table hold a 2, the token of another coding, or both.
#[derive(Debug, Default)]
struct Evidence {
    two: AtomicUsize,
    other: AtomicUsize,
    both: AtomicUsize,
}

#[derive(Debug, Default)]
pub struct Rules {
    pub threshold: Threshold,
    counts: [AtomicUsize; MEANINGS.len()],
    codings: [Evidence; OTHER_CODINGS.len()],
}

impl Rules {
    pub fn new(threshold: Threshold) -> Self {
        Self { threshold, ..Self::default() }
    }

    pub fn count(&self, rule: Rule, count: usize) {
        if count > 0 {
            self.counts[rule as usize].fetch_add(count, Relaxed);
        }
    }

    /// Keeps the counts of the widest pass, so that reading twice does not count twice.
    pub fn keep_most(&self, other: &Self) {
        for (mine, theirs) in self.counts.iter().zip(&other.counts) {
            mine.fetch_max(theirs.load(Relaxed), Relaxed);
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let counts = self.counts.iter().map(|count| count.load(Relaxed));
        counts.zip(MEANINGS).filter(|(count, _)| *count > 0).map(|(count, meaning)| format!("{meaning}: {count}"))
    }

    /// After the whole of a file: fails if it has -1 or 0.5 more often than 2, and never beside one.
    pub fn check_coding(&self, path: &Path) -> Result<()> {
        for (Evidence { two, other, both }, (_, coding)) in self.codings.iter().zip(OTHER_CODINGS) {
            let [two, other, both] = [two, other, both].map(|count| count.swap(0, Relaxed));
            if both == 0 && other > two {
                fail!(path, "the calls are {coding}");
            }
        }
        Ok(())
    }

    /// Calls every sample from its dosage. Returns the INFO score, unless all dosages are whole.
    pub fn call(&self, dosages: &[f32], tokens: &mut Vec<Token>) -> Option<f32> {
        tokens.resize(dosages.len(), MISSING);
        let threshold = self.threshold;
        dispatch!(simd::level(), _ => {
            tokens.iter_mut().zip(dosages).for_each(|(token, &dosage)| *token = threshold.call(dosage));
            info(dosages)
        })
    }

    /// [`Self::call`], for a file that stores calls beside its dosages. Those stand. One that is missing takes its
    /// dosage if that is uncertain enough to be the cause, and otherwise was masked on purpose.
    pub fn complete(&self, dosages: &mut [f32], tokens: &mut [Token]) -> Option<f32> {
        let threshold = self.threshold;
        dispatch!(simd::level(), _ => {
            for (token, dosage) in tokens.iter_mut().zip(&mut *dosages) {
                let takes_dosage = (*token == MISSING) & dosage::is_between_calls(*dosage, 0.1);
                *dosage = if dosage::is_dosage(*dosage) { *dosage } else { dosage::copies(*token) };
                *token = if takes_dosage { threshold.call(*dosage) } else { *token };
            }
            info(dosages)
        })
    }

    /// Makes every token a two-bit code. Fails with the place of one that is not a call.
    #[inline(always)]
    pub fn settle(&self, tokens: &mut [Token]) -> Result<(), usize> {
        let has_two = tokens.iter().fold(ZERO, |least, &token| token.min(least)) == TWO;
        let most = tokens.iter().fold(0, |most, &token| token.max(most));
        if most >= INVALID {
            return Err(tokens.iter().position(|&token| token >= INVALID).unwrap_or(0));
        }
        let count = |kind: Token| match kind <= most {
            true => tokens.iter().map(|&token| u32::from(token == kind)).sum::<u32>() as usize,
            false => 0,
        };
        for (evidence, (token, _)) in self.codings.iter().zip(OTHER_CODINGS) {
            match (has_two, count(token) > 0) {
                (true, true) => evidence.both.fetch_add(1, Relaxed),
                (true, false) => evidence.two.fetch_add(1, Relaxed),
                (false, true) => evidence.other.fetch_add(1, Relaxed),
                (false, false) => 0,
            };
        }
        if most > ZERO {
            let halfway = self.threshold.call(0.5);
            self.count(Rule::UncertainDosage, count(UNCERTAIN) + if halfway == UNCERTAIN { count(HALFWAY) } else { 0 });
            self.count(Rule::HalfCall, count(HALF));
            self.count(Rule::Polyploid, count(POLYPLOID));
            for token in tokens {
                let settled = if *token == HALFWAY { halfway } else { *token };
                *token = if settled > ZERO { MISSING } else { settled };
            }
        }
        Ok(())
    }

    /// [`Self::settle`]s one variant's tokens and packs them into `row`.
    pub fn pack(&self, tokens: &mut [Token], row: &mut [u8]) -> Result<(), usize> {
        dispatch!(simd::level(), _ => {
            self.settle(tokens)?;
            // SAFETY: `Call` is a `u8` with the values 0 to 3, and `settle` leaves no others.
            pack_calls(unsafe { std::slice::from_raw_parts(tokens.as_ptr().cast::<Call>(), tokens.len()) }, row);
            Ok(())
        })
    }
}

#[inline(always)]
fn info(dosages: &[f32]) -> Option<f32> {
    if dosage::has_fractions(dosages) { Some(Moments::of(dosages.iter().copied()).info()) } else { None }
}
