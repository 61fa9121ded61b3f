//! Writing bed, bim and fam files.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use genotypes::{Class, CompactString, Sample, Sex, Trait, Variant, format_compact};
use samples::{
    Result,
    error::{At, fail, quote},
    spell_measurement,
};

use crate::plink::BED_MAGIC;

pub struct BedEncoder {
    path: PathBuf,
    bed: BufWriter<File>,
    bim: BufWriter<File>,
}

/// A value as one of the blank-separated columns.
fn word<'a>(path: &Path, value: Option<&'a CompactString>, absent: &'a str) -> Result<&'a str> {
    match value.filter(|value| !value.is_empty()) {
        Some(value) if value.contains(char::is_whitespace) => {
            fail!(path, "PLINK files cannot hold the space in {}; write .arrow or .parquet", quote(value))
        }
        value => Ok(value.map_or(absent, CompactString::as_str)),
    }
}

impl BedEncoder {
    pub fn create(path: &Path, samples: &[Sample], classes: &Trait) -> Result<Self> {
        let create = |path: &Path| File::create(path).map(|file| BufWriter::with_capacity(1 << 20, file)).at(path);
        let mut fam = create(&path.with_extension("fam"))?;
        for (at, sample) in samples.iter().enumerate() {
            let numbered = format_compact!("sample{}", at + 1);
            let id = word(path, sample.id.as_ref(), &numbered)?;
            let sex = sample.sex.map_or(0, |sex| if sex == Sex::Male { 1 } else { 2 });
            let class = match classes {
                Trait::Classes(classes) => {
                    classes[at].map(|class| if class == Class::Case { "2" } else { "1" }.to_owned())
                }
                Trait::Values(values) => values[at].map(spell_measurement),
            };
            let class = class.as_deref().unwrap_or("-9");
            writeln!(fam, "{}\t{id}\t0\t0\t{sex}\t{class}", word(path, sample.family.as_ref(), id)?).at(path)?;
        }
        fam.flush().at(path)?;
        let mut bed = create(path)?;
        bed.write_all(&BED_MAGIC).at(path)?;
        Ok(Self { path: path.to_owned(), bed, bim: create(&path.with_extension("bim"))? })
    }

    pub fn write(&mut self, variant: &Variant, row: &[u8]) -> Result<()> {
        let path = &self.path;
        let chrom = word(path, variant.chrom.as_ref(), "0")?;
        let id = word(path, Some(&variant.id), ".")?;
        // PLINK 2 takes a comma for a list of alleles, which a bed file cannot have.
        let allele = word(path, variant.allele.as_ref(), "0")?.replace(',', "+");
        let other = word(path, variant.other_allele.as_ref(), "0")?.replace(',', "+");
        writeln!(self.bim, "{chrom}\t{id}\t0\t{}\t{allele}\t{other}", variant.pos.unwrap_or(0)).at(path)?;
        self.bed.write_all(row).at(path)
    }

    pub fn finish(mut self) -> Result<()> {
        self.bim.flush().and_then(|()| self.bed.flush()).at(&self.path)
    }
}
