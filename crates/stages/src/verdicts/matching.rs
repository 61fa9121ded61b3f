//! Finds a list's variants among this cohort's, and compares their alleles.

use foldhash::HashMap;
use genotypes::{Member, Variant};

use super::list::List;
use crate::input::Chromosome;

/// How a listed variant's alleles compare with those of one of the cohort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alleles {
    Same,
    Swapped,
    Different,
    /// Neither side has any.
    Unnamed,
    /// One side has none, or codes them as A and B or by numbers.
    Unknown,
}

/// The cohort's variant for a listed one.
pub type Match<'a> = (&'a Member, Alleles);

/// Whether the cohort counts the allele that the member's file does not, and no allele name could tell a reader so.
pub fn is_recoded_without_alleles(member: &Member) -> bool {
    member.flipped && !has_alleles(&member.variant)
}

fn has_alleles(variant: &Variant) -> bool {
    variant.allele.is_some() || variant.other_allele.is_some()
}

/// The cohort's variants that share an ID or a position with a listed one.
pub struct Index<'a> {
    by_id: HashMap<&'a str, Vec<&'a Member>>,
    by_position: HashMap<i64, Vec<&'a Member>>,
    autosomes: u32,
}

impl<'a> Index<'a> {
    pub fn new(list: &'a List, members: impl Iterator<Item = &'a Member>, autosomes: u32) -> Self {
        let listed = list.rows.iter().flat_map(|row| &row.members);
        let mut index = Self {
            by_id: listed.clone().map(|variant| (variant.id.as_str(), Vec::new())).collect(),
            by_position: listed.filter_map(|variant| Some((variant.pos.filter(|&pos| pos > 0)?, Vec::new()))).collect(),
            autosomes,
        };
        for member in members {
            let at_position = member.variant.pos.and_then(|pos| index.by_position.get_mut(&pos));
            let with_id = index.by_id.get_mut(member.variant.id.as_str());
            with_id.into_iter().chain(at_position).for_each(|found| found.push(member));
        }
        index
    }

    /// By ID, unless the alleles contradict it; and else by position and alleles.
    pub fn find(&self, listed: &Variant) -> Result<Match<'a>, &'static str> {
        let compared = |&member: &&'a Member| (member, compare(listed, &member.variant));
        let chromosome = |variant: &Variant| variant.chrom.as_ref().map(|name| Chromosome::new(name, self.autosomes));
        let with_id = &self.by_id[listed.id.as_str()];
        let at_position = listed.pos.and_then(|pos| self.by_position.get(&pos)).into_iter().flatten();
        let at_position: Vec<_> = at_position
            .filter(|member| listed.chrom.is_some() && chromosome(&member.variant) == chromosome(listed))
            .collect();
        let by_id = with_id.iter().map(compared).find(|found| found.1 != Alleles::Different);
        let by_position = || {
            at_position.iter().copied().map(compared).find(|found| matches!(found.1, Alleles::Same | Alleles::Swapped))
        };
        let cause = if with_id.is_empty() && at_position.is_empty() { "is absent" } else { "has other alleles here" };
        by_id.or_else(by_position).ok_or(cause)
    }
}

/// Alleles that match only on the other strand count too. A/T and C/G variants are taken to be on the same strand.
fn compare(listed: &Variant, ours: &Variant) -> Alleles {
    if !has_alleles(listed) && !has_alleles(ours) {
        return Alleles::Unnamed;
    }
    let alleles = |variant: &Variant| {
        Some([variant.allele.as_ref()?, variant.other_allele.as_ref()?].map(|a| a.as_str().to_ascii_uppercase()))
    };
    let (Some(theirs), Some(ours)) = (alleles(listed), alleles(ours)) else { return Alleles::Unknown };
    let complement = |allele: &String| {
        allele.chars().rev().map(|base| "ACGT".find(base).map(|at| char::from(b"TGCA"[at]))).collect::<Option<String>>()
    };
    let other_strand = |[first, second]: &[String; 2]| Some([complement(first)?, complement(second)?]);
    for [first, second] in [Some(theirs.clone()), other_strand(&theirs)].into_iter().flatten() {
        if first == ours[0] && second == ours[1] {
            return Alleles::Same;
        } else if first == ours[1] && second == ours[0] {
            return Alleles::Swapped;
        }
    }
    if other_strand(&theirs).and(other_strand(&ours)).is_some() { Alleles::Different } else { Alleles::Unknown }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alleles_match_in_either_order_and_on_either_strand() {
        let variant = |alleles: &str| {
            let (allele, other) = alleles.split_once('/').unwrap();
            Variant { allele: Some(allele.into()), other_allele: Some(other.into()), ..Variant::default() }
        };
        let found = ["a/g", "G/A", "T/C", "C/T", "A/C", "1/2"].map(|listed| compare(&variant(listed), &variant("A/G")));
        use Alleles::*;
        assert_eq!(found, [Same, Swapped, Same, Swapped, Different, Unknown]);
        assert_eq!(compare(&variant("A/T"), &variant("T/A")), Swapped);
    }
}
