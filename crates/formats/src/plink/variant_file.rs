//! `.bim`, `.pvar` and `.map` files. Lines are indexed on opening and parsed when their variant is read.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use genotypes::{MOST_VARIANTS, Variant};
use rayon::prelude::*;
use samples::{
    Result,
    error::fail,
    file,
    text::{compact, lines, words},
};

use crate::{place, reader::in_order};

pub struct VariantFile {
    pub path: PathBuf,
    text: Bytes,
    starts: Vec<usize>,
    /// The columns of the chromosome, ID, position, ALT, REF and INFO.
    columns: [Option<usize>; 6],
}

impl VariantFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut text = file::map(path)?.shared();
        // Compressed text, or text with a byte-order mark, cannot be used from the map.
        if !text[..text.len().min(2)].is_ascii() {
            text = file::text(path, MOST_VARIANTS as usize)?.into();
        }
        let (mut starts, mut columns) = (Vec::new(), None);
        for line in lines(&text).filter(|line| !line.trim_ascii_start().is_empty()) {
            if line.starts_with(b"#CHROM") {
                let find = |name: &str| words(line).position(|word| word == name.as_bytes());
                columns = Some(["#CHROM", "ID", "POS", "ALT", "REF", "INFO"].map(find));
            } else if !line.starts_with(b"#") {
                starts.push(line.as_ptr().addr() - text.as_ptr().addr());
                // The column of centimorgans is optional.
                columns.get_or_insert_with(|| match words(line).count() {
                    3 => [Some(0), Some(1), Some(2), None, None, None],
                    4 if file::extension(path) == "map" => [Some(0), Some(1), Some(3), None, None, None],
                    5 => [Some(0), Some(1), Some(2), Some(3), Some(4), None],
                    _ => [Some(0), Some(1), Some(3), Some(4), Some(5), None],
                });
            }
        }
        Ok(Self { path: path.to_owned(), text, starts, columns: columns.unwrap_or_default() })
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn variants(&self, indices: &[usize]) -> Result<Vec<Variant>> {
        in_order(indices.par_iter().with_min_len(256).map(|&index| self.variant(index)))
    }

    /// The variant that counts ALT, which a `.bim` file calls allele 1.
    pub fn variant(&self, index: usize) -> Result<Variant> {
        let start = self.starts[index];
        let number = || lines(&self.text[..start]).count() + 1;
        let needed = self.columns.iter().flatten().max().map_or(0, |last| last + 1);
        let mut cells: [&[u8]; 6] = [b""; 6];
        let mut found = 0;
        for word in words(lines(&self.text[start..]).next().unwrap_or_default()).take(needed) {
            if let Some(cell) = self.columns.iter().position(|&column| column == Some(found)) {
                cells[cell] = word;
            }
            found += 1;
        }
        if found < needed {
            fail!(&self.path, "line {} has {found} columns and needs {needed}; it may be cut off", number());
        }
        let [chrom, id, pos, allele, other, info] = cells;
        let Some(pos) = place::position(pos) else {
            fail!(&self.path, "line {}: {}", number(), place::not_a_position(pos))
        };
        let (chrom, allele, other_allele) = (place::name(chrom), place::name(allele), place::name(other));
        Ok(Variant { id: compact(id), chrom, pos, allele, other_allele, info: place::info_among(info) })
    }
}
