//! Text with a row per variant and a column per sample.

use genotypes::CompactString;
use samples::{Error, Result, Roster};

use super::rows::{Slot, Text};
use crate::{
    calls::{Alphabet, Moments, Token},
    layout::{SampleColumns, VariantColumns},
    reader::{Pass, Reader, Stop},
    records::Record,
};

pub struct ByVariant {
    text: Text,
    columns: SampleColumns,
    slots: Vec<Slot>,
}

impl ByVariant {
    pub(super) fn new(text: Text, columns: SampleColumns) -> Self {
        Self { slots: text.slots(&columns.genotypes, &columns.variant.all()), text, columns }
    }
}

impl Reader for ByVariant {
    fn roster(&mut self) -> &mut Roster {
        &mut self.columns.roster
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let Self { text, columns, slots } = self;
        let samples = columns.genotypes.len();
        let rules = pass.rules;
        let decode = |tokens: &mut Vec<Token>, record: Record<'_>, row: &mut [u8]| {
            let alphabet = Alphabet::default();
            let mut texts = <[CompactString; VariantColumns::MOST]>::default();
            tokens.resize(samples, 0);
            let dosages = text.split(record, slots, |_| &alphabet, tokens, &mut texts)?;
            let at_line = |cause| Error::new(&text.path, format!("line {}: {cause}", record.number));
            let mut variant = columns.variant.variant(texts).map_err(at_line)?;
            alphabet.pack(tokens, &mut variant, rules, &columns.roster, row)?;
            Moments::excess_of(&dosages, rules.threshold).rate(&mut variant, row, samples);
            Ok(variant)
        };
        pass.by_record(text.records()?, samples, |record| text.is_row(record), decode)
    }
}
