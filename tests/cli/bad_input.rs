//! Bad input gives one message, status 1 and no output; bad usage gives status 2.

use std::fs;

use crate::support::{Cohort, Folder};

#[track_caller]
fn refused(folder: &Folder, input: &str, words: &[&str]) {
    for (stage, out) in [("filter", "out/v.parquet"), ("score", "out/s.parquet"), ("scan", "out")] {
        let outcome = folder.fail(&format!("{stage} {input} --out {out}")).says(words);
        assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
        assert_eq!(folder.list("out"), [""; 0]);
    }
}

fn cut_in_half(folder: &Folder, name: &str) {
    let bytes = fs::read(folder.path(name)).unwrap();
    folder.write(name, &bytes[..bytes.len() / 2]);
}

#[test]
fn a_missing_or_cut_off_file() {
    let (folder, cohort) = (Folder::new(), Cohort::random(8, 100, 1));
    refused(&folder, "absent.bed", &["absent"]);
    cohort.write_bed(&folder, "c");
    cohort.write_parquet(&folder, "c.parquet");
    folder.run("filter c.bed --out v.parquet");
    cut_in_half(&folder, "v.parquet");
    folder.fail("score c.bed --variants v.parquet --out s.parquet").says(&["v.parquet", "cut off"]);
    for file in ["c.bed", "c.parquet"] {
        cut_in_half(&folder, file);
        refused(&folder, file, &[file, "cut off"]);
    }
}

#[test]
fn a_genotype_of_three() {
    let folder = Folder::new();
    let row = |i: usize| format!("{}\t{}\t{}\n", i % 3, if i == 17 { 3 } else { i / 3 % 3 }, i % 2);
    folder.write("c.tsv", "rs1\trs2\tClass\n".to_owned() + &(0..60).map(row).collect::<String>());
    refused(&folder, "c.tsv", &["c.tsv", "rs2", "3"]);
}

#[test]
fn a_trait_that_is_constant_or_of_unclear_type() {
    let folder = Folder::new();
    Cohort::random(8, 100, 1).write_bed(&folder, "c");
    let table = |value: fn(usize) -> f64| (0..100).map(move |i| format!("s{i}\t{}\n", value(i))).collect::<String>();
    folder.write("one.tsv", "IID\tstatus\n".to_owned() + &table(|_| 1.0));
    refused(&folder, "c.bed --pheno one.tsv", &["one.tsv", "status"]);
    folder.write("height.tsv", "IID\theight\n".to_owned() + &table(|i| 150.5 + (i % 4) as f64));
    refused(&folder, "c.bed --pheno height.tsv", &["height.tsv", "153.5", "--trait-type"]);
}

#[test]
fn a_table_of_another_cohort_or_stage() {
    let folder = Folder::new();
    Cohort::random(8, 100, 1).write_bed(&folder, "c");
    folder.run("filter c.bed --out v.parquet");
    for (variants, samples, cause) in [(8, 100, "counts"), (9, 100, "8 variants"), (8, 102, "50 cases")] {
        Cohort::random(variants, samples, 2).write_bed(&folder, "d");
        folder.fail("score d.bed --variants v.parquet --out s.parquet").says(&["v.parquet", cause]);
        folder.fail("scan d.bed --variants v.parquet --out scan").says(&["v.parquet"]);
    }
    folder.run("score c.bed --out s.parquet");
    folder.fail("score c.bed --variants s.parquet --out t.parquet").says(&["s.parquet", "candidates"]);
    folder.fail("merge v.parquet --out t.parquet").says(&["v.parquet", "variants"]);
}

#[test]
fn an_output_never_replaces_an_input() {
    let (folder, cohort) = (Folder::new(), Cohort::random(8, 100, 1));
    cohort.write_bed(&folder, "c");
    cohort.write_parquet(&folder, "variants.parquet");
    let before = ["c.bed", "c.fam", "variants.parquet"].map(|name| fs::read(folder.path(name)).unwrap());
    let commands = ["filter variants.parquet --out ./variants.parquet", "scan variants.parquet --out ."];
    for command in commands.into_iter().chain(["import c.bed --out c.bed", "score c.bed --out c.fam"]) {
        folder.fail(command).says(&["is an input"]);
    }
    assert_eq!(["c.bed", "c.fam", "variants.parquet"].map(|name| fs::read(folder.path(name)).unwrap()), before);
}

#[test]
fn bad_usage() {
    let folder = Folder::new();
    folder.misuse("score c.bed --out pairs.tsv").says(&["pairs.tsv", ".parquet", "show --tsv"]);
    for options in ["--order 6", "--score k3", "--top 0", "--threads 0", "--memory lots", "--max-p 2", "--topp 1"] {
        folder.misuse(&format!("scan c.bed --out scan {options}")).says(&[options.split(' ').next().unwrap()]);
    }
}
