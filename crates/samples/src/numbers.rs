//! The numbers of a trait or covariate, and the codes among them that stand for no value.

use crate::{
    error::{quote, some_of},
    text::{is_missing, parse_number},
};

/// A column with more different numbers than this is a measurement.
pub const FEW_VALUES: usize = 10;
/// PLINK's code for no value.
const MINUS_NINE: f64 = -9.0;

/// `--missing-value`: what means "no value", beside NA and an empty cell.
#[derive(Clone, Debug, Default)]
pub struct MissingValues {
    numbers: Vec<f64>,
    words: Vec<String>,
    /// Whether the user has said, with `none`, that all other numbers are values.
    is_complete: bool,
}

impl MissingValues {
    pub fn new(codes: &[impl AsRef<str>]) -> Self {
        let codes = || codes.iter().map(|code| code.as_ref().trim());
        let is_none = |code: &str| code.eq_ignore_ascii_case("none");
        Self {
            numbers: codes().filter_map(parse_number).collect(),
            words: codes().filter(|code| !is_none(code)).map(str::to_lowercase).collect(),
            is_complete: codes().any(is_none),
        }
    }

    /// Whether a cell is NA, or one of the codes that the user gave.
    pub(crate) fn includes(&self, cell: &str) -> bool {
        match parse_number(cell) {
            Some(number) => self.numbers.contains(&number),
            None => is_missing(cell) || (!self.words.is_empty() && self.words.contains(&cell.to_lowercase())),
        }
    }

    /// The numbers of a column that holds nothing else. -9 is missing, unless it lies among the values.
    pub(crate) fn numbers(&self, column: &str, cells: &[impl AsRef<str>]) -> Result<Vec<Option<f64>>, String> {
        let cells = || cells.iter().map(AsRef::as_ref);
        check_commas(column, cells().filter(|cell| !self.includes(cell)))?;
        let number = |cell| parse_number(cell).filter(|number| !self.numbers.contains(number));
        let mut numbers: Vec<Option<f64>> = cells().map(number).collect();
        let is_near = |number: &&f64| (-18.0..=-7.0).contains(*number) && **number != MINUS_NINE;
        match numbers.iter().flatten().find(is_near) {
            None => numbers.iter_mut().for_each(|number| *number = number.filter(|&number| number != MINUS_NINE)),
            Some(near) if numbers.contains(&Some(MINUS_NINE)) && !self.is_complete => {
                return Err(format!(
                    "column {} has -9 among values such as {near}; give --missing-value -9 if it means missing, \
                     as in PLINK, or --missing-value none if it is a value",
                    quote(column)
                ));
            }
            Some(_) => {}
        }
        Ok(numbers)
    }

    /// Fails if the values at either end of a column look like codes, and lie far from all others.
    pub(crate) fn check_codes(&self, column: &str, numbers: &[Option<f64>]) -> Result<(), String> {
        let mut sorted: Vec<f64> = numbers.iter().flatten().copied().collect();
        sorted.sort_by(f64::total_cmp);
        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        // Surveys have up to a few codes side by side, such as -1 and -3, or 997 to 999.
        let counts = (1..runs.len().saturating_sub(1).min(5)).rev();
        let mut ends = counts.flat_map(|count| {
            let (rest, highest) = runs.split_at(runs.len() - count);
            [runs.split_at(count), (highest, rest)]
        });
        let suspect = ends.find(|(end, rest)| end.iter().all(|run| is_code(run, rest)));
        let Some((codes, _)) = suspect.filter(|_| !self.is_complete) else { return Ok(()) };
        let codes = codes.iter().map(|run| run[0].to_string()).collect::<Vec<_>>().join(",");
        Err(format!(
            "column {} has {codes}, far from all its other values; give --missing-value {codes} if that means \
             missing, or --missing-value none if it is a value",
            quote(column)
        ))
    }
}

/// `run` is every copy of one value, and `rest` has the runs of the values that it stands apart from.
fn is_code(run: &[f64], rest: &[&[f64]]) -> bool {
    let value = run[0];
    let least = rest[0][0];
    let most = rest[rest.len() - 1][0];
    let gap_in_ranges = (least - value).max(value - most) / (most - least);
    let is_whole = value.fract() == 0.0;
    let is_only_negative = is_whole && value < 0.0 && least >= 0.0;
    let is_repeated = is_whole && run.len() > 1 && rest.len() > FEW_VALUES;
    let is_spelt_as_code = is_spelt_as_code(value);
    (is_spelt_as_code && is_only_negative)
        || ((is_spelt_as_code || (is_only_negative && rest.len() > FEW_VALUES)) && gap_in_ranges > 0.5)
        || (is_repeated && gap_in_ranges > 2.0)
}

/// Such as 99, -999, 9998, 777 or 999.9.
fn is_spelt_as_code(value: f64) -> bool {
    let text = value.abs().to_string().replace('.', "");
    let [first @ b'7'..=b'9', middle @ .., last] = text.as_bytes() else { return false };
    value.abs() > 10.0
        && middle.iter().all(|digit| digit == first)
        && (last == first || (*first == b'9' && *last > b'5'))
}

/// 1,234 is a thousand in some countries and a little over one in others.
fn check_commas<'a>(column: &str, cells: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let may_group = |cell: &&str| cell.split_once(',').is_some_and(|(a, b)| b.len() == 3 && a.len() < 4 && a != "0");
    let (commas, plain): (Vec<&str>, Vec<&str>) = cells.partition(|cell| cell.contains(','));
    if commas.is_empty() || plain.is_empty() || !commas.iter().all(may_group) {
        return Ok(());
    }
    let (cell, column) = (quote(commas[0]), quote(column));
    Err(format!("{cell} in column {column} could be a decimal or thousands; write it without a comma"))
}

/// What to say of a column of numbers that has some words.
pub(crate) fn numbers_and_words(column: &str, words: &[&str]) -> String {
    format!(
        "column {} holds numbers and also {}; write plain numbers, and NA or a --missing-value where there is none",
        quote(column),
        some_of(words)
    )
}

/// A measurement as epistream's own files spell it: exactly, and with an exponent, so that no code looks like it.
pub fn spell_measurement(value: f64) -> String {
    format!("{value:e}")
}

/// The values of a column that has [`spell_measurement`]'s spelling wherever it is not NA or -9.
pub(crate) fn stored_measurements(cells: &[impl AsRef<str>]) -> Option<Vec<Option<f64>>> {
    let value = |cell: &str| match parse_number(cell) {
        Some(number) if spell_measurement(number) == cell => Some(Some(number)),
        _ => (cell == "-9" || is_missing(cell)).then_some(None),
    };
    let values: Vec<Option<f64>> = cells.iter().map(|cell| value(cell.as_ref())).collect::<Option<_>>()?;
    values.iter().any(Option::is_some).then_some(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on `extra` beside the values 20.5, 21.5, …, 39.5.
    fn check(extra: &[f64], codes: &[&str]) -> Result<(), String> {
        let values = (20..40).map(|whole| f64::from(whole) + 0.5).chain(extra.iter().copied());
        MissingValues::new(codes).check_codes("bmi", &Vec::from_iter(values.map(Some)))
    }

    #[test]
    fn codes_stop_the_run_and_outliers_do_not() {
        let codes: [(&[f64], &str); 6] = [
            (&[-999.0], "-999"),
            (&[99.0], "99"),
            (&[999.9], "999.9"),
            (&[-3.0, -1.0], "-3,-1"),
            (&[997.0, 999.0], "997,999"),
            (&[1000.0, 1000.0], "1000"),
        ];
        for (extra, named) in codes {
            assert!(check(extra, &[]).unwrap_err().contains(&format!("--missing-value {named} if")), "{named}");
            assert_eq!(check(extra, &["None"]), Ok(()));
        }
        for extra in [&[1234.5][..], &[-80.25], &[1000.0], &[60.0, 60.0], &[99.0, 97.5]] {
            assert_eq!(check(extra, &[]), Ok(()), "{extra:?}");
        }
    }

    #[test]
    fn minus_nine_among_the_values_is_asked_about() {
        let numbers = |cells: &[&str], codes: &[&str]| MissingValues::new(codes).numbers("change", cells);
        assert_eq!(numbers(&["-9", "-2"], &[]), Ok(vec![None, Some(-2.0)]));
        assert!(numbers(&["-9", "-10"], &[]).unwrap_err().contains("--missing-value -9"));
        assert_eq!(numbers(&["-9.0", "-10"], &["-9"]), Ok(vec![None, Some(-10.0)]));
        assert_eq!(numbers(&["-9", "-10"], &["none"]), Ok(vec![Some(-9.0), Some(-10.0)]));
    }
}
