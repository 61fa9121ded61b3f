//! Parquet and Arrow tables, a column at a time. The `parquet` and `arrow` crates decode every value.

mod dataset;
mod fault;
mod folder;
mod ipc;
mod leaf;
mod parquet;
mod values;

pub use dataset::{BATCH_ROWS, Dataset, Group, TableFile};
pub use folder::{files_in, is_table, tables_among};
pub use leaf::Leaf;
pub use values::{Interner, Lists, Values};
