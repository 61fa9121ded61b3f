//! `simulate`: what it plants is what a search finds, in every format that it writes.

use serde_json::Value;

use crate::support::{Folder, ids};

fn truth(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(&format!("{name}.truth.json"))).unwrap()
}

#[track_caller]
fn assert_found(folder: &Folder, cohort: &str, order: usize) {
    folder.run(&format!("score {cohort} --order {order} --score k2 --top 1 --out best.parquet"));
    let rows = folder.rows("best.parquet");
    let mut planted: Vec<String> = serde_json::from_value(truth(folder, "cohort")["causal"].clone()).unwrap();
    planted.sort_by_key(|id| id["snp".len()..].parse::<u32>().unwrap());
    assert_eq!(ids(&rows[0]), planted);
}

#[test]
fn the_planted_pair_is_found_in_each_format() {
    let folder = Folder::new();
    let found = ["bed", "parquet", "arrow"].map(|format| {
        let cohort = format!("cohort.{format}");
        folder.run(&format!(
            "simulate --model dnme-66 --variants 50 --cases 150 --controls 201 --missing 0.02 --out {cohort}"
        ));
        assert_found(&folder, &cohort, 2);
        folder.rows("best.parquet")
    });
    assert!(found[0] == found[1] && found[1] == found[2]);
}

#[test]
fn a_pure_triple_and_a_table_of_ones_own_are_planted() {
    let folder = Folder::new();
    folder.run("simulate --model pure --order 3 --maf 0.4 --heritability 0.1 --variants 20 --out cohort.bed");
    assert!((truth(&folder, "cohort")["heritability"].as_f64().unwrap() - 0.1).abs() < 1e-9);
    assert_found(&folder, "cohort.bed", 3);

    folder.run("simulate --penetrance 0,1,0,1,0,1,0,1,0 --maf 0.5,0.5 --variants 20 --cases 100 --out cohort.bed");
    assert_eq!(truth(&folder, "cohort")["prevalence"], 0.5);
    assert_found(&folder, "cohort.bed", 2);
}

#[test]
fn a_quantitative_trait_has_its_means_in_each_format() {
    let folder = Folder::new();
    let found = ["bed", "parquet", "arrow"].map(|format| {
        folder.run(&format!(
            "simulate --means -1,0,1,0,0,0,1,0,-1 --maf 0.5 --variants 30 --samples 3000 --out c.{format}"
        ));
        folder.run(&format!("scan c.{format} --top 1 --out {format}")).says(&[
            "3,000 used",
            "quantitative",
            "Findings: 1",
        ]);
        folder.rows(&format!("{format}/results.parquet"))
    });
    assert!(found[0] == found[1] && found[1] == found[2]);
    let (truth, best) = (truth(&folder, "c"), &found[0][0]);
    assert!(truth["penetrance"].is_null() && truth["prevalence"].is_null() && truth["heritability"] == 0.2);
    assert!(ids(best).iter().all(|&id| truth["causal"].as_array().unwrap().contains(&id.into())));
    // At a frequency of one half either allele may be counted, which turns the corners' signs.
    let [means, errors] =
        ["cell_mean", "cell_se"].map(|list| serde_json::from_value::<Vec<f64>>(best[list].clone()).unwrap());
    for (cell, expected) in [1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0].into_iter().enumerate() {
        assert!((means[cell].abs() - expected).abs() < 4.0 * errors[cell], "{means:?}");
    }
}

#[test]
fn a_scan_recovers_the_planted_odds_ratio() {
    let folder = Folder::new();
    folder.run("simulate --odds-ratio 1.6 --variants 5 --cases 20000 --out c.bed").says(&["model product"]);
    folder.run("scan c.bed --out scan");
    let found = folder.rows("scan/results.parquet")[0]["additive_or"].as_f64().unwrap();
    assert!((found - 1.6).abs() < 0.1, "{found}");
}

#[test]
fn the_seed_changes_the_cohort_and_neither_the_model_nor_the_threads_do() {
    let folder = Folder::new();
    let draw = |options: &str| {
        folder.run(&format!("simulate --model pure --variants 3000 --cases 300 --ld 0.5 --out c.bed {options}"));
        (std::fs::read(folder.path("c.bed")).unwrap(), truth(&folder, "c")["penetrance"].clone())
    };
    let (first, other) = (draw("--threads 1"), draw("--seed 2"));
    assert!(first == draw("--threads 3") && first.0 != other.0 && first.1 == other.1);
}

#[test]
fn what_cannot_be_simulated_is_refused_and_leaves_nothing() {
    let folder = Folder::new();
    for (options, message) in [
        ("", "name a --model"),
        ("--model treshold", "did you mean threshold?"),
        ("--model DME-13", "DME-1 to DME-12"),
        ("--model DME-1 --maf 0.3", "takes no --maf"),
        ("--model xor --maf 0.7", "is 0.7, but must be"),
        ("--model threshold --order 5 --maf 0.1", "at most, not 0.05"),
        ("--penetrance 0.1,0.2 --maf 0.3", "has 2 values"),
        ("--model null --cases 0", "the number of cases is 0"),
        ("--model null --samples 0", "the number of samples is 0"),
        ("--model xor --samples 50 --cases 50", "cannot be used with"),
        ("--odds-ratio 2 --samples 50", "cannot be used with"),
        ("--model pure --odds-ratio 2", "use --model product"),
        ("--variance-explained 5 --samples 50", "is 5, but must be above 0 and below 1"),
        ("--model DME-1 --variants 20 --ld 0.5", "need 40 variants"),
    ] {
        folder.misuse(&format!("simulate {options} --out cohort.bed")).says(&[message]);
    }
    folder.fail("simulate --model null --out cohort.vcf").says(&["use .arrow, .parquet or .bed"]);
    assert_eq!(folder.list(""), [""; 0]);
}
