//! `power`: its counts against what theory says, its tables and plots, and the studies that come with the project.

use serde_json::Value;

use crate::support::{Folder, Row, repository};

fn study(yaml: &str) -> Folder {
    let folder = Folder::new();
    folder.write("study.yaml", yaml);
    folder
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].as_f64().unwrap_or_else(|| panic!("{column} is {}", row[column]))
}

#[track_caller]
fn only<'a>(rows: &'a [Row], wanted: &[(&str, Value)]) -> &'a Row {
    let found: Vec<_> = rows.iter().filter(|row| wanted.iter().all(|(key, value)| row[*key] == *value)).collect();
    assert_eq!(found.len(), 1, "{wanted:?}");
    found[0]
}

#[test]
fn a_random_search_of_a_third_of_the_pairs_finds_a_strong_one_in_a_third_of_the_cohorts() {
    let folder = study(
        "replicates: 150\n\
         defaults: {variants: 16, cases: 200, score: k2, top: 5}\n\
         cohorts: {model: DNME-66}\n\
         analyses: [{search: exhaustive}, {search: random, evaluations: 40}]\n",
    );
    folder.run("power study.yaml --out out").says(&["150 cohorts", "exhaustive, k2"]);
    let rows = folder.rows("out/power.parquet");
    let [all, third] = ["exhaustive", "random"].map(|search| only(&rows, &[("search", search.into())]));
    for measure in ["first", "screened", "tested", "interaction"] {
        assert_eq!(number(all, measure), 1.0);
        assert_eq!(number(third, measure), number(third, "met"));
        assert!((number(third, measure) - 1.0 / 3.0).abs() < 0.12, "{measure} is {}", third[measure]);
        let [low, high] = ["low", "high"].map(|end| number(third, &format!("{measure}_{end}")));
        assert!(low < number(third, measure) && number(third, measure) < high && high - low < 0.16);
    }
    assert_eq!([all, third].map(|row| number(row, "evaluations")), [120.0, 40.0]);
    assert!((number(third, "evaluations_to_truth") - 20.5).abs() < 5.0);
    assert!(number(all, "tpr") == 1.0 && number(all, "spc") > 0.9);
}

#[test]
fn null_cohorts_have_no_power_and_the_error_rate_that_was_asked_for() {
    // With one pair and a level of one half, half of the cohorts have a false hit.
    let folder = study(
        "replicates: 300\n\
         cohorts: {model: null, variants: 2, cases: 500, maf-range: [0.3, 0.5]}\n\
         analyses: {score: interaction, alpha: 0.5}\n",
    );
    folder.run("power study.yaml --out out");
    let row = &folder.rows("out/power.parquet")[0];
    assert!(row["first"].is_null() && row["tpr"].is_null() && row["heritability"].is_null());
    assert!((number(row, "unchecked_fwer") - 0.5).abs() < 0.1, "{}", row["unchecked_fwer"]);
    assert!(number(row, "fwer") <= number(row, "unchecked_fwer"));
}

#[test]
fn power_by_size_follows_the_noncentral_chi_square() {
    // The product test leads. At p < 0.05 / 1000 / 2 it needs z > 4.215, and z has the mean √(n × 0.01 / 0.99).
    let folder = Folder::new();
    let outcome =
        folder.run("power --variance-explained 0.01 --maf 0.5 --samples 500,2000,4000 --tests 1e3 --replicates 200");
    let outcome = outcome.says(&["p < 5.0e-5 (0.05 over 1,000 tests)"]);
    let rows = folder.rows("power/power.parquet");
    for (samples, words, expected) in [(500, "500", 0.02), (2000, "2,000", 0.61), (4000, "4,000", 0.98)] {
        let row = only(&rows, &[("samples", samples.into()), ("cases", Value::Null)]);
        let power = number(row, "interaction");
        assert!((power - expected).abs() < 0.1, "{power} at {samples}");
        let line = outcome.stderr.lines().find(|line| line.starts_with(&format!("  {words} samples"))).unwrap();
        assert!(line.contains(&format!(" {:.1} ", 100.0 * power)), "{line}");
    }
    assert_eq!(folder.list("power"), ["pooled.parquet", "power.parquet", "power.size.svg"]);
}

#[test]
fn an_odds_ratio_of_one_has_the_power_of_the_level_and_a_large_one_has_all() {
    let folder = Folder::new();
    folder.run("power --odds-ratio 1,2.5 --cases 600 --controls 900 --tests 1 --alpha 0.2 --replicates 200");
    let rows = folder.rows("power/power.parquet");
    let power = |group: &str| number(only(&rows, &[("group", group.into()), ("controls", 900.into())]), "interaction");
    assert!((0.08..0.25).contains(&power("odds ratio 1")) && power("odds ratio 2.5") > 0.95, "{rows:?}");
}

#[test]
fn a_question_that_lacks_a_part_is_refused() {
    let folder = study("cohorts: {model: DME-1}");
    for (options, message) in [
        ("", "name a study file"),
        ("--odds-ratio 1.5", "give --tests"),
        ("--odds-ratio 1.5 --tests 0", "a number from 1"),
        ("--odds-ratio 0 --tests 9", "the odds ratio is 0"),
        ("--odds-ratio 2 --tests 9 --cases 5,6,7 --controls 5,6", "one for each of --cases"),
        ("--odds-ratio 2 --tests 9 --samples 500", "cannot be used with"),
        ("study.yaml --tests 9", "cannot be used with"),
    ] {
        folder.misuse(&format!("power {options}")).says(&[message]);
    }
    assert_eq!(folder.list(""), ["study.yaml"]);
}

#[test]
fn a_study_of_a_quantitative_trait_is_printed_by_size() {
    let folder = study("replicates: 10\ncohorts: {model: xor, heritability: 0.1, variants: 12, samples: [30, 1500]}\n");
    let outcome = folder.run("power study.yaml --out out");
    outcome.says(&["12 variants, 30 samples, % of 10 cohorts", "12 variants, 1,500 samples, % of 10 cohorts"]);
    let rows = folder.rows("out/power.parquet");
    let power =
        |samples: u32| number(only(&rows, &[("samples", samples.into()), ("score", "any".into())]), "interaction");
    assert_eq!([power(30), power(1500)], [0.0, 1.0]);
}

#[test]
fn lists_fan_out_and_groups_pool_the_same_on_any_number_of_threads() {
    let folder = study(
        "replicates: 6\n\
         analyses: {score: [k2, bayes], top: 1, no-test: true}\n\
         experiments:\n\
         - name: small\n  defaults: {variants: 30, cases: [60, 120]}\n  \
           cohorts: [{name: <pure>, model: DNME-11..13}, {model: xor, maf: [0.1, 0.3]}]\n\
         - {name: other, cohorts: {model: DME-1}}\n",
    );
    let run = |threads| {
        folder.run(&format!("power study.yaml --out out --only small --threads {threads}"));
        let untimed = |mut row: Row| row.remove("seconds").map(|_| row).unwrap();
        ["power", "pooled"].map(|table| folder.rows(&format!("out/{table}.parquet")).into_iter().map(untimed).collect())
    };
    let [settings, pooled]: [Vec<Row>; 2] = run(1);
    assert!([settings.clone(), pooled.clone()] == run(3));

    assert_eq!(settings.len(), 5 * 2 * 3);
    only(&settings, &[("setting", "xor maf=0.3".into()), ("controls", 60.into()), ("score", "any".into())]);
    let members = settings.iter().filter(|row| row["group"] == "<pure>" && row["score"] == "k2");
    let group = only(&pooled, &[("group", "<pure>".into()), ("cases", Value::Null), ("score", "k2".into())]);
    assert!((number(group, "first") - members.map(|row| number(row, "first")).sum::<f64>() / 6.0).abs() < 1e-12);
    assert!(group["cohorts"] == 36 && group["maf"] == 0.2 && group["model"].is_null());
    assert_eq!(folder.list("out"), ["pooled.parquet", "power.parquet", "small.cost.svg", "small.power.svg"]);
    assert!(folder.read("out/small.power.svg").contains("&lt;pure&gt;"));
}

#[test]
fn a_faulty_study_is_refused_at_its_place_and_leaves_nothing() {
    for (yaml, words) in [
        ("replicates: 5", ["line 1", "under `cohorts:`"]),
        ("cohorts:\n- {model: DME-1, variant: 10}", ["line 2, column 18", "did you mean variants?"]),
        ("cohorts:\n- {model: DME-11..13}", ["line 2", "no model \"DME-13\""]),
        ("cohorts: {model: DME-9..3}", ["line 1", "as DME-1..12"]),
        ("cohorts: {model: DME-1, cases: [10, many]}", ["column 37", "many"]),
        ("cohorts: {model: DME-1}\nanalyses: [{top: 1}, {top: 2}]", ["line 2, column 22", "its own `name:`"]),
        ("cohorts: {model: DME-1}\nanalyses: {covar: a.tsv}", ["line 2", "unknown key covar"]),
        ("cohorts: {model: DME-1}\nanalyses: {evaluations: 9}", ["line 2", "budget of a heuristic"]),
        ("cohorts: [{model: xor}, {model: xor, samples: 9}]", ["line 1", "its own experiment"]),
        ("cohorts: {model: xor, samples: 9}\nanalyses: {score: k2}", ["line 2", "k2"]),
        ("experiments: [{name: ../up, cohorts: {model: DME-1}}]", ["line 1", "names files"]),
    ] {
        let folder = study(yaml);
        folder.fail("power study.yaml --out out").says(&["study.yaml"]).says(&words);
        assert_eq!(folder.list("out"), [""; 0]);
    }
}

#[test]
fn the_papers_studies_are_valid_and_their_recipes_run() {
    let folder = Folder::new();
    let run = |command: &str, file: &str, options: &str| {
        let mut command = folder.command(command);
        crate::support::Outcome::of(command.arg(repository(file)).args(options.split(' '))).exits(0)
    };
    for study in ["hsic-cr-study", "fhsa-sed-study", "beyond-the-papers"] {
        run("power", &format!("pipelines/{study}.yaml"), "--out out --dry-run");
    }
    folder.run("simulate --model DME-7 --variants 200 --out cohort.bed");
    let truth: Value = serde_json::from_str(&folder.read("cohort.truth.json")).unwrap();
    for recipe in ["hsic-cr", "fhsa-sed"] {
        run("run", &format!("pipelines/{recipe}.yaml"), &format!("--set genotypes=cohort.bed --set out={recipe}"));
        let best = &folder.rows(&format!("{recipe}/results.parquet"))[0];
        assert!(["id_1", "id_2"].iter().all(|id| truth["causal"].as_array().unwrap().contains(&best[*id])), "{recipe}");
    }
}
