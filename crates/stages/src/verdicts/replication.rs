//! Finds a list's combinations among this cohort's variants.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use genotypes::{Member, Variant, VariantIndex};
use search::{Candidate, Combination, count};
use stats::{Table, interaction};
use tables::{Candidates, Fingerprint, Metadata, Searched, results::Row};

use super::list::List;
use crate::{Context, Genotypes, Result, input::Chromosome};

/// A list, as far as this cohort has its variants.
pub struct Replication {
    /// Each combination that cannot be tested, with the reason.
    pub not_found: Vec<String>,
    /// The variants whose minor allele is not the one that the list counts.
    turned: HashSet<VariantIndex>,
    /// The interaction G that the list's own cohort gave, where it says so.
    statistics: Vec<(Combination, f64)>,
}

/// How a listed variant's alleles compare with those of one of the cohort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Alleles {
    Same,
    Swapped,
    Different,
    /// One side has none, or codes them as A and B or by numbers.
    Unknown,
}

impl Replication {
    /// `members` are all the variants of `genotypes`. The threshold will correct for this many `tests`.
    pub fn new(
        list: &List,
        tests: u128,
        genotypes: &Genotypes,
        members: &[Member],
        autosomes: u32,
    ) -> (Candidates, Self) {
        let index = Index::new(list, members, autosomes);
        let (mut rows, mut statistics, mut not_found) = (Vec::new(), Vec::new(), Vec::new());
        let (mut variants, mut turned, mut seen) = (BTreeMap::new(), HashSet::default(), HashSet::default());
        for listed in &list.rows {
            let usable = |variant: &Variant| {
                let (member, alleles) = index.find(variant).map_err(|cause| format!("{} {cause}", variant.id))?;
                let reason = genotypes.selection().reason(member);
                reason
                    .map_or(Ok((member, alleles)), |reason| Err(format!("{} is {}", variant.id, reason.description())))
            };
            let found = listed.members.iter().map(usable).collect::<Result<Vec<_>, String>>().and_then(|found| {
                let indices: HashSet<VariantIndex> = found.iter().map(|(member, _)| member.index).collect();
                match (indices.len() == list.order).then(|| Combination::new(indices)) {
                    None => Err("two of them are one variant here".to_owned()),
                    Some(combination) if !seen.insert(combination) => Err("it repeats an earlier row".to_owned()),
                    Some(combination) => Ok((combination, found)),
                }
            });
            let (combination, found) = match found {
                Ok(found) => found,
                Err(cause) => {
                    let ids: Vec<&str> = listed.members.iter().map(|member| member.id.as_str()).collect();
                    not_found.push(format!("{}: {cause}", ids.join(" x ")));
                    continue;
                }
            };
            for (member, alleles) in found {
                variants.entry(member.index).or_insert_with(|| {
                    let mut variant = member.variant.clone();
                    if alleles == Alleles::Swapped {
                        std::mem::swap(&mut variant.allele, &mut variant.other_allele);
                        turned.insert(member.index);
                    }
                    variant
                });
            }
            rows.push(Candidate { combination, samples: 0, values: Vec::new(), ranks: Vec::new() });
            statistics.extend(listed.interaction_g.filter(|&g| g > 1.0).map(|g| (combination, g)));
        }
        let (order, evaluated) = (list.order, rows.len() as u128);
        let searched =
            Searched { order, combinations: tests, unfiltered_combinations: tests, evaluated, ..Searched::default() };
        let (fingerprint, variants_read) =
            (Fingerprint::of(members.iter().map(|member| &member.counts)), members.len() as u64);
        let metadata = Metadata { searched: Some(searched), fingerprint, variants_read, ..genotypes.metadata() };
        (Candidates { metadata, scores: Vec::new(), rows, variants }, Self { not_found, turned, statistics })
    }

    /// Whether the list's own statistics are this cohort's, so that it was chosen on these very samples.
    pub fn is_circular(&self, genotypes: &Genotypes, context: &Context) -> Result<bool> {
        let known = &self.statistics[..self.statistics.len().min(20)];
        let cohort = genotypes.load_each(known.iter().flat_map(|row| row.0.members()).copied(), context)?;
        let is_ours = |(combination, g): &(Combination, f64)| {
            (interaction(&count(&cohort, combination)).g / g - 1.0).abs() < 1e-5
        };
        Ok(!known.is_empty() && known.iter().all(is_ours))
    }

    /// Makes a row count the list's alleles, so that its odds ratios compare with the list's.
    pub fn orient(&self, row: &mut Row) {
        let members = row.combination.members().iter().rev().zip(0..);
        for (_, place) in members.filter(|(member, _)| self.turned.contains(member)) {
            let (stride, cells) = (3usize.pow(place), row.table.cells());
            let mirrored = |cell: usize| cells[cell + 2 * stride - 2 * stride * (cell / stride % 3)];
            row.table = Table::new((0..cells.len()).map(mirrored).collect());
            row.additive.iter_mut().for_each(|ratio| ratio.log = -ratio.log);
        }
    }
}

/// The cohort's variants that share an ID or a position with a listed one.
struct Index<'a> {
    by_id: HashMap<&'a str, Vec<&'a Member>>,
    by_position: HashMap<i64, Vec<&'a Member>>,
    autosomes: u32,
}

impl<'a> Index<'a> {
    fn new(list: &'a List, members: &'a [Member], autosomes: u32) -> Self {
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
    fn find(&self, listed: &Variant) -> Result<(&'a Member, Alleles), &'static str> {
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
