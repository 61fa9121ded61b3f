//! Tables in memory, which a caller of the library lends in the place of files.

use std::{path::PathBuf, sync::Arc};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

/// An Arrow table in memory.
#[derive(Clone, Debug)]
pub struct Frame {
    /// What options and messages call it, where a file has its path.
    pub name: PathBuf,
    pub schema: SchemaRef,
    pub batches: Arc<[RecordBatch]>,
}
