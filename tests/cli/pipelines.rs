//! YAML pipelines.

use serde_json::{Value, json};

use crate::support::{Cohort, Folder, Outcome, ids, repository};

const STAGES: &str = "\
params:
  out: ../out
defaults:
  genotypes: ../data/c.bed
steps:
  - name: qc
    filter:
      min-maf: 0.2
      out: ${out}/variants.parquet
  - name: pairs
    score:
      variants: ${qc}
      score: [k2, gini]
      top: 5
      out: ${out}/candidates.parquet
";

fn folder(pipeline: &str) -> Folder {
    let folder = Folder::new();
    Cohort::random(20, 200, 1).write_bed(&folder, "data/c");
    folder.write("pipes/p.yaml", pipeline);
    folder
}

/// Runs the pipeline, and gives what became of each step.
fn statuses(folder: &Folder, options: &str) -> Value {
    folder.run(&format!("run pipes/p.yaml --summary run.json {options}"));
    let summary: Value = serde_json::from_str(&folder.read("run.json")).unwrap();
    summary["steps"].as_array().unwrap().iter().map(|step| step["status"].clone()).collect()
}

#[test]
fn the_quickstart_finds_the_planted_pair() {
    let folder = Folder::new();
    Outcome::of(folder.command("run --set out=found").arg(repository("pipelines/quickstart.yaml"))).exits(0);
    let rows = folder.rows("found/results.parquet");
    let hits: Vec<_> = rows.iter().filter(|row| row["verdict"] == "interaction").map(ids).collect();
    assert_eq!(hits, [ids(&rows[0])]);
    let truth = std::fs::read_to_string(repository("data/quickstart.truth.json")).unwrap();
    assert!(hits[0].iter().all(|id| truth.contains(&format!("\"{id}\""))), "{hits:?}");
}

#[test]
fn steps_chain_and_equal_their_commands() {
    let folder = folder(STAGES);
    folder.run("run pipes/p.yaml --threads 1");
    folder.run("filter data/c.bed --min-maf 0.2 --out v.parquet");
    folder.run("score data/c.bed --variants v.parquet --score k2,gini --top 5 --out s.parquet");
    assert_eq!(folder.rows("out/candidates.parquet"), folder.rows("s.parquet"));

    let summary: Value = serde_json::from_str(&folder.read("out/p.run.json")).unwrap();
    let step = &summary["steps"][1];
    assert_eq!([&summary["program_version"], &summary["threads"]], [&json!(env!("CARGO_PKG_VERSION")), &json!(1)]);
    assert_eq!(
        [&step["name"], &step["options"]["top"], &step["counts"]["cases"]],
        [&json!("pairs"), &json!(5), &json!(100)]
    );
    assert!(step["seconds"].is_f64());
}

#[test]
fn one_fit_serves_the_search_and_the_tests_as_in_a_scan() {
    let folder = folder(
        "\
defaults: {genotypes: ../data/c.bed, pheno: ../data/height.tsv}
steps:
  - fit: {covar: ../data/age.tsv, out: ../out/model.parquet}
  - score: {null-model: '${fit}', top: 5, out: ../out/candidates.parquet}
  - test: {null-model: '${fit}', candidates: '${score}', out: ../out/results.parquet}
",
    );
    let samples = folder.read("data/c.fam");
    let write = |name: &str, step: usize| {
        let ids = samples.lines().map(|line| line.split_whitespace().nth(1).unwrap());
        let rows = ids.enumerate().map(|(at, id)| format!("{id}\t{}.5\n", at * step % 53));
        folder.write(&format!("data/{name}.tsv"), format!("IID\t{name}\n{}", String::from_iter(rows)));
    };
    write("height", 7);
    write("age", 11);
    assert_eq!(statuses(&folder, ""), json!(["ran", "ran", "ran"]));
    folder.run("scan data/c.bed --pheno data/height.tsv --covar data/age.tsv --top 5 --out scan");
    assert_eq!(folder.rows("out/results.parquet"), folder.rows("scan/results.parquet"));

    assert_eq!(statuses(&folder, "--set top=6"), json!(["skipped", "ran", "ran"]));
    write("age", 14);
    assert_eq!(statuses(&folder, "--set top=6"), json!(["ran", "ran", "ran"]));
}

#[test]
fn a_step_is_skipped_until_something_that_it_depends_on_changes() {
    let folder = folder(STAGES);
    assert_eq!(statuses(&folder, ""), json!(["ran", "ran"]));
    assert_eq!(statuses(&folder, "--threads 1"), json!(["skipped", "skipped"]));
    Outcome::of(folder.command("run p.yaml").current_dir(folder.path("pipes"))).exits(0).says(&["skipped 2"]);
    assert_eq!(statuses(&folder, "--force"), json!(["ran", "ran"]));
    assert_eq!(statuses(&folder, "--set pairs.top=6"), json!(["skipped", "ran"]));
    assert_eq!(statuses(&folder, "--set top=6"), json!(["skipped", "skipped"]));
    assert_eq!(statuses(&folder, "--set top=6 --set min-maf=0.3"), json!(["ran", "ran"]));
    statuses(&folder, "");
    folder.write("data/c.fam", folder.read("data/c.fam").replacen("0 1\n", "0 -9\n", 1));
    assert_eq!(statuses(&folder, ""), json!(["ran", "ran"]));
    folder.write("out/candidates.parquet", "spoilt");
    assert_eq!(statuses(&folder, ""), json!(["skipped", "ran"]));
}

#[test]
fn a_dry_run_shows_the_plan() {
    let folder = folder(STAGES);
    let command = "epistream filter data/c.bed --out=out/variants.parquet --min-maf=0.2";
    folder.run("run pipes/p.yaml --dry-run").says(&["qc: would run", "pairs: would run", command]);
    assert_eq!(folder.list(""), ["data", "pipes"]);
    folder.run("run pipes/p.yaml");
    folder.run("run pipes/p.yaml --dry-run --set top=1").says(&["qc: up to date", "pairs: would run"]);
    folder.run("run pipes/p.yaml --dry-run --set min-maf=0").says(&["qc: would run", "pairs: would run"]);
}

#[test]
fn a_path_from_the_command_line_starts_at_the_working_folder() {
    let folder = folder(STAGES);
    Outcome::of(folder.command("run pipes/p.yaml --set genotypes=data/c.bed --set").arg("out=it's here")).exits(0);
    assert!(folder.path("it's here/candidates.parquet").exists());
}

#[test]
fn steps_fan_out_over_traits_and_shards_and_gather_again() {
    let folder = folder(
        "\
defaults: {genotypes: ../data/c.bed, pheno: ../traits.tsv}
steps:
  - name: shards
    for-each: {trait: [007, no], i: 1..3}
    score: {trait: '${trait}', shard: '${i}/3', out: '../${trait}/${i}.parquet'}
  - for-each: {trait: [007, no]}
    merge: {parts: '${shards}', out: '../${trait}/all.parquet'}
",
    );
    let row = |i: usize| format!("s{i}\t{}\t{}\n", i % 2, i / 3 % 2);
    folder.write("traits.tsv", "IID\t007\tno\n".to_owned() + &(0..200).map(row).collect::<String>());
    folder.run("run pipes/p.yaml").says(&["Ran 8 steps"]);
    for name in ["007", "no"] {
        folder.run(&format!("score data/c.bed --pheno traits.tsv --trait {name} --out s.parquet"));
        assert_eq!(folder.rows(&format!("{name}/all.parquet")), folder.rows("s.parquet"));
    }
}

#[test]
fn steps_fan_out_over_files() {
    let folder = folder(
        "\
steps:
  - name: each
    for-each: {file: ../data/*.bed}
    filter: {genotypes: '${file}', out: '../out/${file.stem}.parquet'}
  - filter: {genotypes: ../data/*.bed, out: ../out/both.parquet}
",
    );
    Cohort::random(7, 200, 2).write_bed(&folder, "data/d");
    folder.run("run pipes/p.yaml");
    assert_eq!(["c", "d", "both"].map(|name| folder.rows(&format!("out/{name}.parquet")).len()), [20, 7, 27]);
}

#[test]
fn a_fault_anywhere_is_placed_and_stops_the_run_before_its_first_step() {
    let faults: [(&str, &str, &[&str]); 10] = [
        ("min-maf", "min-mav", &["line 8, column 7", "min-mav", "did you mean min-maf"]),
        ("params", "parameters", &["line 1, column 1", "did you mean params"]),
        ("genotypes", "genotype", &["line 4, column 3", "did you mean genotypes"]),
        ("    score:\n", "    scroe:\n", &["line 11, column 5", "did you mean score"]),
        ("top: 5", "top: many", &["line 14, column 12", "many"]),
        ("gini", "ginny", &["line 13", "ginny", "gini"]),
        ("${qc}", "${qcc}", &["line 12", "did you mean qc"]),
        ("      out: ${out}/candidates.parquet\n", "", &["line 10", "needs `out:`"]),
        ("candidates", "variants", &["both write"]),
        ("top: 5", "top: [5", &["p.yaml", "line 1"]),
    ];
    for (right, wrong, words) in faults {
        let folder = folder(&STAGES.replace(right, wrong));
        folder.fail("run pipes/p.yaml").says(words);
        assert!(!folder.path("out").exists());
    }
    folder(STAGES).misuse("run pipes/p.yaml --set pairs.tpo=1").says(&["--set pairs.tpo=1", "top"]);
}

#[test]
fn a_step_that_fails_is_named_and_recorded() {
    let folder = folder(STAGES);
    folder.fail("run pipes/p.yaml --set pairs.variants=absent.txt").says(&["step pairs", "absent.txt"]);
    let summary: Value = serde_json::from_str(&folder.read("out/p.run.json")).unwrap();
    assert_eq!([&summary["status"], &summary["steps"][0]["status"]], ["failed", "ran"]);
}

#[test]
fn a_pipeline_saved_on_windows_reads_the_same() {
    let folder = folder(STAGES);
    statuses(&folder, "");
    let text = format!("\u{feff}{}", STAGES.replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        folder.write("pipes/p.yaml", bytes);
        assert_eq!(statuses(&folder, ""), json!(["skipped", "skipped"]));
    }
}

#[test]
fn a_scan_may_put_its_networks_beside_its_input() {
    let folder = folder("steps:\n  - scan: {genotypes: ../data/c.bed, networks: ../data, out: ../out}\n");
    assert_eq!(statuses(&folder, ""), json!(["ran"]));
    assert_eq!(statuses(&folder, ""), json!(["skipped"]));
    std::fs::remove_file(folder.path("data/snp_network.tsv")).unwrap();
    assert_eq!(statuses(&folder, ""), json!(["ran"]));
}
