//! The exhaustive scan against counting sample by sample and scoring every combination.

use std::{sync::atomic::AtomicU64, sync::atomic::Ordering::Relaxed, time::Instant};

use genotypes::{Cohort, Counts, VariantIndex};
use runtime::{Progress, Silent};
use stats::{NegLog10P, Score};

use super::{
    LEVELS,
    cohorts::{random_cohort, variants, whole},
    oracle::{Expected, combination, subsets},
};
use crate::{Goal, Limits, Plan, Shortlist, Space, binomial, count, exhaustive, extend};

pub fn assert_every_level_gives(cohort: &Cohort, space: Space, expected: &Expected) {
    let plan = Plan::new(space, &expected.goal.scores);
    for &level in LEVELS.iter() {
        let found = Shortlist::new(expected.goal.clone());
        plan.run_at(level, cohort, plan.units(), &found, Limits::default(), &Silent);
        expected.assert_is(&found);
    }
}

#[test]
fn every_table_is_counted_right() {
    // Under test the kernel checks each table that it makes, and without a cut-off none can be missing.
    let shapes =
        [(2, 70, 700), (2, 9, 9000), (3, 14, 300), (3, 6, 5000), (4, 9, 500), (4, 6, 9000), (5, 7, 900), (2, 5, 3)];
    for (seed, (order, variants, samples)) in (0..).zip(shapes) {
        for missing in [0.0, 0.15] {
            let cohort = random_cohort(seed, variants, samples, 0.4, missing);
            let goal = Goal::top(&[Score::K2, Score::HsicCr], 10_000);
            let expected = Expected::of(&cohort, subsets(variants as u32, order), &goal);
            assert_every_level_gives(&cohort, whole(&cohort, order), &expected);
        }
    }
}

#[test]
fn screens_lose_none_of_the_best() {
    let shapes = [(2, 540, 90), (2, 60, 2500), (3, 24, 600), (4, 13, 400), (5, 9, 1500)];
    for (seed, (order, variants, samples)) in (10..).zip(shapes) {
        for (case_share, missing, ld_guard) in [(0.5, 0.0, true), (0.07, 0.05, false)] {
            let cohort = random_cohort(seed, variants, samples, case_share, missing);
            let mut goal = Goal::top(if variants > 500 { &[Score::K2, Score::G] } else { Score::ALL }, 7);
            goal.tuning.ld_guard = ld_guard;
            let expected = Expected::of(&cohort, subsets(variants as u32, order), &goal);
            assert_every_level_gives(&cohort, whole(&cohort, order), &expected);
        }
    }
}

#[test]
fn counts_pass_65535_in_a_class() {
    let cohort = random_cohort(3, 5, 260_000, 0.3, 0.02);
    for order in [2, 3] {
        let expected = Expected::of(&cohort, subsets(5, order), &Goal::top(Score::ALL, 3));
        assert_every_level_gives(&cohort, whole(&cohort, order), &expected);
    }
}

#[test]
fn one_set_meets_another_in_exactly_their_combinations() {
    let cohort = random_cohort(4, 12, 200, 0.5, 0.1);
    for (first, second) in [(0..3, 0..12), (0..8, 8..12), (0..7, 4..12), (0..12, 2..7), (0..2, 5..12)] {
        for order in [2, 3, 4, 5] {
            let led_by = |set: &[u32], lead: u32| {
                first.contains(&(lead as usize)) && set.iter().all(|&v| v == lead || second.contains(&(v as usize)))
            };
            let mut sets = subsets(12, order);
            sets.retain(|set| set.iter().any(|&lead| led_by(set, lead)));
            let space = Space::between(order, variants(&cohort, first.clone()), variants(&cohort, second.clone()));
            let mut numbered: Vec<_> = (0..space.size()).map(|rank| space.combination(rank)).collect();
            numbered.sort();
            assert!(numbered.into_iter().eq(sets.iter().map(|set| combination(set))));
            assert_every_level_gives(&cohort, space, &Expected::of(&cohort, sets, &Goal::top(&[Score::Gini], 1000)));
        }
    }
}

#[test]
fn prefixes_extend_to_every_other_variant() {
    let cohort = random_cohort(5, 20, 300, 0.5, 0.1);
    let partners: Vec<_> = (0..20).map(VariantIndex).collect();
    for prefixes in [vec![vec![3], vec![7]], vec![vec![1, 2], vec![2, 9], vec![4, 19]], vec![vec![0, 5, 6, 11]]] {
        let mut sets = subsets(20, prefixes[0].len() + 1);
        sets.retain(|set| prefixes.iter().any(|prefix| prefix.iter().all(|member| set.contains(member))));
        let expected = Expected::of(&cohort, sets, &Goal::top(&[Score::Mi], 1000));
        let prefixes: Vec<_> = prefixes.iter().map(|set| combination(set)).collect();
        let found = Shortlist::new(expected.goal.clone());
        extend(&cohort, &prefixes, &partners, &found);
        expected.assert_is(&found);
    }
}

#[test]
fn shards_use_only_their_variants_and_merge_to_the_whole() {
    let cohort = random_cohort(6, 30, 150, 0.5, 0.05);
    let significant = Some(NegLog10P(1.0));
    let goal = Goal { significant, most_significant: 10_000, ..Goal::top(Score::DEFAULT, 5) };
    for (order, size) in [(2, 30), (3, 30), (4, 13)] {
        let space = || Space::all(order, variants(&cohort, 0..size));
        let oracle = Expected::of(&cohort, subsets(size as u32, order), &goal);
        let expected = exhaustive(&cohort, space(), goal.clone());
        assert!(expected.iter().any(|candidate| candidate.ranks[0] > Some(5)));
        let plan = Plan::new(space(), Score::DEFAULT);
        for shards in [1, 2, 7, 500] {
            let run = |shard| {
                let units = plan.shard(shard, shards);
                let everything = Goal::top(&[Score::K2], 10_000);
                let [part, all] = [&goal, &everything].map(|goal| {
                    let shortlist = Shortlist::new(goal.clone());
                    plan.run(&cohort, units.clone(), &shortlist, Limits::default(), &Silent);
                    shortlist
                });
                let used = plan.variants(&units);
                assert!(
                    all.combinations().iter().all(|found| found.members().iter().all(|member| used.contains(member)))
                );
                part.candidates(&cohort)
            };
            let merged = Shortlist::new(goal.clone());
            assert_eq!(merged.merge((0..shards).flat_map(run).collect()), expected);
            oracle.assert_is(&merged);
        }
    }
}

#[derive(Default)]
struct Work(AtomicU64);

impl Progress for Work {
    fn advance(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }
}

#[test]
fn several_bands_in_little_memory_and_many_sittings_give_the_same_lists() {
    let cohort = random_cohort(7, 9000, 40, 0.5, 0.0);
    let goal = Goal::top(&[Score::Gini], 500);
    let sets = (0..40).flat_map(|anchor| (anchor + 1..9000).map(move |partner| vec![anchor, partner]));
    let expected = Expected::of(&cohort, sets, &goal);
    let plan = Plan::new(Space::between(2, variants(&cohort, 0..40), variants(&cohort, 0..9000)), Score::DEFAULT);
    for memory in [None, Some(0)] {
        let found = Shortlist::new(goal.clone());
        let mut left = plan.units();
        let work = Work::default();
        while !left.is_empty() {
            left = plan.run(&cohort, left, &found, Limits { memory, until: Some(Instant::now()) }, &work);
        }
        expected.assert_is(&found);
        if memory.is_none() {
            assert!(work.0.into_inner().abs_diff(plan.work(&plan.units())) < 20);
        }
    }
}

#[test]
fn triples_stopped_at_every_chance_give_the_same_lists() {
    // Enough variants for a stripe to take several bundles, and for one row of anchors to be cut by a shard.
    let cohort = random_cohort(9, 60, 70, 0.5, 0.1);
    let goal = Goal::top(&[Score::Gini], 40_000);
    let plan = Plan::new(whole(&cohort, 3), &goal.scores);
    let found = Shortlist::new(goal.clone());
    let work = Work::default();
    for mut left in (0..3).map(|shard| plan.shard(shard, 3)) {
        while !left.is_empty() {
            left = plan.run(&cohort, left, &found, Limits { memory: None, until: Some(Instant::now()) }, &work);
        }
    }
    Expected::of(&cohort, subsets(60, 3), &goal).assert_is(&found);
    assert!(work.0.into_inner().abs_diff(plan.work(&plan.units())) < 40);
}

#[test]
fn triples_reach_across_panels() {
    let cohort = random_cohort(10, 530, 40, 0.5, 0.1);
    let sets = subsets(530, 2).into_iter().filter(|pair| pair[0] > 1);
    let sets = sets.flat_map(|pair| [0, 1].map(|anchor| vec![anchor, pair[0], pair[1]]));
    let expected = Expected::of(&cohort, sets, &Goal::top(&[Score::Gini], 2000));
    assert_every_level_gives(&cohort, Space::between(3, variants(&cohort, 0..2), variants(&cohort, 2..530)), &expected);
}

#[test]
fn pairs_as_partners_reach_across_bands_in_little_memory_and_many_sittings() {
    let cohort = random_cohort(12, 82, 40, 0.5, 0.1);
    let sets = subsets(82, 3).into_iter().filter(|triple| triple[0] > 0).map(|triple| [&[0], &triple[..]].concat());
    let expected = Expected::of(&cohort, sets, &Goal::top(&[Score::Gini], 100_000));
    let plan = Plan::new(Space::between(4, variants(&cohort, 0..1), variants(&cohort, 1..82)), &[Score::Gini]);
    assert_eq!(plan.pieces(&plan.units()).count(), 2);
    let found = Shortlist::new(expected.goal.clone());
    for mut left in (0..3).map(|shard| plan.shard(shard, 3)) {
        while !left.is_empty() {
            left = plan.run(&cohort, left, &found, Limits { memory: Some(0), until: Some(Instant::now()) }, &Silent);
        }
    }
    expected.assert_is(&found);
}

#[test]
fn combinations_are_numbered_past_64_bits() {
    let space = Space::all(5, (0..30_000).map(|index| (VariantIndex(index), Counts([[5, 4, 1, 0]; 2]))));
    let size = 30_000 * 29_999 * 29_998 * 29_997 * 29_996 / 120;
    assert!(size > u128::from(u64::MAX));
    assert_eq!((space.size(), binomial(30_000, 5)), (size, size));
    let members = |rank| space.combination(rank).members().iter().map(|member| member.0).collect::<Vec<_>>();
    assert_eq!(members(size - 1), [29_995, 29_996, 29_997, 29_998, 29_999]);
    assert_eq!(members(size - 2), [29_994, 29_996, 29_997, 29_998, 29_999]);
    assert_eq!(members(29_999 * 29_998 * 29_997 * 29_996 * 29_995 / 120), [0, 1, 2, 3, 29_999]);

    // The last units of a band of so large a plan still find their own combinations.
    let cohort = random_cohort(8, 30_000, 8, 0.5, 0.0);
    let plan = Plan::new(whole(&cohort, 5), Score::DEFAULT);
    let end = plan.pieces(&plan.units()).next().unwrap().0.units.end;
    let found = Shortlist::new(Goal::top(&[Score::K2], 100));
    plan.run(&cohort, end - 3..end, &found, Limits::default(), &Silent);
    assert_eq!(found.list(0).len(), 3);
    for (combination, key) in found.list(0) {
        assert_eq!(Score::K2.key(&count(&cohort, &combination), &found.goal().tuning), Some(key));
    }
}

#[test]
fn an_overflowing_list_keeps_the_best_of_each_region_through_shards_and_checkpoints() {
    let cohort = random_cohort(11, 200, 120, 0.5, 0.05);
    let plan = Plan::new(whole(&cohort, 2), Score::DEFAULT);
    // There are 28 tiles: more than one of these lists has room for, and fewer than another.
    for most_significant in [0, 10, 40] {
        let top = Goal::top(&[Score::Interaction, Score::Product], 3);
        let goal = Goal { significant: Some(NegLog10P(1.5)), most_significant, ..top };
        let expected = Expected::of(&cohort, subsets(200, 2), &goal);
        assert!(expected.lists.iter().all(|list| list.len() > most_significant));
        let shard = |shard| {
            let part = Shortlist::new(goal.clone());
            plan.run(&cohort, plan.shard(shard, 5), &part, Limits::default(), &Silent);
            part.candidates(&cohort)
        };
        let merged = Shortlist::new(goal.clone());
        merged.merge((0..5).flat_map(shard).collect());
        expected.assert_is(&merged);
        let restored = Shortlist::new(goal.clone());
        merged.combinations().into_iter().for_each(|combination| restored.measure(&cohort, combination));
        expected.assert_is(&restored);
        assert!(restored.is_overflowing());
    }
}

#[test]
fn rows_that_are_made_in_parts_come_in_the_order_of_the_first_score() {
    let cohort = random_cohort(12, 40, 150, 0.5, 0.05);
    let found = Shortlist::new(Goal::top(&[Score::Interaction, Score::K2, Score::HsicCr], 50));
    let plan = Plan::new(whole(&cohort, 2), &found.goal().scores);
    plan.run(&cohort, plan.units(), &found, Limits::default(), &Silent);
    let all = Expected::of(&cohort, subsets(40, 2), &Goal::top(&[Score::Interaction], 1000)).lists.remove(0);
    let kept = found.combinations();
    let expected = Vec::from_iter(all.iter().map(|entry| entry.0).filter(|combination| kept.contains(combination)));
    assert!(expected.len() > 80);
    for size in [1, 7, 1000] {
        let rows = Vec::from_iter(found.ranking().parts(&cohort, size).flatten());
        assert!(rows.iter().zip(&expected).all(|(row, &combination)| row.combination == combination));
        assert_eq!(rows, found.candidates(&cohort));
    }
}

#[test]
fn a_search_ends_early_once_its_hits_outgrow_their_room() {
    let cohort = random_cohort(13, 600, 60, 0.5, 0.0);
    let goal =
        Goal { significant: Some(NegLog10P(0.0)), most_significant: 1 << 20, ..Goal::top(&[Score::Interaction], 1) };
    let plan = Plan::new(whole(&cohort, 2), &goal.scores);
    let found = Shortlist::within(goal, 100_000);
    assert!(!plan.run(&cohort, plan.units(), &found, Limits::default(), &Silent).is_empty());
    assert!(found.has_given_up() && found.combinations().len() < 1000);
}
