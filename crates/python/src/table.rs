//! A stage's table, for Python to read by Arrow's C interface, to lend to a later stage, or to save.

use std::{ffi::CStr, path::PathBuf};

use arrow_array::{RecordBatchIterator, ffi_stream::FFI_ArrowArrayStream};
use pyo3::{prelude::*, types::PyCapsule};
use stages::{Paths, Resources, show};

use crate::work;

/// The name of a capsule that holds an Arrow stream.
pub const STREAM: &CStr = c"arrow_array_stream";

#[pyclass(frozen, module = "epistream._native")]
pub struct Table {
    pub table: tables::Table,
    /// The files that it was made from, which saving it must not replace.
    inputs: Vec<PathBuf>,
}

impl Table {
    pub fn new(table: tables::Table, paths: &Paths) -> Self {
        Self { table, inputs: paths.reads().to_vec() }
    }
}

#[pymethods]
impl Table {
    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let rows = &self.table.rows;
        let batches = RecordBatchIterator::new([Ok(rows.clone())], rows.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }

    /// The columns that `epistream show` prints.
    fn main_columns(&self) -> Vec<&str> {
        let kind = self.table.metadata.as_ref().map(|metadata| metadata.kind);
        let names = self.table.rows.schema_ref().fields().iter().map(|field| field.name().as_str());
        names.filter(|name| kind.is_none_or(|kind| show::is_main(kind, name))).collect()
    }

    fn save(&self, out: PathBuf, display: &Bound<'_, PyAny>) -> PyResult<()> {
        let table = self.table.clone();
        let paths = Paths::default().reading(&self.inputs).writing_table(&out);
        work::provide(display, Resources::default(), move |_| {
            paths.guard()?;
            Ok(table.write(&out)?)
        })
    }
}
