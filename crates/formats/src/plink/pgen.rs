//! PLINK 2 `.pgen` files. Only the main track is read: it holds the hard calls, with all ALT alleles pooled.

use std::path::{Path, PathBuf};

use fearless_simd::dispatch;
use genotypes::row_bytes;
use runtime::simd;

use super::{sample_file, variant_file::VariantFile};
use crate::{
    Result,
    error::fail,
    file,
    reader::{Pass, Reader, Stop, block_variants, decode_rows},
    samples::Roster,
    take,
};

/// Variants in each block of the header.
const HEADER_BLOCK: usize = 1 << 16;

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
    /// How each record's main track is compressed.
    kinds: Vec<u8>,
}

impl Pgen {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = file::map(path)?;
        let roster = sample_file::read(&file::companion(path, &["psam", "fam"])?)?;
        let variants = VariantFile::open(&file::companion(path, &["pvar", "bim"])?)?;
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

    /// `None` if the record is damaged. `base` is the last variant that others were stored against, with its row.
    #[inline(always)]
    fn decode(&self, index: usize, base: &mut (Option<usize>, Vec<u8>), row: &mut [u8]) -> Option<()> {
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
    fn apply(&self, index: usize, row: &mut [u8]) -> Option<()> {
        let (mut record, samples) =
            (&self.bytes[self.starts[index]..self.starts[index + 1]], self.roster.samples.len());
        match self.kinds[index] {
            0 => {
                let stored = take::bytes(&mut record, row.len())?;
                let ((words, rest), (stored, last)) = (row.as_chunks_mut(), stored.as_chunks());
                for (word, codes) in words.iter_mut().zip(stored) {
                    *word = to_bed(u64::from_le_bytes(*codes)).to_le_bytes();
                }
                rest.copy_from_slice(&to_bed(take::bits(last, 0)).to_le_bytes()[..last.len()]);
                return Some(());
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
        apply_differences(record, samples, row)?;
        if self.kinds[index] == 3 {
            // Swaps the homozygotes, whose two bits are equal.
            row.iter_mut().for_each(|byte| *byte ^= (!(*byte ^ *byte >> 1) & 0x55) * 3);
        }
        Some(())
    }
}

/// Modes 2, 3 and 4 have hard calls and then no, one or two dosages for each sample.
fn fixed_index(header: &[u8; 12], count: usize, samples: usize) -> (Vec<usize>, Vec<u8>) {
    let first = header.len() + if header[11] >> 6 == 3 { count.div_ceil(8) } else { 0 };
    let length = row_bytes(samples) + 2 * samples * usize::from(header[2] - 2);
    ((0..=count).map(|index| first + index * length).collect(), vec![0; count])
}

fn index(format: u8, mut rest: &[u8], count: usize) -> Option<(Vec<usize>, Vec<u8>)> {
    let (kind_bits, length_bytes) = (if format & 4 == 0 { 4 } else { 8 }, usize::from(format & 3) + 1);
    let offsets = take::bytes(&mut rest, 8 * count.div_ceil(HEADER_BLOCK))?;
    let (mut starts, mut kinds) = (vec![offsets.get(..8).map_or(0, take::unsigned)], Vec::with_capacity(count));
    for offset in offsets.chunks(8) {
        let size = HEADER_BLOCK.min(count - kinds.len());
        starts.last().filter(|&&start| start == take::unsigned(offset))?;
        let types = take::bytes(&mut rest, (size * kind_bits).div_ceil(8))?;
        kinds.extend((0..size).map(|at| types[at * kind_bits / 8] >> (at * kind_bits % 8) & 7));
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

/// Applies a "difflist": groups of 64 samples, each a first sample and the steps to the others, with their codes.
#[inline(always)]
fn apply_differences(mut list: &[u8], samples: usize, row: &mut [u8]) -> Option<()> {
    let count = take::varint(&mut list).filter(|&count| count <= samples)?;
    let (groups, id_bytes) = (count.div_ceil(64), samples.ilog2() as usize / 8 + 1);
    let firsts = take::bytes(&mut list, groups * id_bytes)?;
    take::bytes(&mut list, groups.saturating_sub(1))?;
    let codes = take::bytes(&mut list, count.div_ceil(4))?;
    for (group, first) in firsts.chunks(id_bytes).enumerate() {
        let mut sample = take::unsigned(first);
        for half in (64 * group..count.min(64 * group + 64)).step_by(32) {
            let mut codes = to_bed(take::bits(codes, 2 * half));
            for at in half..count.min(half + 32) {
                if at % 64 > 0 {
                    sample += take::varint(&mut list)?;
                }
                let (byte, shift) = (row.get_mut(sample / 4)?, sample % 4 * 2);
                *byte = *byte & !(3 << shift) | (codes as u8 & 3) << shift;
                codes >>= 2;
            }
        }
    }
    Some(())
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
        pass.by_index(self.variants.len(), block_variants(samples), |indices| {
            decode_rows(indices, samples, |base, index, row| {
                let decoded = dispatch!(simd::level(), _ => self.decode(index, base, row));
                decoded.ok_or_else(|| file::damaged(&self.path, format!("at variant {}", index + 1)))?;
                self.variants.variant(index)
            })
        })
    }
}
