//! The values of `explained_by`, in words.

use model::{GENOTYPING, SCALE, STRUCTURE};

/// What a cause is called.
pub fn noun(cause: &str) -> &str {
    match cause {
        STRUCTURE => "population structure or relatedness",
        SCALE => "the trait's scale",
        GENOTYPING => "faulty genotyping",
        named => named,
    }
}

/// The words before a checked p-value.
pub fn condition(cause: &str) -> String {
    match cause {
        STRUCTURE => "given the genetic background".into(),
        SCALE => "on another scale".into(),
        _ => format!("given {}", noun(cause)),
    }
}
