//! Commands that print to stdout.

use crate::support::{Cohort, Folder};

fn folder() -> Folder {
    let (folder, mut cohort) = (Folder::new(), Cohort::random(30, 50, 1));
    cohort.ids.splice(..4, ["=1+2", "@SUM(A1)", "say\"hi\"", "\u{1b}[2J"].map(String::from));
    cohort.write_bed(&folder, "c");
    folder.run("filter c.bed --out v.parquet");
    folder
}

#[test]
fn tsv_has_every_row_at_full_precision_and_keeps_text_as_text() {
    let folder = folder();
    let tsv = folder.run("show v.parquet --tsv").stdout;
    let lines: Vec<Vec<&str>> = tsv.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!(lines[0], folder.columns("v.parquet"));
    assert_eq!([1, 2, 3, 5].map(|row| lines[row][1]), ["'=1+2", "'@SUM(A1)", r#""say""hi""""#, "snp4"]);
    let g = lines[0].iter().position(|&name| name == "g").unwrap();
    let printed: Vec<f64> = lines[1..].iter().map(|line| line[g].parse().unwrap()).collect();
    assert!(folder.rows("v.parquet").iter().map(|row| row["g"].as_f64().unwrap()).eq(printed));
}

#[test]
fn the_plain_view_is_short_and_says_so() {
    let folder = folder();
    let shown = folder.run("show v.parquet").stdout;
    assert_eq!(shown.lines().count(), 22);
    assert!(shown.contains("20 of 30 rows") && !shown.contains('\u{1b}'), "{shown}");
    assert_eq!(folder.run("show v.parquet --tsv --rows 1 --columns pos,index").stdout, "pos\tindex\n5000\t0\n");
    folder.fail("show v.parquet --columns alele").says(&["did you mean allele"]);
    let metadata: serde_json::Value = serde_json::from_str(&folder.run("show v.parquet --metadata").stdout).unwrap();
    assert_eq!(metadata, folder.metadata("v.parquet"));
}

/// A scan with one finding, snp2 x snp7, of which snp3 x snp7 is a copy.
fn scanned() -> Folder {
    let (folder, mut cohort) = (Folder::new(), Cohort::random(12, 600, 1).plant(&[2, 7]));
    cohort.calls[3] = cohort.calls[2].clone();
    cohort.write_bed(&folder, "c");
    folder.run("scan c.bed --out scan");
    folder
}

/// The first row that `show scan --tsv` prints, as numbers by column.
fn first_row(folder: &Folder, options: &str) -> impl Fn(&str) -> f64 + use<> {
    let tsv = folder.run(&format!("show scan --tsv --rows 1 {options}")).stdout;
    move |column| {
        let [names, cells] = [0, 1].map(|line| tsv.lines().nth(line).unwrap().split('\t'));
        names.zip(cells).find(|(name, _)| *name == column).unwrap_or_else(|| panic!("no {column}")).1.parse().unwrap()
    }
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 1e-4, "{found} is not {expected}");
}

#[test]
fn rows_are_filtered_by_verdict_and_lead() {
    let folder = scanned();
    let shown = |filter: &str| folder.run(&format!("show scan --tsv --columns id_1,id_2 {filter}")).stdout;
    assert_eq!(shown("--verdict interaction"), "id_1\tid_2\nsnp2\tsnp7\nsnp3\tsnp7\n");
    assert_eq!(shown("--verdict Interaction,confounded --leads"), "id_1\tid_2\nsnp2\tsnp7\n");
    assert_eq!(shown("--verdict not_significant --rows 3").lines().count(), 4);
    folder.misuse("show scan --verdict significant").says(&["not_significant"]);
    for option in ["--leads", "--cells"] {
        folder.fail(&format!("show scan/variants.parquet {option}")).says(&["variants.parquet", "a table from test"]);
    }
}

#[test]
fn a_supplement_follows_from_the_counts() {
    let folder = scanned();
    let (stored, shown) =
        (&folder.rows("scan/results.parquet")[0], first_row(&folder, "--plain-p --intervals --frequencies --cells"));
    let number = |column: &str| stored[column].as_f64().unwrap();
    assert_close(shown("checked_p"), 10f64.powf(-number("checked_neglog10p")));
    assert_close(shown("interaction_q"), 10f64.powf(-number("interaction_neglog10q")));
    assert_close(shown("additive_or_high"), number("additive_or") * (1.96 * number("additive_se")).exp());

    let [cases, controls] = ["cases", "controls"].map(|class| move |cell: usize| stored[class][cell].as_f64().unwrap());
    assert_eq!([shown("cases_0_2"), shown("controls_2_1")], [cases(2), controls(7)]);
    let woolf = [cases(0), controls(0), cases(5), controls(5)].map(f64::recip).iter().sum::<f64>().sqrt();
    assert_close(shown("cell_or_low_1_2"), cases(5) / controls(5) / (cases(0) / controls(0)) / (1.96 * woolf).exp());
    let frequency = folder.rows("scan/variants.parquet")[7]["maf"].as_f64().unwrap();
    assert_close(shown("frequency_2"), frequency);

    let header =
        folder.run("show scan --tsv --rows 0 --plain-p --intervals --columns additive_or,checked_neglog10p").stdout;
    assert_eq!(header, "additive_or\tadditive_or_low\tadditive_or_high\tchecked_p\n");
}

#[test]
fn a_p_value_too_small_for_a_float_is_spelt_out_and_means_have_intervals() {
    let folder = Folder::new();
    folder.run("simulate --variance-explained 0.5 --variants 3 --samples 20000 --out c.bed");
    folder.run("scan c.bed --out scan");
    let stored = &folder.rows("scan/results.parquet")[0];
    let level = stored["interaction_neglog10p"].as_f64().unwrap();
    let text = folder.run("show scan --tsv --rows 1 --plain-p --columns interaction_p").stdout;
    let (mantissa, exponent) = text.lines().nth(1).unwrap().split_once('e').unwrap();
    assert!(
        level > 400.0
            && (mantissa.parse::<f64>().unwrap().log10() + exponent.parse::<f64>().unwrap() + level).abs() < 1e-9
    );

    let shown = first_row(&folder, "--intervals --cells");
    assert_close(shown("cell_mean_high_0_0"), shown("cell_mean_0_0") + 1.96 * stored["cell_se"][0].as_f64().unwrap());
    assert_close(shown("additive_beta_low"), shown("additive_beta") - 1.96 * shown("additive_se"));
}

#[test]
fn a_long_table_is_shown_whole_and_in_line() {
    let folder = Folder::new();
    folder.run("simulate --model null --variants 20000 --cases 20 --out c.bed");
    folder.run("filter c.bed --out v.parquet");
    let shown = folder.run("show v.parquet --rows 19999 --columns id,index --threads 2 --memory 64M").stdout;
    let lines = Vec::from_iter(shown.lines());
    assert_eq!([lines[1], lines[19_999]], ["snp1          0", "snp19999  19998"]);
    assert!(lines[20_000].starts_with("(19,999 of 20,000 rows"));
    folder.fail("show v.parquet --memory 1M").says(&["v.parquet", "raise --memory"]);
}

#[test]
fn completions_and_manual_pages_follow_the_options() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.run(&format!("completions {shell}")).stdout.contains("max-significant"));
    }
    assert!(folder.run("man").stdout.contains(".TH epistream 1"));
    assert!(folder.run("man score").stdout.contains(r"\-\-shard"));
    folder.misuse("man scores");
}

#[test]
fn quiet_prints_nothing() {
    let outcome = folder().run("score c.bed --quiet --out s.parquet");
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("", ""));
}
