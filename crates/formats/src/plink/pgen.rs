//! PLINK 2 `.pgen` files. A record's main track holds the hard calls, with all ALT alleles pooled.

use std::path::{Path, PathBuf};

use fearless_simd::dispatch;
use genotypes::{call_at, row_bytes};
use runtime::simd;
use samples::{Result, Roster, error::fail, file};

use super::{sample_file, variant_file::VariantFile};
use crate::{
    calls::{Token, dosage::PARTS, token},
    files::companion,
    reader::{Pass, Reader, Stop, block_variants, decode_rows},
    take,
};

/// Variants in each block of the header.
const HEADER_BLOCK: usize = 1 << 16;

/// The bits of a record's type: how its main track is compressed, and which tracks follow.
const MAIN: u8 = 7;
const MULTIALLELIC: u8 = 0x08;
const PHASE: u8 = 0x10;
const LISTED_DOSAGES: u8 = 0x20;
const ALL_DOSAGES: u8 = 0x40;
const MARKED_DOSAGES: u8 = 0x60;

/// Recodes 32 calls from pgen's 0, 1, 2 ALT alleles and missing to the codes of a bed file.
#[inline(always)]
fn to_bed(codes: u64) -> u64 {
    !(codes ^ (codes >> 1 & 0x5555_5555_5555_5555))
}

pub struct Pgen {
    path: PathBuf,
    bytes: file::Mapped,
    roster: Roster,
    variants: VariantFile,
    /// Where each record starts, and then where the last ends.
    starts: Vec<usize>,
    /// Each record's type.
    kinds: Vec<u8>,
}

impl Pgen {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = file::map(path)?;
        let roster = sample_file::read(&companion(path, &["psam", "fam"])?)?;
        let variants = VariantFile::open(&companion(path, &["pvar", "bim"])?)?;
        let Some((header, body)) = bytes.split_first_chunk::<12>() else { fail!(path, "{}", file::CUT_OFF) };
        let (count, samples) = (take::unsigned(&header[3..7]), take::unsigned(&header[7..11]));
        if !matches!(header[2], 2..=4 | 0x10 | 0x11) || header[11] & 15 > 7 {
            fail!(path, "storage mode {:#04x} cannot be read; rewrite the file with plink2 --make-pgen", header[2]);
        }
        for (what, here, there, other) in [
            ("variants", count, variants.len(), &variants.path),
            ("samples", samples, roster.samples.len(), &roster.path),
        ] {
            if here != there {
                fail!(
                    path,
                    "the file has {here} {what} and {} has {there}; one is cut off, or they do not belong together",
                    other.display()
                );
            }
        }
        let index =
            if header[2] < 0x10 { Some(fixed_index(header, count, samples)) } else { index(header[11], body, count) };
        let Some((starts, kinds)) = index else { return Err(file::damaged(path, "its header is incomplete")) };
        if starts[count] > bytes.len() {
            fail!(
                path,
                "the file has {} bytes and needs {}; it is cut off, so copy it again",
                bytes.len(),
                starts[count]
            );
        }
        Ok(Self { path: path.to_owned(), bytes, roster, variants, starts, kinds })
    }

    /// The tracks after the main one, or `None` if the record is damaged. `base` is the last variant that others
    /// were stored against, with its row.
    #[inline(always)]
    fn decode(&self, index: usize, base: &mut (Option<usize>, Vec<u8>), row: &mut [u8]) -> Option<&[u8]> {
        let is_relative = |index: usize| self.kinds[index] & 6 == 2;
        if is_relative(index) {
            let earlier = (index - index % HEADER_BLOCK..index).rfind(|&earlier| !is_relative(earlier))?;
            if base.0.replace(earlier) != Some(earlier) {
                base.1.resize(row.len(), 0);
                self.apply(earlier, &mut base.1)?;
            }
            row.copy_from_slice(&base.1);
        }
        self.apply(index, row)
    }

    #[inline(always)]
    fn apply(&self, index: usize, row: &mut [u8]) -> Option<&[u8]> {
        let (mut record, samples) =
            (&self.bytes[self.starts[index]..self.starts[index + 1]], self.roster.samples.len());
        match self.kinds[index] & MAIN {
            0 => {
                let stored = take::bytes(&mut record, row.len())?;
                let ((words, rest), (stored, last)) = (row.as_chunks_mut(), stored.as_chunks());
                for (word, codes) in words.iter_mut().zip(stored) {
                    *word = to_bed(u64::from_le_bytes(*codes)).to_le_bytes();
                }
                rest.copy_from_slice(&to_bed(take::bits(last, 0)).to_le_bytes()[..last.len()]);
                return Some(record);
            }
            1 => {
                let pair = take::number(&mut record, 1).filter(|pair| pair / 4 + pair % 4 < 4)? as u64;
                let [unset, set] = [pair / 4, pair / 4 + pair % 4].map(|code| to_bed(code) as u8 & 3);
                spread_bits(take::bytes(&mut record, samples.div_ceil(8))?, unset, set, row);
            }
            2 | 3 => {}
            5 => return None,
            common => row.fill(to_bed(u64::from(common & 3) * 0x55) as u8),
        }
        apply_differences(&mut record, samples, row)?;
        if self.kinds[index] & MAIN == 3 {
            // Swaps the homozygotes, whose two bits are equal.
            row.iter_mut().for_each(|byte| *byte ^= (!(*byte ^ *byte >> 1) & 0x55) * 3);
        }
        Some(record)
    }
}

/// Modes 2, 3 and 4 have hard calls and then no, one or two dosages for each sample.
fn fixed_index(header: &[u8; 12], count: usize, samples: usize) -> (Vec<usize>, Vec<u8>) {
    let first = header.len() + if header[11] >> 6 == 3 { count.div_ceil(8) } else { 0 };
    let length = row_bytes(samples) + 2 * samples * usize::from(header[2] - 2);
    (
        (0..=count).map(|index| first + index * length).collect(),
        vec![if header[2] > 2 { ALL_DOSAGES } else { 0 }; count],
    )
}

fn index(format: u8, mut rest: &[u8], count: usize) -> Option<(Vec<usize>, Vec<u8>)> {
    let (kind_bits, length_bytes) = (if format & 4 == 0 { 4 } else { 8 }, usize::from(format & 3) + 1);
    let offsets = take::bytes(&mut rest, 8 * count.div_ceil(HEADER_BLOCK))?;
    let (mut starts, mut kinds) = (vec![offsets.get(..8).map_or(0, take::unsigned)], Vec::with_capacity(count));
    for offset in offsets.chunks(8) {
        let size = HEADER_BLOCK.min(count - kinds.len());
        starts.last().filter(|&&start| start == take::unsigned(offset))?;
        let types = take::bytes(&mut rest, (size * kind_bits).div_ceil(8))?;
        kinds.extend(
            (0..size).map(|at| types[at * kind_bits / 8] >> (at * kind_bits % 8) & (u8::MAX >> (8 - kind_bits))),
        );
        for length in take::bytes(&mut rest, size * length_bytes)?.chunks(length_bytes) {
            starts.push(starts.last()?.checked_add(take::unsigned(length))?);
        }
        // Allele counts, and flags of provisional REF alleles.
        take::bytes(
            &mut rest,
            size * usize::from(format >> 4 & 3) + if format >> 6 == 3 { size.div_ceil(8) } else { 0 },
        )?;
    }
    Some((starts, kinds))
}

/// Writes one of two codes for each bit.
#[inline(always)]
fn spread_bits(bits: &[u8], unset: u8, set: u8, row: &mut [u8]) {
    let codes = |bits: u8| {
        let spread = (u16::from(bits) | u16::from(bits) << 4) & 0x0f0f;
        let spread = (spread | spread << 2) & 0x3333;
        let spread = (spread | spread << 1) & 0x5555;
        ((u16::from(unset) * 0x5555) ^ (spread * u16::from(unset ^ set))).to_le_bytes()
    };
    let (pairs, odd) = row.as_chunks_mut::<2>();
    for (pair, &bits) in pairs.iter_mut().zip(bits) {
        *pair = codes(bits);
    }
    odd.fill(codes(bits[bits.len() - 1])[0]);
}

/// Calls `each` with the number and the sample of every entry of a "difflist": groups of 64, each a first sample
/// and the steps to the others. Where it has codes, `each` gets them all.
#[inline(always)]
fn each_listed(
    list: &mut &[u8],
    samples: usize,
    has_codes: bool,
    mut each: impl FnMut(usize, usize, &[u8]) -> Option<()>,
) -> Option<()> {
    let count = take::varint(list).filter(|&count| count <= samples)?;
    let groups = count.div_ceil(64);
    let id_bytes = samples.ilog2() as usize / 8 + 1;
    let firsts = take::bytes(list, groups * id_bytes)?;
    take::bytes(list, groups.saturating_sub(1))?;
    let codes = take::bytes(list, if has_codes { count.div_ceil(4) } else { 0 })?;
    for (group, first) in firsts.chunks(id_bytes).enumerate() {
        let mut sample = take::unsigned(first);
        each(64 * group, sample, codes)?;
        for at in 64 * group + 1..count.min(64 * group + 64) {
            sample += take::varint(list)?;
            each(at, sample, codes)?;
        }
    }
    Some(())
}

#[inline(always)]
fn apply_differences(list: &mut &[u8], samples: usize, row: &mut [u8]) -> Option<()> {
    each_listed(list, samples, true, |at, sample, codes| {
        let code = to_bed(u64::from(codes[at / 4] >> (at % 4 * 2))) as u8 & 3;
        let byte = row.get_mut(sample / 4)?;
        *byte = *byte & !(3 << (sample % 4 * 2)) | code << (sample % 4 * 2);
        Some(())
    })
}

/// Each sample's dosage, from the tracks after the main one. It is NaN where the call says all.
fn dosages(mut tracks: &[u8], kind: u8, calls: &[Token]) -> Option<Vec<f32>> {
    if kind & PHASE != 0 {
        // A flag, then a bit for each heterozygote. If the flag is set, those say which have a bit in a second array.
        let marks = take::bytes(&mut tracks, 1 + calls.iter().filter(|&&call| call == token::ONE).count() / 8)?;
        let marked = marks.iter().map(|byte| byte.count_ones() as usize).sum::<usize>();
        take::bytes(&mut tracks, if marks[0] & 1 == 1 { (marked - 1).div_ceil(8) } else { 0 })?;
    }
    let mut owners = Vec::new();
    match kind & MARKED_DOSAGES {
        LISTED_DOSAGES => each_listed(&mut tracks, calls.len(), false, |_, sample, _| {
            owners.push(sample);
            Some(())
        })?,
        ALL_DOSAGES => owners.extend(0..calls.len()),
        _ => {
            let marks = take::bytes(&mut tracks, calls.len().div_ceil(8))?;
            owners.extend((0..calls.len()).filter(|sample| marks[sample / 8] >> (sample % 8) & 1 == 1));
        }
    }
    let mut dosages = vec![f32::NAN; calls.len()];
    for (&sample, parts) in owners.iter().zip(take::bytes(&mut tracks, 2 * owners.len())?.as_chunks().0) {
        *dosages.get_mut(sample)? = f32::from(u16::from_le_bytes(*parts)) / PARTS;
    }
    Some(dosages)
}

impl Reader for Pgen {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.variants.len())
    }

    fn release(&self) {
        self.bytes.release();
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let samples = self.roster.samples.len();
        let rules = pass.rules;
        pass.by_index(self.variants.len(), block_variants(samples), |indices| {
            decode_rows(indices, samples, |base, index, row| {
                let damaged = || file::damaged(&self.path, format!("at variant {}", index + 1));
                let tracks = dispatch!(simd::level(), _ => self.decode(index, base, row)).ok_or_else(damaged)?;
                let mut variant = self.variants.variant(index)?;
                // PLINK 2 writes no dosages of multiallelic variants.
                let kind = self.kinds[index];
                if kind & MARKED_DOSAGES != 0 && kind & MULTIALLELIC == 0 {
                    let mut calls: Vec<Token> = (0..samples).map(|sample| call_at(row, sample) as Token).collect();
                    let mut dosages = dosages(tracks, kind, &calls).ok_or_else(damaged)?;
                    variant.info = variant.info.or(rules.complete(&mut dosages, &mut calls));
                    rules.pack(&mut calls, row).map_err(|_| damaged())?;
                }
                Ok(variant)
            })
        })
    }
}
