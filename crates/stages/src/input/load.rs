//! Passes over the genotypes: counting every variant, and packing those that a stage holds.

use std::{
    borrow::Cow,
    ops::ControlFlow,
    sync::{Arc, PoisonError},
};

use formats::Wanted;
use genotypes::{Block, Cohort, Member, Packer, VariantIndex};
use rayon::prelude::*;

use super::{
    Genotypes,
    store::{Store, fits_heap, no_room, packed_bytes},
};
use crate::{Context, Error, Result};

/// The least work that is worth handing to another thread, in samples times variants.
const CALLS_PER_TASK: usize = 1 << 18;

/// Beside a search of this many combinations, a second pass over the genotypes costs nothing.
const VAST: u128 = 1 << 40;

/// Some variants of a block, counted.
pub struct Counted<'a> {
    pub members: Vec<Member>,
    block: Block<'a>,
    packer: &'a Packer,
}

impl Counted<'_> {
    /// These variants with their calls.
    pub fn cohort(&self) -> Cohort {
        let mut words = vec![0; self.members.len() * Cohort::words_per_variant(self.packer.sizes())];
        self.pack(&self.members, &mut words);
        Cohort::new(self.packer.sizes(), self.members.clone(), words)
    }

    /// Writes the planes of `members`, which are of this block, one after another.
    pub fn pack(&self, members: &[Member], out: &mut [u64]) {
        let planes = out.par_chunks_mut(Cohort::words_per_variant(self.packer.sizes()));
        planes.zip(members).with_min_len(variants_per_task(&self.block)).for_each(|(out, member)| {
            self.packer.pack(member, self.block.row((member.index.0 - self.block.first.0) as usize), out);
        });
    }
}

/// Once each, in file order.
pub(crate) fn distinct(variants: impl IntoIterator<Item = VariantIndex>) -> Vec<VariantIndex> {
    let mut variants = Vec::from_iter(variants.into_iter().collect::<foldhash::HashSet<_>>());
    variants.sort_unstable();
    variants
}

fn variants_per_task(block: &Block) -> usize {
    CALLS_PER_TASK.div_ceil(block.samples.max(1))
}

impl Genotypes {
    /// A cohort that holds at least the wanted variants that exist. One too large for the memory budget lives in a
    /// mapped temporary file.
    pub fn load(&self, wanted: Wanted<'_>, context: &Context) -> Result<Arc<Cohort>> {
        match &self.resident {
            Some(cohort) => Ok(cohort.clone()),
            None => self.read_where(wanted, context, |_| true),
        }
    }

    /// [`Genotypes::load`], of variants in any order and with repeats.
    pub fn load_each(
        &self,
        variants: impl IntoIterator<Item = VariantIndex>,
        context: &Context,
    ) -> Result<Arc<Cohort>> {
        if let Some(cohort) = &self.resident {
            return Ok(cohort.clone());
        }
        let variants = distinct(variants);
        let largest = self.largest.lock().unwrap_or_else(PoisonError::into_inner).upgrade();
        match largest.filter(|cohort| variants.iter().all(|&variant| cohort.contains(variant))) {
            Some(cohort) => Ok(cohort),
            None => self.load(Wanted::Only(&variants), context),
        }
    }

    /// A cohort with at least the variants that `hold` accepts. It is shown every variant, in file order.
    pub(crate) fn load_where(
        &self,
        context: &Context,
        mut hold: impl FnMut(&Member) -> bool + Send,
    ) -> Result<Arc<Cohort>> {
        let Some(cohort) = &self.resident else { return self.read_where(Wanted::All, context, hold) };
        self.variants_of(cohort).iter().for_each(|member| _ = hold(member));
        Ok(cohort.clone())
    }

    /// Every variant with its counts. It takes a pass over the calls and holds none of them.
    pub fn members(&self, context: &Context) -> Result<Cow<'_, [Member]>> {
        if let Some(cohort) = &self.resident {
            return Ok(self.variants_of(cohort).into());
        }
        let mut members = Vec::new();
        self.pass(Wanted::All, context, |mut counted| {
            members.append(&mut counted.members);
            Ok(())
        })?;
        Ok(members.into())
    }

    /// Whether to load the variants while counting them. Those of a format with a known number of variants can be
    /// picked out later, so it is better to count first if they do not fit in memory, or if a search of this order
    /// might be refused.
    pub(crate) fn suits_one_pass(&self, order: usize, context: &Context) -> bool {
        self.expected(Wanted::All).is_none_or(|variants| {
            fits_heap(self.sizes(), variants, context.memory) && search::binomial(variants, order) < VAST
        })
    }

    /// The members of a cohort from here that are no exposures.
    pub(crate) fn variants_of<'a>(&self, cohort: &'a Cohort) -> &'a [Member] {
        &cohort.members()[..cohort.members().len() - self.exposures.len()]
    }

    pub(crate) fn resident(&self) -> Option<&Cohort> {
        self.resident.as_deref()
    }

    /// The heap of the resident cohort, if it was loaded in this context.
    pub(crate) fn resident_bytes(&self, context: &Context) -> u64 {
        let variants = self.resident().map_or(0, |cohort| cohort.members().len());
        if fits_heap(self.sizes(), variants, context.memory) { packed_bytes(self.sizes(), variants) } else { 0 }
    }

    /// Loads every variant and closes the files. From then on, `load` and `members` cost nothing.
    pub fn make_resident(&mut self, context: &Context) -> Result<()> {
        self.resident = Some(self.load(Wanted::All, context)?);
        self.close();
        Ok(())
    }

    /// Loads a format that cannot be read in parts, so that several passes parse it once.
    pub(crate) fn hold_if_sequential(&mut self, context: &Context) -> Result<()> {
        if self.variant_count().is_none() { self.make_resident(context) } else { Ok(()) }
    }

    fn read_where(
        &self,
        wanted: Wanted<'_>,
        context: &Context,
        mut hold: impl FnMut(&Member) -> bool + Send,
    ) -> Result<Arc<Cohort>> {
        let sizes = self.packer.sizes();
        let stride = Cohort::words_per_variant(sizes);
        let expected = self.expected(wanted);
        let mut store = Store::new(
            expected.map(|variants| (variants + self.exposures.len()) * stride),
            context.memory,
            &self.scratch,
        );
        let mut members = Vec::new();
        let no_room = |error| no_room(&self.scratch, error);
        let mut count = 0;
        self.pass(wanted, context, |mut counted| {
            count += counted.members.len();
            counted.members.retain(&mut hold);
            counted.pack(&counted.members, store.next(counted.members.len() * stride).map_err(no_room)?);
            members.append(&mut counted.members);
            Ok(())
        })?;
        for (exposure, index) in self.exposures.iter().zip(self.variant_count().unwrap_or(count) as u32..) {
            members.push(exposure.member(VariantIndex(index), &self.packer));
            exposure.pack(&members[members.len() - 1], &self.packer, store.next(stride).map_err(no_room)?);
        }
        let cohort = Arc::new(Cohort::new(sizes, members, store.into_words().map_err(no_room)?));
        let mut largest = self.largest.lock().unwrap_or_else(PoisonError::into_inner);
        if largest.upgrade().is_none_or(|held| held.members().len() < cohort.members().len()) {
            *largest = Arc::downgrade(&cohort);
        }
        Ok(cohort)
    }

    /// Counts the wanted variants and hands them to `sink`, block by block.
    pub(crate) fn pass(
        &self,
        wanted: Wanted<'_>,
        context: &Context,
        mut sink: impl FnMut(Counted<'_>) -> Result<()> + Send,
    ) -> Result<()> {
        if matches!(wanted, Wanted::Only([])) {
            return Ok(());
        }
        context.progress.start("Reading genotypes", self.expected(wanted).map(|variants| variants as u64));
        let mut outcome = Ok(());
        let read = self.source().read(wanted, &mut |mut block| {
            let members = self.count(&mut block, wanted);
            context.progress.advance(members.len() as u64);
            outcome = sink(Counted { members, block, packer: &self.packer }).and_then(|()| context.proceed());
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        context.progress.finish();
        outcome.and(read.map_err(Error::from))
    }

    fn count(&self, block: &mut Block<'_>, wanted: Wanted<'_>) -> Vec<Member> {
        let mut variants = std::mem::take(&mut block.variants);
        let member = |i: usize, variant| self.packer.member(block.index(i), variant, block.row(i));
        let task = variants_per_task(block);
        match wanted {
            Wanted::All => variants.into_par_iter().enumerate().with_min_len(task).map(|(i, v)| member(i, v)).collect(),
            Wanted::Only(indices) => {
                let [start, end] = [0, variants.len()].map(|i| indices.partition_point(|&at| at < block.index(i)));
                let rows = indices[start..end].iter().map(|index| (index.0 - block.first.0) as usize);
                let chosen: Vec<_> = rows.map(|i| (i, std::mem::take(&mut variants[i]))).collect();
                chosen.into_par_iter().with_min_len(task).map(|(i, variant)| member(i, variant)).collect()
            }
        }
    }

    fn expected(&self, wanted: Wanted<'_>) -> Option<usize> {
        match wanted {
            Wanted::All => self.variant_count(),
            Wanted::Only(indices) => Some(indices.len()),
        }
    }
}
