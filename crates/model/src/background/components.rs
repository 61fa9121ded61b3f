//! Principal components of the standardised genotypes, by randomised subspace iteration.

use std::array::from_fn;

use nalgebra::SMatrix;
use rand::{Rng, RngExt};
use runtime::Progress;

use super::matrix::{Entries, Matrix, WIDTH, dots};
use crate::{Result, Variable, error::proceed};

/// The last few of the vectors iterated only speed up these.
const COMPONENTS: usize = 12;
const ROUNDS: usize = 6;
/// A component with this share of its weight on one stretch of variants is a locus, and not the cohort's structure.
const LOCAL_SHARE: f64 = 0.6;
const LONGEST_STRETCH: usize = 50;
/// Ancestry shows in each half of the genome alike. Linkage along the chromosomes of one cross does not.
const HALVES_AGREE: f64 = 0.2;

/// The leading components that are spread over the genome, each with a value for every sample.
pub fn leading(matrix: &Matrix, random: &mut impl Rng, progress: &dyn Progress) -> Result<Vec<Variable>> {
    let mut image = Vec::from_iter((0..matrix.variants()).map(|_| from_fn(|_| random.random_range(-1.0..1.0))));
    let mut basis = Vec::new();
    progress.start("Computing principal components", Some(ROUNDS as u64));
    for _ in 0..ROUNDS {
        proceed(progress)?;
        basis = orthonormal(image);
        image = matrix.transposed_times(&matrix.times(&basis));
        progress.advance(1);
    }
    progress.finish();

    // Rayleigh-Ritz: the best vectors within the basis.
    let product = |a: usize, b: usize| basis.iter().zip(&image).map(|(left, right)| left[a] * right[b]).sum();
    let eigen = SMatrix::<f64, WIDTH, WIDTH>::from_fn(product).symmetric_eigen();
    let mut order: [usize; WIDTH] = from_fn(|i| i);
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let turn = |row: &Entries| order.map(|to| row.iter().zip(&eigen.eigenvectors.column(to)).map(|(a, b)| a * b).sum());
    let loadings = Vec::from_iter(image.iter().map(turn));
    let scores = matrix.times(&loadings);
    let in_half = |(at, row): (usize, &Entries)| if 2 * at < loadings.len() { *row } else { [0.0; WIDTH] };
    let agreement = agreement(&matrix.times(&Vec::from_iter(loadings.iter().enumerate().map(in_half))), &scores);
    let is_spread = |&component: &usize| agreement[component] >= HALVES_AGREE && !is_local(&loadings, component);
    let spread = (0..COMPONENTS.min(matrix.variants())).filter(is_spread);
    Ok(spread.map(|component| scores.iter().map(|row| row[component]).collect()).collect())
}

/// For each vector, the correlation of a part of it with the rest of it.
fn agreement(part: &[Entries], whole: &[Entries]) -> Entries {
    let [parts, both, wholes] = [dots(part, part), dots(part, whole), dots(whole, whole)];
    from_fn(|i| (both[i] - parts[i]) / (parts[i] * (wholes[i] - 2.0 * both[i] + parts[i])).sqrt())
}

fn is_local(loadings: &[Entries], component: usize) -> bool {
    let weight = |rows: &[Entries]| rows.iter().map(|row| row[component].powi(2)).sum::<f64>();
    let limit = LOCAL_SHARE * weight(loadings);
    loadings.windows((loadings.len() / 5).clamp(1, LONGEST_STRETCH)).any(|stretch| weight(stretch) >= limit)
}

/// Modified Gram-Schmidt on the vectors. One with nothing left becomes 0.
fn orthonormal(mut rows: Vec<Entries>) -> Vec<Entries> {
    let lengths = dots(&rows, &rows);
    for column in 0..WIDTH {
        let products: Entries = rows.iter().fold([0.0; WIDTH], |sums, row| from_fn(|i| sums[i] + row[i] * row[column]));
        let scale = if products[column] > 1e-20 * lengths[column] { products[column].sqrt().recip() } else { 0.0 };
        for row in &mut rows {
            row[column] *= scale;
            (column + 1..WIDTH).for_each(|later| row[later] -= row[column] * products[later] * scale);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;
    use runtime::Silent;

    use super::*;
    use crate::testing::{self, People};

    #[test]
    fn the_leading_components_are_those_of_a_dense_decomposition() {
        let people = People::in_populations(3, 150, 300, &[0, 0, 0, 1, 1, 2]);
        let cohort = people.cohort();
        let found = leading(&Matrix::new(&cohort, &people.variants()), &mut testing::random(1), &Silent).unwrap();
        let expected = people.standardised().svd(true, false).u.unwrap();
        for (found, expected) in found.into_iter().zip(expected.column_iter()).take(2) {
            let cosine = DVector::from_vec(found).normalize().dot(&expected);
            assert!(cosine.abs() > 0.999_99, "{cosine}");
        }
    }
}
