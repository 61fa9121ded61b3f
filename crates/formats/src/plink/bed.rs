//! PLINK 1 `.bed` files, whose rows are used straight from the memory map.

use std::path::Path;

use genotypes::row_bytes;
use samples::{Result, Roster, error::fail, file};

use super::{sample_file, variant_file::VariantFile};
use crate::{
    files::companion,
    reader::{Pass, Reader, Stop, block_variants, chosen_rows},
};

/// The signature, and the mode of a row per variant.
pub const BED_MAGIC: [u8; 3] = [0x6c, 0x1b, 0x01];

pub struct Bed {
    bytes: file::Mapped,
    roster: Roster,
    variants: VariantFile,
}

impl Bed {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = file::map(path)?;
        if bytes.starts_with(&[0x6c, 0x1b, 0x00]) {
            fail!(path, "the file has a row per sample, as before PLINK 0.99; rewrite it with plink --make-bed");
        } else if !bytes.starts_with(&BED_MAGIC) {
            fail!(path, "this is not a PLINK bed file, which starts with the bytes 6c 1b 01; export it again");
        }
        let roster = sample_file::read(&companion(path, &["fam", "psam"])?)?;
        let variants = VariantFile::open(&companion(path, &["bim", "pvar"])?)?;
        let (found, samples) = (bytes.len(), roster.samples.len());
        let expected = BED_MAGIC.len() + variants.len() * row_bytes(samples);
        if found != expected {
            fail!(
                path,
                "the file has {found} bytes, but {} variants and {samples} samples need {expected}; \
                 it is cut off, or does not belong with {} and {}",
                variants.len(),
                variants.path.display(),
                roster.path.display()
            );
        }
        Ok(Self { bytes, roster, variants })
    }
}

impl Reader for Bed {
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
            Ok((
                self.variants.variants(indices)?,
                chosen_rows(&self.bytes[BED_MAGIC.len()..], row_bytes(samples), indices),
            ))
        })
    }
}
