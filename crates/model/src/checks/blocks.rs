//! The blocks of terms that could fake a hit.

use genotypes::{Cohort, CompactString, VariantIndex, format_compact};
use search::{Combination, UNCALLED};

use super::{Checks, STRUCTURE, lower, region::Region};
use crate::{
    Covariate, Map, NullModel, Variable,
    map::{chance_r2, r2},
};

/// A variant that no member is linked to can fake a hit only with a strong effect of its own: this −log10 p.
const STRONG: f64 = 3.0;
/// A covariate with more terms than this, times the members, has too many to fit again for each hit.
const MOST_MODIFIER_TERMS: usize = 120;

pub(super) struct Block {
    /// What `explained_by` calls it.
    pub name: CompactString,
    pub terms: Terms,
    /// Whether it has an evident tie to the hit. One without must take much of the hit to matter.
    pub is_linked: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum Terms {
    /// A variant's genotypes, in each cell of some of the members.
    Variant { variant: VariantIndex, within: Vec<VariantIndex> },
    /// A region's components, in each cell of some of the members.
    Region { region: Region, within: Vec<VariantIndex> },
    /// Each member's allele count times some of the null model's variables.
    Modifier { variables: std::ops::Range<usize>, members: Vec<VariantIndex> },
}

impl Block {
    /// Whether it is one variant's doing, and so can stand for a hit's table with as few terms.
    pub fn is_one_variant(&self) -> bool {
        matches!(self.terms, Terms::Variant { .. })
    }

    pub fn is_region(&self) -> bool {
        matches!(self.terms, Terms::Region { .. })
    }
}

impl Terms {
    pub fn variables(&self, checks: &Checks) -> Vec<Variable> {
        let Checks { cohort, null, .. } = checks;
        match self {
            Terms::Variant { variant, within } => {
                crossed(cohort, Covariate::of_variant(cohort, *variant).columns, within)
            }
            Terms::Region { region, within } => {
                crossed(cohort, checks.components.get(region.clone(), || region.components(cohort)).to_vec(), within)
            }
            Terms::Modifier { variables, members } => {
                let variables = &null.variables()[variables.clone()];
                let counts = members.iter().map(|&member| allele_counts(cohort, member));
                counts.flat_map(|counts| variables.iter().map(move |variable| product(variable, &counts))).collect()
            }
        }
    }
}

/// Every block worth trying against a hit.
pub(super) fn around(hit: &Combination, checks: &Checks) -> Vec<Block> {
    let Checks { cohort, map, null, .. } = *checks;
    let members = hit.members();
    let mut suspects = Vec::from_iter(members.iter().flat_map(|&member| map.suspects(member)));
    suspects.sort_unstable();
    suspects.dedup();
    suspects.retain(|suspect| !members.contains(suspect));
    let least_r2 = chance_r2(cohort);
    let is_linked = |suspect: &VariantIndex| members.iter().any(|&member| r2(cohort, member, *suspect) > least_r2);
    let (linked, others): (Vec<_>, Vec<_>) = suspects.iter().copied().partition(is_linked);
    let of_variant = |variant: VariantIndex, within: &[VariantIndex], is_linked| Block {
        name: cohort.member(variant).variant.id.clone(),
        terms: Terms::Variant { variant, within: within.to_vec() },
        is_linked,
    };

    let mut blocks = Vec::from_iter(linked.iter().map(|&variant| of_variant(variant, &[], true)));
    let strong = others.into_iter().filter(|&variant| map.strength(variant) >= STRONG);
    blocks.extend(strong.map(|variant| of_variant(variant, &[], false)));
    for locus in loci(members, map) {
        let region = Region::around(&locus, map);
        let neighbours = Vec::from_iter(linked.iter().copied().filter(|variant| region.holds(*variant)));
        if neighbours.is_empty() {
            continue;
        }
        let of_region = |within: &[VariantIndex]| Block {
            name: region.name(cohort),
            terms: Terms::Region { region: region.clone(), within: within.to_vec() },
            is_linked: true,
        };
        blocks.push(of_region(&[]));
        // Two members of one locus may stand for one variant there, which interacts with all the others.
        for others in without_two_of(members, &locus).filter(|others| !others.is_empty()) {
            blocks.extend(neighbours.iter().map(|&variant| of_variant(variant, &others, true)));
            blocks.extend((others.len() == 1).then(|| of_region(&others)));
        }
    }
    for mut set in lower::tagged(members, &suspects, checks) {
        if let Some(at) = set.iter().position(|variant| !members.contains(variant)) {
            let variant = set.remove(at);
            blocks.push(of_variant(variant, &set, true));
        }
    }
    // An exposure that is a covariate too would explain its own interaction.
    let is_member = |name: &str| {
        members
            .iter()
            .any(|&member| map.is_exposure(member) && cohort.member(member).variant.id.eq_ignore_ascii_case(name))
    };
    blocks.extend(modifiers(members, null).filter(|block| !is_member(&block.name)));
    blocks
}

/// A covariate that changes one member's effect, and goes with another member, looks like their interaction.
fn modifiers(members: &[VariantIndex], null: &NullModel) -> impl Iterator<Item = Block> {
    let covariates =
        null.covariates().iter().map(|covariate| (format_compact!("{}", covariate.name), covariate.columns.len()));
    let sizes = covariates.chain([(STRUCTURE.into(), null.background().components.len())]);
    let mut end = 0;
    sizes.filter_map(move |(name, size)| {
        end += size;
        let terms = Terms::Modifier { variables: end - size..end, members: members.to_vec() };
        (1..=MOST_MODIFIER_TERMS).contains(&(size * members.len())).then_some(Block { name, terms, is_linked: false })
    })
}

/// The members in sets whose regions meet.
fn loci(members: &[VariantIndex], map: &Map) -> Vec<Vec<VariantIndex>> {
    let mut members = members.to_vec();
    members.sort_unstable_by_key(|&member| map.rank(member));
    members.chunk_by(|&a, &b| map.are_near(a, b)).map(<[_]>::to_vec).collect()
}

/// The members that are left by each choice of two from a locus.
fn without_two_of(members: &[VariantIndex], locus: &[VariantIndex]) -> impl Iterator<Item = Vec<VariantIndex>> {
    let pairs = (1..locus.len()).flat_map(move |second| (0..second).map(move |first| [locus[first], locus[second]]));
    pairs.map(|pair| members.iter().copied().filter(|member| !pair.contains(member)).collect())
}

/// With the mean for a missing call.
fn allele_counts(cohort: &Cohort, variant: VariantIndex) -> Variable {
    let mean = 2.0 * cohort.member(variant).counts.frequency().unwrap_or_default();
    search::cells(cohort, &[variant])
        .into_iter()
        .map(|call| if call == UNCALLED { mean } else { call.into() })
        .collect()
}

/// The variables, and again in each cell but the first of some members.
fn crossed(cohort: &Cohort, mut variables: Vec<Variable>, within: &[VariantIndex]) -> Vec<Variable> {
    let count = variables.len();
    let cells = if within.is_empty() { Vec::new() } else { search::cells(cohort, within) };
    for cell in 1..stats::cell_count(within.len()) {
        let flags = Vec::from_iter(cells.iter().map(|&own| f64::from(usize::from(own) == cell)));
        (0..count).for_each(|at| variables.push(product(&variables[at], &flags)));
    }
    variables
}

fn product(first: &Variable, second: &Variable) -> Variable {
    first.iter().zip(second).map(|(a, b)| a * b).collect()
}
