//! BGEN 1.1 to 1.3. A variant's first allele is taken as REF, as with `plink2 --bgen FILE ref-first`.

mod probabilities;
mod sample_file;

use std::path::Path;

use genotypes::{Sample, Variant};
use probabilities::{Coding, Scratch};
use samples::{
    Error, Result, Roster, check_sample_count,
    error::{fail, quote},
    file,
    text::compact,
};

use crate::{
    calls::Token,
    files::sibling,
    options::ReadOptions,
    place,
    reader::{Pass, Reader, Stop, block_variants, decode_rows},
    take,
};

pub fn is_bgen(bytes: &[u8]) -> bool {
    bytes.get(16..20) == Some(b"bgen") && bytes[..16].contains(&0)
}

pub struct Bgen {
    path: std::path::PathBuf,
    bytes: file::Mapped,
    /// Where the first variant starts.
    start: usize,
    variants: usize,
    coding: Coding,
    roster: Roster,
}

/// A variant's record, not yet decoded.
struct Stored<'a> {
    ids: [&'a [u8]; 2],
    chrom: &'a [u8],
    pos: usize,
    alleles: Vec<&'a [u8]>,
    data: &'a [u8],
}

impl Bgen {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let bytes = file::map(path)?;
        if is_bgen(&bytes) {
            check_sample_count(path, take::unsigned(&bytes[12..16]))?;
        }
        let header = || {
            let mut rest = &bytes[..];
            let [offset, length, variants, samples] = [(); 4].map(|()| take::number(&mut rest, 4));
            let magic = take::bytes(&mut rest, length?.checked_sub(16)?)?.get(..4)?;
            let (flags, start) =
                (take::number(&mut rest, 4)?, Some(offset? + 4).filter(|&start| start <= bytes.len())?);
            let mut ids = Vec::new();
            if flags >> 31 == 1 {
                take::number(&mut rest, 4)?;
                let count = take::number(&mut rest, 4).filter(|&count| Some(count) == samples)?;
                ids = (0..count).map(|_| take::counted(&mut rest, 2).map(compact)).collect::<Option<_>>()?;
            }
            let coding = Coding::of(flags, samples?).filter(|_| magic == b"bgen" || magic == [0; 4])?;
            Some((start, variants?, coding, ids))
        };
        let Some((start, variants, coding, ids)) = header() else {
            return Err(file::damaged(path, "it has no valid header of BGEN 1.1 to 1.3"));
        };
        let roster = match options.sample_file.clone().or_else(|| sibling(path, &["sample"])) {
            Some(sample_path) => sample_file::read(&sample_path, path, coding.samples, &ids)?,
            None if !ids.is_empty() => Roster::of_ids(path, ids)?,
            // Only the first variant can vouch for the number of samples.
            None => match stored(&mut &bytes[start..], coding).filter(|first| coding.fits(first.data)) {
                Some(_) => Roster::new(path, vec![Sample::default(); coding.samples], Vec::new())?,
                None => return Err(file::damaged(path, "its first variant does not fit its header")),
            },
        };
        Ok(Self { path: path.to_owned(), bytes, start, variants, coding, roster })
    }
}

fn stored<'a>(rest: &mut &'a [u8], coding: Coding) -> Option<Stored<'a>> {
    if coding.is_version_1_1 {
        take::number(rest, 4).filter(|&samples| samples == coding.samples)?;
    }
    let (id, rsid, chrom) = (take::counted(rest, 2)?, take::counted(rest, 2)?, take::counted(rest, 2)?);
    let pos = take::number(rest, 4)?;
    let count = if coding.is_version_1_1 { 2 } else { take::number(rest, 2).filter(|&count| count > 0)? };
    let alleles = (0..count).map(|_| take::counted(rest, 4)).collect::<Option<_>>()?;
    let data = match coding.fixed_length() {
        Some(length) => take::bytes(rest, length)?,
        None => take::counted(rest, 4)?,
    };
    Some(Stored { ids: [rsid, id], chrom, pos, alleles, data })
}

impl Stored<'_> {
    fn variant(&self) -> Variant {
        Variant {
            id: self.ids.into_iter().find(|id| !matches!(*id, b"" | b".")).map(compact).unwrap_or_default(),
            chrom: place::name(self.chrom).filter(|chrom| chrom != "NA"),
            pos: place::known_position(self.pos as i64),
            allele: place::name(&self.alleles[1..].join(&b',')),
            other_allele: place::name(self.alleles[0]),
            info: None,
        }
    }
}

impl Reader for Bgen {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.variants)
    }

    fn release(&self) {
        self.bytes.release();
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let path = &self.path;
        let samples = self.coding.samples;
        let rules = pass.rules;
        let damaged = |index: usize| file::damaged(path, format!("at variant {} of {}", index + 1, self.variants));
        let (mut rest, mut next) = (&self.bytes[self.start..], 0);
        pass.by_index(self.variants, block_variants(samples), |indices| {
            // Unwanted records are stepped over without being inflated.
            let mut records = Vec::with_capacity(indices.len());
            while records.len() < indices.len() {
                let record = stored(&mut rest, self.coding).ok_or_else(|| damaged(next))?;
                records.extend((next == indices[records.len()]).then_some(record));
                next += 1;
            }
            decode_rows(indices, samples, |(scratch, tokens): &mut (Scratch, Vec<Token>), index, row| {
                let record = &records[indices.partition_point(|&other| other < index)];
                let dosages = scratch.decode(self.coding, record.data, record.alleles.len());
                let info = rules.call(dosages.ok_or_else(|| damaged(index))?, tokens);
                let variant = Variant { info, ..record.variant() };
                rules.pack(tokens, row).map_err(|sample| {
                    let place = format!("variant {}, {}", quote(&variant.id), self.roster.describe(sample));
                    Error::new(path, format!("{place}: the probabilities exceed 1; export the file again"))
                })?;
                Ok(variant)
            })
        })?;
        if next == self.variants && !rest.is_empty() {
            fail!(path, "there are more variants than the {next} that the header counts; export the file again");
        }
        Ok(self.variants)
    }
}
