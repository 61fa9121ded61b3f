//! The values of `explained_by`, in words.

/// What a cause is called.
pub fn noun(cause: &str) -> &str {
    match cause {
        "structure" => "population structure or relatedness",
        "scale" => "the trait's scale",
        "genotyping" => "faulty genotyping",
        named => named,
    }
}

/// The words before a checked p-value.
pub fn condition(cause: &str) -> String {
    match cause {
        "structure" => "given the genetic background".into(),
        "scale" => "on another scale".into(),
        _ => format!("given {}", noun(cause)),
    }
}
