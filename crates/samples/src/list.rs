//! Lists of samples or variants, as `--keep` and `--extract` take them: an ID on each line, or a column of a table.

use foldhash::HashSet;
use genotypes::{CompactString, MOST_SAMPLES, MOST_VARIANTS, Sample};

use crate::{
    Named, Result,
    columnar::Dataset,
    error::{fail, some_of},
    file,
    matching::match_ids,
    names::{FAMILIES, IDS},
    text::{self, TextTable, find_name},
};

const VARIANT_IDS: &[&str] = &["id", "snp", "rsid", "variant", "variantid", "snpid", "marker", "snps", "variants"];

type Row = Vec<CompactString>;

/// The rows of a list, after its header if it has one with a column of `ids`.
fn read(list: Named, ids: &[&str], most_rows: usize) -> Result<(Option<Row>, Vec<Row>)> {
    if let Some(dataset) = list.dataset()? {
        return read_columnar(&dataset, ids);
    }
    let path = list.path;
    let text = file::text(path, most_rows)?;
    match TextTable::parse(path, &text) {
        // `S` is the name of IDs only to Hail, and in a list is likelier a value.
        Ok(table) if table.rows.first().is_some_and(|row| row.find(ids).is_some_and(|at| row.cells[at] != "S")) => {
            let mut rows = table.rows.into_iter().map(|row| row.cells);
            Ok((rows.next(), rows.collect()))
        }
        Err(error) if text.contains(&0) => Err(error),
        // Without a header, lines may differ in length and none is a title.
        _ => Ok((None, text::lines(&text).map(loose_row).filter(|row| !row.is_empty()).collect())),
    }
}

/// The IDs, and families. Of a table with a column `keep`, as `filter` writes it, only the rows that are kept.
fn read_columnar(table: &Dataset, ids: &[&str]) -> Result<(Option<Row>, Vec<Row>)> {
    let names = table.names();
    let Some(id) = find_name(&names, ids).or((names.len() == 1).then_some(0)) else {
        fail!(&table.path, "there is no column '{}'; the columns are {}", ids[0], some_of(&names))
    };
    let column = |names_of_it| find_name(&names, names_of_it).map(|at| table.texts(at, usize::MAX)).transpose();
    let families = column(FAMILIES)?;
    let keep = column(&["keep"])?;
    let is_kept = |(row, id): &(usize, CompactString)| !id.is_empty() && keep.iter().all(|keep| keep[*row] != "false");
    let kept = table.texts(id, usize::MAX)?.into_iter().enumerate().filter(is_kept);
    let rows = kept.map(|(row, id)| [id].into_iter().chain(families.iter().map(|all| all[row].clone())).collect());
    let header = [ids[0]].into_iter().chain(families.as_ref().map(|_| FAMILIES[0]));
    Ok((Some(header.map(CompactString::from).collect()), rows.collect()))
}

/// The variant IDs: the column named `ID` or `SNP` where there is one, and otherwise every word, as in PLINK.
pub fn listed_variants<'a>(list: impl Into<Named<'a>>) -> Result<Vec<CompactString>> {
    let (header, rows) = read(list.into(), VARIANT_IDS, MOST_VARIANTS as usize)?;
    Ok(match header.and_then(|header| find_name(&header, VARIANT_IDS)) {
        Some(column) => rows.into_iter().map(|mut row| row.swap_remove(column)).filter(|id| !id.is_empty()).collect(),
        None => rows.concat(),
    })
}

/// Whether each of `samples` is listed, by IID or by FID and IID, and how many listed ones are not among them.
pub fn listed_samples<'a>(list: impl Into<Named<'a>>, samples: &[Sample]) -> Result<(Vec<bool>, usize)> {
    let list = list.into();
    let path = list.path;
    if samples.iter().all(|sample| sample.id.is_none()) {
        fail!(path, "the genotypes have no sample IDs to match this list; name their column with --id-column");
    }
    let (header, rows) = read(list, IDS, MOST_SAMPLES)?;
    let read_by = |(family, id): (Option<usize>, usize)| {
        let cells = |row: &Row| match row.get(id) {
            Some(id) => (family.and_then(|at| row.get(at).cloned()), id.clone()),
            None => (None, row[0].clone()),
        };
        let distinct: HashSet<_> = rows.iter().map(cells).collect();
        let listed =
            Vec::from_iter(distinct.into_iter().map(|(family, id)| Sample { family, id: Some(id), sex: None }));
        let found = match_ids(samples, &listed, path)?;
        Ok((Vec::from_iter(found.iter().map(Option::is_some)), listed.len() - found.iter().flatten().count()))
    };
    let readings = match header.and_then(|header| Some((find_name(&header, FAMILIES), find_name(&header, IDS)?))) {
        Some(columns) => vec![columns],
        None => vec![(None, 0), (Some(0), 1)],
    };
    // An ambiguous reading is reported only if no other matches a sample.
    let matched = |outcome: &Result<(Vec<bool>, usize)>| {
        outcome.as_ref().map_or(1, |(listed, _)| 2 * listed.iter().filter(|&&listed| listed).count())
    };
    readings.into_iter().map(read_by).max_by_key(matched).expect("there is a reading")
}

fn loose_row(line: &[u8]) -> Row {
    let line = text::compact(line);
    // A semicolon or comma inside a lone word is part of it, as in the variant ID `rs1;rs2`.
    let whole = line.trim().trim_matches([',', ';']);
    let words = line.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"')).filter(|word| !word.is_empty());
    let mut cells: Row = words.map(CompactString::from).collect();
    if line.starts_with('#') {
        cells.clear();
    } else if cells.len() > 1 && !whole.contains(|c: char| c.is_whitespace() || c == '"') {
        cells.push(whole.into());
    }
    cells
}
