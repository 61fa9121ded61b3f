//! Counts, sizes and durations as people read and write them.

pub use report::words::{combination_noun, counted, grouped};

/// `90 s`, `2.5 h`, `1,267 years`.
pub fn duration(seconds: f64) -> String {
    const DAY: f64 = 86_400.0;
    let units = [(365.25 * DAY, "years"), (DAY, "days"), (3600.0, "h"), (60.0, "min")];
    match units.into_iter().find(|unit| seconds >= 2.0 * unit.0) {
        Some((unit, name)) if seconds >= 100.0 * unit => format!("{} {name}", grouped((seconds / unit) as u128)),
        Some((unit, name)) => format!("{:.1} {name}", seconds / unit),
        None if seconds < 10.0 && seconds.fract() != 0.0 => format!("{seconds:.2} s"),
        None => format!("{seconds:.0} s"),
    }
}

pub fn bytes(bytes: u64) -> String {
    if bytes >= 1 << 30 {
        format!("{:.1} GB", bytes as f64 / f64::from(1 << 30))
    } else {
        format!("{} MB", bytes.div_ceil(1 << 20))
    }
}

/// The text with its control characters spelt out, so that a terminal shows them and does not obey them.
pub fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut shown, character| {
        if character.is_control() {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
        shown
    })
}

/// Reads `512M`, `1.5G` or `4GB`. Units are powers of 1,024, and a bare number is megabytes, as in Slurm and PLINK.
pub fn parse_bytes(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_uppercase().as_str() {
        "K" | "KB" | "KIB" => Some(10),
        "" | "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        "T" | "TB" | "TIB" => Some(40),
        _ => None,
    };
    match (number.trim().parse::<f64>(), shift) {
        (Ok(number), Some(shift)) if number > 0.0 => Ok((number * (1u64 << shift) as f64) as u64),
        _ => Err("write a size such as 800M or 4G".to_owned()),
    }
}

/// Reads `5Mb`, `500 kb` or `20000`.
pub fn parse_bases(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let bases = match unit.to_ascii_lowercase().as_str() {
        "" | "b" | "bp" => Some(1.0),
        "k" | "kb" | "kbp" => Some(1e3),
        "m" | "mb" | "mbp" => Some(1e6),
        "g" | "gb" | "gbp" => Some(1e9),
        _ => None,
    };
    let bases = number.trim().parse::<f64>().ok().zip(bases).map(|(number, bases)| (number * bases).round());
    bases
        .filter(|bases| (0.0..1e18).contains(bases))
        .map(|bases| bases as u64)
        .ok_or_else(|| "write a distance such as 500kb or 5Mb".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_as_people_write_them() {
        assert_eq!([0.5, 90.0, 9000.0, 4e10].map(duration), ["0.50 s", "90 s", "2.5 h", "1,267 years"]);
        assert_eq!(["1G", "1.5 gb", "512"].map(parse_bytes), [Ok(1 << 30), Ok(3 << 29), Ok(1 << 29)]);
        assert_eq!(["5Mb", "0.5 kb", "1e4"].map(parse_bases), [Ok(5_000_000), Ok(500), Ok(10_000)]);
        assert!(["5cM", "-1", "Mb"].iter().all(|text| parse_bases(text).is_err()));
        assert!(["", "G", "-1G", "0", "1X"].iter().all(|text| parse_bytes(text).is_err()));
    }
}
