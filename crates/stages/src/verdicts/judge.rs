//! From candidates to verdicts.

use genotypes::Cohort;
use search::{Combination, count};
use stats::{
    NegLog10P, association,
    inference::{Regression, false_discovery, modified_g},
    interaction,
};
use tables::{
    Searched,
    results::{Row, Testing, Verdict, ranking},
};

use super::{AssociationTest, Tester, adjustment::regression, clump, confounders::Survey, distinct, each};
use crate::{Context, Result};

impl Tester<'_> {
    /// A row for each of the combinations, whose members `cohort` holds.
    pub(super) fn give_verdicts(
        &self,
        cohort: &Cohort,
        combinations: impl Iterator<Item = Combination>,
        searched: &Searched,
        context: &Context,
    ) -> Result<(Vec<Row>, Testing)> {
        let alpha = self.settings.alpha;
        // Choosing variants by their association is itself a search, over the unfiltered space.
        let [threshold, assoc_threshold] =
            [searched.combinations, searched.unfiltered_combinations].map(|tests| NegLog10P::bonferroni(alpha, tests));
        let mut testing = Testing {
            alpha,
            tests: searched.combinations as f64,
            interaction_threshold: threshold.0,
            assoc_threshold: assoc_threshold.0,
            samples: self.covariates().map_or(cohort.sizes(), |covariates| covariates.sizes()).map(|size| size as u64),
            covariates: self.adjustment.iter().flat_map(|adjustment| adjustment.names.clone()).collect(),
            ..Testing::default()
        };
        let mut rows = each("Testing", &mut combinations.collect::<Vec<_>>(), context, |&mut combination| {
            let row = self.measure(cohort, combination);
            Row { verdict: verdict(&row, threshold, assoc_threshold), ..row }
        })?;

        let ranking = ranking(&rows);
        let best: Vec<NegLog10P> = ranking.iter().map_while(|&at| rows[at].interaction.neglog10p).collect();
        for (&at, q) in ranking.iter().zip(false_discovery(&best, searched.combinations)) {
            rows[at].false_discovery = Some(q);
        }
        let mut unranked: Vec<Option<&mut Row>> = rows.iter_mut().map(Some).collect();
        let mut hits: Vec<_> =
            ranking.iter().filter_map(|&at| unranked[at].take_if(|row| row.verdict.is_hit())).collect();
        if !hits.is_empty() {
            let survey = Survey::new(&self.genotypes.survey(context)?);
            let members = distinct(hits.iter().flat_map(|hit| hit.combination.members()).copied());
            [testing.phantom_check, testing.structure_check] =
                self.check(&mut hits, &members, &survey, threshold, context)?;
            clump::assign(&mut hits, &members, cohort, &survey.map, self.settings.clump_r2);
        }
        Ok((rows, testing))
    }

    /// A combination's tests and odds ratio, with no verdict yet.
    fn measure(&self, cohort: &Cohort, combination: Combination) -> Row {
        let adjusted = self.covariates().map(|covariates| regression(covariates, cohort, combination.members()));
        let table = adjusted.as_ref().map_or_else(|| count(cohort, &combination), Regression::table);
        let (association, interaction) = match &adjusted {
            Some(regression) => (regression.association(), regression.interaction()),
            None => (self.association(&table), interaction(&table)),
        };
        let additive = (combination.order() == 2).then(|| adjusted.unwrap_or_else(|| Regression::of(&table)));
        Row {
            combination,
            table,
            association: association.into(),
            interaction: interaction.into(),
            false_discovery: None,
            additive: additive.and_then(|regression| regression.additive_odds_ratio()),
            verdict: Verdict::Untestable,
            explained_by: None,
            checked: None,
            clump: None,
        }
    }

    /// The association test that was asked for, without covariates.
    pub(super) fn association(&self, table: &stats::Table) -> stats::Test {
        match self.settings.assoc_test {
            AssociationTest::Robust => association(table),
            AssociationTest::ModifiedG => modified_g(table),
        }
    }

    /// The interaction p-values of these combinations, ascending.
    pub(super) fn calibration(
        &self,
        cohort: &Cohort,
        mut sample: Vec<Combination>,
        context: &Context,
    ) -> Result<Vec<f32>> {
        let tests = each("Testing a random sample", &mut sample, context, |combination| match self.covariates() {
            Some(covariates) => regression(covariates, cohort, combination.members()).interaction().neglog10p(),
            None => interaction(&count(cohort, combination)).neglog10p(),
        })?;
        let mut values: Vec<f32> = tests.into_iter().flatten().map(|p| p.0 as f32).collect();
        values.sort_unstable_by(f32::total_cmp);
        Ok(values)
    }
}

fn verdict(row: &Row, threshold: NegLog10P, assoc_threshold: NegLog10P) -> Verdict {
    if row.table.totals().contains(&0) {
        Verdict::Untestable
    } else if row.interaction.neglog10p >= Some(threshold) {
        Verdict::Interaction
    } else if row.association.neglog10p >= Some(assoc_threshold) {
        Verdict::Association
    } else if row.interaction.df == 0 {
        Verdict::Untestable
    } else {
        Verdict::NotSignificant
    }
}
