//! The variants table: every variant read, with its quality figures, its single-locus test and its fate.

use std::path::Path;

use arrow_array::{Array, RecordBatch, StringArray};
use genotypes::{CompactString, Counts, Member, Variant, VariantIndex};
use stats::TraitKind;

use crate::{Columns, Kind, Metadata, Reader, Reason, Result, Table};

const SEARCHED_COLUMNS: [&str; 5] = ["index", "id", "chrom", "pos", "neglog10p"];

/// The columns of the counts, class by class.
fn count_columns(kind: TraitKind) -> Vec<String> {
    let classes = match kind {
        TraitKind::CaseControl => &["controls", "cases"][..],
        TraitKind::Quantitative => &["samples"],
    };
    classes.iter().flat_map(|class| ["0", "1", "2", "missing"].map(|genotype| format!("{class}_{genotype}"))).collect()
}

/// What the filter makes of one variant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Assessment {
    /// The exact Hardy-Weinberg test: in controls or, with a quantitative trait, in all.
    pub hwe_neglog10p: Option<f64>,
    /// The single-locus test's G, or its F.
    pub statistic: Option<f64>,
    pub df: Option<u32>,
    pub neglog10p: Option<f64>,
    /// `None` for a variant that is kept.
    pub reason: Option<Reason>,
}

/// An open variants table. It is streamed, as it may have millions of rows.
#[derive(Debug)]
pub struct Variants {
    pub metadata: Metadata,
    rows: Rows,
}

#[derive(Debug)]
enum Rows {
    Stored(Reader),
    Held(Table),
}

impl Rows {
    fn head(&self) -> &Table {
        match self {
            Self::Stored(reader) => &reader.head,
            Self::Held(table) => table,
        }
    }

    /// Each part has at least these columns.
    fn parts<'a>(
        &'a self,
        columns: impl IntoIterator<Item = &'a str> + 'a,
    ) -> Result<Box<dyn Iterator<Item = Result<Table>> + 'a>> {
        Ok(match self {
            Self::Stored(reader) => Box::new(reader.parts(columns)?),
            Self::Held(table) => Box::new([Ok(table.clone())].into_iter()),
        })
    }
}

impl Variants {
    pub fn new(reader: Reader) -> Result<Self> {
        Self::of_rows(Rows::Stored(reader))
    }

    pub fn of_table(table: Table) -> Result<Self> {
        Self::of_rows(Rows::Held(table))
    }

    fn of_rows(rows: Rows) -> Result<Self> {
        Ok(Self { metadata: rows.head().expect(&[Kind::Variants])?.clone(), rows })
    }

    pub fn path(&self) -> &Path {
        &self.rows.head().path
    }

    /// Each variant's reason, by index; `None` unless the rows are all variants in their order, with the columns that
    /// a search reads. `keep` decides, so that a table can be edited by that one column.
    pub fn reasons(&self) -> Result<Option<Vec<Option<Reason>>>> {
        let mut reasons = Vec::new();
        let counts = count_columns(self.metadata.samples.trait_kind());
        let needed = SEARCHED_COLUMNS.into_iter().chain(["keep", "reason"]).chain(counts.iter().map(String::as_str));
        if !needed.into_iter().all(|name| self.rows.head().has(name)) {
            return Ok(None);
        }
        for part in self.rows.parts(["index", "keep", "reason"])? {
            let part = part?;
            if !part.naturals("index")?.into_iter().eq((reasons.len() as u32..).take(part.len())) {
                return Ok(None);
            }
            reasons.extend(part.flags("keep")?.iter().zip(&part.texts("reason")?).map(|(keep, name)| {
                let named = || Reason::ALL.into_iter().find(|reason| Some(reason.name()) == name);
                (keep != Some(true)).then(|| named().unwrap_or(Reason::Excluded))
            }));
        }
        Ok((reasons.len() as u64 == self.metadata.variants_read).then_some(reasons))
    }

    /// Shows `each` every variant with its counts and its −log10 p, without its alleles.
    pub fn for_each(&self, mut each: impl FnMut(&Member, Option<f64>)) -> Result<()> {
        let count_columns = count_columns(self.metadata.samples.trait_kind());
        let columns = SEARCHED_COLUMNS.into_iter().chain(["info"]).chain(count_columns.iter().map(String::as_str));
        for part in self.rows.parts(columns)? {
            let part = part?;
            let columns: Vec<_> = count_columns.iter().map(|name| part.naturals(name)).collect::<Result<_>>()?;
            let variants = part.naturals("index")?.into_iter().zip(read_variants(&part, "")?);
            for (row, ((index, variant), neglog10p)) in variants.zip(&part.floats("neglog10p")?).enumerate() {
                let mut counts = Counts::default();
                counts.0.as_flattened_mut().iter_mut().zip(&columns).for_each(|(count, column)| *count = column[row]);
                each(&Member { index: VariantIndex(index), variant, counts, flipped: false }, neglog10p);
            }
        }
        Ok(())
    }

    /// Fails if the table names or places one of these variants otherwise. They ascend.
    pub fn check_map<'a>(&self, members: impl Iterator<Item = &'a Member>) -> Result<()> {
        let mut members = members.peekable();
        for part in self.rows.parts(["index", "id", "chrom", "pos"])? {
            let part = part?;
            for (index, listed) in part.naturals("index")?.into_iter().zip(read_variants(&part, "")?) {
                if members.next_if(|member| member.index.0 == index).is_some_and(|m| m.variant.conflicts_with(&listed))
                {
                    let change = format!("{} now has another ID or position", listed.id);
                    return Err(part.error(format!("was made before the map changed: {change}; run filter again")));
                }
            }
        }
        Ok(())
    }

    /// Some rows of a variants table, to write.
    pub fn batch(kind: TraitKind, members: &[Member], assessments: &[Assessment]) -> RecordBatch {
        let (variants, counts) = (members.iter().map(|m| &m.variant), members.iter().map(|m| &m.counts));
        let statistic = if kind == TraitKind::Quantitative { "f" } else { "g" };
        let mut columns = Columns::default();
        columns
            .integers("index", members.iter().map(|member| Some(member.index.0.into())))
            .texts("id", variants.clone().map(|variant| Some(&variant.id)))
            .texts("chrom", variants.clone().map(|variant| variant.chrom.as_ref()))
            .integers("pos", variants.clone().map(|variant| variant.pos))
            .texts("allele", variants.clone().map(|variant| variant.allele.as_ref()))
            .texts("other_allele", variants.clone().map(|variant| variant.other_allele.as_ref()))
            .floats("maf", counts.clone().map(Counts::frequency))
            .floats("missing_rate", counts.clone().map(|counts| Some(missing_rate(counts))))
            .floats("hwe_neglog10p", assessments.iter().map(|row| row.hwe_neglog10p))
            .floats(statistic, assessments.iter().map(|row| row.statistic))
            .integers("df", assessments.iter().map(|row| row.df.map(i64::from)))
            .floats("neglog10p", assessments.iter().map(|row| row.neglog10p))
            .flags("keep", assessments.iter().map(|row| Some(row.reason.is_none())))
            .texts("reason", assessments.iter().map(|row| row.reason.map(Reason::name)));
        for (i, name) in count_columns(kind).iter().enumerate() {
            columns.integers(name, counts.clone().map(|counts| Some(counts.0[i / 4][i % 4].into())));
        }
        columns.floats("info", variants.map(|variant| variant.info.map(f64::from))).to_batch()
    }
}

/// The share of samples without a call.
pub fn missing_rate(counts: &Counts) -> f64 {
    f64::from(counts.missing()) / f64::from(counts.missing() + counts.called())
}

/// The variants that the columns `id`, `chrom` and `pos` with this suffix describe, with their alleles if it has them.
pub fn read_variants(table: &Table, suffix: &str) -> Result<Vec<Variant>> {
    let optional = |name: &str| {
        let name = format!("{name}{suffix}");
        if table.has(&name) { table.texts(&name) } else { Ok(StringArray::new_null(table.len())) }
    };
    let (ids, positions) = (table.texts(&format!("id{suffix}"))?, table.integers(&format!("pos{suffix}"))?);
    let (chroms, alleles, others) = (optional("chrom")?, optional("allele")?, optional("other_allele")?);
    let info = format!("info{suffix}");
    let infos = table.has(&info).then(|| table.floats(&info)).transpose()?;
    let text = |texts: &StringArray, row| texts.is_valid(row).then(|| CompactString::new(texts.value(row)));
    let variants = positions.iter().enumerate().map(|(row, pos)| Variant {
        id: text(&ids, row).unwrap_or_default(),
        chrom: text(&chroms, row),
        pos,
        allele: text(&alleles, row),
        other_allele: text(&others, row),
        info: infos.as_ref().filter(|infos| infos.is_valid(row)).map(|infos| infos.value(row) as f32),
    });
    Ok(variants.collect())
}
