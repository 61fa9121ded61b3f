//! A search that is planned and has its variants in hand.

use std::sync::Arc;

use genotypes::{Cohort, VariantIndex};
use model::Outcome;
use tables::{Assessment, Fingerprint};

use super::{Kept, Planned, Pooled, Pooling, Request, Sets};
use crate::{
    Checkpoint, Context, Forecast, Genotypes, Result, Summary,
    filter::{self, SingleLocus},
    fit::{Fitted, Fitter},
};

pub struct Prepared {
    planned: Planned,
    cohort: Arc<Cohort>,
}

impl Prepared {
    /// Chooses the variants, fits the null model, plans the search and loads what it uses, in as few passes as can be.
    /// The map of the result serves no tests, since it may lack the variants' own associations.
    pub fn new(
        genotypes: &Genotypes,
        sets: &Sets,
        fitter: Fitter,
        request: Request,
        context: &Context,
    ) -> Result<(Self, Fitted)> {
        let mut pooling = Pooling::new(sets, None, &genotypes.input().lent)?;
        // What is held here serves the loads that follow.
        let mut _held = None;
        if !pooling.add_from_table(genotypes)? {
            // A shard cannot know its variants before it has the counts of all.
            let whole = request.shard.is_none() && genotypes.suits_one_pass(request.scoring.order, context);
            let selection = genotypes.selection();
            let single_locus = SingleLocus::new(&Outcome::of(genotypes.classes()));
            _held = Some(genotypes.load_where(context, |member| {
                let known = Assessment { reason: selection.reason(member), ..single_locus.test(member, None) };
                pooling.add(member, &known, selection) && whole
            })?);
        }
        Self::of_pools(genotypes, pooling.finish(genotypes)?, fitter, request, context)
    }

    /// [`Prepared::new`], for variants that have been chosen.
    pub(crate) fn of_pools(
        genotypes: &Genotypes,
        pooled: Pooled,
        fitter: Fitter,
        request: Request,
        context: &Context,
    ) -> Result<(Self, Fitted)> {
        let Pooled { pools, counts, map, mut metadata, table } = pooled;
        let fitted = fitter.finish(genotypes, map, &metadata, context)?;
        metadata.record("fit", &fitted.modelling);
        let counts = |index: VariantIndex| counts[index.0 as usize];
        let planned = Planned::new(request, pools, counts, (&fitted.null, &fitted.map), metadata, context)?;
        let variants = planned.variants(context);
        let cohort = genotypes.load_each(variants.iter().copied(), context)?;
        if let Some(table) = table {
            let member = |index| cohort.contains(index).then(|| cohort.member(index));
            let expected = variants.iter().map(|&index| (member(index), Fingerprint::of([&counts(index)])));
            genotypes.check_origin(table.path(), &table.metadata, expected)?;
            table.check_map(variants.iter().map(|&index| cohort.member(index)))?;
        }
        Ok((Self { planned, cohort }, fitted))
    }

    /// The samples and variants used and dropped.
    pub fn summary(&self) -> Summary {
        filter::summarise(self.planned.metadata())
    }

    /// [`Prepared::summary`], which also frees the genotypes.
    pub(crate) fn into_summary(self) -> Summary {
        self.summary()
    }

    /// The search's time, and the memory of its genotypes, its kernel and its lists.
    pub fn forecast(&self, context: &Context) -> Result<Forecast> {
        self.planned.forecast(&self.cohort, context)
    }

    pub(crate) fn planned(&self) -> &Planned {
        &self.planned
    }

    /// The size of the packed genotypes of the whole search.
    pub(crate) fn packed_bytes(&self) -> u64 {
        self.planned.packed_bytes(&self.cohort)
    }

    /// Only an exhaustive search is saved.
    pub fn run(&self, checkpoint: Option<&Checkpoint>, context: &Context) -> Result<Kept<'_>> {
        Ok(self.planned.run(&self.cohort, checkpoint, context)?.0)
    }
}
