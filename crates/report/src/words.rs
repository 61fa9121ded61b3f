//! Numbers and names as people read them, in the report and on a terminal.

/// `1234567` as `1,234,567`.
pub fn grouped(count: impl TryInto<u128>) -> String {
    let digits = count.try_into().unwrap_or_default().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// What a combination of this many variants is called.
pub fn combination_noun(order: usize) -> &'static str {
    match order {
        2 => "pair",
        3 => "triple",
        _ => "combination",
    }
}

/// "a", "a and b", "a, b and c".
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = Vec::from_iter(items);
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// Spreadsheets and Cytoscape would run text that starts like a formula, unless an apostrophe comes first.
pub fn spreadsheet_text(mut text: String) -> String {
    if text.len() > 1 && text.trim_start().starts_with(['=', '+', '-', '@']) {
        text.insert(0, '\'');
    }
    text
}

/// "1 pair", "1,200 pairs".
pub fn counted(number: impl TryInto<u128>, noun: &str) -> String {
    let number = grouped(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// A p-value from its -log10, which may be far past the range of a float.
pub fn p_value(neglog10p: f64) -> String {
    if neglog10p < 3.0 {
        return format!("{:.3}", 10f64.powf(-neglog10p));
    }
    let exponent = neglog10p.ceil();
    match format!("{:.1}", 10f64.powf(exponent - neglog10p)).as_str() {
        "10.0" => format!("1.0e-{}", exponent - 1.0),
        mantissa => format!("{mantissa}e-{exponent}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_values_read_as_usual() {
        assert_eq!(
            [0.0, 1.30103, 3.0, 7.001, 400.30103].map(p_value),
            ["1.000", "0.050", "1.0e-3", "1.0e-7", "5.0e-401"]
        );
    }

    #[test]
    fn counts_are_grouped_and_agree_with_their_noun() {
        assert_eq!(
            [0, 1, 999, 1_234_567].map(|n| counted(n, "pair")),
            ["0 pairs", "1 pair", "999 pairs", "1,234,567 pairs"]
        );
    }
}
