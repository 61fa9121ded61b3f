//! Testing another cohort's results, or a plain list.

use rand::RngExt;

use crate::{
    support::{Cohort, Folder, ids},
    verdicts::{number, tested, written},
};

fn planted(seed: u64) -> Cohort {
    Cohort::random(30, 800, seed).plant(&[4, 17])
}

fn threshold(folder: &Folder, name: &str) -> f64 {
    10f64.powf(-folder.metadata(name)["findings"]["test"]["interaction_threshold"].as_f64().unwrap())
}

#[test]
fn results_are_matched_by_position_and_count_the_same_alleles() {
    // T is the minor allele of snp4 in the first cohort, and the major one in the second.
    let skewed = |seed, call| {
        let mut cohort = planted(seed);
        cohort.calls[4][..200].fill(call);
        cohort
    };
    let folder = written(&skewed(1, 0));
    let discovery = tested(&folder, "");
    let mut second = skewed(2, 2);
    second.ids = (0..30).map(|variant| format!("rs{variant}")).collect();
    second.chroms.fill("chr1".to_owned());
    second.write_bed(&folder, "second");
    folder.run("scan second.bed --out own");
    folder.run("test second.bed --candidates results.parquet --out again.parquet");
    let (own, again) = (&folder.rows("own/results.parquet")[0], &folder.rows("again.parquet")[0]);

    assert_eq!((ids(again), &again["verdict"]), (vec!["rs4", "rs17"], &"interaction".into()));
    assert!((threshold(&folder, "again.parquet") - 0.05 / discovery.len() as f64).abs() < 1e-12);
    assert_eq!([&discovery[0], own, again].map(|row| row["allele_1"].as_str().unwrap()), ["T", "A", "T"]);
    assert_eq!(again["allele_2"], discovery[0]["allele_2"]);
    let both_turned = again["allele_2"] != own["allele_2"];
    assert_eq!(again["cases"][0], own["cases"][if both_turned { 8 } else { 6 }]);
    let expected = number(own, "additive_or").powi(if both_turned { 1 } else { -1 });
    assert!((number(again, "additive_or") - expected).abs() < 1e-9);

    folder.run("test second.bed --candidates results.parquet --only-leads --out leads.parquet");
    assert!(folder.rows("leads.parquet").len() == 1 && (threshold(&folder, "leads.parquet") - 0.05).abs() < 1e-12);
    folder.fail("test second.bed --candidates candidates.parquet --out no.parquet").says(&["give its results table"]);
}

#[test]
fn a_list_reads_the_same_however_it_is_saved_and_says_what_is_absent() {
    let folder = written(&planted(3));
    let lists = [
        "snp1 snp2\nsnp17 snp4\nsnp4 snp17\nsnp3 rs9\n",
        "\u{feff}Pairs to replicate\r\n\r\nID_1;ID_2;note\r\nsnp1;snp2;a\r\n\"snp17\";snp4;b\r\nsnp3;rs9;c\r\n",
        "CHR1 SNP1 CHR2 SNP2\n1 snp1 1 snp2\n1 1:90000:A:T 1 snp4\n1 snp3 1 rs9\n",
    ];
    for list in lists {
        folder.write("list.txt", list);
        let outcome = folder.run("test c.bed --candidates list.txt --permutations 9 --out results.parquet");
        outcome.says(&["Found 2 of the 3 pairs", "snp3 x rs9: rs9 is absent"]);
        let rows = folder.rows("results.parquet");
        assert_eq!(rows.iter().map(ids).collect::<Vec<_>>(), [["snp4", "snp17"], ["snp1", "snp2"]]);
        assert!((threshold(&folder, "results.parquet") - 0.05 / 3.0).abs() < 1e-12);
        assert!((number(&rows[0], "interaction_perm_neglog10p") - 1.0).abs() < 1e-12);
    }
    for (list, cause) in
        [("snp1\nsnp2\n", "2 to 5 IDs"), ("snp3 snp4\nsnp1 snp1\n", "line 2"), ("a b\n", "a is absent")]
    {
        folder.write("list.txt", list);
        folder.fail("test c.bed --candidates list.txt --out no.parquet").says(&["list.txt", cause]);
    }
}

#[test]
fn a_cohorts_own_hits_are_never_corrected_as_a_short_list() {
    let folder = written(&planted(4));
    let rows = tested(&folder, "");
    folder.run("test c.bed --candidates results.parquet --out again.parquet");
    assert_eq!(folder.rows("again.parquet"), rows);

    folder.write("picked.tsv", format!("id_1\tid_2\tinteraction_g\nsnp4\tsnp17\t{}\n", rows[0]["interaction_g"]));
    folder.fail("test c.bed --candidates picked.tsv --out picked.parquet").says(&["these very samples", "--tests"]);
    folder.run("test c.bed --candidates picked.tsv --tests 435 --out picked.parquet");
    assert_eq!(threshold(&folder, "picked.parquet"), threshold(&folder, "results.parquet"));
}

#[test]
fn an_opposite_pattern_is_no_replication() {
    let folder = written(&planted(5));
    let discovery = &tested(&folder, "")[0];
    for (is_opposite, verdict) in [(false, "interaction"), (true, "association")] {
        let mut second = planted(6);
        second.is_case.iter_mut().for_each(|is_case| *is_case ^= is_opposite);
        second.write_bed(&folder, "second");
        folder.run("test second.bed --candidates results.parquet --only-leads --out again.parquet");
        let again = &folder.rows("again.parquet")[0];
        assert_eq!((&again["concordant"], &again["verdict"]), (&(!is_opposite).into(), &verdict.into()));
        assert!((number(again, "discovery_or") - number(discovery, "additive_or")).abs() < 1e-12);
        let weighted =
            |row| [number(row, "additive_or").ln(), 1.0].map(|value| value / number(row, "additive_se").powi(2));
        let (first, second) = (weighted(discovery), weighted(again));
        assert!((number(again, "combined_or").ln() - (first[0] + second[0]) / (first[1] + second[1])).abs() < 1e-9);
    }
}

#[test]
fn a_table_without_allele_names_keeps_its_own_coding() {
    let folder = Folder::new();
    for (name, frequency, seed) in [("minor", 0.45, 7), ("major", 0.55, 8)] {
        let mut cohort = Cohort::random(2, 6000, seed);
        for sample in 0..6000 {
            let calls =
                [frequency, 0.3].map(|frequency| (0..2).filter(|_| cohort.random.random_bool(frequency)).count() as u8);
            (cohort.calls[0][sample], cohort.calls[1][sample]) = calls.into();
            let odds = 0.5 * 1.67f64.powi((calls[0] * calls[1]).into());
            cohort.is_case[sample] = cohort.random.random_bool(odds / (1.0 + odds));
        }
        cohort.write_parquet(&folder, &format!("{name}.parquet"));
    }
    for (first, second) in [("minor", "major"), ("major", "minor")] {
        folder.run(&format!("scan {first}.parquet --out scan"));
        folder.run(&format!("test {second}.parquet --candidates scan/results.parquet --out again.parquet"));
        let again = &folder.rows("again.parquet")[0];
        assert_eq!(again["concordant"], true);
        assert!(["additive_or", "discovery_or"].iter().all(|column| (number(again, column) - 1.67).abs() < 0.25));
    }
}

#[test]
fn a_cohorts_own_findings_are_tested_again_at_their_searchs_threshold() {
    let folder = written(&planted(9));
    tested(&folder, "");
    folder.run("test c.bed --candidates results.parquet --only-leads --condition snp8 --out again.parquet");
    assert_eq!(Vec::from_iter(folder.rows("again.parquet").iter().map(ids)), [["snp4", "snp17"]]);
    assert_eq!(threshold(&folder, "again.parquet"), threshold(&folder, "results.parquet"));
}
