//! Telling the columns of genotypes from the covariates and annotations among them.

use std::collections::BTreeSet;

use foldhash::HashMap;
use genotypes::CompactString;
use rayon::prelude::*;
use samples::{
    FEW_VALUES, Result,
    error::{fail, quote, some_of},
};

use super::header::Header;
use crate::{
    calls::{Alphabet, Threshold, token},
    reader::in_order,
};

/// How many values of a doubtful column are looked at.
pub const PROBED_ROWS: usize = 1000;

/// Gives the first values of a column as text.
pub trait Probe: Fn(usize) -> Result<Vec<CompactString>> + Sync {}
impl<F: Fn(usize) -> Result<Vec<CompactString>> + Sync> Probe for F {}

/// Such as `rs123`, `snp7` or `chr1:12345`.
pub fn is_variant_name(name: &str) -> bool {
    let stem = stem(name).trim_end_matches(['_', '-', '.']);
    let is_usual =
        ["rs", "snp", "chr", "var", "variant", "kgp", "exm", "ax"].iter().any(|s| stem.eq_ignore_ascii_case(s));
    let is_place = name.split_once(':').is_some_and(|(_, rest)| rest.contains(|c: char| c.is_ascii_digit()));
    stem.len() < name.len() && (is_usual || is_place)
}

/// The name up to its first digit.
pub fn stem(name: &str) -> &str {
    &name[..name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len())]
}

enum Kind {
    Genotypes,
    /// Many different values, most of which are no calls: a measurement, an ID or a remark.
    Other,
    /// With the reason why the user must decide.
    Doubtful(String),
}

/// The candidate columns of a table, sorted by [`Kind`].
#[derive(Default)]
pub struct Sorted {
    pub genotypes: Vec<usize>,
    doubtful: Vec<(usize, String)>,
}

impl Header<'_> {
    /// A column named like most others is taken on trust, and a wrong value in it is an error when it is read.
    pub fn sort_columns(&self, candidates: &[usize], are_variants: bool, probe: &impl Probe) -> Result<Sorted> {
        let numbered = |at: usize| Some(stem(&self.names[at])).filter(|stem| stem.len() < self.names[at].len());
        let mut stems = HashMap::default();
        candidates.iter().filter_map(|&at| numbered(at)).for_each(|stem| *stems.entry(stem).or_insert(0) += 1);
        let usual = candidates.iter().filter(|&&at| is_variant_name(&self.names[at])).count();
        let most_are_numbered = usual > 0 || 2 * stems.values().sum::<usize>() > candidates.len();
        let spread = candidates.iter().step_by(candidates.len() / 15 + 1).map(|&at| Ok(Seen::of(&probe(at)?)));
        let spread = spread.collect::<Result<Vec<_>>>()?;
        let among_letters = 2 * spread.iter().filter(|seen| seen.has_letters).count() > spread.len();
        if among_letters && !spread.iter().any(|seen| seen.has_pairs) {
            self.refuse_alleles_apart(candidates)?;
        }
        let kind = |at: usize| -> Result<Kind> {
            let name = &self.names[at];
            let namesakes = numbered(at).map_or(0, |stem| stems[stem]);
            if (are_variants && is_variant_name(name)) || 2 * namesakes > candidates.len() {
                return Ok(Kind::Genotypes);
            }
            let seen = Seen::of(&probe(at)?);
            let digits = name.bytes().filter(u8::is_ascii_digit).count();
            let is_word = most_are_numbered && digits < 3 && (2 * usual > candidates.len() || namesakes < 2);
            let is_prose = digits == 0 && name.contains(char::is_lowercase);
            let stands_out = (is_word && !seen.has_pairs && (is_prose || seen.calls.len() != 3))
                || (among_letters && !seen.has_letters);
            let may_be_covariate = are_variants && stands_out && !self.options.ignores_no_other_column();
            Ok(match (seen.others.first(), seen.calls.last()) {
                _ if seen.others.len() > FEW_VALUES && seen.are_most_other => Kind::Other,
                (Some(value), _) => Kind::Doubtful(format!(
                    "has {}, which is not a genotype; write NA for an absent call, or",
                    quote(value)
                )),
                (None, Some(value)) if may_be_covariate => Kind::Doubtful(format!(
                    "has values such as {} and may be a variant or a covariate; \
                     add none to --ignore-columns if it is a variant, or",
                    quote(value)
                )),
                _ => Kind::Genotypes,
            })
        };
        let mut sorted = Sorted::default();
        for (&at, kind) in candidates.iter().zip(in_order(candidates.par_iter().map(|&at| kind(at)))?) {
            match kind {
                Kind::Genotypes => sorted.genotypes.push(at),
                Kind::Doubtful(reason) => sorted.doubtful.push((at, reason)),
                Kind::Other => {}
            }
        }
        Ok(sorted)
    }

    /// The columns of genotypes, unless any but `ids` is in doubt.
    pub fn settle_columns(&self, Sorted { genotypes, mut doubtful }: Sorted, ids: Option<usize>) -> Result<Vec<usize>> {
        doubtful.retain(|(at, _)| Some(*at) != ids);
        let names: Vec<&str> = doubtful.iter().take(50).map(|(at, _)| self.names[*at].as_str()).collect();
        match doubtful.first() {
            Some((_, reason)) if !genotypes.is_empty() || doubtful.len() < 3 => fail!(
                self.path,
                "column {} {reason} leave out what holds no genotypes, as with --ignore-columns {}",
                quote(names[0]),
                names.join(",").escape_debug()
            ),
            first if genotypes.is_empty() => fail!(
                self.path,
                "none of the columns {} holds only genotypes, which are 0, 1, 2 or letters such as AG: {} \
                 say what a row is with --layout",
                some_of(&self.names),
                first.map_or("check the file, or".to_owned(), |(_, reason)| format!("{} {reason}", quote(names[0])))
            ),
            _ => Ok(genotypes),
        }
    }

    /// A column for each allele would pass for twice as many variants, all homozygous.
    fn refuse_alleles_apart(&self, columns: &[usize]) -> Result<()> {
        const ENDINGS: [[&str; 2]; 8] =
            [["", ""], ["", ".1"], [".1", ".2"], ["_1", "_2"], ["A1", "A2"], ["a1", "a2"], ["a", "b"], ["A", "B"]];
        let are_alleles = |pair: &&[usize]| {
            let stem = |at: usize, ending| self.names[pair[at]].strip_suffix(ending);
            ENDINGS.iter().any(|&[first, second]| stem(0, first).is_some() && stem(0, first) == stem(1, second))
        };
        if 3 * columns.windows(2).filter(are_alleles).count() > columns.len() {
            fail!(self.path, "each allele has a column of its own; join each pair, as in AG, or save a PLINK ped file");
        }
        Ok(())
    }
}

/// The different values that a column starts with, less those that are missing.
#[derive(Default)]
struct Seen {
    calls: BTreeSet<CompactString>,
    others: BTreeSet<CompactString>,
    are_most_other: bool,
    has_letters: bool,
    /// Whether a call is written with two letters.
    has_pairs: bool,
}

impl Seen {
    fn of(cells: &[CompactString]) -> Self {
        let alphabet = Alphabet::default();
        let mut seen = Self::default();
        let mut lead_of_others = 0;
        for cell in cells.iter().filter(|cell| !cell.trim_matches('-').is_empty()) {
            let token = alphabet.token(cell.as_bytes(), Threshold::default(), drop);
            if token != token::MISSING {
                lead_of_others += if token == token::INVALID { 1 } else { -1 };
                if token == token::INVALID { &mut seen.others } else { &mut seen.calls }.insert(cell.clone());
                seen.has_letters |= token >= token::LETTERS;
                seen.has_pairs |= token >= token::LETTERS && cell.len() > 1;
            }
        }
        Self { are_most_other: lead_of_others > 0, ..seen }
    }
}
