//! No output replaces an input, outlives its run, or names a variant by an old map.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use crate::support::{Cohort, Folder, Outcome, ids};

fn folder_with_cohort() -> (Folder, Cohort) {
    let (folder, cohort) = (Folder::new(), Cohort::random(30, 600, 1).plant(&[3, 20]));
    cohort.write_bed(&folder, "c");
    (folder, cohort)
}

#[test]
fn no_output_replaces_an_input() {
    let (folder, cohort) = folder_with_cohort();
    cohort.write_parquet(&folder, "c.parquet");
    folder.write("nets/gene_network.tsv", "1\t1\t900000\tGENE\n");
    folder.write("p.yaml", "steps:\n- filter: {genotypes: c.bed, out: v.parquet}\n");
    folder.write("own.pipeline", "steps:\n- filter: {genotypes: c.bed, out: own.pipeline}\n");
    let later = "steps:\n- filter: {genotypes: c.bed, out: v.parquet}\n- simulate: {model: xor, out: c.bed}\n";
    folder.write("later.yaml", later);
    std::os::unix::fs::symlink("c.fam", folder.path("link.parquet")).unwrap();
    folder.run("scan c.bed --out scan");
    folder.run("score c.parquet --out part.parquet");

    let inputs = ["c.bed", "c.bim", "c.fam", "c.parquet", "nets/gene_network.tsv", "p.yaml", "own.pipeline"];
    let contents = || inputs.map(|name| fs::read(folder.path(name)).unwrap());
    let before = contents();
    for command in [
        "filter c --out c.bim",
        "filter c.bed --out absent/../c.bim",
        "filter c.bed --out link.parquet",
        "import c.parquet --out ./c.parquet",
        "run p.yaml --summary c.fam",
        "run p.yaml --summary p.yaml",
        "run own.pipeline",
        "run later.yaml",
        "report scan --out c.bed",
        "report scan --genes nets/gene_network.tsv --networks nets --out r.html",
        "scan c.bed --genes nets/gene_network.tsv --out nets",
        "merge part.parquet --out c.parquet",
    ] {
        folder.fail(command).says(&["is an input"]);
        assert!(contents() == before, "{command}");
    }
}

#[test]
fn an_input_whose_name_is_not_unicode_is_spared_too() {
    let (folder, _) = folder_with_cohort();
    let name = |ending: &str| OsStr::from_bytes(&[b"\xff.", ending.as_bytes()].concat()).to_owned();
    for ending in ["bed", "bim", "fam"] {
        fs::rename(folder.path(&format!("c.{ending}")), folder.path("").join(name(ending))).unwrap();
    }
    let mut command = folder.command("filter");
    Outcome::of(command.arg(name("bed")).arg("--out").arg(name("bim"))).exits(1).says(&["is an input"]);
}

#[test]
fn a_link_is_written_through() {
    let (folder, _) = folder_with_cohort();
    folder.write("store/v.parquet", "old");
    folder.write("scan/note", "");
    std::os::unix::fs::symlink("store/v.parquet", folder.path("v.parquet")).unwrap();
    std::os::unix::fs::symlink("../store/r.parquet", folder.path("scan/results.parquet")).unwrap();
    folder.run("filter c.bed --out v.parquet");
    folder.run("scan c.bed --out scan");
    assert!(folder.path("v.parquet").is_symlink() && folder.path("scan/results.parquet").is_symlink());
    assert_eq!(folder.rows("store/v.parquet").len(), 30);
    assert_eq!(ids(&folder.rows("store/r.parquet")[0]), ["snp3", "snp20"]);
}

#[test]
fn a_rerun_leaves_no_file_of_the_run_before() {
    let (folder, _) = folder_with_cohort();
    folder.write("genes.bed", "1\t1\t50000\tA\n1\t60000\t900000\tB\n");
    folder.run("scan c.bed --genes genes.bed --networks scan --out scan");
    assert_eq!(folder.list("scan").len(), 8);
    folder.run("report scan --networks scan --out scan/report.html");
    assert!(!folder.list("scan").iter().any(|name| name.starts_with("gene_")));
    folder.run("scan c.bed --out scan");
    assert_eq!(folder.list("scan").len(), 4);

    for name in ["first", "second"] {
        let experiment = format!("- {{name: {name}, cohorts: [{{model: xor, variants: 10, cases: 50}}]}}");
        folder.write("study.yaml", format!("replicates: 2\nexperiments:\n{experiment}\n"));
        folder.run("power study.yaml --out study");
    }
    assert!(!folder.list("study").iter().any(|name| name.starts_with("first")));
}

#[test]
fn after_a_change_of_map_stages_use_the_new_one_or_refuse() {
    let (folder, _) = folder_with_cohort();
    folder.run("scan c.bed --out scan");
    folder.run("score c.bed --shard 1/2 --out 1.parquet");
    folder.write("c.bim", folder.read("c.bim").replace("snp", "rs").replace("000\tT", "777\tT"));

    folder.run("test c.bed --candidates scan/candidates.parquet --out r.parquet");
    let best = &folder.rows("r.parquet")[0];
    assert_eq!((ids(best), &best["pos_1"]), (vec!["rs3", "rs20"], &20_777.into()));
    folder.fail("report r.parquet --variants scan/variants.parquet --out r.html").says(&["other IDs or positions"]);
    folder.fail("score c.bed --variants scan/variants.parquet --out s.parquet").says(&["map changed"]);
    folder.run("score c.bed --shard 2/2 --out 2.parquet");
    folder.fail("merge 1.parquet 2.parquet --out m.parquet").says(&["other IDs or positions"]);
}

#[test]
fn a_run_with_nothing_to_search_says_so() {
    let (folder, _) = folder_with_cohort();
    folder.write("one.txt", "snp3\n");
    let outcome = folder.run("scan c.bed --extract one.txt --out scan").says(&["nothing was searched"]);
    assert!(!outcome.stderr.contains("Verdicts") && !outcome.stderr.contains("Threshold"), "{}", outcome.stderr);
}

#[test]
fn an_absurd_number_of_threads_is_refused() {
    folder_with_cohort().0.misuse("scan c.bed --threads 100000 --out scan").says(&["--threads", "limit"]);
}
