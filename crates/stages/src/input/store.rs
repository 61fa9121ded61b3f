//! Where a cohort's bit planes live: on the heap while they fit the budget, else in a mapped temporary file.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use genotypes::Cohort;
use memmap2::Mmap;

use crate::Error;

/// The planes may take a third of the memory budget: a search lays them out a second time, in up to three planes.
fn heap_words(memory: u64) -> usize {
    usize::try_from(memory / 3 / 8).unwrap_or(usize::MAX)
}

/// The size of a cohort's planes.
pub fn packed_bytes(sizes: [usize; 2], variants: usize) -> u64 {
    8 * (Cohort::words_per_variant(sizes) * variants) as u64
}

/// Whether the planes of this many variants stay on the heap under this budget.
pub fn fits_heap(sizes: [usize; 2], variants: usize, memory: u64) -> bool {
    packed_bytes(sizes, variants) / 8 <= heap_words(memory) as u64
}

/// The most heap that the planes of some of this many variants take under this budget.
pub fn heap_bytes(sizes: [usize; 2], variants: usize, memory: u64) -> u64 {
    // A part of them may fit where all do not.
    packed_bytes(sizes, variants).min(8 * heap_words(memory) as u64)
}

/// Planes being appended.
pub struct Store<'a> {
    /// All the planes or, once there is a file, those not yet written to it; then zeros.
    words: Vec<u64>,
    used: usize,
    limit: usize,
    folder: &'a Path,
    file: Option<File>,
}

impl<'a> Store<'a> {
    /// `expected` is the most words that will come, where that is known. A temporary file goes in `folder`.
    pub fn new(expected: Option<usize>, memory: u64, folder: &'a Path) -> Self {
        let limit = heap_words(memory);
        // Fresh zeroed pages cost nothing until the packing threads touch them.
        let words = vec![0; expected.filter(|&words| words <= limit).unwrap_or(0)];
        Self { words, used: 0, limit, folder, file: None }
    }

    /// Room for the next planes.
    pub fn next(&mut self, words: usize) -> io::Result<&mut [u64]> {
        if self.file.is_some() || self.used + words > self.limit {
            self.spill()?;
            self.words.truncate(words);
            self.words.shrink_to_fit();
        }
        let range = self.used..self.used + words;
        if range.end > self.words.len() {
            self.words.reserve_exact((2 * self.used).min(self.limit).max(range.end) - self.words.len());
            self.words.resize(range.end, 0);
        }
        self.used = range.end;
        Ok(&mut self.words[range])
    }

    /// Plain writes, because a full disk would kill a process that wrote through a map.
    fn spill(&mut self) -> io::Result<&File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => tempfile::tempfile_in(self.folder)?,
        };
        let file = self.file.insert(file);
        file.write_all(bytemuck::cast_slice(&self.words[..std::mem::take(&mut self.used)]))?;
        Ok(file)
    }

    pub fn into_words(mut self) -> io::Result<Words> {
        if self.file.is_none() {
            self.words.truncate(self.used);
            self.words.shrink_to_fit();
            return Ok(Words::Heap(self.words));
        }
        // SAFETY: the file has no name, so nothing else can change it.
        Ok(Words::Mapped(unsafe { Mmap::map(self.spill()?) }?))
    }
}

pub enum Words {
    Heap(Vec<u64>),
    Mapped(Mmap),
}

impl AsRef<[u64]> for Words {
    fn as_ref(&self) -> &[u64] {
        match self {
            Self::Heap(words) => words,
            Self::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

/// The folder for genotypes that do not fit in memory. It is near the output, because the system's temporary folder
/// is often memory itself.
pub(crate) fn scratch_near(out: &Path) -> &Path {
    out.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."))
}

pub(super) fn no_room(scratch: &Path, error: io::Error) -> Error {
    let advice = "Free some space there, or raise --memory";
    Error::file(scratch, format!("cannot hold the genotypes that --memory does not: {error}. {advice}"))
}
