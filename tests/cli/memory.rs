//! What a budget does to a search with a flood of hits.

use crate::support::{Cohort, Folder};

/// Two blocks of so many copies of a variant, of which any two from different blocks interact.
fn flooded(block: usize) -> Folder {
    let mut cohort = Cohort::random(2 * block, 400, 4).plant(&[0, block]);
    for variant in 0..2 * block {
        cohort.calls[variant] = cohort.calls[variant / block * block].clone();
    }
    let folder = Folder::new();
    cohort.write_bed(&folder, "c");
    folder
}

/// Runs a command with the memory that its refusal of less asks for.
fn run_as_advised(folder: &Folder, command: &str, too_little: &str) {
    let said = folder.fail(&format!("{command} --memory {too_little}")).says(&["--memory can hold"]).stderr;
    let enough = said.split_once("raise it, to ").unwrap().1.split_once(" at most").unwrap().0;
    folder.run(&format!("{command} --memory {}", enough.replace(' ', "")));
}

#[test]
fn hits_that_do_not_fit_are_refused_and_never_left_out() {
    let folder = flooded(250);
    let kept = |name: &str| folder.run(&format!("show {name} --tsv --columns n")).stdout.lines().count() - 1;
    let search = "c.bed --score interaction --top 1 --threads 2";
    run_as_advised(&folder, &format!("score {search} --out c.parquet"), "1M");
    run_as_advised(&folder, &format!("scan {search} --no-phantom-check --out scan"), "160M");
    for shard in 1..=2 {
        folder.run(&format!("score {search} --shard {shard}/2 --out {shard}.parquet"));
    }
    run_as_advised(&folder, "merge 1.parquet 2.parquet --out m.parquet", "70M");
    assert_eq!(["c.parquet", "scan", "m.parquet"].map(kept), [250 * 250; 3]);
}

#[test]
fn a_long_list_is_refused_before_the_search_by_the_variants_that_it_searches() {
    let folder = Folder::new();
    Cohort::random(3000, 40, 5).write_bed(&folder, "c");
    for stage in ["score c.bed --out c.parquet", "scan c.bed --out scan"] {
        let command = format!("{stage} --top all --memory 100M --threads 2");
        folder.fail(&command).says(&["for the rows", "raise it"]);
        folder.write("few.txt", "snp1\nsnp2\nsnp3\n");
        folder.run(&format!("{command} --variants few.txt")).says(&["kept 3"]);
    }
}
