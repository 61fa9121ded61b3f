//! The tests of a response, against regressions on the samples themselves.

use epistream_stats::{CellSums, FTest, Sums, cell_count};
use nalgebra::{DMatrix, DVector};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

/// A sample's cell and value.
type Sample = (usize, f64);
/// A model's term, by its value in each cell.
type Term = Vec<f64>;

fn sums(order: usize, samples: &[Sample]) -> Sums {
    let mut cells = vec![CellSums::default(); cell_count(order)];
    for &(cell, value) in samples {
        cells[cell].n += 1;
        cells[cell].sum += value;
        cells[cell].squares += value * value;
    }
    Sums::new(cells)
}

/// The rank of a weighted regression, its residuals and their weighted sum of squares.
fn regress(samples: &[Sample], terms: &[Term], weights: &[f64]) -> (u32, Vec<f64>, f64) {
    let roots = DVector::from_iterator(samples.len(), samples.iter().map(|sample| weights[sample.0].sqrt()));
    let design = DMatrix::from_fn(samples.len(), terms.len(), |row, term| roots[row] * terms[term][samples[row].0]);
    let mut left = DVector::from_fn(samples.len(), |row, _| roots[row] * samples[row].1);
    let mut basis: Vec<DVector<f64>> = Vec::new();
    for column in design.column_iter() {
        let rest = basis.iter().chain(&basis).fold(column.into_owned(), |rest, unit| &rest - unit * unit.dot(&rest));
        if rest.norm() > 1e-9 * column.norm() {
            basis.push(rest.normalize());
            left -= rest.normalize() * rest.normalize().dot(&left);
        }
    }
    (basis.len() as u32, left.component_div(&roots).iter().copied().collect(), left.norm_squared())
}

fn literal(samples: &[Sample], null: &[Term], larger: &[Term], saturated: &[Term]) -> FTest {
    let cells = saturated.len();
    let (null_rank, residuals, null_squares) = regress(samples, null, &vec![1.0; cells]);
    let (larger_rank, _, larger_squares) = regress(samples, larger, &vec![1.0; cells]);
    let (occupied, _, within) = regress(samples, saturated, &vec![1.0; cells]);
    let weight = |cell: usize| {
        let own: Vec<f64> = samples.iter().zip(&residuals).filter(|(s, _)| s.0 == cell).map(|(_, r)| r * r).collect();
        // A sample that the null model fits exactly does so at any weight.
        if own.iter().sum::<f64>() < 1e-18 { 1.0 } else { own.len() as f64 / own.iter().sum::<f64>() }
    };
    let weights: Vec<f64> = (0..cells).map(weight).collect();
    let df = larger_rank - null_rank;
    let residual_df = samples.len() as u32 - occupied;
    let hypothesis = null_squares - larger_squares;
    let robust = regress(samples, null, &weights).2 - regress(samples, larger, &weights).2;
    FTest {
        hypothesis,
        f: hypothesis / f64::from(df.max(1)) / (within / f64::from(residual_df)),
        df,
        residual_df,
        robust,
    }
}

#[test]
fn each_test_is_that_of_two_regressions() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut seen_df = Vec::new();
    for (order, size) in [(1, 20), (2, 12), (2, 25), (2, 200), (3, 60), (3, 150)].repeat(6) {
        let cells = cell_count(order);
        let copies = |cell: usize| (0..order).map(move |member| cell / cell_count(member) % 3);
        let mut draw = || {
            let cell = (0..order).fold(0, |cell, _| 3 * cell + (0..2).filter(|_| rng.random_bool(0.35)).count());
            (cell, 5.0 + (cell % 4) as f64 * 0.3 + rng.random::<f64>().ln() * (1.0 + (cell % 3) as f64))
        };
        let samples: Vec<Sample> = (0..size).map(|_| draw()).collect();
        // A term names a genotype other than 0 for some of the members.
        let term = |named: usize| -> Term {
            (0..cells).map(|cell| f64::from(copies(named).zip(copies(cell)).all(|(a, b)| a == 0 || a == b))).collect()
        };
        let saturated: Vec<Term> = (0..cells).map(term).collect();
        let lower: Vec<Term> = (0..cells).filter(|&named| copies(named).any(|copies| copies == 0)).map(term).collect();
        let product = (0..cells).map(|cell| copies(cell).product::<usize>() as f64).collect();
        let with_product = [&lower[..], &[product]].concat();

        let table = sums(order, &samples);
        for (found, null, larger) in [
            (table.association(), &saturated[..1], &saturated),
            (table.interaction(), &lower, &saturated),
            (table.product(), &lower, &with_product),
        ] {
            let expected = literal(&samples, null, larger, &saturated);
            assert_eq!((found.df, found.residual_df), (expected.df, expected.residual_df));
            let figures = |test: FTest| [test.hypothesis, test.f, test.robust];
            for (a, b) in figures(found).into_iter().zip(figures(expected)) {
                assert!((a - b).abs() < 1e-7 * (1.0 + b), "{found:?} against {expected:?}");
            }
        }
        seen_df.push(table.interaction().df);
    }
    assert!([0, 1, 2, 4].iter().all(|df| seen_df.contains(df)));
}

#[test]
fn one_outlier_is_no_interaction() {
    let samples: Vec<Sample> = (0..800).map(|at| (at % 8, (at as f64).sin())).chain([(8, 40.0)]).collect();
    let test = sums(2, &samples).interaction();
    assert!(test.plain_neglog10p().unwrap().0 > 100.0 && test.neglog10p().unwrap().0 < 1.0, "{test:?}");
}

#[test]
fn values_without_noise_give_finite_tests() {
    let test =
        |value: fn(usize) -> f64| sums(2, &Vec::from_iter((0..90).map(|at| (at % 9, value(at % 9))))).interaction();
    for additive in [test(|_| 0.0), test(|_| 0.1), test(|cell| cell as f64 * 0.7)] {
        assert!(additive.neglog10p().unwrap().0 < 1e-6, "{additive:?}");
    }
    let checkered = test(|cell| (cell % 2) as f64);
    // By symmetry only the contrast (1, −2, 1)² counts. It is −8, with a robust variance of 1.6.
    assert!(checkered.f.is_finite() && (checkered.robust - 40.0).abs() < 1e-6, "{checkered:?}");
}
