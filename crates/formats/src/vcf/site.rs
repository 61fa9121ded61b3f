//! What VCF and BCF share: the header, a record's site, and the fields that calls come from.

use std::{
    io::{BufRead, BufReader, Read},
    path::Path,
};

use genotypes::Variant;
use noodles_vcf::variant::{Record, record::AlternateBases};
use samples::{
    Result, Roster, check_sample_count,
    error::fail,
    file,
    text::{compact, lines},
};

use crate::{
    calls::{Rules, Token, token},
    place,
};

/// The columns before the samples.
pub const FIXED_COLUMNS: usize = 9;
/// `BCF`, two bytes of version, and the length of the header's text.
pub const BCF_PREAMBLE: usize = 9;

/// The lines up to `#CHROM` of a VCF, BCF or `.pvar` file.
pub fn header_text(path: &Path, most_bytes: usize) -> Result<Vec<u8>> {
    let unreadable = |error| file::unreadable(path, &error);
    let is_bcf = file::start(path, 3)? == b"BCF";
    let mut stream = BufReader::new(file::stream(path)?.take(most_bytes as u64));
    stream.read_exact(&mut [0; BCF_PREAMBLE][..usize::from(is_bcf) * BCF_PREAMBLE]).map_err(unreadable)?;
    let mut text = Vec::new();
    while matches!(stream.fill_buf().map_err(unreadable)?, [b'#' | b'\r' | b'\n', ..]) {
        let start = text.len();
        stream.read_until(b'\n', &mut text).map_err(unreadable)?;
        if text.len() + BCF_PREAMBLE >= most_bytes {
            return Err(file::too_long(path, most_bytes));
        } else if text[start..].starts_with(b"#CHROM") {
            break;
        }
    }
    Ok(text)
}

/// The value of `key` in a line such as `##contig=<ID=1,IDX=0>`. What stands in quotes is passed over.
pub fn header_value<'a>(line: &'a [u8], key: &str) -> Option<&'a str> {
    let unquoted = line.split(|&byte| byte == b'"').filter_map(|piece| str::from_utf8(piece).ok());
    let [first, last] = [unquoted.clone().next(), unquoted.clone().next_back()];
    let mut pairs = first.into_iter().chain(last).flat_map(|piece| piece.split(['<', ',', '>']));
    pairs.find_map(|pair| pair.trim().strip_prefix(key)?.strip_prefix('='))
}

/// The number of autosomes in PLINK 2's `##chrSet` line.
pub fn autosomes_in(header: &[u8]) -> Option<u32> {
    let count = header_value(lines(header).find(|line| line.starts_with(b"##chrSet="))?, "autosomePairCt")?;
    count.parse().ok().filter(|count| (1..=1_000_000).contains(count))
}

/// The samples of the `#CHROM` line.
pub fn roster(path: &Path, header: &[u8]) -> Result<Roster> {
    let Some(line) = lines(header).find(|line| line.starts_with(b"#CHROM")) else {
        fail!(path, "the header has no #CHROM line, so the file is cut off or is not VCF; export it again")
    };
    let names = || line.trim_ascii_end().split(|&byte| byte == b'\t');
    if names().count() < FIXED_COLUMNS - 1 {
        fail!(path, "the #CHROM line is not separated by tabs, as VCF requires; export the file again");
    }
    check_sample_count(path, names().skip(FIXED_COLUMNS).count())?;
    Roster::of_ids(path, names().skip(FIXED_COLUMNS).map(compact))
}

/// `chrom` and `id` come as bytes, since noodles needs a header for the one, and panics if the other is not UTF-8.
pub fn variant(record: &dyn Record, chrom: &[u8], id: &[u8]) -> std::io::Result<Variant> {
    let alternates = record.alternate_bases();
    let alternates: Vec<&str> =
        AlternateBases::iter(&*alternates).filter_map(Result::transpose).collect::<Result<_, _>>()?;
    let reference = record.reference_bases().iter().collect::<Result<Vec<u8>, _>>()?;
    Ok(Variant {
        id: compact(id),
        chrom: place::name(chrom),
        pos: record.variant_start().transpose()?.map(|position| position.get() as i64),
        allele: place::name(alternates.join(",").as_bytes()),
        other_allele: place::name(&reference),
        info: None,
    })
}

pub fn alternates(variant: &Variant) -> usize {
    variant.allele.as_ref().map_or(0, |alleles| alleles.split(',').count())
}

/// A record's FORMAT fields.
pub trait Fields {
    /// Returns whether there is a `GT`.
    fn genotypes(&self, tokens: &mut [Token]) -> Result<bool, String>;
    /// From `DS`, or else `GP`. Returns whether there is either.
    fn dosages(&self, dosages: &mut [f32]) -> Result<bool, String>;
}

#[derive(Default)]
pub struct Scratch {
    pub tokens: Vec<Token>,
    dosages: Vec<f32>,
}

impl Scratch {
    /// Sets the tokens, and the variant's INFO score if it has dosages and none of its own.
    pub fn call(
        &mut self,
        fields: &impl Fields,
        variant: &mut Variant,
        samples: usize,
        rules: &Rules,
    ) -> Result<(), String> {
        self.tokens.resize(samples, token::MISSING);
        self.dosages.resize(samples, f32::NAN);
        let has_calls = fields.genotypes(&mut self.tokens)?;
        if has_calls && variant.info.is_some() && !self.tokens.contains(&token::MISSING) {
            return Ok(());
        }
        let info = match (has_calls, fields.dosages(&mut self.dosages)?) {
            (true, true) => rules.complete(&mut self.dosages, &mut self.tokens),
            (true, false) => None,
            (false, true) => rules.call(&self.dosages, &mut self.tokens),
            (false, false) => return Err("the record has no GT, DS or GP field; call the genotypes first".into()),
        };
        variant.info = variant.info.or(info);
        Ok(())
    }
}
