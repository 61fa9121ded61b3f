//! The trait: which samples are cases and which are controls, or what each measures.

use std::{collections::BTreeSet, path::PathBuf};

use genotypes::{Class, CompactString, Sex, ToCompactString, Trait};

use crate::{
    Frame, Named, Result,
    error::{At, fail, quote, some_of},
    join::Joined,
    names::{self, is_among},
    numbers::{FEW_VALUES, MissingValues, numbers_and_words, stored_measurements},
    roster::{Field, Roster},
    text::parse_number,
};

#[rustfmt::skip]
const CASE_WORDS: &[&str] = &[
    "case", "cases", "true", "t", "yes", "y", "affected", "aff", "patient", "disease", "diseased", "positive",
];
#[rustfmt::skip]
const CONTROL_WORDS: &[&str] = &[
    "control", "controls", "ctrl", "ctl", "false", "f", "no", "n", "unaffected", "unaff", "healthy", "normal", "negative",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraitType {
    Binary,
    Quantitative,
}

/// Where the trait is, and how it is coded. Messages name these by the flags given here.
#[derive(Clone, Debug, Default)]
pub struct TraitOptions {
    /// `--pheno`: a table with the trait. Without it the trait comes from the genotype files.
    pub pheno: Option<PathBuf>,
    /// `--id-column`: the column of sample IDs, in `pheno` and in a genotype table.
    pub id_column: Option<String>,
    /// `--trait`: the trait's column.
    pub trait_column: Option<String>,
    /// `--case`: the trait's value in cases.
    pub case: Option<String>,
    pub trait_type: Option<TraitType>,
    pub missing_values: MissingValues,
    /// Tables in memory, which `pheno` or a path of genotypes may name.
    pub frames: Vec<Frame>,
}

/// The trait of every genotyped sample.
#[derive(Clone, Debug)]
pub struct Phenotype {
    pub classes: Trait,
    /// The trait's column.
    pub name: String,
    /// Each sample's sex, from the genotype files or else from a `sex` column of the trait table.
    pub sexes: Vec<Option<Sex>>,
    /// Lines for the summary: the column and its coding, and the samples left without a trait.
    pub notes: Vec<String>,
}

impl Phenotype {
    pub fn is_given(roster: &Roster, options: &TraitOptions) -> bool {
        let is_known = |value: &CompactString| level(value, &options.missing_values).is_some_and(|level| level != "0");
        options.pheno.is_some()
            || options.trait_column.is_some()
            || options.case.is_some()
            || roster.fields.iter().any(|f| is_among(&f.name, names::TRAITS) && f.values.iter().any(is_known))
    }

    pub fn read(roster: &Roster, options: &TraitOptions) -> Result<Self> {
        let joined = join(roster, options)?;
        Self::of_column(roster, &joined, choose_column(&joined.table, options)?, options)
    }

    /// The traits of `pheno` where `--trait` is a list or `all`, and no column has that very name. `all` leaves out
    /// the pedigree and the `spared` columns.
    pub fn read_several(roster: &Roster, options: &TraitOptions, spared: &[String]) -> Result<Option<Vec<Self>>> {
        let is_several =
            |list: &&str| options.pheno.is_some() && (list.contains(',') || list.eq_ignore_ascii_case("all"));
        let Some(list) = options.trait_column.as_deref().filter(is_several) else { return Ok(None) };
        let joined = join(roster, options)?;
        let table = &joined.table;
        if table.field(list).is_some() {
            return Ok(None);
        }
        let mut fields: Vec<&Field> = Vec::new();
        if list.contains(',') {
            for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
                let field = choose_column(table, &TraitOptions { trait_column: Some(name.into()), ..options.clone() })?;
                fields.extend(fields.iter().all(|earlier| earlier.name != field.name).then_some(field));
            }
        } else {
            let is_spared = |field: &Field| spared.iter().any(|name| name.trim().eq_ignore_ascii_case(&field.name));
            fields.extend(table.fields.iter().filter(|field| !field.is_of_pedigree() && !is_spared(field)));
        }
        if fields.is_empty() {
            fail!(&table.path, "--trait {list} names no column; the table needs one of IDs and one for each trait");
        }
        fields
            .into_iter()
            .map(|field| Self::of_column(roster, &joined, field, options))
            .collect::<Result<_>>()
            .map(Some)
    }

    fn of_column(roster: &Roster, joined: &Joined, field: &Field, options: &TraitOptions) -> Result<Self> {
        let samples = &roster.samples;
        let mut notes = if options.pheno.is_some() { joined.notes(samples) } else { Vec::new() };
        let Joined { table, rows, .. } = joined;
        let (path, name) = (&table.path, quote(&field.name));
        let (classes, meaning) = match measurements(field, options).at(path)? {
            Some(values) => {
                let values = rows.iter().map(|row| values[(*row)?]).collect();
                (Trait::Values(values), "quantitative".to_owned())
            }
            None => {
                let [control, case] = coding(field, table.plink_coding, options).at(path)?;
                let class = |value: &str| match level(value, &options.missing_values)? {
                    level if level == case => Some(Class::Case),
                    level => (level == control).then_some(Class::Control),
                };
                let classes = joined.values(field).into_iter().map(class).collect();
                (Trait::Classes(classes), format!("{case} is a case, {control} is a control"))
            }
        };
        if let Some(lack) = lack_of_variation(&classes) {
            fail!(path, "by column {name}, the genotyped samples are {lack}, so check that the IDs match");
        }
        let matched = rows.iter().flatten().count();
        let unknown = matched - classes.analysed().count();
        notes.insert(0, format!("trait {name} of {}: {meaning}", path.display()));
        notes.extend((unknown > 0).then(|| format!("samples whose trait is unknown: {unknown}")));
        let sexes = samples.iter().zip(rows).map(|(sample, row)| sample.sex.or_else(|| table.samples[(*row)?].sex));
        Ok(Self { classes, name: field.name.to_string(), sexes: sexes.collect(), notes })
    }
}

fn join(roster: &Roster, options: &TraitOptions) -> Result<Joined> {
    let Some(path) = &options.pheno else { return Ok(Joined::in_order(roster.clone())) };
    Joined::read(Named::among(path, &options.frames), &roster.samples, options.id_column.as_deref())
}

fn choose_column<'a>(table: &'a Roster, options: &TraitOptions) -> Result<&'a Field> {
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
        choices = table.fields.iter().filter(|field| !field.is_of_pedigree()).collect();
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

/// What a trait has, and needs, if nothing can be learnt from it.
pub fn lack_of_variation(values: &Trait) -> Option<String> {
    let mut known = values.analysed().map(|sample| values.value(sample));
    let first = known.next();
    if known.any(|value| Some(value) != first) {
        return None;
    }
    let [controls, cases] = values.sizes();
    Some(match values {
        Trait::Classes(_) => format!("{cases} cases and {controls} controls; both are needed"),
        Trait::Values(_) => format!("{controls} with a constant trait; different values are needed"),
    })
}

/// The value in each row, if the trait is quantitative. The whole column decides, genotyped or not.
fn measurements(field: &Field, options: &TraitOptions) -> Result<Option<Vec<Option<f64>>>, String> {
    let missing = &options.missing_values;
    let is_told = options.trait_type == Some(TraitType::Quantitative);
    if is_told && options.case.is_some() {
        return Err("a quantitative trait has no cases; leave out --case or --trait-type".to_owned());
    } else if options.trait_type == Some(TraitType::Binary) || options.case.is_some() {
        return Ok(None);
    } else if let Some(mut values) = stored_measurements(&field.values) {
        let coded = values.iter_mut().zip(&field.values).filter(|(_, cell)| missing.includes(cell));
        coded.for_each(|(value, _)| *value = None);
        return Ok(Some(values));
    }
    let levels = levels(field, missing);
    let words: Vec<&str> = levels.iter().map(CompactString::as_str).filter(|l| parse_number(l).is_none()).collect();
    if !is_told && levels.len() - words.len() <= FEW_VALUES {
        return Ok(None);
    } else if !words.is_empty() {
        return Err(numbers_and_words(&field.name, &words));
    }
    let values = missing.numbers(&field.name, &field.values)?;
    missing.check_codes(&field.name, &values)?;
    Ok(Some(values))
}

/// A value in one spelling, so that `1.0` is `1` and `Case` is `case`; `None` if it is unknown.
fn level(value: &str, missing: &MissingValues) -> Option<CompactString> {
    match parse_number(value) {
        _ if missing.includes(value) => None,
        Some(-9.0) => None,
        Some(number) if number.fract() == 0.0 => Some((number as i64).to_compact_string()),
        Some(number) => Some(number.to_compact_string()),
        None if value.eq_ignore_ascii_case("unknown") => None,
        None => Some(value.to_lowercase().into()),
    }
}

fn levels(field: &Field, missing: &MissingValues) -> BTreeSet<CompactString> {
    field.values.iter().filter_map(|value| level(value, missing)).collect()
}

/// The levels of controls and of cases. They are chosen from the whole column, genotyped or not.
fn coding(field: &Field, plink: bool, options: &TraitOptions) -> Result<[CompactString; 2], String> {
    let levels = levels(field, &options.missing_values);
    let mut levels: Vec<&str> = levels.iter().map(CompactString::as_str).collect();
    let is_told = options.trait_type == Some(TraitType::Binary);
    let is_negative = |level: &str| parse_number(level).is_some_and(|number| number < 0.0);
    if is_told && levels.iter().filter(|level| !is_negative(level)).count() >= 2 {
        levels.retain(|level| !is_negative(level));
    }
    let name = quote(&field.name);
    let has = format!("column {name} has the values {}", some_of(&levels));
    let case = options.case.as_deref().map(|case| level(case, &MissingValues::default()).unwrap_or(case.into()));
    let is_pair = |control, case| CONTROL_WORDS.contains(control) && CASE_WORDS.contains(case);
    let are_numbers = levels.iter().all(|level| parse_number(level).is_some());
    let pair = match (&levels[..], case.as_deref()) {
        ([], _) | (["0"], _) if plink || levels.is_empty() => {
            Err(format!("the trait in column {name} is unknown for every sample; give a table of it with --pheno"))
        }
        ([only], _) => {
            Err(format!("column {name} has the one value {}; both cases and controls are needed", quote(only)))
        }
        (["0", "1", "2"], Some("2")) => Ok(["1", "2"]),
        (["0", "1", "2"], Some("1")) if plink => Ok(["2", "1"]),
        (["0", "1", "2"], None) if plink => Ok(["1", "2"]),
        (["0", "1", "2"], _) => Err(format!(
            "column {name} has the three values 0, 1 and 2; code it 0/1 or 1/2, give --case 2 if 0 means unknown, \
             as in PLINK, or give --trait-type quantitative if they are amounts"
        )),
        ([_, _, _, ..], None) if are_numbers && !is_told => Err(format!(
            "{has}; give --trait-type quantitative if they are measurements, \
             or --trait-type binary if the negative ones, and those of --missing-value, mean unknown"
        )),
        (&[a, b], Some(case)) if case == a => Ok([b, a]),
        (&[a, b], Some(case)) if case == b => Ok([a, b]),
        ([_, _], Some(case)) => Err(format!("--case is {}, but {has}", quote(case))),
        (["0", "1"], None) if plink => Err("the trait is 0 or 1, which PLINK reads as unknown or control, \
                                            leaving no cases; give --case 1 if 1 is a case"
            .to_owned()),
        (&[a @ "0", b @ "1"] | &[a @ "1", b @ "2"], None) => Ok([a, b]),
        ([a, b], None) if is_pair(a, b) => Ok([*a, *b]),
        ([a, b], None) if is_pair(b, a) => Ok([*b, *a]),
        ([_, _], None) => Err(format!("{has}; say which is a case with --case")),
        _ => Err(format!("{has}; cases and controls need two, so name those that mean unknown with --missing-value")),
    };
    Ok(pair?.map(CompactString::from))
}
