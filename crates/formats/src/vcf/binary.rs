//! BCF 2, compressed or not.

use std::path::Path;

use fearless_simd::dispatch;
use foldhash::HashMap;
use genotypes::Variant;
use runtime::simd;
use samples::{Error, Result, Roster, error::fail, file, text::lines};

use super::site::{self, BCF_PREAMBLE, Fields, Scratch, header_value};
use crate::{
    calls::{
        Rules, dosage,
        token::{self, Allele, Token},
    },
    options::ReadOptions,
    place,
    reader::{Pass, Reader, Stop},
    records::{Cut, Record, Records},
    take::unsigned,
};

const FLOAT: u8 = 5;
/// Pads a sample's values where it has fewer than others.
const FLOAT_END: u32 = 0x7f80_0002;

/// A record starts with the lengths of its two parts.
const RECORDS: Cut = |bytes, _| {
    let lengths = bytes.first_chunk::<8>()?.as_chunks().0.iter().map(|length| u32::from_le_bytes(*length) as usize);
    Some(8 + lengths.sum::<usize>()).filter(|&end| end <= bytes.len()).map(|end| (0..end, end))
};

pub struct Bcf {
    roster: Roster,
    contigs: HashMap<usize, String>,
    /// The names of filters and of INFO and FORMAT fields.
    keys: HashMap<usize, String>,
    /// Where the records start.
    start: usize,
    most_record_bytes: usize,
}

/// One field: `width` values of one type for each sample.
struct Series<'a> {
    kind: u8,
    width: usize,
    bytes: &'a [u8],
}

/// The FORMAT fields of a record, by name.
struct Named<'a> {
    fields: Vec<(&'a str, Series<'a>)>,
    alleles: usize,
}

/// The names that records give by number: `first`, then the IDs of these kinds of header line. Nothing else of a line
/// is read, so one that a stricter parser would refuse does no harm.
fn dictionary(header: &[u8], kinds: &[&str], first: Option<&str>) -> HashMap<usize, String> {
    let mut numbers: HashMap<&str, usize> = first.into_iter().zip(0..).collect();
    for line in lines(header).filter(|line| kinds.iter().any(|kind| line.starts_with(kind.as_bytes()))) {
        let number = header_value(line, "IDX").and_then(|number| number.parse().ok()).unwrap_or(numbers.len());
        numbers.entry(header_value(line, "ID").unwrap_or_default()).or_insert(number);
    }
    numbers.into_iter().map(|(name, number)| (number, name.to_owned())).collect()
}

impl Bcf {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let [b'B', b'C', b'F', 2, _, a, b, c, d] = file::start(path, BCF_PREAMBLE)?[..] else {
            fail!(path, "the file is not BCF 2, or is cut off; convert it with a current bcftools")
        };
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        let most_record_bytes = options.most_line_bytes();
        let header = site::header_text(path, most_record_bytes)?;
        let header = header.split(|&byte| byte == 0).next().unwrap_or_default();
        let roster = site::roster(path, header)?;
        if file::start(path, most_record_bytes.min(BCF_PREAMBLE + length))?.len() < BCF_PREAMBLE + length {
            fail!(path, "{}", file::CUT_OFF);
        }
        let contigs = dictionary(header, &["##contig="], None);
        let keys = dictionary(header, &["##FILTER=", "##INFO=", "##FORMAT="], Some("PASS"));
        Ok(Self { roster, contigs, keys, start: BCF_PREAMBLE + length, most_record_bytes })
    }

    fn fields<'a>(&'a self, mut bytes: &'a [u8], samples: usize) -> Result<Vec<(&'a str, Series<'a>)>, String> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let (key, series) = next_series(&mut bytes, samples).ok_or("a field is damaged; export the file again")?;
            fields.push((self.keys.get(&key).map_or("", String::as_str), series));
        }
        Ok(fields)
    }

    fn decode(
        &self,
        bytes: &[u8],
        (record, scratch): &mut (noodles_bcf::Record, Scratch),
        rules: &Rules,
        row: &mut [u8],
    ) -> Result<Variant, String> {
        let malformed = |error: std::io::Error| format!("the record is damaged ({error}); export the file again");
        noodles_bcf::io::Reader::from(bytes).read_record(record).map_err(malformed)?;
        let chrom = self.contigs.get(&record.reference_sequence_id().map_err(malformed)?);
        let chrom = chrom.ok_or("its chromosome has no ##contig line; export the file again")?;
        let mut variant = site::variant(record, chrom.as_bytes(), record.ids().as_ref()).map_err(malformed)?;
        let info = record.info();
        let is_score = |(key, series): &(&str, Series<'_>)| place::INFO_KEYS.contains(key) && series.kind == FLOAT;
        let score = self.fields(info.as_ref(), 1)?.into_iter().find(is_score);
        variant.info = score.and_then(|(_, score)| place::info(f32::from_le_bytes(*score.bytes.first_chunk()?)));
        let samples = self.roster.samples.len();
        let calls = record.samples().map_err(malformed)?;
        let alleles = site::alternates(&variant) + 1;
        scratch.call(
            &Named { fields: self.fields(calls.as_ref(), samples)?, alleles },
            &mut variant,
            samples,
            rules,
        )?;
        rules.pack(&mut scratch.tokens, row).map(|()| variant).map_err(|sample| {
            format!("{} has no valid call of a site with {alleles} alleles; correct it", self.roster.describe(sample))
        })
    }
}

impl Named<'_> {
    fn get(&self, key: &str) -> Option<&Series<'_>> {
        self.fields.iter().find(|field| field.0 == key).map(|field| &field.1)
    }
}

impl Fields for Named<'_> {
    fn genotypes(&self, tokens: &mut [Token]) -> Result<bool, String> {
        let Some(&Series { kind, width, bytes }) = self.get("GT") else { return Ok(false) };
        match kind {
            _ if width == 0 => tokens.fill(token::MISSING),
            1 if width == 2 && dispatch!(simd::level(), _ => all_diploid(bytes, self.alleles, tokens)) => {}
            1..=3 => {
                let calls =
                    bytes.chunks(width * size(kind)).map(|call| genotype(call.chunks(size(kind)), self.alleles));
                tokens.iter_mut().zip(calls).for_each(|(token, call)| *token = call);
            }
            _ => return Err("GT has the wrong type; export the file again".into()),
        }
        Ok(true)
    }

    fn dosages(&self, dosages: &mut [f32]) -> Result<bool, String> {
        let floats = |key| self.get(key).filter(|series| series.kind == FLOAT && series.width > 0);
        let Some(series) = floats("DS").or(floats("GP")) else { return Ok(false) };
        let are_dosages = floats("DS").is_some();
        for (dosage, values) in dosages.iter_mut().zip(series.bytes.as_chunks().0.chunks(series.width)) {
            let values = values.iter().map(|bits| u32::from_le_bytes(*bits)).take_while(|&bits| bits != FLOAT_END);
            let values = values.map(f32::from_bits);
            *dosage = if are_dosages { values.sum() } else { dosage::of_probabilities(values, self.alleles) };
        }
        Ok(true)
    }
}

impl Reader for Bcf {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let path = &self.roster.path;
        let rules = pass.rules;
        let records = Records::open(path, self.start, RECORDS, self.most_record_bytes)?;
        let decode = |scratch: &mut _, record: Record<'_>, row: &mut [u8]| {
            let variant = self.decode(record.bytes, scratch, rules, row);
            variant.map_err(|cause| Error::new(path, format!("record {}: {cause}", record.number)))
        };
        pass.by_record(records, self.roster.samples.len(), |_| true, decode)
    }
}

/// The bytes in one value of a type.
fn size(kind: u8) -> usize {
    match kind {
        0 => 0,
        2 => 2,
        3 | FLOAT => 4,
        _ => 1,
    }
}

/// Takes the next field off a record's INFO or calls, with the number of its name. noodles gives only one value at a time.
fn next_series<'a>(rest: &mut &'a [u8], samples: usize) -> Option<(usize, Series<'a>)> {
    let integer = |rest: &mut &[u8]| {
        let kind = rest.split_off_first()? & 15;
        rest.split_off(..size(kind)).map(unsigned)
    };
    let (name, descriptor) = (integer(rest)?, *rest.split_off_first()?);
    let (kind, width) =
        (descriptor & 15, if descriptor >> 4 == 15 { integer(rest)? } else { usize::from(descriptor >> 4) });
    Some((name, Series { kind, width, bytes: rest.split_off(..(width * size(kind)).checked_mul(samples)?)? }))
}

/// An allele is stored as twice one more than its index, plus a bit for phase; so 0 is unknown.
#[inline(always)]
fn all_diploid(bytes: &[u8], alleles: usize, tokens: &mut [Token]) -> bool {
    for (token, call) in tokens.iter_mut().zip(bytes.as_chunks::<2>().0) {
        *token = token::of_pair(call.map(|allele| allele < 2), call.map(|allele| allele >= 4));
    }
    bytes.iter().fold(0, |most, &allele| allele.max(most)) / 2 <= alleles.min(63) as u8
}

fn genotype<'a>(call: impl Iterator<Item = &'a [u8]> + Clone, alleles: usize) -> Token {
    // The lowest two numbers of each type mark a missing value and the end of a shorter call.
    let marked = |allele: &[u8]| unsigned(allele).checked_sub(1 << (8 * allele.len() - 1));
    let stored = call.take_while(|allele| marked(allele) != Some(1));
    let stored = stored.map(|allele| if marked(allele) == Some(0) { 0 } else { unsigned(allele) / 2 });
    if stored.clone().any(|stored| stored > alleles) {
        return token::INVALID;
    }
    token::of_alleles(stored.map(|stored| stored.checked_sub(1).map_or(Allele::Unknown, Allele::numbered)))
}
