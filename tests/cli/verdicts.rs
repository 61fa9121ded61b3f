//! The test stage on cohorts whose truth is known.

use rand::{RngExt, seq::SliceRandom};

use crate::support::{Cohort, Folder, Row, ids};

/// Scores the fileset `c` and tests it with these options.
pub fn tested(folder: &Folder, options: &str) -> Vec<Row> {
    folder.run("score c.bed --score interaction,g --top 20 --out candidates.parquet");
    folder.run(&format!("test c.bed --candidates candidates.parquet --out results.parquet {options}"));
    folder.rows("results.parquet")
}

pub fn written(cohort: &Cohort) -> Folder {
    let folder = Folder::new();
    cohort.write_bed(&folder, "c");
    folder
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].as_f64().unwrap_or_else(|| panic!("{column} is {}", row[column]))
}

fn redraw_trait(cohort: &mut Cohort, log_odds: impl Fn(&[Vec<u8>], usize) -> f64) {
    for sample in 0..cohort.is_case.len() {
        cohort.is_case[sample] = cohort.random.random_bool(1.0 / (1.0 + (-log_odds(&cohort.calls, sample)).exp()));
    }
}

/// `snp11` has an additive effect, and its allele is on the one haplotype with those of `snp10` and `snp12`.
fn phantom() -> Cohort {
    let mut cohort = Cohort::random(60, 4000, 1);
    for sample in 0..4000 {
        let haplotypes = [(); 2].map(|()| [(); 2].map(|()| u8::from(cohort.random.random_bool(0.5))));
        let copies = |allele: fn([u8; 2]) -> u8| haplotypes.map(allele).iter().sum();
        let calls = [copies(|h| h[0]), copies(|h| h[0] & h[1]), copies(|h| h[1])];
        (10..).zip(calls).for_each(|(variant, call)| cohort.calls[variant][sample] = call);
    }
    redraw_trait(&mut cohort, |calls, sample| 2.0 * f64::from(calls[11][sample]) - 1.0);
    cohort
}

/// Every fourth sample is of a second population with a higher risk, which alone has two copies at both `snp0` and
/// `snp299`. No other variant tells much about the population by itself.
fn stratified() -> Cohort {
    let mut cohort = Cohort::random(300, 2000, 2);
    for (variant, sample) in (0..300).flat_map(|variant| (0..2000).map(move |sample| (variant, sample))) {
        let frequency = if sample % 4 == 0 { 0.55 } else { 0.4 };
        cohort.calls[variant][sample] = (0..2).map(|_| u8::from(cohort.random.random_bool(frequency))).sum();
    }
    for sample in 0..2000 {
        let cell = if sample % 4 == 0 { 8 } else { cohort.random.random_range(0..8) };
        let cell = if cohort.random.random_bool(0.1) { cohort.random.random_range(0..9) } else { cell };
        (cohort.calls[0][sample], cohort.calls[299][sample]) = (cell / 3, cell % 3);
    }
    redraw_trait(&mut cohort, |_, sample| if sample % 4 == 0 { 1.5 } else { -1.0 });
    cohort
}

fn covariates(folder: &Folder, header: &str, samples: usize, row: impl Fn(usize) -> String) {
    let rows: String = (0..samples).map(|sample| format!("s{sample},{}\n", row(sample))).collect();
    folder.write("covar.csv", format!("id,{header}\n{rows}"));
}

#[test]
fn a_planted_interaction_of_each_order_comes_first_and_keeps_its_verdict() {
    for order in 2..=5 {
        let members = &[1, 4, 6, 9, 11][..order];
        let folder = written(&Cohort::random(12, 3000, 3).plant(members).with_missing(0.01));
        folder.run(&format!("scan c.bed --order {order} --top 5 --out scan")).says(&["Threshold", "1 interaction"]);
        let best = &folder.rows("scan/results.parquet")[0];
        assert_eq!(ids(best), members.iter().map(|member| format!("snp{member}")).collect::<Vec<_>>());
        assert_eq!(
            (&best["verdict"], &best["clump"], &best["is_lead"]),
            (&"interaction".into(), &1.into(), &true.into())
        );
        let counts = ["cases", "controls"].map(|class| best[class].as_array().unwrap());
        assert_eq!(counts[0].len(), 3usize.pow(order as u32));
        assert_eq!(counts.into_iter().flatten().map(|count| count.as_f64().unwrap()).sum::<f64>(), number(best, "n"));
        assert_eq!(best["additive_or"].is_null(), order > 2);
    }
}

#[test]
fn the_threshold_and_the_q_values_are_over_the_whole_space() {
    let folder = written(&Cohort::random(100, 600, 4).plant(&[3, 70]));
    let rows = tested(&folder, "--alpha 0.01");
    let testing = &folder.metadata("results.parquet")["findings"]["test"];
    assert!((testing["interaction_threshold"].as_f64().unwrap() - (4950.0f64 / 0.01).log10()).abs() < 1e-12);
    let correction = number(&rows[0], "interaction_neglog10p") - number(&rows[0], "interaction_neglog10q");
    assert!((correction - 4950f64.log10()).abs() < 1e-9);
    assert!(rows.is_sorted_by(|a, b| number(a, "interaction_neglog10p") >= number(b, "interaction_neglog10p")));
    assert!(rows[1..].iter().all(|row| row["verdict"] == "not_significant" && row["clump"].is_null()));
    // The median p-value of the QQ sample is near one half.
    let qq = testing["qq"].as_array().unwrap();
    assert!(qq.len() == 2000 && (qq[1000].as_f64().unwrap() - 0.301).abs() < 0.03, "{}", qq[1000]);
}

#[test]
fn a_main_effect_is_an_association_and_max_p_does_not_lower_its_threshold() {
    let mut cohort = Cohort::random(100, 1000, 5);
    redraw_trait(&mut cohort, |calls, sample| f64::from(calls[7][sample]) - 1.0);
    let folder = written(&cohort);
    folder.run("scan c.bed --max-p 0.2 --out scan").says(&["allows for --max-p"]);
    let testing = &folder.metadata("scan/results.parquet")["findings"]["test"];
    assert!((testing["assoc_threshold"].as_f64().unwrap() - (4950.0f64 / 0.05).log10()).abs() < 1e-12);
    let rows = folder.rows("scan/results.parquet");
    assert!(rows.len() > 20 && rows.iter().all(|row| (row["verdict"] == "association") == ids(row).contains(&"snp7")));
}

#[test]
fn a_pair_with_no_degree_of_freedom_is_untestable_and_no_rows_make_a_valid_table() {
    let mut cohort = Cohort::random(2, 200, 6);
    cohort.calls[1] = cohort.calls[0].clone();
    let folder = written(&cohort);
    let rows = tested(&folder, "");
    assert!(rows[0]["verdict"] == "untestable" && rows[0]["interaction_neglog10p"].is_null() && rows[0]["r2"] == 1.0);
    folder.run("score c.bed --score interaction,g --order 3 --out none.parquet");
    folder.run("test c.bed --candidates none.parquet --permutations 5 --out empty.parquet");
    assert!(folder.rows("empty.parquet").is_empty());
    assert!(folder.columns("results.parquet").iter().all(|name| folder.columns("empty.parquet").contains(name)));
}

#[test]
fn a_phantom_is_explained_by_the_causal_variant_even_if_the_search_left_that_out() {
    let folder = written(&phantom());
    folder.write("causal.txt", "snp11\n");
    for (options, verdict) in [("", "confounded"), ("--no-phantom-check", "interaction")] {
        folder.run(&format!("scan c.bed --exclude causal.txt --out scan {options}"));
        let best = &folder.rows("scan/results.parquet")[0];
        assert_eq!((ids(best), &best["verdict"]), (vec!["snp10", "snp12"], &verdict.into()));
        assert_eq!(best["explained_by"].as_str(), options.is_empty().then_some("snp11"));
    }
}

#[test]
fn population_structure_is_found_in_the_cohort_itself_or_given_as_a_covariate() {
    let folder = written(&stratified());
    let of_pair = |options| tested(&folder, options).into_iter().find(|row| ids(row) == ["snp0", "snp299"]).unwrap();
    assert_eq!(of_pair("--no-structure-check")["verdict"], "interaction");
    assert_eq!(of_pair("")["explained_by"], "structure");
    covariates(&folder, "origin,site", 2000, |sample| {
        format!("{},{}", ["north", "south"][usize::from(sample % 4 == 0)], (sample + 1) % 4)
    });
    assert_eq!(of_pair("--covar covar.csv --covar-name origin")["verdict"], "not_significant");
    // As a number the site says little of the population, and as a category it says all.
    assert_eq!(
        of_pair("--covar covar.csv --covar-name site --continuous site --no-structure-check")["verdict"],
        "interaction"
    );
    assert_eq!(of_pair("--covar covar.csv --covar-name site")["verdict"], "not_significant");
}

#[test]
fn collinear_separating_and_missing_covariates_are_each_named() {
    let folder = written(&Cohort::random(10, 400, 7).plant(&[2, 5]));
    covariates(&folder, "age,months,clinic,status", 400, |sample| {
        let clinic = if sample % 40 == 1 { "ward" } else { "general" };
        let age = if sample < 6 { "NA".to_owned() } else { (sample % 37).to_string() };
        format!("{age},{},{clinic},{}", sample % 37 * 12, sample % 2)
    });
    folder.run("score c.bed --out candidates.parquet");
    let test = "test c.bed --candidates candidates.parquet --covar covar.csv --out results.parquet";
    folder.fail(test).says(&["covar.csv", "the trait may be among them", "--covar-name"]);
    folder.fail(&format!("{test} --categorical clinik")).says(&["did you mean clinic"]);
    folder.misuse(&format!("{test} --assoc-test modified-g"));
    assert!(!folder.path("results.parquet").exists());
    folder.run(&format!("{test} --covar-name age,months,clinic")).says(&[
        "missing covariate: 6 samples",
        "earlier covariates: months",
        "the class of 9 samples",
    ]);
    let best = &folder.rows("results.parquet")[0];
    assert!(ids(best) == ["snp2", "snp5"] && best["verdict"] == "interaction" && best["n"] == 394);
}

#[test]
fn hits_through_linked_variants_are_one_clump() {
    let mut cohort = Cohort::random(40, 1500, 8).plant(&[5, 20]).plant(&[10, 30]);
    for (proxy, member) in [(6, 5), (21, 20)] {
        cohort.calls[proxy] = cohort.calls[member].clone();
        cohort.calls[proxy].iter_mut().step_by(15).for_each(|call| *call = 1);
    }
    let rows = tested(&written(&cohort), "");
    let hits: Vec<&Row> = rows.iter().filter(|row| row["verdict"] == "interaction").collect();
    let mut leads: Vec<_> = hits.iter().filter(|row| row["is_lead"] == true).map(|row| ids(row)).collect();
    leads.sort();
    assert_eq!(leads, [["snp10", "snp30"], ["snp5", "snp20"]]);
    let clump = &hits.iter().find(|row| ids(row) == ["snp6", "snp21"]).unwrap()["clump"];
    assert_eq!((hits.len(), hits.iter().filter(|row| row["clump"] == *clump).count()), (5, 4));
}

#[test]
fn the_null_for_interaction_keeps_main_effects_and_the_null_for_association_does_not() {
    let folder = written(&phantom());
    let rows = tested(&folder, "--permutations 19");
    let found = &folder.metadata("results.parquet")["findings"]["test"]["permutations"];
    assert_eq!(found["kept_effects"], serde_json::json!(["snp11"]));
    // The kept effect makes the same phantom under every null trait.
    assert!(found["interaction"][0].as_f64().unwrap() > 10.0 && found["association"][18].as_f64().unwrap() < 7.0);
    assert!((number(&rows[0], "assoc_perm_neglog10p") - 20f64.log10()).abs() < 1e-12);
}

#[test]
fn permutations_repeat_the_filter() {
    let folder = written(&Cohort::random(200, 2000, 9).with_missing(0.01));
    let medians = |options: &str| {
        folder.run(&format!("scan c.bed --score interaction --top 3 --permutations 41 --out scan {options}"));
        let found = &folder.metadata("scan/results.parquet")["findings"]["test"]["permutations"];
        ["interaction", "association"].map(|test| found[test][20].as_f64().unwrap())
    };
    // The best of N independent p-values has the median ln 2 / N.
    let expected = |pairs: f64| (pairs / std::f64::consts::LN_2).log10();
    let (all, filtered) = (medians(""), medians("--max-p 0.1"));
    assert!(all.iter().all(|median| (median - expected(19_900.0)).abs() < 0.6), "{all:?}");
    assert!((filtered[0] - expected(190.0)).abs() < 0.5 && filtered[1] > expected(190.0) + 0.7, "{filtered:?}");
}

#[test]
fn rows_do_not_depend_on_threads_memory_or_the_order_of_the_samples() {
    let mut cohort = stratified().with_missing(0.01);
    let mut order: Vec<usize> = (0..2000).collect();
    let rows = |cohort: &Cohort, order: &[usize], options: &str| {
        let folder = written(cohort);
        covariates(&folder, "age", 2000, |sample| (order[sample] * 7919 % 101).to_string());
        tested(&folder, &format!("--covar covar.csv --permutations 3 {options}"))
    };
    let before = rows(&cohort, &order, "--threads 1");
    order.shuffle(&mut cohort.random);
    cohort.is_case = order.iter().map(|&sample| cohort.is_case[sample]).collect();
    cohort.calls.iter_mut().for_each(|calls| *calls = order.iter().map(|&sample| calls[sample]).collect());
    assert_eq!(before[0]["explained_by"], "structure");
    assert_eq!(rows(&cohort, &order, "--threads 3 --memory 200K"), before);
}

#[test]
fn a_table_that_does_not_fit_in_memory_gives_the_same_rows() {
    let folder = written(&Cohort::random(400, 120, 10).plant(&[5, 300]).with_missing(0.01));
    folder.run("score c.bed --score g --top all --out candidates.parquet");
    let test = "test c.bed --candidates candidates.parquet --permutations 2 --threads 2 --out";
    let needed = folder.fail(&format!("{test} no.parquet --memory 70M")).says(&["for the rows", "raise it"]).stderr;
    let needed = needed.split_once("needs ").unwrap().1.split_once(' ').unwrap().0;
    assert!(needed.parse::<u32>().unwrap() < 200, "the rows alone would take more");
    let said = [("whole", "4G"), ("parts", needed)].map(|(name, memory)| {
        let said = folder.run(&format!("{test} {name}.parquet --memory {memory}")).stderr;
        said.split_once("Wrote").unwrap().0.to_owned()
    });
    assert_eq!(said[0], said[1]);
    let [whole, parts] = ["whole", "parts"].map(|name| folder.run(&format!("show {name}.parquet --tsv")).stdout);
    assert!(whole.lines().count() == 79_801 && whole == parts);
}
