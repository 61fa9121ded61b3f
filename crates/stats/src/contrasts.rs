//! Least squares on the model that holds every term below a table's order.
//!
//! That model is the set of cell values on which all interaction contrasts vanish. There are at most 2^k contrasts,
//! against 3^k − 2^k parameters, so the equations are solved for them.

use std::sync::LazyLock;

use fearless_simd::dispatch;
use runtime::simd;

use crate::{MAX_ORDER, cell_count, inference::dot};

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
    let rows = |order| {
        let width = width(order);
        (0..cell_count(order) * width).map(|at| coefficient(order, at / width, at % width)).collect()
    };
    (0..=MAX_ORDER).map(rows).collect()
});

/// The room for contrasts in each cell's row, which are taken four at a time.
fn width(order: usize) -> usize {
    (1 << order).max(4)
}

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
        let width = width(order);
        let mut contrasts = Self { rows: ALL[order].clone(), width, count: 1 << order };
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
        let mut residuals = values.to_vec();
        self.solve(&mut residuals, variances, false);
        residuals
    }

    /// Moves the values onto the model by weighted least squares.
    pub fn project(&self, values: &mut [f64], variances: &[f64]) {
        self.solve(values, variances, true);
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

    /// Replaces the values with their fit, or else with their residuals.
    fn solve(&self, values: &mut [f64], variances: &[f64], keeps_fit: bool) {
        dispatch!(simd::level(), _ => match self.count {
            ..=4 => self.solve_within::<4>(values, variances, keeps_fit),
            5..=8 => self.solve_within::<8>(values, variances, keeps_fit),
            9..=16 => self.solve_within::<16>(values, variances, keeps_fit),
            _ => self.solve_within::<MOST>(values, variances, keeps_fit),
        })
    }

    /// Works on `W` contrasts, whether or not they are in use, since loops of a fixed length are several times faster.
    #[inline(always)]
    fn solve_within<const W: usize>(&self, values: &mut [f64], variances: &[f64], keeps_fit: bool) {
        let count = self.count.min(W);
        let rows = || self.rows.chunks_exact(self.width).map(|row| row.first_chunk::<W>().expect("it is that wide"));
        // The contrasts' covariance, and their values.
        let mut system = [[0.0; W]; W];
        for (four, first) in system.as_chunks_mut::<4>().0.iter_mut().zip((0..count).step_by(4)) {
            let mut sums = [[0.0; W]; 4];
            for (row, variance) in rows().zip(variances) {
                for (at, sums) in sums.iter_mut().enumerate() {
                    add_scaled(sums, row, row[first + at] * variance);
                }
            }
            *four = sums;
        }
        let mut left = [0.0; W];
        rows().zip(&*values).for_each(|(row, &value)| add_scaled(&mut left, row, value));
        // Each row becomes its pivot's factors, which the symmetry makes a column too.
        let mut multipliers = [0.0; W];
        for j in 0..count {
            let pivot = system[j];
            system[j] = pivot.map(|entry| entry / pivot[j]);
            multipliers[j] = left[j] / pivot[j];
            add_scaled(&mut left, &pivot, -multipliers[j]);
            let factors = system[j];
            for (row, factor) in system[j + 1..count].iter_mut().zip(&factors[j + 1..]) {
                add_scaled(row, &pivot, -factor);
            }
        }
        for j in (0..count).rev() {
            for i in 0..j {
                multipliers[i] -= system[i][j] * multipliers[j];
            }
        }
        for ((row, value), variance) in rows().zip(values).zip(variances) {
            let residual = variance * dot(row, &multipliers);
            *value = if keeps_fit { *value - residual } else { residual };
        }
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

#[inline(always)]
fn add_scaled(sums: &mut [f64], terms: &[f64], factor: f64) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}
