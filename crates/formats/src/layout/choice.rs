//! Which layout a table has, and the columns of one with a row per call.

use foldhash::HashSet;
use samples::{
    Named, Result, Roster,
    error::{fail, some_of},
    names::{FAMILIES, IDS, TRAITS},
    read_roster,
};

use super::{genotype_columns::is_variant_name, header::Header, variant_columns::VariantColumns};
use crate::options::Layout;

/// The names of the column of calls, in a table with a row per call.
#[rustfmt::skip]
const CALLS: &[&str] = &[
    "genotype", "gt", "gtalleles", "call", "geno", "nalt", "naltalleles", "altcount", "allelecount", "dosage", "ds",
    "genotypes", "calls", "value",
];

/// The columns of a table with a row per call.
pub struct CallColumns {
    pub family: Option<usize>,
    pub sample: usize,
    pub variant: VariantColumns,
    pub call: usize,
    /// Columns that describe the sample and may be needed: its trait and sex.
    pub fields: Vec<usize>,
    pub notes: Vec<String>,
}

impl Header<'_> {
    pub fn has_usual_name(&self) -> bool {
        self.sample_ids().or(self.find(TRAITS)).is_some() || !VariantColumns::of(self).all().is_empty()
    }

    pub fn layout(&self) -> Result<Layout> {
        if let Some(layout) = self.options.layout {
            return Ok(layout);
        }
        let variant = VariantColumns::of(self);
        let is_named = variant.id.is_some_and(|id| !matches!(&*self.plain[id], "id" | "name"));
        let is_placed = variant.chrom.is_some() && variant.pos.is_some();
        let has_samples = self.sample_ids().is_some();
        let has_trait = self.find(TRAITS).or(self.find_given(&self.options.traits.trait_column)).is_some();
        let variant_like = self.names.iter().filter(|name| is_variant_name(name)).count();
        let names_variants = 2 * variant_like > self.names.len();
        let describes_variants = is_named || is_placed || (variant.id.is_some() && variant.has_alleles());
        let has_calls = (describes_variants || variant.id.is_some()) && self.find(CALLS).is_some();
        let is_narrow = describes_variants && self.names.len() <= variant.all().len() + 3;
        let pheno = self.options.traits.pheno.as_ref().map(|path| Named::among(path, &self.options.traits.frames));
        if has_samples && (has_calls || is_narrow || (is_named && !names_variants)) {
            Ok(Layout::Calls)
        } else if describes_variants && !names_variants && (is_placed || !has_samples) {
            Ok(Layout::Variants)
        } else if has_samples || has_trait || 4 * variant_like > self.names.len() {
            Ok(Layout::Samples)
        } else if let Some(pheno) =
            pheno.filter(|pheno| pheno.frame.is_some() || pheno.path.is_file() || pheno.path.is_dir())
        {
            // Only a row per variant has sample IDs for column names.
            let roster = pheno.frame.map_or_else(|| read_roster(pheno.path, 0), |frame| Roster::of_frame(frame, None));
            let rows = roster.map(|roster| roster.samples).unwrap_or_default();
            let ids: HashSet<_> = rows.iter().flat_map(|row| [&row.family, &row.id]).flatten().collect();
            let samples = self.names.iter().filter(|name| ids.contains(name)).count();
            Ok(if 2 * samples >= self.names.len().min(rows.len()).max(3) { Layout::Variants } else { Layout::Samples })
        } else {
            fail!(
                self.path,
                "the columns {} do not say what a row is; give --layout samples, variants or calls, \
                 and the trait with --trait or --pheno",
                some_of(&self.names)
            )
        }
    }

    pub fn call_columns(&self) -> Result<CallColumns> {
        let path = self.path;
        let all = some_of(&self.names);
        let mut variant = VariantColumns::of(self);
        let Some(sample) = self.sample_ids().or_else(|| self.find(IDS)) else {
            fail!(path, "none of the columns {all} is named like sample IDs; name it with --id-column")
        };
        variant.id = variant.id.filter(|&id| id != sample);
        if variant.id.is_none() && variant.pos.is_none() {
            fail!(path, "none of the columns {all} names the variant; call it variant, or give chrom and pos");
        }
        let family = self.find(FAMILIES);
        let fields = self.trait_and_sex();
        let used: Vec<usize> = [variant.all(), fields.clone(), vec![sample], Vec::from_iter(family)].concat();
        let mut others = self.without(&used);
        let candidates: Vec<usize> = others.iter().copied().filter(|&at| !self.ignored[at]).collect();
        let call = match (self.find(CALLS), &candidates[..]) {
            (Some(call), _) => call,
            // With alleles in two columns, the other may be the quality of the call that they make.
            (None, &[call]) if !variant.has_alleles() => call,
            _ => fail!(path, "which of the columns {all} holds the calls? Call it genotype, with both alleles in it"),
        };
        others.retain(|&at| at != call);
        Ok(CallColumns { family, sample, variant, call, fields, notes: self.left_out(&others) })
    }
}
