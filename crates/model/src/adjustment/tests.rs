//! The tests given covariates against literal fits, with a row for each sample.

use genotypes::{Class, Cohort, Trait, VariantIndex};
use nalgebra::{DMatrix, DVector};
use rand::{RngExt, seq::SliceRandom};
use rand_distr::StandardNormal;
use search::Combination;

use super::*;
use crate::{Measures, Statistic, Tested, testing::random};

#[derive(Clone)]
struct Person {
    outcome: f64,
    /// 3 is a missing call.
    genotypes: [u8; 2],
    age: f64,
    smokes: f64,
}

type Term = fn(&Person) -> f64;
const BOTH: &[Term] = &[|person| person.age, |person| person.smokes];

/// Controls come before cases. Smoking goes with the first member.
fn people(seed: u64, count: usize, is_linear: bool) -> Vec<Person> {
    let mut random = random(seed);
    let person = |_| {
        let genotypes = [(); 2].map(|()| if random.random_bool(0.03) { 3 } else { random.random_range(0..3u8) });
        let age = random.random_range(20.0..80.0);
        let smokes = f64::from(random.random_bool(0.2 + 0.1 * f64::from(genotypes[0])));
        let effect =
            0.04 * age - 3.0 + smokes + 0.3 * f64::from(genotypes[0]) + 0.1 * f64::from(genotypes[0] * genotypes[1]);
        let noise: f64 = random.sample(StandardNormal);
        let outcome = if is_linear { effect + noise } else { f64::from(random.random_bool(risk(effect))) };
        Person { outcome, genotypes, age, smokes }
    };
    let mut people = Vec::from_iter((0..count).map(person));
    people.sort_by_key(|person| !is_linear && person.outcome > 0.0);
    people
}

fn fitted(people: &[Person], terms: &[Term]) -> (Adjustment, Cohort) {
    let known = match people.iter().all(|person| person.outcome.fract() == 0.0) {
        true => Trait::Classes(people.iter().map(|person| Some(Class::BOTH[person.outcome as usize])).collect()),
        false => Trait::Values(people.iter().map(|person| Some(person.outcome)).collect()),
    };
    let columns: Vec<Variable> = terms.iter().map(|term| people.iter().map(term).collect()).collect();
    let copies = [0, 1].map(|member| Vec::from_iter(people.iter().map(|person| person.genotypes[member])));
    (Adjustment::fit(&Outcome::of(&known), &Vec::from_iter(&columns)), Cohort::from_copies(&known, &copies))
}

fn pair() -> Combination {
    Combination::new([0, 1].map(VariantIndex))
}

fn exact(people: &[Person], terms: &[Term]) -> Measures {
    let (fit, cohort) = fitted(people, terms);
    fit.exact_evidence(&cohort, pair()).measures(2)
}

/// A model of the samples called at both members.
struct Literal {
    design: DMatrix<f64>,
    outcomes: DVector<f64>,
    is_linear: bool,
}

impl Literal {
    fn new(people: &[Person], is_linear: bool, terms: impl Fn([u8; 2]) -> Vec<f64>) -> Self {
        let people = Vec::from_iter(people.iter().filter(|person| !person.genotypes.contains(&3)));
        let rows = Vec::from_iter(people.iter().map(|p| [vec![1.0, p.age, p.smokes], terms(p.genotypes)].concat()));
        let design = DMatrix::from_fn(rows.len(), rows[0].len(), |row, column| rows[row][column]);
        Self { design, outcomes: DVector::from_fn(rows.len(), |row, _| people[row].outcome), is_linear }
    }

    /// The gradient and the inverse of the information at these means.
    fn at(&self, means: &DVector<f64>) -> (DVector<f64>, DMatrix<f64>) {
        let weight = |row: usize| if self.is_linear { 1.0 } else { means[row] * (1.0 - means[row]) };
        let weighted = self.design.map_with_location(|row, _, value| value * weight(row));
        (self.design.tr_mul(&(&self.outcomes - means)), self.design.tr_mul(&weighted).try_inverse().unwrap())
    }

    /// The coefficients and the means.
    fn fit(&self) -> (DVector<f64>, DVector<f64>) {
        let mean = |value: f64| if self.is_linear { value } else { 1.0 / (1.0 + (-value).exp()) };
        let means = |coefficients: &DVector<f64>| (&self.design * coefficients).map(mean);
        let coefficients = (0..10).fold(DVector::zeros(self.design.ncols()), |coefficients, _| {
            let (gradient, covariance) = self.at(&means(&coefficients));
            coefficients + covariance * gradient
        });
        (coefficients.clone(), means(&coefficients))
    }

    fn variance(&self) -> f64 {
        (&self.outcomes - self.fit().1).norm_squared() / (self.design.nrows() - self.design.ncols()) as f64
    }

    /// F, or G with the smaller of that and the score statistic.
    fn against(&self, smaller: &Self) -> [f64; 2] {
        let (without, with) = (smaller.fit().1, self.fit().1);
        if self.is_linear {
            let df = (self.design.ncols() - smaller.design.ncols()) as f64;
            return [(with - without).norm_squared() / df / self.variance(); 2];
        }
        let likelihood =
            |risks: &DVector<f64>| risks.zip_map(&self.outcomes, |risk, y| (1.0 - y - risk).abs().ln()).sum();
        let g = 2.0 * (likelihood(&with) - likelihood(&without));
        let (gradient, covariance) = self.at(&without);
        [g, g.min(gradient.dot(&(covariance * &gradient)))]
    }
}

fn flags(value: u8, levels: u8) -> Vec<f64> {
    (1..levels).map(|level| f64::from(value == level)).collect()
}

fn statistics(test: Tested) -> [f64; 2] {
    match test.statistic {
        Statistic::Deviance { g, chi2 } => [g, chi2],
        Statistic::Variance { f, .. } => [f; 2],
    }
}

#[track_caller]
fn assert_close(found: [f64; 2], expected: [f64; 2], tolerance: f64) {
    assert!(
        (0..2).all(|at| (found[at] - expected[at]).abs() < tolerance * (1.0 + expected[at])),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn tests_and_effects_given_covariates_are_those_of_a_literal_fit() {
    for (seed, is_linear) in (0..6).map(|seed| (seed, seed % 2 == 1)) {
        let people = people(seed, 500, is_linear);
        let found = exact(&people, BOTH);
        let literal = |terms: fn([u8; 2]) -> Vec<f64>| Literal::new(&people, is_linear, terms);
        let saturated = literal(|[a, b]| flags(3 * a + b, 9));
        let main_effects = literal(|[a, b]| [flags(a, 3), flags(b, 3)].concat());
        assert_close(statistics(found.interaction.full), saturated.against(&main_effects), 1e-6);
        assert_close(statistics(found.association), saturated.against(&literal(|_| Vec::new())), 1e-6);

        let product = literal(|[a, b]| [flags(a, 3), flags(b, 3), vec![(a * b).into()]].concat());
        // F takes its variance from the saturated model.
        let rescale = if is_linear { product.variance() / saturated.variance() } else { 1.0 };
        assert_close(statistics(found.interaction.product), product.against(&main_effects).map(|f| f * rescale), 1e-6);

        let additive = literal(|[a, b]| [a, b, a * b].map(f64::from).to_vec());
        let (coefficients, means) = additive.fit();
        let last = coefficients.len() - 1;
        let variance = additive.at(&means).1[(last, last)] * if is_linear { additive.variance() } else { 1.0 };
        let estimate = found.additive.unwrap();
        assert_close(
            [estimate.value.abs(), estimate.standard_error],
            [coefficients[last].abs(), variance.sqrt()],
            0.02,
        );
    }
}

#[test]
fn one_pass_is_close_to_the_logistic_fits() {
    for seed in 0..6 {
        let (fit, cohort) = fitted(&people(seed, 4000, false), BOTH);
        let rough = fit.evidence(&cohort, &[pair()]).remove(0).measures(2);
        let exact = fit.exact_evidence(&cohort, pair()).measures(2);
        assert_eq!(rough.cells, exact.cells);
        assert_close(statistics(rough.interaction.full), statistics(exact.interaction.full), 0.03);
        assert_close(statistics(rough.interaction.product), statistics(exact.interaction.product), 0.03);
        assert_close(statistics(rough.association), statistics(exact.association), 0.03);
    }
}

#[test]
fn a_lens_shows_what_fitting_a_column_would_do() {
    let people = people(3, 900, true);
    let (fit, cohort) = fitted(&people, &BOTH[..1]);
    let view = fit.lens(&cohort, pair().members()).with(&[people.iter().map(BOTH[1]).collect()]);
    assert_close([view.full.sum / 4.0; 2], statistics(exact(&people, BOTH).interaction.full), 1e-4);
}

#[test]
fn collinear_and_constant_covariates_are_named_and_change_nothing() {
    let people = people(7, 400, false);
    let padded: &[Term] = &[|_| 0.1, |p| p.age, |p| p.smokes, |p| 1e6 * (3.0 + p.age - 7.0 * p.smokes)];
    assert_eq!(fitted(&people, padded).0.redundant, [0, 3]);
    assert_close(
        statistics(exact(&people, padded).interaction.full),
        statistics(exact(&people, BOTH).interaction.full),
        1e-6,
    );
}

#[test]
fn samples_that_a_covariate_separates_count_for_nothing() {
    let people = people(8, 600, false);
    let site: Term = |person| f64::from(person.outcome > 0.0 && person.age > 70.0);
    let rest = Vec::from_iter(people.iter().filter(|person| site(person) == 0.0).cloned());
    assert_eq!(fitted(&people, &[BOTH[0], site]).0.separated(), people.len() - rest.len());
    let found = exact(&people, &[BOTH[0], site]).interaction.full;
    assert_close(statistics(found), statistics(exact(&rest, &BOTH[..1]).interaction.full), 1e-4);
}

#[test]
fn the_order_of_the_samples_changes_no_bit() {
    for is_linear in [false, true] {
        let mut people = people(9, 700, is_linear);
        people.iter_mut().for_each(|person| person.outcome = (4.0 * person.outcome).round() / 4.0);
        let both_ways = |people: &[Person]| {
            let (fit, cohort) = fitted(people, &[|person| person.age.round()]);
            [fit.evidence(&cohort, &[pair()]).remove(0), fit.exact_evidence(&cohort, pair())].map(|of| of.measures(2))
        };
        let before = both_ways(&people);
        people.shuffle(&mut random(0));
        people.sort_by_key(|person| !is_linear && person.outcome > 0.0);
        assert_eq!(both_ways(&people), before);
    }
}
