//! A combination's tests given a fit, by the cheapest way that is exact or nearly so.

use genotypes::Cohort;
use search::Combination;
use stats::{
    Sums, Table, Test,
    inference::{Estimate, Regression},
};

use super::{
    Adjustment, COUNT, OUTCOME, RESIDUAL, SKEW, SQUARED_OUTCOME, SQUARED_RESIDUAL, WEIGHT,
    exposed::ExposedTests,
    normal::{Decomposition, Normal, Squares, f_test},
    pass::Totals,
};
use crate::{CellMean, Cells, Interaction, Measures, Tested};

pub(crate) struct Evidence {
    cells: Cells,
    fitted: Fitted,
}

enum Fitted {
    /// Cases and controls, and nothing to adjust for.
    Table(Table),
    /// A measurement. The residuals' own sums show whether the cells' variances differ.
    Linear {
        normal: Normal,
        parts: Decomposition,
        residuals: Sums,
    },
    /// A logistic model from one pass. Each cell is the binomial with the same variance and skew, which is right to
    /// third order. Score tests with and without the covariates say what fitting those again would change.
    Expanded {
        cells: Regression,
        normal: Normal,
        parts: [Decomposition; 2],
    },
    /// A logistic model of the samples themselves.
    Refitted(Regression),
    Exposed(ExposedTests),
}

impl Adjustment {
    /// The combinations that go through the samples together.
    pub const BATCH: usize = 64;

    /// For some combinations of one order, in one pass. It is exact unless [`Adjustment::needs_refits`].
    pub fn evidence(&self, cohort: &Cohort, combinations: &[Combination]) -> Vec<Evidence> {
        if self.is_plain {
            let tables = combinations.iter().map(|combination| search::count(cohort, combination));
            return tables
                .map(|table| Evidence { cells: Cells::Classes(table.clone()), fitted: Fitted::Table(table) })
                .collect();
        }
        let members = Vec::from_iter(combinations.iter().map(Combination::members));
        let of_sums = |(sums, members): (Totals, _)| {
            let evidence = if self.is_linear { self.linear(&sums) } else { self.expanded(&sums) };
            evidence.or_exposed(self.exposed(cohort, members, false))
        };
        self.sum_by_cell(cohort, &members).into_iter().zip(members.iter().copied()).map(of_sums).collect()
    }

    pub fn needs_refits(&self) -> bool {
        !self.is_linear && !self.is_plain
    }

    /// About how many multiplications the logistic fits of one combination take.
    pub fn refit_cost(&self, order: usize) -> f64 {
        const STEPS: f64 = 15.0;
        const PER_GROUP: f64 = 40.0;
        let cells = stats::cell_count(order);
        let has_exposures = !self.outcome.exposures.is_empty();
        let groups = if has_exposures { 4 * self.samples() } else { self.samples().min(self.patterns * cells) } as f64;
        let per_step =
            groups * (PER_GROUP + (self.terms as f64).powi(2) / 2.0) + ((self.terms + cells) as f64).powi(3) / 6.0;
        STEPS * per_step + PER_GROUP * self.samples() as f64
    }

    /// The exact evidence, whatever it costs.
    pub fn exact_evidence(&self, cohort: &Cohort, combination: Combination) -> Evidence {
        if !self.needs_refits() {
            return self.evidence(cohort, &[combination]).remove(0);
        }
        let regression = self.regression(combination.order(), &search::cells(cohort, combination.members()));
        let sum = |values: &[f64], cell: &std::ops::Range<usize>| values[cell.clone()].iter().sum();
        let groups = &regression.groups;
        let cells = classes(groups.cells.iter().map(|cell| [sum(&groups.sizes, cell), sum(&groups.outcomes, cell)]));
        Evidence { cells, fitted: Fitted::Refitted(regression) }.or_exposed(self.exposed(
            cohort,
            combination.members(),
            true,
        ))
    }

    fn linear(&self, sums: &Totals) -> Evidence {
        let mean = |moments: &super::Lanes| {
            let count = moments[COUNT];
            let squares = (moments[SQUARED_OUTCOME] - moments[OUTCOME].powi(2) / count).max(0.0);
            CellMean {
                samples: count as u32,
                mean: (count > 0.0).then(|| self.centre + moments[OUTCOME] / count),
                standard_error: (count > 1.0).then(|| (squares / (count - 1.0) / count).sqrt()),
            }
        };
        let of_residuals = |moments: &super::Lanes| stats::CellSums {
            n: moments[COUNT] as u32,
            sum: moments[RESIDUAL],
            squares: moments[SQUARED_RESIDUAL],
        };
        let residuals = Sums::new(sums.moments().map(of_residuals).collect());
        let normal = sums.normal(self);
        let fitted = Fitted::Linear { parts: normal.decompose(), normal, residuals };
        Evidence { cells: Cells::Values(sums.moments().map(mean).collect()), fitted }
    }

    fn expanded(&self, sums: &Totals) -> Evidence {
        let binomial = |moments: &super::Lanes| {
            let risk = ((1.0 - moments[SKEW] / moments[WEIGHT].max(f64::MIN_POSITIVE)) / 2.0).clamp(1e-9, 1.0 - 1e-9);
            let size = moments[WEIGHT] / (risk * (1.0 - risk));
            [size, (size * risk + moments[RESIDUAL]).clamp(0.0, size), libm::log(risk / (1.0 - risk))]
        };
        let normal = sums.normal(self);
        let fitted = Fitted::Expanded {
            cells: Regression::of_cells(normal.order, sums.moments().map(binomial)),
            parts: [normal.decompose(), normal.without_covariates().decompose()],
            normal,
        };
        Evidence { cells: classes(sums.moments().map(|moments| [moments[COUNT], moments[OUTCOME]])), fitted }
    }
}

/// From each cell's samples and cases.
fn classes(cells: impl Iterator<Item = [f64; 2]>) -> Cells {
    Cells::Classes(Table::new(cells.map(|[samples, cases]| [(samples - cases) as u32, cases as u32]).collect()))
}

impl Evidence {
    /// An exposure's own columns say more than its three levels.
    fn or_exposed(self, tests: Option<ExposedTests>) -> Self {
        Self { fitted: tests.map_or(self.fitted, Fitted::Exposed), cells: self.cells }
    }

    pub fn association(&self) -> Tested {
        match &self.fitted {
            Fitted::Table(table) => stats::association(table).into(),
            Fitted::Linear { parts, residuals, .. } => f_test(parts.association, parts.left, residuals.association()),
            Fitted::Expanded { cells, parts, .. } => {
                corrected(cells.association(), parts.map(|of| of.association)).into()
            }
            Fitted::Refitted(regression) => regression.association().into(),
            Fitted::Exposed(tests) => tests.association,
        }
    }

    pub fn interaction(&self) -> Interaction {
        match &self.fitted {
            Fitted::Table(table) => stats::interaction_and_product(table).into(),
            Fitted::Linear { parts, residuals, .. } => Interaction {
                full: f_test(parts.interaction, parts.left, residuals.interaction()),
                product: f_test(parts.product, parts.left, residuals.product()),
            },
            Fitted::Expanded { cells, parts, .. } => {
                let [full, product] = cells.interaction_and_product();
                [corrected(full, parts.map(|of| of.interaction)), corrected(product, parts.map(|of| of.product))].into()
            }
            Fitted::Refitted(regression) => regression.interaction_and_product().into(),
            Fitted::Exposed(tests) => tests.interaction,
        }
    }

    pub fn measures(self, order: usize) -> Measures {
        Measures {
            association: self.association(),
            interaction: self.interaction(),
            additive: if order == 2 { self.additive() } else { None },
            cells: self.cells,
        }
    }

    fn additive(&self) -> Option<Estimate> {
        match &self.fitted {
            Fitted::Table(table) => Regression::of(table).additive(),
            Fitted::Linear { normal, .. } => normal.additive(true),
            Fitted::Expanded { cells, normal, .. } => {
                let rough = cells.additive()?;
                let with = normal.additive(false)?;
                let without = normal.without_covariates().additive(false)?;
                Some(Estimate {
                    value: rough.value + with.value - without.value,
                    standard_error: rough.standard_error * with.standard_error / without.standard_error,
                })
            }
            Fitted::Refitted(regression) => regression.additive(),
            Fitted::Exposed(tests) => tests.additive,
        }
    }
}

/// A test that took the covariates as known, moved by as much as fitting them moves the score statistic.
fn corrected(rough: Test, [with, without]: [Squares; 2]) -> Test {
    let moved = |statistic: f64| if with.df > 0 { (statistic + with.sum - without.sum).max(0.0) } else { 0.0 };
    Test { g: moved(rough.g), pearson: moved(rough.pearson), df: with.df }
}
