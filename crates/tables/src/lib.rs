//! The Parquet files that stages hand to each other: their columns, their metadata, and atomic writes.

mod candidates;
mod columns;
mod findings;
mod fit;
mod metadata;
mod output;
mod pool;
mod reader;
mod reason;
mod results;
mod runs;
mod staging;
mod table;
mod testing;
mod variants;
mod writer;

pub use candidates::Candidates;
pub use columns::Columns;
pub use findings::{TraitFindings, are_findings};
pub use fit::SavedModel;
pub use metadata::{
    Exposure, FORMAT_VERSION, Findings, Fingerprint, Kind, METADATA_KEY, MapDigest, Metadata, Samples, Searched,
};
pub use output::{Output, folder_of, hidden_beside, resolved};
pub use pool::Pool;
pub use reader::{Reader, is_parquet};
pub use reason::Reason;
pub use results::{Results, read_cells};
pub use runs::Runs;
pub use runtime::FileError as Error;
pub use staging::{Staging, remove};
pub use table::{Lists, Table};
pub use testing::{Check, Fit, FittedCovariate, Permutations, Testing};
pub use variants::{Assessment, Variants, missing_rate, read_variants};
pub use writer::{GROUP_ROWS, Writer, part_rows, slices, write};

pub type Result<T, E = Error> = std::result::Result<T, E>;
