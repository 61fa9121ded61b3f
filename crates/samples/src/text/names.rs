//! The column names that say something about a sample. All are compared as [`plain_name`]s.

use super::value::plain_name;

/// In order of preference.
#[rustfmt::skip]
pub const IDS: &[&str] = &[
    "iid", "id2", "sampleid", "sample", "samplename", "individualid", "individual", "indid", "indiv", "subjectid",
    "subject", "subjid", "participantid", "participant", "patientid", "patient", "personid", "animalid", "eid", "feid",
    "s", "id", "samples", "sampleids", "indexlevel0",
];
pub const FAMILIES: &[&str] = &["fid", "id1", "familyid", "famid"];
pub const SEXES: &[&str] = &["sex", "gender", "geneticsex"];
#[rustfmt::skip]
pub const TRAITS: &[&str] = &[
    "phenotype", "pheno", "pheno1", "trait", "status", "casecontrol", "casestatus", "casecontrolstatus", "case",
    "iscase", "cc", "class", "target", "label", "affection", "affectionstatus", "affected", "aff", "disease",
    "diseasestatus", "diagnosis", "outcome", "y",
];
/// The rest of a PLINK or Oxford sample file's own columns.
pub const PEDIGREE: &[&str] = &["pat", "mat", "sid", "father", "mother", "missing"];

pub fn is_among(name: &str, names: &[&str]) -> bool {
    names.contains(&plain_name(name).as_str())
}

pub fn is_id_name(name: &str) -> bool {
    name.len() < 32 && is_among(name, IDS)
}
