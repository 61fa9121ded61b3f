//! Simulated cohorts are measured from their calls alone and held against what was asked for.

use genotypes::call_at;

use super::*;
use crate::{Family, Linkage, MainEffects, Populations, published, pure};

/// Copies of the counted allele per variant and sample; NaN is missing.
fn dosages(simulation: &Simulation) -> Vec<Vec<f64>> {
    let block = simulation.block(0..simulation.variants());
    let dosage = |i, sample| call_at(block.row(i), sample).copies().map_or(f64::NAN, f64::from);
    (0..simulation.variants()).map(|i| (0..block.samples).map(|sample| dosage(i, sample)).collect()).collect()
}

fn average(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn r2(x: &[f64], y: &[f64]) -> f64 {
    let covariance = |x: &[f64], y: &[f64]| {
        average(&x.iter().zip(y).map(|(x, y)| x * y).collect::<Vec<_>>()) - average(x) * average(y)
    };
    covariance(x, y).powi(2) / (covariance(x, x) * covariance(y, y))
}

#[track_caller]
fn assert_near(found: f64, expected: f64, slack: f64) {
    assert!((found - expected).abs() <= slack, "found {found}, expected {expected}");
}

#[test]
fn a_cohort_has_the_asked_maf_prevalence_and_heritability() {
    const EACH: usize = 100_000;
    let models = [
        (published("DME-7").unwrap(), 0.2, 0.1, 0.02),
        (pure(3, &[0.4], 0.05, Some(0.3), 3, 1).unwrap(), 0.4, 0.3, 0.05),
    ];
    for (model, maf, prevalence, heritability) in models {
        let simulation = Simulation::new(&model, &Design::new(4, EACH, EACH), 2).unwrap();
        let calls = dosages(&simulation);
        let causal: Vec<&Vec<f64>> = simulation.causal().iter().map(|index| &calls[index.0 as usize]).collect();
        let mut shares = vec![[0.0; 2]; model.table().len()];
        for sample in 0..2 * EACH {
            shares[causal.iter().fold(0, |cell, calls| 3 * cell + calls[sample] as usize)][sample / EACH] +=
                1.0 / EACH as f64;
        }

        // The population is a mixture of the classes, so the prevalence is the slope of W − Q on P − Q.
        let population = crate::model::cell_weights(model.mafs());
        let slope = |y: &dyn Fn(usize) -> f64| shares.iter().enumerate().map(|(i, [q, p])| y(i) * (p - q)).sum::<f64>();
        assert_near(
            slope(&|i| population[i] - shares[i][0]) / slope(&|i| shares[i][1] - shares[i][0]),
            prevalence,
            0.015,
        );

        let mixed = |control: f64, case: f64| (1.0 - prevalence) * control + prevalence * case;
        let variance: f64 = shares.iter().map(|&[q, p]| (prevalence * (p - mixed(q, p))).powi(2) / mixed(q, p)).sum();
        assert_near(variance / (prevalence * (1.0 - prevalence)), heritability, 0.06 * heritability);
        for calls in causal {
            assert_near(mixed(average(&calls[..EACH]), average(&calls[EACH..])) / 2.0, maf, 0.004);
        }
    }
}

#[test]
fn a_pure_model_leaves_no_marginal_effect() {
    let simulation = Simulation::new(&published("DNME-66").unwrap(), &Design::new(2, 50_000, 50_000), 3).unwrap();
    for member in simulation.cohort().members() {
        let [controls, cases] = member.counts.0.map(|counts| counts.map(f64::from));
        let chi2: f64 = (0..3).map(|g| (cases[g] - controls[g]).powi(2) / (cases[g] + controls[g])).sum();
        assert!(chi2 < 13.8, "{chi2} is past the 99.9% point of χ²(2)");
    }
}

#[test]
fn other_variants_span_the_maf_range_in_equilibrium_with_the_asked_missing_rate() {
    let design = Design { maf_range: [0.1, 0.3], missing: 0.05, ..Design::new(300, 4001, 6002) };
    let cohort = Simulation::new(&Model::null(), &design, 4).unwrap().cohort();
    assert_eq!(cohort.sizes(), [6002, 4001]);
    let mut mafs = Vec::new();
    for counts in cohort.members().iter().map(|member| member.counts) {
        let maf = counts.frequency().unwrap();
        assert_near(maf, 0.2, 0.115);
        assert_near(f64::from(counts.pooled()[2]) / f64::from(counts.called()), maf * maf, 0.01);
        assert_near(f64::from(counts.missing()) / 10_003.0, 0.05, 0.01);
        mafs.push(maf);
    }
    assert_near(average(&mafs), 0.2, 0.012);
}

#[test]
fn linkage_decays_within_a_block_and_ends_with_it() {
    let design = Design { linkage: Some(Linkage { r2: 0.8, block: 5 }), ..Design::new(18, 10_000, 10_000) };
    let calls = dosages(&Simulation::new(&published("DNME-36").unwrap(), &design, 5).unwrap());
    for (i, j) in (0..18).flat_map(|i| (i + 1..18).map(move |j| (i, j))) {
        assert_near(r2(&calls[i], &calls[j]), if i / 5 == j / 5 { 0.8f64.powi((j - i) as i32) } else { 0.0 }, 0.04);
    }
}

#[test]
fn main_effects_have_their_odds_ratio_and_no_other_variant_has_one() {
    let design = Design { main_effects: Some(MainEffects { count: 3, effect: 2.0 }), ..Design::new(8, 30_000, 30_000) };
    let simulation = Simulation::new(&Model::null(), &design, 6).unwrap();
    assert_eq!(simulation.main_effects().len(), 3);
    for (i, calls) in dosages(&simulation).iter().enumerate() {
        let odds = |calls: &[f64]| average(calls) / (2.0 - average(calls));
        let expected = if simulation.main_effects().contains(&VariantIndex(i as u32)) { 2.0 } else { 1.0 };
        assert_near(odds(&calls[30_000..]) / odds(&calls[..30_000]), expected, 0.08 * expected);
    }
}

#[test]
fn populations_differ_by_the_asked_fst_and_odds() {
    let design = Design { populations: Some(Populations { fst: 0.1, effect: 3.0 }), ..Design::new(1500, 400, 1000) };
    let simulation = Simulation::new(&Model::null(), &design, 7).unwrap();
    assert_eq!(simulation.populations().skip(1000).sum::<usize>(), 300);
    // Hudson's estimator, from the two populations' controls.
    let (mut between, mut total) = (0.0, 0.0);
    for calls in dosages(&simulation) {
        let [p, q] = [&calls[..500], &calls[500..1000]].map(|calls| average(calls) / 2.0);
        between += (p - q).powi(2) - (p * (1.0 - p) + q * (1.0 - q)) / 999.0;
        total += p * (1.0 - q) + q * (1.0 - p);
    }
    assert_near(between / total, 0.1, 0.012);
}

fn values(simulation: &Simulation) -> Vec<f64> {
    let known = simulation.classes();
    assert!(known.is_quantitative());
    (0..known.len()).map(|sample| known.value(sample).unwrap()).collect()
}

#[test]
fn a_quantitative_trait_has_the_asked_share_of_variance_between_its_cells() {
    let models = [
        (published("DNME-66").unwrap().quantitative().unwrap(), 0.4),
        (Family::Threshold.of_means(3, &[0.3], 0.2).unwrap(), 0.2),
        (Family::Product.of_interaction(2, &[0.2, 0.4], 0.05).unwrap(), 0.05),
    ];
    for (model, share) in models {
        let simulation = Simulation::new(&model, &Design::new(5, 0, 60_000), 10).unwrap();
        let (calls, values) = (dosages(&simulation), values(&simulation));
        let cell = |sample: usize| {
            simulation.causal().iter().fold(0, |cell, at| 3 * cell + calls[at.0 as usize][sample] as usize)
        };
        let mut members = vec![Vec::new(); model.table().len()];
        values.iter().enumerate().for_each(|(sample, &value)| members[cell(sample)].push(value));
        let means = Vec::from_iter(members.iter().map(|values| average(values)));
        assert_near(r2(&values, &Vec::from_iter((0..values.len()).map(|sample| means[cell(sample)]))), share, 0.01);
    }
}

#[test]
fn main_effects_and_populations_add_to_a_quantitative_trait() {
    let design = Design {
        linkage: Some(Linkage { r2: 0.0, block: 3 }),
        main_effects: Some(MainEffects { count: 2, effect: 0.3 }),
        populations: Some(Populations { fst: 1e-6, effect: -1.0 }),
        maf_range: [0.3, 0.5],
        ..Design::new(12, 0, 40_000)
    };
    let simulation = Simulation::new(&Model::null().quantitative().unwrap(), &design, 11).unwrap();
    let values = values(&simulation);
    assert_near(average(&values[20_000..]) - average(&values[..20_000]), -1.0, 0.04);
    for (at, calls) in dosages(&simulation).iter().enumerate() {
        let given =
            |copies| average(&Vec::from_iter(values.iter().zip(calls).filter(|of| *of.1 == copies).map(|of| *of.0)));
        let expected = if simulation.main_effects().contains(&VariantIndex(at as u32)) { 0.3 } else { 0.0 };
        assert_near(given(1.0) - given(0.0), expected, 0.05);
    }
}

#[test]
fn calls_depend_on_the_seed_and_not_on_how_the_cohort_is_cut() {
    let design = Design { linkage: Some(Linkage { r2: 0.5, block: 7 }), missing: 0.1, ..Design::new(40, 33, 70) };
    let draw = |seed| Simulation::new(&published("DME-4").unwrap(), &design, seed).unwrap();
    let pieces = [0..3, 3..22, 22..40].map(|variants| draw(8).block(variants).rows.into_owned());
    assert_eq!(pieces.concat(), *draw(8).block(0..40).rows);
    assert_ne!(pieces.concat(), *draw(9).block(0..40).rows);
}
