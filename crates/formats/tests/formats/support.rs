//! A scratch folder, and whole files read into plain vectors.

use std::{ops::ControlFlow, path::PathBuf};

use epistream_formats::{Input, ReadOptions, Result, Source, Wanted};
use genotypes::{Variant, call_at};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Allele copies, with 3 for a missing call: a row per variant.
pub type Calls = Vec<Vec<u8>>;

pub fn random_calls(variants: usize, samples: usize) -> Calls {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut call = || [0, 0, 0, 0, 0, 1, 1, 1, 2, 3][random.random_range(0..10)];
    (0..variants).map(|_| (0..samples).map(|_| call()).collect()).collect()
}

pub fn with_traits(traits: samples::TraitOptions) -> ReadOptions {
    ReadOptions { traits, ..ReadOptions::default() }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        // A new file, since the old one may still be mapped.
        let _ = std::fs::remove_file(self.path(name));
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn open(&self, name: &str) -> Result<Input> {
        Input::open(&[self.path(name)], &ReadOptions::default())
    }

    pub fn read(&self, name: &str) -> Result<Contents> {
        read(&self.open(name)?, Wanted::All)
    }
}

#[derive(Debug, Default)]
pub struct Contents {
    pub indices: Vec<u32>,
    pub variants: Vec<Variant>,
    pub calls: Calls,
    pub notes: String,
}

impl Contents {
    pub fn ids(&self) -> Vec<&str> {
        self.variants.iter().map(|variant| variant.id.as_str()).collect()
    }
}

pub fn read(input: &Input, wanted: Wanted<'_>) -> Result<Contents> {
    let mut all = Contents::default();
    input.read(wanted, &mut |block| {
        for i in 0..block.variants.len() {
            all.indices.push(block.index(i).0);
            all.calls.push((0..block.samples).map(|at| call_at(block.row(i), at).copies().unwrap_or(3)).collect());
        }
        all.variants.extend(block.variants);
        ControlFlow::Continue(())
    })?;
    Ok(Contents { notes: input.notes().join("\n"), ..all })
}

/// Reads one file that has no companions.
pub fn read_one(name: &str, content: impl AsRef<[u8]>) -> Result<Contents> {
    let folder = Folder::new();
    folder.write(name, content);
    folder.read(name)
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, words: &[&str]) {
    let message = outcome.err().expect("this should be refused").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
