//! Least squares on the model that holds every term below a table's order.
//!
//! That model is the set of cell values on which all interaction contrasts vanish. There are at most 2^k contrasts,
//! against 3^k − 2^k parameters, so the equations are solved for them.

use std::sync::LazyLock;

use crate::{MAX_ORDER, cell_count};

/// Contrasts have small whole coefficients, so one below this is 0 but for rounding.
const ZERO: f64 = 1e-9;
const MOST: usize = 1 << MAX_ORDER;

/// For each order and cell, its coefficient in the 2^k products of each member's contrasts "1 less 0" and "2 less 0".
static ALL: LazyLock<Vec<Vec<f64>>> = LazyLock::new(|| {
    let coefficient = |order: usize, cell: usize, contrast: usize| -> f64 {
        let of_member =
            |member| [[-1.0, 1.0, 0.0], [-1.0, 0.0, 1.0]][contrast >> member & 1][cell / cell_count(member) % 3];
        (0..order).map(of_member).product()
    };
    let rows =
        |order| (0..cell_count(order) << order).map(|at| coefficient(order, at >> order, at % (1 << order))).collect();
    (0..=MAX_ORDER).map(rows).collect()
});

/// Independent contrasts of the cells, all of which the model holds at 0.
#[derive(Clone)]
pub(crate) struct Contrasts {
    /// For each cell, `width` coefficients, of which the first `count` are in use.
    rows: Vec<f64>,
    width: usize,
    count: usize,
}

impl Contrasts {
    /// Those of the highest-order term that avoid the empty cells.
    pub fn avoiding(order: usize, empty_cells: impl Iterator<Item = usize>) -> Self {
        let width = 1 << order;
        let mut contrasts = Self { rows: ALL[order].clone(), width, count: width };
        for empty in empty_cells {
            let mut values = [0.0; MOST];
            values[..width].copy_from_slice(&contrasts.rows[empty * width..][..width]);
            contrasts.eliminate(&values);
        }
        contrasts
    }

    /// The degrees of freedom that the model leaves.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Forgets the cells that no contrast touches, which the model fits exactly. Returns those that remain.
    pub fn drop_untouched_cells(&mut self) -> Vec<usize> {
        let width = self.width;
        let is_touched = |cell: &usize| self.rows[cell * width..][..self.count].iter().any(|entry| entry.abs() > ZERO);
        let touched: Vec<usize> = (0..self.rows.len() / width).filter(is_touched).collect();
        for (to, &from) in touched.iter().enumerate() {
            self.rows.copy_within(from * width..(from + 1) * width, to * width);
        }
        self.rows.truncate(touched.len() * width);
        touched
    }

    /// Lets the model hold one more term, given by its value in each cell.
    pub fn admit(&mut self, term: impl Fn(usize) -> f64) {
        let mut values = [0.0; MOST];
        for (cell, row) in self.rows.chunks_exact(self.width).enumerate() {
            add_scaled(&mut values, row, term(cell));
        }
        self.eliminate(&values);
    }

    /// What weighted least squares leaves of the cells' values, which have these variances.
    pub fn residuals(&self, values: &[f64], variances: &[f64]) -> Vec<f64> {
        self.solve(values, variances, &mut Vec::new()).collect()
    }

    /// Moves the values onto the model by weighted least squares. `system` is room for the equations.
    pub fn project(&self, values: &mut [f64], variances: &[f64], system: &mut Vec<f64>) {
        let residuals = self.solve(values, variances, system);
        values.iter_mut().zip(residuals).for_each(|(value, residual)| *value -= residual);
    }

    /// Each cell's share of the degrees of freedom, which is 1 less its leverage.
    pub fn shares(&self, variances: &[f64]) -> Vec<f64> {
        let mut shares = vec![0.0; variances.len()];
        let mut orthonormal: Vec<Vec<f64>> = Vec::new();
        for at in 0..self.count {
            let rows = self.rows.chunks_exact(self.width).zip(variances);
            let mut contrast = Vec::from_iter(rows.map(|(row, variance)| row[at] * variance.sqrt()));
            for earlier in &orthonormal {
                let overlap = dot(&contrast, earlier);
                add_scaled(&mut contrast, earlier, -overlap);
            }
            let length = dot(&contrast, &contrast).sqrt();
            for (entry, share) in contrast.iter_mut().zip(&mut shares) {
                *entry /= length;
                *share += *entry * *entry;
            }
            orthonormal.push(contrast);
        }
        shares
    }

    fn solve<'a>(
        &'a self,
        values: &[f64],
        variances: &'a [f64],
        system: &mut Vec<f64>,
    ) -> impl Iterator<Item = f64> + use<'a> {
        let count = self.count;
        let rows = || self.rows.chunks_exact(self.width).map(move |row| &row[..count]);
        // The upper triangle of the contrasts' covariance, and their values.
        system.clear();
        system.resize(count * count, 0.0);
        let mut multipliers = [0.0; MOST];
        for ((row, &value), variance) in rows().zip(values).zip(variances) {
            for j in (0..count).filter(|&j| row[j] != 0.0) {
                add_scaled(&mut system[j * count + j..], &row[j..], row[j] * variance);
                multipliers[j] += row[j] * value;
            }
        }
        for j in 0..count {
            let (pivot, below) = system[j * count..].split_at_mut(count);
            for i in j + 1..count {
                let factor = pivot[i] / pivot[j];
                add_scaled(&mut below[(i - j - 1) * count + i..], &pivot[i..], -factor);
                multipliers[i] -= factor * multipliers[j];
            }
        }
        for j in (0..count).rev() {
            let row = &system[j * count..][..count];
            multipliers[j] = (multipliers[j] - dot(&row[j + 1..], &multipliers[j + 1..])) / row[j];
        }
        rows().zip(variances).map(move |(row, variance)| variance * dot(row, &multipliers))
    }

    /// Keeps the combinations of the contrasts that vanish on a term, on which each has one of these values.
    fn eliminate(&mut self, values: &[f64]) {
        let values = &values[..self.count];
        let largest = (0..self.count).max_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()));
        let Some(pivot) = largest.filter(|&pivot| values[pivot].abs() > ZERO) else { return };
        self.count -= 1;
        for row in self.rows.chunks_exact_mut(self.width) {
            let factor = row[pivot] / values[pivot];
            if factor != 0.0 {
                add_scaled(row, values, -factor);
            }
            row.swap(pivot, self.count);
        }
    }
}

fn add_scaled(sums: &mut [f64], terms: &[f64], factor: f64) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
