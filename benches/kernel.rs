//! The exhaustive scan in memory, in combinations a second.

use std::sync::Arc;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use genotypes::{Cohort, Trait};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use search::{Goal, Response, Space, exhaustive};
use simulate::{Design, Model, Simulation};
use stats::Score;

fn scan(criterion: &mut Criterion) {
    for (order, variants, samples, missing) in
        [(2, 4000, 800, 0.0), (2, 4000, 4096, 0.0), (2, 4000, 4096, 0.01), (3, 300, 1600, 0.0), (4, 80, 2000, 0.0)]
    {
        let design = Design { missing, ..Design::new(variants, samples / 2, samples / 2) };
        let with_classes = Simulation::new(&Model::null(), &design, 1).expect("the design is valid").cohort();
        let quantitative = without_classes(&with_classes, samples);
        let response = Arc::new(bell_shaped(samples));
        for (kind, cohort, scores) in
            [("classes", &with_classes, Score::ALL), ("quantitative", &quantitative, Score::QUANTITATIVE)]
        {
            let space = Space::all(order, cohort.members().iter().map(|member| (member.index, member.counts)));
            let mut group =
                criterion.benchmark_group(format!("{kind}, order {order}, {variants} x {samples}, {missing} missing"));
            group.sample_size(10).throughput(Throughput::Elements(space.size() as u64));
            for &score in scores {
                let goal = Goal { response: Some(response.clone()), ..Goal::top(&[score], 100) };
                group.bench_function(BenchmarkId::from_parameter(score), |bencher| {
                    bencher.iter(|| exhaustive(cohort, space.clone(), goal.clone()));
                });
            }
        }
    }
}

fn without_classes(cohort: &Cohort, samples: usize) -> Cohort {
    let copies = cohort.members().iter().map(|member| Vec::from_iter(cohort.calls(member.index).genotypes()));
    Cohort::from_copies(&Trait::Values(vec![Some(0.0); samples]), &Vec::from_iter(copies))
}

fn bell_shaped(samples: usize) -> Response {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    Response::new(&Vec::from_iter((0..samples).map(|_| (0..12).map(|_| rng.random::<f64>()).sum())))
}

criterion_group!(benches, scan);
criterion_main!(benches);
