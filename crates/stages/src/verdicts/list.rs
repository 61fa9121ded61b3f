//! Reads a list of combinations from elsewhere: another cohort's results, or IDs in a text file.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use arrow_array::Array;
use foldhash::{HashMap, HashSet};
use genotypes::{CompactString, Variant};
use model::Effect;
use samples::text::{TextTable, is_missing, parse_number};
use stats::{MAX_ORDER, TraitKind, inference::Estimate};
use tables::{Table, read_cells, read_variants};

use super::parts::held_bytes;
use crate::{Error, Result, units::counted};

/// What a header calls the IDs of the members, before their number.
const ID_COLUMNS: [&str; 5] = ["id", "snp", "variant", "rsid", "marker"];

/// The columns of a results table that say what its own cohort gave.
const NUMBERS: [&str; 5] = ["interaction_g", "interaction_f", "additive_or", "additive_beta", "additive_se"];

/// What it takes to test a pair for each line of a text file, which covers reading it. A pipe is left unread.
pub fn most_bytes(path: &Path) -> u64 {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let lines = file.map_or(0, |file| BufReader::new(file).split(b'\n').map_while(io::Result::ok).count() as u64);
    held_bytes(2, lines)
}

pub struct List {
    pub order: usize,
    /// The kind of trait that its effects are of.
    pub kind: TraitKind,
    /// Whether its effects count a variant without allele names as its file did. The first release's did not.
    pub keeps_coding: bool,
    /// Without repeats.
    pub rows: Vec<Listed>,
}

pub struct Listed {
    pub members: Vec<Variant>,
    /// The interaction's G or F in the list's own cohort.
    pub statistic: Option<f64>,
    pub effect: Effect,
}

impl Listed {
    /// `number` gives the row's value in a column of a results table.
    fn new(members: Vec<Variant>, number: impl Fn(&str) -> Option<f64>) -> Self {
        let value = number("additive_or").map(libm::log).or(number("additive_beta")).filter(|value| value.is_finite());
        let additive = value.zip(number("additive_se").filter(|error| error.is_normal()));
        Self {
            members,
            statistic: number("interaction_g").or(number("interaction_f")),
            effect: Effect {
                cells: None,
                additive: additive.map(|(value, standard_error)| Estimate { value, standard_error }),
            },
        }
    }
}

impl List {
    /// The rows of a table with the columns `id_1`, `id_2`, …
    pub fn of_table(table: &Table) -> Result<Self> {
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
        let numbers: HashMap<_, _> =
            NUMBERS.iter().filter_map(|&name| Some((name, table.floats(name).ok()?))).collect();
        let cells = read_cells(table, order)?;
        let rows = (0..table.len()).map(|row| {
            let number =
                |name: &str| numbers.get(name).filter(|column| column.is_valid(row)).map(|column| column.value(row));
            let mut listed = Listed::new(columns.iter().map(|column| column[row].clone()).collect(), number);
            listed.effect.cells = cells.as_ref().map(|cells| cells[row].clone());
            listed
        });
        let testing = table.metadata.as_ref().and_then(|metadata| metadata.findings.test.as_ref());
        let keeps_coding = testing.is_none_or(|testing| testing.keeps_coding);
        Ok(Self { keeps_coding, ..Self::distinct(order, table.has("additive_beta"), rows) })
    }

    /// A line for each combination. Under a header that names the columns of IDs, it may have other columns too.
    pub fn of_text(path: &Path) -> Result<Self> {
        let table = TextTable::read(path)?;
        let Some(first) = table.rows.first() else { return Ok(Self::distinct(2, false, [])) };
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
        let rows = table.rows[usize::from(headed.is_some())..].iter().map(|row| {
            let ids: HashSet<_> = columns.iter().map(|&at| &row.cells[at]).filter(|id| !id.is_empty()).collect();
            if ids.len() < order {
                return Err(Error::from(table.error(row, format!("every line needs {order} different IDs"))));
            }
            let cell = |name: &str| Some(row.cells[first.find(&[name])?].as_str()).filter(|cell| !is_missing(cell));
            let is_garbled = |name: &&&str| cell(name).is_some_and(|cell| parse_number(cell).is_none());
            if let Some(name) = NUMBERS.iter().find(is_garbled) {
                return Err(table.error(row, format!("{name} is no number; write one, or leave it empty")).into());
            }
            let member = |(&at, number): (&usize, usize)| {
                let mut variant = named(&row.cells[at]);
                let alleles = ["allele", "other_allele"].map(|name| cell(&format!("{name}_{number}")));
                if let [Some(allele), Some(other)] = alleles {
                    (variant.allele, variant.other_allele) = (Some(allele.into()), Some(other.into()));
                }
                variant
            };
            Ok(Listed::new(columns.iter().zip(1..).map(member).collect(), |name| parse_number(cell(name)?)))
        });
        Ok(Self::distinct(order, first.find(&["additive_beta"]).is_some(), rows.collect::<Result<Vec<_>>>()?))
    }

    fn distinct(order: usize, is_quantitative: bool, rows: impl IntoIterator<Item = Listed>) -> Self {
        let kind = if is_quantitative { TraitKind::Quantitative } else { TraitKind::CaseControl };
        let mut seen = HashSet::default();
        let is_new = |row: &Listed| {
            let mut ids: Vec<CompactString> = row.members.iter().map(|member| member.id.clone()).collect();
            ids.sort_unstable();
            seen.insert(ids)
        };
        Self { order, kind, keeps_coding: true, rows: rows.into_iter().filter(is_new).collect() }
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
