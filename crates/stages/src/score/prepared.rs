//! A search that is planned and has its variants in hand.

use std::sync::Arc;

use formats::Wanted;
use genotypes::{Cohort, VariantIndex};
use search::heuristics::Effort;
use tables::{Candidates, Fingerprint};

use super::{Checkpoint, Planned, Pooled, Pooling, Request, Sets};
use crate::{Context, Genotypes, Result, Summary, filter};

pub struct Prepared {
    planned: Planned,
    cohort: Arc<Cohort>,
}

impl Prepared {
    /// Chooses the variants, plans the search and loads what it uses, in as few passes as can be.
    pub fn new(genotypes: &Genotypes, sets: &Sets, request: Request, context: &Context) -> Result<Self> {
        let mut pooling = Pooling::new(sets, None)?;
        if pooling.add_from_table(genotypes)? {
            return Self::of_pools(genotypes, pooling.finish(genotypes)?, request, context);
        }
        // A shard cannot know its variants before it has the counts of all.
        let whole = request.shard.is_none() && genotypes.suits_one_pass(request.scoring.order, context);
        let hold = |member: &_| pooling.add(member, genotypes.selection().reason(member)) && whole;
        let cohort = genotypes.load_where(context, hold)?;
        let pooled = pooling.finish(genotypes)?;
        if !whole {
            return Self::of_pools(genotypes, pooled, request, context);
        }
        let counts = |index: VariantIndex| pooled.counts[index.0 as usize];
        Ok(Self { planned: Planned::new(request, pooled.pools, counts, pooled.metadata, context)?, cohort })
    }

    /// [`Prepared::new`], for variants that have been chosen.
    pub(crate) fn of_pools(genotypes: &Genotypes, pooled: Pooled, request: Request, context: &Context) -> Result<Self> {
        let counts = |index: VariantIndex| pooled.counts[index.0 as usize];
        let planned = Planned::new(request, pooled.pools, counts, pooled.metadata, context)?;
        let variants = planned.variants(context);
        let cohort = genotypes.load(Wanted::Only(&variants), context)?;
        if let Some(table) = pooled.table {
            let member = |index| cohort.contains(index).then(|| cohort.member(index));
            let expected = variants.iter().map(|&index| (member(index), Fingerprint::of([&counts(index)])));
            genotypes.check_origin(table.path(), &table.metadata, expected)?;
            table.check_map(variants.iter().map(|&index| cohort.member(index)))?;
        }
        Ok(Self { planned, cohort })
    }

    /// The samples and variants used and dropped.
    pub fn summary(&self) -> Summary {
        filter::summarise(self.planned.metadata())
    }

    /// What a dry run says. `spent` is the time that reading has taken.
    pub fn forecast(&self, spent: f64, context: &Context) -> Result<Summary> {
        self.planned.forecast(&self.cohort, spent, context)
    }

    /// Only an exhaustive search is saved, and only a heuristic has an effort.
    pub fn run(self, checkpoint: Option<&Checkpoint>, context: &Context) -> Result<(Candidates, Effort)> {
        self.planned.run(&self.cohort, checkpoint, context)
    }
}
