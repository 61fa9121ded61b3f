//! The candidates table: the combinations that a search kept, with their scores and ranks.

use std::{collections::BTreeMap, path::Path};

use arrow_array::RecordBatch;
use genotypes::{Cohort, Variant, VariantIndex};
use search::{Candidate, Combination};
use stats::{MAX_ORDER, Score};

use crate::{Columns, Fingerprint, Kind, Metadata, Result, Searched, Table, read_variants};

#[derive(Clone, Debug, PartialEq)]
pub struct Candidates {
    /// Its `searched` is there.
    pub metadata: Metadata,
    pub scores: Vec<Score>,
    /// Sorted by the first score, best first.
    pub rows: Vec<Candidate>,
    /// At least the members of the rows. A table that was read has no alleles.
    pub variants: BTreeMap<VariantIndex, Variant>,
}

impl Candidates {
    /// Takes the names and fingerprints of the rows' members from the cohort that was searched.
    pub fn new(rows: Vec<Candidate>, scores: &[Score], cohort: &Cohort, metadata: Metadata) -> Self {
        let metadata = Metadata { kind: Kind::Candidates, ..metadata };
        let mut candidates = Self { metadata, scores: scores.to_vec(), rows, variants: BTreeMap::new() };
        for member in candidates.members().into_iter().map(|index| cohort.member(index)) {
            candidates.variants.insert(member.index, member.variant.clone());
            candidates.metadata.members.insert(member.index.0, Fingerprint::of([&member.counts]));
        }
        candidates
    }

    pub fn searched(&self) -> &Searched {
        self.metadata.searched.as_ref().expect("candidates come from a search")
    }

    /// Every variant in a row, once each and in file order.
    pub fn members(&self) -> Vec<VariantIndex> {
        let mut members: Vec<_> = self.rows.iter().flat_map(|row| row.combination.members()).copied().collect();
        members.sort_unstable();
        members.dedup();
        members
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::from_table(&Table::read(path)?)
    }

    pub fn from_table(table: &Table) -> Result<Self> {
        let metadata = table.expect(&[Kind::Candidates])?.clone();
        let order = metadata.searched.as_ref().map(|searched| searched.order);
        let order = order.filter(|order| (2..=MAX_ORDER).contains(order));
        let order = order.ok_or_else(|| table.error("its metadata names no search; run score again"))?;

        let (mut indices, mut variants) = (Vec::new(), BTreeMap::new());
        for member in 1..=order {
            let column: Vec<_> = table.naturals(&format!("index_{member}"))?.into_iter().map(VariantIndex).collect();
            variants.extend(column.iter().copied().zip(read_variants(table, &format!("_{member}"))?));
            indices.push(column);
        }
        let score_of = |column: &str| Score::of_rank_column(column, metadata.samples.trait_kind());
        let scores: Vec<Score> =
            table.rows.schema().fields().iter().filter_map(|field| score_of(field.name())).collect();
        let mut values: Vec<Vec<Option<f64>>> = Vec::new();
        let mut ranks: Vec<Vec<Option<u32>>> = Vec::new();
        for score in &scores {
            for column in score.columns() {
                values.push(table.floats(column.name)?.iter().collect());
            }
            ranks.push(table.integers(&score.rank_column())?.iter().map(|rank| rank?.try_into().ok()).collect());
        }

        let rows = table.naturals("n")?.into_iter().enumerate().map(|(row, samples)| {
            let members = indices.iter().map(|column| column[row]);
            if !members.clone().is_sorted_by(|a, b| a < b) {
                return Err(table.error(format!("row {}: the members are not in the order of their index", row + 1)));
            }
            let (values, ranks) = (values.iter().map(|v| v[row]).collect(), ranks.iter().map(|r| r[row]).collect());
            Ok(Candidate { combination: Combination::new(members), samples, values, ranks })
        });
        Ok(Self { rows: rows.collect::<Result<_>>()?, metadata, scores, variants })
    }

    /// Adds the columns of some of the rows.
    pub(crate) fn add_columns(&self, rows: &[&Candidate], columns: &mut Columns) {
        for member in 0..self.searched().order {
            let indices = rows.iter().map(|row| row.combination.members()[member]);
            let variants: Vec<&Variant> = indices.clone().map(|index| &self.variants[&index]).collect();
            let name = |column: &str| format!("{column}_{}", member + 1);
            columns
                .integers(&name("index"), indices.map(|index| Some(index.0.into())))
                .texts(&name("id"), variants.iter().map(|variant| Some(&variant.id)))
                .texts(&name("chrom"), variants.iter().map(|variant| variant.chrom.as_ref()))
                .integers(&name("pos"), variants.iter().map(|variant| variant.pos));
        }
        columns.integers("n", rows.iter().map(|row| Some(row.samples.into())));
        let mut at = 0..;
        for (list, score) in self.scores.iter().enumerate() {
            for (column, at) in score.columns().zip(&mut at) {
                let values = rows.iter().map(|row| row.values[at]);
                match column.integer {
                    true => columns.integers(column.name, values.map(|value| Some(value? as i64))),
                    false => columns.floats(column.name, values),
                };
            }
            columns.integers(&score.rank_column(), rows.iter().map(|row| row.ranks[list].map(i64::from)));
        }
    }

    pub fn batch(&self) -> RecordBatch {
        let mut columns = Columns::default();
        self.add_columns(&Vec::from_iter(&self.rows), &mut columns);
        columns.to_batch()
    }

    /// The table in memory.
    pub fn table(&self) -> Table {
        Table::new(self.batch(), self.metadata.clone())
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        self.table().write(path)
    }
}
