//! The stages that give one table, and pipelines.

use std::path::PathBuf;

use pyo3::prelude::*;
use stages::{Genotypes, Lent, Resources, Summary, verdicts};
use tables::Variants;

use crate::{
    keywords::{self, Keywords},
    lend, raise,
    table::Table,
    work,
};

/// One call of a function: its keywords, and the data that they name.
#[pyclass(frozen, module = "epistream._native")]
pub struct Call {
    keywords: Keywords,
    pub lent: Lent,
}

#[pymethods]
impl Call {
    #[new]
    fn new(keywords: Keywords, data: Vec<(PathBuf, Bound<'_, PyAny>)>) -> PyResult<Self> {
        let mut lent = Lent::default();
        data.into_iter().try_for_each(|(name, data)| lend::add(&mut lent, name, &data))?;
        Ok(Self { keywords, lent })
    }
}

impl Call {
    pub fn options<T: clap::Args>(&self, name: &'static str) -> PyResult<(T, Resources)> {
        keywords::parse(name, &self.keywords).map_err(raise)
    }
}

/// A summary crosses to Python as JSON.
pub fn json(summary: &Summary) -> String {
    serde_json::to_string(summary).expect("a summary is plain data")
}

#[pyfunction]
pub fn filter(call: &Call, display: &Bound<'_, PyAny>) -> PyResult<(Table, String)> {
    let (mut options, resources) = call.options::<stages::filter::Options>("filter")?;
    options.input.lent = call.lent.clone();
    work::provide(display, resources, move |context| {
        let genotypes = Genotypes::open(&options.input, &options.out, context)?;
        let mut batches = vec![Variants::batch(genotypes.kind(), &[], &[])];
        let metadata = stages::filter::sift(&genotypes, &options.settings, context, |members, assessments| {
            batches.push(Variants::batch(genotypes.kind(), members, assessments));
            Ok(())
        })?;
        let summary = json(&stages::filter::summarise(&metadata));
        let table = tables::Table::of_batches(&batches[0].schema(), &batches, metadata);
        Ok((Table::new(table, &options.paths()), summary))
    })
}

#[pyfunction]
pub fn score(call: &Call, display: &Bound<'_, PyAny>) -> PyResult<(Table, String)> {
    let (mut options, resources) = call.options::<stages::score::Options>("score")?;
    options.input.lent = call.lent.clone();
    work::provide(display, resources, move |context| {
        let (candidates, summary) = stages::score::analyse(options.open(context)?, &options, None, context)?;
        Ok((Table::new(candidates.table(), &options.paths()), json(&summary)))
    })
}

#[pyfunction]
pub fn test(call: &Call, display: &Bound<'_, PyAny>) -> PyResult<(Table, String)> {
    let (mut options, resources) = call.options::<verdicts::Options>("test")?;
    options.input.lent = call.lent.clone();
    work::provide(display, resources, move |context| {
        let (results, summary) = verdicts::analyse(options.open(context)?, &options, None, context)?;
        Ok((Table::new(results, &options.paths()), json(&summary)))
    })
}

#[pyfunction]
pub fn run(call: &Call, display: &Bound<'_, PyAny>) -> PyResult<String> {
    let (options, resources) = call.options::<pipeline::Options>("run")?;
    work::watch(display, move |progress| Ok(json(&pipeline::run(&options, &resources, progress)?)))
}
