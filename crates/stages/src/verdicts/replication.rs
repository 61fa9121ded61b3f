//! A list from another cohort, as candidates of this one.

use std::{collections::BTreeMap, path::PathBuf};

use foldhash::{HashMap, HashSet};
use genotypes::{Member, Variant, VariantIndex};
use model::{Cells, Effect, Judged, Recoding, Rules, Statistic};
use search::{Candidate, Combination};
use tables::{Candidates, Fingerprint, Metadata, Searched};

use super::{
    Options,
    list::{List, Listed},
    matching::{Alleles, Index, Match, is_recoded_without_alleles},
};
use crate::{Error, Genotypes, Result};

/// Where nothing else says which allele is which, the rarer one is the same in two cohorts if both have it below this.
const PLAINLY_MINOR: f64 = 0.4;
/// The rows whose statistics show whether a list was chosen on these samples.
const COMPARED: usize = 20;

/// A list, as far as this cohort has its variants.
pub struct Replication {
    /// Each combination that cannot be tested, with the reason.
    pub not_found: Vec<String>,
    /// Whether each variant's minor allele is not the one that the list counts.
    turned: HashMap<VariantIndex, bool>,
    /// For each candidate: its effect in the list's cohort, counting this one's minor alleles, and its G or F there.
    discoveries: Vec<(Effect, Option<f64>)>,
    /// The list's file, unless the user has said how many tests it was chosen from.
    uncorrected: Option<PathBuf>,
}

impl Replication {
    /// `members` are all the variants of `genotypes`.
    pub fn new(list: &List, options: &Options, genotypes: &Genotypes, members: &[Member]) -> (Candidates, Self) {
        let exposures = Vec::from_iter(genotypes.exposures().map(|(_, member)| member));
        let index = Index::new(list, members.iter().chain(&exposures), genotypes.selection().autosomes());
        let uncorrected = options.tests.is_none().then(|| options.candidates.clone());
        let mut replication =
            Self { not_found: Vec::new(), turned: HashMap::default(), discoveries: Vec::new(), uncorrected };
        let mut rows = Vec::new();
        let mut variants = BTreeMap::new();
        let mut seen = HashSet::default();
        for listed in &list.rows {
            let is_new = |(combination, found)| match seen.insert(combination) {
                true => Ok((combination, found)),
                false => Err("it repeats an earlier row".to_owned()),
            };
            match find(listed, &index, genotypes).and_then(is_new) {
                Ok((combination, found)) => {
                    variants.extend(found.iter().map(|(member, _)| (member.index, member.variant.clone())));
                    replication.add(listed, &found, list, genotypes);
                    rows.push(Candidate { combination, samples: 0, values: Vec::new(), ranks: Vec::new() });
                }
                Err(cause) => {
                    let ids = Vec::from_iter(listed.members.iter().map(|member| member.id.as_str()));
                    replication.not_found.push(format!("{}: {cause}", ids.join(" x ")));
                }
            }
        }
        let tests = options.tests.unwrap_or_default().max(list.rows.len() as u64).into();
        let searched = Searched {
            order: list.order,
            combinations: tests,
            unfiltered_combinations: tests,
            evaluated: rows.len() as u128,
            ..Searched::default()
        };
        let metadata = Metadata {
            searched: Some(searched),
            fingerprint: Fingerprint::of(members.iter().map(|member| &member.counts)),
            variants_read: members.len() as u64,
            ..genotypes.metadata()
        };
        (Candidates { metadata, scores: Vec::new(), rows, variants }, replication)
    }

    /// `found` are the listed members, in the list's order.
    fn add(&mut self, listed: &Listed, found: &[Match], list: &List, genotypes: &Genotypes) {
        let mut recodings = Vec::new();
        for (from, &(member, alleles)) in found.iter().enumerate() {
            let is_turned = match alleles {
                Alleles::Same => Some(false),
                Alleles::Swapped => Some(true),
                Alleles::Unnamed if list.keeps_coding => Some(member.flipped),
                _ => listed.effect.cells.as_ref().and_then(|cells| by_frequency(cells.frequency(from), member)),
            };
            self.turned.entry(member.index).or_insert(is_turned.unwrap_or(is_recoded_without_alleles(member)));
            recodings.push((member.index, is_turned.map(|is_turned| Recoding { from, is_turned })));
        }
        recodings.sort_by_key(|recoding| recoding.0);
        let recodings: Option<Vec<Recoding>> = recodings.into_iter().map(|recoding| recoding.1).collect();
        let additive = listed.effect.additive.filter(|_| list.kind == genotypes.kind());
        let effect = recodings.map_or_else(Effect::default, |members| Effect {
            cells: listed.effect.cells.as_ref().map(|cells| cells.recoded(&members)),
            additive: additive.map(|additive| Recoding::of_additive(&members, additive)),
        });
        self.discoveries.push((effect, listed.statistic));
    }

    pub fn is_turned(&self, variant: VariantIndex) -> bool {
        self.turned[&variant]
    }

    /// Sets each row beside its discovery. Fails if the list was chosen on these very samples.
    pub fn compare(&self, rows: &mut [Judged], rules: &Rules) -> Result<()> {
        let informative = rows.iter().zip(&self.discoveries).filter(|(_, listed)| listed.1 > Some(1.0));
        let repeats = Vec::from_iter(informative.take(COMPARED).map(|(row, listed)| is_repeat(row, listed)));
        if let Some(path) = self.uncorrected.as_ref().filter(|_| !repeats.is_empty() && !repeats.contains(&false)) {
            let message = "was chosen on these very samples, so its length is not the number of tests. Give the table as \
                           epistream wrote it, or the number of combinations that were searched as --tests";
            return Err(Error::file(path, message));
        }
        rows.iter_mut().zip(&self.discoveries).for_each(|(row, (effect, _))| row.compare(effect, rules));
        Ok(())
    }
}

/// A listed combination in this cohort with its members in the list's order, or why it cannot be tested.
fn find<'a>(
    listed: &Listed,
    index: &Index<'a>,
    genotypes: &Genotypes,
) -> Result<(Combination, Vec<Match<'a>>), String> {
    let usable = |variant: &Variant| {
        let found = index.find(variant).map_err(|cause| format!("{} {cause}", variant.id))?;
        let reason = genotypes.selection().reason(found.0).filter(|_| !genotypes.is_exposure(found.0.index));
        reason.map_or(Ok(found), |reason| Err(format!("{} is {}", variant.id, reason.description())))
    };
    let found: Vec<_> = listed.members.iter().map(usable).collect::<Result<_, String>>()?;
    let indices: HashSet<VariantIndex> = found.iter().map(|(member, _)| member.index).collect();
    if indices.len() < found.len() {
        return Err("two of them are one variant here".to_owned());
    }
    Ok((Combination::new(indices), found))
}

/// Whether an allele that had this frequency elsewhere is the member's major one, if that is plain.
fn by_frequency(theirs: f64, member: &Member) -> Option<bool> {
    let is_plain = theirs.min(1.0 - theirs) < PLAINLY_MINOR && member.counts.frequency() < Some(PLAINLY_MINOR);
    is_plain.then_some(theirs > 0.5)
}

/// Whether the list's own figures are this cohort's.
fn is_repeat(row: &Judged, (effect, statistic): &(Effect, Option<f64>)) -> bool {
    let measured = match row.measures.interaction.full.statistic {
        Statistic::Deviance { g, .. } => g,
        Statistic::Variance { f, .. } => f,
    };
    let unadjusted =
        if let Cells::Classes(table) = &row.measures.cells { stats::interaction(table).g } else { measured };
    effect.cells.as_ref() == Some(&row.measures.cells)
        || statistic.is_some_and(|listed| [measured, unadjusted].iter().any(|ours| (ours / listed - 1.0).abs() < 1e-5))
}
