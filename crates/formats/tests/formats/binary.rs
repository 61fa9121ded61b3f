//! Every format agrees with its specification, and with the others.

use epistream_formats::{Input, ReadOptions, Source, Wanted};
use genotypes::VariantIndex;

use crate::{
    encode::{self, FORMS, write_all},
    support::{Folder, assert_refused, random_calls, read, read_one},
};

#[test]
fn every_form_holds_the_same_calls_and_yields_only_those_wanted() {
    for (variants, samples) in [(23, 101), (9, 254), (700, 64)] {
        let (folder, calls) = (Folder::new(), random_calls(variants, samples));
        write_all(&folder, &calls);
        let last = variants as u32 - 1;
        for form in FORMS {
            let input = folder.open(form).unwrap();
            let all = read(&input, Wanted::All).unwrap();
            assert!(all.calls == calls, "{form}");
            assert_eq!(all.ids()[8], "rs8");
            let some = read(&input, Wanted::Only(&[2, 3, 5, last].map(VariantIndex))).unwrap();
            assert_eq!(some.indices, [2, 3, 5, last], "{form}");
            assert_eq!(some.calls, [2, 3, 5, variants - 1].map(|at| calls[at].clone()), "{form}");
        }
    }
}

#[test]
fn imported_files_keep_the_samples_trait_and_variants() {
    let folder = Folder::new();
    write_all(&folder, &random_calls(5, 7));
    let original = folder.open("a.bed").unwrap();
    for form in ["imported.arrow", "imported.parquet", "imported.bed"] {
        let copy = folder.open(form).unwrap();
        assert_eq!(copy.samples(), original.samples());
        assert_eq!(copy.phenotype().unwrap().classes, original.phenotype().unwrap().classes);
        assert_eq!(folder.read(form).unwrap().variants, folder.read("a.bed").unwrap().variants);
    }
}

fn vcf(format: &str, cells: &str) -> String {
    let header = encode::vcf_header(cells.split(' ').count());
    format!("{header}1\t5\t.\tA\tT,C\t.\t.\t.\t{format}\t{}\n", cells.replace(' ', "\t"))
}

#[test]
fn vcf_calls_follow_plink_2() {
    let read = read_one("a.vcf", vcf("GT", "0 2 1/2 0|2 ./1 . 0/1/1 |1|0")).unwrap();
    assert_eq!(read.calls, [[0, 2, 2, 1, 3, 3, 3, 1]]);
    assert_eq!(read.ids(), ["1:5:A:T,C"]);
    assert!(read.notes.contains("half-calls read as missing: 1") && read.notes.contains("more than two alleles"));
    let calls = |format, cells| read_one("a.vcf", vcf(format, cells)).unwrap().calls;
    assert_eq!(calls("GT:DS", "0/1:2,0 1/1 ./.:0,0"), [[1, 2, 3]]);
    assert_eq!(calls("DP:DS", "9:0.5,0.45 9:0.3,0 9 9:. 9:1e-3,2"), [[1, 0, 3, 3, 2]]);
    assert_eq!(calls("GP", "0,0.5,0,0.5,0,0 0,0,0.2,0,0.8,0 0,1,0 0.5,0.5,0,0,0,0"), [[1, 2, 2, 1]]);
    assert_refused(read_one("a.vcf", vcf("GT", "0/0 0/3")), &["a.vcf", "line 7", "'0/3'", "'s1'"]);
    assert_refused(read_one("a.vcf", vcf("GT", "0/0 0/1").replace("\t0/1", "")), &["line 7", "10 columns"]);
    assert_refused(read_one("a.vcf", vcf("PL", "0,1,2")), &["no GT"]);
}

#[test]
fn bcf_haploid_calls_wide_integers_and_dosages() {
    let haploid = vec![0x11, 1, 0x21, 4, 0x81, 2, 4, 0, 0x81];
    let wide = vec![0x11, 1, 0x22, 2, 0, 1, 0x80, 4, 0, 5, 0, 0, 0, 4, 0];
    let dosages = [vec![0x11, 2, 0x15], [1.95f32.to_bits(), 0x7f80_0001, 0].map(u32::to_le_bytes).concat()].concat();
    assert_eq!(
        read_one("a.bcf", encode::bcf(3, [haploid, wide, dosages])).unwrap().calls,
        [[2, 1, 3], [0, 2, 3], [2, 3, 0]]
    );
}

#[test]
fn bgen_mixed_ploidy_with_three_alleles() {
    // A haploid C, a diploid A/C, a missing sample and a diploid T/C.
    let unphased = vec![1, 2, 1, 2, 0x82, 2, 0, 8, 0, 0, 0, 0, 0, 255, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255];
    let phased = vec![1, 2, 1, 2, 0x82, 2, 1, 8, 0, 0, 255, 0, 0, 0, 0, 0, 0, 0, 0, 255, 0, 0];
    assert_eq!(
        read_one("a.bgen", encode::bgen(4, &["A", "T", "C"], 1, &[unphased, phased])).unwrap().calls,
        [[2, 1, 3, 2]; 2]
    );
}

#[test]
fn a_bgen_sample_file_gives_ids_and_the_trait_and_must_fit() {
    let folder = Folder::new();
    write_all(&folder, &random_calls(2, 2));
    folder.write("a.sample", "ID_1 ID_2 missing pheno\n0 0 0 B\nf p 0 1\nf q 0 0\n");
    let input = folder.open("a.bgen").unwrap();
    assert_eq!((input.samples()[1].id.as_deref(), input.phenotype().unwrap().classes.sizes()), (Some("q"), [1, 1]));
    for list in ["7\nq\n", "f 7\nf q\n"] {
        folder.write("a.sample", list);
        assert_eq!(folder.open("a.bgen").unwrap().samples()[0].id.as_deref(), Some("7"));
    }
    folder.write("a.sample", "ID\n0\np\n");
    assert_refused(folder.open("a.bgen"), &["a.sample", "1 samples", "--sample-file"]);
}

#[test]
fn files_are_matched_by_sample_id() {
    let folder = Folder::new();
    let first = folder.write("1.traw", "CHR SNP POS p q r\n1 rs1 5 0 1 2\n");
    let second = folder.write("2.vcf", vcf("GT", "1/1 0/0 0/1").replace("s0\ts1\ts2", "q\tnew\tp"));
    let open = |paths: &[_]| Input::open(paths, &ReadOptions::default());
    let input = open(&[&first, &second]).unwrap();
    assert_eq!(read(&input, Wanted::Only(&[VariantIndex(1)])).unwrap().calls, [[1, 2, 3, 0]]);
    let all = read(&input, Wanted::All).unwrap();
    assert_eq!((all.indices, all.calls), (vec![0, 1], vec![vec![0, 1, 2, 3], vec![1, 2, 3, 0]]));
    assert!(all.notes.contains("absent from"));
    assert_refused(open(&[&first, &first]), &["twice"]);
    assert_refused(open(&[&first, &folder.write("3.vcf", vcf("GT", "0/0"))]), &["3.vcf", "no sample ID matches"]);
}

#[test]
fn a_fileset_opens_by_its_prefix_or_any_of_its_files() {
    let folder = Folder::new();
    write_all(&folder, &random_calls(3, 5));
    for name in ["imported", "imported.fam", "imported.bim"] {
        assert_eq!(folder.read(name).unwrap().calls, random_calls(3, 5));
        assert_eq!(epistream_formats::files_of(&folder.path(name)).len(), 3);
    }
    std::fs::remove_file(folder.path("imported.bim")).unwrap();
    assert_refused(folder.open("imported.bed"), &["imported.bim", "no such file"]);
}
