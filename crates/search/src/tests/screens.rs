//! Holds each screen, in real vector lanes, against the exact score.

use fearless_simd::prelude::*;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use stats::{CellSums, Score, Screens, Sums, Table, Tuning, screen::Tables, with_cells};

use super::LEVELS;
use crate::kernel::{lanes::Floats, on_kernel_level};

/// From a handful of samples to millions, with rare genotypes, linkage, unequal classes, and no to total separation.
fn random_table(rng: &mut ChaCha8Rng, order: usize) -> Table {
    let samples = 10f64.powf(rng.random_range(0.5..6.5));
    let base = rng.random_range(-3.0..3.0);
    let strength = *[0.0, 0.0, 0.05, 1.0, 12.0].choose(rng).unwrap();
    let interplay = *[0.0, 1.0].choose(rng).unwrap();
    let linkage = *[1.0, 1.0, 0.9, 0.02, 0.0].choose(rng).unwrap();
    let frequencies: Vec<f64> = (0..order).map(|_| rng.random_range(0.02..0.5)).collect();
    let effects: Vec<f64> = (0..3 * order).map(|_| rng.random_range(-1.0..1.0)).collect();
    let cell = |cell: usize| {
        let copies = |member: usize| cell / 3usize.pow(member as u32) % 3;
        let share = |(member, p): (usize, &f64)| [(1.0 - p) * (1.0 - p), 2.0 * p * (1.0 - p), p * p][copies(member)];
        let size = samples * frequencies.iter().enumerate().map(share).product::<f64>();
        let size = if copies(0) == copies(1) { size } else { size * linkage };
        let main: f64 = (0..order).map(|member| effects[3 * member + copies(member)]).sum();
        let odds = f64::exp(base + strength * (main + interplay * rng.random_range(-1.0..1.0)));
        let draw = |mean: f64| (mean + mean.sqrt() * rng.random_range(-2.0..2.0) + rng.random::<f64>()) as u32;
        [size / (1.0 + odds), size * odds / (1.0 + odds)].map(draw)
    };
    Table::new((0..3usize.pow(order as u32)).map(cell).collect())
}

/// Whether both steps of a screen pass a table, with a bound that reaches the cut-off.
fn passes<S: Simd, const N: usize>(
    screens: &mut Screens<Floats<S>, N>,
    tables: &Tables<Floats<S>, N>,
    cutoff: f64,
) -> bool {
    screens.raise(0, cutoff);
    let mut reaches = false;
    let mut live = 0;
    screens.sift(std::slice::from_ref(tables), 1, |_, _, lanes| live = lanes);
    screens.bound(0, tables, live, |_, bound| reaches = bound >= cutoff);
    reaches
}

fn in_lanes<S: Simd, const N: usize>(simd: S, table: &Table) -> Tables<Floats<S>, N> {
    let lanes = |counts: [u32; 2]| counts.map(|count| Floats::all(simd, count as f32));
    let cells = std::array::from_fn(|cell| lanes(table.cells()[cell]));
    Tables { cells, totals: lanes(table.totals()), ..Tables::new(Floats::all(simd, 0.0)) }
}

fn check<S: Simd>(simd: S) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (order, tables) in [(2, 3000), (3, 600), (4, 100), (5, 20)] {
        let mut stopped = vec![0; Score::ALL.len()];
        for _ in 0..tables {
            let table = random_table(&mut rng, order);
            let tuning =
                Tuning { ld_guard: rng.random(), bdeu_sample_size: *[0.1, 1.0, 50.0].choose(&mut rng).unwrap() };
            // The cohort also holds samples that this table misses, and the kernel has its own order of members.
            let sizes =
                table.totals().map(|class| 1 + (f64::from(class) * (1.0 + rng.random::<f64>().powi(8))) as usize);
            let mut members: Vec<usize> = (0..order).collect();
            members.shuffle(&mut rng);
            let shuffled = table.margin(&members);
            for (score, stopped) in Score::ALL.iter().zip(&mut stopped) {
                let Some(key) = score.key(&table, &tuning) else { continue };
                let passes_at = |cutoff: f64| {
                    with_cells!(order, N => {
                        let mut screens = Screens::new(&[*score], tuning, sizes, Floats::all(simd, 0.0));
                        passes::<S, N>(&mut screens, &in_lanes(simd, &shuffled), cutoff)
                    })
                };
                assert!(passes_at(key), "{score} stops {key} under {simd:?} with {tuning:?}: {table:?}");
                let slack =
                    if matches!(score, Score::Interaction | Score::Product | Score::G | Score::K2) { 5.0 } else { 0.0 };
                *stopped += usize::from(!passes_at(key + key.abs() / 2.0 + slack));
            }
        }
        for (score, stopped) in Score::ALL.iter().zip(stopped) {
            assert!(stopped > tables / 5, "{score} stops only {stopped} of {tables} at order {order}");
        }
    }
}

#[test]
fn a_screen_passes_a_table_at_its_own_key_and_stops_most_far_below_the_cutoff() {
    for &level in LEVELS.iter() {
        on_kernel_level!(level, simd => check(simd));
    }
}

/// A response in steps, with main effects and an interaction, on the sizes of a random table.
fn random_sums(rng: &mut ChaCha8Rng, order: usize) -> Sums {
    let table = random_table(rng, order);
    let deviation = 25.0;
    let main = deviation * *[0.0, 0.1, 2.0].choose(rng).unwrap();
    let cell = |(cell, counts): (usize, &[u32; 2])| {
        let n = counts[0] + counts[1];
        let size = f64::from(n);
        let sum = size * main * ((cell % 3) as f64 - 0.5) + size.sqrt() * deviation * rng.random_range(-4.0..4.0);
        CellSums { n, sum, squares: sum * sum / size.max(1.0) + (size - 1.0).max(0.0) * deviation * deviation }
    };
    Sums::new(table.cells().iter().enumerate().map(cell).collect())
}

fn check_response<S: Simd, const N: usize>(simd: S, order: usize, tables: usize) {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let lanes = |value: f64| Floats::all(simd, value as f32);
    for &score in Score::QUANTITATIVE {
        let mut stopped = 0;
        for _ in 0..tables {
            let sums = random_sums(&mut rng, order);
            let Some(key) = score.key(&sums, &Tuning::default()) else { continue };
            // Rounding is as unlucky as the margin allows: it takes 3.7 steps from the response along itself.
            let between: f64 = sums.cells().iter().map(|cell| cell.sum * cell.mean().unwrap_or(0.0)).sum();
            let shrunk = (1.0 - 3.7 / between.sqrt()).max(0.0);
            let tables = Tables {
                cells: std::array::from_fn(|cell| [sums.cells()[cell].n.into(), 0.0].map(lanes)),
                totals: [sums.samples().into(), 0.0].map(lanes),
                levels: std::array::from_fn(|cell| lanes(sums.cells()[cell].sum * shrunk)),
                squares: lanes(sums.cells().iter().map(|cell| cell.squares).sum()),
            };
            let mut screens = Screens::new(&[score], Tuning::default(), [sums.samples() as usize, 0], lanes(0.0));
            assert!(passes::<S, N>(&mut screens, &tables, key), "{score} stops {key} under {simd:?}: {sums:?}");
            stopped += usize::from(!passes::<S, N>(&mut screens, &tables, 1.5 * key + 2.0));
        }
        assert!(stopped > tables / 10, "{score} stops only {stopped} of {tables} at order {order}");
    }
}

#[test]
fn so_does_a_screen_of_levels() {
    for &level in LEVELS.iter() {
        for (order, tables) in [(2, 2000), (3, 400), (4, 60)] {
            on_kernel_level!(level, simd => with_cells!(order, N => check_response::<_, N>(simd, order, tables)));
        }
    }
}
