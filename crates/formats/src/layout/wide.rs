//! The columns of a table with a row per sample, or with a column per sample.

use std::path::Path;

use foldhash::HashSet;
use genotypes::{CompactString, Variant};
use samples::{
    Field, Result, Roster, names,
    text::{is_missing, parse_number},
};

use super::{
    genotype_columns::{Probe, stem},
    header::Header,
    variant_columns::{CHROMS, VariantColumns},
};
use crate::place;

/// Never variants, whatever their values and whatever number follows.
#[rustfmt::skip]
const COVARIATES: &[&str] = &[
    "age", "bmi", "height", "weight", "pc", "pca", "ev", "mds", "cov", "covar", "covariate", "smoke", "smoker", "smoking",
    "smokingstatus", "alcohol", "batch", "site", "center", "centre", "cohort", "study", "plate", "array", "group", "country",
    "ancestry", "ethnicity", "race", "population", "pop", "treatment", "pheno", "phenotype", "trait", "male", "female",
    "ismale", "isfemale", "unnamed", "index", "indexlevel", "rowid", "rowname", "rownames",
];
/// Neither variants nor samples.
const REMARKS: &[&str] = &["remark", "remarks", "note", "notes", "comment", "comments", "description", "date"];
/// Never samples.
#[rustfmt::skip]
const ANNOTATIONS: &[&str] = &[
    "cm", "cmposition", "qual", "filter", "filters", "info", "format", "end", "maf", "af", "ac", "an", "eaf", "freq", "rsq",
    "strand", "gene", "id", "name", "varid", "alidx", "indexlevel0", "unnamed0", "index", "splitfrommultiallelic", "aindex",
    "assembly", "center", "protlsid", "assaylsid", "panellsid", "panel", "qccode",
];
/// How Hail's `make_table` and `bcftools query` end the name of a sample's column.
const ENTRY_FIELDS: [&str; 9] =
    [".GT.alleles", ".GT", ".n_alt_alleles", ".n_alt", ".dosage", ".DS", ":GT", ":TGT", ":DS"];

/// The columns of a table with a row per sample.
pub struct SampleRows {
    pub genotypes: Vec<usize>,
    /// The columns of IDs, traits and sex, under the names that [`Roster::of_columns`] knows.
    pub fields: Vec<(usize, CompactString)>,
    /// A column of chromosomes, which a folder partitioned by them has.
    pub chrom: Option<usize>,
    /// Whether this is PLINK's `.raw`, which names a column by the variant and the counted allele.
    is_raw: bool,
    names: Vec<CompactString>,
    id_column: Option<String>,
    notes: Vec<String>,
}

/// The columns of a table with a row per variant and a column per sample.
pub struct SampleColumns {
    pub variant: VariantColumns,
    pub genotypes: Vec<usize>,
    pub roster: Roster,
}

impl Header<'_> {
    pub fn sample_rows(&self, probe: impl Probe) -> Result<SampleRows> {
        let is_raw = self.plain.iter().take(6).eq(["fid", "iid", "pat", "mat", "sex", "phenotype"]);
        let id = self.find_given(&self.options.traits.id_column).or_else(|| self.find(names::IDS));
        let mut fields = self.trait_and_sex();
        fields.extend(id.into_iter().chain(self.find(names::FAMILIES)));
        let is_other = |at: usize| {
            let name = self.plain[at].as_str();
            let is_known = [names::IDS, names::PEDIGREE, CHROMS, REMARKS].iter().any(|names| names.contains(&name));
            let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
            name.is_empty() || is_known || fields.contains(&at) || COVARIATES.contains(&unnumbered)
        };
        let is_candidate = |&at: &usize| !(is_other(at) || (is_raw && self.names[at].ends_with("_HET")));
        let candidates: Vec<usize> = (0..self.names.len()).filter(is_candidate).collect();
        let (genotypes, found_ids) = match is_raw {
            true => (candidates, None),
            false => self.genotypes_and_ids(&candidates, true, id.is_none(), &probe)?,
        };
        let mut others = self.without(&genotypes);
        let named = fields.into_iter().map(|at| (at, self.names[at].clone()));
        let fields: Vec<_> = named.chain(found_ids.map(|at| (at, "IID".into()))).collect();
        let is_id = |name: &str| names::is_id_name(name) || names::is_among(name, names::FAMILIES);
        others.retain(|&at| Some(at) != id && !fields.iter().any(|(field, name)| *field == at && is_id(name)));
        let names = self.names.clone();
        let id_column = self.options.traits.id_column.clone();
        let chrom = self.find(CHROMS);
        Ok(SampleRows { genotypes, fields, chrom, is_raw, names, id_column, notes: self.left_out(&others) })
    }

    pub fn sample_columns(&self, probe: impl Probe) -> Result<SampleColumns> {
        let mut variant = VariantColumns::of(self);
        let described = variant.all();
        let suffix = ENTRY_FIELDS.into_iter().find(|suffix| self.names.iter().any(|name| name.ends_with(suffix)));
        let is_candidate = |at: &usize| match suffix {
            Some(suffix) => self.names[*at].ends_with(suffix) && !self.ignored[*at],
            None => {
                let name = self.plain[*at].as_str();
                let is_info = self.names[*at].to_ascii_lowercase().starts_with("info") && stem(name).len() > 4;
                !(name.is_empty()
                    || is_info
                    || described.contains(at)
                    || ANNOTATIONS.contains(&name)
                    || REMARKS.contains(&name))
            }
        };
        let candidates: Vec<usize> = (0..self.names.len()).filter(is_candidate).collect();
        let (genotypes, found_ids) = match suffix {
            Some(_) => (candidates, None),
            None => self.genotypes_and_ids(&candidates, false, variant.id.or(variant.pos).is_none(), &probe)?,
        };
        variant.id = variant.id.or(found_ids);
        let others = self.without(&[&genotypes[..], &variant.all()].concat());
        let ids = genotypes.iter().map(|&at| self.names[at].strip_suffix(suffix.unwrap_or("")).unwrap_or_default());
        let roster = Roster { notes: self.left_out(&others), ..Roster::of_ids(self.path, ids)? };
        Ok(SampleColumns { variant, genotypes, roster })
    }

    /// Those of `candidates` that hold genotypes and, if it is `lacking_ids`, the first other column that could be them.
    fn genotypes_and_ids(
        &self,
        candidates: &[usize],
        are_variants: bool,
        lacking_ids: bool,
        probe: &impl Probe,
    ) -> Result<(Vec<usize>, Option<usize>)> {
        let sorted = self.sort_columns(candidates, are_variants, probe)?;
        let mut others = self.without(&sorted.genotypes).into_iter().filter(|&at| lacking_ids && !self.ignored[at]);
        let ids = others.find(|&at| probe(at).is_ok_and(|cells| are_ids(&cells, at == 0)));
        Ok((self.settle_columns(sorted, ids)?, ids))
    }
}

/// Whether values are all different, and are words or, in the first column, whole numbers.
fn are_ids(cells: &[CompactString], is_first: bool) -> bool {
    let is_id =
        |cell: &CompactString| !is_missing(cell) && parse_number(cell).is_none_or(|n| is_first && n.fract() == 0.0);
    cells.iter().all(is_id) && cells.iter().collect::<HashSet<_>>().len() == cells.len()
}

impl SampleRows {
    /// `values` holds the cells of each of [`Self::fields`].
    pub fn roster(&self, path: &Path, rows: usize, values: Vec<Vec<CompactString>>) -> Result<Roster> {
        let fields = self.fields.iter().zip(values).map(|((_, name), values)| Field { name: name.clone(), values });
        let roster = match self.is_raw {
            true => Roster::of_plink(path, rows, fields.collect())?,
            false => Roster::of_columns(path, rows, fields.collect(), self.id_column.as_deref())?,
        };
        Ok(Roster { notes: self.notes.clone(), ..roster })
    }

    /// The `index`th variant, as far as its column's name describes it.
    pub fn variant(&self, index: usize) -> Variant {
        let name = &self.names[self.genotypes[index]];
        let Some((id, alleles)) = name.rsplit_once('_').filter(|_| self.is_raw) else {
            return Variant::named(name.clone());
        };
        let (allele, other) = alleles.trim_end_matches(')').split_once("(/").unwrap_or((alleles, ""));
        Variant {
            allele: place::name(allele.as_bytes()),
            other_allele: place::name(other.as_bytes()),
            ..Variant::named(id)
        }
    }
}
