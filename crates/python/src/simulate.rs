//! A simulated cohort, as a table with a row per sample.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int8Array, RecordBatch};
use genotypes::{Trait, call_at};
use pyo3::prelude::*;
use stages::{
    Error, Paths,
    simulate::{Options, Planted, draw, plant},
    units,
};

use crate::{
    stage::{Call, json},
    table::Table,
    work,
};

/// What a column takes beside its calls, here and in Polars.
const COLUMN_BYTES: u64 = 1000;

/// The table's first column is the trait. The truth follows it as JSON, and then the summary.
#[pyfunction]
pub fn simulate(call: &Call, display: &Bound<'_, PyAny>) -> PyResult<(Table, String, String)> {
    let (options, resources) = call.options::<Options>("simulate")?;
    work::provide(display, resources, move |context| {
        let Planted { simulation, truth, summary } = plant(&options, context)?;
        let needed = simulation.variants() as u64 * (simulation.samples() as u64 * 9 / 8 + COLUMN_BYTES);
        if needed > context.memory {
            let advice = "raise --memory, or have the command write it to a file";
            return Err(Error::input(format!("the cohort would take {}; {advice}", units::bytes(needed))));
        }
        let mut columns = vec![("trait".to_owned(), trait_column(simulation.classes()))];
        draw(&simulation, context, |block| {
            for (at, variant) in block.variants.iter().enumerate() {
                let calls = (0..block.samples).map(|sample| Some(call_at(block.row(at), sample).copies()? as i8));
                columns.push((variant.id.to_string(), Arc::new(Int8Array::from_iter(calls))));
            }
            Ok(())
        })?;
        let rows = RecordBatch::try_from_iter(columns).expect("each column has a row per sample");
        let table = tables::Table { path: options.out, rows, metadata: None };
        Ok((Table::new(table, &Paths::default()), truth.to_string(), json(&summary)))
    })
}

fn trait_column(known: Trait) -> ArrayRef {
    match known {
        Trait::Classes(classes) => Arc::new(Int8Array::from_iter(classes.into_iter().map(|class| Some(class? as i8)))),
        Trait::Values(values) => Arc::new(Float64Array::from(values)),
    }
}

/// The command, which draws the same cohort again.
#[pyfunction]
pub fn save_cohort(call: &Call, display: &Bound<'_, PyAny>) -> PyResult<()> {
    let (options, resources) = call.options::<Options>("simulate")?;
    work::provide(display, resources, move |context| stages::simulate::run(&options, context).map(drop))
}
