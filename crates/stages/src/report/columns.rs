//! The columns of the variants and results tables, and the report's rows, which borrow their text.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayAccessor, ArrowPrimitiveType, BooleanArray, Float64Array, Int64Array, ListArray, RecordBatch,
    StringArray,
    cast::AsArray,
    types::{Float64Type, UInt32Type},
};
use arrow_schema::{DataType, Field};
use model::Verdict;
use report::{Hit, Locus, Marker, Member};
use tables::Table;

use crate::Result;

const TESTS: [&str; 2] = ["interaction_neglog10p", "assoc_neglog10p"];

fn get<A: ArrayAccessor>(array: A, row: usize) -> Option<A::Item> {
    array.is_valid(row).then(|| array.value(row))
}

struct LocusColumns {
    index: Vec<u32>,
    id: StringArray,
    chrom: StringArray,
    pos: Int64Array,
}

impl LocusColumns {
    fn new(table: &Table, suffix: &str) -> Result<Self> {
        let [index, id, chrom, pos] = ["index", "id", "chrom", "pos"].map(|name| format!("{name}{suffix}"));
        Ok(Self {
            index: table.naturals(&index)?,
            id: table.texts(&id)?,
            chrom: table.texts(&chrom)?,
            pos: table.integers(&pos)?,
        })
    }

    fn row(&self, row: usize) -> Locus<'_> {
        Locus { index: self.index[row], id: self.id.value(row), chrom: get(&self.chrom, row), pos: get(&self.pos, row) }
    }
}

/// What a report needs of some rows of a variants table.
pub fn marker_columns(rows: &RecordBatch) -> RecordBatch {
    let place = |name| rows.schema_ref().index_of(name).expect("the rows are those of a variants table");
    rows.project(&["index", "id", "chrom", "pos", "neglog10p", "keep"].map(place)).expect("the columns exist")
}

pub struct MarkerColumns {
    loci: LocusColumns,
    neglog10p: Float64Array,
    keep: BooleanArray,
}

impl MarkerColumns {
    pub fn new(table: &Table) -> Result<Self> {
        Ok(Self {
            loci: LocusColumns::new(table, "")?,
            neglog10p: table.floats("neglog10p")?,
            keep: table.flags("keep")?,
        })
    }

    pub fn rows(&self) -> Vec<Marker<'_>> {
        let marker = |row| Marker {
            locus: self.loci.row(row),
            neglog10p: get(&self.neglog10p, row),
            kept: self.keep.value(row),
        };
        let mut markers: Vec<Marker> = (0..self.keep.len()).map(marker).collect();
        markers.sort_by_key(|marker| marker.locus.index);
        markers
    }
}

pub struct HitColumns<'a> {
    table: &'a Table,
    members: Vec<(LocusColumns, StringArray)>,
    cases: ListArray,
    controls: ListArray,
    odds_ratios: ListArray,
    tests: [Float64Array; 2],
    verdict: StringArray,
    explained_by: StringArray,
    is_lead: BooleanArray,
    clump: Int64Array,
    /// Every other number that the table has, so that a new score or test shows with no change here.
    statistics: Vec<(String, Float64Array)>,
}

impl<'a> HitColumns<'a> {
    pub fn new(table: &'a Table) -> Result<Self> {
        let suffixes = (1..).map(|i| format!("_{i}")).take_while(|suffix| table.has(&format!("id{suffix}")));
        let member =
            |suffix: String| Ok((LocusColumns::new(table, &suffix)?, table.texts(&format!("allele{suffix}"))?));
        let list = |name: &str, item: DataType| -> Result<ListArray> {
            Ok(table.column(name, &DataType::List(Arc::new(Field::new_list_field(item, true))))?.as_list().clone())
        };
        let is_shown_elsewhere =
            |name: &str| TESTS.contains(&name) || name.starts_with("index_") || name.starts_with("pos_");
        let fields = table.rows.schema_ref().fields().iter().zip(table.rows.columns());
        let numbers =
            fields.filter(|(field, column)| field.data_type().is_numeric() && column.null_count() < column.len());
        let names = numbers.map(|(field, _)| field.name()).filter(|name| !is_shown_elsewhere(name));
        Ok(Self {
            table,
            members: suffixes.map(member).collect::<Result<_>>()?,
            cases: list(if table.has("cases") { "cases" } else { "cell_n" }, DataType::UInt32)?,
            controls: list(if table.has("cases") { "controls" } else { "cell_n" }, DataType::UInt32)?,
            odds_ratios: list(if table.has("cases") { "cell_or" } else { "cell_mean" }, DataType::Float64)?,
            tests: [table.floats(TESTS[0])?, table.floats(TESTS[1])?],
            verdict: table.texts("verdict")?,
            explained_by: table.texts("explained_by")?,
            is_lead: table.flags("is_lead")?,
            clump: table.integers("clump")?,
            statistics: names.map(|name| Ok((name.clone(), table.floats(name)?))).collect::<Result<_>>()?,
        })
    }

    pub fn statistic_names(&self) -> Vec<String> {
        self.statistics.iter().map(|(name, _)| name.clone()).collect()
    }

    pub fn rows(&self) -> Result<Vec<Hit<'_>>> {
        (0..self.table.len()).map(|row| self.row(row)).collect()
    }

    fn row(&self, row: usize) -> Result<Hit<'_>> {
        let fault = |what: &str| self.table.error(format!("row {}: {what}; run test again", row + 1));
        let verdict = Verdict::ALL.into_iter().find(|verdict| Some(verdict.name()) == get(&self.verdict, row));
        let [cases, controls] =
            [&self.cases, &self.controls].map(|list| cells::<UInt32Type>(list, row).flatten().collect::<Vec<_>>());
        if [cases.len(), controls.len()] != [3usize.saturating_pow(self.members.len() as u32); 2] {
            return Err(fault("cases and controls do not hold a count for each genotype").into());
        }
        let members =
            self.members.iter().map(|(loci, alleles)| Member { locus: loci.row(row), allele: get(alleles, row) });
        Ok(Hit {
            members: members.collect(),
            cases,
            controls,
            odds_ratios: cells::<Float64Type>(&self.odds_ratios, row).collect(),
            interaction_neglog10p: get(&self.tests[0], row),
            association_neglog10p: get(&self.tests[1], row),
            verdict: verdict.ok_or_else(|| fault("the verdict is not one that epistream gives"))?,
            explained_by: get(&self.explained_by, row),
            is_follower: self.clump.is_valid(row) && get(&self.is_lead, row) == Some(false),
            statistics: self.statistics.iter().map(|(_, column)| get(column, row)).collect(),
        })
    }
}

fn cells<T: ArrowPrimitiveType>(list: &ListArray, row: usize) -> impl Iterator<Item = Option<T::Native>> {
    let (offsets, values) = (list.value_offsets(), list.values().as_primitive::<T>());
    (offsets[row]..offsets[row + 1]).map(move |cell| get(values, cell as usize))
}
