//! What a stage must hold whatever its budget. The rest of `--memory` goes to the packed genotypes and the search,
//! which can do with little.

use crate::{Context, Error, Genotypes, Result, units::bytes};

/// The program, the readers' blocks, and a row group of a table.
const BASE: u64 = 32 << 20;
/// A smaller budget keeps the genotypes off the heap, and is not held against a stage that needs no more than this.
pub const LEAST_BUDGET: u64 = 64 << 20;

/// A sample's names and trait.
const SAMPLE: u64 = 250;
/// A variant's place in the map, and all that a search holds of it but its calls.
pub const MAPPED_VARIANT: u64 = 64;
pub const SEARCHED_VARIANT: u64 = 330;

/// A candidate that is read from one table and written to another.
pub const CANDIDATE: u64 = 900;

/// So many candidates with their tests, of which so many also have their rows of a results table.
pub fn tested_bytes(order: usize, rows: u64, tabulated: u64) -> u64 {
    let cells = stats::cell_count(order.min(stats::MAX_ORDER)) as u64;
    rows * (1400 + 45 * cells) + tabulated.min(rows) * (1000 + 65 * cells)
}

/// The most that the readers hold of a format that they must decode.
pub fn reading_bytes(context: &Context) -> u64 {
    (128 << 20) * (1 + context.threads() as u64)
}

#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// Each with what it is for.
    parts: Vec<(u64, &'static str)>,
    /// What it takes besides if there is room: more checks at once.
    possible: u64,
}

impl Needs {
    /// Those of any stage that reads these genotypes, with so many bytes for each variant.
    pub fn of(genotypes: &Genotypes, per_variant: u64) -> Self {
        let variants = genotypes.variant_count().unwrap_or_default() as u64;
        Self::default()
            .with(BASE + genotypes.samples().len() as u64 * SAMPLE, "the samples")
            .with(variants * per_variant, "the variants")
    }

    /// Those of a stage that holds only rows.
    pub fn of_rows(bytes: u64) -> Self {
        Self::default().with(BASE, "the program").with_rows(bytes)
    }

    pub fn with(mut self, bytes: u64, purpose: &'static str) -> Self {
        self.parts.push((bytes, purpose));
        self
    }

    pub fn with_possible(self, bytes: u64) -> Self {
        Self { possible: self.possible + bytes, ..self }
    }

    pub fn with_rows(self, bytes: u64) -> Self {
        self.with(bytes, "the rows")
    }

    /// Adds the least that a search by so many scores can do with.
    pub fn with_search(self, order: usize, genotypes: &Genotypes, scores: usize) -> Self {
        self.with(search::least_memory(order, genotypes.sizes(), scores) as u64, "the search's threads")
    }

    /// Adds genotypes that pack into so many bytes, and that keep up to a third of any budget from the other needs.
    pub fn beside_genotypes(self, packed: u64) -> Self {
        let held = packed.min(self.total() / 2);
        self.with(held, "the genotypes")
    }

    pub fn total(&self) -> u64 {
        self.parts.iter().map(|part| part.0).sum()
    }

    /// The most that the stage can take, beside its packed genotypes and its search.
    pub fn most(&self) -> u64 {
        self.total() + self.possible
    }

    /// The context with what these needs leave of its memory. Fails if they leave nothing.
    pub fn reserve<'a>(&self, context: &Context<'a>) -> Result<Context<'a>> {
        let needed = context.reserved + self.total();
        let allowed = context.reserved + context.memory;
        if needed <= allowed.max(LEAST_BUDGET) {
            return Ok(Context { memory: allowed.saturating_sub(needed), reserved: needed.min(allowed), ..*context });
        }
        let (most, purpose) = self.parts.iter().max().copied().unwrap_or_default();
        let message = format!("this needs {}, of which {} are for {purpose}", bytes(needed), bytes(most));
        Err(Error::input(format!("{message}, and --memory allows {}; raise it", bytes(allowed))))
    }
}

/// For when there are more hits than fit, which no stage can know at its start. `most` is what they could need.
pub fn too_many_hits(most: u64, context: &Context) -> Error {
    let allowed = bytes(context.reserved + context.memory);
    let enough = bytes(context.reserved + context.memory + most);
    Error::input(format!(
        "more interactions are significant than the {allowed} of --memory can hold; raise it, to {enough} at most, or \
         search with a lower --max-significant"
    ))
}
