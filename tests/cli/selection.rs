//! Choosing samples and variants, and the rule for sex chromosomes.

use rand::RngExt;

use crate::support::{Cohort, Folder, ids};

fn kept(folder: &Folder, options: &str) -> String {
    folder.run(&format!("filter c.bed --out v.parquet {options}"));
    let rows = folder.rows("v.parquet");
    rows.iter().filter(|row| row["keep"] == true).map(|row| row["index"].to_string()).collect()
}

#[test]
fn extract_exclude_and_chr_choose_variants() {
    let (folder, mut cohort) = (Folder::new(), Cohort::random(6, 100, 1));
    cohort.chroms = ["1", "1", "2", "3", "10", "10"].map(String::from).into();
    cohort.write_bed(&folder, "c");
    folder.write("in.txt", "snp0\nsnp1\nsnp4\n");
    folder.write("out.txt", "snp1\n");
    assert_eq!(kept(&folder, "--extract in.txt"), "014");
    assert_eq!(kept(&folder, "--exclude out.txt"), "02345");
    assert_eq!(kept(&folder, "--chr 2-3,chr10"), "2345");
    assert_eq!(kept(&folder, "--extract in.txt --exclude out.txt --chr 1"), "0");
    folder.write("typo.txt", "SNP1\n");
    folder.run("filter c.bed --exclude typo.txt --out v.parquet").says(&["typo.txt", "SNP1"]);
    folder.fail("filter c.bed --extract typo.txt --out v.parquet").says(&["typo.txt", "SNP1"]);
    folder.write("empty.txt", "");
    folder.fail("score c.bed --variants empty.txt --out s.parquet").says(&["empty.txt", "no variant"]);
    folder.fail("score c.bed --chr 4-9 --out s.parquet").says(&["--chr"]);
    folder.run("score c.bed --chr 10 --out s.parquet").says(&["1 pair "]);
    assert_eq!(ids(&folder.rows("s.parquet")[0]), ["snp4", "snp5"]);
}

#[test]
fn keep_and_remove_give_the_rows_of_the_smaller_cohort() {
    let (folder, mut cohort) = (Folder::new(), Cohort::random(8, 150, 2).with_missing(0.02));
    cohort.write_bed(&folder, "c");
    cohort.is_case.truncate(90);
    cohort.calls.iter_mut().for_each(|calls| calls.truncate(90));
    cohort.write_bed(&folder, "small");
    folder.write("keep.txt", (0..100).map(|i| format!("s{i} s{i}\n")).collect::<String>());
    folder.write("remove.txt", (90..120).map(|i| format!("s{i}\n")).collect::<String>());
    let outcome = folder.run("score c.bed --keep keep.txt --remove remove.txt --out a.parquet");
    outcome.says(&["90 used of 150", "50 left out by --keep", "10 left out by --remove"]);
    folder.run("score small.bed --out b.parquet");
    assert_eq!(folder.rows("a.parquet"), folder.rows("b.parquet"));

    folder.write("controls.txt", "s0\ns2\n");
    folder.fail("score c.bed --keep controls.txt --out x.parquet").says(&["0 cases", "--keep"]);
    folder.write("strangers.txt", "p0\n");
    folder.fail("score c.bed --keep strangers.txt --out x.parquet").says(&["strangers.txt"]);
}

#[test]
fn a_difference_between_the_sexes_is_no_hit() {
    // Most cases are male, and males are never heterozygous at the first two variants, which have no effect.
    let (folder, mut cohort) = (Folder::new(), Cohort::random(6, 2000, 3));
    for sample in 0..2000 {
        let male = cohort.random.random_bool(if cohort.is_case[sample] { 0.9 } else { 0.1 });
        cohort.sexes[sample] = if male { 1 } else { 2 };
        for variant in 0..2 {
            let alleles = [(); 2].map(|()| cohort.random.random_range(0..2u8));
            cohort.calls[variant][sample] = alleles[0] + alleles[usize::from(!male)];
        }
    }
    let verdicts = |options: &str| {
        folder.run(&format!("scan c.bed --alpha 0.001 --out scan {options}"));
        let rows = folder.rows("scan/results.parquet");
        (rows.len(), rows.iter().filter(|row| row["verdict"] != "not_significant").count())
    };
    cohort.write_bed(&folder, "c");
    assert!(verdicts("").1 > 0, "taken for autosomal, these variants would be hits");

    (cohort.chroms[0], cohort.chroms[1]) = ("X".into(), "23".into());
    cohort.write_bed(&folder, "c");
    assert_eq!(verdicts(""), (6, 0));
    assert_eq!(folder.rows("scan/variants.parquet")[1]["reason"], "sex_chromosome");
    assert_eq!(verdicts("--sex female"), (15, 0));
    assert_eq!(kept(&folder, "--autosomes 29"), "12345");

    cohort.sexes.fill(0);
    cohort.write_bed(&folder, "c");
    folder.fail("scan c.bed --sex female --out scan").says(&["sex", "--keep"]);
}

#[test]
fn chromosome_numbers_that_no_human_has_are_asked_about() {
    let (folder, mut cohort) = (Folder::new(), Cohort::random(4, 100, 1));
    cohort.chroms = ["1", "2", "23", "29"].map(String::from).into();
    cohort.write_bed(&folder, "c");
    for stage in ["filter c.bed --out v.parquet", "score c.bed --out s.parquet", "scan c.bed --out scan"] {
        folder.fail(stage).says(&["--autosomes"]);
    }
    assert_eq!(kept(&folder, "--chr 1-22"), "01");
    assert_eq!(kept(&folder, "--autosomes 29"), "0123");
}
