//! The samples of a file, with the other columns that it has for them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::{HashMap, HashMapExt};
use genotypes::{CompactString, MOST_SAMPLES, Sample, Sex};

use crate::{
    Result,
    error::{fail, quote},
    matching::{label, match_samples},
    names::{self, is_among},
    text::{find_name, is_missing, parse_number},
};

pub const FAM_COLUMNS: [&str; 6] = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"];

/// For a reader to call before it makes room for samples.
pub fn check_sample_count(path: &Path, count: usize) -> Result<()> {
    if count > MOST_SAMPLES {
        fail!(path, "the cohort has more than {MOST_SAMPLES} samples, which is the limit; export a part of it");
    }
    Ok(())
}

/// A column with a value per sample.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub name: CompactString,
    pub values: Vec<CompactString>,
}

impl Field {
    /// Whether it names a parent or gives the sex.
    pub fn is_of_pedigree(&self) -> bool {
        names::is_among(&self.name, names::PEDIGREE) || names::is_among(&self.name, names::SEXES)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Roster {
    /// The file that names the samples.
    pub path: PathBuf,
    /// Shared, since the files of each chromosome mostly have the same.
    pub samples: Arc<Vec<Sample>>,
    /// Every column but the IDs: the trait may be among them.
    pub fields: Vec<Field>,
    /// Whether a trait of 0 is unknown, as in PLINK's own files.
    pub plink_coding: bool,
    /// Lines for the summary.
    pub notes: Vec<String>,
}

impl Roster {
    /// Takes the sexes from `fields`, and fails if there is no sample or one is listed twice.
    pub fn new(path: &Path, mut samples: Vec<Sample>, fields: Vec<Field>) -> Result<Self> {
        if samples.is_empty() {
            fail!(path, "the file has no samples; check the export");
        }
        let mut seen = HashMap::with_capacity(samples.len());
        for (row, sample) in samples.iter().enumerate().filter(|(_, sample)| sample.id.is_some()) {
            if let Some(earlier) = seen.insert((&sample.family, &sample.id), row) {
                let (name, first, second) = (quote(label(sample)), earlier + 1, row + 1);
                fail!(path, "sample {name} is listed twice, as samples {first} and {second}; remove or rename one");
            }
        }
        if let Some(sexes) = fields.iter().find(|field| is_among(&field.name, names::SEXES)) {
            samples.iter_mut().zip(read_sexes(&sexes.values)).for_each(|(sample, sex)| sample.sex = sex);
        }
        Ok(Self { path: path.to_owned(), samples: samples.into(), fields, ..Self::default() })
    }

    /// Samples of which only an ID is known.
    pub fn of_ids(path: &Path, ids: impl IntoIterator<Item = impl Into<CompactString>>) -> Result<Self> {
        Self::new(path, ids.into_iter().map(|id| Sample { id: Some(id.into()), ..Sample::default() }).collect(), vec![])
    }

    /// Takes the IDs out of a table's columns, where it has any: from `id_column` if it has that, or else by name.
    pub fn of_columns(path: &Path, rows: usize, mut fields: Vec<Field>, id_column: Option<&str>) -> Result<Self> {
        let mut take = |names: &[&str]| {
            find_name(fields.iter().map(|field| &field.name), names).map(|at| fields.remove(at).values)
        };
        let ids = take(&[&Vec::from_iter(id_column), names::IDS].concat());
        let (families, ids) = match (take(names::FAMILIES), ids) {
            (only, None) => (None, only),
            both => both,
        };
        if let Some(row) = ids.iter().flatten().position(|id| id.is_empty()) {
            fail!(path, "sample {} has no ID; fill it in or remove the row", row + 1);
        }
        let at = |values: &Option<Vec<CompactString>>, row: usize| values.as_ref().map(|values| values[row].clone());
        let samples = (0..rows).map(|row| Sample { family: at(&families, row), id: at(&ids, row), sex: None });
        Self::new(path, samples.collect(), fields)
    }

    /// The samples of one of PLINK's own files, where 0 is an unknown sex or trait.
    pub fn of_plink(path: &Path, rows: usize, mut fields: Vec<Field>) -> Result<Self> {
        let sexes = fields.iter_mut().filter(|field| is_among(&field.name, names::SEXES));
        sexes.flat_map(|field| &mut field.values).filter(|sex| *sex == "0").for_each(CompactString::clear);
        Ok(Self { plink_coding: true, ..Self::of_columns(path, rows, fields, None)? })
    }

    /// A sample as messages name it.
    pub fn describe(&self, sample: usize) -> String {
        match &self.samples[sample] {
            Sample { id: None, .. } => format!("sample {}", sample + 1),
            named => format!("sample {}", quote(label(named))),
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        find_name(self.fields.iter().map(|field| &field.name), &[name]).map(|at| &self.fields[at])
    }

    /// Adds the samples of another file of the cohort, and leaves it only what its reader needs. Returns its row for
    /// each sample, unless it has the same samples in the same order.
    pub fn unite(&mut self, other: &mut Self) -> Result<Option<Vec<Option<usize>>>> {
        if self.samples.is_empty() {
            self.path = other.path.clone();
            self.samples = other.samples.clone();
            self.plink_coding = other.plink_coding;
        }
        if self.samples == other.samples {
            other.samples = self.samples.clone();
            self.absorb(other, &Vec::from_iter((0..self.samples.len()).map(Some)))?;
            return Ok(None);
        }
        let mut rows = match_samples(&self.samples, &other.samples, &other.path).map_err(|mut error| {
            error.message += ", or merge the files first if they hold the same variants of different samples";
            error
        })?;
        let mut is_new = vec![true; other.samples.len()];
        let samples = Arc::make_mut(&mut self.samples);
        for (sample, row) in samples.iter_mut().zip(&rows).filter_map(|(sample, row)| Some((sample, (*row)?))) {
            sample.sex = sample.sex.or(other.samples[row].sex);
            is_new[row] = false;
        }
        for row in (0..is_new.len()).filter(|&row| is_new[row]) {
            samples.push(other.samples[row].clone());
            rows.push(Some(row));
        }
        self.absorb(other, &rows)?;
        Ok(Some(rows).filter(|rows| !rows.iter().copied().eq((0..rows.len()).map(Some))))
    }

    /// Takes the fields and notes of another file. `rows` gives its row for each sample.
    fn absorb(&mut self, other: &mut Self, rows: &[Option<usize>]) -> Result<()> {
        let pairs = || rows.iter().enumerate().filter_map(|(sample, row)| Some((sample, (*row)?)));
        let new = other.fields.iter().filter(|field| self.field(&field.name).is_none());
        let new: Vec<Field> = new.map(|field| Field { name: field.name.clone(), values: Vec::new() }).collect();
        self.fields.extend(new);
        let plink_coding = self.plink_coding || other.plink_coding;
        let unknown = |value: &str| is_missing(value) || value == "-9" || (plink_coding && value == "0");
        for mine in &mut self.fields {
            mine.values.resize(rows.len(), CompactString::default());
            let Some(theirs) = other.field(&mine.name) else { continue };
            for (sample, row) in pairs() {
                let (value, new) = (&mut mine.values[sample], &theirs.values[row]);
                if value.is_empty() || (unknown(value) && !unknown(new)) {
                    *value = new.clone();
                } else if value != new && !unknown(new) && is_among(&mine.name, names::TRAITS) {
                    let (name, first) = (quote(label(&self.samples[sample])), self.path.display());
                    fail!(&other.path, "sample {name} has trait {new} here and {value} in {first}; make them agree");
                }
            }
        }
        other.fields = Vec::new();
        other.notes.retain(|note| !self.notes.contains(note));
        self.notes.append(&mut other.notes);
        Ok(())
    }
}

/// Words, or PLINK's 1 for male and 2 for female. A column of 0 and 1 does not say which is which.
fn read_sexes(values: &[CompactString]) -> impl Iterator<Item = Option<Sex>> {
    let has = |code| values.iter().any(|value| parse_number(value) == Some(code));
    let plink_codes = has(2.0) || !has(0.0);
    values.iter().map(move |value| match (value.to_ascii_lowercase().as_str(), parse_number(value)) {
        ("m" | "male" | "males" | "man" | "men", _) => Some(Sex::Male),
        ("f" | "female" | "females" | "woman" | "women", _) => Some(Sex::Female),
        (_, Some(1.0)) if plink_codes => Some(Sex::Male),
        (_, Some(2.0)) => Some(Sex::Female),
        _ => None,
    })
}
