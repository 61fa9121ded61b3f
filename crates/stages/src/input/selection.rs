//! Which variants may take part at all: `--extract`, `--exclude`, `--chr`, `--min-info`, and the rule for sex chromosomes.

use std::{
    ops::RangeInclusive,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use genotypes::{CompactString, Member, Variant};
use tables::Reason;

use super::{Input, Listed, options::HUMAN_AUTOSOMES};
use crate::{Error, Result};

/// A chromosome, however it is spelt: `chr1` is `1`, and in humans `23`, `0X` and `NC_000023.11` are `X`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Chromosome {
    Numbered(u32),
    Named(CompactString),
}

impl Chromosome {
    pub fn new(name: &str, autosomes: u32) -> Self {
        let name =
            name.split_at_checked(3).filter(|(start, _)| start.eq_ignore_ascii_case("chr")).map_or(name, |n| n.1);
        match name.parse::<u32>() {
            Err(_) if let Some(number) = human_accession(name) => Self::new(number, HUMAN_AUTOSOMES),
            Err(_) if name.eq_ignore_ascii_case("0X") || name.eq_ignore_ascii_case("0Y") => Self::new(&name[1..], 0),
            // PLINK numbers these four after the autosomes.
            Ok(number) => match ["X", "Y", "XY", "MT"].get(number.wrapping_sub(autosomes).wrapping_sub(1) as usize) {
                Some(&name) => Self::Named(name.into()),
                None => Self::Numbered(number),
            },
            Err(_) if name.eq_ignore_ascii_case("M") => Self::Named("MT".into()),
            Err(_) => Self::Named(CompactString::new(name).to_ascii_uppercase()),
        }
    }

    /// With every number taken for an autosome.
    fn as_spelt(name: &str) -> Self {
        Self::new(name, u32::MAX / 2)
    }

    /// One sex has a single copy of these, or none, so a genotype there tells the sample's sex.
    fn tells_sex(&self) -> bool {
        matches!(self, Self::Named(name) if ["X", "Y", "Z", "W"].contains(&name.as_str()))
    }
}

/// PLINK's number for a RefSeq accession of a human chromosome.
fn human_accession(name: &str) -> Option<&str> {
    match name.strip_prefix("NC_")?.split('.').next()? {
        "012920" | "001807" => Some("26"),
        number => Some(number).filter(|number| number.parse::<u32>().is_ok_and(|number| (1..=24).contains(&number))),
    }
}

fn is_numbered_past(variant: &Variant, last: u32) -> bool {
    matches!(variant.chrom.as_deref().map(Chromosome::as_spelt), Some(Chromosome::Numbered(number)) if number > last)
}

/// Only the first store writes, so that threads do not fight over the flag.
fn raise(flag: &AtomicBool, condition: bool) {
    if condition && !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}

/// The chromosomes of `--chr`.
#[derive(Debug, Default)]
struct Chromosomes {
    named: Vec<Chromosome>,
    ranges: Vec<RangeInclusive<u32>>,
    met: AtomicBool,
}

impl Chromosomes {
    fn parse(items: &[String], autosomes: u32) -> Result<Self> {
        let number = |text: &str| match Chromosome::as_spelt(text) {
            Chromosome::Numbered(number) => Some(number),
            Chromosome::Named(_) => None,
        };
        let mut chromosomes = Self::default();
        for item in items.iter().map(|item| item.trim()) {
            match item.split_once('-').and_then(|(first, last)| Some(number(first)?..=number(last)?)) {
                Some(range) if range.is_empty() => return Err(Error::usage(format!("--chr {item} runs backwards"))),
                Some(range) => {
                    let coded = (autosomes + 1..=autosomes + 4).filter(|code| range.contains(code));
                    chromosomes.named.extend(coded.map(|code| Chromosome::new(&code.to_string(), autosomes)));
                    chromosomes.ranges.push(range);
                }
                None => chromosomes.named.push(Chromosome::new(item, autosomes)),
            }
        }
        Ok(chromosomes)
    }

    fn contains(&self, chromosome: &Chromosome) -> bool {
        let in_range = matches!(chromosome, Chromosome::Numbered(n) if self.ranges.iter().any(|r| r.contains(n)));
        let contained = in_range || self.named.contains(chromosome);
        raise(&self.met, contained);
        contained
    }
}

/// The rules that every stage applies to variants, with or without a filter.
#[derive(Debug)]
pub struct Selection {
    extract: Option<Listed>,
    exclude: Option<Listed>,
    chromosomes: Option<Chromosomes>,
    autosomes: u32,
    /// Whether a chromosome number past PLINK's last for humans was met, and whether one past 22 was judged.
    met_past_26: AtomicBool,
    judged_past_22: AtomicBool,
    one_sex: bool,
    min_info: Option<f64>,
    met_info: AtomicBool,
}

impl Default for Selection {
    fn default() -> Self {
        Self::new(&Input::default()).expect("no option is given")
    }
}

impl Selection {
    pub(crate) fn new(input: &Input) -> Result<Self> {
        let declared = (input.autosomes == HUMAN_AUTOSOMES).then(|| formats::declared_autosomes(&input.genotypes));
        let autosomes = declared.flatten().unwrap_or(input.autosomes);
        Ok(Self {
            extract: input.extract.as_deref().map(|path| Listed::read(input.lent.named(path))).transpose()?,
            exclude: input.exclude.as_deref().map(|path| Listed::read(input.lent.named(path))).transpose()?,
            chromosomes: (!input.chr.is_empty()).then(|| Chromosomes::parse(&input.chr, autosomes)).transpose()?,
            autosomes,
            met_past_26: AtomicBool::new(false),
            judged_past_22: AtomicBool::new(false),
            one_sex: input.sex.is_some(),
            min_info: input.min_info,
            met_info: AtomicBool::new(false),
        })
    }

    /// The number of autosomes in force.
    pub fn autosomes(&self) -> u32 {
        self.autosomes
    }

    /// Whether the variant lies on a sex chromosome.
    pub fn tells_sex(&self, variant: &Variant) -> bool {
        raise(&self.judged_past_22, is_numbered_past(variant, 22));
        self.chromosome(variant).is_some_and(|chromosome| chromosome.tells_sex())
    }

    /// Whether `--min-info` leaves the variant out. One without an INFO score was not imputed, and stays.
    pub fn is_poorly_imputed(&self, variant: &Variant) -> bool {
        // In `f32`, so that a score of 0.7 reaches a limit of 0.7.
        self.min_info.zip(variant.info).is_some_and(|(least, info)| info < least as f32)
    }

    /// Whether `--extract`, `--exclude` and `--chr` leave the variant in.
    pub fn chooses(&self, variant: &Variant) -> bool {
        raise(&self.met_past_26, is_numbered_past(variant, 26));
        raise(&self.met_info, variant.info.is_some());
        // Each rule sees every variant, to know which of its entries match none.
        let extracted = self.extract.as_ref().is_none_or(|ids| ids.contains(&variant.id));
        let excluded = self.exclude.as_ref().is_some_and(|ids| ids.contains(&variant.id));
        let on_chosen = |chosen: &Chromosomes| self.chromosome(variant).is_some_and(|c| chosen.contains(&c));
        self.chromosomes.as_ref().is_none_or(on_chosen) && extracted && !excluded
    }

    /// After a pass over every variant: notes on listed IDs that were not met. Fails if an option chose nothing,
    /// or if the chromosomes were taken for human and are not.
    pub(crate) fn review(&self) -> Result<Vec<String>> {
        self.extract.iter().try_for_each(Listed::check_some_met)?;
        if self.chromosomes.as_ref().is_some_and(|chosen| !chosen.met.load(Relaxed)) {
            return Err(Error::input("no variant is on a chromosome that --chr names; check the genotypes' own names"));
        }
        if self.autosomes == HUMAN_AUTOSOMES && self.met_past_26.load(Relaxed) && self.judged_past_22.load(Relaxed) {
            return Err(Error::input(
                "the genotypes have chromosome numbers past 26, so 23 and 24 may not be X and Y; \
                 give the species' number of autosomes with --autosomes, or --chr 1-22 for humans",
            ));
        }
        let lacks_info = self.min_info.is_some() && !self.met_info.load(Relaxed);
        let no_info =
            lacks_info.then(|| "--min-info left out nothing: no variant has an INFO score or dosages".to_owned());
        Ok(self.extract.iter().chain(&self.exclude).filter_map(Listed::note).chain(no_info).collect())
    }

    fn chromosome(&self, variant: &Variant) -> Option<Chromosome> {
        variant.chrom.as_ref().map(|name| Chromosome::new(name, self.autosomes))
    }

    /// Why the variant can be in no search, if it cannot.
    pub fn reason(&self, member: &Member) -> Option<Reason> {
        if !self.chooses(&member.variant) {
            Some(Reason::Excluded)
        } else if !self.one_sex && self.tells_sex(&member.variant) {
            Some(Reason::SexChromosome)
        } else if member.counts.called() == 0 {
            Some(Reason::AllMissing)
        } else if !member.counts.is_polymorphic() {
            Some(Reason::Monomorphic)
        } else {
            self.is_poorly_imputed(&member.variant).then_some(Reason::MinInfo)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chromosomes_match_however_they_are_spelt() {
        let chosen = Chromosomes::parse(&["chr2-4", "x", "26", "HLA-A"].map(String::from), 22).unwrap();
        let holds = |name: &str| chosen.contains(&Chromosome::new(name, 22));
        assert!(
            [
                "2",
                "chr3",
                "Chr04",
                "NC_000002.12",
                "23",
                "0X",
                "NC_000023.10",
                "NC_012920.1",
                "chrX",
                "chrM",
                "MT",
                "HLA-A"
            ]
            .into_iter()
            .all(holds)
        );
        assert!(!["1", "5", "Y", "chr", "", "XY", "NC_000026.1"].into_iter().any(holds));
    }

    #[test]
    fn only_a_score_below_the_limit_is_poor() {
        let selection = Selection::new(&Input { min_info: Some(0.7), ..Input::default() }).unwrap();
        let is_poor = |info| selection.is_poorly_imputed(&Variant { info, ..Variant::default() });
        assert_eq!([Some(0.69), Some(0.7), None].map(is_poor), [true, false, false]);
    }

    #[test]
    fn chromosome_23_is_an_autosome_in_cattle() {
        let tells = |name, autosomes| Chromosome::new(name, autosomes).tells_sex();
        assert_eq!([tells("23", 22), tells("25", 22), tells("23", 29), tells("30", 29)], [true, false, false, true]);
    }
}
