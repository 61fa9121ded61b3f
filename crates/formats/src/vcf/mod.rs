//! VCF and BCF. noodles reads each record's site, and the calls are decoded here, a whole row at a time.

mod binary;
mod text;

use std::path::Path;

pub use binary::Bcf;
use genotypes::Variant;
use noodles_vcf::variant::{Record, record::AlternateBases};
pub use text::Vcf;

use crate::{Result, error::fail, place, samples::Roster, text::compact};

/// The columns before the samples.
const FIXED_COLUMNS: usize = 9;

/// Where calls come from, in order of preference. Like PLINK 2, a file that has GT is read by GT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Genotype,
    Dosage,
    Probabilities,
}

impl Key {
    fn of(name: &[u8]) -> Option<Self> {
        match name {
            b"GT" => Some(Self::Genotype),
            b"DS" => Some(Self::Dosage),
            b"GP" => Some(Self::Probabilities),
            _ => None,
        }
    }
}

const NO_KEY: &str = "the record has no GT, DS or GP field; call the genotypes first";

/// The samples of the `#CHROM` line.
fn roster(path: &Path, line: &[u8]) -> Result<Roster> {
    let names: Vec<_> = line.trim_ascii_end().split(|&byte| byte == b'\t').map(compact).collect();
    if names.len() < FIXED_COLUMNS - 1 {
        fail!(path, "the #CHROM line is not separated by tabs, as VCF requires; export the file again");
    }
    Roster::of_ids(path, names.into_iter().skip(FIXED_COLUMNS))
}

/// `id` comes as bytes, since noodles panics on one that is not UTF-8.
fn variant(record: &dyn Record, id: &[u8], header: &noodles_vcf::Header) -> std::io::Result<Variant> {
    let alternates = record.alternate_bases();
    let alternates: Vec<&str> =
        AlternateBases::iter(&*alternates).filter_map(Result::transpose).collect::<Result<_, _>>()?;
    let reference = record.reference_bases().iter().collect::<Result<Vec<u8>, _>>()?;
    Ok(Variant {
        id: compact(id),
        chrom: place::name(record.reference_sequence_name(header)?.as_bytes()),
        pos: record.variant_start().transpose()?.map(|position| position.get() as i64),
        allele: place::name(alternates.join(",").as_bytes()),
        other_allele: place::name(&reference),
        info: None,
    })
}

fn alternates(variant: &Variant) -> usize {
    variant.allele.as_ref().map_or(0, |alleles| alleles.split(',').count())
}
