//! Genotype tables: their layouts, the columns left out, and text as people save it.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Int8Array, ListArray, RecordBatch, StringArray, types::Int8Type};
use epistream_formats::{Input, Layout, ReadOptions, Source, Wanted};

use crate::{
    encode::parquet,
    support::{Folder, assert_refused, read, read_one, with_traits},
};

/// A comma-separated table, as each kind of person or program saves it.
pub fn as_saved(clean: &str) -> Vec<Vec<u8>> {
    let quoted = format!("\"{}\"", clean.trim_end().replace(',', "\",\"").replace('\n', "\"\n\""));
    let padding = ",".repeat(clean.lines().next().unwrap().matches(',').count());
    let texts = [
        clean.to_owned(),
        clean.replace(',', "\t"),
        clean.replace(',', ";"),
        clean.replace(',', "   "),
        clean.replace(',', ", "),
        clean.replace('\n', "\r"),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        quoted.replace(',', " "),
        quoted,
        clean.replace('\n', ",,\n"),
        format!("\n{}", clean.replace('\n', &format!("\n\n{padding}\n"))),
        format!("Table S1. Visits, all sites; 2019\n\n{}", clean.replace(',', "\t")),
        format!("Table S1{padding}\n{clean}"),
        format!("# made by a script\n{}", clean.replace(',', " ")),
    ];
    let utf16 = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}

#[test]
fn text_genotypes_read_the_same_however_they_were_saved() {
    let tables = [
        "IID,rs1,rs2,status\na,0,NA,1\nb,1,2,0\nc,2,0,1\n",
        "IID,rs1,rs2,status\na,0,NA,1\nb,1,2,0\nc,2,0,1",
        "SNP,CHR,a,b,c\nrs1,1,0,1,2\nrs2,1,NA,2,0\n",
        "SNP,a,b,c\nrs1,AA,AG,GG\nrs2,--,T/T,cc\n",
        "sample,variant,genotype\nc,rs2,0\na,rs1,0\nb,rs1,1\nc,rs1,2\nb,rs2,2\n",
    ];
    for saved in tables.into_iter().flat_map(as_saved) {
        let read = read_one("a.txt", &saved).map(|read| read.calls).map_err(|error| error.message);
        assert_eq!(read, Ok(vec![vec![0, 1, 2], vec![3, 2, 0]]), "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn a_quoted_note_may_hold_separators_and_line_breaks() {
    let read =
        read_one("a.csv", "IID,note,rs1\na,\"moved,\nthen \"\"left\"\"\",1\nb,5'9\" tall,2\nc,none,0\n").unwrap();
    assert_eq!(read.calls, [[1, 2, 0]]);
}

#[test]
fn a_column_is_left_out_only_by_its_name_or_for_being_no_variant_at_all() {
    let row = |at: usize| format!("s{at},0,1,0.01,{},{},{},Ely\n", at % 2, at % 3, 40 + at);
    let folder = Folder::new();
    let rows: String = (0..12).map(row).collect();
    let path = folder.write("a.csv", format!("IID,rs1,sex,PC1,diabetes,APOE,pulse,town\n{rows}"));
    let ignoring = |names: &[&str]| {
        let ignore_columns = names.iter().map(|&name| name.to_owned()).collect();
        read(&Input::open(&[&path], &ReadOptions { ignore_columns, ..Default::default() })?, Wanted::All)
    };
    assert_refused(ignoring(&[]), &["'diabetes'", "--ignore-columns diabetes,town"]);
    assert_refused(ignoring(&["diabetes"]), &["'town' has 'Ely'", "--ignore-columns town"]);
    assert_eq!(ignoring(&["town", "none"]).unwrap().ids(), ["rs1", "diabetes", "APOE"]);
    let read = ignoring(&["Town", "diabetes", "rs9"]).unwrap();
    assert!(read.notes.contains("'sex', 'PC1', 'diabetes', 'pulse', 'town'") && read.notes.ends_with("lacks: 'rs9'"));
}

#[test]
fn a_wrong_value_is_an_error_and_does_not_make_a_covariate() {
    assert_refused(read_one("a.tsv", "N0 N1 Class\n0 3 1\n1 3 0\n"), &["a.tsv", "line 2", "'N1'", "'3'"]);
    assert_refused(read_one("a.tsv", "N0 N1 Class\n0 1 1\n1 0\n"), &["line 3", "2 cells"]);
    assert_refused(read_one("a.tsv", "IID rs1\na AG\nb 2\n"), &["'rs1'", "letters"]);
    assert_refused(read_one("a.tsv", "sample snp gt\na rs1 0\na rs1 1\n"), &["'a'", "'rs1'", "more than one"]);
    assert_refused(read_one("a.tsv", "SNP pos a\nrs1 1,000 0\n"), &["line 2", "'1,000'"]);
    assert_refused(read_one("a.tsv", "0 1 2 0 1\n1 1 0 0 0\n"), &["header"]);
}

#[test]
fn codings_that_could_pass_for_others_are_refused() {
    assert_refused(read_one("a.txt", format!("rs1 rs2\n{}", "-1 0\n1 -1\n".repeat(9))), &["-1, 0 and 1"]);
    assert_refused(read_one("a.txt", "IID rs1_1 rs1_2 rs2_1 rs2_2\na A G C C\nb G G C T\n"), &["each allele"]);
}

#[test]
fn letters_count_all_but_the_commonest_allele() {
    let read = read_one(
        "a.csv",
        "IID,rs1,rs2,rs3,rs4\na,A/AT,1/2,0/0,CC\nb,AT/AT,2/2,1,CT\nc,A/A,0/0,0|1,G C\nd,A/A,2/2,0,C0\n",
    )
    .unwrap();
    assert_eq!(read.calls, [[1, 2, 0, 0], [1, 0, 3, 0], [0, 2, 1, 0], [0, 1, 1, 3]]);
    assert_eq!(
        read.variants.iter().map(|variant| variant.allele.as_deref().unwrap()).collect::<Vec<_>>(),
        ["AT", "1", "1", "G,T"]
    );
}

#[test]
fn an_ambiguous_layout_names_the_option_that_settles_it() {
    let folder = Folder::new();
    let path = folder.write("a.csv", "id,x1,x2,x3\np,0,1,2\nq,2,2,0\n");
    assert_refused(folder.open("a.csv"), &["--layout"]);
    let calls = |options| read(&Input::open(&[&path], &options).unwrap(), Wanted::All).unwrap().calls;
    assert_eq!(calls(ReadOptions { layout: Some(Layout::Samples), ..Default::default() }), [[0, 2], [1, 2], [2, 0]]);
    let pheno = Some(folder.write("trait", "IID status\nx1 0\nx2 1\nx3 1\n"));
    assert_eq!(calls(with_traits(samples::TraitOptions { pheno, ..Default::default() })), [[0, 1, 2], [2, 2, 0]]);
}

#[test]
fn ids_under_an_unknown_name_are_found() {
    for text in ["Mouse,rs1,rs2\np,0,1\nq,1,2\n", ",rs1,rs2\np,0,1\nq,1,2\n", "\"rs1\" \"rs2\"\n\"p\" 0 1\n\"q\" 1 2\n"]
    {
        let folder = Folder::new();
        folder.write("a.txt", text);
        assert_eq!(folder.open("a.txt").unwrap().samples()[1].id.as_deref(), Some("q"));
    }
}

fn table<const N: usize>(columns: [(&str, ArrayRef); N]) -> Vec<u8> {
    parquet(&RecordBatch::try_from_iter(columns).unwrap())
}

fn texts(values: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(values.to_vec()))
}

#[test]
fn parquet_values_follow_the_same_rules() {
    let dosages = Arc::new(Float32Array::from(vec![0.5, -9.0, f32::NAN, 1.95]));
    let read = read_one("a.parquet", table([("IID", texts(&["a", "b", "c", "d"])), ("rs1", dosages)])).unwrap();
    assert_eq!(read.calls, [[1, 3, 3, 2]]);
    let wrong = || Arc::new(Int8Array::from(vec![0, 3]));
    assert_refused(
        read_one("a.parquet", table([("IID", texts(&["a", "b"])), ("rs1", wrong())])),
        &["row 2", "'rs1'", "'3'"],
    );
    assert_refused(
        read_one("a.parquet", table([("SNP", texts(&["a", "b"])), ("s1", wrong())])),
        &["row 2", "'s1'", "'3'"],
    );
}

#[test]
fn lists_of_unequal_length_are_refused() {
    for lengths in [[2, 2, 3], [2, 1, 3], [2, 0, 2]] {
        let lists = Arc::new(ListArray::from_iter_primitive::<Int8Type, _, _>(lengths.map(|n| Some(vec![Some(1); n]))));
        assert_refused(
            read_one("a.parquet", table([("id", texts(&["a", "b", "c"])), ("genotypes", lists)])),
            &["2 calls"],
        );
    }
}

#[test]
fn calls_in_any_order_fill_a_matrix_too_large_for_memory() {
    // Two calls for each of 20 tiles of the matrix. All others are NA or have no row.
    let place = |row: usize| (row % 5 * 4096 + row / 20, row / 5 % 4 * 1088);
    let mut text = String::from("sample snp gt\n");
    text.extend(
        (1..3300)
            .map(|sample| format!("s{sample} rs7 NA\n"))
            .chain((0..16_400).map(|at| format!("s1 rs{} NA\n", at + 8))),
    );
    text.extend((0..40).map(place).map(|(variant, sample)| format!("s{sample} rs{variant} 2\n")));
    let folder = Folder::new();
    folder.write("a.txt", text);
    let wanted =
        Vec::from_iter([0, 1].map(genotypes::VariantIndex).into_iter().chain([genotypes::VariantIndex(16_380)]));
    let read = read(&folder.open("a.txt").unwrap(), Wanted::Only(&wanted)).unwrap();
    assert_eq!(read.ids(), ["rs0", "rs1", "rs16385"]);
    for calls in read.calls {
        assert_eq!(Vec::from_iter((0..calls.len()).filter(|&sample| calls[sample] != 3)), [0, 1088, 2176, 3264]);
    }
}

#[test]
fn a_spark_folder_is_one_table_in_natural_order() {
    let folder = Folder::new();
    for (chrom, call) in [("10", 2), ("2", 1)] {
        std::fs::create_dir_all(folder.path(&format!("t/chrom={chrom}"))).unwrap();
        let rows = table([("snp", texts(&[chrom])), ("s1", Arc::new(Int8Array::from(vec![call])))]);
        folder.write(&format!("t/chrom={chrom}/part-0.parquet"), rows);
        folder.write(&format!("t/chrom={chrom}/.part-0.parquet.crc"), "crc");
    }
    folder.write("t/_SUCCESS", "");
    let read = folder.read("t").unwrap();
    assert_eq!((read.calls, read.variants[1].chrom.as_deref()), (vec![vec![1], vec![2]], Some("10")));
}
