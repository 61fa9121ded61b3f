//! Chooses the blocks that matter to a hit, one at a time.

use std::sync::Arc;

use genotypes::CompactString;
use rayon::prelude::*;
use search::Combination;
use stats::NegLog10P;

use super::{
    Checks,
    blocks::{self, Block, Terms},
};
use crate::{
    Checked, Variable,
    adjustment::{Adjustment, View},
    checked::strength,
};

const MOST_BLOCKS: usize = 8;
/// The level at which a block predicts the trait beyond the hit's own table.
const OWN_EFFECT: f64 = 1e-3;
/// A block with no evident tie to the hit must take this share of it, so that chance alone never weakens a hit.
const NOTABLE_SHARE: f64 = 0.25;
/// A variant near a true interaction tags some of its cells, and so takes a part of it. Without an effect of its own
/// it must take this share.
const DECISIVE_SHARE: f64 = 0.5;
/// A region has many terms, and its haplotypes hold up to half of a true interaction within it. So it must take this
/// share, or else the decisive one and leave a p-value above this level.
const REGION_SHARE: f64 = 0.7;
const REGION_LEVEL: f64 = 3e-4;
/// Nothing is left to explain of an interaction with a p-value above this.
const EXPLAINED: f64 = 0.01;
/// What a term must add to the χ² of a model, for the choice between blocks of different sizes.
const PER_TERM: f64 = 3.0;

/// A block that has entered the model.
#[derive(Clone)]
pub(crate) struct Entered {
    pub name: CompactString,
    terms: Terms,
    /// The −log10 p that the hit lost to it.
    pub taken: f64,
}

/// Some of the null model's variables with the blocks that have entered, and their fit.
pub(super) struct Selection<'a> {
    checks: &'a Checks<'a>,
    /// How many of the null model's variables, from the first.
    base: usize,
    pub entered: Vec<Entered>,
    /// `None` while that is the null model's own.
    fit: Option<Arc<Adjustment>>,
}

impl<'a> Selection<'a> {
    pub fn new(checks: &'a Checks, base: usize, entered: Vec<Entered>) -> Self {
        let mut selection = Self { checks, base, entered, fit: None };
        if !selection.entered.is_empty() || base < checks.null.variables().len() {
            selection.refit();
        }
        selection
    }

    pub fn fit(&self) -> &Adjustment {
        self.fit.as_deref().unwrap_or(self.checks.null.fit())
    }

    /// Adds blocks for as long as one matters.
    pub fn extend(&mut self, hit: &Combination) {
        let cohort = self.checks.cohort;
        let mut blocks = blocks::around(hit, self.checks);
        while self.entered.len() < MOST_BLOCKS && !blocks.is_empty() {
            let lens = self.fit().lens(cohort, hit.members());
            let before = lens.with(&[]);
            let views: Vec<View> =
                blocks.par_iter().map(|block| lens.with(&block.terms.variables(self.checks))).collect();
            // What a block adds to the lower-order terms: the best is the likeliest account without an interaction.
            let evidence = |view: &View| {
                view.own_effect.sum - view.full.sum - PER_TERM * f64::from(view.own_effect.df + view.full.df)
            };
            let mattering = (0..blocks.len()).filter(|&at| matters(&blocks[at], &before, &views[at]));
            let Some(best) = mattering.rev().max_by(|&a, &b| evidence(&views[a]).total_cmp(&evidence(&views[b])))
            else {
                break;
            };
            let Block { name, terms, .. } = blocks.remove(best);
            let left = strength(checked(&views[best]));
            self.entered.push(Entered { name, terms, taken: strength(checked(&before)) - left });
            self.refit();
            if left < NegLog10P::from_p(EXPLAINED).0 {
                break;
            }
        }
    }

    fn refit(&mut self) {
        let Checks { null, fits, .. } = self.checks;
        let terms = Vec::from_iter(self.entered.iter().map(|block| block.terms.clone()));
        self.fit = Some(fits.get((self.base, terms.clone()), || {
            let added: Vec<Variable> = terms.iter().flat_map(|terms| terms.variables(self.checks)).collect();
            Adjustment::fit(&null.outcome, &Vec::from_iter(null.variables().into_iter().take(self.base).chain(&added)))
        }));
    }
}

fn checked(view: &View) -> Option<Checked> {
    Checked::of_chi2((view.full.sum, view.full.df), Some((view.product.sum, view.product.df)))
}

/// A block matters if it predicts the trait beyond the hit's table, or accounts for that table.
fn matters(block: &Block, before: &View, after: &View) -> bool {
    let left = strength(checked(after));
    let share = 1.0 - left / strength(checked(before));
    let has_own_effect = after.own_effect.neglog10p() >= NegLog10P::from_p(OWN_EFFECT);
    let accounts = match block.is_region() {
        true => share > REGION_SHARE || share > DECISIVE_SHARE && left < NegLog10P::from_p(REGION_LEVEL).0,
        false => block.is_one_variant() && share > DECISIVE_SHARE,
    };
    accounts || has_own_effect && (block.is_linked || share > NOTABLE_SHARE)
}
