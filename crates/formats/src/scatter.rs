//! Tables with a row per call, in any order. One pass drops each call into its place in a matrix, and variants stream
//! from there.

use std::{cmp::Ordering, path::PathBuf, sync::Mutex};

use foldhash::HashMap;
use genotypes::{CompactString, Variant};
use rayon::prelude::*;
use samples::{
    Field, Result, Roster, check_sample_count,
    error::{At, fail, quote},
    natural,
};

use crate::{
    calls::{Alphabet, Moments, Threshold, Token},
    layout::{CallColumns, Header},
    matrix::{Matrix, scratch_error},
    reader::{Pass, Reader, Stop, block_variants, decode_rows},
};

/// The cells that identify a sample or a variant.
type Key = Vec<CompactString>;

/// Numbers keys in the order that they are first seen.
#[derive(Default)]
pub struct Numbering {
    keys: Vec<Key>,
    numbers: HashMap<Key, u32>,
}

impl Numbering {
    #[inline]
    pub fn number(&mut self, key: &[CompactString]) -> u32 {
        self.numbers.get(key).copied().unwrap_or_else(|| {
            self.numbers.insert(key.to_owned(), self.keys.len() as u32);
            self.keys.push(key.to_owned());
            self.keys.len() as u32 - 1
        })
    }
}

pub struct Scatter {
    path: PathBuf,
    pub columns: CallColumns,
    /// The columns of a sample's key, and their names: its IDs, then its trait and sex.
    pub sample_columns: Vec<usize>,
    sample_names: Vec<CompactString>,
    pub alphabet: Alphabet,
    pub threshold: Threshold,
    pub samples: Mutex<Numbering>,
    pub variants: Mutex<Numbering>,
    matrix: Mutex<Matrix>,
    excesses: Mutex<HashMap<u32, Moments>>,
}

impl Scatter {
    pub fn new(header: &Header<'_>) -> Result<Self> {
        let columns = header.call_columns()?;
        let ids = [Some((columns.sample, "IID".into())), columns.family.map(|family| (family, "FID".into()))];
        let fields = columns.fields.iter().map(|&at| (at, header.names[at].clone()));
        let (sample_columns, sample_names) = ids.into_iter().flatten().chain(fields).unzip();
        let (alphabet, samples, variants, matrix, excesses) = Default::default();
        let path = header.path.to_owned();
        let threshold = header.options.threshold;
        Ok(Self {
            path,
            columns,
            sample_columns,
            sample_names,
            alphabet,
            threshold,
            samples,
            variants,
            matrix,
            excesses,
        })
    }

    /// Stores calls, given the numbers of their variants and samples. Each of `dosages` has its place among them.
    pub fn put(&self, variants: &[u32], samples: &[u32], tokens: &[Token], dosages: &[(usize, f32)]) -> Result<()> {
        check_sample_count(&self.path, samples.iter().fold(0, |most, &sample| sample.max(most)) as usize + 1)?;
        let mut matrix = self.matrix.lock().expect("no holder panics");
        for ((&variant, &sample), &token) in variants.iter().zip(samples).zip(tokens) {
            if !matrix.set(variant as usize, sample as usize, token).map_err(scratch_error)? {
                let key = |all: &Mutex<Numbering>, at| all.lock().expect("no holder panics").keys[at as usize].clone();
                let sample = quote(&key(&self.samples, sample)[0]);
                let variant = quote(key(&self.variants, variant).join(" "));
                fail!(&self.path, "sample {sample} has more than one row for variant {variant}; keep one");
            }
        }
        let mut excesses = self.excesses.lock().expect("no holder panics");
        dosages
            .iter()
            .for_each(|&(at, dosage)| excesses.entry(variants[at]).or_default().add_excess(dosage, self.threshold));
        Ok(())
    }

    /// Sorts variants by place and name and samples by name, so that the order of the rows does not matter.
    pub fn finish(self) -> Result<Scattered> {
        let path = &self.path;
        let keys = |numbering: Mutex<Numbering>| numbering.into_inner().expect("no holder panics").keys;
        let mut samples: Vec<(Key, usize)> = keys(self.samples).into_iter().zip(0..).collect();
        samples.par_sort_by(|a, b| natural::compare(&a.0[0], &b.0[0]).then_with(|| a.0.cmp(&b.0)));
        let ids = 1 + usize::from(self.columns.family.is_some());
        if let Some(pair) = samples.windows(2).find(|pair| pair[0].0[..ids] == pair[1].0[..ids]) {
            fail!(path, "the rows of sample {} disagree on its trait or sex; make them agree", quote(&pair[0].0[0]));
        }
        let field = |(at, name): (usize, CompactString)| Field {
            name,
            values: samples.iter().map(|s| s.0[at].clone()).collect(),
        };
        let fields = self.sample_names.into_iter().enumerate().map(field).collect();
        let roster = Roster { notes: self.columns.notes, ..Roster::of_columns(path, samples.len(), fields, None)? };
        let variant = |(key, number)| self.columns.variant.variant(key).map(|variant| (variant, number));
        let variants: Result<Vec<_>, _> = keys(self.variants).into_iter().zip(0..).map(variant).collect();
        let mut variants = variants.at(path)?;
        variants.par_sort_by(|a, b| by_place(&a.0, &b.0));
        let order = samples.iter().map(|sample| sample.1).collect();
        let matrix = self.matrix.into_inner().expect("no holder panics");
        let excesses = self.excesses.into_inner().expect("no holder panics");
        Ok(Scattered { roster, variants, order, excesses, matrix, alphabet: self.alphabet })
    }
}

fn by_place(a: &Variant, b: &Variant) -> Ordering {
    let text = |of: fn(&Variant) -> Option<&str>| natural::compare(of(a).unwrap_or(""), of(b).unwrap_or(""));
    (text(|variant| variant.chrom.as_deref()).then(a.pos.cmp(&b.pos)))
        .then_with(|| natural::compare(&a.id, &b.id))
        .then_with(|| (&a.other_allele, &a.allele).cmp(&(&b.other_allele, &b.allele)))
}

pub struct Scattered {
    roster: Roster,
    /// Each with its number in the matrix.
    variants: Vec<(Variant, usize)>,
    /// Each sample's number in the matrix.
    order: Vec<usize>,
    excesses: HashMap<u32, Moments>,
    matrix: Matrix,
    alphabet: Alphabet,
}

impl Reader for Scattered {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.variants.len())
    }

    fn release(&self) {
        self.matrix.release();
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let samples = self.roster.samples.len();
        let rules = pass.rules;
        pass.by_index(self.variants.len(), block_variants(samples), |indices| {
            decode_rows(indices, samples, |[cells, tokens]: &mut [Vec<u8>; 2], index, row| {
                let (mut variant, number) = self.variants[index].clone();
                cells.resize(samples, 0);
                self.matrix.row(number, cells);
                tokens.clear();
                tokens.extend(self.order.iter().map(|&sample| cells[sample]));
                self.alphabet.pack(tokens, &mut variant, rules, &self.roster, row)?;
                self.excesses.get(&(number as u32)).iter().for_each(|excess| excess.rate(&mut variant, row, samples));
                Ok(variant)
            })
        })
    }
}
