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
const FAMILIES: [(&str, Family); 3] =
    [("multiplicative", Family::Multiplicative), ("threshold", Family::Threshold), ("xor", Family::Xor)];
const DEFAULT_MAF: f64 = 0.3;
const DEFAULT_HERITABILITY: f64 = 0.05;
const DEFAULT_PREVALENCE: f64 = 0.1;
const DEFAULT_QUANTILE: usize = 3;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Model")]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Recipe {
    /// DME-1 to DME-12, DNME-1 to DNME-70, null, or a kind of any order: pure, multiplicative, threshold or xor
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Your own table: the 3^k risks by minor-allele copies, first variant slowest
    #[arg(long, value_name = "F,F,..", value_delimiter = ',', value_parser = number, conflicts_with = "model", requires = "maf")]
    pub penetrance: Vec<f64>,
    /// How many variants interact in a kind of model [default: 2]
    #[arg(long, value_name = "K")]
    pub order: Option<usize>,
    /// The minor allele frequency of all causal variants, or of each [default: 0.3]
    #[arg(long, value_name = "F", value_delimiter = ',', value_parser = number)]
    pub maf: Vec<f64>,
    /// The broad-sense heritability of a kind of model [default: 0.05]
    #[arg(long, value_name = "H2")]
    pub heritability: Option<f64>,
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
    /// Draw the samples from two populations, this far apart
    #[arg(long, value_name = "F", help_heading = "Cohort")]
    pub fst: Option<f64>,
    /// The odds of being a case in the second population over those in the first
    #[arg(long, value_name = "OR", default_value_t = 3.0, requires = "fst", help_heading = "Cohort")]
    pub population_odds_ratio: f64,
}

default_from_clap!(Recipe);

/// A member of a list, which may have a space after its comma.
fn number(text: &str) -> Result<f64, String> {
    text.trim().parse().map_err(|_| "write numbers with commas between them".to_owned())
}

impl Recipe {
    pub fn model_name(&self) -> &str {
        self.model.as_deref().unwrap_or("custom")
    }

    /// The model and the design, checked against each other.
    pub fn resolve(&self) -> Result<(Model, Design)> {
        let (model, design) = (self.model()?, self.design()?);
        design.check(model.order())?;
        Ok((model, design))
    }

    fn model(&self) -> Result<Model> {
        let Some(name) = self.model.as_deref().map(|name| name.trim().to_lowercase()) else {
            if self.penetrance.is_empty() {
                return Err(Error::usage("name a --model, such as DNME-66 or pure, or give your own --penetrance"));
            }
            self.takes_only(&["maf"])?;
            return Ok(Model::new(&self.maf, self.penetrance.clone())?);
        };
        if let Some(model) = simulate::published(&name).or_else(|| (name == NULL).then(Model::null)) {
            return self.takes_only(&[]).map(|()| model);
        }
        let (order, heritability) = (self.order.unwrap_or(2), self.heritability.unwrap_or(DEFAULT_HERITABILITY));
        let mafs = if self.maf.is_empty() { &[DEFAULT_MAF] } else { &self.maf[..] };
        if name == PURE {
            let (quantile, seed) = (self.quantile.unwrap_or(DEFAULT_QUANTILE), self.model_seed.unwrap_or(1));
            return Ok(simulate::pure(order, mafs, heritability, self.prevalence, quantile, seed)?);
        }
        let Some((_, family)) = FAMILIES.iter().find(|(known, _)| *known == name) else {
            let known = [&[NULL, PURE][..], &FAMILIES.map(|(name, _)| name), &["DME-1 to DME-12", "DNME-1 to DNME-70"]];
            let name = self.model_name();
            return Err(Error::usage(format!("there is no model {name:?}{}", suggestion(name, &known.concat()))));
        };
        self.takes_only(&["order", "maf", "heritability", "prevalence"])?;
        Ok(family.model(order, mafs, heritability, self.prevalence.unwrap_or(DEFAULT_PREVALENCE))?)
    }

    /// Refuses an option that the model would ignore.
    fn takes_only(&self, taken: &[&str]) -> Result<()> {
        let given = [
            ("order", self.order.is_some()),
            ("maf", !self.maf.is_empty()),
            ("heritability", self.heritability.is_some()),
            ("prevalence", self.prevalence.is_some()),
            ("quantile", self.quantile.is_some()),
            ("model-seed", self.model_seed.is_some()),
        ];
        given.iter().find(|(option, given)| *given && !taken.contains(option)).map_or(Ok(()), |(option, _)| {
            let name = self.model_name();
            Err(Error::usage(format!("the model {name} takes no --{option}; leave it out, or use --model {PURE}")))
        })
    }

    fn design(&self) -> Result<Design> {
        let maf_range = self.maf_range[..].try_into();
        Ok(Design {
            variants: self.variants,
            cases: self.cases,
            controls: self.controls.unwrap_or(self.cases),
            maf_range: maf_range.map_err(|_| Error::usage("--maf-range takes two numbers, such as 0.01,0.05"))?,
            missing: self.missing,
            linkage: self.ld.map(|r2| Linkage { r2, block: self.ld_block }),
            main_effects: (self.main_effects.filter(|&count| count > 0))
                .map(|count| MainEffects { count, odds_ratio: self.main_odds_ratio }),
            populations: self.fst.map(|fst| Populations { fst, odds_ratio: self.population_odds_ratio }),
        })
    }
}
