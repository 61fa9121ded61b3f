//! Reads the calls of an array in memory.

use crate::{
    Array,
    calls::{Alphabet, Moments, Rules},
    columnar::Cells,
    options::ReadOptions,
    reader::{Pass, Reader, Stop, block_variants, in_order},
};
use genotypes::{Sample, Variant, format_compact, row_bytes};
use rayon::prelude::*;
use samples::{
    Named, Result, Roster, check_sample_count,
    columnar::Values,
    error::{fail, quote},
};

/// The bytes of a row that are taken together, so that an array in C's order gives each line of the cache once.
const LINE_BYTES: usize = 64;

pub struct ArrayReader {
    array: Array,
    roster: Roster,
}

impl ArrayReader {
    /// An array names no samples. It takes the IDs of a lent trait, so that other tables can be matched by them.
    pub fn open(array: &Array, options: &ReadOptions) -> Result<Self> {
        let [samples, variants] = array.shape;
        if samples == 0 || variants == 0 {
            fail!(&array.name, "its shape is {samples} x {variants}; give a row per sample and a column per variant");
        }
        check_sample_count(&array.name, samples)?;
        let traits = &options.traits;
        let frame = traits.pheno.as_ref().and_then(|pheno| Named::among(pheno, &traits.frames).frame);
        let named = frame.map(|frame| Roster::of_frame(frame, traits.id_column.as_deref())).transpose()?;
        let samples = match named.filter(|named| named.samples.len() == samples) {
            Some(named) => named.samples.to_vec(),
            None => vec![Sample::default(); samples],
        };
        Ok(Self { array: array.clone(), roster: Roster::new(&array.name, samples, Vec::new())? })
    }

    /// Packs the calls of some variants into `rows`.
    fn decode(&self, indices: &[usize], rules: &Rules, rows: &mut [u8]) -> Result<Vec<Variant>> {
        let samples = self.array.shape[0];
        let columns = self.array.columns(indices);
        let alphabet = Alphabet::default();
        let mut cells = Cells::default();
        let mut variants = Vec::new();
        for (at, (index, row)) in indices.iter().zip(rows.chunks_mut(row_bytes(samples))).enumerate() {
            let column = Values::plain(columns.slice(at * samples, samples));
            cells.clear();
            if let Err(sample) = cells.extend(&column, 0, &alphabet, rules.threshold) {
                let value = quote(column.item_text(sample));
                let advice = "give 0, 1, 2, a dosage between them, or for a missing call NaN or -1";
                fail!(&self.array.name, "{value} at [{sample}, {index}] is not a genotype; {advice}");
            }
            let mut variant = Variant::named(format_compact!("variant{index}"));
            alphabet.pack(&mut cells.tokens, &mut variant, rules, &self.roster, row)?;
            Moments::excess_of(&cells.dosages, rules.threshold).rate(&mut variant, row, samples);
            variants.push(variant);
        }
        Ok(variants)
    }
}

impl Reader for ArrayReader {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.array.shape[1])
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let [samples, variants] = self.array.shape;
        let together = LINE_BYTES / self.array.width();
        let rules = pass.rules;
        pass.by_index(variants, block_variants(samples), |indices| {
            let mut rows = vec![0; indices.len() * row_bytes(samples)];
            let tasks = indices.par_chunks(together).zip(rows.par_chunks_mut(together * row_bytes(samples)));
            let variants = in_order(tasks.map(|(indices, rows)| self.decode(indices, rules, rows)))?;
            Ok((variants.concat(), rows.into()))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_schema::DataType;

    use std::ops::ControlFlow;

    use genotypes::call_at;

    use super::*;
    use crate::{Input, Source, Wanted};

    const SHAPE: [usize; 2] = [37, 70];

    fn copies(sample: usize, variant: usize) -> i16 {
        ((sample * sample + 3 * variant + sample * variant / 5) % 4) as i16 - 1
    }

    /// Big-endian numbers, by `first` and `strides`.
    fn read(first: usize, strides: [isize; 2], value: fn(usize, usize) -> i16) -> Result<Vec<Vec<i16>>> {
        let mut bytes = vec![0; 2 * SHAPE[0] * SHAPE[1]];
        for (sample, variant) in (0..SHAPE[0]).flat_map(|sample| (0..SHAPE[1]).map(move |variant| (sample, variant))) {
            let at = first.wrapping_add_signed(sample as isize * strides[0] + variant as isize * strides[1]);
            bytes[at..at + 2].copy_from_slice(&value(sample, variant).to_be_bytes());
        }
        let array = Array {
            name: "X".into(),
            bytes: Arc::new(bytes),
            first,
            shape: SHAPE,
            strides,
            number: DataType::Int16,
            is_swapped: cfg!(target_endian = "little"),
        };
        let mut columns = Vec::new();
        let input = Input::open(&["X"], &ReadOptions { array: Some(array), ..ReadOptions::default() })?;
        input.read(Wanted::All, &mut |block| {
            let call = |at, sample| call_at(block.row(at), sample).copies().map_or(-1, i16::from);
            columns.extend((0..block.variants.len()).map(|at| (0..SHAPE[0]).map(|sample| call(at, sample)).collect()));
            ControlFlow::Continue(())
        })?;
        Ok(columns)
    }

    #[test]
    fn any_strides_give_the_same_calls() {
        let column = |variant| Vec::from_iter((0..SHAPE[0]).map(|sample| copies(sample, variant)));
        for (first, strides) in [(0, [140, 2]), (0, [2, 74]), (36 * 140, [-140, 2])] {
            assert_eq!(read(first, strides, copies).unwrap(), Vec::from_iter((0..SHAPE[1]).map(column)));
        }
    }

    #[test]
    fn a_number_that_is_no_call_is_named_by_its_place() {
        let error = read(0, [140, 2], |sample, variant| if [sample, variant] == [20, 66] { 3 } else { 2 }).unwrap_err();
        assert!(error.to_string().starts_with("X: '3' at [20, 66] is not a genotype"), "{error}");
    }
}
