//! `.bim`, `.pvar` and `.map` files. Lines are indexed on opening and parsed when their variant is read.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use genotypes::Variant;
use rayon::prelude::*;

use crate::{
    Result,
    error::fail,
    file, place,
    reader::in_order,
    text::{compact, lines, words},
};

pub struct VariantFile {
    pub path: PathBuf,
    text: Bytes,
    starts: Vec<usize>,
    /// The columns of the chromosome, ID, position, ALT and REF.
    columns: [Option<usize>; 5],
}

impl VariantFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut text = file::map(path)?.shared();
        // Compressed text, or text with a byte-order mark, cannot be used from the map.
        if !text[..text.len().min(2)].is_ascii() {
            text = file::text(path)?.into();
        }
        let (mut starts, mut columns) = (Vec::new(), None);
        for line in lines(&text).filter(|line| !line.trim_ascii_start().is_empty()) {
            if line.starts_with(b"#CHROM") {
                let find = |name: &str| words(line).position(|word| word == name.as_bytes());
                columns = Some(["#CHROM", "ID", "POS", "ALT", "REF"].map(find));
            } else if !line.starts_with(b"#") {
                starts.push(line.as_ptr().addr() - text.as_ptr().addr());
                // The column of centimorgans is optional.
                columns.get_or_insert_with(|| match words(line).count() {
                    3 => [Some(0), Some(1), Some(2), None, None],
                    4 if file::extension(path) == "map" => [Some(0), Some(1), Some(3), None, None],
                    5 => [0, 1, 2, 3, 4].map(Some),
                    _ => [0, 1, 3, 4, 5].map(Some),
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
        let (mut cells, mut found): ([&[u8]; 5], _) = ([b""; 5], 0);
        for word in words(lines(&self.text[start..]).next().unwrap_or_default()).take(needed) {
            if let Some(cell) = self.columns.iter().position(|&column| column == Some(found)) {
                cells[cell] = word;
            }
            found += 1;
        }
        if found < needed {
            fail!(&self.path, "line {} has {found} columns and needs {needed}; it may be cut off", number());
        }
        let [chrom, id, pos, allele, other] = cells;
        let Some(pos) = place::position(pos) else {
            fail!(&self.path, "line {}: {}", number(), place::not_a_position(pos))
        };
        let (chrom, allele, other_allele) = (place::name(chrom), place::name(allele), place::name(other));
        Ok(Variant { id: compact(id), chrom, pos, allele, other_allele, info: None })
    }
}
