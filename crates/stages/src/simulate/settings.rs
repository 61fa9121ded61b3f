//! The options that describe a simulated cohort, for `simulate` and for the cohorts of a power study.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use simulate::{Design, Family, Linkage, MainEffects, Model, Populations};

use crate::{
    Error, Result,
    options::{default_from_clap, suggestion},
};

const NULL: &str = "null";
const PURE: &str = "pure";
const PRODUCT: &str = "product";
const FAMILIES: [(&str, Family); 4] = [
    ("multiplicative", Family::Multiplicative),
    (PRODUCT, Family::Product),
    ("threshold", Family::Threshold),
    ("xor", Family::Xor),
];
/// The options that only cases and controls can have.
const OF_CLASSES: [&str; 6] =
    ["cases", "controls", "penetrance", "prevalence", "main_odds_ratio", "population_odds_ratio"];
const DEFAULT_MAF: f64 = 0.3;
const DEFAULT_HERITABILITY: f64 = 0.05;
const DEFAULT_PREVALENCE: f64 = 0.1;
const DEFAULT_QUANTILE: usize = 3;
const DEFAULT_MAIN_BETA: f64 = 0.2;
const DEFAULT_POPULATION_SHIFT: f64 = 0.5;

// A study seeds each cohort from its recipe as JSON. An option that is skipped there when unset leaves the seeds of
// the cohorts without it alone.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Model")]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Recipe {
    /// DME-1 to DME-12, DNME-1 to DNME-70, null, or a kind of any order: pure, product, multiplicative, threshold
    /// or xor
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Your own table: the 3^k risks by minor-allele copies, first variant slowest
    #[arg(long, value_name = "F,F,..", value_delimiter = ',', value_parser = number, conflicts_with = "model", requires = "maf")]
    pub penetrance: Vec<f64>,
    /// Your own table for a quantitative trait: the 3^k means, in standard deviations within a cell
    #[arg(long, value_name = "M,M,..", value_delimiter = ',', value_parser = number, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["model", "penetrance"], requires_all = ["maf", "samples"])]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub means: Vec<f64>,
    /// How many variants interact in a kind of model [default: 2]
    #[arg(long, value_name = "K")]
    pub order: Option<usize>,
    /// The minor allele frequency of all causal variants, or of each [default: 0.3]
    #[arg(long, value_name = "F", value_delimiter = ',', value_parser = number)]
    pub maf: Vec<f64>,
    /// The broad-sense heritability of a kind of model [default: 0.05]
    #[arg(long, value_name = "H2")]
    pub heritability: Option<f64>,
    /// In its place, the interaction's odds ratio. The model is then `product` by default
    #[arg(long, value_name = "OR", conflicts_with_all = ["heritability", "samples"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub odds_ratio: Option<f64>,
    /// Or the share of a quantitative trait's variance that the interaction explains, with no main effect
    #[arg(long, value_name = "SHARE", conflicts_with_all = ["heritability", "odds_ratio"], requires = "samples")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variance_explained: Option<f64>,
    /// The prevalence of a kind of model [default: 0.1; a pure model has its own, as in GAMETES]
    #[arg(long, value_name = "K")]
    pub prevalence: Option<f64>,
    /// How easy a pure model is to detect, from 1 (hardest) to 5 [default: 3]
    #[arg(long, value_name = "1..5")]
    pub quantile: Option<usize>,
    /// Draws the table of a pure model, which --seed leaves alone [default: 1]
    #[arg(long, value_name = "N")]
    pub model_seed: Option<u64>,

    /// How many variants, the causal ones included
    #[arg(long, value_name = "N", default_value_t = 1000, help_heading = "Cohort")]
    pub variants: usize,
    /// How many cases
    #[arg(long, value_name = "N", default_value_t = 1000, help_heading = "Cohort")]
    pub cases: usize,
    /// How many controls [default: as many as cases]
    #[arg(long, value_name = "N", help_heading = "Cohort")]
    pub controls: Option<usize>,
    /// Simulate a quantitative trait in this many samples, in place of cases and controls
    #[arg(long, value_name = "N", help_heading = "Cohort", conflicts_with_all = OF_CLASSES)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<usize>,
    /// The other variants' minor allele frequencies are uniform between these
    #[arg(long, value_name = "LOW,HIGH", value_delimiter = ',', value_parser = number)]
    #[arg(default_value = "0.05,0.5", help_heading = "Cohort")]
    pub maf_range: Vec<f64>,
    /// The share of calls that are missing, at random
    #[arg(long, value_name = "F", default_value_t = 0.0, help_heading = "Cohort")]
    pub missing: f64,
    /// Link the variants in blocks, with this r² between neighbours
    #[arg(long, value_name = "R2", help_heading = "Cohort")]
    pub ld: Option<f64>,
    /// The variants in a block
    #[arg(long, value_name = "N", default_value_t = 20, requires = "ld", help_heading = "Cohort")]
    pub ld_block: usize,
    /// Give this many other variants an additive effect, and no interaction
    #[arg(long, value_name = "N", help_heading = "Cohort")]
    pub main_effects: Option<usize>,
    /// The odds ratio for each of their minor alleles
    #[arg(long, value_name = "OR", default_value_t = 1.5, requires = "main_effects", help_heading = "Cohort")]
    pub main_odds_ratio: f64,
    /// What each of them adds to a quantitative trait [default: 0.2]
    #[arg(long, value_name = "B", requires_all = ["main_effects", "samples"])]
    #[arg(allow_negative_numbers = true, help_heading = "Cohort")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main_beta: Option<f64>,
    /// Draw the samples from two populations, this far apart
    #[arg(long, value_name = "F", help_heading = "Cohort")]
    pub fst: Option<f64>,
    /// The odds of being a case in the second population over those in the first
    #[arg(long, value_name = "OR", default_value_t = 3.0, requires = "fst", help_heading = "Cohort")]
    pub population_odds_ratio: f64,
    /// What the second population adds to a quantitative trait [default: 0.5]
    #[arg(long, value_name = "D", requires_all = ["fst", "samples"])]
    #[arg(allow_negative_numbers = true, help_heading = "Cohort")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub population_shift: Option<f64>,
}

default_from_clap!(Recipe);

/// A member of a list, which may have a space after its comma.
fn number(text: &str) -> Result<f64, String> {
    text.trim().parse().map_err(|_| "write numbers with commas between them".to_owned())
}

impl Recipe {
    pub fn model_name(&self) -> &str {
        self.named_model().unwrap_or("custom")
    }

    fn named_model(&self) -> Option<&str> {
        let has_table = !(self.penetrance.is_empty() && self.means.is_empty());
        let has_effect = self.odds_ratio.or(self.variance_explained).is_some();
        self.model.as_deref().or((has_effect && !has_table).then_some(PRODUCT))
    }

    /// The model and the design, checked against each other.
    pub fn resolve(&self) -> Result<(Model, Design)> {
        let (model, design) = (self.model()?, self.design()?);
        design.check(&model)?;
        Ok((model, design))
    }

    fn model(&self) -> Result<Model> {
        let Some(name) = self.named_model().map(|name| name.trim().to_lowercase()) else {
            if self.penetrance.is_empty() && self.means.is_empty() {
                return Err(Error::usage(
                    "name a --model, such as DNME-66 or pure, or give your own --penetrance or --means",
                ));
            }
            self.takes_only(&["maf"])?;
            return Ok(match self.samples {
                Some(_) => Model::of_means(&self.maf, self.means.clone())?,
                None => Model::new(&self.maf, self.penetrance.clone())?,
            });
        };
        let of_this_kind = |risks: Model| if self.samples.is_some() { Ok(risks.quantitative()?) } else { Ok(risks) };
        if let Some(model) = simulate::published(&name).or_else(|| (name == NULL).then(Model::null)) {
            self.takes_only(&[])?;
            return of_this_kind(model);
        }
        let (order, heritability) = (self.order.unwrap_or(2), self.heritability.unwrap_or(DEFAULT_HERITABILITY));
        let mafs = if self.maf.is_empty() { &[DEFAULT_MAF] } else { &self.maf[..] };
        if name == PURE {
            self.takes_only(&["order", "maf", "heritability", "prevalence", "quantile", "model-seed"])?;
            let (quantile, seed) = (self.quantile.unwrap_or(DEFAULT_QUANTILE), self.model_seed.unwrap_or(1));
            return of_this_kind(simulate::pure(order, mafs, heritability, self.prevalence, quantile, seed)?);
        }
        let Some((_, family)) = FAMILIES.iter().find(|(known, _)| *known == name) else {
            let known = [&[NULL, PURE][..], &FAMILIES.map(|(name, _)| name), &["DME-1 to DME-12", "DNME-1 to DNME-70"]];
            let name = self.model_name();
            return Err(Error::usage(format!("there is no model {name:?}{}", suggestion(name, &known.concat()))));
        };
        self.takes_only(&["order", "maf", "heritability", "prevalence", "odds-ratio", "variance-explained"])?;
        let prevalence = self.prevalence.unwrap_or(DEFAULT_PREVALENCE);
        Ok(match (self.odds_ratio, self.variance_explained) {
            (Some(odds_ratio), _) => family.of_odds_ratio(order, mafs, odds_ratio, prevalence),
            (_, Some(share)) => family.of_interaction(order, mafs, share),
            _ if self.samples.is_some() => family.of_means(order, mafs, heritability),
            _ => family.model(order, mafs, heritability, prevalence),
        }?)
    }

    /// Refuses an option that the model would ignore.
    fn takes_only(&self, taken: &[&str]) -> Result<()> {
        // Each with a model that takes it.
        let given = [
            ("order", self.order.is_some(), PURE),
            ("maf", !self.maf.is_empty(), PURE),
            ("heritability", self.heritability.is_some(), PURE),
            ("prevalence", self.prevalence.is_some(), PURE),
            ("quantile", self.quantile.is_some(), PURE),
            ("model-seed", self.model_seed.is_some(), PURE),
            ("odds-ratio", self.odds_ratio.is_some(), PRODUCT),
            ("variance-explained", self.variance_explained.is_some(), PRODUCT),
        ];
        given.iter().find(|(option, given, _)| *given && !taken.contains(option)).map_or(
            Ok(()),
            |(option, _, other)| {
                let name = self.model_name();
                Err(Error::usage(format!("the model {name} takes no --{option}; leave it out, or use --model {other}")))
            },
        )
    }

    fn design(&self) -> Result<Design> {
        let maf_range = self.maf_range[..].try_into();
        let (main_effect, population_effect) = match self.samples {
            Some(_) => {
                (self.main_beta.unwrap_or(DEFAULT_MAIN_BETA), self.population_shift.unwrap_or(DEFAULT_POPULATION_SHIFT))
            }
            None => (self.main_odds_ratio, self.population_odds_ratio),
        };
        Ok(Design {
            variants: self.variants,
            cases: if self.samples.is_some() { 0 } else { self.cases },
            controls: self.samples.or(self.controls).unwrap_or(self.cases),
            maf_range: maf_range.map_err(|_| Error::usage("--maf-range takes two numbers, such as 0.01,0.05"))?,
            missing: self.missing,
            linkage: self.ld.map(|r2| Linkage { r2, block: self.ld_block }),
            main_effects: (self.main_effects.filter(|&count| count > 0))
                .map(|count| MainEffects { count, effect: main_effect }),
            populations: self.fst.map(|fst| Populations { fst, effect: population_effect }),
        })
    }
}
