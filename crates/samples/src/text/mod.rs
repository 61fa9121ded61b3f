//! Delimited text as people and programs save it.

mod dialect;
pub mod names;
mod table;
mod value;

pub use dialect::Dialect;
pub use table::{TextRow, TextTable};
pub use value::{compact, find_name, is_missing, lines, parse_number, plain_name, words};
