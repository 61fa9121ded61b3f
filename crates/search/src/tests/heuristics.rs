//! The heuristics, against the exhaustive search and planted combinations.

use genotypes::Cohort;
use runtime::Silent;
use simulate::{Design, Family, Model, Simulation};
use stats::Score;

use crate::{
    Candidate, Combination, Goal, Shortlist, Space, exhaustive,
    heuristics::{Effort, Heuristic, Search},
};

const ALL: [Heuristic; 5] =
    [Heuristic::Harmony { memory: 20 }, Heuristic::Ant, Heuristic::Cuckoo, Heuristic::Random, Heuristic::Beam];

fn goal() -> Goal {
    Goal::top(&[Score::K2, Score::Interaction], 25)
}

fn run(heuristic: Heuristic, cohort: &Cohort, order: usize, evaluations: u64, seed: u64) -> (Vec<Candidate>, Effort) {
    let variants: Vec<_> = cohort.members().iter().map(|member| member.index).collect();
    let shortlist = Shortlist::new(goal());
    let effort = Search { heuristic, order, variants: &variants, evaluations, seed }.run(cohort, &shortlist, &Silent);
    (shortlist.candidates(cohort), effort)
}

fn null(variants: usize) -> Cohort {
    Simulation::new(&Model::null(), &Design { missing: 0.02, ..Design::new(variants, 90, 130) }, 1).unwrap().cohort()
}

#[test]
fn a_budget_of_the_whole_space_gives_the_exhaustive_result() {
    for (order, variants) in [(2, 2), (2, 70), (3, 19), (4, 11), (5, 8), (3, 2)] {
        let cohort = null(variants);
        let space = Space::all(order, cohort.members().iter().map(|member| (member.index, member.counts)));
        let size = space.size() as u64;
        let expected = exhaustive(&cohort, space, goal());
        for heuristic in ALL {
            let (found, effort) = run(heuristic, &cohort, order, size, 2);
            assert_eq!((effort.evaluations, &found), (size, &expected), "{heuristic:?} at order {order}");
        }
    }
}

#[test]
fn a_search_keeps_to_its_budget_and_its_seed() {
    let cohort = null(60);
    for heuristic in ALL {
        for (order, evaluations) in [(2, 1), (2, 700), (3, 3000), (4, 500)] {
            let first = run(heuristic, &cohort, order, evaluations, 3);
            assert!(first.1.evaluations <= evaluations, "{heuristic:?} at order {order}");
            assert_eq!(first, run(heuristic, &cohort, order, evaluations, 3));
            if heuristic != Heuristic::Beam {
                assert_eq!(first.1.evaluations, evaluations);
                assert_ne!(first, run(heuristic, &cohort, order, evaluations, 4));
            }
        }
    }
}

/// In how many of ten cohorts the planted combination is kept.
fn finds(heuristic: Heuristic, model: &Model, variants: usize, evaluations: u64) -> usize {
    let found = |&seed: &u64| {
        let simulation = Simulation::new(model, &Design::new(variants, 500, 500), seed).unwrap();
        let (candidates, _) = run(heuristic, &simulation.cohort(), model.order(), evaluations, seed);
        let planted = Combination::new(simulation.causal().iter().copied());
        candidates.iter().any(|candidate| candidate.combination == planted)
    };
    (0..10).filter(found).count()
}

#[test]
fn guided_searches_follow_main_effects_where_random_search_cannot() {
    // A tenth of the pairs, so that blind draws meet the planted one in one cohort of ten.
    let model = Family::Threshold.model(2, &[0.3], 0.08, 0.1).unwrap();
    for heuristic in ALL {
        let found = finds(heuristic, &model, 200, 2000);
        assert!(if heuristic == Heuristic::Random { found <= 3 } else { found >= 5 }, "{heuristic:?} found {found}");
    }
}

#[test]
fn the_beam_climbs_from_pairs_to_order_four() {
    // Under 1% of the combinations.
    let model = Family::Threshold.model(4, &[0.4], 0.1, 0.1).unwrap();
    assert!(finds(Heuristic::Beam, &model, 60, 4000) >= 9);
}
