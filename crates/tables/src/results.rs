//! The results table: the candidates with their tests and verdicts, the most significant interaction first.

use std::path::Path;

use arrow_array::{
    RecordBatch, UInt32Array,
    types::{Float64Type, Int64Type},
};
use arrow_select::take::take_record_batch;
use model::{CellMean, Cells, Discovery, Judged, Statistic, Tested, ranking};
use stats::{TraitKind, inference::Estimate};

use crate::{Candidates, Columns, Kind, Result, Table, Testing, Writer, part_rows};

/// A results table. Row `i` belongs to row `i` of the candidates.
#[derive(Clone, Debug)]
pub struct Results {
    /// Their variants have the alleles that the tables count, and their metadata has the [`Testing`].
    pub candidates: Candidates,
    /// The candidates as their file held them, with any columns that no stage knows.
    pub stored: Option<RecordBatch>,
    pub rows: Vec<Judged>,
}

impl Results {
    pub fn new(mut candidates: Candidates, rows: Vec<Judged>, testing: Testing) -> Self {
        candidates.metadata.kind = Kind::Results;
        candidates.metadata.findings.test = Some(testing);
        Self { candidates, stored: None, rows }
    }

    pub fn testing(&self) -> &Testing {
        self.candidates.metadata.findings.test.as_ref().expect("results have been tested")
    }

    /// The table in memory.
    pub fn table(&self) -> Table {
        Table::new(self.batch(&ranking(&self.rows)), self.candidates.metadata.clone())
    }

    /// The table's rows, so many at a time. There is at least one part.
    pub fn parts(&self, size: usize) -> impl Iterator<Item = RecordBatch> {
        let ranking = ranking(&self.rows);
        let starts = (0..ranking.len().max(1)).step_by(size);
        starts.map(move |start| self.batch(&ranking[start..ranking.len().min(start + size)]))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        Writer::of_groups(path, self.parts(part_rows(self.rows.len())))?.finish(&self.candidates.metadata)
    }

    /// The rows at these places.
    fn batch(&self, places: &[usize]) -> RecordBatch {
        let taken = UInt32Array::from_iter_values(places.iter().map(|&at| at as u32));
        let stored = self.stored.as_ref().map(|stored| take_record_batch(stored, &taken).expect("the rows exist"));
        let mut columns = stored.as_ref().map(Columns::of).unwrap_or_default();
        self.candidates.add_columns(&Vec::from_iter(places.iter().map(|&at| &self.candidates.rows[at])), &mut columns);
        let rows = Vec::from_iter(places.iter().map(|&at| &self.rows[at]));
        let kind = self.candidates.metadata.samples.trait_kind();
        self.add_alleles(&rows, &mut columns);
        let mut sheet = Sheet { rows: &rows, kind, columns };
        sheet.add_counts();
        sheet.add_tests();
        sheet.add_verdicts();
        sheet.add_effects();
        if self.testing().not_found.is_some() {
            sheet.add_discoveries();
        }
        sheet.columns.to_batch()
    }

    fn add_alleles(&self, rows: &[&Judged], columns: &mut Columns) {
        for member in 0..self.candidates.searched().order {
            let variants = rows.iter().map(|row| &self.candidates.variants[&row.combination.members()[member]]);
            let variants = Vec::from_iter(variants);
            columns
                .texts(&format!("allele_{}", member + 1), variants.iter().map(|v| v.allele.as_ref()))
                .texts(&format!("other_allele_{}", member + 1), variants.iter().map(|v| v.other_allele.as_ref()));
        }
    }
}

/// The columns of some rows, in the making.
struct Sheet<'a> {
    rows: &'a [&'a Judged],
    kind: TraitKind,
    columns: Columns,
}

impl Sheet<'_> {
    fn floats(&mut self, name: &str, value: impl Fn(&Judged) -> Option<f64>) {
        self.columns.floats(name, self.rows.iter().map(|row| value(row)));
    }

    fn integers(&mut self, name: &str, value: impl Fn(&Judged) -> Option<u32>) {
        self.columns.integers(name, self.rows.iter().map(|row| value(row).map(i64::from)));
    }

    fn add_counts(&mut self) {
        self.integers("n", |row| Some(row.measures.cells.samples()));
        let classes = match self.kind {
            TraitKind::CaseControl => &[("cases", 1), ("controls", 0)][..],
            TraitKind::Quantitative => &[("cell_n", 0)],
        };
        for &(name, class) in classes {
            let counts = |row: &&Judged| {
                Vec::from_iter(row.measures.cells.counts().cells().iter().map(|cell| Some(i64::from(cell[class]))))
            };
            self.columns.lists::<Int64Type, _>(name, self.rows.iter().map(counts));
        }
        self.floats("r2", |row| row.measures.cells.r2());
    }

    fn add_tests(&mut self) {
        self.add_test("assoc", |row| &row.measures.association);
        self.floats("assoc_perm_neglog10p", |row| Some(row.family_wise[1]?.0));
        self.add_test("interaction", |row| &row.measures.interaction.full);
        self.floats("interaction_perm_neglog10p", |row| Some(row.family_wise[0]?.0));
        self.floats("interaction_neglog10q", |row| Some(row.false_discovery?.0));
        self.add_test("product", |row| &row.measures.interaction.product);
    }

    fn add_test(&mut self, name: &str, test: fn(&Judged) -> &Tested) {
        let statistics = |row: &Judged| match test(row).statistic {
            Statistic::Deviance { g, chi2 } => (g, chi2, None),
            Statistic::Variance { f, robust_chi2, residual_df } => (f, robust_chi2, Some(residual_df)),
        };
        let [first, second] = match self.kind {
            TraitKind::CaseControl => ["g", "chi2"],
            TraitKind::Quantitative => ["f", "robust_chi2"],
        };
        self.floats(&format!("{name}_{first}"), |row| Some(statistics(row).0));
        self.integers(&format!("{name}_df"), |row| Some(test(row).df));
        self.floats(&format!("{name}_neglog10p"), |row| Some(test(row).neglog10p?.0));
        self.floats(&format!("{name}_{second}"), |row| Some(statistics(row).1));
        if self.kind == TraitKind::Quantitative {
            self.integers(&format!("{name}_residual_df"), |row| statistics(row).2);
        }
    }

    fn add_verdicts(&mut self) {
        let rows = || self.rows.iter();
        self.columns
            .texts("verdict", rows().map(|row| Some(row.verdict.name())))
            .texts("explained_by", rows().map(|row| row.explained_by.as_ref()));
        self.floats("adjusted_neglog10p", |row| Some(row.adjusted?.neglog10p.0));
        self.floats("checked_neglog10p", |row| Some(row.checked?.neglog10p.0));
        self.floats("checked_chi2", |row| Some(row.checked?.chi2));
        self.integers("checked_df", |row| Some(row.checked?.df));
        self.integers("checked_tests", |row| Some(row.checked?.tests));
        self.integers("clump", |row| Some(row.clump?.0));
        self.columns.flags("is_lead", self.rows.iter().map(|row| Some(row.clump?.1)));
    }

    fn add_effects(&mut self) {
        self.add_estimate("additive", |row| row.measures.additive);
        let cells = || self.rows.iter().map(|row| &row.measures.cells);
        if self.kind == TraitKind::Quantitative {
            let of_means = |value: fn(&CellMean) -> Option<f64>| {
                cells()
                    .map(move |cells| if let Cells::Values(means) = cells { &means[..] } else { &[] }.iter().map(value))
            };
            self.columns
                .lists::<Float64Type, _>("cell_mean", of_means(|cell| cell.mean))
                .lists::<Float64Type, _>("cell_se", of_means(|cell| cell.standard_error));
            return;
        }
        let ratios = Vec::from_iter(cells().map(Cells::log_odds_ratios));
        let of_ratios = |value: fn(Estimate) -> f64| {
            ratios.iter().map(move |ratios| ratios.iter().map(move |ratio| ratio.map(value)))
        };
        self.columns
            .lists::<Float64Type, _>("cell_or", of_ratios(|ratio| libm::exp(ratio.value)))
            .lists::<Float64Type, _>("cell_or_se", of_ratios(|ratio| ratio.standard_error));
    }

    fn add_estimate(&mut self, name: &str, estimate: impl Fn(&Judged) -> Option<Estimate>) {
        match self.kind {
            TraitKind::CaseControl => self.floats(&format!("{name}_or"), |row| Some(libm::exp(estimate(row)?.value))),
            TraitKind::Quantitative => self.floats(&format!("{name}_beta"), |row| Some(estimate(row)?.value)),
        }
        self.floats(&format!("{name}_se"), |row| Some(estimate(row)?.standard_error));
        self.floats(&format!("{name}_neglog10p"), |row| Some(estimate(row)?.neglog10p().0));
    }

    fn add_discoveries(&mut self) {
        let of = |value: fn(Discovery) -> Option<Estimate>| move |row: &Judged| value(row.discovery?);
        self.add_estimate("discovery", of(|discovery| discovery.additive));
        self.columns.flags("concordant", self.rows.iter().map(|row| row.discovery?.concordant));
        self.add_estimate("combined", of(|discovery| discovery.combined));
    }
}

/// The cells of each row of a results table of either kind of trait, or `None` if the table has none.
pub fn read_cells(table: &Table, order: usize) -> Result<Option<Vec<Cells>>> {
    let has_all = |names: &&&[&str]| names.iter().all(|name| table.has(name));
    let layouts: [&[&str]; 2] = [&["controls", "cases"], &["cell_n", "cell_mean", "cell_se"]];
    let Some(names) = layouts.iter().find(has_all) else { return Ok(None) };
    let lists: Vec<_> = names.iter().map(|name| table.lists(name)).collect::<Result<_>>()?;
    let count = |count: Option<f64>| count.unwrap_or_default() as u32;
    let cells = |row: usize| {
        if lists.iter().any(|list| list.row(row).len() != stats::cell_count(order)) {
            let names = names.join(", ");
            return Err(table.error(format!("row {}: {names} lack a value for a genotype; run test again", row + 1)));
        }
        let pairs = lists[0].row(row).zip(lists[1].row(row));
        Ok(match lists.get(2) {
            None => Cells::Classes(stats::Table::new(pairs.map(|(a, b)| [count(a), count(b)]).collect())),
            Some(errors) => {
                Cells::Values(Vec::from_iter(pairs.zip(errors.row(row)).map(|((n, mean), standard_error)| CellMean {
                    samples: count(n),
                    mean,
                    standard_error,
                })))
            }
        })
    };
    (0..table.len()).map(cells).collect::<Result<_>>().map(Some)
}
