//! What a stage must hold whatever its budget. The rest of `--memory` goes to the packed genotypes and the search,
//! which can do with little.

use crate::{Context, Error, Genotypes, Result, Summary, units::bytes};

/// The program, the readers' blocks, and a row group of a table.
const BASE: u64 = 32 << 20;
/// A smaller budget keeps the genotypes off the heap, and is not held against a stage that needs no more than this.
const LEAST_BUDGET: u64 = 64 << 20;

/// A sample's names and trait.
const SAMPLE: u64 = 250;
/// A variant's place in the map, and all that a search holds of it but its calls.
pub const MAPPED_VARIANT: u64 = 64;
pub const SEARCHED_VARIANT: u64 = 330;

/// A kept combination, from its lists to its row in the candidates table.
pub const CANDIDATE: u64 = 900;

/// A candidate with its tests, and its row in the results table.
pub fn tested_row(order: usize) -> u64 {
    2400 + 110 * stats::cell_count(order.min(stats::MAX_ORDER)) as u64
}

/// The most that the readers hold of a format that they must decode.
pub fn reading_bytes(context: &Context) -> u64 {
    (128 << 20) * (1 + context.threads() as u64)
}

#[derive(Clone, Debug)]
pub struct Needs {
    /// Each with what it is for.
    parts: Vec<(u64, &'static str)>,
    /// What the data may add: hits beyond `--top`, and more checks at once.
    possible: u64,
    /// The part of that which is for the hits.
    flood: u64,
}

impl Needs {
    /// Those of any stage that reads these genotypes, with so many bytes for each variant.
    pub fn of(genotypes: &Genotypes, per_variant: u64) -> Self {
        let variants = genotypes.variant_count().unwrap_or_default() as u64;
        let parts = vec![
            (BASE + genotypes.samples().len() as u64 * SAMPLE, "the samples"),
            (variants * per_variant, "the variants"),
        ];
        Self { parts, possible: 0, flood: 0 }
    }

    /// Those of a stage that holds only rows.
    pub fn of_rows(rows: u64, each: u64) -> Self {
        Self { parts: vec![(BASE, "the program")], possible: 0, flood: 0 }.with_rows([rows, 0], each)
    }

    /// Adds so many bytes, and those that there may be besides.
    pub fn with(mut self, [bytes, possible]: [u64; 2], purpose: &'static str) -> Self {
        self.parts.push((bytes, purpose));
        self.possible += possible;
        self
    }

    /// Adds so many rows, and those that there may be besides.
    pub fn with_rows(mut self, rows: [u64; 2], each: u64) -> Self {
        self.flood += rows[1] * each;
        self.with(rows.map(|rows| rows * each), "the rows")
    }

    pub fn total(&self) -> u64 {
        self.parts.iter().map(|part| part.0).sum()
    }

    /// The most that the stage can take, beside its packed genotypes and its search.
    pub fn most(&self) -> u64 {
        self.total() + self.possible
    }

    /// Follows a forecast of [`Needs::most`], which is far too high for a cohort with few hits.
    pub fn caveat(&self) -> Summary {
        let mut summary = Summary::default();
        if self.flood > 0 {
            let flood = bytes(self.flood);
            summary.say(format!("Of that, {flood} are needed only if hits fill the lists to --max-significant"));
        }
        summary.count("memory_for_hits", self.flood);
        summary
    }

    /// The context with what these needs leave of its memory. Fails if they leave nothing.
    pub fn reserve<'a>(&self, context: &Context<'a>) -> Result<Context<'a>> {
        if self.total() <= context.memory.max(LEAST_BUDGET) {
            return Ok(Context { memory: context.memory.saturating_sub(self.total()), ..*context });
        }
        let (most, purpose) = self.parts.iter().max().copied().unwrap_or_default();
        let (needed, allowed) = (bytes(self.total()), bytes(context.memory));
        let message = format!("this needs {needed}, of which {} are for {purpose}", bytes(most));
        Err(Error::input(format!("{message}, and --memory allows {allowed}; raise it")))
    }
}
