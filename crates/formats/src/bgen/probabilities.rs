//! A BGEN variant's block of probabilities, turned into dosages.

use std::io::Read;

use fearless_simd::dispatch;
use runtime::simd;

use crate::{calls::dosage, take};

/// In a sample's byte of ploidy.
const IS_MISSING: u8 = 0x80;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Compression {
    None,
    Zlib,
    Zstd,
}

/// What the header says of every block.
#[derive(Clone, Copy)]
pub struct Coding {
    pub samples: usize,
    pub is_version_1_1: bool,
    compression: Compression,
}

impl Coding {
    pub fn of(flags: usize, samples: usize) -> Option<Self> {
        let compression = *[Compression::None, Compression::Zlib, Compression::Zstd].get(flags & 3)?;
        let layout = flags >> 2 & 15;
        matches!(layout, 1 | 2).then_some(Self { samples, is_version_1_1: layout == 1, compression })
    }

    /// The length of a block, where it is not stored.
    pub fn fixed_length(self) -> Option<usize> {
        (self.is_version_1_1 && self.compression == Compression::None).then_some(6 * self.samples)
    }

    /// Takes the inflated length off a block.
    fn inflated_length(self, data: &mut &[u8]) -> Option<usize> {
        match self.compression {
            Compression::None => Some(data.len()),
            _ if self.is_version_1_1 => Some(6 * self.samples),
            _ => take::number(data, 4),
        }
    }

    /// Whether a block states the same number of samples as the header. In BGEN 1.1 its record has done so.
    pub fn fits(self, mut data: &[u8]) -> bool {
        let mut stated = [0; 4];
        let read = self.inflated_length(&mut data).map(|_| match self.compression {
            Compression::None => data.read_exact(&mut stated),
            Compression::Zlib => flate2::bufread::ZlibDecoder::new(data).read_exact(&mut stated),
            Compression::Zstd => zstd::Decoder::with_buffer(data)?.read_exact(&mut stated),
        });
        self.is_version_1_1 || (matches!(read, Some(Ok(()))) && take::unsigned(&stated) == self.samples)
    }
}

#[derive(Default)]
pub struct Scratch {
    zlib: libdeflater::Decompressor,
    zstd: Option<zstd::bulk::Decompressor<'static>>,
    inflated: Vec<u8>,
    dosages: Vec<f32>,
}

impl Scratch {
    /// `None` if the block is damaged.
    pub fn decode(&mut self, coding: Coding, block: &[u8], alleles: usize) -> Option<&[f32]> {
        let mut data = block;
        // Room for four bytes for each genotype of a tetraploid.
        let most = (coding.samples + 16).saturating_mul(4 * (alleles + 1).pow(2));
        let length = coding.inflated_length(&mut data).filter(|&length| length <= most)?;
        if coding.compression != Compression::None {
            self.inflated.resize(length, 0);
            let written = match coding.compression {
                Compression::Zstd => {
                    self.zstd.get_or_insert_default().decompress_to_buffer(data, &mut self.inflated[..]).ok()?
                }
                _ => self.zlib.zlib_decompress(data, &mut self.inflated).ok()?,
            };
            data = Some(&self.inflated[..]).filter(|_| written == length)?;
        }
        self.dosages.resize(coding.samples, 0.0);
        if coding.is_version_1_1 {
            for (dosage, three) in self.dosages.iter_mut().zip(data.as_chunks().0.chunks(3)) {
                *dosage =
                    dosage::of_probabilities(three.iter().map(|&p| f32::from(u16::from_le_bytes(p)) / 32768.0), 2);
            }
        } else {
            layout_2(data, alleles, &mut self.dosages)?;
        }
        Some(&self.dosages)
    }
}

fn layout_2(mut data: &[u8], alleles: usize, dosages: &mut [f32]) -> Option<()> {
    take::number(&mut data, 4).filter(|&samples| samples == dosages.len())?;
    take::number(&mut data, 2).filter(|&count| count == alleles)?;
    let (extremes, ploidies) = (take::bytes(&mut data, 2)?, take::bytes(&mut data, dosages.len())?);
    let (is_phased, bits) =
        (take::number(&mut data, 1)? == 1, take::number(&mut data, 1).filter(|bits| (1..=32).contains(bits))?);
    let unit = 1.0 / ((1u64 << bits) - 1) as f32;
    let stored = |at: usize| (take::bits(data, at * bits) & ((1 << bits) - 1)) as f32;
    if alleles == 2 && extremes == [2, 2] {
        data.get(..(2 * bits * dosages.len()).div_ceil(8))?;
        let weights = [if is_phased { unit } else { 2.0 * unit }, unit];
        dispatch!(simd::level(), _ => match bits {
            8 => diploid(data.as_chunks::<2>().0.iter().map(|pair| pair.map(f32::from)), weights, ploidies, dosages),
            16 => {
                let pairs = data.as_chunks::<4>().0.iter().map(|pair| u32::from_le_bytes(*pair));
                diploid(pairs.map(|pair| [(pair & 0xffff) as f32, (pair >> 16) as f32]), weights, ploidies, dosages)
            }
            _ => diploid((0..).map(|sample| [stored(2 * sample), stored(2 * sample + 1)]), weights, ploidies, dosages),
        });
        return Some(());
    }
    let mut at = 0;
    for (dosage, &flags) in dosages.iter_mut().zip(ploidies) {
        let ploidy = usize::from(flags & 63);
        // The last probability of each set is not stored.
        let count = if is_phased { ploidy * (alleles - 1) } else { genotypes_of(ploidy, alleles)? - 1 };
        data.get(..count.checked_add(at)?.checked_mul(bits)?.div_ceil(8))?;
        let probabilities = || (at..at + count).map(|at| stored(at) * unit);
        *dosage = match ploidy {
            _ if flags & IS_MISSING != 0 || ploidy == 0 => f32::NAN,
            3.. => dosage::OF_POLYPLOID,
            _ if alleles == 1 => 0.0,
            _ if is_phased => 2.0 - 2.0 * probabilities().step_by(alleles - 1).sum::<f32>() / ploidy as f32,
            _ => dosage::of_probabilities(probabilities().chain([1.0 - probabilities().sum::<f32>()]), alleles),
        };
        at += count;
    }
    Some(())
}

/// Two stored probabilities, weighted, make the expected copies of the first allele.
#[inline(always)]
fn diploid(pairs: impl Iterator<Item = [f32; 2]>, weights: [f32; 2], ploidies: &[u8], dosages: &mut [f32]) {
    for ((dosage, [a, b]), flags) in dosages.iter_mut().zip(pairs).zip(ploidies) {
        let copies = 2.0 - a * weights[0] - b * weights[1];
        *dosage = if flags & IS_MISSING == 0 { copies } else { f32::NAN };
    }
}

/// The number of unordered genotypes.
fn genotypes_of(ploidy: usize, alleles: usize) -> Option<usize> {
    (1..=ploidy).try_fold(1usize, |count, i| Some(count.checked_mul(alleles - 1 + i)? / i))
}
