//! The native half of the Python package. The other half, in `python/epistream`, gives it plain keywords and data.

mod keywords;
mod lend;
mod scan;
mod simulate;
mod stage;
mod table;
mod work;

use pyo3::{create_exception, exceptions::PyValueError, prelude::*};

create_exception!(epistream, Error, PyValueError, "Input or options that cannot be used, with the command's message.");

fn raise(error: stages::Error) -> PyErr {
    Error::new_err(error.to_string())
}

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        Error,
        keywords::describe,
        scan::{Scan, estimate, scan},
        simulate::{save_cohort, simulate},
        stage::{Call, filter, run, score, test},
        table::Table,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The `epistream` command. It takes the process's signals, and never returns.
    #[pyfunction]
    fn main(py: Python<'_>) -> PyResult<()> {
        let arguments: Vec<OsString> = py.import("sys")?.getattr("argv")?.extract()?;
        std::process::exit(epistream::main(arguments).into())
    }

    /// Whether a column of this name is taken for sample IDs.
    #[pyfunction]
    fn is_id_name(name: &str) -> bool {
        samples::names::is_id_name(name)
    }
}
