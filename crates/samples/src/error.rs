//! Making errors that name a file, and quoting its text in them.

use std::{fmt::Display, path::Path};

pub use runtime::FileError as Error;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Names the file in a library's error.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::new(path, error))
    }
}

/// Returns an error about the file at `$path`.
#[macro_export]
macro_rules! fail {
    ($path:expr, $($message:tt)+) => {
        return Err($crate::Error::new($path, format_args!($($message)+)).into())
    };
}
pub use fail;

/// A file's own text, made short and printable enough for a message.
pub fn quote(text: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(text.as_ref());
    let shown: String = text.chars().take(40).map(|c| if c.is_control() { '?' } else { c }).collect();
    format!("'{shown}{}'", if text.chars().nth(40).is_some() { "…" } else { "" })
}

/// The first few of `items`, for a message.
pub fn some_of(items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(10).map(quote).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
