//! A YAML document as a tree that remembers where each key and value stood, and the text of each scalar as typed.

use std::{fmt, path::Path};

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use stages::{Error, Result, options::suggestion};

/// Where a value came from, in the words that start a message about it.
#[derive(Clone, Debug)]
pub struct Place {
    words: String,
    /// Paths from the command line are relative to the working folder, the others to the pipeline's.
    pub on_command_line: bool,
}

impl Place {
    pub fn command_line(words: String) -> Self {
        Self { words, on_command_line: true }
    }

    pub fn error(&self, message: impl fmt::Display) -> Error {
        let message = format!("{}: {message}", self.words);
        if self.on_command_line { Error::Usage(message) } else { Error::Input(message) }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub place: Place,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    /// Of the key.
    pub place: Place,
    pub node: Node,
}

impl Entry {
    /// The key as an option's name: `max_p` is `max-p`.
    pub fn name(&self) -> String {
        self.key.replace('_', "-")
    }

    pub fn unknown(&self, known: &[impl AsRef<str>]) -> Error {
        self.place.error(format!("unknown key {}{}", self.key, suggestion(&self.key, known)))
    }
}

impl Node {
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read(path).map_err(|error| Error::file(path, format!("cannot be read: {error}")))?;
        let mut source = String::new();
        std::io::Read::read_to_string(&mut encoding_rs_io::DecodeReaderBytes::new(&text[..]), &mut source)
            .map_err(|_| Error::file(path, "is not text; save the pipeline as UTF-8"))?;
        let source = source.trim_start_matches('\u{feff}');
        let place = |line, column| Place {
            words: format!("{}: line {line}, column {column}", path.display()),
            on_command_line: false,
        };
        let raw = serde_saphyr::from_str(source).map_err(|error| Error::file(path, error.without_snippet()))?;
        Ok(Self::new(raw, source, &place))
    }

    /// The value of a `--set`: a YAML list if it is in brackets, else the text as it is.
    pub fn setting(text: &str, place: &Place) -> Result<Self> {
        if text.starts_with('[') {
            let raw = serde_saphyr::from_str(text).map_err(|error| place.error(error.without_snippet()))?;
            return Ok(Self::new(raw, text, &|_, _| place.clone()));
        }
        Ok(Self { place: place.clone(), value: if text.is_empty() { Value::Null } else { Value::Text(text.into()) } })
    }

    fn new(raw: Spanned<Raw>, source: &str, place: &dyn Fn(u64, u64) -> Place) -> Self {
        let entry = |(key, raw): (Spanned<String>, _)| Entry {
            place: place(key.defined.line(), key.defined.column()),
            key: key.value,
            node: Self::new(raw, source, place),
        };
        let value = match raw.value {
            Raw::Null => Value::Null,
            Raw::Text(text) => Value::Text(text),
            Raw::Typed => {
                let span = raw.defined.span();
                let (start, length) = (span.byte_offset().unwrap_or(0) as usize, span.byte_len().unwrap_or(0) as usize);
                Value::Text(source.get(start..start + length).unwrap_or_default().to_owned())
            }
            Raw::List(items) => Value::List(items.into_iter().map(|raw| Self::new(raw, source, place)).collect()),
            Raw::Map(entries) => Value::Map(entries.into_iter().map(entry).collect()),
        };
        Self { place: place(raw.defined.line(), raw.defined.column()), value }
    }

    pub fn into_entries(self, what: &str) -> Result<Vec<Entry>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Map(entries) => Ok(entries),
            _ => Err(self.place.error(format!("{what} must be lines of the form `key: value`"))),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.place.error("a single value is needed here")),
        }
    }

    /// The items of a list; a single value is a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::Null => &[],
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }
}

enum Raw {
    Null,
    Text(String),
    /// A number or a truth value. Its text is taken from the source, so that a trait named `007` or `no` stays so.
    Typed,
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Raw, E> {
        Ok(Raw::Typed)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Raw, E> {
        Ok(Raw::Typed)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Raw, E> {
        Ok(Raw::Typed)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Raw, E> {
        Ok(Raw::Typed)
    }

    fn visit_str<E>(self, text: &str) -> Result<Raw, E> {
        Ok(Raw::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Raw::Map)
    }
}
