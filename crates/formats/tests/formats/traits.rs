//! Traits, covariates and lists, and how they are joined to the samples.

use epistream_formats::{Input, OutputFormat, Result, Source, Writer};
use genotypes::{Sample, Sex, Trait, Variant};
use samples::{CovariateValues, Covariates, MissingValues, TraitOptions, TraitType, listed_samples, listed_variants};

use crate::{
    support::{Folder, assert_refused, with_traits},
    tables::as_saved,
};

const GENOTYPES: &str = "FID IID rs1\nf 007 0\nf 7 1\ng a_b 2\nh c 1\n";

/// Each sample's class: 0, 1 or `.`.
fn classes_of(genotypes: &str, pheno: Option<&[u8]>, case: Option<&str>) -> Result<String> {
    let folder = Folder::new();
    let pheno = pheno.map(|text| folder.write("trait.txt", text));
    let options = TraitOptions { pheno, case: case.map(Into::into), ..Default::default() };
    let classes = Input::open(&[folder.write("a.txt", genotypes)], &with_traits(options))?.phenotype()?.classes;
    Ok((0..classes.len())
        .map(|sample| classes.class(sample).map_or('.', |class| char::from(b'0' + class as u8)))
        .collect())
}

fn classes(pheno: &str) -> Result<String> {
    classes_of(GENOTYPES, Some(pheno.as_bytes()), None)
}

fn coded(values: &str, case: Option<&str>) -> Result<String> {
    let rows: String =
        ["007", "7", "a_b", "c"].iter().zip(values.split(' ')).map(|(id, value)| format!("{id};{value}\n")).collect();
    classes_of(GENOTYPES, Some(format!("IID;status\n{rows}").as_bytes()), case)
}

#[test]
fn a_trait_reads_the_same_however_it_was_saved() {
    let tables = [
        "IID,status\nc,1\n7,0\n007,1\nother,0\n",
        "FID,IID,age,status\nh,c,30,2\nf,7,41,1\nf,007,52,2\ng,a_b,63,-9\n",
        "Mouse,asthma\nc,1\n7,0\n007,1\n",
        "h,c,2\nf,7,1\nf,007,2\n",
        "ID_1,ID_2,missing,asthma\n0,0,0,B\nh,c,0,1\nf,7,0,0\nf,007,0,1\n",
        "c,case\n7,control\n007,case\n",
    ];
    for saved in tables.into_iter().flat_map(as_saved) {
        let found = classes_of(GENOTYPES, Some(&saved), None).map_err(|error| error.message);
        assert_eq!(found.as_deref(), Ok("10.1"), "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn codings_are_recognised_or_asked_for() {
    for values in
        ["1 0 NA 1", "2 1 -9 2", "1.0 0,0 . 1", "TRUE false  True", "Case control unknown CASE", "yes no n/a yes"]
    {
        assert_eq!(coded(values, None).unwrap(), "10.1");
    }
    assert_refused(coded("ill well ill ill", None), &["trait.txt", "'ill', 'well'", "--case"]);
    assert_eq!(coded("ill well ill ill", Some("Ill")).unwrap(), "1011");
    assert_eq!(coded("0 1 0 0", Some("0")).unwrap(), "1011");
    assert_refused(coded("0 1 2 1", None), &["'status'", "0, 1 and 2"]);
    assert_eq!(coded("0 1 2 1", Some("2")).unwrap(), ".010");
    assert_refused(coded("0 1 0 1", Some("2")), &["--case is '2'"]);
    assert_refused(coded("1.5 2.25 3 4", None), &["'2.25'", "--trait-type"]);
    assert_refused(coded("1 1 1 NA", None), &["one value", "controls"]);
    assert_refused(classes("IID status\n7 0\nc 0\nother 1\n"), &["0 cases and 2 controls"]);
    assert_refused(classes("IID asthma eczema\n7 0 1\nc 1 0\n"), &["'asthma', 'eczema'", "--trait"]);
    assert_refused(classes_of(GENOTYPES, None, None), &["--pheno"]);
}

#[test]
fn in_plinks_own_files_zero_is_unknown() {
    let raw = |values: [u8; 3]| {
        let rows: String = values.iter().zip(0..).map(|(value, at)| format!("f s{at} 0 0 1 {value} 0\n")).collect();
        format!("FID IID PAT MAT SEX PHENOTYPE rs1_A\n{rows}")
    };
    assert_eq!(classes_of(&raw([0, 1, 2]), None, None).unwrap(), ".01");
    assert_refused(classes_of(&raw([0, 1, 1]), None, None), &["--case 1"]);
    assert_eq!(classes_of(&raw([0, 1, 1]), None, Some("1")).unwrap(), "011");
}

#[test]
fn ids_match_in_plinks_spellings_and_never_by_guess() {
    assert_eq!(classes("IID status\nf_007 1\ng_a_b 0\n").unwrap(), "1.0.");
    assert_eq!(classes("IID,age,status\n,years,0/1\nc,30,1\n7,41,0\nTotal,71,9\n").unwrap(), ".0.1");
    assert_eq!(classes("FID IID status\n0 7 1\n0 c 0\n").unwrap(), ".1.0");
    assert_eq!(classes("FID IID status\nf 7 1\nx 007 1\nh c 0\n").unwrap(), ".1.0");
    let of = |genotypes, pheno: &str| classes_of(genotypes, Some(pheno.as_bytes()), None);
    assert_eq!(of("IID rs1\np_p 0\nq_q 1\n", "IID status\nq 1\np 0\n").unwrap(), "01");
    assert_eq!(of("rs1 rs2\n0 0\n1 1\n", "status\n1\n0\n").unwrap(), "10");
    assert_refused(of("rs1 rs2\n0 0\n1 1\n", "status\n1\n0\n1\n"), &["3 samples", "no IDs"]);
    assert_refused(of("FID IID rs1\nf 1 0\ng 1 1\n", "IID status\n1 1\n2 0\n"), &["'1'", "more than one sample"]);
    assert_refused(classes("IID status\nx 1\ny 0\n"), &["trait.txt", "'x'", "007"]);
    assert_refused(classes("IID status\n7 1\nc 0\n7 0\n"), &["trait.txt", "'7'", "twice"]);
}

#[test]
fn unmatched_samples_are_counted_and_sexes_read() {
    let folder = Folder::new();
    let pheno = Some(folder.write("trait", "IID sex status\n7 M 1\nc female 0\nx 1 0\n"));
    let input =
        Input::open(&[folder.write("a.txt", GENOTYPES)], &with_traits(TraitOptions { pheno, ..Default::default() }));
    let found = input.unwrap().phenotype().unwrap();
    assert!(found.notes[1].ends_with("trait: 2") && found.notes[2].ends_with("no genotypes: 1"), "{:?}", found.notes);
    assert_eq!(found.sexes, [None, Some(Sex::Male), None, Some(Sex::Female)]);
}

#[test]
fn covariates_are_numbers_or_levels() {
    let folder = Folder::new();
    folder.write("a.txt", GENOTYPES);
    let input = folder.open("a.txt").unwrap();
    let read = |text: &[u8]| {
        Covariates::read(&folder.write("covar", text), &[""; 0], input.samples(), None, &Default::default())
    };
    let decimal_commas = b"IID;bmi;site\nc;25,5;Rye\n7;-9;ely\n007;20;Ely\n".to_vec();
    for saved in as_saved("IID,bmi,site\nc,25.5,Rye\n7,NA,Ely\n007,20,Ely\n").into_iter().chain([decimal_commas]) {
        let columns = read(&saved).unwrap().columns;
        assert_eq!(columns[0].values, CovariateValues::Numeric(vec![Some(20.0), None, None, Some(25.5)]));
        let (levels, codes) = (vec!["ely".into(), "rye".into()], vec![Some(0), Some(0), None, Some(1)]);
        assert_eq!(columns[1].values, CovariateValues::Categorical { levels, codes });
    }
    let accents = read("IID,site\nc,Lie\u{300}ge\n7,Li\u{e8}ge\n".as_bytes()).unwrap().columns;
    assert!(matches!(&accents[0].values, CovariateValues::Categorical { levels, .. } if *levels == ["liège"]));
    assert_refused(read(b"IID;income\nc;1,250\n7;980\n"), &["'1,250'", "thousands"]);
}

#[test]
fn lists_read_the_same_however_they_were_saved() {
    let folder = Folder::new();
    folder.write("a.txt", GENOTYPES);
    let input = folder.open("a.txt").unwrap();
    for saved in ["7\nc\n", "f,7\nh,c\n", "IID,age\nc,3\n7,4\n", "FID,IID\nf,7\nh,c\n"].into_iter().flat_map(as_saved) {
        let (listed, _) = listed_samples(&folder.write("list", &saved), input.samples()).unwrap();
        assert_eq!(listed, [false, true, false, true], "{}", String::from_utf8_lossy(&saved));
    }
    for saved in ["rs1\nrs2\n", "CHR,SNP,P\n1,rs1,0.1\n1,rs2,0.2\n"].into_iter().flat_map(as_saved) {
        let ids = listed_variants(&folder.write("list", &saved)).unwrap();
        assert!(ids.ends_with(&["rs1".into(), "rs2".into()]), "{ids:?}");
    }
}

/// The trait of as many samples as there are values.
fn trait_of(values: &str, options: TraitOptions) -> Result<Trait> {
    let rows: String = values.split(' ').zip(0..).map(|(value, at)| format!("s{at} {value} 0\n")).collect();
    let folder = Folder::new();
    Ok(Input::open(&[folder.write("a.txt", format!("IID trait rs1\n{rows}"))], &with_traits(options))?
        .phenotype()?
        .classes)
}

#[test]
fn more_than_ten_numbers_are_measurements_and_fewer_are_asked_about() {
    let told = |trait_type| TraitOptions { trait_type: Some(trait_type), ..Default::default() };
    let eleven = Trait::Values((0..11).map(|value| Some(f64::from(value))).chain([None, None]).collect());
    assert_eq!(trait_of("0 1 2 3 4 5 6 7 8 9 10 NA -9", TraitOptions::default()).unwrap(), eleven);
    assert_refused(trait_of("0 1 2 3 4 5 6 7 8 9", TraitOptions::default()), &["'9'", "--trait-type"]);
    assert_refused(trait_of("0 1 2 3 4 5 6 7 8 9 10 <1", TraitOptions::default()), &["'<1'"]);
    assert_refused(trait_of("0 1 2 3 4 5 6 7 8 9 10 -999", TraitOptions::default()), &["--missing-value -999"]);
    let coded = TraitOptions { missing_values: MissingValues::new(&["-999", "ND"]), ..Default::default() };
    assert_eq!(trait_of("0 1 2 3 4 5 6 7 8 9 10 nd -999.0", coded).unwrap(), eleven);
    assert_eq!(trait_of("0 1 -1 -3 1", told(TraitType::Binary)).unwrap().sizes(), [1, 2]);
    assert_eq!(trait_of("0 1", told(TraitType::Quantitative)).unwrap(), Trait::Values(vec![Some(0.0), Some(1.0)]));
    assert_refused(trait_of("4 4 NA", told(TraitType::Quantitative)), &["constant"]);
}

#[test]
fn every_written_format_keeps_a_quantitative_trait() {
    let samples = Vec::from_iter(["a", "b", "c", "d"].map(|id| Sample { id: Some(id.into()), ..Sample::default() }));
    for values in [[1.0, 2.0, 1.0], [-9.0, 0.0, -999.0], [0.1 + 0.2, 1e-300, -1.0 / 3.0]] {
        let values = Trait::Values(values.map(Some).into_iter().chain([None]).collect());
        let folder = Folder::new();
        for name in ["a.bed", "a.arrow", "a.parquet"] {
            let path = folder.path(name);
            let mut writer = Writer::create(&path, OutputFormat::of(&path).unwrap(), &samples, &values).unwrap();
            writer.write(&Variant::named("rs1"), &[0]).unwrap();
            writer.finish().unwrap();
            assert_eq!(folder.open(name).unwrap().phenotype().unwrap().classes, values, "{name}");
        }
    }
}
