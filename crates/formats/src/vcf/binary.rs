//! BCF 2, compressed or not.

use std::path::Path;

use fearless_simd::dispatch;
use genotypes::Variant;
use noodles_vcf::Header;
use runtime::simd;

use super::{Key, NO_KEY};
use crate::{
    Error, Result,
    calls::token::{self, Allele, Token},
    error::{fail, quote},
    file,
    reader::{Pass, Reader, Stop, Tally},
    records::{Cut, Records},
    samples::{Roster, label},
    take::unsigned,
    text::lines,
};

/// `BCF`, two bytes of version, and the length of the header's text.
const PREAMBLE: usize = 9;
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
    header: Header,
    /// Where the records start.
    start: usize,
}

/// One FORMAT field: `width` values of one type for each sample.
struct Series<'a> {
    kind: u8,
    width: usize,
    bytes: &'a [u8],
}

impl Bcf {
    pub fn open(path: &Path) -> Result<Self> {
        let [b'B', b'C', b'F', 2, _, a, b, c, d] = file::start(path, PREAMBLE)?[..] else {
            fail!(path, "the file is not BCF 2, or is cut off; convert it with a current bcftools")
        };
        let start = PREAMBLE + u32::from_le_bytes([a, b, c, d]) as usize;
        let text = file::start(path, start)?;
        let names = lines(&text[PREAMBLE..]).find(|line| line.starts_with(b"#CHROM")).filter(|_| text.len() == start);
        let Some(names) = names else { fail!(path, "{}", file::CUT_OFF) };
        let roster = super::roster(path, names.strip_suffix(b"\0").unwrap_or(names))?;
        let mut header = Header::default();
        let maps = String::from_utf8_lossy(&text[PREAMBLE..]).parse();
        *header.string_maps_mut() = maps.map_err(|error| file::damaged(path, format!("its header: {error}")))?;
        Ok(Self { roster, header, start })
    }

    fn decode(
        &self,
        bytes: &[u8],
        (record, tokens): &mut (noodles_bcf::Record, Vec<Token>),
        tally: &Tally,
        row: &mut [u8],
    ) -> Result<Variant, String> {
        let malformed = |error: std::io::Error| format!("the record is damaged ({error}); export the file again");
        noodles_bcf::io::Reader::from(bytes).read_record(record).map_err(malformed)?;
        let variant = super::variant(record, record.ids().as_ref(), &self.header).map_err(malformed)?;
        let (fields, samples) = (record.samples().map_err(malformed)?, self.roster.samples.len());
        let (mut rest, mut best) = (fields.as_ref(), None::<(Key, Series<'_>)>);
        while !rest.is_empty() {
            let (name, series) =
                next_series(&mut rest, samples).ok_or("the calls are damaged; export the file again")?;
            let key = self.header.string_maps().strings().get_index(name).and_then(|name| Key::of(name.as_bytes()));
            if let Some(key) = key.filter(|&key| best.as_ref().is_none_or(|best| key < best.0)) {
                best = Some((key, series));
            }
        }
        let ((key, Series { kind, width, bytes }), alleles) = (best.ok_or(NO_KEY)?, super::alternates(&variant) + 1);
        tokens.resize(samples, 0);
        match (key, kind) {
            _ if width == 0 => tokens.fill(token::MISSING),
            (Key::Genotype, 1) if width == 2 && dispatch!(simd::level(), _ => all_diploid(bytes, alleles, tokens)) => {}
            (Key::Genotype, 1..=3) => {
                let size = size(kind);
                for (token, call) in tokens.iter_mut().zip(bytes.chunks(width * size)) {
                    *token = genotype(call.chunks(size), alleles);
                }
            }
            (Key::Dosage | Key::Probabilities, FLOAT) => {
                for (token, values) in tokens.iter_mut().zip(bytes.as_chunks().0.chunks(width)) {
                    let values =
                        values.iter().map(|bits| u32::from_le_bytes(*bits)).take_while(|&bits| bits != FLOAT_END);
                    let values = values.map(f32::from_bits);
                    *token = if key == Key::Dosage {
                        token::of_dosage(values.sum())
                    } else {
                        token::of_probabilities(values, alleles)
                    };
                }
            }
            _ => return Err("GT, DS or GP has the wrong type; export the file again".into()),
        }
        token::pack(tokens, tally, row).map(|()| variant).map_err(|sample| {
            format!(
                "sample {} has no valid call of a site with {alleles} alleles; correct it",
                quote(label(&self.roster.samples[sample]))
            )
        })
    }
}

impl Reader for Bcf {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn variant_count(&self) -> Option<usize> {
        None
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let (path, tally) = (&self.roster.path, pass.tally);
        pass.by_record(
            Records::open(path, self.start, RECORDS)?,
            self.roster.samples.len(),
            |_| true,
            |scratch, record, row| {
                let variant = self.decode(record.bytes, scratch, tally, row);
                variant.map_err(|cause| Error::new(path, format!("record {}: {cause}", record.number)))
            },
        )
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

/// Takes the next field off a record's calls, with the number of its name. noodles gives only one value at a time.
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
