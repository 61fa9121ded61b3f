//! `.fam` and `.psam` files.

use std::path::Path;

use genotypes::{CompactString, MOST_SAMPLES, format_compact};
use samples::{
    FAM_COLUMNS, Field, Result, Roster,
    error::fail,
    file,
    text::{compact, lines, words},
};

pub fn read(path: &Path) -> Result<Roster> {
    let text = file::text(path, MOST_SAMPLES)?;
    let (mut fields, mut rows) = (Vec::<Field>::new(), 0);
    for (line, number) in lines(&text).zip(1..) {
        let mut cells: Vec<CompactString> = words(line).map(compact).collect();
        let Some(first) = cells.first() else { continue };
        if fields.is_empty() {
            if first == "#FID" || first == "#IID" {
                fields = cells.into_iter().map(|name| Field { name, values: Vec::new() }).collect();
                continue;
            } else if first.starts_with('#') {
                continue;
            } else if cells.len() < 5 {
                fail!(path, "line {number} has {} columns; it needs {}", cells.len(), FAM_COLUMNS.join(", "));
            }
            let name =
                |at: usize| FAM_COLUMNS.get(at).map_or(format_compact!("column {}", at + 1), |&name| name.into());
            fields = (0..cells.len()).map(|at| Field { name: name(at), values: Vec::new() }).collect();
        }
        if cells.len() != fields.len() {
            // IDs may hold spaces where tabs separate the columns.
            cells = line.split(|&byte| byte == b'\t').map(compact).collect();
        }
        if cells.len() != fields.len() {
            let (found, expected) = (words(line).count(), fields.len());
            fail!(path, "line {number} has {found} columns, where the first has {expected}; correct it");
        }
        fields.iter_mut().zip(cells).for_each(|(field, cell)| field.values.push(cell));
        rows += 1;
    }
    Roster::of_plink(path, rows, fields)
}
