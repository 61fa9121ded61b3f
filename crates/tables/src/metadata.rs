//! What a table says about its own making, so that the next stage can check it.

use std::collections::BTreeMap;

use genotypes::{Counts, Variant};
use serde::{Deserialize, Serialize};
use stats::TraitKind;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Fit, Pool, Testing};

/// The key in a Parquet footer that holds the [`Metadata`], as JSON.
pub const METADATA_KEY: &str = "epistream";

/// Rises when a reader of the version before would misread a file. Every earlier version stays readable.
pub const FORMAT_VERSION: u32 = 1;

/// Which table a file holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Variants,
    Candidates,
    Results,
    NullModel,
    /// A table that no stage reads, such as that of a power study.
    Study,
}

impl Kind {
    /// The name of the table, which in the folder of a scan is also that of its file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Variants => "variants",
            Self::Candidates => "candidates",
            Self::Results => "results",
            Self::NullModel => "null_model",
            Self::Study => "study",
        }
    }

    pub fn file_name(self) -> String {
        format!("{}.parquet", self.name())
    }
}

/// A digest of genotypes and trait, made from each variant's genotype counts in controls and cases. Those do not
/// depend on the file format, the order of the samples or the allele that a file counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// The fingerprint of these variants, in this order.
    pub fn of<'a>(counts: impl IntoIterator<Item = &'a Counts>) -> Self {
        counts.into_iter().fold(Self::default(), Self::then)
    }

    /// The fingerprint with one more variant.
    pub fn then(self, counts: &Counts) -> Self {
        let bytes = counts.0.map(|class| class.map(u32::to_le_bytes));
        Self(xxh3_64_with_seed(bytes.as_flattened().as_flattened(), self.0))
    }

    /// The fingerprint of some numbers, in this order.
    pub fn of_sequence(values: impl IntoIterator<Item = f64>) -> Self {
        Self(values.into_iter().fold(0, |hash, value| xxh3_64_with_seed(&value.to_le_bytes(), hash)))
    }

    /// The fingerprint of some numbers, in any order.
    pub fn of_values(values: impl IntoIterator<Item = f64>) -> Self {
        Self(values.into_iter().map(|value| xxh3_64_with_seed(&value.to_le_bytes(), 0)).fold(0, u64::wrapping_add))
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        format!("{:016x}", fingerprint.0)
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

/// Digests of every variant's ID and of its position, which tell when a map has been renamed or lifted over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapDigest {
    ids: Option<Fingerprint>,
    /// `None` where no variant has a position, as in many tables.
    positions: Option<Fingerprint>,
}

impl MapDigest {
    /// Takes the next variant.
    pub fn add(&mut self, variant: &Variant) {
        let extend = |digest: &mut Option<Fingerprint>, bytes: &[u8]| {
            *digest = Some(Fingerprint(xxh3_64_with_seed(bytes, digest.unwrap_or_default().0)));
        };
        extend(&mut self.ids, variant.id.as_bytes());
        variant.pos.iter().for_each(|position| extend(&mut self.positions, &position.to_le_bytes()));
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        let pairs = [self.ids.zip(other.ids), self.positions.zip(other.positions)];
        pairs.into_iter().flatten().any(|(ours, theirs)| ours != theirs)
    }
}

/// What became of the samples of the genotype files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Samples {
    pub read: u64,
    /// With a quantitative trait, all samples that are used.
    pub controls: u64,
    pub cases: u64,
    /// Of a quantitative trait's values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Fingerprint>,
    /// Each reason for leaving samples out, in words, with their number.
    pub left_out: Vec<(String, u64)>,
}

impl Samples {
    pub fn trait_kind(&self) -> TraitKind {
        if self.values.is_some() { TraitKind::Quantitative } else { TraitKind::CaseControl }
    }
}

/// A member that is no variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exposure {
    pub name: String,
    /// What stands in its cells for 0, 1 and 2 copies.
    pub levels: Vec<String>,
}

/// The combinations that a search chose from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Searched {
    pub order: usize,
    pub variants: Pool,
    /// The partners of `--with`.
    pub with: Option<Pool>,
    /// The size of the whole space, however little of it a heuristic or a shard visited.
    pub combinations: u128,
    /// The size that the space would have had without `--max-p`: association is corrected for this one.
    pub unfiltered_combinations: u128,
    /// How many combinations were scored.
    pub evaluated: u128,
    /// That of a heuristic search.
    pub seed: Option<u64>,
    /// Every scored combination whose interaction p is at most `alpha / combinations` is among the rows.
    /// `None` where the interaction test was not one of the scores.
    pub alpha: Option<f64>,
    /// Whether so many passed that threshold that only the best `--max-significant` of them are.
    pub overflowed: bool,
    /// Of the residuals that it ranked on, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub residuals: Option<Fingerprint>,
    /// A digest of all that decides the rows, shared by the shards of one search and by nothing else.
    pub digest: String,
    /// The shard's number, from 1, and the number of shards.
    pub shard: Option<[u32; 2]>,
}

/// Stored in every table. A stage starts from the metadata of its input and adds to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    /// Set when the table is written.
    pub format_version: u32,
    /// Set when the table is written.
    pub program_version: String,
    pub kind: Kind,
    /// Of every variant of the input.
    pub fingerprint: Fingerprint,
    pub map: MapDigest,
    /// The genotype files, as they were named.
    pub genotype_files: Vec<String>,
    /// The species' number of autosomes.
    pub autosomes: u32,
    /// The trait's column, and its file.
    pub trait_name: String,
    pub samples: Samples,
    pub variants_read: u64,
    /// Their indices follow the last variant's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exposures: Vec<Exposure>,
    /// The number of variants dropped, by the name of their [`Reason`](crate::Reason).
    pub variants_dropped: BTreeMap<String, u64>,
    /// The options of this stage and of those before it, by the stage's name; `input` holds the genotype options.
    pub options: serde_json::Map<String, serde_json::Value>,
    /// What the readers left out or changed, in sentences.
    pub notes: Vec<String>,
    pub searched: Option<Searched>,
    /// The fingerprint of each variant in the rows, by index, for a stage that reads those variants alone.
    pub members: BTreeMap<u32, Fingerprint>,
    pub findings: Findings,
}

/// What a stage found that is no row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Testing>,
    /// That of the fit stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fit: Option<Fit>,
    /// The folder of each trait of a scan of several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trait_folders: Vec<String>,
    /// That of a power study.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
}

impl Metadata {
    /// Records the options of a stage.
    pub fn record(&mut self, stage: &str, options: &impl Serialize) {
        // Only a path that is not Unicode fails to become JSON, and the record is no reason to refuse one.
        self.options.insert(stage.to_owned(), serde_json::to_value(options).unwrap_or_default());
    }

    /// The options that a stage recorded in a table that has been read, if it ran.
    pub fn recorded<'a, T: Deserialize<'a>>(&'a self, stage: &str) -> Option<T> {
        T::deserialize(self.options.get(stage)?).ok()
    }
}
