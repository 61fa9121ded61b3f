//! From decoded Arrow arrays to tokens and variants.

use std::ops::Range;

use arrow_array::{ArrowPrimitiveType, cast::AsArray, types::*};
use arrow_schema::DataType;
use fearless_simd::dispatch;
use genotypes::Variant;
use runtime::simd;
use samples::{
    Error, Result,
    columnar::{Dataset, Group, Interner, Values},
    error::quote,
};

use crate::{
    calls::{
        Alphabet, Threshold, Token, dosage,
        token::{self, Allele},
    },
    layout::VariantColumns,
};

/// The calls of some rows of a column.
#[derive(Default)]
pub struct Cells {
    pub tokens: Vec<Token>,
    /// With their places in `tokens`: at least those that are no whole numbers.
    pub dosages: Vec<(usize, f32)>,
}

impl Cells {
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.dosages.clear();
    }

    /// Appends rows of a column whose every row is a call.
    pub fn read(
        &mut self,
        (dataset, group, leaf): (&Dataset, &Group, usize),
        rows: Range<usize>,
        alphabet: &Alphabet,
        threshold: Threshold,
    ) -> Result<()> {
        let mut row = rows.start;
        for values in dataset.read(group, leaf, rows) {
            let values = values?;
            let wrong = |at: usize| not_a_genotype(dataset, group, leaf, row + at, &values.row_text(at));
            self.extend(&values, 0, alphabet, threshold).map_err(wrong)?;
            row += values.rows();
        }
        Ok(())
    }

    /// Appends what lies inside `depth` lists: genotypes, or lists of allele indices. Fails with the place among them
    /// of one that is neither.
    pub fn extend(
        &mut self,
        values: &Values,
        depth: usize,
        alphabet: &Alphabet,
        threshold: Threshold,
    ) -> Result<(), usize> {
        let start = self.tokens.len();
        match &values.lists[depth..] {
            [] => self.genotypes(values, alphabet, threshold),
            [calls] => {
                let alleles = alleles(values).ok_or(0usize)?;
                let call = |at: usize| token::of_alleles(alleles[calls.get(at).unwrap_or_default()].iter().copied());
                self.tokens.extend((0..calls.count()).map(call));
            }
            _ => return Err(0),
        }
        token::first_invalid(&self.tokens[start..]).map_or(Ok(()), Err)
    }

    fn genotypes(&mut self, values: &Values, alphabet: &Alphabet, threshold: Threshold) {
        let start = self.tokens.len();
        let first_dosage = self.dosages.len();
        self.tokens.resize(start + values.items.len(), token::MISSING);
        let tokens = &mut self.tokens[start..];
        let found = &mut self.dosages;
        let mut dosages = |numbers: &[f32]| {
            let has_fractions = dispatch!(simd::level(), _ => {
                tokens.iter_mut().zip(numbers).for_each(|(token, &number)| *token = threshold.cell(number));
                dosage::has_fractions(numbers)
            });
            if has_fractions {
                found.extend((start..start + numbers.len()).zip(numbers.iter().copied()));
            }
        };
        match values.items.data_type() {
            DataType::Float16 => dosages(&converted::<Float16Type, _>(values, f32::from)),
            DataType::Float32 => dosages(values.items.as_primitive::<Float32Type>().values()),
            DataType::Float64 => dosages(&converted::<Float64Type, _>(values, |number| number as f32)),
            DataType::Dictionary(..) => {
                let mut interner = Interner::default();
                let numbers = interner.items(values);
                let entry = |text: &genotypes::CompactString| {
                    let mut fraction = None;
                    (alphabet.token(text.as_bytes(), threshold, |dosage| fraction = Some(dosage)), fraction)
                };
                let entries: Vec<(Token, Option<f32>)> = interner.texts.iter().map(entry).collect();
                for (at, (token, number)) in tokens.iter_mut().zip(numbers).enumerate() {
                    *token = entries[number as usize].0;
                    found.extend(entries[number as usize].1.map(|dosage| (start + at, dosage)));
                }
            }
            _ if map_integers(values, tokens, token::of_copies) => {}
            _ => tokens.iter_mut().enumerate().for_each(|(at, token)| {
                *token = alphabet
                    .token(values.item_text(at).as_bytes(), threshold, |dosage| found.push((start + at, dosage)));
            }),
        }
        if let Some(nulls) = &values.nulls {
            (!nulls.inner()).set_indices().for_each(|at| tokens[at] = token::MISSING);
            let of_nulls = found[first_dosage..].iter_mut().filter(|(at, _)| nulls.is_null(at - start));
            of_nulls.for_each(|(_, dosage)| *dosage = f32::NAN);
        }
    }
}

fn converted<T: ArrowPrimitiveType, U>(values: &Values, convert: impl Fn(T::Native) -> U) -> Vec<U> {
    values.items.as_primitive::<T>().values().iter().map(|&number| convert(number)).collect()
}

/// Returns whether the items are integers.
fn map_integers<U>(values: &Values, out: &mut [U], convert: impl Fn(i64) -> U) -> bool {
    macro_rules! each_type {
        ($($kind:ty),+) => {$(
            if let Some(numbers) = values.items.as_primitive_opt::<$kind>() {
                let numbers = &numbers.values()[..];
                dispatch!(simd::level(), _ => for (out, &number) in out.iter_mut().zip(numbers) {
                    *out = convert(number.try_into().unwrap_or(i64::MAX));
                });
                return true;
            }
        )+};
    }
    each_type!(Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type, UInt64Type);
    false
}

/// `None` unless the items are indices of alleles.
fn alleles(values: &Values) -> Option<Vec<Allele>> {
    let mut alleles = vec![Allele::Unknown; values.items.len()];
    let allele = |index: i64| usize::try_from(index).map_or(Allele::Unknown, Allele::numbered);
    let are_indices = map_integers(values, &mut alleles, allele) || values.items.data_type().is_null();
    values.nulls.iter().for_each(|nulls| (!nulls.inner()).set_indices().for_each(|at| alleles[at] = Allele::Unknown));
    are_indices.then_some(alleles)
}

pub fn not_a_genotype(dataset: &Dataset, group: &Group, leaf: usize, row: usize, value: &str) -> Error {
    let name = quote(&dataset.leaves()[leaf].name);
    dataset.error(group, row, format!("{} in column {name} {}", quote(value), token::EXPECTED))
}

/// The variant of each row of a group.
pub fn variants(dataset: &Dataset, group: &Group, columns: &VariantColumns) -> Result<Vec<Variant>> {
    let texts = |leaf| Ok(dataset.group_texts(group, leaf, group.rows)?.into_iter());
    let mut cells = columns.all().into_iter().map(texts).collect::<Result<Vec<_>>>()?;
    let variant = |row| {
        let variant = columns.variant(cells.iter_mut().flat_map(Iterator::next));
        variant.map_err(|cause| dataset.error(group, row, cause))
    };
    (0..group.rows).map(variant).collect()
}
