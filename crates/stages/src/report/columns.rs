//! The columns of the variants and results tables, and the report's rows, which borrow their text.

use arrow_array::{Array, ArrayAccessor, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use model::Verdict;
use report::{Coding, Hit, Interval, Locus, Marker, Row};
use tables::{Metadata, Table};

use super::Parts;
use crate::Result;

const LOCUS: [&str; 4] = ["index", "id", "chrom", "pos"];
const MARKER: [&str; 6] = ["index", "id", "chrom", "pos", "neglog10p", "keep"];
/// What a [`Row`] holds besides its members.
const ROW: [&str; 6] =
    ["verdict", "explained_by", "is_lead", "interaction_neglog10p", "checked_neglog10p", "concordant"];
/// The stems of the columns of the product's effect: in this cohort, in the one that discovered it, and in both.
const EFFECTS: [&str; 3] = ["additive", "discovery", "combined"];

fn get<A: ArrayAccessor>(array: A, row: usize) -> Option<A::Item> {
    array.is_valid(row).then(|| array.value(row))
}

/// `_1`, `_2` and so on: one for each member of a row.
pub(crate) fn member_suffixes(table: &Table) -> Vec<String> {
    (1..).map(|member| format!("_{member}")).take_while(|suffix| table.has(&format!("id{suffix}"))).collect()
}

/// The effects that a table has: the stem of each, the column of its values, and its interval in each row.
pub(crate) fn effects(table: &Table) -> Result<Vec<Effect>> {
    type Form = (&'static str, fn(f64, Option<f64>) -> Interval);
    let forms: [Form; 2] = [("or", Interval::of_ratio), ("beta", Interval::of_slope)];
    let mut effects = Vec::new();
    for (stem, (ending, interval)) in EFFECTS.into_iter().flat_map(|stem| forms.map(|form| (stem, form))) {
        let [column, errors] = [ending, "se"].map(|ending| format!("{stem}_{ending}"));
        if table.has(&column) {
            let (values, errors) = (table.floats(&column)?, table.floats(&errors)?);
            let intervals = values.iter().zip(&errors).map(|(value, error)| Some(interval(value?, error))).collect();
            effects.push(Effect { stem, column, intervals });
        }
    }
    Ok(effects)
}

/// An estimate of the product of the allele counts, in each row of a table.
pub(crate) struct Effect {
    stem: &'static str,
    pub column: String,
    pub intervals: Vec<Option<Interval>>,
}

struct LocusColumns {
    index: Vec<u32>,
    id: StringArray,
    chrom: StringArray,
    pos: Int64Array,
}

impl LocusColumns {
    fn new(table: &Table, suffix: &str) -> Result<Self> {
        let [index, id, chrom, pos] = LOCUS.map(|name| format!("{name}{suffix}"));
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
    rows.project(&MARKER.map(place)).expect("the columns exist")
}

pub fn for_each_marker(variants: &dyn Parts, mut each: impl FnMut(&Marker)) -> Result<()> {
    variants.for_each(&MARKER.map(String::from), &mut |part| {
        let loci = LocusColumns::new(part, "")?;
        for (row, (neglog10p, keep)) in part.floats("neglog10p")?.iter().zip(&part.flags("keep")?).enumerate() {
            each(&Marker { locus: loci.row(row), neglog10p, kept: keep == Some(true) });
        }
        Ok(())
    })
}

pub fn for_each_row(results: &dyn Parts, mut each: impl FnMut(&Row)) -> Result<()> {
    let suffixes = member_suffixes(results.head());
    let members = suffixes.iter().flat_map(|suffix| LOCUS.map(|name| format!("{name}{suffix}")));
    let mut first = 0;
    results.for_each(&Vec::from_iter(members.chain(ROW.map(String::from))), &mut |part| {
        let columns = RowColumns::new(part)?;
        for row in 0..part.len() {
            each(&columns.row(row, first + row)?);
        }
        first += part.len();
        Ok(())
    })
}

struct RowColumns<'a> {
    table: &'a Table,
    members: Vec<LocusColumns>,
    verdict: StringArray,
    explained_by: StringArray,
    is_lead: BooleanArray,
    interaction: Float64Array,
    checked: Float64Array,
    /// Only a replication has it.
    concordant: Option<BooleanArray>,
}

impl<'a> RowColumns<'a> {
    fn new(table: &'a Table) -> Result<Self> {
        let [verdict, explained_by, is_lead, interaction, checked, concordant] = ROW;
        Ok(Self {
            table,
            members: member_suffixes(table)
                .iter()
                .map(|suffix| LocusColumns::new(table, suffix))
                .collect::<Result<_>>()?,
            verdict: table.texts(verdict)?,
            explained_by: table.texts(explained_by)?,
            is_lead: table.flags(is_lead)?,
            interaction: table.floats(interaction)?,
            checked: table.floats(checked)?,
            concordant: table.has(concordant).then(|| table.flags(concordant)).transpose()?,
        })
    }

    /// `number` is the row's place in the whole table.
    fn row(&self, row: usize, number: usize) -> Result<Row<'_>> {
        let verdict = Verdict::ALL.into_iter().find(|verdict| Some(verdict.name()) == get(&self.verdict, row));
        let unknown = || {
            self.table.error(format!("row {}: the verdict is not one that epistream gives; run test again", number + 1))
        };
        Ok(Row {
            number,
            members: self.members.iter().map(|loci| loci.row(row)).collect(),
            verdict: verdict.ok_or_else(unknown)?,
            explained_by: get(&self.explained_by, row),
            is_follower: get(&self.is_lead, row) == Some(false),
            interaction: get(&self.interaction, row),
            checked: get(&self.checked, row),
            concordant: self.concordant.as_ref().and_then(|flags| get(flags, row)),
        })
    }
}

pub struct HitColumns<'a> {
    rows: RowColumns<'a>,
    alleles: Vec<[StringArray; 2]>,
    association: Float64Array,
    clump: Int64Array,
    effects: Vec<Effect>,
    /// Every other number that the table has, so that a new score or test shows with no change here.
    statistics: Vec<(String, Float64Array)>,
}

impl<'a> HitColumns<'a> {
    pub fn new(table: &'a Table) -> Result<Self> {
        let alleles = |suffix: &String| {
            Ok([table.texts(&format!("allele{suffix}"))?, table.texts(&format!("other_allele{suffix}"))?])
        };
        let effects = effects(table)?;
        let is_shown_elsewhere = |name: &str| {
            ROW.contains(&name)
                || name == "assoc_neglog10p"
                || ["index_", "pos_"].iter().any(|prefix| name.starts_with(prefix))
                || effects.iter().any(|effect| name == effect.column)
        };
        let fields = table.rows.schema_ref().fields().iter().zip(table.rows.columns());
        let numbers =
            fields.filter(|(field, column)| field.data_type().is_numeric() && column.null_count() < column.len());
        let names = numbers.map(|(field, _)| field.name()).filter(|name| !is_shown_elsewhere(name));
        Ok(Self {
            rows: RowColumns::new(table)?,
            alleles: member_suffixes(table).iter().map(alleles).collect::<Result<_>>()?,
            association: table.floats("assoc_neglog10p")?,
            clump: table.integers("clump")?,
            statistics: names.map(|name| Ok((name.clone(), table.floats(name)?))).collect::<Result<_>>()?,
            effects,
        })
    }

    pub fn statistic_names(&self) -> Vec<String> {
        self.statistics.iter().map(|(name, _)| name.clone()).collect()
    }

    /// `numbers` are the rows' places in the whole table.
    pub fn hits<'b>(&'b self, numbers: &[usize], metadata: &'b Metadata) -> Result<Vec<Hit<'b>>> {
        let table = self.rows.table;
        let cells = tables::read_cells(table, self.alleles.len())?;
        let cells = cells.ok_or_else(|| table.error("lacks the columns of its cells; run test again"))?;
        let coding = |row: usize, member: usize| {
            let past_variants = u64::from(self.rows.members[member].index[row]).checked_sub(metadata.variants_read);
            match past_variants.and_then(|at| metadata.exposures.get(at as usize)) {
                Some(exposure) => Coding::Levels(&exposure.levels),
                None => Coding::Alleles(self.alleles[member].each_ref().map(|column| get(column, row))),
            }
        };
        let hit = |(row, (cells, &number)): (usize, (_, &usize))| {
            Ok(Hit {
                row: self.rows.row(row, number)?,
                codings: (0..self.alleles.len()).map(|member| coding(row, member)).collect(),
                cells,
                association: get(&self.association, row),
                clump: get(&self.clump, row),
                effects: EFFECTS.map(|stem| self.effects.iter().find(|effect| effect.stem == stem)?.intervals[row]),
                statistics: self.statistics.iter().map(|(_, column)| get(column, row).unwrap_or(f64::NAN)).collect(),
            })
        };
        cells.into_iter().zip(numbers).enumerate().map(hit).collect()
    }
}
