//! Quantitative traits, covariates and relatives, in the search and in the tests.

use rand::{RngExt, seq::SliceRandom};

use crate::{
    support::{Cohort, Folder, Row, ids},
    verdicts::{number, written},
};

/// Noise of variance 1, nearly normal.
pub fn noise(cohort: &mut Cohort) -> Vec<f64> {
    let mut draw = || (0..12).map(|_| cohort.random.random::<f64>()).sum::<f64>() - 6.0;
    (0..cohort.is_case.len()).map(|_| draw()).collect()
}

/// Writes a table of samples with these columns.
pub fn write_columns(folder: &Folder, name: &str, columns: &[(&str, &[f64])]) {
    let header = String::from_iter(columns.iter().map(|(name, _)| format!(",{name}")));
    let cells = |sample: usize| String::from_iter(columns.iter().map(|(_, values)| format!(",{}", values[sample])));
    let rows = String::from_iter((0..columns[0].1.len()).map(|sample| format!("s{sample}{}\n", cells(sample))));
    folder.write(name, format!("id{header}\n{rows}"));
}

/// Noise, and a checkerboard of these members.
pub fn planted_values(cohort: &mut Cohort, members: &[usize], effect: f64) -> Vec<f64> {
    let mut values = noise(cohort);
    for (sample, value) in values.iter_mut().enumerate() {
        *value += effect * f64::from(members.iter().map(|&member| cohort.calls[member][sample]).sum::<u8>() % 2);
    }
    values
}

fn findings(rows: &[Row]) -> Vec<Vec<&str>> {
    rows.iter().filter(|row| row["verdict"] == "interaction" && row["is_lead"] == true).map(ids).collect()
}

/// 40 sibships of 25, whose trait is mostly the sum of 200 of their variants. snp0 and snp1 interact.
fn sibships() -> (Cohort, Vec<f64>) {
    let mut cohort = Cohort::random(300, 1000, 1);
    for sibship in cohort.calls.iter_mut().flat_map(|calls| calls.chunks_mut(25)) {
        let parents: [[bool; 2]; 2] = cohort.random.random();
        sibship
            .fill_with(|| parents.iter().filter(|own| own[usize::from(cohort.random.random::<bool>())]).count() as u8);
    }
    let mut values = planted_values(&mut cohort, &[0, 1], 1.2);
    for calls in &cohort.calls[100..] {
        let effect = cohort.random.random_range(-0.35..0.35);
        values.iter_mut().zip(calls).for_each(|(value, &call)| *value += effect * f64::from(call));
    }
    (cohort, values)
}

#[test]
fn a_quantitative_interaction_of_each_order_is_found_with_its_cell_means() {
    for order in 2..=5 {
        let members = &[1, 4, 6, 9, 11][..order];
        let mut cohort = Cohort::random(12, 4000, 3).plant(members).with_missing(0.01);
        let values = planted_values(&mut cohort, members, 1.0);
        let folder = written(&cohort);
        write_columns(&folder, "y.csv", &[("y", &values)]);
        folder
            .run(&format!("scan c.bed --pheno y.csv --order {order} --top 5 --out scan"))
            .says(&["Null model: linear"]);
        let best = &folder.rows("scan/results.parquet")[0];
        assert_eq!(ids(best), Vec::from_iter(members.iter().map(|member| format!("snp{member}"))));
        assert_eq!(best["verdict"], "interaction");

        let all_heterozygous = |&sample: &usize| members.iter().all(|&member| cohort.calls[member][sample] == 1);
        let cell = Vec::from_iter((0..4000).filter(all_heterozygous).map(|sample| values[sample]));
        let count = cell.len() as f64;
        let mean = cell.iter().sum::<f64>() / count;
        let error = (cell.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count).sqrt();
        for (column, expected) in [("cell_n", count), ("cell_mean", mean), ("cell_se", error)] {
            let found = best[column][3usize.pow(order as u32) / 2].as_f64().unwrap();
            assert!((found - expected).abs() < 1e-9, "{column}: {found} and {expected}");
        }
    }
}

#[test]
fn what_needs_classes_is_refused_by_name() {
    let mut cohort = Cohort::random(10, 200, 2);
    let folder = written(&cohort);
    write_columns(&folder, "y.csv", &[("y", &noise(&mut cohort))]);
    for (option, name) in
        [("--score interaction,k2", "`k2`"), ("--search ant", "ant"), ("--assoc-test modified-g", "modified-g")]
    {
        folder.misuse(&format!("scan c.bed --pheno y.csv --out scan {option}")).says(&[name, "cases and controls"]);
    }
}

#[test]
fn relatives_fake_interactions_unless_their_kinship_is_fitted() {
    let (cohort, values) = sibships();
    let folder = written(&cohort);
    write_columns(&folder, "y.csv", &[("y", &values)]);
    folder.run("scan c.bed --pheno y.csv --no-structure-check --no-phantom-check --out plain");
    assert!(findings(&folder.rows("plain/results.parquet")).len() > 10);
    folder.run("scan c.bed --pheno y.csv --out scan").says(&["kinship", "before the background"]);
    assert_eq!(findings(&folder.rows("scan/results.parquet")), [["snp0", "snp1"]]);
    let inflation = &folder.metadata("scan/results.parquet")["findings"]["test"]["inflation"];
    let [before, after] = [0, 1].map(|at| inflation[at]["full"].as_f64().unwrap());
    assert!(before > 1.5 && (0.85..1.1).contains(&after), "{before} and {after}");
}

#[test]
fn shards_of_one_saved_model_give_the_rows_of_a_scan_in_any_order_of_the_samples() {
    let (mut cohort, values) = sibships();
    let age = noise(&mut cohort);
    let folder = written(&cohort);
    write_columns(&folder, "y.csv", &[("y", &values)]);
    write_columns(&folder, "x.csv", &[("age", &age)]);
    folder.run("scan c.bed --pheno y.csv --covar x.csv --top 30 --permutations 5 --out scan");
    folder.run("fit c.bed --pheno y.csv --covar x.csv --out model.parquet").says(&["age as a number", "kinship"]);

    let mut order = Vec::from_iter(0..1000);
    order.shuffle(&mut cohort.random);
    cohort.calls.iter_mut().for_each(|calls| *calls = order.iter().map(|&sample| calls[sample]).collect());
    cohort.write_bed(&folder, "c");
    folder.write("c.fam", String::from_iter(order.iter().map(|sample| format!("s{sample} s{sample} 0 0 0 -9\n"))));
    let input = "c.bed --pheno y.csv --null-model model.parquet";
    for shard in 1..=2 {
        folder.run(&format!("score {input} --top 30 --shard {shard}/2 --threads {shard} --out part{shard}.parquet"));
    }
    folder.run("merge part1.parquet part2.parquet --out candidates.parquet");
    for shard in 1..=2 {
        let options = format!("--permutations 5 --shard {shard}/2 --out tested{shard}.parquet");
        folder.run(&format!("test {input} --candidates candidates.parquet {options}"));
    }
    folder.fail("merge tested2.parquet --out results.parquet").says(&["lack 1 shard: 1/2"]);
    folder.run("merge tested2.parquet tested1.parquet --out results.parquet").says(&["5 permutations"]);
    assert!(folder.rows("results.parquet") == folder.rows("scan/results.parquet"));

    write_columns(&folder, "y.csv", &[("y", &Vec::from_iter(values.iter().rev().copied()))]);
    folder.fail(&format!("score {input} --out no.parquet")).says(&["model.parquet", "another trait"]);
}

#[test]
fn a_pair_that_a_covariate_hides_reaches_the_list() {
    let mut cohort = Cohort::random(150, 3000, 4).plant(&[7, 90]);
    let age = noise(&mut cohort);
    let liability = planted_values(&mut cohort, &[7, 90], 0.7);
    cohort.is_case = liability.iter().zip(&age).map(|(liability, age)| liability + 5.0 * age > 0.0).collect();
    let folder = written(&cohort);
    write_columns(&folder, "x.csv", &[("age", &age)]);
    folder.run("scan c.bed --covar x.csv --top 1 --out scan");
    let best = &folder.rows("scan/results.parquet")[0];
    assert!(ids(best) == ["snp7", "snp90"] && best["verdict"] == "interaction");
    assert!(best["interaction_rank"].is_null() && best["residual_rank"] == 1);
}

#[test]
fn a_variant_that_is_conditioned_on_is_a_covariate_of_three_categories() {
    let mut cohort = Cohort::random(8, 600, 5);
    let values = planted_values(&mut cohort, &[2], 1.0);
    let folder = written(&cohort);
    write_columns(&folder, "y.csv", &[("y", &values)]);
    write_columns(&folder, "x.csv", &[("calls", &Vec::from_iter(cohort.calls[2].iter().map(|&call| f64::from(call))))]);
    let [conditioned, adjusted, plain] = ["--condition snp2", "--covar x.csv", ""].map(|option| {
        folder.run(&format!("scan c.bed --pheno y.csv --out scan {option}"));
        let rows = folder.rows("scan/results.parquet");
        number(rows.iter().find(|row| ids(row) == ["snp0", "snp5"]).unwrap(), "interaction_f")
    });
    assert!((conditioned - adjusted).abs() < 1e-9 && (conditioned - plain).abs() > 1e-2);
    folder.fail("scan c.bed --condition snp99 --out scan").says(&["--condition names snp99"]);
}

#[test]
fn duplicated_samples_are_named() {
    let mut cohort = Cohort::random(200, 300, 6);
    cohort.calls.iter_mut().for_each(|calls| calls[250] = calls[17]);
    written(&cohort.with_missing(0.002))
        .run("fit c.bed --out model.parquet")
        .says(&["duplicated samples", ": s17 = s250."]);
}

#[test]
fn candidates_that_the_genotypes_no_longer_give_are_refused() {
    let mut cohort = Cohort::random(10, 400, 7).plant(&[2, 5]);
    let values = planted_values(&mut cohort, &[2, 5], 1.0);
    for options in ["", "--pheno y.csv"] {
        let folder = written(&cohort);
        write_columns(&folder, "y.csv", &[("y", &values)]);
        folder.run(&format!("score c.bed {options} --out candidates.parquet"));
        // Each class keeps its counts.
        let mut changed = cohort.clone();
        changed.calls[2].rotate_left(2);
        changed.write_bed(&folder, "c");
        folder
            .fail(&format!("test c.bed {options} --candidates candidates.parquet --out no.parquet"))
            .says(&["snp2 x snp5"]);
    }
}

#[test]
fn the_checked_p_value_follows_from_its_columns() {
    let folder = written(&Cohort::random(12, 500, 8).plant(&[2, 5]));
    folder.run("scan c.bed --out scan");
    for row in folder.rows("scan/results.parquet").iter().filter(|row| row["checked_df"] == 4) {
        // The tail of χ² on 4 df.
        let half = number(row, "checked_chi2") / 2.0;
        let p = (number(row, "checked_tests") * (-half).exp() * (1.0 + half)).min(1.0);
        assert!((number(row, "checked_neglog10p") + p.log10()).abs() < 1e-9);
    }
}
