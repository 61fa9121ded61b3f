//! A variant's chromosome, position, alleles and INFO score, with every format's spelling of "unknown" made `None`.

use genotypes::CompactString;
use samples::{
    error::quote,
    text::{compact, is_missing, parse_number},
};

/// A chromosome or an allele.
pub fn name(text: &[u8]) -> Option<CompactString> {
    (!matches!(text, b"" | b"." | b"0")).then(|| compact(text))
}

pub fn known_position(position: i64) -> Option<i64> {
    (position > 0).then_some(position)
}

/// `None` if the text is no position at all. R writes round ones as `1e+05`, and `1,000` is not 1.
pub fn position(text: &[u8]) -> Option<Option<i64>> {
    let text = str::from_utf8(text).ok()?;
    let is_grouped = text.ends_with(",000") || text.ends_with(".000");
    let rounded =
        || parse_number(text).filter(|number| number.fract() == 0.0 && !is_grouped).map(|number| number as i64);
    text.parse().ok().or_else(rounded).map(known_position).or_else(|| is_missing(text).then_some(None))
}

pub fn not_a_position(text: &[u8]) -> String {
    format!("the position {} is not a plain whole number; correct it", quote(text))
}

/// The keys under which IMPUTE, Minimac and Beagle give the quality of an imputed variant.
pub const INFO_KEYS: [&str; 3] = ["INFO", "R2", "DR2"];

pub fn info(score: f32) -> Option<f32> {
    score.is_finite().then(|| score.clamp(0.0, 1.0))
}

/// The score in a column such as `AF=0.1;R2=0.9`. Of several ALT alleles, the first's.
pub fn info_among(pairs: &[u8]) -> Option<f32> {
    let mut pairs = str::from_utf8(pairs).ok()?.split(';').filter_map(|pair| pair.split_once('='));
    info(pairs.find(|(key, _)| INFO_KEYS.contains(key))?.1.split(',').next()?.parse().ok()?)
}
