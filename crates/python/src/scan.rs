//! A scan in memory, which can be saved as the command's folder.

use std::path::PathBuf;

use pyo3::prelude::*;
use stages::{Genotypes, Lent, Resources, report::Reporter, scan::Options};
use tables::{GROUP_ROWS, Variants};

use crate::{
    stage::{Call, json},
    table::Table,
    work,
};

#[pyclass(frozen, module = "epistream._native")]
pub struct Scan {
    found: stages::scan::Scan,
    variants: tables::Table,
    options: Options,
    resources: Resources,
}

#[pyfunction]
pub fn scan(call: &Call, display: &Bound<'_, PyAny>) -> PyResult<(Scan, String)> {
    let (mut options, resources) = call.options::<Options>("scan")?;
    options.input.lent = call.lent.clone();
    work::provide(display, resources.clone(), move |context| {
        options.analysis.check()?;
        let mut genotypes = Genotypes::open(&options.input, &options.out, context)?;
        // A fault in the genes shows now, and not when the scan is saved.
        Reporter::new(&options.report)?;
        let covariates = genotypes.covariates(&options.analysis.model.covariates)?;
        let mut batches = vec![Variants::batch(genotypes.kind(), &[], &[])];
        let mut keep = |rows| {
            batches.push(rows);
            Ok(())
        };
        let found =
            stages::scan::analyse(&mut genotypes, covariates, &options.analysis, &mut keep, [None; 2], context)?;
        let variants = tables::Table::of_batches(&batches[0].schema(), &batches, found.filtered.clone());
        // The result must not keep the caller's cohort alive.
        options.input.lent = Lent::default();
        let summary = json(&found.summary);
        Ok((Scan { found, variants, options, resources }, summary))
    })
}

/// The command's dry run.
#[pyfunction]
pub fn estimate(call: &Call, display: &Bound<'_, PyAny>) -> PyResult<String> {
    let (mut options, resources) = call.options::<Options>("estimate")?;
    options.input.lent = call.lent.clone();
    let resources = Resources { dry_run: true, ..resources };
    work::provide(display, resources, move |context| Ok(json(&stages::scan::run(&options, context)?)))
}

#[pymethods]
impl Scan {
    /// The variants, the candidates and the results.
    fn tables(&self) -> [Table; 3] {
        let paths = self.options.paths();
        let tables = [self.variants.clone(), self.found.candidates.table(), self.found.results.clone()];
        tables.map(|table| Table::new(table, &paths))
    }

    fn save(this: Py<Self>, out: PathBuf, display: &Bound<'_, PyAny>) -> PyResult<()> {
        work::provide(display, this.get().resources.clone(), move |_| {
            let Self { found, variants, options, .. } = this.get();
            Options { out: out.clone(), ..options.clone() }.paths().guard()?;
            let kind = found.filtered.samples.trait_kind();
            stages::scan::save(&out, kind, &Reporter::new(&options.report)?, |write| {
                tables::slices(variants.rows.clone(), GROUP_ROWS).try_for_each(write)?;
                Ok(found.clone())
            })?;
            Ok(())
        })
    }
}
