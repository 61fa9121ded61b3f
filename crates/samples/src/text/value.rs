//! What the text of a cell or a column name means.

use genotypes::CompactString;

/// Whether a cell says "no value", as R, pandas, PLINK, databases and spreadsheets write that.
pub fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 12] = ["", ".", "?", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "missing"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A finite number, with a decimal point or a decimal comma.
pub fn parse_number(cell: &str) -> Option<f64> {
    let respelled = || cell.replacen(',', ".", 1).replacen('\u{2212}', "-", 1).parse();
    cell.parse().or_else(|_| respelled()).ok().filter(|number: &f64| number.is_finite())
}

/// A column name in lower case with only its letters and digits, so that `Sample ID` and `#sample_id` are one.
pub fn plain_name(name: &str) -> CompactString {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The first of `columns` that has one of `names`, exactly or else as a [`plain_name`]. Earlier names win.
pub fn find_name<'a>(columns: impl IntoIterator<Item = &'a CompactString> + Clone, names: &[&str]) -> Option<usize> {
    let plain: Vec<CompactString> = columns.clone().into_iter().map(|column| plain_name(column)).collect();
    names.iter().find_map(|&name| {
        let exact = columns.clone().into_iter().position(|column| column == name);
        let name = plain_name(name);
        exact.or_else(|| plain.iter().position(|column| *column == name))
    })
}

pub fn compact(bytes: &[u8]) -> CompactString {
    CompactString::from_utf8(bytes).unwrap_or_else(|_| CompactString::from_utf8_lossy(bytes))
}

/// The lines of `text`, without their ends.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', text).or((!text.is_empty()).then_some(text.len()))?;
        let (line, rest) = text.split_at(end);
        text = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
        Some(line)
    })
}

/// The fields of a line that any run of spaces and tabs separates.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
