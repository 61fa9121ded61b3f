//! Text with a row per sample, turned on its side through a temporary file so that variants can stream from it.

use std::{
    io::{Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use genotypes::{MOST_SAMPLES, Variant};
use samples::{Result, Roster, check_sample_count, file};
use tempfile::SpooledTempFile;

use crate::{
    calls::{Alphabet, Moments, Token, transpose},
    matrix::scratch_error,
    reader::{Batch, Pass, Reader, Stop, block_variants, decode_rows},
};

/// A smaller cohort never touches the disk.
const IN_MEMORY: usize = 16 << 20;

/// Past this many samples, the rows are counted before more of them are kept.
const MANY_SAMPLES: usize = MOST_SAMPLES / 128;

/// Bands of samples, one after another. Within a band, each variant's tokens are consecutive.
pub struct Spill {
    path: PathBuf,
    file: Mutex<SpooledTempFile>,
    heights: Vec<usize>,
    variants: Vec<Variant>,
    pub excesses: Vec<Moments>,
}

impl Spill {
    pub fn new(path: &Path, variants: Vec<Variant>) -> Self {
        let file = Mutex::new(SpooledTempFile::new(IN_MEMORY));
        let excesses = vec![Moments::default(); variants.len()];
        Self { path: path.to_owned(), file, heights: Vec::new(), variants, excesses }
    }

    /// Fails if the file has too many samples, long before they have filled the memory.
    pub fn expect(&self, samples: usize, most_line_bytes: usize) -> Result<()> {
        if (self.samples()..self.samples() + samples).contains(&MANY_SAMPLES) {
            check_sample_count(&self.path, file::count_rows(&self.path, most_line_bytes)?)?;
        }
        Ok(())
    }

    /// Adds whole samples.
    pub fn push(&mut self, tokens: &[Token]) -> Result<()> {
        let mut turned = vec![0; tokens.len()];
        transpose(tokens, self.variants.len(), &mut turned);
        self.heights.push(tokens.len() / self.variants.len());
        self.file.get_mut().expect("no holder panics").write_all(&turned).map_err(scratch_error)
    }

    pub fn samples(&self) -> usize {
        self.heights.iter().sum()
    }

    /// Each band's part of `count` variants from `first`.
    fn load(&self, first: usize, count: usize) -> std::io::Result<Vec<Token>> {
        let mut file = self.file.lock().expect("no holder panics");
        let mut tokens = vec![0; count * self.samples()];
        let mut above = 0;
        for height in &self.heights {
            file.seek(SeekFrom::Start((above * self.variants.len() + first * height) as u64))?;
            file.read_exact(&mut tokens[above * count..][..height * count])?;
            above += height;
        }
        Ok(tokens)
    }
}

pub struct Spilled {
    pub spill: Spill,
    pub roster: Roster,
    /// One for each variant.
    pub alphabets: Vec<Alphabet>,
}

impl Reader for Spilled {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.spill.variants.len())
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let Self { spill, roster, alphabets } = self;
        let samples = roster.samples.len();
        let rules = pass.rules;
        for start in (0..alphabets.len()).step_by(block_variants(samples)) {
            let indices = pass.selection.within(start..alphabets.len().min(start + block_variants(samples)));
            let (Some(&first), Some(&last)) = (indices.first(), indices.last()) else { continue };
            let count = last - first + 1;
            let bands = spill.load(first, count).map_err(scratch_error)?;
            let (variants, rows) = decode_rows(&indices, samples, |tokens: &mut Vec<Token>, index, row| {
                tokens.clear();
                for height in &spill.heights {
                    tokens.extend_from_slice(&bands[tokens.len() * count + (index - first) * height..][..*height]);
                }
                let mut variant = spill.variants[index].clone();
                alphabets[index].pack(tokens, &mut variant, rules, roster, row)?;
                spill.excesses[index].rate(&mut variant, row, samples);
                Ok(variant)
            })?;
            pass.emit(Batch { indices, variants, rows })?;
        }
        Ok(alphabets.len())
    }
}
