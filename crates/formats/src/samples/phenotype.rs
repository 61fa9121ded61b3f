//! Which samples are cases and which are controls.

use std::{collections::BTreeSet, path::Path};

use genotypes::{Class, CompactString, Sex, ToCompactString, Trait};

use super::{
    Field, Roster,
    names::{self, is_among},
    table::Joined,
};
use crate::{
    ReadOptions, Result,
    error::{fail, quote, some_of},
    is_missing, parse_number,
};

#[rustfmt::skip]
const CASE_WORDS: &[&str] = &[
    "case", "cases", "true", "t", "yes", "y", "affected", "aff", "patient", "disease", "diseased", "positive",
];
#[rustfmt::skip]
const CONTROL_WORDS: &[&str] = &[
    "control", "controls", "ctrl", "ctl", "false", "f", "no", "n", "unaffected", "unaff", "healthy", "normal", "negative",
];

/// The trait of every genotyped sample.
#[derive(Clone, Debug)]
pub struct Phenotype {
    pub classes: Trait,
    /// The trait's column.
    pub name: String,
    /// Each sample's sex, from the genotype files or else from a `sex` column of the trait table.
    pub sexes: Vec<Option<Sex>>,
    /// Genotyped samples with no row in the trait table.
    pub unmatched_samples: usize,
    /// Rows of the trait table with no genotypes.
    pub unmatched_rows: usize,
    /// Lines for the summary: the column and its coding, and the counts above.
    pub notes: Vec<String>,
}

impl Phenotype {
    pub(crate) fn is_given(roster: &Roster, options: &ReadOptions) -> bool {
        let is_known = |value: &CompactString| level(value).is_some_and(|level| level != "0");
        options.pheno.is_some()
            || options.trait_column.is_some()
            || options.case.is_some()
            || roster.fields.iter().any(|f| is_among(&f.name, names::TRAITS) && f.values.iter().any(is_known))
    }

    pub(crate) fn read(roster: &Roster, options: &ReadOptions) -> Result<Self> {
        let samples = &roster.samples;
        let (joined, mut notes) = match &options.pheno {
            Some(path) => {
                let joined = Joined::read(path, samples, options.id_column.as_deref())?;
                let notes = joined.notes(samples);
                (joined, notes)
            }
            None => (Joined { table: roster.clone(), rows: (0..samples.len()).map(Some).collect() }, Vec::new()),
        };
        let Joined { table, rows } = &joined;
        let field = choose_column(table, options)?;
        let (path, name) = (&table.path, quote(&field.name));
        let [control, case] = coding(path, field, table.plink_coding, options.case.as_deref())?;
        let class = |value: &str| match level(value)? {
            level if level == case => Some(Class::Case),
            level => (level == control).then_some(Class::Control),
        };
        let classes = Trait::Classes(joined.values(field).into_iter().map(class).collect());
        let [controls, cases] = classes.sizes();
        if controls == 0 || cases == 0 {
            fail!(
                path,
                "by column {name}, the genotyped samples are {cases} cases and {controls} controls; \
                 both are needed, so check that the IDs of both match"
            );
        }
        let matched = rows.iter().flatten().count();
        notes.insert(0, format!("trait {name} of {}: {case} is a case, {control} is a control", path.display()));
        if matched > controls + cases {
            notes.push(format!("samples whose trait is unknown: {}", matched - controls - cases));
        }
        let sexes = samples.iter().zip(rows).map(|(sample, row)| sample.sex.or_else(|| table.samples[(*row)?].sex));
        Ok(Self {
            classes,
            name: field.name.to_string(),
            sexes: sexes.collect(),
            unmatched_samples: rows.len() - matched,
            unmatched_rows: table.samples.len() - matched,
            notes,
        })
    }
}

fn choose_column<'a>(table: &'a Roster, options: &ReadOptions) -> Result<&'a Field> {
    let (path, all) = (&table.path, || some_of(table.fields.iter().map(|field| &field.name)));
    if let Some(name) = &options.trait_column {
        match table.field(name) {
            Some(field) => return Ok(field),
            None if table.fields.is_empty() => {
                fail!(path, "there is no column {}; give a table with --pheno", quote(name))
            }
            None => fail!(path, "there is no column {} for --trait; the columns are {}", quote(name), all()),
        }
    }
    let mut choices: Vec<&Field> = table.fields.iter().filter(|field| is_among(&field.name, names::TRAITS)).collect();
    if choices.is_empty() && (options.pheno.is_some() || table.plink_coding) {
        let is_other = |field: &&Field| !is_among(&field.name, names::PEDIGREE) && !is_among(&field.name, names::SEXES);
        choices = table.fields.iter().filter(is_other).collect();
    }
    match choices[..] {
        [field] => Ok(field),
        [] if options.pheno.is_some() => {
            fail!(path, "the table has no trait; it needs a column of IDs and one of the trait")
        }
        [] if table.fields.is_empty() => fail!(path, "the file holds no trait; give a table of it with --pheno"),
        [] => fail!(path, "no column is named like a trait; name it with --trait, or give a table with --pheno"),
        _ => fail!(path, "the trait could be any of {}; choose with --trait", some_of(choices.iter().map(|f| &f.name))),
    }
}

/// A value in one spelling, so that `1.0` is `1` and `Case` is `case`; `None` if it is unknown.
fn level(value: &str) -> Option<CompactString> {
    match parse_number(value) {
        Some(-9.0) => None,
        Some(number) if number.fract() == 0.0 => Some((number as i64).to_compact_string()),
        Some(number) => Some(number.to_compact_string()),
        None if is_missing(value) || value.eq_ignore_ascii_case("unknown") => None,
        None => Some(value.to_lowercase().into()),
    }
}

/// The levels of controls and of cases. They are chosen from the whole column, genotyped or not.
fn coding(path: &Path, field: &Field, plink: bool, case: Option<&str>) -> Result<[CompactString; 2]> {
    let levels: BTreeSet<CompactString> = field.values.iter().filter_map(|value| level(value)).collect();
    let levels: Vec<&str> = levels.iter().map(CompactString::as_str).collect();
    let (name, listed) = (quote(&field.name), some_of(&levels));
    let case = case.map(|case| level(case).unwrap_or(case.into()));
    let is_pair = |control, case| CONTROL_WORDS.contains(control) && CASE_WORDS.contains(case);
    let pair = match (&levels[..], case.as_deref()) {
        ([], _) | (["0"], _) if plink || levels.is_empty() => {
            fail!(path, "the trait in column {name} is unknown for every sample; give a table of it with --pheno")
        }
        ([only], _) => {
            fail!(path, "column {name} has the one value {}; both cases and controls are needed", quote(only))
        }
        (["0", "1", "2"], Some("2")) => ["1", "2"],
        (["0", "1", "2"], Some("1")) if plink => ["2", "1"],
        (["0", "1", "2"], None) if plink => ["1", "2"],
        (["0", "1", "2"], _) => fail!(
            path,
            "column {name} has the three values 0, 1 and 2; code it 0/1 or 1/2, \
             or give --case 2 if 0 means unknown, as in PLINK"
        ),
        ([_, _, _, ..], _) if levels.iter().all(|level| parse_number(level).is_some()) => fail!(
            path,
            "column {name} is quantitative, with the values {listed}; epistream needs cases and controls, \
             so split it in two, or choose another column with --trait or --pheno"
        ),
        (&[a, b], Some(case)) if case == a => [b, a],
        (&[a, b], Some(case)) if case == b => [a, b],
        ([_, _], Some(case)) => fail!(path, "--case is {}, but column {name} has the values {listed}", quote(case)),
        (["0", "1"], None) if plink => fail!(
            path,
            "the trait is 0 or 1, which PLINK reads as unknown or control, leaving no cases; give --case 1 if 1 is a case"
        ),
        (&[a @ "0", b @ "1"] | &[a @ "1", b @ "2"], None) => [a, b],
        ([a, b], None) if is_pair(a, b) => [*a, *b],
        ([a, b], None) if is_pair(b, a) => [*b, *a],
        ([_, _], None) => fail!(path, "column {name} has the values {listed}; say which is a case with --case"),
        _ => fail!(path, "column {name} has the values {listed}; a trait needs two, with NA where it is unknown"),
    };
    Ok(pair.map(CompactString::from))
}
