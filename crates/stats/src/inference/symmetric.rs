//! Normal equations that may be singular.

/// A column is redundant when the ones before it leave less than this share of its sum of squares.
const REDUNDANT: f64 = 1e-10;

/// A positive semi-definite matrix, factored in place as `L D Lᵀ`. Redundant columns are passed over, which is how
/// collinear covariates and empty cells leave a model.
pub struct Symmetric {
    size: usize,
    /// The lower triangle, row by row in a square.
    entries: Vec<f64>,
    /// `1 / D`, and 0 for a redundant column.
    inverse_pivots: Vec<f64>,
}

impl Symmetric {
    pub fn new(size: usize) -> Self {
        Self { size, entries: vec![0.0; size * size], inverse_pivots: vec![0.0; size] }
    }

    pub fn clear(&mut self) {
        self.entries.fill(0.0);
    }

    /// `column` is at most `row`.
    #[inline(always)]
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        self.entries[row * self.size + column] += value;
    }

    /// Adds `weight` times the product with itself of a sparse row, whose columns count from `first`.
    #[inline(always)]
    pub fn add_product(&mut self, first: usize, row: &[(usize, f64)], weight: f64) {
        for (i, &(column, value)) in row.iter().enumerate() {
            row[..=i]
                .iter()
                .for_each(|&(earlier, other)| self.add(first + column, first + earlier, value * other * weight));
        }
    }

    /// Adds the weighted products of some columns, which are the matrix's first.
    #[inline(always)]
    pub fn add_products(&mut self, columns: &[Vec<f64>], weights: &[f64]) {
        /// Rows taken at a time, so that each column comes from memory once.
        const STRIP: usize = 256;
        let mut weighted = [0.0; STRIP];
        for (weights, start) in weights.chunks(STRIP).zip((0..).step_by(STRIP)) {
            let strip = start..start + weights.len();
            let weighted = &mut weighted[..weights.len()];
            for (row, column) in columns.iter().enumerate() {
                for ((product, weight), value) in weighted.iter_mut().zip(weights).zip(&column[strip.clone()]) {
                    *product = weight * value;
                }
                for (earlier, other) in columns[..=row].iter().enumerate() {
                    self.add(row, earlier, dot(weighted, &other[strip.clone()]));
                }
            }
        }
    }

    #[inline(always)]
    pub fn factor(&mut self) {
        for i in 0..self.size {
            let (above, row) = self.entries.split_at_mut(i * self.size);
            // The row first holds `L D`, and then `L`.
            for j in 0..i {
                row[j] -= dot(&row[..j], &above[j * self.size..][..j]);
            }
            let (diagonal, mut pivot) = (row[i], row[i]);
            for (entry, inverse) in row[..i].iter_mut().zip(&self.inverse_pivots) {
                pivot -= *entry * *entry * inverse;
                *entry *= inverse;
            }
            let usable = pivot > REDUNDANT * diagonal && pivot > 1e-100;
            self.inverse_pivots[i] = if usable { 1.0 / pivot } else { 0.0 };
        }
    }

    /// Once factored, what each column adds to `bᵀ x` beyond the columns before it, where `A x = b`.
    pub fn gains(&self, mut b: Vec<f64>) -> Vec<f64> {
        self.substitute_forwards(&mut b);
        b.iter().zip(&self.inverse_pivots).map(|(value, inverse)| value * value * inverse).collect()
    }

    #[inline(always)]
    fn substitute_forwards(&self, b: &mut [f64]) {
        for i in 0..self.size {
            b[i] -= dot(&b[..i], self.row(i));
        }
    }

    #[inline(always)]
    fn row(&self, i: usize) -> &[f64] {
        &self.entries[i * self.size..][..i]
    }

    /// Once factored, turns `b` into a solution of `A x = b`, and returns `bᵀ x`.
    #[inline(always)]
    pub fn solve(&self, b: &mut [f64]) -> f64 {
        self.substitute_forwards(b);
        let mut form = 0.0;
        for (value, inverse) in b.iter_mut().zip(&self.inverse_pivots) {
            form += *value * *value * inverse;
            *value *= inverse;
        }
        for i in (0..self.size).rev() {
            let solved = b[i];
            b.iter_mut().zip(self.row(i)).for_each(|(value, entry)| *value -= entry * solved);
        }
        form
    }

    /// Once factored, each column's variance given those before it; 0 for a redundant one.
    pub fn inverse_pivots(&self) -> &[f64] {
        &self.inverse_pivots
    }
}

/// Sums in a fixed number of lanes, so that every instruction set gives the same bits.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sum = 0.0;
    if !a.is_empty() {
        let mut lanes = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                lanes[lane] += a[lane] * b[lane];
            }
        }
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                lanes[lane] += lanes[lane + half];
            }
        }
        sum = lanes[0];
    }
    a_rest.iter().zip(b_rest).fold(sum, |sum, (a, b)| sum + a * b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_that_repeats_others_is_passed_over() {
        // The normal equations of the columns x, y, x + y and z.
        let rows = [[1.0, 0.0, 1.0, 2.0], [0.0, 1.0, 1.0, 0.0], [1.0, 1.0, 2.0, 1.0], [2.0, 0.0, 2.0, 1.0]];
        let (mut matrix, mut b) = (Symmetric::new(4), [0.0; 4]);
        for row in rows {
            for i in 0..4 {
                b[i] += row[i] * (3.0 * row[0] - row[1] + 0.5 * row[3]);
                (0..=i).for_each(|j| matrix.add(i, j, row[i] * row[j]));
            }
        }
        matrix.factor();
        matrix.solve(&mut b);
        assert_eq!(matrix.inverse_pivots()[2], 0.0);
        assert!(b.iter().zip([3.0, -1.0, 0.0, 0.5]).all(|(found, expected)| (found - expected).abs() < 1e-12), "{b:?}");
    }
}
