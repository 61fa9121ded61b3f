//! What every crate runs on: the instruction set, progress, and errors that name a file.

mod file_error;
mod progress;
pub mod simd;

pub use file_error::FileError;
pub use progress::{Progress, Silent};
