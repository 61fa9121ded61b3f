//! Exposures, a least distance, and several traits.

use rand::RngExt;

use crate::{
    null_model::{noise, planted_values, write_columns},
    support::{Cohort, Row, ids},
    verdicts::{number, written},
};

#[test]
fn an_exposure_of_any_kind_is_tested_against_every_variant() {
    let mut cohort = Cohort::random(40, 3000, 1).with_missing(0.01);
    let dose = noise(&mut cohort);
    let mut categories = |count: u8| Vec::from_iter((0..3000).map(|_| f64::from(cohort.random.random_range(0..count))));
    let (smoke, site) = (categories(2), categories(5));
    let mut values = noise(&mut cohort);
    for (sample, value) in values.iter_mut().enumerate() {
        let copies = |variant: usize| f64::from(cohort.calls[variant][sample] % 3) - 1.0;
        *value +=
            copies(3) * (smoke[sample] - 0.5) + 0.5 * copies(20) * dose[sample] + copies(31) * (site[sample] % 2.0);
    }
    let cases = Vec::from_iter(values.iter().map(|&value| f64::from(value > 0.0)));
    let folder = written(&cohort);
    write_columns(
        &folder,
        "t.csv",
        &[("y", &values), ("ill", &cases), ("smoke", &smoke), ("dose", &dose), ("site", &site)],
    );
    for name in ["y", "ill"] {
        let input = format!("c.bed --pheno t.csv --trait {name} --env smoke,dose,site");
        folder.run(&format!("scan {input} --out scan")).says(&["over 120 pairs", "Findings: 3"]);
        let rows = folder.rows("scan/results.parquet");
        let mut found = Vec::from_iter(rows[..3].iter().map(|row| (ids(row).join(" "), number(row, "interaction_df"))));
        found.sort_by(|a, b| a.0.cmp(&b.0));
        assert_eq!(found, [("snp20 dose".into(), 2.0), ("snp3 smoke".into(), 2.0), ("snp31 site".into(), 8.0)]);
        assert_eq!(folder.rows("scan/variants.parquet").len(), 40);

        folder.run(&format!("score {input} --out candidates.parquet"));
        folder.run(&format!("test {input} --candidates candidates.parquet --out results.parquet"));
        assert!(folder.rows("results.parquet") == rows);
    }
    let input = "c.bed --pheno t.csv --trait ill";
    folder
        .fail(&format!("test {input} --candidates candidates.parquet --out no.parquet"))
        .says(&["--env smoke,dose,site"]);
    folder.fail(&format!("scan {input} --env smoek --out no")).says(&["did you mean smoke"]);
    folder.fail(&format!("scan {input} --env dose --order 3 --out no")).says(&["up to three categories"]);
}

#[test]
fn a_pair_that_interacts_in_one_sex_is_a_triple_with_it() {
    let mut cohort = Cohort::random(15, 3000, 2).plant(&[2, 9]);
    cohort.sexes = (0..3000).map(|sample| 1 + u8::from(sample < 1500)).collect();
    cohort.is_case[..1500].fill_with(|| cohort.random.random());
    let folder = written(&cohort);
    folder.run("scan c.bed --env sex --order 3 --out scan").says(&[
        "over 105 triples",
        "Findings: 1",
        "snp2 x snp9 x sex",
    ]);
}

#[test]
fn a_least_distance_gives_the_rows_of_a_full_search_less_the_close_ones() {
    let mut cohort = Cohort::random(16, 500, 3).plant(&[4, 5]);
    cohort.chroms[10..].fill("2".to_owned());
    let folder = written(&cohort);
    let is_apart = |row: &&Row, order: usize| {
        let place = |member: usize| (&row[&format!("chrom_{member}")], number(row, &format!("pos_{member}")));
        (1..order).all(|member| place(member).0 != place(member + 1).0 || place(member + 1).1 - place(member).1 >= 15e3)
    };
    for order in [2, 3] {
        let search = format!("score c.bed --score interaction --top all --order {order}");
        folder.run(&format!("{search} --out all.parquet"));
        folder.run(&format!("{search} --min-distance 15kb --out apart.parquet"));
        let (all, apart) = (folder.rows("all.parquet"), folder.rows("apart.parquet"));
        let expected = Vec::from_iter(all.iter().filter(|row| is_apart(row, order)).map(ids));
        assert!(expected.len() < all.len() && apart.iter().map(ids).eq(expected.iter().cloned()));
        assert_eq!(folder.metadata("apart.parquet")["searched"]["combinations"], expected.len());
    }
}

#[test]
fn several_traits_each_get_the_scan_that_they_would_alone() {
    let mut cohort = Cohort::random(20, 1000, 4).plant(&[3, 11]);
    let height = planted_values(&mut cohort, &[3, 11], 1.0);
    let ill = Vec::from_iter(cohort.is_case.iter().map(|&is_case| f64::from(is_case)));
    let folder = written(&cohort);
    write_columns(&folder, "t.csv", &[("height/cm", &height), ("ill", &ill), ("nothing", &noise(&mut cohort))]);
    folder.run("import c.bed --out c.parquet");
    folder.run("scan c.parquet --pheno t.csv --trait all --out scan").says(&["Findings: 2 in 3 traits"]);
    assert_eq!(folder.list("scan"), ["findings.parquet", "height_cm", "ill", "index.html", "nothing"]);
    assert!(folder.read("scan/index.html").contains("height_cm/report.html"));
    folder.run("scan c.bed --pheno t.csv --trait height/cm --out alone");
    assert!(folder.rows("scan/height_cm/results.parquet") == folder.rows("alone/results.parquet"));
    let findings = folder.rows("scan/findings.parquet");
    assert_eq!(Vec::from_iter(findings.iter().map(|row| row["trait"].as_str().unwrap())), ["ill", "height/cm"]);
    let correction = number(&findings[0], "checked_neglog10p") - number(&findings[0], "corrected_neglog10p");
    assert!((correction - (3.0 * 190.0f64).log10()).abs() < 1e-9);

    folder.run("scan c.bed --pheno t.csv --trait ill,nothing --out scan");
    assert_eq!(folder.list("scan"), ["findings.parquet", "ill", "index.html", "nothing"]);
    folder.run("scan c.bed --out scan");
    assert_eq!(folder.list("scan"), folder.list("alone"));
}
