//! The report stage. `tests/reference/test_report.py` tries the page itself, in a browser.

use crate::support::{Cohort, Folder};

/// A scan whose one interaction is between snp2, at 15,000, and snp7, at 40,000.
fn scanned() -> Folder {
    let folder = Folder::new();
    Cohort::random(12, 600, 1).plant(&[2, 7]).write_bed(&folder, "cohort");
    folder.run("scan cohort.bed --out scan");
    folder
}

#[test]
fn the_stage_writes_the_page_of_a_scan_and_the_answer_comes_first() {
    let folder = scanned();
    folder.run("report scan --out again.html");
    let page = folder.read("again.html");
    assert_eq!(page, folder.read("scan/report.html"));
    assert!(page.contains("<h1>1 finding</h1>") && page.contains("snp7</span></b>, checked p = "));
}

#[test]
fn a_results_file_is_enough_and_variants_add_the_manhattan_plot() {
    let folder = scanned();
    folder.run("report scan/results.parquet --out alone.html");
    assert!(!folder.read("alone.html").contains("Manhattan plot"));
    folder.run("report scan/results.parquet --variants scan/variants.parquet --out both.html");
    assert!(folder.read("both.html").contains("Manhattan plot"));
}

#[test]
fn genes_are_matched_by_place_within_the_window() {
    let folder = scanned();
    folder.write("genes.bed", "chr1\t14999\t15000\tINSIDE\nchr1\t40100\t40200\tNEAR\nchr2\t0\t90000\tELSEWHERE\n");
    let links = |window: u32| {
        folder.run(&format!("report scan --genes genes.bed --gene-window {window} --networks nets --out r.html"));
        folder.read("nets/gene_network.tsv")
    };
    assert_eq!(links(100).lines().count(), 1);
    assert!(links(101).lines().nth(1).unwrap().starts_with("INSIDE\tNEAR\tinteraction\t1\t"));
    assert_eq!(
        folder.list("nets"),
        ["gene_network.graphml", "gene_network.tsv", "snp_network.graphml", "snp_network.tsv"]
    );

    folder.write("other.bed", "scaffold9\t0\t90000\tA\n");
    folder.run("report scan --genes other.bed --out r.html").says(&["No gene is named"]);
}

#[test]
fn figures_are_written_in_the_place_of_earlier_ones() {
    let folder = scanned();
    folder.write("figures/finding_2.svg", "of an earlier run");
    folder.write("figures/mine.svg", "the user's");
    folder.run("report scan --figures figures --out r.html");
    assert_eq!(
        folder.list("figures"),
        ["finding_1.svg", "manhattan.svg", "map.svg", "mine.svg", "qq.svg", "snp_network.svg"]
    );
    assert!(folder.read("figures/finding_1.svg").contains("snp2 × snp7, checked p = "));
}

#[test]
fn a_dry_run_gives_the_time_and_the_memory_and_a_smaller_budget_is_refused() {
    let folder = scanned();
    let stated = folder.run("report scan --dry-run --out new/r.html").says(&["Time: about"]).stderr;
    let megabytes: u64 = stated.split_once("up to ").unwrap().1.split_once(" MB").unwrap().0.parse().unwrap();
    let refused = folder.fail(&format!("report scan --memory {}M --out new/r.html", megabytes - 1));
    refused.says(&[&format!("needs up to {megabytes} MB"), "--memory"]);
    assert!(folder.list("new").is_empty());
    folder.run(&format!("report scan --memory {megabytes}M --out new/r.html"));
}

#[test]
fn the_methods_follow_the_options_and_cite_what_was_used() {
    let folder = scanned();
    let plain = folder.read("scan/report.html");
    for words in [
        "300 cases and 300 controls",
        "all 66 pairs",
        "HSIC-CR (Zheng et al. 2022)",
        "Mathematics 10:4134",
        "p &lt; 7.6e-4",
    ] {
        assert!(plain.contains(words), "{words}");
    }
    folder.run(
        "scan cohort.bed --score interaction --search harmony --evaluations 30 --min-maf 0.2 --alpha 0.01 --out other",
    );
    let other = folder.read("other/report.html");
    for words in [
        "with a minor allele frequency below 0.2",
        "A harmony search (Tuo et al. 2016) scored 30 of",
        "correction of 0.01",
    ] {
        assert!(other.contains(words), "{words}");
    }
    folder.run("scan cohort.bed --min-distance 12kb --out far");
    assert!(folder.read("far/report.html").contains("all 45 pairs with no two variants closer than 12,000 bases"));
    assert!(!other.contains("Zheng") && !plain.contains("Tuo"));
}

#[test]
fn bad_input_is_named_and_writes_nothing() {
    let folder = scanned();
    Cohort::random(12, 600, 2).write_bed(&folder, "other");
    folder.run("filter other.bed --out other.parquet");
    folder.write("genes.bed", "1\t5\t9\tA\n1\t9\t5\tB\n");

    folder.fail("report scan --variants other.parquet --out new/r.html").says(&["other.parquet", "other genotypes"]);
    folder.fail("report scan/candidates.parquet --out new/r.html").says(&["not a results table"]);
    folder.fail("report scan --genes genes.bed --out new/r.html").says(&["genes.bed: line 2"]);
    folder.fail("report absent --out new/r.html").says(&["absent"]);
    assert!(folder.list("new").is_empty());
}
