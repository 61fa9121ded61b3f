//! Everything about a simulated cohort but its model.

use crate::{
    Model,
    error::{Error, require, require_maf, require_odds_ratio, require_share},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub variants: usize,
    /// A quantitative trait has none: its samples stand as controls, as they do in a cohort.
    pub cases: usize,
    pub controls: usize,
    /// The other variants' minor allele frequencies are uniform between these two.
    pub maf_range: [f64; 2],
    /// The chance that a call is missing.
    pub missing: f64,
    pub linkage: Option<Linkage>,
    pub main_effects: Option<MainEffects>,
    pub populations: Option<Populations>,
}

/// Blocks of linked variants. Variants `d` apart in one block have a squared correlation of `r2^d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linkage {
    pub r2: f64,
    pub block: usize,
}

/// Further causal variants. They are independent within each class, so the log odds or the mean is exactly additive
/// in them, and they interact with nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MainEffects {
    pub count: usize,
    /// Of each minor allele: an odds ratio, or what it adds to a quantitative trait.
    pub effect: f64,
}

/// Two populations, each with half of the controls, whose allele frequencies have drifted apart (Balding-Nichols).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Populations {
    pub fst: f64,
    /// The odds of being a case in the second population over those in the first, or the difference of their means.
    pub effect: f64,
}

impl Design {
    /// The papers' cohorts: unlinked variants at frequencies from 0.05 to 0.5, all called.
    pub fn new(variants: usize, cases: usize, controls: usize) -> Self {
        let (linkage, main_effects, populations) = (None, None, None);
        Self { variants, cases, controls, maf_range: [0.05, 0.5], missing: 0.0, linkage, main_effects, populations }
    }

    /// Whether a model can be simulated in this design.
    pub fn check(&self, model: &Model) -> Result<(), Error> {
        let count = |what, count: usize| require(what, count as f64, 1.0..=1e7, "from 1 to 10,000,000");
        let effect = |what, effect| match model.is_quantitative() {
            true => require(what, effect, -1e3..=1e3, "from -1,000 to 1,000"),
            false => require_odds_ratio(what, effect),
        };
        count("the number of variants", self.variants)?;
        if model.is_quantitative() {
            require("the number of cases", self.cases as f64, ..=0.0, "0 for a quantitative trait")?;
            count("the number of samples", self.controls)?;
        } else {
            count("the number of cases", self.cases)?;
            count("the number of controls", self.controls)?;
        }
        self.maf_range.into_iter().try_for_each(require_maf)?;
        let [lowest, highest] = self.maf_range;
        require("the lowest minor allele frequency", lowest, ..=highest, "no higher than the highest")?;
        require("the share of missing calls", self.missing, 0.0..1.0, "at least 0 and below 1")?;
        if let Some(linkage) = self.linkage {
            require("the r² of neighbours", linkage.r2, 0.0..=1.0, "from 0 to 1")?;
            require("the length of an LD block", linkage.block as f64, 1.0..=1e3, "from 1 to 1,000")?;
        }
        if let Some(effects) = self.main_effects {
            count("the number of main effects", effects.count)?;
            effect("the size of main effects", effects.effect)?;
        }
        if let Some(populations) = self.populations {
            require_share("Fst", populations.fst)?;
            effect("the effect of the population", populations.effect)?;
        }
        let causal = model.order() + self.main_effects.map_or(0, |effects| effects.count);
        if causal > self.blocks() {
            return Err(Error::TooFewVariants { causal, needed: causal * self.block_length() });
        }
        Ok(())
    }

    /// Variants are drawn in blocks that are independent of each other. Without LD a block is one variant.
    pub(crate) fn block_length(&self) -> usize {
        self.linkage.map_or(1, |linkage| linkage.block)
    }

    pub(crate) fn blocks(&self) -> usize {
        self.variants.div_ceil(self.block_length())
    }
}
