//! What the options structs share. Each derives from clap, serde and schemars, so that a flag, a YAML key and a
//! field are one declaration, and its default is written once, for clap.

/// The value of a group of options when none is given. A required one, which has no such value, is set to `-`.
pub fn defaults<T: clap::Args>() -> T {
    let placeholder = |arg: clap::Arg| if arg.is_required_set() { arg.required(false).default_value("-") } else { arg };
    let matches = T::augment_args(clap::Command::new("defaults")).mut_args(placeholder).try_get_matches_from([""]);
    matches.and_then(|matches| T::from_arg_matches(&matches)).expect("the defaults are valid")
}

/// Implements `Default` by [`defaults`].
#[macro_export]
macro_rules! default_from_clap {
    ($($options:ty),+) => {$(
        impl Default for $options {
            fn default() -> Self {
                $crate::options::defaults()
            }
        }
    )+};
}
pub use default_from_clap;

/// A clap value parser for a number above 0.
pub fn positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_normal() && *value > 0.0)
        .ok_or_else(|| "write a number above 0".to_owned())
}

/// A clap value parser for a time in seconds, of up to a few years.
pub fn seconds(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|value| (0.0..=1e8).contains(value)).ok_or_else(|| "write a number of seconds".to_owned())
}

/// A clap value parser for a number from 0 to 1.
pub fn proportion(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or_else(|| "write a number from 0 to 1".to_owned())
}

/// A clap value parser for a significance level: a number above 0, and at most 1.
pub fn level(text: &str) -> Result<f64, String> {
    proportion(text).ok().filter(|&level| level > 0.0).ok_or_else(|| "write a number above 0 and at most 1".to_owned())
}

/// The end of a message about an unknown name: the nearest known one, or else all of them.
pub fn suggestion(unknown: &str, known: &[impl AsRef<str>]) -> String {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&unknown.to_lowercase(), &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) >= 0.75 => format!("; did you mean {nearest}?"),
        Some(nearest) => format!("; the nearest is {nearest}, of {}", known.join(", ")),
        None => String::new(),
    }
}
