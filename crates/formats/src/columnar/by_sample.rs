//! A row per sample and a column per variant.

use genotypes::{CompactString, Variant};
use samples::{Result, Roster, check_sample_count, columnar::Dataset};

use super::cells::Cells;
use crate::{
    calls::{Alphabet, Moments},
    layout::SampleRows,
    place,
    reader::{Pass, Reader, Stop, block_variants, decode_rows},
};

pub struct BySample {
    dataset: Dataset,
    columns: SampleRows,
    roster: Roster,
    chrom: Option<CompactString>,
}

impl BySample {
    pub fn open(dataset: Dataset, columns: SampleRows) -> Result<Self> {
        check_sample_count(&dataset.path, dataset.rows())?;
        let fields = columns.fields.iter().map(|field| dataset.texts(field.0, usize::MAX)).collect::<Result<_>>()?;
        let roster = columns.roster(&dataset.path, dataset.rows(), fields)?;
        let mut chroms = columns.chrom.map(|leaf| dataset.texts(leaf, usize::MAX)).transpose()?.unwrap_or_default();
        chroms.dedup();
        let chrom = if let [only] = &chroms[..] { place::name(only.as_bytes()) } else { None };
        Ok(Self { dataset, columns, roster, chrom })
    }
}

impl Reader for BySample {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.columns.genotypes.len())
    }

    fn release(&self) {
        self.dataset.release();
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let samples = self.roster.samples.len();
        let rules = pass.rules;
        pass.by_index(self.columns.genotypes.len(), block_variants(samples), |indices| {
            decode_rows(indices, samples, |cells: &mut Cells, index, row| {
                let alphabet = Alphabet::default();
                cells.clear();
                for group in &self.dataset.groups {
                    let column = (&self.dataset, group, self.columns.genotypes[index]);
                    cells.read(column, 0..group.rows, &alphabet, rules.threshold)?;
                }
                let mut variant = Variant { chrom: self.chrom.clone(), ..self.columns.variant(index) };
                alphabet.pack(&mut cells.tokens, &mut variant, rules, &self.roster, row)?;
                Moments::excess_of(&cells.dosages, rules.threshold).rate(&mut variant, row, samples);
                Ok(variant)
            })
        })
    }
}
