//! A matrix of tokens that grows in both directions and is filled in any order. Most of a large one is mapped from a
//! temporary file.

use std::{
    fs::File,
    io::{self, Write},
};

use memmap2::{MmapMut, MmapOptions};
use samples::Error;

use crate::calls::{Token, token};

const TILE_VARIANTS: usize = 4096;
/// Not a power of two, or one sample's cells would all compete for a few lines of the cache.
const TILE_SAMPLES: usize = 1088;
const TILE_BYTES: usize = TILE_VARIANTS * TILE_SAMPLES;
/// The first tiles are in memory, so that a small cohort never touches the disk.
const TILES_IN_MEMORY: usize = 16;
/// A cell holds its token with these bits flipped, so that 0 is a cell that was never set.
const FLIP: u8 = token::INVALID;

pub fn scratch_error(error: io::Error) -> Error {
    Error::new(&std::env::temp_dir(), format!("a temporary file failed: {error}; set TMPDIR to a folder with room"))
}

#[derive(Default)]
pub struct Matrix {
    tiles: Vec<MmapMut>,
    /// The number of the tile in each row and column of tiles.
    grid: Vec<Vec<Option<usize>>>,
    file: Option<File>,
}

impl Matrix {
    #[inline]
    fn tile(&self, variant: usize, sample: usize) -> Option<usize> {
        *self.grid.get(variant / TILE_VARIANTS)?.get(sample / TILE_SAMPLES)?
    }

    /// Returns whether the cell was empty.
    #[inline]
    pub fn set(&mut self, variant: usize, sample: usize, token: Token) -> io::Result<bool> {
        let tile = self.tile(variant, sample).map_or_else(|| self.add_tile(variant, sample), Ok)?;
        let cell = &mut self.tiles[tile][variant % TILE_VARIANTS * TILE_SAMPLES + sample % TILE_SAMPLES];
        Ok(std::mem::replace(cell, token ^ FLIP) == 0)
    }

    #[cold]
    fn add_tile(&mut self, variant: usize, sample: usize) -> io::Result<usize> {
        let number = self.tiles.len();
        if number.is_multiple_of(2 * TILES_IN_MEMORY) {
            self.release();
        }
        self.tiles.push(match number.checked_sub(TILES_IN_MEMORY) {
            None => MmapMut::map_anon(TILE_BYTES)?,
            Some(on_disk) => {
                let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
                let file = self.file.insert(file);
                // Writing the zeros makes a full disk an error here, and not a signal later.
                file.write_all(&vec![0; TILE_BYTES])?;
                // SAFETY: the file has no name, and no other map covers this part of it.
                unsafe { MmapOptions::new().offset((on_disk * TILE_BYTES) as u64).len(TILE_BYTES).map_mut(&*file) }?
            }
        });
        self.grid.resize(self.grid.len().max(variant / TILE_VARIANTS + 1), Vec::new());
        let row = &mut self.grid[variant / TILE_VARIANTS];
        row.resize(row.len().max(sample / TILE_SAMPLES + 1), None);
        row[sample / TILE_SAMPLES] = Some(number);
        Ok(number)
    }

    /// Fills `tokens` from a variant's row. A cell that was never set is a missing call.
    pub fn row(&self, variant: usize, tokens: &mut [Token]) {
        tokens.fill(token::MISSING);
        for (tokens, sample) in tokens.chunks_mut(TILE_SAMPLES).zip((0..).step_by(TILE_SAMPLES)) {
            let Some(tile) = self.tile(variant, sample) else { continue };
            let cells = &self.tiles[tile][variant % TILE_VARIANTS * TILE_SAMPLES..];
            tokens.iter_mut().zip(cells).for_each(|(to, &cell)| *to = if cell == 0 { *to } else { cell ^ FLIP });
        }
    }

    /// As [`Mapped::release`](samples::file::Mapped::release).
    pub fn release(&self) {
        #[cfg(unix)]
        for tile in self.tiles.iter().skip(TILES_IN_MEMORY) {
            // SAFETY: what was written to a shared file map stays in the file, and comes back when it is next used.
            let _ = unsafe { tile.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }
}
