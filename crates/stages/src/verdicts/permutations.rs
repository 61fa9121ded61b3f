//! Family-wise p-values from the best of the whole search, filter included, under null traits.

use std::path::Path;

use genotypes::{Class, Cohort, Member, Packer, Planes, Trait, Variant, VariantIndex};
use rayon::prelude::*;
use search::count;
use stats::{NegLog10P, Score, inference::family_wise, interaction};
use tables::{
    Candidates,
    results::{Permutations, Row, ranking},
};

use super::{Tester, distinct, null::Null};
use crate::{
    Context, Error, Result, filter,
    input::Store,
    score::{self, Pools},
};

/// The modified G-test has no list of its own, and its best is sought among this many of the G-test's.
const NEAR_BEST: usize = 20;

/// What each permutation repeats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// The filter and the search that gave the candidates.
    Space,
    /// The tests of the candidates, which are a list from elsewhere.
    List,
}

impl Tester<'_> {
    /// Gives each row its family-wise p-values. A relabelled cohort past the memory budget goes to `scratch`.
    pub(super) fn permute(
        &self,
        candidates: &Candidates,
        settings: &score::Scoring,
        search: Search,
        rows: &mut [Row],
        context: &Context,
    ) -> Result<Permutations> {
        let searched = candidates.searched();
        let pools = Pools { variants: searched.variants.clone(), with: searched.with.clone() };
        let pooled = [&pools.variants].into_iter().chain(&pools.with).flat_map(|pool| pool.unfiltered());
        let variants = distinct(pooled.chain(candidates.members()));
        let cohort = self.genotypes.load_each(variants.iter().copied(), context)?;
        let shuffle = Null::shuffle(&cohort, &variants);
        let best = ranking(rows).into_iter().map(|at| rows[at].combination);
        let with_effects = shuffle.with_effects(&cohort, &variants, best, self.settings.alpha, context)?;

        let quiet = Context { seed: searched.seed.unwrap_or(context.seed), ..context.silent() };
        let maxima = |null: &Null, number: u32, scores: &[Score]| -> Result<[f64; 2]> {
            let cohort =
                relabelled(&cohort, &variants, &null.draw(context.seed, number), self.genotypes.scratch(), context)?;
            let reselect = |pool| filter::reselect(&cohort, pool);
            let pools = Pools { variants: reselect(&pools.variants), with: pools.with.as_ref().map(reselect) };
            // A heuristic is steered by its scores, so it is rerun as it was.
            let settings = match settings.heuristic() {
                Some(_) => settings.clone(),
                None => score::Scoring { score: scores.to_vec(), top: self.list_length(), ..settings.clone() },
            };
            let found = (search == Search::Space)
                .then(|| {
                    score::Planned::new(
                        score::Request::of(&settings),
                        pools,
                        |index| cohort.member(index).counts,
                        Default::default(),
                        &quiet,
                    )?
                    .run(&cohort, None, &quiet)
                    .map(|found| found.0)
                })
                .transpose()?;
            let tables =
                found.as_ref().unwrap_or(candidates).rows.par_iter().map(|row| count(&cohort, &row.combination));
            let tests = tables.map(|table| {
                [interaction(&table), self.association(&table)].map(|test| test.neglog10p().unwrap_or_default().0)
            });
            Ok(tests.reduce(|| [0.0; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]))
        };

        let name = |effect: &Vec<VariantIndex>| {
            effect.iter().map(|&m| cohort.member(m).variant.id.as_str()).collect::<Vec<_>>().join(" x ")
        };
        let mut found =
            Permutations { kept_effects: with_effects.effects.iter().map(name).collect(), ..Permutations::default() };
        context.progress.start("Permuting", Some(self.settings.permutations.into()));
        for number in 0..self.settings.permutations {
            context.proceed()?;
            let [interaction, association] = match with_effects.effects.is_empty() {
                true => maxima(&shuffle, number, &[Score::Interaction, Score::G])?,
                false => [
                    maxima(&with_effects, number, &[Score::Interaction])?[0],
                    maxima(&shuffle, number, &[Score::G])?[1],
                ],
            };
            found.interaction.push(interaction);
            found.association.push(association);
            context.progress.advance(1);
        }
        context.progress.finish();
        found.interaction.sort_by(f64::total_cmp);
        found.association.sort_by(f64::total_cmp);
        for row in rows {
            for (test, maxima) in
                [(&mut row.interaction, &found.interaction), (&mut row.association, &found.association)]
            {
                test.permuted = test.neglog10p.map(|observed: NegLog10P| family_wise(observed, maxima));
            }
        }
        Ok(found)
    }

    fn list_length(&self) -> usize {
        if self.settings.assoc_test == super::AssociationTest::ModifiedG { NEAR_BEST } else { 1 }
    }
}

/// Some of a cohort's variants under another trait, which gives a class to each control and then each case.
fn relabelled(
    cohort: &Cohort,
    variants: &[VariantIndex],
    classes: &[Class],
    scratch: &Path,
    context: &Context,
) -> Result<Cohort> {
    // The spare bits of each class's planes become samples without a class.
    let (controls, cases) = classes.split_at(cohort.sizes()[0]);
    let padded = |classes: &[Class]| {
        (0..classes.len().next_multiple_of(64)).map(|at| classes.get(at).copied()).collect::<Vec<_>>()
    };
    let packer = Packer::new(&Trait::Classes([padded(controls), padded(cases)].concat()));
    let stride = Cohort::words_per_variant(packer.sizes());
    let mut store = Store::new(Some(variants.len() * stride), context.memory / 2, scratch);
    let no_room = |error| {
        Error::file(
            scratch,
            format!("cannot hold the permuted genotypes: {error}. Free some space there, or raise --memory"),
        )
    };
    let mut members: Vec<Member> = Vec::with_capacity(variants.len());
    for block in variants.chunks((1usize << 19).div_ceil(stride)) {
        let planes = store.next(block.len() * stride).map_err(no_room)?.par_chunks_mut(stride);
        members.par_extend(planes.zip(block).map_init(Vec::new, |row, (planes, &index)| {
            row.clear();
            Class::BOTH.into_iter().for_each(|class| append_calls(cohort.calls(index).planes(class), row));
            let member = packer.member(index, Variant::default(), row);
            packer.pack(&member, row, planes);
            member
        }));
    }
    store.into_cohort(packer.sizes(), members).map_err(no_room)
}

/// Appends planes to a packed row, 32 calls at a time.
fn append_calls(planes: Planes, row: &mut Vec<u8>) {
    let spread = |bits: u64| {
        let steps = [
            (16, 0x0000_FFFF_0000_FFFF),
            (8, 0x00FF_00FF_00FF_00FF),
            (4, 0x0F0F_0F0F_0F0F_0F0F),
            (2, 0x3333_3333_3333_3333),
            (1, 0x5555_5555_5555_5555),
        ];
        steps.into_iter().fold(bits & 0xFFFF_FFFF, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    for (low, high) in planes.low.iter().zip(planes.high) {
        let (lower, upper) = (!(low ^ high), !high);
        [0, 32]
            .into_iter()
            .for_each(|half| row.extend((spread(lower >> half) | spread(upper >> half) << 1).to_le_bytes()));
    }
}
