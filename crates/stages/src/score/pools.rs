//! From `--variants` and `--with` to the variants of a search.

use std::{path::Path, sync::Arc};

use genotypes::{Counts, Member, VariantIndex};
use model::{Map, Survey};
use search::{Space, Spacing};
use tables::{Assessment, Metadata, Pool, Reader, Reason, Variants};

use super::{EVERY_VARIANT, Sets};
use crate::{
    Error, Genotypes, Lent, Result,
    filter::Census,
    input::{Listed, Selection},
};

/// The variants of a search.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pools {
    pub variants: Pool,
    /// With these, one member comes from `variants` and all others from here.
    pub with: Option<Pool>,
}

impl Pools {
    /// Every combination of these variants.
    pub fn of(variants: Pool) -> Self {
        Self { variants, with: None }
    }

    /// The combinations of the kept variants.
    pub fn space(&self, order: usize, counts: impl Fn(VariantIndex) -> Counts) -> Space {
        self.space_of(order, |pool| pool.kept.iter().map(|&index| (index, counts(index))).collect())
    }

    /// The number of combinations, and the number that there would be without `--max-p`.
    pub fn sizes(&self, order: usize, spacing: Option<&Spacing>) -> [u128; 2] {
        let size = |variants: fn(&Pool) -> Vec<VariantIndex>| match (spacing, &self.with) {
            (None, _) => self
                .space_of(order, |pool| variants(pool).into_iter().map(|at| (at, Counts::default())).collect())
                .size(),
            (Some(spacing), None) => spacing.count(order, &variants(&self.variants)),
            (Some(spacing), Some(with)) => spacing.count_between(order, &variants(&self.variants), &variants(with)),
        };
        [size(|pool| pool.kept.clone()), size(Pool::unfiltered)]
    }

    fn space_of(&self, order: usize, members: impl Fn(&Pool) -> Vec<(VariantIndex, Counts)>) -> Space {
        match &self.with {
            None => Space::all(order, members(&self.variants)),
            Some(with) => Space::between(order, members(&self.variants), members(with)),
        }
    }
}

enum Subset {
    All,
    Listed(Listed),
    /// A table with a row for every variant, and their reasons.
    Filtered(Arc<Variants>, Vec<Option<Reason>>),
}

impl Subset {
    fn read(path: &Path, lent: &Lent) -> Result<Self> {
        let reader = tables::is_parquet(path).then(|| Reader::open(path)).transpose()?;
        let stored = reader.filter(|reader| reader.head.metadata.is_some()).map(Variants::new);
        let held = lent.table(path).filter(|table| table.metadata.is_some()).map(Variants::of_table);
        if let Some(table) = held.or(stored).transpose()?
            // Some tools carry the metadata over to a selection of the rows, which is then just a list.
            && let Some(reasons) = table.reasons()?
        {
            return Ok(Self::Filtered(Arc::new(table), reasons));
        }
        Listed::read(lent.named(path)).map(Self::Listed)
    }

    fn reason(&self, member: &Member) -> Option<Reason> {
        match self {
            Self::All => None,
            Self::Listed(ids) => (!ids.contains(&member.variant.id)).then_some(Reason::Excluded),
            Self::Filtered(_, reasons) => *reasons.get(member.index.0 as usize).unwrap_or(&Some(Reason::Excluded)),
        }
    }

    fn max_p(&self) -> Option<f64> {
        let Self::Filtered(table, _) = self else { return None };
        table.metadata.recorded::<crate::filter::Criteria>("filter")?.max_p
    }
}

/// Is shown every variant in file order, and sorts them into pools.
pub(crate) struct Pooling {
    /// For `--variants`, then for `--with` if it is given.
    pools: Vec<(Subset, Pool)>,
    census: Census,
    survey: Survey,
    /// Of every variant, by index.
    counts: Vec<Counts>,
    sets: Sets,
    /// The filter's table, where it stood in for a pass over the genotypes.
    table: Option<Arc<Variants>>,
}

/// What a [`Pooling`] made of the whole input.
pub(crate) struct Pooled {
    pub pools: Pools,
    pub counts: Vec<Counts>,
    pub map: Map,
    pub metadata: Metadata,
    /// The table that the counts came from, which the genotypes have yet to be checked against.
    pub table: Option<Arc<Variants>>,
}

impl Pooling {
    /// `max_p` is that of a filter whose reasons will be passed to [`Pooling::add`].
    pub fn new(sets: &Sets, max_p: Option<f64>, lent: &Lent) -> Result<Self> {
        let mut subsets = vec![sets.variants.as_deref().map_or(Ok(Subset::All), |path| Subset::read(path, lent))?];
        if let Some(with) = &sets.with {
            subsets.push(if with.as_os_str() == EVERY_VARIANT { Subset::All } else { Subset::read(with, lent)? });
        }
        let with_pool = |subset: Subset| {
            let max_p = max_p.into_iter().chain(subset.max_p()).reduce(f64::min);
            (subset, Pool { max_p, ..Pool::default() })
        };
        let pools = subsets.into_iter().map(with_pool).collect();
        Ok(Self {
            pools,
            census: Census::default(),
            survey: Survey::default(),
            counts: Vec::new(),
            sets: sets.clone(),
            table: None,
        })
    }

    /// Takes every variant from a filter's table, if one was given, in place of a pass over the genotypes. Returns
    /// whether there was one.
    pub fn add_from_table(&mut self, genotypes: &Genotypes) -> Result<bool> {
        let table = self.pools.iter().find_map(|(subset, _)| match subset {
            Subset::Filtered(table, _) => Some(table.clone()),
            _ => None,
        });
        let mut add = |member: &Member, neglog10p| {
            let known = Assessment { neglog10p, reason: genotypes.selection().reason(member), ..Assessment::default() };
            self.add(member, &known, genotypes.selection());
        };
        table.iter().try_for_each(|table| table.for_each(&mut add))?;
        self.table = table;
        Ok(self.table.is_some())
    }

    /// Takes the next variant, with what is known of it already. Returns whether it is in the search.
    pub fn add(&mut self, member: &Member, known: &Assessment, selection: &Selection) -> bool {
        self.survey.add(member, known.neglog10p, selection.tells_sex(&member.variant));
        let mut fate = Some(Reason::Excluded);
        for (subset, pool) in &mut self.pools {
            let reason = known.reason.into_iter().chain(subset.reason(member)).min();
            pool.add(member.index, reason);
            fate = fate.zip(reason).map(|(a, b)| a.max(b));
        }
        self.census.add(member, fate);
        self.counts.push(member.counts);
        fate.is_none()
    }

    pub fn finish(self, genotypes: &Genotypes) -> Result<Pooled> {
        let mut metadata = self.census.metadata(genotypes)?;
        let mut pools = Vec::new();
        for (subset, pool) in self.pools {
            match subset {
                Subset::All => {}
                Subset::Listed(ids) => {
                    ids.check_some_met()?;
                    metadata.notes.extend(ids.note());
                }
                Subset::Filtered(table, _) => {
                    genotypes.check_origin(table.path(), &table.metadata, [])?;
                    if table.metadata.fingerprint != metadata.fingerprint {
                        return Err(Error::file(
                            table.path(),
                            "was made from other genotypes or another trait; run filter again",
                        ));
                    }
                    let filter = table.metadata.options.get("filter").cloned();
                    metadata.options.entry("filter").or_insert(filter.unwrap_or_default());
                }
            }
            pools.push(pool);
        }
        // Only a pass over every variant sees all that the readers have to note.
        let noted = self.table.iter().flat_map(|table| &table.metadata.notes);
        let unseen: Vec<String> = noted.filter(|note| !metadata.notes.contains(note)).cloned().collect();
        metadata.notes.extend(unseen);
        metadata.record("sets", &self.sets);
        let mut pools = Pools { variants: pools.remove(0), with: pools.pop() };
        let mut counts = self.counts;
        let exposures = Vec::from_iter(genotypes.exposures().map(|(_, member)| member));
        if !exposures.is_empty() {
            counts.extend(exposures.iter().map(|member| member.counts));
            pools =
                Pools { variants: Pool::of(exposures.iter().map(|member| member.index)), with: Some(pools.variants) };
        }
        Ok(Pooled { pools, counts, map: self.survey.finish(), metadata, table: self.table })
    }
}
