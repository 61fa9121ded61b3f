//! The tests of the highest-order term, against the logistic model that holds every term below it.
//!
//! That model is the set of log odds on which all interaction contrasts vanish. There are at most 2^k contrasts, against
//! 3^k − 2^k parameters, so each Newton step is solved for them.

use crate::{
    MAX_ORDER, Table, Test,
    association::log_likelihood,
    logistic::{Fit, Outcomes, Subspace},
};

/// The least weight of a cell, for each sample of the table. It stops a separated cell's log odds from running on once
/// its fitted count is negligible, and bounds the condition of the least-squares step.
const LEAST_WEIGHT: f64 = 1e-11;
/// Contrasts have small whole coefficients, so one below this is 0 but for rounding.
const ZERO: f64 = 1e-9;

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

/// The fit without the interaction, on the cells that some contrast touches. Every other cell is fitted exactly.
struct LowerOrder {
    sizes: Vec<f64>,
    cases: Vec<f64>,
    /// Each cell's product of allele counts.
    products: Vec<f64>,
    saturated_deviance: f64,
    contrasts: Contrasts,
    fit: Fit,
}

impl LowerOrder {
    /// Fails with the test of a table that leaves nothing to fit.
    fn fit(table: &Table) -> Result<Self, Test> {
        let cells = table.cells();
        let mut contrasts = Contrasts::of(table);
        if contrasts.count == 0 || table.totals().contains(&0) {
            return Err(Test { g: 0.0, pearson: 0.0, df: contrasts.count as u32 });
        }
        let touched = contrasts.drop_untouched_cells();
        let column = |of: &dyn Fn(usize) -> f64| touched.iter().map(|&cell| of(cell)).collect::<Vec<f64>>();
        let sizes = column(&|cell| f64::from(cells[cell][0] + cells[cell][1]));
        let cases = column(&|cell| f64::from(cells[cell][1]));

        // The start is the model nearest to the smoothed log odds of the cells.
        let smoothed = |cell: usize| cells[cell].map(|count| f64::from(count) + 0.5);
        let mut start = column(&|cell| libm::log(smoothed(cell)[1] / smoothed(cell)[0]));
        contrasts.variances = column(&|cell| 1.0 / smoothed(cell)[1] + 1.0 / smoothed(cell)[0]);
        contrasts.project(&mut start);
        let outcomes = Outcomes { sizes: &sizes, cases: &cases };
        let mut fit = Fit::at(outcomes, start);
        fit.improve(outcomes, &mut contrasts);
        Ok(Self {
            products: column(&|cell| product_of_copies(cell, table.order())),
            saturated_deviance: -2.0 * touched.iter().map(|&cell| log_likelihood(cells[cell])).sum::<f64>(),
            sizes,
            cases,
            contrasts,
            fit,
        })
    }

    fn interaction(&self) -> Test {
        let terms = self.fit.residuals.iter().zip(&self.fit.weights);
        Test {
            g: (self.fit.deviance - self.saturated_deviance).max(0.0),
            pearson: terms.map(|(residual, weight)| residual * residual / weight.max(f64::MIN_POSITIVE)).sum(),
            df: self.contrasts.count as u32,
        }
    }

    fn product(mut self) -> Test {
        let interaction = self.interaction();
        if !self.contrasts.admit(&self.products) {
            return Test { g: 0.0, pearson: 0.0, df: 0 };
        }
        if self.contrasts.count == 0 {
            return interaction;
        }
        let without = self.fit.deviance;
        let pearson = self.fit.improve(Outcomes { sizes: &self.sizes, cases: &self.cases }, &mut self.contrasts);
        Test { g: (without - self.fit.deviance).clamp(0.0, interaction.g), pearson, df: 1 }
    }
}

/// The product of the allele counts of a cell's members.
pub(crate) fn product_of_copies(cell: usize, order: usize) -> f64 {
    (0..order as u32).map(|place| cell / 3usize.pow(place) % 3).product::<usize>() as f64
}

/// Independent contrasts of the cells' log odds, all of which the model holds at 0.
struct Contrasts {
    /// For each cell, `width` coefficients, of which the first `count` are in use.
    rows: Vec<f64>,
    width: usize,
    count: usize,
    least_weight: f64,
    /// Of each cell's log odds.
    variances: Vec<f64>,
    /// Room for the normal equations.
    system: Vec<f64>,
}

impl Contrasts {
    /// Those of the highest-order term that avoid the table's empty cells.
    fn of(table: &Table) -> Self {
        let width = 1 << table.order();
        let mut contrasts = Self {
            rows: tensor_contrasts(table.order()),
            width,
            count: width,
            least_weight: LEAST_WEIGHT * f64::from(table.samples()),
            variances: Vec::new(),
            system: Vec::new(),
        };
        for empty in (0..table.cells().len()).filter(|&cell| table.cells()[cell] == [0, 0]) {
            let at_empty = contrasts.rows[empty * width..][..contrasts.count].to_vec();
            contrasts.eliminate(&at_empty);
        }
        contrasts
    }

    /// Lets the model hold one more term, given by its value in each cell. Returns whether the term is new.
    fn admit(&mut self, term: &[f64]) -> bool {
        let on_term =
            |contrast: usize| self.rows.chunks_exact(self.width).zip(term).map(|(row, x)| row[contrast] * x).sum();
        self.eliminate(&(0..self.count).map(on_term).collect::<Vec<f64>>())
    }

    /// Keeps the combinations of the contrasts that vanish on a term, on which each has one of these values.
    fn eliminate(&mut self, values: &[f64]) -> bool {
        let largest = (0..self.count).max_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()));
        let Some(pivot) = largest.filter(|&pivot| values[pivot].abs() > ZERO) else { return false };
        self.count -= 1;
        for row in self.rows.chunks_exact_mut(self.width) {
            let factor = row[pivot] / values[pivot];
            row.iter_mut().zip(values).for_each(|(entry, value)| *entry -= factor * value);
            row.swap(pivot, self.count);
        }
        true
    }

    /// Returns the cells that remain.
    fn drop_untouched_cells(&mut self) -> Vec<usize> {
        let width = self.width;
        let is_touched = |cell: &usize| self.rows[cell * width..][..self.count].iter().any(|entry| entry.abs() > ZERO);
        let touched: Vec<usize> = (0..self.rows.len() / width).filter(is_touched).collect();
        for (to, &from) in touched.iter().enumerate() {
            self.rows.copy_within(from * width..(from + 1) * width, to * width);
        }
        self.rows.truncate(touched.len() * width);
        touched
    }

    /// Moves `target` onto the model by weighted least squares.
    fn project(&mut self, target: &mut [f64]) {
        let count = self.count;
        let width = count + 1;
        self.system.clear();
        self.system.resize(count * width, 0.0);
        for (cell, contrasts) in self.rows.chunks_exact(self.width).enumerate() {
            for (j, row) in self.system.chunks_exact_mut(width).enumerate().filter(|&(j, _)| contrasts[j] != 0.0) {
                let scale = contrasts[j] * self.variances[cell];
                row[j..count].iter_mut().zip(&contrasts[j..]).for_each(|(sum, contrast)| *sum += scale * contrast);
                row[count] += contrasts[j] * target[cell];
            }
        }
        // Gaussian elimination on the upper triangle: the system is positive definite.
        for j in 0..count {
            let (pivot, below) = self.system[j * width..].split_at_mut(width);
            for (i, row) in (j + 1..count).zip(below.chunks_exact_mut(width)) {
                let factor = pivot[i] / pivot[j];
                row[i..].iter_mut().zip(&pivot[i..]).for_each(|(entry, above)| *entry -= factor * above);
            }
        }
        let mut multipliers = [0.0; 1 << MAX_ORDER];
        for (j, row) in self.system.chunks_exact(width).enumerate().rev() {
            multipliers[j] = (row[count] - dot(&row[j + 1..count], &multipliers[j + 1..])) / row[j];
        }
        for (cell, contrasts) in self.rows.chunks_exact(self.width).enumerate() {
            target[cell] -= self.variances[cell] * dot(&contrasts[..count], &multipliers);
        }
    }
}

impl Subspace for Contrasts {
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

/// For each cell, its coefficient in the 2^k products of each member's contrasts "1 less 0" and "2 less 0".
fn tensor_contrasts(order: usize) -> Vec<f64> {
    let mut rows = vec![1.0];
    for member in 0..order {
        let mut next = Vec::with_capacity(6 * rows.len());
        for row in rows.chunks_exact(1 << member) {
            for factors in [[-1.0, -1.0], [1.0, 0.0], [0.0, 1.0]] {
                next.extend(row.iter().flat_map(|entry| factors.map(|factor| factor * entry)));
            }
        }
        rows = next;
    }
    rows
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
