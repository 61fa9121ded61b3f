//! Files as people and other programs write them are read right, or refused with the cause.

use std::{fs, sync::Arc};

use arrow_array::{
    ArrayRef, Decimal128Array, FixedSizeBinaryArray, Float32Array, Int8Array, RecordBatch, StringArray, StructArray,
    UInt32Array,
};
use parquet::{
    arrow::ArrowWriter,
    basic::Encoding,
    file::{
        metadata::KeyValue,
        properties::{WriterProperties, WriterPropertiesBuilder},
    },
};

use crate::support::{Cohort, Folder};

/// Imports files, and gives each variant's copies of its counted allele, with `.` for a missing call.
fn calls(folder: &Folder, arguments: &str) -> Vec<String> {
    folder.run(&format!("import {arguments} --out out/i.bed"));
    let samples = column(folder, "out/i.fam", 1).len();
    let call = |row: &[u8], at: usize| ['2', '.', '1', '0'][usize::from(row[at / 4] >> (at % 4 * 2) & 3)];
    let bed = fs::read(folder.path("out/i.bed")).unwrap();
    bed[3..].chunks(samples.div_ceil(4)).map(|row| (0..samples).map(|at| call(row, at)).collect()).collect()
}

fn column(folder: &Folder, name: &str, at: usize) -> Vec<String> {
    folder.read(name).lines().map(|line| line.split('\t').nth(at).unwrap().to_owned()).collect()
}

/// A folder with text files, in which `|` ends a line and a space is a tab.
fn with(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|(name, text)| folder.write(name, text.replace('|', "\n").replace(' ', "\t") + "\n"));
    folder
}

#[track_caller]
fn reads(text: &str, expected: &[&str]) {
    assert_eq!(calls(&with(&[("g.txt", text)]), "g.txt"), expected);
}

#[track_caller]
fn refuses(text: &str, words: &[&str]) {
    with(&[("g.txt", text)]).fail("import g.txt --out out/i.bed").says(words);
}

/// Each of `records` is a chromosome, an INFO column, a format and its cells.
fn vcf(meta: &str, samples: &str, records: &[&str]) -> String {
    let line = |(record, at): (&&str, usize)| {
        let (chrom, rest) = record.split_once(' ').unwrap();
        format!("|{chrom} {at} rs{at} A T . . {rest}")
    };
    let lines: String = records.iter().zip(1..).map(line).collect();
    format!("##fileformat=VCFv4.2|{meta}#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {samples}{lines}")
}

#[test]
fn letters_of_hapmap_crosses_and_bcftools() {
    let hapmap = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panelLSID QCcode p q r t";
    let row = |cells: &str| format!("{hapmap}|m1 C/T 1 5 + NA NA NA NA NA NA {cells}");
    reads(&row("Y T C N"), &["120."]);
    reads(&row("CT TT CC NN"), &["120."]);
    reads("id status D1Mit1 D2Mit2|p 0 A H|q 1 H A|r 0 B A|t 1 A -", &["0120", "100."]);
    refuses("id status D1Mit1 D2Mit2|p 0 A H|q 1 H A|r 0 C A|t 1 B A", &["'D1Mit1'", "'C'"]);
    for mark in ["#", "# "] {
        let folder = Folder::new();
        folder.write(
            "g.txt",
            format!("{mark}[1]CHROM\t[2]POS\t[3]p:GT\t[4]q:GT\t\n1\t5\t0/1\t1|1\t\n1\t6\t./.\t0/0\t\n"),
        );
        assert_eq!(calls(&folder, "g.txt"), ["12", ".0"]);
        assert_eq!(column(&folder, "out/i.fam", 1), ["p", "q"]);
    }
}

#[test]
fn letter_case_and_dashes_are_alleles_or_are_asked_about() {
    reads("IID rs1 rs2|p TT ag|q Tt AA|r tt GG|t TT Aa", &["0120", "1020"]);
    refuses("IID rs1|p TT|q tt|r TT", &["'rs1'", "'q'", "'T' and 't'"]);
    refuses("IID rs1|p A/A|q A/-|r -/-", &["'rs1'", "'q'", "deletion"]);
    reads("IID rs1|p A/A|q A/G|r -/-", &["01."]);
    reads("SNP REF ALT p q r|rs1 A - A/A A/- -/-", &["012"]);
}

#[test]
fn a_coding_without_twos_is_refused_however_rare_its_odd_code() {
    let table = |odd: &str, last: &str| {
        let rows: String = (0..2000).map(|at| format!("|s{at} {} {}", at % 2, at / 2 % 2)).collect();
        format!("IID rs1 rs2{rows}|p {odd} 0|q {last} 1")
    };
    refuses(&table("-1", "1"), &["-1, 0 and 1"]);
    refuses(&table("0.5", "1"), &["0, 0.5 and 1"]);
    assert!(calls(&with(&[("g.txt", &table("-1", "2"))]), "g.txt")[0].ends_with(".2"));
}

#[test]
fn a_column_that_could_be_a_variant_is_never_dropped() {
    let rows: String =
        (0..30).map(|at| format!("|s{at} A/G {}", if at < 29 { "Undetermined" } else { "C/C" })).collect();
    refuses(&format!("IID APOE MTHFR{rows}"), &["'MTHFR'", "'Undetermined'", "--ignore-columns"]);
    refuses("SNP IID Allele1 Allele2 Quality|rs1 p A G 0.85|rs1 q G G 0.9", &["'Allele1'"]);
}

#[test]
fn no_value_and_no_line_of_calls_becomes_the_header() {
    for pheno in ["IID drug|p S|q R|r R", "Strain drug|p S|q R|r R", "p S|q R|r R"] {
        let folder = with(&[("g.txt", "IID rs1|p 0|q 1|r 2"), ("p.txt", pheno)]);
        calls(&folder, "g.txt --pheno p.txt --case S");
        assert_eq!(column(&folder, "out/i.fam", 5), ["2", "1", "1"], "{pheno}");
    }
    reads("IID site rs1|p ID 0|q S 1|r ID 2", &["012"]);
    for calls in ["-1 -1 -1", "0.12 1.9 0.98", "AG CT GT", "0 1 2"] {
        refuses(&format!("p {calls}|q 0 1 2|r 1 1 0"), &["line 1", "header"]);
    }
}

#[test]
fn batches_of_samples_are_not_read_as_more_variants() {
    let batch = |samples| vcf("", samples, &["1 . GT 0/0 0/1"]);
    let folder = with(&[("a.vcf", &batch("p q")), ("b.vcf", &batch("q r")), ("c.vcf", &batch("r t"))]);
    folder.fail("import a.vcf b.vcf --out i.bed").says(&["b.vcf", "'rs1'", "merge"]);
    folder.fail("import a.vcf c.vcf --out i.bed").says(&["c.vcf", "merge"]);
    let unnamed = with(&[("a.txt", "N0 N1 Class|0 1 1|1 2 0"), ("b.txt", "N0 N1 Class|2 1 1|1 0 0")]);
    unnamed.fail("import a.txt b.txt --out i.bed").says(&["'N0'", "merge"]);
}

#[test]
fn a_chromosome_set_in_the_header_gives_the_autosomes() {
    let records = ["23 . GT 0/0 0/1", "29 . GT 0/0 0/1", "30 . GT 0/0 0/1", "0X . GT 0/0 0/1"];
    let cattle = vcf("##chrSet=<ID=1,autosomePairCt=29,X,Y,M>|", "p q", &records);
    let folder = with(&[("g.vcf", &cattle), ("p.txt", "IID status sex|p 0 0|q 1 1")]);
    folder.run("filter g.vcf --pheno p.txt --out v.parquet");
    let on_sex_chromosome = folder.rows("v.parquet").into_iter().map(|row| row["reason"] == "sex_chromosome");
    assert_eq!(Vec::from_iter(on_sex_chromosome), [false, false, true, true]);
    folder.fail("filter g.vcf --pheno p.txt --sex male --out v.parquet").says(&["0 and 1"]);
    folder.write("g.pgen", "");
    folder.write("g.pvar", "##chrSet=<autosomePairCt=38,X>\n#CHROM\tPOS\n");
    assert_eq!(formats::declared_autosomes(&[folder.path("g")]), Some(38));
}

#[test]
fn dosages_become_the_nearest_call_and_stored_calls_stand() {
    let records = ["1 . DS 0.3 0.7 1.6 .", "1 R2=0.25 GT:DS 0/0:0.6 ./.:0.7 ./.:2 1/1", "1 . GT 0/0 0/1 1/1 0/0"];
    let folder = with(&[("g.vcf", &vcf("", "p q r t", &records))]);
    assert_eq!(calls(&folder, "g.vcf"), ["012.", "01.2", "0120"]);
    assert_eq!(calls(&folder, "g.vcf --hard-call-threshold 0.1"), ["....", "0..2", "0120"]);
    folder.run("import g.vcf --out i.parquet");
    folder.run("import i.parquet --out i.arrow");
    // The first has a mean of 13/15 and a variance of 133/450, where certain calls would have 221/450.
    let mut scores = Vec::new();
    let source = formats::Input::open(&[folder.path("i.arrow")], &Default::default()).unwrap();
    let mut note = |block: genotypes::Block<'_>| {
        scores.extend(block.variants.iter().map(|variant| variant.info.map(|info| (1000.0 * info).round())));
        std::ops::ControlFlow::Continue(())
    };
    formats::Source::read(&source, formats::Wanted::All, &mut note).unwrap();
    assert_eq!(scores, [Some(602.0), Some(250.0), None]);
}

fn write_parquet(folder: &Folder, name: &str, columns: Vec<(&str, ArrayRef)>, properties: WriterPropertiesBuilder) {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    let file = fs::File::create(folder.path(name)).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

fn copies(values: &[i8]) -> ArrayRef {
    Arc::new(Int8Array::from(values.to_vec()))
}

fn texts(values: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(values.to_vec()))
}

#[test]
fn ids_of_any_type_are_spelt_as_people_write_them() {
    let decimals = Decimal128Array::from(vec![100_000_000_000, 7_000_000_000]).with_precision_and_scale(38, 9).unwrap();
    let padded = FixedSizeBinaryArray::try_from_iter([b"p1\0\0", b"q222"].into_iter()).unwrap();
    let kinds: [(ArrayRef, [&str; 2]); 3] = [
        (Arc::new(decimals), ["100", "7"]),
        (Arc::new(UInt32Array::from(vec![3_000_000_000, 7])), ["3000000000", "7"]),
        (Arc::new(padded), ["p1", "q222"]),
    ];
    for (ids, expected) in kinds {
        let folder = Folder::new();
        write_parquet(&folder, "g.parquet", vec![("IID", ids), ("rs1", copies(&[2, 1]))], WriterProperties::builder());
        assert_eq!(calls(&folder, "g.parquet"), ["21"]);
        assert_eq!(column(&folder, "out/i.fam", 1), expected);
    }
}

#[test]
fn a_decimal_trait_keeps_its_fraction() {
    let folder = with(&[("g.txt", "IID rs1|p 0|q 1")]);
    let bmi = Decimal128Array::from(vec![257 * 10i128.pow(17), 30 * 10i128.pow(18)]).with_precision_and_scale(38, 18);
    let columns = vec![("IID", texts(&["p", "q"])), ("bmi", Arc::new(bmi.unwrap()))];
    write_parquet(&folder, "p.parquet", columns, WriterProperties::builder());
    calls(&folder, "g.txt --pheno p.parquet --trait-type quantitative");
    assert_eq!(column(&folder, "out/i.fam", 5), ["2.57e1", "3e1"]);
}

#[test]
fn a_page_that_fails_its_checksum_is_refused() {
    // A column rs1 of 2 and 1 from pyarrow, since the Rust library writes no checksums.
    const FILE: &str = "\
        50415231150615101510159d82a2840c4c150415001504150015001500121c00000002000000010000001504192c35001806\
        736368656d61150200150225001803727331001604191c191c26001c15021925060019180372733115001604164c164c2608\
        491c150015001502000000164c16042608164c002820706172717565742d6370702d6172726f772076657273696f6e203237\
        2e302e30191c1c0000007600000050415231";
    let mut bytes =
        Vec::from_iter((0..FILE.len()).step_by(2).map(|at| u8::from_str_radix(&FILE[at..][..2], 16).unwrap()));
    let folder = Folder::new();
    folder.write("g.parquet", &bytes);
    assert_eq!(calls(&folder, "g.parquet"), ["21"]);
    let first_call = bytes.windows(8).position(|values| values == [2, 0, 0, 0, 1, 0, 0, 0]).unwrap();
    bytes[first_call] = 0;
    folder.write("g.parquet", &bytes);
    folder.fail("import g.parquet --out i.bed").says(&["'rs1'", "checksum"]);
}

#[test]
fn null_structs_and_split_byte_streams() {
    let folder = Folder::new();
    let (fields, columns, _) = StructArray::try_from(vec![("n_alt", copies(&[1, 2]))]).unwrap().into_parts();
    let entries = Arc::new(StructArray::new(fields, columns, Some(vec![false, true].into())));
    write_parquet(
        &folder,
        "a.parquet",
        vec![("rsid", texts(&["a", "b"])), ("p", entries)],
        WriterProperties::builder(),
    );
    assert_eq!(calls(&folder, "a.parquet"), [".", "2"]);

    let split = WriterProperties::builder().set_dictionary_enabled(false).set_encoding(Encoding::BYTE_STREAM_SPLIT);
    let dosages = Float32Array::from_iter((0..3000).map(|at| (at % 4 < 3).then_some((at % 4) as f32)));
    write_parquet(&folder, "b.parquet", vec![("rs1", Arc::new(dosages))], split);
    assert_eq!(calls(&folder, "b.parquet"), ["012.".repeat(750)]);
}

#[test]
fn a_pandas_index_gives_ids_only_if_it_fits_the_rows() {
    for (stop, expected) in [(1003, ["1001", "1002"]), (1004, ["sample1", "sample2"])] {
        let folder = Folder::new();
        let index = format!(r#"{{"index_columns": [{{"name": "eid", "start": 1001, "stop": {stop}, "step": 1}}]}}"#);
        let pandas =
            WriterProperties::builder().set_key_value_metadata(Some(vec![KeyValue::new("pandas".into(), index)]));
        write_parquet(&folder, "g.parquet", vec![("rs1", copies(&[2, 1]))], pandas);
        calls(&folder, "g.parquet");
        assert_eq!(column(&folder, "out/i.fam", 1), expected);
    }
}

#[test]
fn a_parquet_folder_serves_as_a_trait_and_as_a_list() {
    let folder = with(&[("g.txt", "IID rs1|p 0|q 1|r 2")]);
    for (id, status) in [("r", 1), ("p", 0)] {
        let columns = vec![("IID", texts(&[id])), ("status", copies(&[status]))];
        write_parquet(&folder, &format!("t/{id}.parquet"), columns, WriterProperties::builder());
    }
    assert_eq!(calls(&folder, "g.txt --pheno t --keep t"), ["02"]);
    assert_eq!(column(&folder, "out/i.fam", 5), ["1", "2"]);
}

#[test]
fn results_inside_the_input_folder_are_not_genotypes() {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    Cohort::random(6, 100, 1).write_bed(&folder, "in/c");
    for out in ["in/scan", "again"] {
        folder.run(&format!("scan in --out {out}"));
        assert_eq!(folder.rows(&format!("{out}/results.parquet")).len(), 15);
    }
    assert_eq!(
        formats::files_of(&folder.path("in")),
        ["in/c.bed", "in/c.bim", "in/c.fam"].map(|name| folder.path(name))
    );
}

#[test]
fn an_empty_list_says_so() {
    let folder = with(&[("g.txt", "IID rs1|p 0|q 1"), ("none.txt", "")]);
    for (option, kind) in [("keep", "sample"), ("extract", "variant")] {
        folder.fail(&format!("import g.txt --{option} none.txt --out i.bed")).says(&[&format!("lists no {kind}")]);
    }
    let outcome = folder.run("import g.txt --remove none.txt --exclude none.txt --out i.bed");
    outcome.says(&["lists no sample", "lists no variant"]);
}

#[test]
fn a_line_that_the_memory_cannot_hold_is_refused() {
    let long = "0".repeat(9 << 20);
    let files =
        [("a.vcf", vcf("", "p", &[&long.replacen('0', "1 ", 1)])), ("b.vcf", vcf("", &long, &[])), ("c.txt", long)];
    for (name, text) in files {
        let folder = with(&[(name, &text)]);
        let options = formats::ReadOptions { memory: Some(32 << 20), ..Default::default() };
        let read = formats::Input::open(&[folder.path(name)], &options).and_then(|source| {
            formats::Source::read(&source, formats::Wanted::All, &mut |_| std::ops::ControlFlow::Continue(()))
        });
        assert!(read.unwrap_err().message.contains("longer than 8 MB"), "{name}");
    }
}
