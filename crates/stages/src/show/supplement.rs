//! Columns as a paper's supplement wants them, derived from those that a table stores.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, Float64Array, ListArray, StringArray, UInt32Array, cast::AsArray, types::Float64Type,
};
use model::Cells;
use report::{Interval, words::p_value};
use tables::Table;

use crate::{
    Result,
    report::columns::{effects, member_suffixes},
};

const ENDS: [&str; 2] = ["low", "high"];

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "For a supplement")]
#[group(id = "supplement", conflicts_with = "metadata")]
pub struct Supplement {
    /// Give p-values as they are, in place of their −log10
    #[arg(long)]
    pub plain_p: bool,
    /// Add the 95% interval of each effect and cell
    #[arg(long)]
    pub intervals: bool,
    /// Add the frequency of each member's counted allele
    #[arg(long)]
    pub frequencies: bool,
    /// Give each cell a column, in place of the lists
    #[arg(long)]
    pub cells: bool,
}

/// A column to show.
#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub values: ArrayRef,
    /// The stored column that it is, or that it goes with.
    pub source: String,
    /// Whether an option has asked to see it.
    pub is_asked: bool,
}

impl Column {
    fn beside(&self, name: String, values: impl Array + 'static) -> Self {
        Self { name, values: Arc::new(values), source: self.source.clone(), is_asked: true }
    }
}

impl Supplement {
    /// Whether it derives columns from others than themselves.
    pub(super) fn needs_results(&self) -> bool {
        self.intervals || self.frequencies || self.cells
    }

    /// The table's columns, with those derived from each after it. `is_rounded` shortens the plain p-values.
    pub(super) fn columns(&self, table: &Table, is_rounded: bool) -> Result<Vec<Column>> {
        let stored = table.rows.schema_ref().fields().iter().zip(table.rows.columns());
        let mut columns = Vec::from_iter(stored.map(|(field, values)| Column {
            name: field.name().clone(),
            values: values.clone(),
            source: field.name().clone(),
            is_asked: false,
        }));
        if self.needs_results() {
            let order = member_suffixes(table).len();
            let advice = "has no cells; --intervals, --frequencies and --cells need a table from test";
            let cells = tables::read_cells(table, order)?.ok_or_else(|| table.error(advice))?;
            if self.frequencies {
                add_frequencies(&mut columns, &cells, order);
            }
            if self.intervals {
                add_intervals(&mut columns, table, &cells)?;
            }
            if self.cells {
                columns = columns.into_iter().flat_map(|column| split(column, order)).collect();
            }
        }
        for column in columns.iter_mut().filter(|_| self.plain_p) {
            if column.name.contains("neglog10") && column.values.data_type().is_floating() {
                let spell = if is_rounded { p_value } else { exact_p };
                column.values =
                    Arc::new(StringArray::from_iter(table.floats(&column.name)?.iter().map(|level| level.map(spell))));
                column.name = column.name.replace("neglog10", "");
            }
        }
        Ok(columns)
    }
}

/// Puts what `derive` gives after the column of this name, if there is one.
fn add_after<const N: usize>(columns: &mut Vec<Column>, name: &str, derive: impl FnOnce(&mut Column) -> [Column; N]) {
    if let Some(at) = columns.iter().position(|column| column.name == name) {
        let derived = derive(&mut columns[at]);
        columns.splice(at + 1..at + 1, derived);
    }
}

fn add_frequencies(columns: &mut Vec<Column>, cells: &[Cells], order: usize) {
    for member in 0..order {
        let frequencies = cells.iter().map(|cells| (cells.samples() > 0).then(|| cells.frequency(member)));
        add_after(columns, &format!("allele_{}", member + 1), |allele| {
            allele.is_asked = true;
            [allele.beside(format!("frequency_{}", member + 1), Float64Array::from_iter(frequencies))]
        });
    }
}

fn add_intervals(columns: &mut Vec<Column>, table: &Table, cells: &[Cells]) -> Result<()> {
    let end = |side: usize| move |interval: &Option<Interval>| Some(interval.as_ref()?.ends?[side]);
    for effect in effects(table)? {
        add_after(columns, &effect.column, |value| {
            value.is_asked = true;
            [0, 1].map(|side| {
                let ends = Float64Array::from_iter(effect.intervals.iter().map(end(side)));
                value.beside(format!("{}_{}", value.name, ENDS[side]), ends)
            })
        });
    }
    let intervals = Vec::from_iter(cells.iter().map(Interval::of_cells));
    for name in ["cell_or", "cell_mean"] {
        add_after(columns, name, |value| {
            [0, 1].map(|side| {
                let rows = intervals.iter().map(|cells| Some(cells.iter().map(end(side))));
                let ends = ListArray::from_iter_primitive::<Float64Type, _, _>(rows);
                Column { is_asked: false, ..value.beside(format!("{name}_{}", ENDS[side]), ends) }
            })
        });
    }
    Ok(())
}

/// A list of cells as a column for each, named by its members' copies: `cases_0_2`. Any other column stays.
fn split(column: Column, order: usize) -> Vec<Column> {
    let is_of_cells = ["cases", "controls"].contains(&column.name.as_str()) || column.name.starts_with("cell_");
    let Some(lists) = column.values.as_list_opt::<i32>().filter(|_| is_of_cells) else { return vec![column] };
    let cell = |cell: usize| {
        let copies = (0..order).rev().map(|place| format!("_{}", cell / stats::cell_count(place) % 3));
        let places = lists.offsets().windows(2).map(|ends| (ends[0] as u32..ends[1] as u32).nth(cell));
        let values = arrow_select::take::take(lists.values(), &UInt32Array::from_iter(places), None);
        column.beside(column.name.clone() + &String::from_iter(copies), values.expect("the places are in the lists"))
    };
    (0..stats::cell_count(order)).map(cell).collect()
}

/// As text, since it may be far too small for a float.
fn exact_p(neglog10p: f64) -> String {
    let exponent = neglog10p.ceil();
    format!("{:.12}e{}", 10f64.powf(exponent - neglog10p), 0.0 - exponent)
}
