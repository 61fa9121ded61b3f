//! The findings of several traits, as one table.

use std::path::Path;

use arrow_array::{BooleanArray, RecordBatch, UInt32Array, cast::AsArray, types::Float64Type};
use model::Verdict;
use stats::NegLog10P;

use crate::{Columns, Kind, Metadata, Reader, Result, Table, Testing};

/// The columns that every kind of trait has, beside those of each member.
const SHARED: [&str; 6] = ["n", "r2", "interaction_neglog10p", "product_neglog10p", "checked_neglog10p", "clump"];
const OF_MEMBERS: [&str; 6] = ["index_", "id_", "chrom_", "pos_", "allele_", "other_allele_"];

/// Whether each row of a results table is a finding: a lead with the verdict `interaction`.
pub fn are_findings(table: &Table) -> Result<BooleanArray> {
    let (verdicts, leads) = (table.texts("verdict")?, table.flags("is_lead")?);
    Ok(verdicts.iter().zip(&leads).map(|row| Some(row == (Some(Verdict::Interaction.name()), Some(true)))).collect())
}

/// The findings of one trait.
pub struct TraitFindings {
    pub name: String,
    pub testing: Testing,
    pub rows: RecordBatch,
}

impl TraitFindings {
    /// Those of a results table in its file.
    pub fn read(path: &Path) -> Result<Self> {
        let reader = Reader::open(path)?;
        let metadata = reader.head.expect(&[Kind::Results])?;
        let schema = reader.head.rows.schema();
        let mut batches = Vec::new();
        for part in reader.parts(schema.fields().iter().map(|field| field.name().as_str()))? {
            let part = part?;
            let chosen = are_findings(&part)?;
            batches.push(part.filtered(&chosen).rows);
        }
        let found = Table::foreign(path, &schema, &batches).rows;
        let mut columns = Columns::default();
        columns.texts("trait", vec![Some(&metadata.trait_name); found.num_rows()]);
        let named = || found.schema_ref().fields().iter().map(|field| field.name()).zip(found.columns());
        for (name, column) in named().filter(|(name, _)| OF_MEMBERS.iter().any(|start| name.starts_with(start))) {
            columns.array(name, column.clone());
        }
        for name in SHARED {
            columns.array(name, found.column_by_name(name).expect("results have this column").clone());
        }
        let testing = metadata.findings.test.clone().unwrap_or_default();
        Ok(Self { name: metadata.trait_name.clone(), testing, rows: columns.to_batch() })
    }

    /// The findings of at least one trait, best first, with Bonferroni's correction over the tests of all.
    pub fn table(traits: &[Self], metadata: Metadata) -> Table {
        let batches = Vec::from_iter(traits.iter().map(|of| of.rows.clone()));
        let all = Table::of_batches(batches[0].schema_ref(), &batches, metadata.clone()).rows;
        let checked = |rows: &RecordBatch| rows["checked_neglog10p"].as_primitive::<Float64Type>().values().to_vec();
        let strengths = checked(&all);
        let mut ranking = Vec::from_iter(0..all.num_rows() as u32);
        ranking.sort_by(|&a, &b| strengths[b as usize].total_cmp(&strengths[a as usize]));
        let all = arrow_select::take::take_record_batch(&all, &UInt32Array::from(ranking)).expect("the rows exist");

        let tests: f64 = traits.iter().map(|of| of.testing.tests).sum();
        let corrected = Vec::from_iter(checked(&all).into_iter().map(|checked| (checked - tests.log10()).max(0.0)));
        let level = NegLog10P::from_p(traits[0].testing.alpha).0;
        let mut columns = Columns::of(&all);
        columns
            .floats("corrected_neglog10p", corrected.iter().copied().map(Some))
            .flags("passes_across_traits", corrected.iter().map(|&corrected| Some(corrected >= level)));
        Table::new(columns.to_batch(), metadata)
    }
}
