//! A table with a row per sample, joined to the genotyped samples.

use std::path::Path;

use foldhash::HashSet;
use genotypes::{CompactString, Sample, format_compact};

use crate::{
    Frame, Named, Result,
    columnar::Dataset,
    error::{fail, quote},
    file,
    matching::match_samples,
    names::{self, is_among, is_id_name},
    roster::{FAM_COLUMNS, Field, Roster, check_sample_count},
    text::{TextRow, TextTable, find_name, is_missing, parse_number},
};

pub struct Joined {
    pub table: Roster,
    /// For each genotyped sample, its row in the table.
    pub rows: Vec<Option<usize>>,
}

impl Joined {
    pub fn read(Named { path, frame }: Named, samples: &[Sample], id_column: Option<&str>) -> Result<Self> {
        if let Some(frame) = frame {
            return Self::of_frame(frame, samples, id_column);
        }
        let known: HashSet<&str> = samples.iter().filter_map(|sample| sample.id.as_deref()).collect();
        let table = read(path, id_column, &known, 1, |rows| is_header(&rows[0], &rows[1..], &known))?;
        Ok(Self { rows: match_samples(samples, &table.samples, path)?, table })
    }

    /// Unlike a file, a frame without IDs is matched by row order even to samples that have them.
    fn of_frame(frame: &Frame, samples: &[Sample], id_column: Option<&str>) -> Result<Self> {
        let table = Roster::of_frame(frame, id_column)?;
        let rows = table.samples.len();
        if samples[0].id.is_some() && table.samples[0].id.is_some() {
            return Ok(Self { rows: match_samples(samples, &table.samples, &frame.name)?, table });
        }
        if rows != samples.len() {
            let advice = "give a row for each sample, in the same order, or give both a column of IDs";
            fail!(&frame.name, "it has {rows} rows and the genotypes have {} samples; {advice}", samples.len());
        }
        Ok(Self::in_order(table))
    }

    /// A table whose rows are the samples.
    pub fn in_order(table: Roster) -> Self {
        Self { rows: (0..table.samples.len()).map(Some).collect(), table }
    }

    /// A column's value for each genotyped sample; empty where it has no row.
    pub fn values<'a>(&self, field: &'a Field) -> Vec<&'a str> {
        self.rows.iter().map(|row| row.map_or("", |row| &field.values[row])).collect()
    }

    /// Lines for the summary on the samples that did not match.
    pub fn notes(&self, samples: &[Sample]) -> Vec<String> {
        let path = self.table.path.display();
        let matched = self.rows.iter().flatten().count();
        let no_row = self.rows.len() - matched;
        let no_genotypes = self.table.samples.len() - matched;
        let has_no_ids = samples[0].id.is_none();
        let notes = [
            (no_row > 0).then(|| format!("genotyped samples with no row in {path}: {no_row}")),
            (no_genotypes > 0).then(|| format!("rows of {path} with no genotypes: {no_genotypes}")),
            has_no_ids.then(|| format!("the genotypes have no sample IDs, so {path} is matched by row order")),
        ];
        notes.into_iter().flatten().chain(self.table.notes.iter().cloned()).collect()
    }
}

impl Roster {
    /// The IDs are those of a column that is named so. No other is taken for them.
    pub fn of_frame(frame: &Frame, id_column: Option<&str>) -> Result<Self> {
        let dataset = frame.dataset();
        if dataset.rows() == 0 {
            fail!(&frame.name, "it has no rows; give one for each sample");
        }
        let fields = columnar_fields(&dataset)?;
        let is_float = |name: &str| frame.schema.field_with_name(name).is_ok_and(|of| of.data_type().is_floating());
        let has_fractions = |field: &Field| is_float(&field.name) && field.values.iter().any(|id| id.contains('.'));
        if let Some(field) = fields.iter().find(|field| is_id_name(&field.name) && has_fractions(field)) {
            fail!(&frame.name, "column {} holds measurements, and is named as IDs are; rename it", quote(&field.name));
        }
        Self::of_columns(&frame.name, dataset.rows(), fields, id_column)
    }
}

/// A table or plain list that should name `count` samples. One with a row more has a header.
pub fn read_roster(path: &Path, count: usize) -> Result<Roster> {
    read(path, None, &HashSet::default(), 0, |rows| rows.len() > count || is_id_name(&rows[0].cells[0]))
}

/// `values_needed` columns are not taken for IDs, unless they are named so.
fn read(
    path: &Path,
    id_column: Option<&str>,
    known: &HashSet<&str>,
    values_needed: usize,
    has_header: impl Fn(&[TextRow]) -> bool,
) -> Result<Roster> {
    let (mut fields, is_headless) = match Named::from(path).dataset()? {
        Some(dataset) => (columnar_fields(&dataset)?, false),
        None => text_fields(TextTable::read(path)?, has_header)?,
    };
    let id_names = [&Vec::from_iter(id_column), names::IDS].concat();
    let find_id = |fields: &[Field]| find_name(fields.iter().map(|field| &field.name), &id_names);
    if find_id(&fields).is_none() && fields.len() > values_needed {
        let may_have_families = is_headless && fields.len() >= 2 + values_needed;
        name_ids(&mut fields, may_have_families, known);
    }
    // A row of units or totals has no ID.
    let is_sample = |id: &CompactString| !id.is_empty() && !id.eq_ignore_ascii_case("total");
    let are_samples: Vec<bool> = find_id(&fields).iter().flat_map(|&id| &fields[id].values).map(is_sample).collect();
    for field in &mut fields {
        let mut are_samples = are_samples.iter();
        field.values.retain(|_| are_samples.next() != Some(&false));
    }
    let rows = fields.first().map_or(0, |field| field.values.len());
    let unnamed = are_samples.len().saturating_sub(rows);
    if rows == 0 && unnamed > 0 {
        fail!(path, "the column of sample IDs is empty; fill it in");
    }
    // A column without a name holds the row numbers of R or pandas.
    fields.retain(|field| !field.name.is_empty());
    let note = (unnamed > 0).then(|| format!("rows of {} with no sample ID: {unnamed}", path.display()));
    Ok(Roster { notes: Vec::from_iter(note), ..Roster::of_columns(path, rows, fields, id_column)? })
}

fn columnar_fields(table: &Dataset) -> Result<Vec<Field>> {
    check_sample_count(&table.path, table.rows())?;
    let plain = table.leaves().iter().enumerate().filter(|(_, leaf)| leaf.depth == 0);
    plain.map(|(at, leaf)| Ok(Field { name: leaf.name.clone(), values: table.texts(at, usize::MAX)? })).collect()
}

/// The columns, and whether they had no header.
fn text_fields(table: TextTable, has_header: impl Fn(&[TextRow]) -> bool) -> Result<(Vec<Field>, bool)> {
    let TextTable { path, mut rows } = table;
    let Some(first) = rows.first() else { fail!(&path, "the file is empty; it needs a row for each sample") };
    let is_oxford = first.cells[0].eq_ignore_ascii_case("ID_1") || file::extension(&path) == "sample";
    let is_headless = !has_header(&rows);
    let names = match is_headless {
        true => (1..=first.cells.len()).map(|column| format_compact!("column {column}")).collect(),
        false => rows.remove(0).cells,
    };
    let is_type = |cell: &CompactString| ["0", "D", "C", "P", "B"].contains(&cell.as_str());
    let are_types = |row: &TextRow| row.cells[0] == "0" && row.cells.iter().all(is_type);
    if !is_headless && rows.first().is_some_and(|row| are_types(row) && is_oxford) {
        rows.remove(0);
    }
    let mut column = |at: usize| rows.iter_mut().map(|row| std::mem::take(&mut row.cells[at])).collect();
    Ok((names.into_iter().enumerate().map(|(at, name)| Field { name, values: column(at) }).collect(), is_headless))
}

/// Whether the first row names columns: it starts with a name of IDs, or it is no sample's and is all words
/// that do not recur, or has a usual name or a word above numbers.
fn is_header(first: &TextRow, rest: &[TextRow], known: &HashSet<&str>) -> bool {
    let is_value = |cell: &str| is_missing(cell) || parse_number(cell).is_some();
    let is_word =
        |at: &usize| !is_value(&first.cells[*at]) && rest.iter().all(|row| row.cells[*at] != first.cells[*at]);
    let is_name = |at: usize| {
        let is_usual = is_id_name(&first.cells[at]) || is_among(&first.cells[at], names::TRAITS);
        is_usual || rest.iter().all(|row| is_value(&row.cells[at]))
    };
    let words: Vec<usize> = (0..first.cells.len()).filter(is_word).collect();
    let is_sample = first.cells.iter().take(2).any(|cell| known.contains(cell.as_str()));
    let starts_with_ids = is_id_name(&first.cells[0]) && !known.contains(first.cells[0].as_str());
    starts_with_ids || (!is_sample && (words.len() == first.cells.len() || words.into_iter().any(is_name)))
}

fn distinct(field: &Field) -> HashSet<&str> {
    field.values.iter().map(CompactString::as_str).collect()
}

/// Names the ID columns of a table that does not: the column that matches most samples, or PLINK's first two.
fn name_ids(fields: &mut [Field], may_have_families: bool, known: &HashSet<&str>) {
    let matched: Vec<usize> = fields.iter().map(|field| distinct(field).intersection(known).count()).collect();
    let most = matched.iter().copied().max().unwrap_or(0);
    let is_id = |at: usize| match most {
        0 => 2 * distinct(&fields[at]).len() > fields[at].values.len(),
        _ => matched[at] == most,
    };
    if may_have_families && is_id(1) {
        let is_fam = fields.len() == 6 && distinct(&fields[4]).iter().all(|sex| ["0", "1", "2"].contains(sex));
        let names = &FAM_COLUMNS[..if is_fam { 6 } else { 2 }];
        fields.iter_mut().zip(names).for_each(|(field, &name)| field.name = name.into());
    } else {
        fields[matched.iter().position(|&count| count == most).unwrap_or(0)].name = "IID".into();
    }
}
