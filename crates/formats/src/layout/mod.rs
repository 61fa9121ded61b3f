//! What the columns of a genotype table mean, from their names and first values. Text, Parquet and Arrow share this.

mod choice;
mod genotype_columns;
mod header;
mod variant_columns;
mod wide;

pub use choice::CallColumns;
pub use genotype_columns::PROBED_ROWS;
pub use header::Header;
pub use variant_columns::VariantColumns;
pub use wide::{SampleColumns, SampleRows};
