//! Covariate tables.

use std::collections::{BTreeSet, HashMap};

use genotypes::Sample;
use unicode_normalization::UnicodeNormalization;

use crate::{
    Named, Result,
    error::{At, fail, quote, some_of},
    join::Joined,
    names::{self, is_among},
    numbers::{MissingValues, numbers_and_words},
    roster::Field,
    text::parse_number,
};

/// Columns of a table, each with a value for every genotyped sample, in the order of the genotypes.
#[derive(Clone, Debug)]
pub struct Covariates {
    pub columns: Vec<Covariate>,
    /// Lines for the summary on the samples that did not match.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Covariate {
    pub name: String,
    pub values: CovariateValues,
}

/// `None` is NA, -9, an empty cell or a sample with no row.
#[derive(Clone, Debug, PartialEq)]
pub enum CovariateValues {
    Numeric(Vec<Option<f64>>),
    /// `codes` index `levels`, which are sorted.
    Categorical {
        levels: Vec<String>,
        codes: Vec<Option<u32>>,
    },
}

impl Covariates {
    /// Reads the columns `names`, or all but the IDs if there are none. A column of words is categorical.
    pub fn read<'a>(
        table: impl Into<Named<'a>>,
        names: &[impl AsRef<str>],
        samples: &[Sample],
        id_column: Option<&str>,
        missing: &MissingValues,
    ) -> Result<Self> {
        let table = table.into();
        let path = table.path;
        let joined = Joined::read(table, samples, id_column)?;
        let all = &joined.table.fields;
        let named = |name: &str| match joined.table.field(name) {
            Some(field) => Ok(field),
            None => fail!(
                path,
                "there is no column {}; the columns are {}",
                quote(name),
                some_of(all.iter().map(|f| &f.name))
            ),
        };
        let mut fields: Vec<&Field> = names.iter().map(|name| named(name.as_ref())).collect::<Result<_>>()?;
        if fields.is_empty() {
            fields.extend(all.iter().filter(|field| !is_among(&field.name, names::PEDIGREE)));
        }
        if fields.is_empty() {
            fail!(path, "the table has no covariate; it needs a column of IDs and at least one more");
        }
        let column = |field: &Field| Covariate::of_cells(&field.name, &joined.values(field), missing).at(path);
        let columns: Vec<Covariate> = fields.into_iter().map(column).collect::<Result<_>>()?;
        let notes = joined.notes(samples).into_iter().chain(columns.iter().filter_map(lone_levels)).collect();
        Ok(Self { columns, notes })
    }
}

/// A level that one sample has is often a slip in typing another.
fn lone_levels(covariate: &Covariate) -> Option<String> {
    let CovariateValues::Categorical { levels, codes } = &covariate.values else { return None };
    let mut counts = vec![0; levels.len()];
    codes.iter().flatten().for_each(|&code| counts[code as usize] += 1);
    let lone = some_of(levels.iter().zip(counts).filter(|&(_, count)| count == 1).map(|(level, _)| level));
    (!lone.is_empty()).then(|| format!("values of {} that only one sample has: {lone}", quote(&covariate.name)))
}

impl Covariate {
    /// Numbers, or categories if there is a word among the cells. The error lacks only the name of a file.
    pub fn of_cells(name: &str, cells: &[&str], missing: &MissingValues) -> Result<Self, String> {
        if cells.iter().all(|cell| parse_number(cell).is_some() || missing.includes(cell)) {
            return Ok(Self { name: name.to_owned(), values: CovariateValues::Numeric(missing.numbers(name, cells)?) });
        }
        let distinct: BTreeSet<&str> = cells.iter().copied().collect();
        let known = distinct.into_iter().filter(|cell| !missing.includes(cell) && parse_number(cell) != Some(-9.0));
        let (numbers, words): (Vec<&str>, Vec<&str>) = known.partition(|cell| parse_number(cell).is_some());
        let starts_as_number =
            |word: &&&str| word.trim_start_matches(['-', '<', '>']).starts_with(|c: char| c.is_ascii_digit());
        let has_many_units = !numbers.is_empty() && words.iter().filter(starts_as_number).count() > 20;
        if numbers.len() > 5.max(words.len()) || has_many_units {
            return Err(numbers_and_words(name, &words));
        }
        let level_of: HashMap<&str, String> = numbers.iter().chain(&words).map(|&cell| (cell, level(cell))).collect();
        let levels = Vec::from_iter(level_of.values().cloned().collect::<BTreeSet<String>>());
        let code = |cell: &&str| Some(levels.binary_search(level_of.get(cell)?).ok()? as u32);
        let codes = cells.iter().map(code).collect();
        Ok(Self { name: name.to_owned(), values: CovariateValues::Categorical { levels, codes } })
    }
}

/// Letter case, Unicode forms, doubled spaces and a full stop do not make another level.
fn level(cell: &str) -> String {
    let composed = String::from_iter(cell.nfkc());
    let words: Vec<&str> = composed.trim_end_matches('.').split_whitespace().collect();
    words.join(" ").to_lowercase()
}
