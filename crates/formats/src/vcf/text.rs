//! VCF: plain, gzipped or BGZF.

use std::path::Path;

use fearless_simd::dispatch;
use genotypes::Variant;
use runtime::simd;
use samples::{Error, Result, Roster, error::quote};

use super::site::{self, FIXED_COLUMNS, Fields, Scratch};
use crate::{
    calls::{
        Rules, dosage,
        token::{self, Allele, Token},
    },
    options::ReadOptions,
    place,
    reader::{Pass, Reader, Stop},
    records::{LINES, Record, Records},
};

pub struct Vcf {
    roster: Roster,
    most_line_bytes: usize,
}

/// A line from its FORMAT column on.
struct Columns<'a> {
    format: &'a [u8],
    cells: &'a [u8],
    alternates: usize,
}

impl Vcf {
    /// The header is not parsed: a line needs none, and noodles refuses some that other tools write and read.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let most_line_bytes = options.most_line_bytes();
        Ok(Self { roster: site::roster(path, &site::header_text(path, most_line_bytes)?)?, most_line_bytes })
    }

    fn decode(&self, line: &[u8], scratch: &mut Scratch, rules: &Rules, row: &mut [u8]) -> Result<Variant, String> {
        let samples = self.roster.samples.len();
        let mut tabs = memchr::memchr_iter(b'\t', line).skip(FIXED_COLUMNS - 2);
        let (site, format) = tabs.next().zip(tabs.next()).ok_or_else(|| miscounted(line, 0, samples))?;
        let malformed = |error| format!("CHROM, POS, ID, REF or ALT is malformed ({error}); correct it");
        let record = noodles_vcf::Record::try_from(&line[..site]).map_err(malformed)?;
        let chrom = record.reference_sequence_name().as_bytes();
        let mut variant = site::variant(&record, chrom, record.ids().as_ref().as_bytes()).map_err(malformed)?;
        variant.info = place::info_among(record.info().as_ref().as_bytes());
        let alternates = site::alternates(&variant);
        let cells = line[format + 1..].trim_ascii_end();
        scratch.call(&Columns { format: &line[site + 1..format], cells, alternates }, &mut variant, samples, rules)?;
        rules.pack(&mut scratch.tokens, row).map(|()| variant).map_err(|sample| {
            let cell = quote(cells.split(|&byte| byte == b'\t').nth(sample).unwrap_or_default());
            let sample = self.roster.describe(sample);
            format!("{cell} in {sample} is not a call of a site with {} alleles; correct it", alternates + 1)
        })
    }
}

/// `before` columns stand before those of `text`.
fn miscounted(text: &[u8], before: usize, samples: usize) -> String {
    let found = before + text.split(|&byte| byte == b'\t').count();
    format!("there are {found} columns, where the header has {}; the line may be cut off", FIXED_COLUMNS + samples)
}

impl Columns<'_> {
    fn field(&self, key: &[u8]) -> Option<usize> {
        self.format.split(|&byte| byte == b':').position(|name| name == key)
    }

    fn check(&self, found: usize, samples: usize) -> Result<bool, String> {
        if found == samples { Ok(true) } else { Err(miscounted(self.cells, FIXED_COLUMNS, samples)) }
    }
}

impl Fields for Columns<'_> {
    fn genotypes(&self, tokens: &mut [Token]) -> Result<bool, String> {
        let Self { cells, alternates, .. } = *self;
        let Some(field) = self.field(b"GT") else { return Ok(false) };
        let last = b'0' + alternates.min(9) as u8;
        if field == 0 && dispatch!(simd::level(), _ => all_diploid(cells, last, tokens)) {
            return Ok(true);
        }
        let found = dispatch!(simd::level(), _ => {
            each_cell(cells, field, tokens, token::MISSING, #[inline(always)] |rest| genotype(rest, last, alternates))
        });
        self.check(found, tokens.len())
    }

    fn dosages(&self, dosages: &mut [f32]) -> Result<bool, String> {
        let of_probabilities = |rest: &[u8]| dosage::of_probabilities(numbers(rest), self.alternates + 1);
        let found = match (self.field(b"DS"), self.field(b"GP")) {
            (Some(field), _) => each_cell(self.cells, field, dosages, f32::NAN, |rest| numbers(rest).sum()),
            (None, Some(field)) => each_cell(self.cells, field, dosages, f32::NAN, of_probabilities),
            (None, None) => return Ok(false),
        };
        self.check(found, dosages.len())
    }
}

impl Reader for Vcf {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let path = &self.roster.path;
        let rules = pass.rules;
        let records = Records::open(path, 0, LINES, self.most_line_bytes)?;
        let is_variant = |line: &Record<'_>| line.bytes.trim_ascii_start().first().is_some_and(|&first| first != b'#');
        pass.by_record(records, self.roster.samples.len(), is_variant, |scratch, record, row| {
            let variant = self.decode(record.bytes, scratch, rules, row);
            variant.map_err(|cause| Error::new(path, format!("line {}: {cause}", record.number)))
        })
    }
}

/// The token of `a/b` followed by `end`, where the alleles are `.` or digits up to `last`. Otherwise `INVALID`.
#[inline(always)]
fn diploid([a, slash, b, _]: [u8; 4], is_ended: bool, last: u8) -> Token {
    let is_allele = |digit: u8| (digit == b'.') | (digit.wrapping_sub(b'0') <= last - b'0');
    let token = token::of_pair([a, b].map(|digit| digit == b'.'), [a, b].map(|digit| digit > b'0'));
    if is_ended & ((slash == b'/') | (slash == b'|')) & is_allele(a) & is_allele(b) { token } else { token::INVALID }
}

/// Decodes a row of nothing but `a/b` cells, which vectorises. Returns whether it is one.
#[inline(always)]
fn all_diploid(cells: &[u8], last: u8, tokens: &mut [Token]) -> bool {
    let (whole, &[a, slash, b]) = cells.as_chunks::<4>() else { return false };
    if whole.len() + 1 != tokens.len() {
        return false;
    }
    for (token, &cell) in tokens.iter_mut().zip(whole) {
        *token = diploid(cell, cell[3] == b'\t', last);
    }
    tokens[whole.len()] = diploid([a, slash, b, 0], true, last);
    tokens.iter().fold(0, |most, &token| token.max(most)) < token::INVALID
}

/// Decodes one field of every cell, and returns the number of cells. `decode` gets the rest of the line.
#[inline(always)]
fn each_cell<T: Copy>(cells: &[u8], field: usize, out: &mut [T], absent: T, decode: impl Fn(&[u8]) -> T) -> usize {
    // Trailing fields may be left off.
    let after = |at: usize, _| {
        Some(at + value(&cells[at..]).len()).filter(|&end| cells.get(end) == Some(&b':')).map(|end| end + 1)
    };
    let (blocks, rest) = cells.as_chunks::<64>();
    let mut tail = [0; 64];
    tail[..rest.len()].copy_from_slice(rest);
    tail[rest.len()] = b'\t';
    let (mut found, mut start) = (0, 0);
    for at in 0..=blocks.len() {
        let mut ends = tabs(blocks.get(at).unwrap_or(&tail));
        while ends != 0 {
            if let Some(out) = out.get_mut(found) {
                *out = match (0..field).try_fold(start, after) {
                    Some(start) => decode(&cells[start..]),
                    None => absent,
                };
            }
            (found, start) = (found + 1, 64 * at + ends.trailing_zeros() as usize + 1);
            ends &= ends - 1;
        }
    }
    found
}

/// A bit for each tab.
#[inline(always)]
fn tabs(block: &[u8; 64]) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(byte == b'\t');
    }
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
}

/// The field that `rest` starts with.
#[inline(always)]
fn value(rest: &[u8]) -> &[u8] {
    &rest[..rest.iter().position(|&byte| byte == b':' || byte == b'\t').unwrap_or(rest.len())]
}

#[inline(always)]
fn genotype(rest: &[u8], last: u8, alternates: usize) -> Token {
    match rest.first_chunk().map(|&cell| diploid(cell, (cell[3] == b':') | (cell[3] == b'\t'), last)) {
        Some(token) if token != token::INVALID => token,
        _ => any_genotype(value(rest), alternates),
    }
}

fn any_genotype(call: &[u8], alternates: usize) -> Token {
    let is_slash = |byte: &u8| matches!(byte, b'/' | b'|');
    let allele = |text: &[u8]| match str::from_utf8(text).ok()? {
        "." => Some(Allele::Unknown),
        index => index.parse().ok().filter(|&index| index <= alternates).map(Allele::numbered),
    };
    // Since VCF 4.4 the first allele may have a phase mark too.
    let alleles = || call[usize::from(call.first().is_some_and(is_slash))..].split(is_slash).map(allele);
    if alleles().all(|allele| allele.is_some()) { token::of_alleles(alleles().flatten()) } else { token::INVALID }
}

/// NaN for `.`, and infinity for what is no number.
#[inline(always)]
fn numbers(rest: &[u8]) -> impl Iterator<Item = f32> {
    value(rest).split(|&byte| byte == b',').map(|text| match *text {
        [whole @ b'0'..=b'9'] => f32::from(whole - b'0'),
        [whole @ b'0'..=b'9', b'.', ref places @ ..] if places.len() < 7 && places.iter().all(u8::is_ascii_digit) => {
            let digits = places.iter().fold(u32::from(whole - b'0'), |all, digit| 10 * all + u32::from(digit - b'0'));
            digits as f32 * [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6][places.len()]
        }
        [b'.'] => f32::NAN,
        _ => str::from_utf8(text).ok().and_then(|text| text.parse().ok()).unwrap_or(f32::INFINITY),
    })
}
