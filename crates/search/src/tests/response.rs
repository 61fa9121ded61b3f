//! Searches of a real-valued response.

use std::sync::Arc;

use genotypes::{Cohort, VariantIndex};
use runtime::Silent;
use stats::{NegLog10P, Score};

use super::{
    cohorts::{Noise, random_cohort, random_values, whole, without_classes},
    exhaustive::assert_every_level_gives,
    oracle::{Expected, combination, subsets},
};
use crate::{
    Goal, Limits, Plan, Response, Shortlist, cells, exhaustive,
    heuristics::{Heuristic, Search},
};

const NOISES: [Noise; 4] = [Noise::Normal, Noise::Lognormal, Noise::Outliers, Noise::Coarse];

fn quantitative(seed: u64, variants: usize, samples: usize, missing: f64) -> Cohort {
    without_classes(&random_cohort(seed, variants, samples, 0.5, missing), &Vec::from_iter(0..samples))
}

fn goal(scores: &[Score], values: &[f64], top: usize) -> Goal {
    Goal { response: Some(Arc::new(Response::new(values))), ..Goal::top(scores, top) }
}

#[test]
fn sums_are_those_of_the_values() {
    let cohort = random_cohort(1, 5, 333, 0.3, 0.1);
    for (order, noise) in (1..=5).zip(NOISES.into_iter().cycle()) {
        let values = random_values(2, &cohort, noise);
        let members: Vec<_> = (0..order).rev().map(VariantIndex).collect();
        let of_samples = cells(&cohort, &members);
        for (cell, found) in (0..).zip(Response::new(&values).sums(&cohort, &members).cells()) {
            let own: Vec<f64> = (0..values.len()).filter(|&at| of_samples[at] == cell).map(|at| values[at]).collect();
            let mean = own.iter().sum::<f64>() / own.len().max(1) as f64;
            let within: f64 = own.iter().map(|value| (value - mean).powi(2)).sum();
            assert_eq!(found.n as usize, own.len());
            assert!((found.mean().unwrap_or(0.0) - mean).abs() < 1e-6, "{noise:?}");
            assert!((found.within() - within).abs() < 1e-6 * (1.0 + within), "{noise:?}");
        }
    }
}

#[test]
fn a_quantitative_search_keeps_the_rows_of_scoring_everything() {
    let shapes = [(2, 90, 400), (2, 30, 5000), (3, 20, 700), (4, 11, 600), (5, 9, 4000), (2, 12, 30), (2, 5, 70_000)];
    for (seed, (order, variants, samples)) in (20..).zip(shapes) {
        for (noise, missing) in NOISES.into_iter().zip([0.0, 0.1, 0.02, 0.0]) {
            let cohort = quantitative(seed, variants, samples, missing);
            let goal = goal(Score::QUANTITATIVE, &random_values(seed, &cohort, noise), 6);
            let expected = Expected::of(&cohort, subsets(variants as u32, order), &goal);
            assert_every_level_gives(&cohort, whole(&cohort, order), &expected);
        }
    }
}

#[test]
fn residuals_are_searched_beside_the_classes_and_merge_without_the_response() {
    for (order, variants, missing) in [(2, 50, 0.0), (2, 50, 0.1), (3, 16, 0.05), (4, 10, 0.0)] {
        let cohort = random_cohort(30, variants, 900, 0.3, missing);
        let risks = random_values(31, &cohort, Noise::Normal).into_iter().map(|odds| 1.0 / (1.0 + (1.0 - odds).exp()));
        let residuals: Vec<f64> =
            risks.enumerate().map(|(at, risk)| f64::from(at >= cohort.sizes()[0]) - risk).collect();
        let scores = [Score::Residual, Score::K2, Score::ResidualProduct, Score::Interaction];
        let goal = Goal { significant: Some(NegLog10P(1.3)), most_significant: 500, ..goal(&scores, &residuals, 4) };
        let expected = Expected::of(&cohort, subsets(variants as u32, order), &goal);
        assert_every_level_gives(&cohort, whole(&cohort, order), &expected);

        let plan = Plan::new(whole(&cohort, order), &scores);
        let shard = |shard| {
            let part = Shortlist::new(goal.clone());
            plan.run(&cohort, plan.shard(shard, 3), &part, Limits::default(), &Silent);
            part.candidates(&cohort)
        };
        let merged = Shortlist::new(Goal { response: None, ..goal.clone() });
        merged.merge((0..3).flat_map(shard).collect());
        expected.assert_is(&merged);
    }
}

#[test]
fn levels_are_the_values_in_steps_with_errors_of_mean_zero() {
    // Rounding to the nearest would move every value but the last the same way.
    let values = [vec![0.3; 9999], vec![-0.3 * 9999.0]].concat();
    let deviation = 0.3 * 9999f64.sqrt();
    let (levels, squares) = Response::new(&values).levels(1.0 / deviation);
    assert!(levels[..9999].iter().all(|level| [0, 1].contains(level)) && (squares[0] - 0.09).abs() < 1e-4);
    // Four standard errors.
    assert!((levels[..9999].iter().sum::<i32>() - 3000).abs() < 184);
}

#[test]
fn the_order_of_the_samples_changes_no_bit() {
    let cohort = quantitative(40, 40, 500, 0.05);
    let values = random_values(41, &cohort, Noise::Lognormal);
    let rows = |samples: Vec<usize>| {
        let cohort = without_classes(&cohort, &samples);
        let values: Vec<f64> = samples.iter().map(|&sample| values[sample]).collect();
        exhaustive(&cohort, whole(&cohort, 2), goal(Score::QUANTITATIVE, &values, 30))
    };
    assert_eq!(rows((0..500).collect()), rows((0..500).map(|sample| sample * 77 % 500).collect()));
}

#[test]
fn the_beam_and_random_draws_search_a_response() {
    let cohort = quantitative(50, 40, 1500, 0.02);
    let variants: Vec<_> = (0..40).map(VariantIndex).collect();
    let is_common = |index: &u32| cohort.member(VariantIndex(*index)).counts.frequency() > Some(0.25);
    let planted = combination(&Vec::from_iter((3..40).filter(is_common).take(3)));
    let mut values = random_values(51, &cohort, Noise::Normal);
    for (value, cell) in values.iter_mut().zip(cells(&cohort, planted.members())) {
        *value += if [cell % 3, cell / 3 % 3, cell / 9].contains(&0) { 0.0 } else { 3.0 };
    }
    // The first has no room for a scan of pairs, and the last covers every triple.
    for (heuristic, evaluations) in [(Heuristic::Beam, 900), (Heuristic::Beam, 3000), (Heuristic::Random, 9880)] {
        let shortlist = Shortlist::new(goal(&[Score::InteractionF], &values, 1));
        Search { heuristic, order: 3, variants: &variants, evaluations, seed: 1 }.run(&cohort, &shortlist, &Silent);
        assert_eq!(shortlist.combinations(), [planted], "{heuristic:?} in {evaluations}");
    }
}
