//! The tests of the highest-order term, against the logistic model that holds every term below it.

use fearless_simd::dispatch;
use runtime::simd;

use crate::{
    Table, Test,
    association::log_likelihood,
    contrasts::Contrasts,
    inference::Estimate,
    logistic::{Fit, Outcomes, Subspace},
};

/// The least weight of a cell, for each sample of the table. It stops a separated cell's log odds from running on once
/// its fitted count is negligible, and bounds the condition of the least-squares step.
const LEAST_WEIGHT: f64 = 1e-11;

/// The interaction test. Its df is the number of occupied cells less the rank of the model on them.
pub fn interaction(table: &Table) -> Test {
    LowerOrder::fit(table).map_or_else(|nothing| nothing, |fitted| fitted.interaction())
}

/// The 1-df test of the product of the members' allele counts, beside every lower-order term.
pub fn product(table: &Table) -> Test {
    interaction_and_product(table)[1]
}

/// [`interaction`] and [`product`], which share a fit.
pub fn interaction_and_product(table: &Table) -> [Test; 2] {
    match LowerOrder::fit(table) {
        Ok(fitted) => [fitted.interaction(), fitted.product()],
        Err(nothing) => [nothing, Test { df: nothing.df.min(1), ..nothing }],
    }
}

/// How many times too large both tests' χ² runs, because the fit follows the samples of small cells. It takes a share
/// of each sample's variance that is the sample's leverage.
pub fn overfit(table: &Table) -> f64 {
    let cells = table.cells();
    let contrasts = contrasts_of(table);
    let variances = Vec::from_iter(cells.iter().map(|[controls, cases]| 1.0 / f64::from((controls + cases).max(1))));
    let shares = contrasts.shares(&variances).into_iter().zip(variances);
    let taken: f64 = shares.map(|(share, per_sample)| share * (1.0 - share) * per_sample).sum();
    1.0 / (1.0 - taken / contrasts.count().max(1) as f64)
}

fn contrasts_of(table: &Table) -> Contrasts {
    Contrasts::avoiding(table.order(), (0..table.cells().len()).filter(|&cell| table.cells()[cell] == [0, 0]))
}

/// The fit without the interaction, on the cells that some contrast touches. Every other cell is fitted exactly.
struct LowerOrder {
    sizes: Vec<f64>,
    cases: Vec<f64>,
    /// Each cell's product of allele counts.
    products: Vec<f64>,
    saturated_deviance: f64,
    model: Model,
    fit: Fit,
}

impl LowerOrder {
    /// Fails with the test of a table that leaves nothing to fit.
    fn fit(table: &Table) -> Result<Self, Test> {
        let cells = table.cells();
        let mut contrasts = contrasts_of(table);
        if contrasts.count() == 0 || table.totals().contains(&0) {
            return Err(Test { g: 0.0, pearson: 0.0, df: contrasts.count() as u32 });
        }
        let touched = contrasts.drop_untouched_cells();
        let column = |of: &dyn Fn(usize) -> f64| touched.iter().map(|&cell| of(cell)).collect::<Vec<f64>>();
        let sizes = column(&|cell| f64::from(cells[cell][0] + cells[cell][1]));
        let cases = column(&|cell| f64::from(cells[cell][1]));

        // The start is the model nearest to the smoothed log odds of the cells.
        let smoothed = Vec::from_iter(touched.iter().map(|&cell| Estimate::of_odds(cells[cell])));
        let mut start = Vec::from_iter(smoothed.iter().map(|odds| odds.value));
        let mut model = Model {
            contrasts,
            least_weight: LEAST_WEIGHT * f64::from(table.samples()),
            variances: smoothed.iter().map(|odds| odds.standard_error.powi(2)).collect(),
        };
        model.project(&mut start);
        let outcomes = Outcomes { sizes: &sizes, cases: &cases };
        let mut fit = Fit::at(outcomes, start);
        model.improve(&mut fit, outcomes);
        Ok(Self {
            products: column(&|cell| product_of_copies(cell, table.order())),
            saturated_deviance: -2.0 * touched.iter().map(|&cell| log_likelihood(cells[cell])).sum::<f64>(),
            sizes,
            cases,
            model,
            fit,
        })
    }

    fn interaction(&self) -> Test {
        let terms = self.fit.residuals.iter().zip(&self.fit.weights);
        Test {
            g: (self.fit.deviance - self.saturated_deviance).max(0.0),
            pearson: terms.map(|(residual, weight)| residual * residual / weight.max(f64::MIN_POSITIVE)).sum(),
            df: self.model.contrasts.count() as u32,
        }
    }

    fn product(mut self) -> Test {
        let interaction = self.interaction();
        self.model.contrasts.admit(|cell| self.products[cell]);
        let left = self.model.contrasts.count() as u32;
        if left == interaction.df {
            return Test { g: 0.0, pearson: 0.0, df: 0 };
        }
        if left == 0 {
            return interaction;
        }
        let without = self.fit.deviance;
        let pearson = self.model.improve(&mut self.fit, Outcomes { sizes: &self.sizes, cases: &self.cases });
        Test { g: (without - self.fit.deviance).clamp(0.0, interaction.g), pearson, df: 1 }
    }
}

/// The product of the allele counts of a cell's members.
pub(crate) fn product_of_copies(cell: usize, order: usize) -> f64 {
    (0..order as u32).map(|place| cell / 3usize.pow(place) % 3).product::<usize>() as f64
}

/// The log odds on which the contrasts vanish.
struct Model {
    contrasts: Contrasts,
    least_weight: f64,
    /// Of each cell's log odds.
    variances: Vec<f64>,
}

impl Model {
    fn improve(&mut self, fit: &mut Fit, outcomes: Outcomes) -> f64 {
        dispatch!(simd::level(), _ => fit.improve(outcomes, self))
    }

    fn project(&self, target: &mut [f64]) {
        self.contrasts.project(target, &self.variances);
    }
}

impl Subspace for Model {
    #[inline(always)]
    fn aim(&mut self, fit: &Fit, target: &mut [f64]) {
        for (cell, variance) in self.variances.iter_mut().enumerate() {
            *variance = 1.0 / fit.weights[cell].max(self.least_weight);
            target[cell] = fit.log_odds[cell] + fit.residuals[cell] * *variance;
        }
        self.project(target);
        // Weights far apart cost the step digits, which would let the fit drift off the model.
        if self.variances.iter().any(|variance| variance * self.least_weight > 1e-4) {
            self.project(target);
        }
    }
}
