//! The table of a real-valued response, and its least-squares tests.

use crate::{FTest, MAX_ORDER, cell_count, contrasts::Contrasts, interaction::product_of_copies, table::order_of};

/// A sum of squares below this share of the raw one is rounding.
const ROUNDING: f64 = 1e-14;

/// The samples of one cell, with the sum of their values and of their squares.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CellSums {
    pub n: u32,
    pub sum: f64,
    pub squares: f64,
}

impl CellSums {
    pub fn mean(&self) -> Option<f64> {
        (self.n > 0).then(|| self.sum / f64::from(self.n))
    }

    /// The sum of squares about the cell's own mean.
    pub fn within(&self) -> f64 {
        self.mean().map_or(0.0, |mean| (self.squares - mean * self.sum).max(0.0))
    }
}

/// The 3^k cells of k variants, in the order of a [`Table`](crate::Table).
#[derive(Clone, Debug, PartialEq)]
pub struct Sums {
    cells: Vec<CellSums>,
}

impl Sums {
    /// Panics unless there are 3^k cells, for k from 1 to [`MAX_ORDER`].
    pub fn new(cells: Vec<CellSums>) -> Self {
        assert!((1..=MAX_ORDER).any(|order| cell_count(order) == cells.len()), "a table has 3^k cells");
        Self { cells }
    }

    pub fn order(&self) -> usize {
        order_of(self.cells.len())
    }

    pub fn cells(&self) -> &[CellSums] {
        &self.cells
    }

    /// The number of samples called at every member.
    pub fn samples(&self) -> u32 {
        self.cells.iter().map(|cell| cell.n).sum()
    }

    /// A mean for each cell, against one for all.
    pub fn association(&self) -> FTest {
        let about_one_mean = |means: &[f64], variances: &[f64]| {
            let weights = || self.cells.iter().zip(variances).map(|(cell, v)| if cell.n > 0 { 1.0 / v } else { 0.0 });
            let mean = weights().zip(means).map(|(w, mean)| w * mean).sum::<f64>() / weights().sum::<f64>();
            means.iter().map(|own| own - mean).collect()
        };
        self.test(self.occupied().saturating_sub(1), &about_one_mean, None)
    }

    /// A mean for each cell, against every term below the table's order.
    pub fn interaction(&self) -> FTest {
        let lower = self.contrasts();
        self.test(lower.count(), &|means, variances| lower.residuals(means, variances), None)
    }

    /// The product of the members' allele counts, beside every lower-order term.
    pub fn product(&self) -> FTest {
        let lower = self.contrasts();
        let mut with_product = lower.clone();
        with_product.admit(|cell| product_of_copies(cell, self.order()));
        let df = lower.count() - with_product.count();
        self.test(df, &|means, variances| lower.residuals(means, variances), Some(&with_product))
    }

    fn occupied(&self) -> usize {
        self.cells.iter().filter(|cell| cell.n > 0).count()
    }

    fn contrasts(&self) -> Contrasts {
        Contrasts::avoiding(self.order(), (0..self.cells.len()).filter(|&cell| self.cells[cell].n == 0))
    }

    /// Tests a null model against a larger one, or against a mean for each cell.
    fn test(&self, df: usize, null: &Residuals, larger: Option<&Contrasts>) -> FTest {
        let samples = self.samples();
        let residual_df = samples - self.occupied() as u32;
        if df == 0 {
            return FTest { hypothesis: 0.0, f: 0.0, df: 0, residual_df, robust: 0.0 };
        }
        let means: Vec<f64> = self.cells.iter().map(|cell| cell.mean().unwrap_or(0.0)).collect();
        let explained = |residuals: &[f64], variances: &[f64]| -> f64 {
            let left = larger.map(|larger| larger.residuals(residuals, variances));
            let gained = |cell: usize| residuals[cell] - left.as_ref().map_or(0.0, |left| left[cell]);
            let occupied = (0..means.len()).filter(|&cell| self.cells[cell].n > 0);
            occupied.map(|cell| gained(cell).powi(2) / variances[cell]).sum()
        };
        let mut variances: Vec<f64> = self.cells.iter().map(|cell| 1.0 / f64::from(cell.n.max(1))).collect();
        let residuals = null(&means, &variances);
        let hypothesis = explained(&residuals, &variances);

        let least = ROUNDING * self.cells.iter().map(|cell| cell.squares).sum::<f64>() + 1e-200;
        let within = self.cells.iter().map(CellSums::within).sum::<f64>().max(least);
        for ((variance, cell), residual) in variances.iter_mut().zip(&self.cells).zip(&residuals) {
            let about_null = cell.within() * *variance + residual * residual;
            *variance *= about_null.max(least / f64::from(samples));
        }
        let robust = explained(&null(&residuals, &variances), &variances);
        let f = hypothesis / df as f64 * f64::from(residual_df) / within;
        FTest { hypothesis, f, df: df as u32, residual_df, robust }
    }
}

/// What a model leaves of the cells' means, when these have the given variances.
type Residuals<'a> = dyn Fn(&[f64], &[f64]) -> Vec<f64> + 'a;
