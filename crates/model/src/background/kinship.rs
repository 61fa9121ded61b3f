//! Additive kinship, as a ridge regression of the residuals on the panel.
//!
//! With Z the m standardised variants less the fixed effects and A = ZᵀZ / m, the residuals r have the variance
//! σ² (I + γ Z Zᵀ / m). One run of Lanczos's method on A, from b = Zᵀr / √m and from some random vectors, gives the
//! restricted likelihood of every γ, and the solution at the best. No matrix of samples or of variants is formed.

use std::array::from_fn;

use nalgebra::{DMatrix, DVector};
use rand::{Rng, RngExt};
use runtime::Progress;
use stats::inference::Symmetric;

use super::matrix::{Entries, Matrix, WIDTH, dots};
use crate::{Result, Variable, adjustment::Adjustment, error::proceed};

const MOST_STEPS: usize = 80;
const STEPS_PER_CHECK: usize = 4;
/// What may be left of the equations' right-hand side.
const TOLERANCE: f64 = 3e-3;
/// Heritabilities are tried in steps of a hundredth, up to this many.
const MOST_HERITABILITY: u32 = 90;
/// The likelihood-ratio statistic at which kinship enters: p = 0.01 on the edge of its range.
const SIGNIFICANT: f64 = 5.4;

pub struct Kinship {
    /// The share of the residuals' variance that the panel accounts for.
    pub heritability: f64,
    /// Each sample's residual as all the other samples predict it.
    pub polygenic: Variable,
}

/// `None` where kinship explains nothing that the `fixed` effects leave.
pub fn fit(
    matrix: &Matrix,
    fixed: &Adjustment,
    random: &mut impl Rng,
    progress: &dyn Progress,
) -> Result<Option<Kinship>> {
    let projection = Projection::new(fixed);
    let root = (matrix.variants() as f64).sqrt();
    let to_samples = |loadings: &[Entries]| projection.apply(matrix.times(loadings), 1.0 / root);
    let to_variants = |scores: &[Entries]| {
        Vec::from_iter(matrix.transposed_times(scores).iter().map(|row| row.map(|value| value / root)))
    };
    let residuals = fixed.residuals();
    let mut start = to_variants(&Vec::from_iter(residuals.iter().map(|&residual| [residual; WIDTH])));
    start.iter_mut().for_each(|row| row[1..].fill_with(|| if random.random() { 1.0 } else { -1.0 }));
    let squares = fixed.order().iter().map(|&sample| residuals[sample as usize].powi(2)).sum();
    let df = (fixed.samples() - fixed.terms() - 1) as f64;

    progress.start("Fitting kinship", None);
    let mut lanczos = Lanczos::new(start);
    let (spectra, best) = loop {
        for _ in 0..STEPS_PER_CHECK {
            proceed(progress)?;
            lanczos.step(|vectors| to_variants(&to_samples(vectors)));
            progress.advance(1);
        }
        let spectra = Spectra { of: from_fn(|vector| lanczos.spectrum(vector)), squares, df };
        let best = spectra.best_ratio();
        if lanczos.left(&spectra.of[0], best) < TOLERANCE || lanczos.diagonal.len() >= MOST_STEPS {
            break (spectra, best);
        }
    };
    progress.finish();
    if spectra.deviance(0.0) - spectra.deviance(best) < SIGNIFICANT {
        return Ok(None);
    }

    // Each sample's own residual is taken back out of its prediction, at the mean leverage.
    let leverage = spectra.trace(|value| best * value / (1.0 + best * value)) / df;
    let predicted = to_samples(&lanczos.solution(&spectra.of[0], best));
    let left_out = |(predicted, residual): (&Entries, &f64)| (predicted[0] - leverage * residual) / (1.0 - leverage);
    Ok(Some(Kinship {
        heritability: best / (1.0 + best),
        polygenic: predicted.iter().zip(&residuals).map(left_out).collect(),
    }))
}

/// Takes the intercept and the fixed effects out of vectors over the samples.
struct Projection<'a> {
    fixed: &'a Adjustment,
    products: Symmetric,
}

impl<'a> Projection<'a> {
    fn new(fixed: &'a Adjustment) -> Self {
        let mut products = Symmetric::new(fixed.terms() + 1);
        for sample in 0..fixed.samples() {
            let row = || [1.0].iter().chain(fixed.row(sample)).enumerate();
            for (at, value) in row() {
                row().take(at + 1).for_each(|(earlier, other)| products.add(at, earlier, value * other));
            }
        }
        products.factor();
        Self { fixed, products }
    }

    /// Also multiplies by `scale`, and leaves 0 for a sample that was not fitted.
    fn apply(&self, scores: Vec<Entries>, scale: f64) -> Vec<Entries> {
        let fixed = self.fixed;
        let row = |sample: usize| [1.0].iter().chain(fixed.row(sample));
        let mut sums = vec![[0.0; WIDTH]; fixed.terms() + 1];
        // The scores of samples with the same covariates are added first, which is exact in any order.
        let mut run = [0.0; WIDTH];
        for (sample, &place) in fixed.order().iter().enumerate() {
            run = from_fn(|i| run[i] + scores[place as usize][i]);
            if sample + 1 == fixed.samples() || !fixed.row(sample).iter().eq(fixed.row(sample + 1)) {
                sums.iter_mut().zip(row(sample)).for_each(|(sum, value)| *sum = from_fn(|i| sum[i] + value * run[i]));
                run = [0.0; WIDTH];
            }
        }
        for vector in 0..WIDTH {
            let mut solved = Vec::from_iter(sums.iter().map(|sum| sum[vector]));
            self.products.solve(&mut solved);
            sums.iter_mut().zip(solved).for_each(|(sum, coefficient)| sum[vector] = coefficient);
        }
        let mut left = vec![[0.0; WIDTH]; scores.len()];
        for (sample, &place) in fixed.order().iter().enumerate() {
            let less =
                |left: Entries, (coefficients, value): (&Entries, &f64)| from_fn(|i| left[i] - coefficients[i] * value);
            left[place as usize] =
                sums.iter().zip(row(sample)).fold(scores[place as usize], less).map(|value| value * scale);
        }
        left
    }
}

/// Lanczos's recurrence, for each vector on its own.
struct Lanczos {
    lengths: Entries,
    current: Vec<Entries>,
    previous: Vec<Entries>,
    diagonal: Vec<Entries>,
    off_diagonal: Vec<Entries>,
    /// The basis of the first vector alone.
    basis: Vec<Vec<f64>>,
}

/// The matrix as one starting vector sees it.
struct Spectrum {
    values: DVector<f64>,
    vectors: DMatrix<f64>,
    squared_length: f64,
}

impl Lanczos {
    fn new(mut start: Vec<Entries>) -> Self {
        let lengths = normalise(&mut start, [0.0; WIDTH]);
        let previous = vec![[0.0; WIDTH]; start.len()];
        Self { lengths, current: start, previous, diagonal: Vec::new(), off_diagonal: Vec::new(), basis: Vec::new() }
    }

    fn step(&mut self, multiply: impl Fn(&[Entries]) -> Vec<Entries>) {
        let mut next = multiply(&self.current);
        let alpha = dots(&next, &self.current);
        let beta = self.off_diagonal.last().copied().unwrap_or_default();
        for ((next, current), previous) in next.iter_mut().zip(&self.current).zip(&self.previous) {
            *next = from_fn(|i| next[i] - alpha[i] * current[i] - beta[i] * previous[i]);
        }
        self.diagonal.push(alpha);
        // What is left below the products' own rounding is no new direction.
        self.off_diagonal.push(normalise(&mut next, alpha.map(|alpha| 1e-5 * alpha)));
        self.basis.push(self.current.iter().map(|row| row[0]).collect());
        self.previous = std::mem::replace(&mut self.current, next);
    }

    fn spectrum(&self, vector: usize) -> Spectrum {
        let steps = self.diagonal.len();
        let entry = |row: usize, column: usize| match row.abs_diff(column) {
            0 => self.diagonal[row][vector],
            1 => self.off_diagonal[row.min(column)][vector],
            _ => 0.0,
        };
        let eigen = DMatrix::from_fn(steps, steps, entry).symmetric_eigen();
        let values = eigen.eigenvalues.map(|value| value.max(0.0));
        Spectrum { values, vectors: eigen.eigenvectors, squared_length: self.lengths[vector].powi(2) }
    }

    /// The share of b that the solution at this γ does not account for yet.
    fn left(&self, spectrum: &Spectrum, ratio: f64) -> f64 {
        let last = self.diagonal.len() - 1;
        ratio * self.off_diagonal[last][0] * spectrum.shrunk(last, ratio).abs()
    }

    /// γ (I + γA)⁻¹ b, as the first of a set of vectors.
    fn solution(&self, spectrum: &Spectrum, ratio: f64) -> Vec<Entries> {
        let mut solution = vec![[0.0; WIDTH]; self.current.len()];
        for (step, direction) in self.basis.iter().enumerate() {
            let coefficient = ratio * self.lengths[0] * spectrum.shrunk(step, ratio);
            solution.iter_mut().zip(direction).for_each(|(row, value)| row[0] += coefficient * value);
        }
        solution
    }
}

/// Scales each vector to length 1, or to 0 if it is no longer than its floor. Returns the lengths.
fn normalise(vectors: &mut [Entries], floors: Entries) -> Entries {
    let squares = dots(vectors, vectors);
    let lengths: Entries =
        from_fn(|i| Some(squares[i].sqrt()).filter(|&length| length > floors[i]).unwrap_or_default());
    vectors.iter_mut().for_each(|row| *row = from_fn(|i| if lengths[i] > 0.0 { row[i] / lengths[i] } else { 0.0 }));
    lengths
}

impl Spectrum {
    /// vᵀ f(A) v for the starting vector v, by Gauss's quadrature.
    fn form(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.squared_length
            * self.values.iter().zip(&self.vectors.row(0)).map(|(&value, w)| w * w * f(value)).sum::<f64>()
    }

    /// One coordinate of (I + γA)⁻¹ v / |v| in Lanczos's basis.
    fn shrunk(&self, step: usize, ratio: f64) -> f64 {
        let term = |at: usize| self.vectors[(step, at)] * self.vectors[(0, at)] / (1.0 + ratio * self.values[at]);
        (0..self.values.len()).map(term).sum()
    }
}

struct Spectra {
    /// From b, and then from each random vector.
    of: [Spectrum; WIDTH],
    /// rᵀr, and its degrees of freedom.
    squares: f64,
    df: f64,
}

impl Spectra {
    /// The trace of f(A).
    fn trace(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.of[1..].iter().map(|spectrum| spectrum.form(&f)).sum::<f64>() / (WIDTH - 1) as f64
    }

    /// −2 ln of the restricted likelihood, up to a constant.
    fn deviance(&self, ratio: f64) -> f64 {
        let left = self.squares - self.of[0].form(|value| ratio / (1.0 + ratio * value));
        self.df * libm::log(left.max(1e-6 * self.squares)) + self.trace(|value| libm::log1p(ratio * value))
    }

    fn best_ratio(&self) -> f64 {
        let ratios = (0..=MOST_HERITABILITY).map(|percent| f64::from(percent) / f64::from(100 - percent));
        ratios.map(|ratio| (self.deviance(ratio), ratio)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |best| best.1)
    }
}

#[cfg(test)]
mod tests {
    use runtime::Silent;

    use super::*;
    use crate::testing::{self, People};

    #[test]
    fn the_fit_is_that_of_the_dense_mixed_model() {
        let people = People::in_sibships(5, 40, 10, 500);
        let cohort = people.cohort();
        let fixed = Adjustment::fit(&people.outcome(), &[]);
        let found = fit(&Matrix::new(&cohort, &people.variants()), &fixed, &mut testing::random(1), &Silent);
        let Kinship { heritability, polygenic } = found.unwrap().unwrap();

        let calls = people.standardised();
        let residuals = DVector::from_vec(fixed.residuals());
        let variance =
            |share: f64| DMatrix::identity(400, 400) + &calls * calls.transpose() * (share / (1.0 - share) / 500.0);
        let deviance = |share: f64| {
            let factor = variance(share).cholesky().unwrap();
            399.0 * residuals.dot(&factor.solve(&residuals)).ln() + factor.ln_determinant()
        };
        assert!(
            [-0.06, 0.06].iter().all(|step| deviance(heritability) < deviance(heritability + step)),
            "{heritability}"
        );
        // Leaving sample i out predicts it as r_i − (V⁻¹r)_i / (V⁻¹)_ii.
        let inverse = variance(heritability).try_inverse().unwrap();
        let expected = &residuals - (&inverse * &residuals).component_div(&inverse.diagonal());
        let error = (DVector::from_vec(polygenic) - &expected).norm() / expected.norm();
        assert!(error < 0.1, "{error}");
    }
}
