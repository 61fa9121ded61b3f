//! Text with a row per sample. It is parsed once, on opening.

use genotypes::CompactString;
use rayon::prelude::*;
use samples::Result;

use super::rows::Text;
use crate::{
    calls::Alphabet,
    layout::SampleRows,
    reader::in_order,
    spill::{Spill, Spilled},
};

pub fn read(text: &Text, columns: &SampleRows) -> Result<Spilled> {
    let count = columns.genotypes.len();
    let slots = text.slots(&columns.genotypes, &Vec::from_iter(columns.fields.iter().map(|field| field.0)));
    let alphabets: Vec<Alphabet> = (0..count).map(|_| Alphabet::default()).collect();
    let mut spill = Spill::new(&text.path, (0..count).map(|index| columns.variant(index)).collect());
    let mut fields = vec![Vec::new(); columns.fields.len()];
    let mut tokens = Vec::new();
    text.records()?.for_each(|mut records| {
        records.retain(|record| text.is_row(record));
        spill.expect(records.len(), text.most_line_bytes)?;
        // A line too short for its cells is refused before room is made for them.
        if let Some(&short) = records.iter().find(|record| record.bytes.len() + 1 < count) {
            text.cells(short, |_, _| ())?;
        }
        tokens.resize(records.len() * count, 0);
        let rows = in_order(tokens.par_chunks_mut(count).zip(records).map(|(tokens, record)| {
            let mut texts = vec![CompactString::default(); columns.fields.len()];
            let dosages = text.split(record, &slots, |at| &alphabets[at], tokens, &mut texts)?;
            Ok((texts, dosages))
        }))?;
        for (texts, dosages) in rows {
            fields.iter_mut().zip(texts).for_each(|(field, cell)| field.push(cell));
            dosages.into_iter().for_each(|(at, dosage)| spill.excesses[at].add_excess(dosage, text.threshold));
        }
        spill.push(&tokens)
    })?;
    let roster = columns.roster(&text.path, spill.samples(), fields)?;
    Ok(Spilled { spill, roster, alphabets })
}
