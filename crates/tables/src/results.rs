//! The results table: the candidates with their tests and verdicts, the most significant interaction first.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, ListArray, UInt32Array,
    types::{Float64Type, Int64Type},
};
use genotypes::CompactString;
pub use genotypes::Verdict;
use search::Combination;
use serde::{Deserialize, Serialize};
use stats::{
    NegLog10P, Test,
    inference::{OddsRatio, cell_odds_ratios},
};

use crate::{Candidates, Columns, Kind, Table};

/// The value of `explained_by` for a hit that falls to the principal components.
pub const STRUCTURE: &str = "structure";

/// A test with its p-value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tested {
    pub g: f64,
    pub df: u32,
    pub neglog10p: Option<NegLog10P>,
    /// Family-wise, from permutations.
    pub permuted: Option<NegLog10P>,
}

impl From<Test> for Tested {
    fn from(test: Test) -> Self {
        Self { g: test.g, df: test.df, neglog10p: test.neglog10p(), permuted: None }
    }
}

/// What the test stage adds to a candidate.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub combination: Combination,
    pub table: stats::Table,
    pub association: Tested,
    pub interaction: Tested,
    /// The interaction's q-value over the whole space.
    pub false_discovery: Option<NegLog10P>,
    pub additive: Option<OddsRatio>,
    pub verdict: Verdict,
    /// A variant's ID, or [`STRUCTURE`].
    pub explained_by: Option<CompactString>,
    /// A hit's interaction p-value given the confounder that weakens it most.
    pub checked: Option<NegLog10P>,
    /// A hit's clump, from 1, and whether it leads it.
    pub clump: Option<(u32, bool)>,
}

/// The positions of the rows in the order of the table: by interaction p, and then by index.
pub fn ranking(rows: &[Row]) -> Vec<usize> {
    let key = |row: &Row| row.interaction.neglog10p.map_or(-1.0, |p| p.0);
    let mut keys: Vec<_> = rows.iter().enumerate().map(|(at, row)| (key(row), row.combination, at)).collect();
    keys.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    keys.into_iter().map(|key| key.2).collect()
}

/// What became of a check for confounders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    #[default]
    NoHits,
    Off,
    TooFewVariants,
    /// The principal components do not predict the trait, so they confound nothing.
    Unrelated,
    Done,
}

impl Check {
    /// Words that follow the name of the check.
    pub fn description(self) -> &'static str {
        match self {
            Self::NoHits => "had no hit to check",
            Self::Off => "was turned off",
            Self::TooFewVariants => "needs more variants than the cohort has",
            Self::Unrelated => "found no structure that predicts the trait",
            Self::Done => "was done",
        }
    }
}

/// How the rows were judged. P-values are −log10 p.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Testing {
    pub alpha: f64,
    /// The number of tests that the interaction's threshold corrects for.
    pub tests: f64,
    pub interaction_threshold: f64,
    pub assoc_threshold: f64,
    /// The controls, then the cases, that have every covariate.
    pub samples: [u64; 2],
    pub covariates: Vec<String>,
    /// What the user should know of them, in sentences.
    pub notes: Vec<String>,
    pub phantom_check: Check,
    pub structure_check: Check,
    pub permutations: Option<Permutations>,
    /// Present where the candidates were a list from elsewhere: each of its combinations that could not be tested,
    /// with the reason.
    pub not_found: Option<Vec<String>>,
    /// The interaction p-values of a random sample of all combinations, ascending.
    pub qq: Vec<f32>,
}

/// The best p-value of the whole search under each null trait, ascending.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Permutations {
    pub interaction: Vec<f64>,
    pub association: Vec<f64>,
    /// The lower-order effects that the null for interaction keeps.
    pub kept_effects: Vec<String>,
}

/// A results table. Row `i` belongs to row `i` of the candidates.
#[derive(Clone, Debug)]
pub struct Results {
    /// Their variants have the alleles that the tables count, and their metadata has the [`Testing`].
    pub candidates: Candidates,
    pub rows: Vec<Row>,
}

impl Results {
    pub fn new(mut candidates: Candidates, rows: Vec<Row>, testing: Testing) -> Self {
        candidates.metadata.kind = Kind::Results;
        candidates.metadata.findings.test = Some(testing);
        Self { candidates, rows }
    }

    pub fn testing(&self) -> &Testing {
        self.candidates.metadata.findings.test.as_ref().expect("results have been tested")
    }

    /// The table in memory.
    pub fn table(&self) -> Table {
        let (candidates, ranking) = (self.candidates.columns().to_batch(), ranking(&self.rows));
        let mut columns = Columns::default();
        let taken = UInt32Array::from_iter_values(ranking.iter().map(|&at| at as u32));
        for (field, column) in candidates.schema().fields().iter().zip(candidates.columns()) {
            columns.array(field.name(), arrow_select::take::take(column, &taken, None).expect("the rows exist"));
        }
        self.add_columns(&ranking.iter().map(|&at| &self.rows[at]).collect::<Vec<_>>(), &mut columns);
        Table::new(columns.to_batch(), self.candidates.metadata.clone())
    }

    fn add_columns(&self, rows: &[&Row], columns: &mut Columns) {
        let rows = || rows.iter().copied();
        for member in 0..self.candidates.searched().order {
            let variants: Vec<_> =
                rows().map(|row| &self.candidates.variants[&row.combination.members()[member]]).collect();
            columns
                .texts(&format!("allele_{}", member + 1), variants.iter().map(|v| v.allele.as_ref()))
                .texts(&format!("other_allele_{}", member + 1), variants.iter().map(|v| v.other_allele.as_ref()));
        }
        let counts = |class: usize| -> ArrayRef {
            let lists = rows().map(|row| Some(row.table.cells().iter().map(move |cell| Some(i64::from(cell[class])))));
            Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))
        };
        let of_cells = |value: fn(OddsRatio) -> f64| -> ArrayRef {
            let lists = rows().map(|row| Some(cell_odds_ratios(&row.table).map(move |ratio| ratio.map(value))));
            Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(lists))
        };
        columns
            .integers("n", rows().map(|row| Some(row.table.samples().into())))
            .array("cases", counts(1))
            .array("controls", counts(0))
            .floats("r2", rows().map(|row| stats::r2(&row.table)));
        let tests = rows().map(|row| (row.association, row.interaction));
        let (association, interaction): (Vec<_>, Vec<_>) = tests.unzip();
        for (name, tests) in [("assoc", association), ("interaction", interaction)] {
            columns
                .floats(&format!("{name}_g"), tests.iter().map(|test| Some(test.g)))
                .integers(&format!("{name}_df"), tests.iter().map(|test| Some(test.df.into())))
                .floats(&format!("{name}_neglog10p"), tests.iter().map(|test| Some(test.neglog10p?.0)))
                .floats(&format!("{name}_perm_neglog10p"), tests.iter().map(|test| Some(test.permuted?.0)));
        }
        columns
            .floats("interaction_neglog10q", rows().map(|row| Some(row.false_discovery?.0)))
            .texts("verdict", rows().map(|row| Some(row.verdict.name())))
            .texts("explained_by", rows().map(|row| row.explained_by.as_ref()))
            .floats("checked_neglog10p", rows().map(|row| Some(row.checked?.0)))
            .integers("clump", rows().map(|row| Some(row.clump?.0.into())))
            .flags("is_lead", rows().map(|row| Some(row.clump?.1)))
            .floats("additive_or", rows().map(|row| Some(row.additive?.ratio())))
            .floats("additive_se", rows().map(|row| Some(row.additive?.standard_error)))
            .floats("additive_neglog10p", rows().map(|row| Some(row.additive?.neglog10p().0)))
            .array("cell_or", of_cells(OddsRatio::ratio))
            .array("cell_or_se", of_cells(|ratio| ratio.standard_error));
    }
}
