//! What was fitted, and how the rows of a results table were judged.

use model::Inflation;
use serde::{Deserialize, Serialize};

/// What became of a check for confounders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    #[default]
    NoHits,
    Off,
    TooFewVariants,
    /// The data show no genetic background that predicts the trait.
    Unrelated,
    Done,
}

impl Check {
    /// Words that follow the name of the check.
    pub fn description(self) -> &'static str {
        match self {
            Self::NoHits => "had no hit to check",
            Self::Off => "was turned off",
            Self::TooFewVariants => "needs more variants than the cohort has",
            Self::Unrelated => "found none that predicts the trait",
            Self::Done => "was done",
        }
    }
}

/// What a null model holds, and how well it fits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fit {
    /// The controls, then the cases, that have every covariate.
    pub samples: [u64; 2],
    pub covariates: Vec<String>,
    /// How each of those was fitted.
    pub fitted: Vec<FittedCovariate>,
    /// What the user should know of them, in sentences.
    pub notes: Vec<String>,
    /// What became of the search for a genetic background.
    pub structure_check: Check,
    /// The principal components in the model.
    pub components: usize,
    /// With kinship in the model, the share of the remaining variance that it accounts for.
    pub heritability: Option<f64>,
    /// λ given the covariates alone, and given the whole model.
    pub inflation: Option<[Inflation; 2]>,
    /// The IDs of each set of samples with the same genotypes.
    pub duplicates: Vec<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FittedCovariate {
    /// Such as `a number` or `3 categories`.
    pub fitted_as: String,
    /// The label of each of its columns.
    pub terms: Vec<String>,
}

/// P-values are −log10 p.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Testing {
    pub alpha: f64,
    /// The number of tests that the interaction's threshold corrects for.
    pub tests: f64,
    pub interaction_threshold: f64,
    pub assoc_threshold: f64,
    #[serde(flatten)]
    pub fit: Fit,
    /// What the χ² of the checked p-values were divided by.
    pub genomic_control: Inflation,
    pub phantom_check: Check,
    /// What may be wrong with the findings, in sentences.
    pub warnings: Vec<String>,
    pub permutations: Option<Permutations>,
    /// Present where the candidates were a list from elsewhere: each of its combinations that could not be tested,
    /// with the reason.
    pub not_found: Option<Vec<String>>,
    /// Whether a variant without allele names is counted as its file counts it, and not by its minor allele.
    pub keeps_coding: bool,
    /// The interaction p-values, given the null model, of a random sample of all combinations, ascending.
    pub qq: Vec<f32>,
}

/// The best p-value of the whole search under each null trait, ascending.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Permutations {
    pub interaction: Vec<f64>,
    pub association: Vec<f64>,
    /// The lower-order effects that the null for interaction keeps.
    pub kept_effects: Vec<String>,
    /// Where these are a part of the permutations: its number, from 1, and the number of parts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<[u32; 2]>,
    /// Of all that decides the permutations, which their parts share.
    pub digest: String,
}

impl Permutations {
    /// The −log10 p at which an interaction has a family-wise p of `alpha`. `None` with too few permutations.
    pub fn threshold(&self, alpha: f64) -> Option<f64> {
        // A p-value reaches alpha when fewer than this many null searches do as well.
        let allowed = (alpha * (self.interaction.len() + 1) as f64 + 1e-9) as usize;
        self.interaction.get(self.interaction.len().saturating_sub(allowed)).copied()
    }
}
