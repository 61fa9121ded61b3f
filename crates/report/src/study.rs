//! What a report is about, as plain data.

use foldhash::HashMap;

use crate::{Genes, Hit, Locus, Manhattan, Network, Networks, Overview, words::combination_noun};

/// How many samples or variants were lost, and why.
#[derive(Clone, Debug, Default)]
pub struct Loss {
    pub reason: String,
    pub count: u64,
}

/// The samples or the variants that were used, and what became of the others.
#[derive(Clone, Debug, Default)]
pub struct Attrition {
    pub used: u64,
    pub losses: Vec<Loss>,
}

/// A stage's options, by name.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub stage: String,
    pub values: Vec<(String, String)>,
}

/// The inflation of the interaction test.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lambda {
    /// Without the genetic background, where one was fitted.
    pub before: Option<f64>,
    pub after: f64,
}

/// A paragraph for a paper, and the works that it cites.
#[derive(Clone, Debug, Default)]
pub struct Methods {
    pub paragraph: String,
    pub references: Vec<String>,
}

/// P-values are −log10 p.
#[derive(Debug, Default)]
pub struct Study<'a> {
    /// The genotype files.
    pub cohort: String,
    pub trait_name: String,
    /// The name of the results table's file.
    pub table_name: String,
    /// The number of samples that are cases, or `None` for a quantitative trait.
    pub cases: Option<u64>,
    /// Members in a combination.
    pub order: usize,
    /// The number of combinations that the threshold corrects for.
    pub space: u128,
    /// Whether the rows were listed, and not searched for.
    pub is_list: bool,
    pub alpha: f64,
    /// What a checked p-value must reach.
    pub threshold: f64,
    /// What permutations say that an interaction p-value must reach.
    pub permutation_threshold: Option<f64>,
    pub lambda: Option<Lambda>,
    /// What may be wrong with the answer, a sentence each.
    pub warnings: Vec<String>,
    /// What else a reader must know to trust it.
    pub notes: Vec<String>,
    /// What the readers and the fit left out or changed.
    pub remarks: Vec<String>,
    /// The IDs of each set of samples with the same genotypes.
    pub duplicates: &'a [Vec<String>],
    pub overview: Overview,
    /// The overview's notable rows, in the order of the table.
    pub hits: Vec<Hit<'a>>,
    /// The columns of further numbers that each hit has.
    pub statistics: Vec<String>,
    pub manhattan: Option<Manhattan>,
    /// The single-locus test of the hits' members, by index.
    pub single_locus: HashMap<u32, f64>,
    /// The interaction test of combinations drawn at random from the whole space.
    pub random_sample: Vec<f64>,
    pub genes: Option<&'a Genes>,
    pub samples: Attrition,
    pub variants: Attrition,
    pub methods: Option<Methods>,
    pub settings: Vec<Settings>,
}

impl<'a> Study<'a> {
    /// The hits from the most notable. What must be cut is cut from the end.
    pub(crate) fn by_rank(&self) -> Vec<&Hit<'a>> {
        let mut hits = Vec::from_iter(&self.hits);
        hits.sort_by_cached_key(|hit| hit.row.rank());
        hits
    }

    /// The strongest first.
    pub(crate) fn findings(&self) -> Vec<&Hit<'a>> {
        let mut findings = Vec::from_iter(self.hits.iter().filter(|hit| hit.row.is_finding()));
        findings.sort_by_key(|hit| hit.row.rank());
        findings
    }

    /// What one combination is called.
    pub(crate) fn noun(&self) -> &'static str {
        combination_noun(self.order)
    }
}

#[cfg(test)]
impl<'a> Study<'a> {
    /// A search of ten combinations that kept these.
    pub(crate) fn of(rows: impl IntoIterator<Item = crate::Row<'a>>) -> Self {
        let mut study = Self { order: 2, space: 10, cases: Some(0), ..Self::default() };
        for (number, row) in rows.into_iter().enumerate() {
            let row = crate::Row { number, ..row };
            study.order = row.members.len();
            study.overview.add(&row);
            study.hits.push(row.in_full());
        }
        study
    }
}

impl<'a> Study<'a> {
    /// Each with the −log10 p of its own test, where that is known.
    pub(crate) fn members_of_findings(&self) -> impl Iterator<Item = (&Locus<'a>, f64)> {
        let members = self.findings().into_iter().flat_map(|hit| &hit.row.members);
        members.filter_map(|member| Some((member, *self.single_locus.get(&member.index)?)))
    }

    /// Those of the rows that the study has in full.
    pub(crate) fn networks(&self) -> Vec<Network> {
        let mut networks = Networks::new(self.genes);
        self.hits.iter().for_each(|hit| networks.add(&hit.row));
        networks.finish()
    }
}
