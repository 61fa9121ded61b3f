//! A study in one command: how many samples does an interaction of this size need?
//!
//! Each cohort has only the interacting variants, which are tested at the threshold of the whole search.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stages::{
    Error, Result,
    options::{default_from_clap, level},
    score::DEFAULT_ALPHA,
    simulate::Recipe,
};
use stats::{MAX_ORDER, Score};

use crate::study::{Analysis, AnalysisOptions, Experiment, Setting, number_of_tests};

/// Enough to know the power to within 5 points.
const REPLICATES: u32 = 400;
/// The cases or the samples, unless others are asked for.
const SIZES: [usize; 5] = [1000, 2000, 5000, 10_000, 20_000];

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Without a study")]
#[group(id = "question")]
#[serde(default, rename_all = "kebab-case")]
pub struct Question {
    /// The interaction's odds ratio, or several to compare
    #[arg(long, value_name = "OR,..", value_delimiter = ',', conflicts_with_all = ["variance_explained", "samples"])]
    pub odds_ratio: Vec<f64>,
    /// Or the share of a quantitative trait's variance that it explains
    #[arg(long, value_name = "SHARE,..", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["cases", "controls", "prevalence"])]
    pub variance_explained: Vec<f64>,
    /// The number of combinations that the threshold corrects for, such as 1.25e11 for the pairs of 500,000 variants
    #[arg(long, value_name = "N", value_parser = number_of_tests)]
    pub tests: Option<f64>,
    /// The numbers of cases to try [default: 1000,2000,5000,10000,20000]
    #[arg(long, value_name = "N,..", value_delimiter = ',')]
    pub cases: Vec<usize>,
    /// The controls for all of them, or for each [default: as many as cases]
    #[arg(long, value_name = "N,..", value_delimiter = ',', requires = "cases")]
    pub controls: Vec<usize>,
    /// The numbers of samples to try, for a quantitative trait [default: as --cases]
    #[arg(long, value_name = "N,..", value_delimiter = ',')]
    pub samples: Vec<usize>,
    /// The interaction's shape: product, multiplicative, threshold or xor [default: product]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// How many variants interact [default: 2]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(2..=MAX_ORDER as i64))]
    pub order: Option<u8>,
    /// The minor allele frequency of all of them, or of each [default: 0.3]
    #[arg(long, value_name = "F", value_delimiter = ',')]
    pub maf: Vec<f64>,
    /// The share of the population that are cases [default: 0.1]
    #[arg(long, value_name = "K")]
    pub prevalence: Option<f64>,
    /// The family-wise error rate [default: 0.05]
    #[arg(long, value_name = "A", value_parser = level)]
    pub alpha: Option<f64>,
}

default_from_clap!(Question);

impl Question {
    pub(crate) fn experiment(&self) -> Result<Experiment> {
        let (effects, sizes) = (self.effects(), self.sizes()?);
        if effects.is_empty() {
            return Err(Error::usage(
                "name a study file, or give an interaction's --odds-ratio or --variance-explained",
            ));
        }
        let missing =
            || Error::usage("give --tests: the number of combinations that the study will search, or 1 for one");
        let mut options =
            AnalysisOptions { tests: Some(self.tests.ok_or_else(missing)?), ..AnalysisOptions::default() };
        options.test.alpha = self.alpha.unwrap_or(DEFAULT_ALPHA);
        options.score.score = vec![Score::Interaction];

        let mut cohorts = Vec::new();
        for (label, effect) in effects {
            for &(size, controls) in &sizes {
                let options = match effect.odds_ratio {
                    Some(_) => Recipe { cases: size, controls, ..effect.clone() },
                    None => Recipe { samples: Some(size), ..effect.clone() },
                };
                let (model, design) = options.resolve()?;
                cohorts.push(Setting { group: label.clone(), label: label.clone(), options, model, design });
            }
        }
        let analysis = Analysis::new(options.search(), options, true, &cohorts)?;
        Ok(Experiment { name: "power".into(), replicates: REPLICATES, cohorts, analyses: vec![analysis] })
    }

    /// Each effect's name and its cohort, less the size.
    fn effects(&self) -> Vec<(String, Recipe)> {
        let order = self.order.map_or(2, usize::from);
        let shared = Recipe {
            model: self.model.clone(),
            order: Some(order),
            variants: order,
            maf: self.maf.clone(),
            prevalence: self.prevalence,
            ..Recipe::default()
        };
        let ratios = (self.odds_ratio.iter())
            .map(|&ratio| (format!("odds ratio {ratio}"), Recipe { odds_ratio: Some(ratio), ..shared.clone() }));
        let shares = (self.variance_explained.iter()).map(|&share| {
            (format!("variance explained {share}"), Recipe { variance_explained: Some(share), ..shared.clone() })
        });
        ratios.chain(shares).collect()
    }

    /// The cases or the samples of each cohort, and its controls if they were given.
    fn sizes(&self) -> Result<Vec<(usize, Option<usize>)>> {
        let sizes =
            [&self.cases, &self.samples].into_iter().find(|sizes| !sizes.is_empty()).map_or(&SIZES[..], |sizes| sizes);
        if self.controls.len() > 1 && self.controls.len() != sizes.len() {
            return Err(Error::usage("give --controls one number, or one for each of --cases"));
        }
        let mut controls = self.controls.iter().copied().cycle();
        Ok(sizes.iter().map(|&size| (size, controls.next())).collect())
    }
}
