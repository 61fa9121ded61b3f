//! A row with its tests, and the rule that gives it a verdict.

use genotypes::CompactString;
use rayon::prelude::*;
use search::Combination;
use stats::{NegLog10P, inference::Estimate};

use crate::{Cells, Checked, Discovery, Effect, Inflation, Interaction, Measures, Recoding, Verdict};

/// What a verdict is measured against.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub threshold: NegLog10P,
    pub association_threshold: NegLog10P,
    /// The number of tests that the threshold corrects for.
    pub tests: u128,
    /// Genomic control.
    pub control: Inflation,
    /// Whether association is FHSA-SED's modified G-test.
    pub is_modified_g: bool,
    /// Whether hits are tested again given blocks.
    pub checks_blocks: bool,
    pub clump_r2: f64,
    /// The rows of the whole table. All are refitted if the budget allows.
    pub rows: u64,
    /// Whether, short of that, the best rows are refitted, and not only those whose verdict is in doubt.
    pub refits_best: bool,
    /// The most hits to check at once, each with a fit of its own.
    pub checks_at_once: usize,
}

/// A combination with its tests and its verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Judged {
    pub combination: Combination,
    /// Given the covariates and, for a quantitative trait, the background.
    pub measures: Measures,
    /// The two tests given the whole null model.
    pub given_null: Interaction,
    /// What the χ² of both are divided by, for the fit's having followed small cells.
    pub overfit: f64,
    /// The better of the two: as measured; given the null model and genomic control; and given the blocks too.
    pub unchecked: Option<Checked>,
    pub adjusted: Option<Checked>,
    pub checked: Option<Checked>,
    /// The interaction's q-value over the whole space.
    pub false_discovery: Option<NegLog10P>,
    pub verdict: Verdict,
    pub explained_by: Option<CompactString>,
    /// A hit's clump, from 1, and whether it leads it.
    pub clump: Option<(u32, bool)>,
    /// The family-wise p-values of the interaction and of the association, from permutations.
    pub family_wise: [Option<NegLog10P>; 2],
    /// Where the combination was found in another cohort.
    pub discovery: Option<Discovery>,
}

impl Judged {
    pub fn is_lead(&self) -> bool {
        self.clump.is_none_or(|(_, is_lead)| is_lead)
    }

    /// The better of some tests of this combination, under genomic control.
    pub(crate) fn better_of(&self, tests: &Interaction, control: Inflation) -> Option<Checked> {
        Checked::of(tests, control.times(self.overfit))
    }

    /// Sets the row beside its discovery. An opposite pattern is no evidence for what was discovered.
    pub fn compare(&mut self, theirs: &Effect, rules: &Rules) {
        let discovery = Discovery::new(theirs, &self.measures);
        if discovery.concordant == Some(false) {
            self.checked = self.checked.map(Checked::annulled);
            self.verdict = self.lesser_verdict(rules);
            self.explained_by = None;
        }
        self.discovery = Some(discovery);
    }

    /// Makes the row count other alleles.
    pub fn recode(&mut self, members: &[Recoding]) {
        let recoded = |estimate: Option<Estimate>| estimate.map(|estimate| Recoding::of_additive(members, estimate));
        self.measures.cells = self.measures.cells.recoded(members);
        self.measures.additive = recoded(self.measures.additive);
        if let Some(discovery) = &mut self.discovery {
            discovery.additive = recoded(discovery.additive);
            discovery.combined = recoded(discovery.combined);
        }
    }

    /// The verdict of a row that is no hit.
    fn lesser_verdict(&self, rules: &Rules) -> Verdict {
        if matches!(&self.measures.cells, Cells::Classes(table) if table.totals().contains(&0)) {
            Verdict::Untestable
        } else if self.measures.association.neglog10p >= Some(rules.association_threshold) {
            Verdict::Association
        } else if self.measures.interaction.full.neglog10p.is_none() {
            Verdict::Untestable
        } else {
            Verdict::NotSignificant
        }
    }

    pub(crate) fn decide(&mut self, checked: Option<Checked>, cause: Option<CompactString>, rules: &Rules) {
        let passes = |checked: Option<Checked>| checked.is_some_and(|checked| checked.neglog10p >= rules.threshold);
        self.checked = checked;
        self.verdict = match passes(checked) {
            true => Verdict::Interaction,
            false if passes(self.unchecked) || passes(self.adjusted) => Verdict::Confounded,
            false => self.lesser_verdict(rules),
        };
        self.explained_by = cause.filter(|_| self.verdict == Verdict::Confounded);
    }
}

/// The places of the rows in the order of the table: by interaction p, and then by index.
pub fn ranking(rows: &[Judged]) -> Vec<usize> {
    sorted_by(rows, 0..rows.len(), |row| row.measures.interaction.full.neglog10p.map_or(-1.0, |p| p.0))
}

/// Some places of rows, highest key first.
pub(crate) fn sorted_by(
    rows: &[Judged],
    places: impl Iterator<Item = usize>,
    key: impl Fn(&Judged) -> f64,
) -> Vec<usize> {
    let mut keys = Vec::from_iter(places.map(|at| (key(&rows[at]), rows[at].combination, at)));
    keys.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    keys.into_iter().map(|key| key.2).collect()
}

/// Whether one pass leaves in doubt on which side of the threshold a −log10 p lies.
pub(crate) fn is_near(level: f64, threshold: f64) -> bool {
    (0.75 * threshold..1.5 * threshold).contains(&level)
}
