//! PLINK 1 `.ped` files, with their `.map`.

use std::path::Path;

use genotypes::CompactString;
use rayon::prelude::*;
use samples::{
    FAM_COLUMNS, Field, Result, Roster,
    error::{fail, quote},
    text::{compact, words},
};

use super::variant_file::VariantFile;
use crate::{
    calls::{Alphabet, Token, token},
    files::companion,
    options::ReadOptions,
    reader::in_order,
    records::{LINES, Record, Records},
    spill::{Spill, Spilled},
};

pub fn open(path: &Path, options: &ReadOptions) -> Result<Spilled> {
    let records = Records::open(path, 0, LINES, options.most_line_bytes())?;
    let map = VariantFile::open(&companion(path, &["map"])?)?;
    let count = map.len();
    if count == 0 {
        fail!(&map.path, "the file lists no variants; check the export");
    }
    let variants = map.variants(&Vec::from_iter(0..count))?;
    let alphabets: Vec<Alphabet> = (0..count).map(|_| Alphabet::of_ped()).collect();
    let mut fields = FAM_COLUMNS.map(|name| Field { name: name.into(), values: Vec::new() });
    let mut spill = Spill::new(path, variants.clone());
    let parse = |record: &Record<'_>| -> Result<(Vec<CompactString>, Vec<Token>)> {
        let mut cells = words(record.bytes);
        let pedigree = cells.by_ref().take(FAM_COLUMNS.len()).map(compact).collect();
        let cells: Vec<&[u8]> = cells.collect();
        let tokens: Vec<Token> = if cells.len() == 2 * count {
            cells.as_chunks().0.iter().zip(&alphabets).map(|(&pair, alphabet)| alphabet.ped_token(pair)).collect()
        } else if cells.len() == count && cells.iter().all(|cell| cell.len() == 2) {
            // `--recode compound-genotypes`
            cells.iter().zip(&alphabets).map(|(cell, alphabet)| alphabet.ped_token([&cell[..1], &cell[1..]])).collect()
        } else {
            let (line, found, needed) = (record.number, words(record.bytes).count(), FAM_COLUMNS.len() + 2 * count);
            fail!(
                path,
                "line {line} has {found} columns, but the {count} variants of the map need {needed}; check both"
            )
        };
        if let Some(at) = token::first_invalid(&tokens) {
            fail!(path, "line {}: variant {} has too many alleles; check it", record.number, quote(&variants[at].id));
        }
        Ok((pedigree, tokens))
    };
    records.for_each(|mut records| {
        records.retain(|record| words(record.bytes).next().is_some_and(|first| first[0] != b'#'));
        spill.expect(records.len(), options.most_line_bytes())?;
        let (pedigrees, tokens): (Vec<_>, Vec<_>) = in_order(records.par_iter().map(parse))?.into_iter().unzip();
        for pedigree in pedigrees {
            fields.iter_mut().zip(pedigree).for_each(|(field, cell)| field.values.push(cell));
        }
        spill.push(&tokens.concat())
    })?;
    Ok(Spilled { roster: Roster::of_plink(path, spill.samples(), fields.into())?, spill, alphabets })
}
