//! Reads a list of combinations from elsewhere: another cohort's results, or IDs in a text file.

use std::path::Path;

use foldhash::HashSet;
use formats::TextTable;
use genotypes::{CompactString, Variant};
use stats::MAX_ORDER;
use tables::{Table, read_variants, results::Verdict};

use crate::{Error, Result, units::counted};

/// What a header calls the IDs of the members, before their number.
const ID_COLUMNS: [&str; 5] = ["id", "snp", "variant", "rsid", "marker"];

pub struct List {
    pub order: usize,
    /// Without repeats.
    pub rows: Vec<Listed>,
}

pub struct Listed {
    pub members: Vec<Variant>,
    /// What the list's own cohort gave.
    pub interaction_g: Option<f64>,
}

impl List {
    /// The rows of a table with the columns `id_1`, `id_2`, …
    pub fn of_table(table: &Table, only_leads: bool) -> Result<Self> {
        let order = (1..).take_while(|member| table.has(&format!("id_{member}"))).count();
        if !(2..=MAX_ORDER).contains(&order) {
            return Err(table
                .error("names no combinations; give a table from score or test, with id_1 and id_2")
                .into());
        }
        let mut columns = Vec::new();
        for suffix in (1..=order).map(|member| format!("_{member}")) {
            columns.push(match table.has(&format!("pos{suffix}")) {
                true => read_variants(table, &suffix)?,
                false => table.texts(&format!("id{suffix}"))?.iter().map(|id| named(id.unwrap_or_default())).collect(),
            });
        }
        let mut chosen = vec![true; table.len()];
        if only_leads {
            let (verdicts, leads) = (table.texts("verdict")?, table.flags("is_lead")?);
            chosen =
                verdicts.iter().zip(&leads).map(|row| row == (Some(Verdict::Interaction.name()), Some(true))).collect();
        }
        let statistics =
            table.floats("interaction_g").map_or(vec![None; table.len()], |column| column.iter().collect());
        let rows = (0..table.len()).filter(|&row| chosen[row]).map(|row| Listed {
            members: columns.iter().map(|column| column[row].clone()).collect(),
            interaction_g: statistics[row],
        });
        Ok(Self::distinct(order, rows))
    }

    /// A line for each combination. Under a header that names the columns of IDs, it may have other columns too.
    pub fn of_text(path: &Path) -> Result<Self> {
        let table = TextTable::read(path)?;
        let Some(first) = table.rows.first() else { return Ok(Self { order: 2, rows: Vec::new() }) };
        let column = |name: &str, member: usize| first.find(&[&format!("{name}_{member}")]);
        // Simulated variants have names like snp1, so a header must name the members from the first on.
        let headed = ID_COLUMNS.iter().map(|name| (1..).map_while(|member| column(name, member)).collect::<Vec<_>>());
        let headed = headed.into_iter().find(|columns| columns.len() >= 2 && !is_data(&table, columns));
        let columns = headed.clone().unwrap_or_else(|| (0..first.cells.len()).collect());
        let order = columns.len();
        if !(2..=MAX_ORDER).contains(&order) {
            let advice = "write the 2 to 5 IDs of one combination on each line, or name their columns id_1, id_2, …";
            return Err(table.error(first, format!("the list has {}; {advice}", counted(order, "column"))).into());
        }
        let statistic = first.find(&["interaction_g"]);
        let rows = table.rows[usize::from(headed.is_some())..].iter().map(|row| {
            let ids: HashSet<_> = columns.iter().map(|&at| &row.cells[at]).filter(|id| !id.is_empty()).collect();
            if ids.len() < order {
                return Err(Error::from(table.error(row, format!("every line needs {order} different IDs"))));
            }
            let members = columns.iter().map(|&at| named(&row.cells[at])).collect();
            Ok(Listed { members, interaction_g: statistic.and_then(|at| row.cells[at].parse().ok()) })
        });
        Ok(Self::distinct(order, rows.collect::<Result<Vec<_>>>()?))
    }

    fn distinct(order: usize, rows: impl IntoIterator<Item = Listed>) -> Self {
        let mut seen = HashSet::default();
        let is_new = |row: &Listed| {
            let mut ids: Vec<CompactString> = row.members.iter().map(|member| member.id.clone()).collect();
            ids.sort_unstable();
            seen.insert(ids)
        };
        Self { order, rows: rows.into_iter().filter(is_new).collect() }
    }
}

/// Whether what looks like a header is `snp1 snp2` in a list of such IDs and nothing else.
fn is_data(table: &TextTable, columns: &[usize]) -> bool {
    let stem = |cell: &str| cell.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let (first, second) = (&table.rows[0].cells, &table.rows[table.rows.len().min(2) - 1].cells);
    first.len() == columns.len() && stem(&first[0]) == stem(&second[0]) && !first[0].starts_with("id_")
}

/// A variant known by its ID, which as `chrom:pos:allele:allele` gives its place too.
fn named(id: &str) -> Variant {
    match id.split([':', '_']).collect::<Vec<_>>()[..] {
        [chrom, pos, first, second] if pos.parse::<u32>().is_ok() => Variant {
            chrom: Some(chrom.into()),
            pos: pos.parse().ok(),
            // The second is the alternative allele, which is the one that is usually counted.
            allele: Some(second.into()),
            other_allele: Some(first.into()),
            info: None,
            id: id.into(),
        },
        _ => Variant::named(id),
    }
}
